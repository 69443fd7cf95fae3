#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "base/poll.h"
#include "exec/exchange/peers.h"
#include "exec/report.h"
#include "exec/scheduler.h"
#include "exec/spill/workspace.h"
#include "plan/plan.h"
#include "spi/query_context.h"

namespace skua {

/// Where a query's rows go. Drivers call it, several at once unless the rows are ordered, so encoding the rows here is
/// done in parallel. It must never wait.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  /// Back-pressure: false stops the driver until the waker is called.
  virtual bool hasRoom(const Waker& waker) = 0;
  /// The Output's columns, compacted, with at least one row.
  virtual void write(const Batch& batch) = 0;
  /// The last call, made once, after every driver has stopped and the operators have freed their memory. The execution
  /// then lets go of the sink.
  virtual void finish(std::optional<Error> failure) = 0;
};

/// A running query, or one node's part of one. Thread-safe. It keeps itself alive until it has finished, so dropping it
/// does not stop it.
class Execution {
 public:
  virtual ~Execution() = default;

  /// Stops the drivers, blocked ones too, and finishes the sink with this error, unless the query has already ended.
  /// The sink is never called from inside this call.
  virtual void cancel(const Error& reason) = 0;
  virtual ExecutionProgress progress() const = 0;
  /// Whether no driver runs, or waits for a thread.
  virtual bool isBlocked() const = 0;
  virtual TaskReports reports() const = 0;
};

/// What runs queries on this node.
struct Engine {
  Scheduler& scheduler;
  Workspace& workspace;
};

/// Runs the stages that belong on this node. Returns at once. It throws if they cannot be set up, and then never calls
/// the sink.
std::shared_ptr<Execution> startTask(StagedPlan stages, std::shared_ptr<QueryContext> context, const Engine& engine,
                                     std::shared_ptr<ResultSink> sink, std::shared_ptr<Peers> peers);

}  // namespace skua
