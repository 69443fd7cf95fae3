#pragma once

#include "exec/exchange/mailbox.h"
#include "plan/plan.h"

namespace skua {

/// Places in the list of a query's nodes, in which the coordinator is first.
using NodeList = std::vector<uint32_t>;

struct Membership {
  uint32_t self = 0;
  /// Those that run tasks.
  NodeList running{0};

  NodeList nodesOf(Placement placement) const {
    if (placement == Placement::AllNodes) return running;
    return {placement == Placement::OneNode ? running[0] : 0};
  }
};

/// What one node's part of a query sees of the others. This class itself stands for none. Thread-safe.
class Peers {
 public:
  explicit Peers(Membership membership = {}) : membership(std::move(membership)) {}
  virtual ~Peers() = default;

  /// Connects each lane, other than this node's, to the node at its position. The two ends name the same channel.
  virtual void send(int32_t /*channel*/, const NodeList& /*readers*/, const std::shared_ptr<Mailbox>& /*outbox*/) {}
  virtual void receive(int32_t /*channel*/, const NodeList& /*writers*/, const std::shared_ptr<Mailbox>& /*inbox*/) {}

  /// This node's share of a scan that the nodes run together. Each gives it the same number.
  virtual std::unique_ptr<SplitSource> splits(uint32_t /*scan*/, const NodeList& /*nodes*/, const ScanRequest& request,
                                              Transaction& transaction) {
    return transaction.splits(request);
  }

  /// Comes before a write is published, after which the query is never retried. It throws if it is too late for that.
  virtual void beginPublishing() {}

  const Membership membership;
};

}  // namespace skua
