#pragma once

#include <thread>

#include "base/blocking.h"
#include "cluster/exchange/flight_transport.h"

namespace skua::cluster {

/// Fills the inboxes of all this node's tasks from one other node, on one thread. Thread-safe.
class Puller {
 public:
  struct Lane {
    LaneName name;
    std::shared_ptr<Mailbox> inbox;
    uint32_t index = 0;
    AccountPtr memory;
    /// The lane is given up. With REMOTE_HOST_GONE, the other node is to blame.
    std::function<void(const Error&)> onFailure;
    uint64_t token = 0;
  };

  /// `helpers` make the calls that cut a pull short.
  Puller(std::string ownId, std::function<std::shared_ptr<ExchangeClient>()> connect, BlockingThreads& helpers);
  ~Puller();

  void add(Lane lane);
  void remove(const std::string& task);
  /// To be called when a lane may have come to want something.
  void reconsider(const LaneName& name);
  bool isLongIdle() const;

 private:
  using LanePtr = std::shared_ptr<Lane>;
  using Clock = std::chrono::steady_clock;

  static std::optional<Pull::Want> wantOf(const Lane& lane);
  void run();
  void fetch(const Pull& pull, const std::vector<LanePtr>& asking);
  void deliver(std::string_view reply, const std::vector<LanePtr>& asking);
  void drop(const Lane& lane);

  const std::string ownId_;
  const std::function<std::shared_ptr<ExchangeClient>()> connect_;
  BlockingThreads& helpers_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<LaneName, LanePtr> lanes_;
  std::shared_ptr<ExchangeClient> client_;
  /// It starts above that of any earlier puller for the same node.
  uint64_t pullCount_ = Clock::now().time_since_epoch().count();
  /// What the open pull asks for, and whether as closed. Empty if there is none, or it has been cut short.
  std::map<LaneName, bool> asked_;
  Clock::time_point lastUsed_ = Clock::now();
  bool isStopping_ = false;
  std::jthread thread_;
};

}  // namespace skua::cluster
