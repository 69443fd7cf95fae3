#pragma once

#include "cluster/exchange/network.h"
#include "cluster/node_client.h"
#include "cluster/splits/service.h"
#include "exec/execution.h"

namespace skua::cluster {

/// What stays the same from one attempt at a query to the next.
struct Job {
  StagedPlan stages;
  std::shared_ptr<QueryContext> context;
  std::shared_ptr<ResultSink> sink;
  std::vector<CatalogHandover> catalogs;
};

struct WorkerLink {
  NodeAddress address;
  std::shared_ptr<NodeClient> client;
};

/// One run of a query on one set of nodes, as the coordinator sees it: it gives each worker its task, runs its own,
/// and then has the workers stop. The first failure anywhere ends it. Thread-safe.
class Attempt final : public NetworkPeers, private ResultSink {
 public:
  struct Outcome {
    std::optional<Error> failure;
    /// The worker to blame.
    std::optional<NodeAddress> lost;
    bool hasGivenRows = false;
  };

  struct Services {
    Engine engine;
    Network& network;
    BlockingThreads& calls;
  };

  Attempt(std::string id, Job job, const NodeAddress& coordinator, std::vector<WorkerLink> workers, Services services);

  /// `onEnd` is called once, when no node that can be reached has anything left of it.
  void begin(std::function<void(Outcome)> onEnd);
  void cancel(const Error& reason);
  bool involves(const std::string& workerId) const { return placeOf(workerId).has_value(); }
  /// Takes all that one announcement says.
  void hear(const std::string& workerId, const std::vector<TaskStatus>& tasks);
  void lose(const std::string& workerId, std::string reason);
  SplitService& splitService() { return splits_; }

  ExecutionProgress progress() const;
  TaskReports reports() const;
  bool isBlocked() const;

 private:
  enum class State : uint8_t { Unstarted, Starting, Running, Stopping, Done };
  struct Remote {
    std::shared_ptr<NodeClient> client;
    State state = State::Starting;
    TaskReport report;
    /// Announcements in a row that have left the task out.
    uint32_t omissions = 0;
  };

  std::unique_ptr<SplitSource> splits(uint32_t scan, const NodeList& nodes, const ScanRequest& request,
                                      Transaction& transaction) override;
  void beginPublishing() override;
  void abort(TaskFailure failure) override;

  bool hasRoom(const Waker& waker) override { return job_.sink->hasRoom(waker); }
  void write(const Batch& batch) override;
  void finish(std::optional<Error> failure) override;

  std::shared_ptr<Attempt> self() { return std::static_pointer_cast<Attempt>(shared_from_this()); }
  std::optional<uint32_t> placeOf(const std::string& workerId) const;
  Remote& remoteAt(uint32_t place) { return remotes_[place - 1]; }
  void post(uint32_t place, const std::string& order);
  void stop(uint32_t place, bool discards);
  void startOwnTask();
  /// Takes whatever step has become possible.
  void advance();

  Job job_;
  const Services services_;
  SplitService splits_;
  std::atomic<bool> hasGivenRows_ = false;

  mutable std::mutex mutex_;
  std::function<void(Outcome)> onEnd_;
  std::vector<Remote> remotes_;
  State ownState_ = State::Unstarted;
  bool ownHasFinished_ = false;
  std::shared_ptr<Execution> own_;
  TaskReport ownReport_;
  TaskFailure failure_;
  bool isPublishing_ = false;
};

}  // namespace skua::cluster
