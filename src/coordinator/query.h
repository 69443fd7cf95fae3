#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "coordinator/query_request.h"
#include "coordinator/session_properties.h"
#include "coordinator/transactions.h"
#include "exec/execution.h"

namespace skua {

class Coordinator;
struct Work;

/// A protocol's side of a query: it holds the result until the client takes it. Thread-safe. Unless the query fails
/// first, `begin` precedes the sink's calls.
class QueryOutput : public ResultSink {
 public:
  virtual void begin(ResultHeader header) = 0;
  /// Nobody wants the rows any more. If any are dropped, the client must be told this reason.
  virtual void discard(const Error& reason) = 0;
  /// Whether the client has been told how the query ended.
  virtual bool delivered() const = 0;
  /// About how much memory is kept to answer a repeated request.
  virtual size_t retainedBytes() const = 0;
};

struct QueryStatus {
  using Time = std::chrono::system_clock::time_point;

  Time created;
  Time lastHeartbeat;
  std::optional<Time> started;
  /// Set if it had to wait for admission, which ends at `planned`.
  std::optional<Time> queued;
  std::optional<Time> planned;
  std::optional<Time> ended;
  std::optional<Error> failure;
  ExecutionProgress progress;

  /// QUEUED, PLANNING, RUNNING, FINISHED or FAILED.
  std::string_view stateName() const;
  std::chrono::nanoseconds queuedTime() const;
  /// From 0 to 1; a guess until the query has ended.
  double shareDone() const;
};

/// The life of one statement: planned on a statement thread, admitted, run by drivers, ended. Thread-safe. It never
/// calls its output while it holds its lock, so the output may ask for the status.
class Query final : public std::enable_shared_from_this<Query>, private ResultSink {
 public:
  using OutputFactory = absl::FunctionRef<std::unique_ptr<QueryOutput>(Query&)>;

  Query(Coordinator& coordinator, std::string id, QueryRequest request, OutputFactory makeOutput);

  const std::string& id() const { return id_; }
  const std::string& user() const { return user_; }
  const std::optional<std::string>& source() const { return source_; }
  /// Only the start of a long statement.
  const std::string& sql() const { return sql_; }
  size_t sqlBytes() const { return sqlBytes_; }
  QueryOutput& output() const { return *output_; }
  QueryStatus status() const;
  std::vector<TaskSummary> tasks() const;

  /// Returns at once. Only the first call counts.
  void start();
  /// Ends the query with this error, soon, unless its result is already certain and holds no rows to drop.
  void cancel(const Error& reason);
  /// Notes that the client is still there.
  void heartbeat();
  /// Cancels the query if it has run too long or its client has gone. Returns whether anyone still waits for it.
  bool enforceLimits(std::chrono::duration<double> clientTimeout);

 private:
  using SteadyTime = std::chrono::steady_clock::time_point;

  void run(QueryRequest request);
  std::shared_ptr<QueryContext> makeContext(const QueryRequest& request, std::vector<std::string>& warnings);
  void awaitAdmission(Work work, std::shared_ptr<QueryContext> context);
  void carryOut(Work work, std::shared_ptr<QueryContext> context);
  void launch(StagedPlan stages, std::shared_ptr<QueryContext> context);
  std::optional<Error> exceededLimit() const;
  bool hasStalled();
  void endExecution(const Execution& execution, std::optional<Error> failure);
  void end(std::optional<Error> failure);

  bool hasRoom(const Waker& waker) override;
  void write(const Batch& batch) override;
  void finish(std::optional<Error> failure) override;

  Coordinator& coordinator_;
  const std::string id_;
  const std::string user_;
  const std::optional<std::string> source_;
  const std::string sql_;
  const size_t sqlBytes_;
  const std::unique_ptr<QueryOutput> output_;
  /// For EXPLAIN ANALYZE, until the query ends.
  std::optional<StagedPlan> analyzed_;
  /// These two are held until the query ends.
  std::shared_ptr<Upload> upload_;
  std::shared_ptr<OpenTransaction> transaction_;

  mutable std::mutex mutex_;
  QueryStatus status_;
  std::vector<TaskSummary> endedTasks_;
  /// Until the query starts or is canceled.
  std::unique_ptr<QueryRequest> request_;
  std::shared_ptr<Execution> execution_;
  /// The outcome of an execution that finished before `launch` had stored it.
  std::optional<std::optional<Error>> earlyOutcome_;
  std::optional<Error> cancelReason_;
  TimeLimits limits_;
  const SteadyTime createdAt_ = std::chrono::steady_clock::now();
  SteadyTime heardAt_ = createdAt_;
  std::chrono::nanoseconds seenCpuTime_{};
  SteadyTime advancedAt_ = createdAt_;
};

}  // namespace skua
