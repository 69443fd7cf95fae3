#pragma once

#include <deque>

#include "cluster/messages.h"

namespace skua::cluster {

/// Shares one scan's splits among nodes. Each split has a home, by a hash that other queries and a change of members
/// leave alone, so that it meets that node's cache. Splits are listed only a little ahead, and a node that has run out
/// takes over from the one with the most left.
class SplitDealer {
 public:
  SplitDealer(std::unique_ptr<SplitSource> source, const std::vector<std::string>& nodeIds);

  /// `node` is a position among the ids. It may block, as the source does.
  SplitReply deal(uint32_t node, uint32_t driverCount);

 private:
  struct Hand {
    uint64_t seed = 0;
    std::deque<Split> splits;
    bool hasAsked = false;
  };

  Hand& homeOf(const Split& split);
  /// Lists until this hand has a split, or enough are waiting.
  void listFor(const Hand& hand);
  Hand* findVictim();

  const std::unique_ptr<SplitSource> source_;
  std::vector<Hand> hands_;
  std::vector<std::pair<uint64_t, Hand*>> ranking_;
  size_t waiting_ = 0;
  bool isListed_ = false;
};

}  // namespace skua::cluster
