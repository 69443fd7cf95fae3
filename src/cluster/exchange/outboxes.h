#pragma once

#include <condition_variable>

#include "cluster/exchange/pull.h"
#include "exec/exchange/mailbox.h"

namespace skua::cluster {

/// What this node's tasks have ready for other nodes. Thread-safe.
class Outboxes {
 public:
  struct Reader {
    uint32_t place;
    /// Empty for this node.
    std::string node;
  };

  /// There is a reader for each lane.
  void add(const std::string& task, int32_t channel, const std::vector<Reader>& readers,
           const std::shared_ptr<Mailbox>& outbox);
  void remove(const std::string& task);

  /// Waits a little for something to send. A lane that is unknown may still come, and counts as empty.
  std::string answer(const Pull& pull);
  /// Makes that pull return at once, also if it has not arrived yet.
  void cutShort(const Pull& pull);

 private:
  /// Where one node's pull waits.
  struct Bell {
    std::mutex mutex;
    std::condition_variable rung;
    uint64_t rings = 0;
    uint64_t cutShortUpTo = 0;

    void ring(uint64_t cutShort = 0);
  };

  struct Lane;
  enum class Urgency : uint8_t { Nothing, Little, Now };

  std::shared_ptr<Bell> bellOf(const std::string& node);
  std::shared_ptr<Lane> find(const LaneName& name);
  Urgency urgencyOf(const Pull& pull);
  std::string collect(const Pull& pull);

  std::mutex mutex_;
  std::map<LaneName, std::shared_ptr<Lane>> lanes_;
  std::map<std::string, std::shared_ptr<Bell>> bells_;
};

}  // namespace skua::cluster
