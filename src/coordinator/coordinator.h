#pragma once

#include <deque>
#include <filesystem>

#include "base/blocking.h"
#include "cluster/node.h"
#include "cluster/options.h"
#include "coordinator/admission.h"
#include "coordinator/query.h"
#include "types/time_zone.h"

namespace skua {

namespace cluster {
class Cluster;
}

struct CoordinatorOptions : cluster::ResourceOptions {
  std::filesystem::path dataFolder = "skua-data";
  /// Without one, the default catalogs exist.
  std::optional<std::filesystem::path> catalogFolder;
  std::vector<std::filesystem::path> allowedFolders;
  /// Without a secret, it takes no workers.
  cluster::ClusterOptions cluster;
  AdmissionLimits admission;
  bool forceDistribution = false;
  /// No session can lift it.
  std::optional<std::chrono::duration<double>> maxRunTime;
  /// How long queries may go on after `drain`.
  std::chrono::duration<double> shutdownTimeout = std::chrono::seconds(30);
  /// How long a client may stay silent before its query or transaction is abandoned.
  std::chrono::duration<double> clientTimeout = std::chrono::minutes(5);
  /// Where clients reach this node.
  std::string httpUri;
};

/// The engine of one process: its memory, threads, catalogs and queries. Protocols are thin layers over it.
/// Thread-safe.
class Coordinator {
 public:
  explicit Coordinator(CoordinatorOptions options);
  /// Cancels every query and waits for its threads.
  ~Coordinator();

  /// Registers a query, which does nothing until it is started. Fails with QUERY_QUEUE_FULL or SERVER_SHUTTING_DOWN.
  std::shared_ptr<Query> submit(QueryRequest request, Query::OutputFactory makeOutput);
  /// Null for a query that never was, or that has left the history.
  std::shared_ptr<Query> find(std::string_view id) const;
  std::vector<std::shared_ptr<Query>> queries() const;
  /// Enforces time limits and trims the history. Call it a few times a second, from one thread.
  void tick();
  /// Takes no more queries.
  void drain();
  bool isDraining() const;
  /// Whether, while draining, every result has been delivered or the time is up.
  bool hasDrained() const;

  const CoordinatorOptions& options() const { return options_; }
  const std::string& nodeId() const { return node_.id; }
  /// The last part of every query id.
  std::string_view coordinatorId() const { return std::string_view(node_.id).substr(0, 5); }
  /// For clients that name none.
  TimeZone timeZone() const { return timeZone_; }
  const Catalogs& catalogs() const { return catalogs_; }
  OpenTransactions& transactions() { return transactions_; }
  MemoryBudget& budget() { return node_.budget; }
  /// Null if it takes no workers.
  cluster::Cluster* cluster() const { return cluster_.get(); }
  Topology topology() const;
  /// On this node or on the cluster, as the stages say. As startTask otherwise.
  std::shared_ptr<Execution> execute(StagedPlan stages, std::shared_ptr<QueryContext> context,
                                     std::shared_ptr<ResultSink> sink);
  Admission& admission() { return admission_; }
  Scheduler& scheduler() { return scheduler_; }
  BlockingThreads& statementThreads() { return statementThreads_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Retired {
    std::shared_ptr<Query> query;
    Clock::time_point time;
    size_t bytes;
  };

  void retire(const std::shared_ptr<Query>& query);

  const CoordinatorOptions options_;
  const TimeZone timeZone_ = TimeZone::local();
  cluster::Node node_;
  CatalogDefinitions catalogDefinitions_;
  Catalogs catalogs_;
  OpenTransactions transactions_;

  mutable std::mutex mutex_;
  uint32_t queryCount_ = 0;
  absl::flat_hash_map<std::string_view, std::shared_ptr<Query>> queriesById_;
  /// Those that someone may still wait for.
  absl::flat_hash_set<std::shared_ptr<Query>> active_;
  size_t activeSqlBytes_ = 0;
  std::optional<Clock::time_point> drainingSince_;
  std::deque<Retired> history_;
  size_t historyBytes_ = 0;

  BlockingThreads statementThreads_;
  Admission admission_;
  std::unique_ptr<cluster::Cluster> cluster_;
  Scheduler scheduler_;
};

}  // namespace skua
