// A query on the cluster: attempt after attempt, until one ends without having lost a worker.

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include "cluster/cluster.h"

namespace skua::cluster {
namespace {

constexpr uint32_t kMostAttempts = 5;

/// The catalogs that workers read or write.
std::vector<CatalogHandover> handOver(const StagedPlan& stages, QueryContext& context,
                                      const CatalogDefinitions& definitions) {
  std::map<std::string, std::set<TableName>> read;
  for (const Stage& stage : stages) {
    if (stage.placement == Placement::Coordinator) continue;
    for (const Plan* node : nodesOf(*stage.root)) {
      if (const Scan* scan = node->as<Scan>()) read[scan->table.name.catalog].insert(scan->table.name);
      if (const Write* write = node->as<Write>()) read[write->target.name().catalog];
    }
  }
  std::vector<CatalogHandover> all;
  for (const auto& [catalog, tables] : read)
    all.emplace_back(definitions.at(catalog),
                     context.transaction(catalog).handOver(std::ranges::to<std::vector>(tables)));
  return all;
}

}  // namespace

class Cluster::Run final : public Execution, public std::enable_shared_from_this<Run> {
 public:
  Run(Cluster& cluster, Job job) : cluster_(cluster), job_(std::move(job)) { ++cluster_.runCount_; }

  void beginAttempt() {
    waitingSince_ = Clock::now();
    cluster_.calls_.submit([self = shared_from_this()] { self->tryToBegin(); });
  }

  void cancel(const Error& reason) override {
    std::unique_lock lock(mutex_);
    if (!cancelReason_) cancelReason_ = reason;
    const std::shared_ptr<Attempt> attempt = attempt_;
    lock.unlock();
    if (attempt) attempt->cancel(reason);
  }

  ExecutionProgress progress() const override {
    const std::shared_ptr<Attempt> attempt = latest();
    return attempt ? attempt->progress() : ExecutionProgress();
  }

  bool isBlocked() const override {
    const std::shared_ptr<Attempt> attempt = latest();
    return attempt && attempt->isBlocked();
  }

  TaskReports reports() const override {
    const std::shared_ptr<Attempt> attempt = latest();
    return attempt ? attempt->reports() : TaskReports();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<Attempt> latest() const {
    const std::scoped_lock lock(mutex_);
    return attempt_;
  }

  void tryToBegin() {
    std::unique_lock lock(mutex_);
    if (const std::optional<Error> reason = cancelReason_) {
      lock.unlock();
      return end(reason);
    }
    const std::string id = fmt::format("{}.{}", job_.context->session().queryId, attemptCount_);
    const std::shared_ptr<Attempt> attempt = cluster_.openAttempt(id, job_, lostWorkers_);
    if (attempt) attempt_ = attempt;
    lock.unlock();

    if (attempt) {
      ++attemptCount_;
      attempt->begin([self = shared_from_this(), id](const Attempt::Outcome& outcome) {
        self->cluster_.closeAttempt(id);
        self->conclude(outcome);
      });
    } else if (Clock::now() - waitingSince_ < cluster_.options_.workerWait) {
      cluster_.callWhenMembersMayChange([self = shared_from_this()] { self->tryToBegin(); });
    } else {
      end(Error(
          ErrorCode::NO_NODES_AVAILABLE,
          fmt::format("No worker has come in {}, and coordinator.run_tasks is false", cluster_.options_.workerWait)));
    }
  }

  void conclude(const Attempt::Outcome& outcome) {
    if (!outcome.lost) return end(outcome.failure);
    const Session& session = job_.context->session();
    const std::string loss =
        fmt::format("lost the worker at {} ({})", joinHostAndPort(outcome.lost->host, outcome.lost->httpPort),
                    outcome.failure.value().message());
    const char* obstacle = outcome.hasGivenRows             ? "some of its rows have been sent"
                           : session.upload                 ? "its upload cannot be read again"
                           : attemptCount_ == kMostAttempts ? "it has lost too many"
                                                            : nullptr;
    if (obstacle != nullptr) {
      return end(Error(ErrorCode::REMOTE_HOST_GONE,
                       fmt::format("The query {}. It cannot be retried, because {}", loss, obstacle)));
    }
    spdlog::warn("Query {} {}, and is retried", session.queryId, loss);
    lostWorkers_.insert(outcome.lost->id);
    for (const Plan* node : nodesOf(*job_.stages[0].root)) {
      if (const auto* write = node->as<FinishWrite>())
        job_.context->transaction(write->target.name().catalog).discardWritten();
    }
    beginAttempt();
  }

  void end(std::optional<Error> failure) {
    const std::shared_ptr<ResultSink> sink = std::exchange(job_, {}).sink;
    sink->finish(std::move(failure));
    --cluster_.runCount_;
  }

  Cluster& cluster_;
  /// These belong to whichever thread carries the run on.
  Job job_;
  uint32_t attemptCount_ = 0;
  std::set<std::string> lostWorkers_;
  Clock::time_point waitingSince_;

  mutable std::mutex mutex_;
  std::shared_ptr<Attempt> attempt_;
  std::optional<Error> cancelReason_;
};

std::shared_ptr<Execution> Cluster::start(StagedPlan stages, std::shared_ptr<QueryContext> context,
                                          std::shared_ptr<ResultSink> sink) {
  std::vector<CatalogHandover> catalogs = handOver(stages, *context, catalogs_);
  const auto run =
      std::make_shared<Run>(*this, Job{std::move(stages), std::move(context), std::move(sink), std::move(catalogs)});
  run->beginAttempt();
  return run;
}

}  // namespace skua::cluster
