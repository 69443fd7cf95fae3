#pragma once

#include "cluster/attempt.h"
#include "cluster/options.h"

namespace skua::cluster {

/// The coordinator's side of a cluster: which workers there are, and what runs on them. Thread-safe.
class Cluster {
 public:
  struct Member {
    WorkerLink link;
    bool isDraining = false;
    uint32_t silentTicks = 0;
  };

  /// Starts listening for exchanges, or fails with the reason.
  Cluster(ClusterOptions options, const std::string& nodeId, const CatalogDefinitions& catalogs, Engine engine);

  Topology topology() const;
  std::vector<Member> members() const;

  /// Runs a query of several stages, and again if it loses a worker. As startTask otherwise.
  std::shared_ptr<Execution> start(StagedPlan stages, std::shared_ptr<QueryContext> context,
                                   std::shared_ptr<ResultSink> sink);

  /// Whether the target is one of the routes that workers call.
  static bool serves(std::string_view target);
  void handle(const HttpRequest& request, const Respond& respond);
  /// Call it five times a second.
  void tick();
  /// Once every query has been canceled.
  void awaitQueries();

 private:
  class Run;

  /// Null if there is no node to run it.
  std::shared_ptr<Attempt> openAttempt(std::string id, const Job& job, const std::set<std::string>& avoided);
  void closeAttempt(const std::string& id);
  void callWhenMembersMayChange(std::function<void()> retry);
  std::vector<std::shared_ptr<Attempt>> attempts() const;
  std::shared_ptr<Attempt> findAttempt(const std::string& id) const;
  std::vector<std::string> hear(const Announcement& announcement);
  void admit(const Announcement& announcement);
  void dismiss(const std::string& workerId, const std::string& reason);
  void retryWaiting();

  const ClusterOptions options_;
  const CatalogDefinitions& catalogs_;
  const Engine engine_;
  Network network_;
  const NodeAddress address_;

  mutable std::mutex mutex_;
  std::map<std::string, Member> members_;
  std::map<std::string, std::shared_ptr<Attempt>> attempts_;
  std::vector<std::function<void()>> waiting_;
  uint32_t turn_ = 0;
  std::atomic<uint32_t> runCount_ = 0;
  BlockingThreads calls_;
};

}  // namespace skua::cluster
