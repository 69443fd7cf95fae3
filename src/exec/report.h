#pragma once

#include <chrono>
#include <string>

#include "plan/plan.h"

namespace skua {

struct ExecutionProgress {
  int64_t splitsStarted = 0;
  int64_t splitsFinished = 0;
  int64_t rowsScanned = 0;
  int64_t bytesScanned = 0;
  /// A guess, which comes closer as scans end.
  int64_t rowsToScan = 0;
  int64_t peakMemoryBytes = 0;
  int64_t spilledBytes = 0;
  /// Over the network.
  int64_t bytesSent = 0;
  int64_t bytesReceived = 0;
  std::chrono::nanoseconds cpuTime{};

  ExecutionProgress& operator+=(const ExecutionProgress& other);
};

/// What one node has done of a query.
struct TaskReport {
  struct OfNode {
    ExecutionProgress progress;
    int64_t rows = 0;
  };

  ExecutionProgress total;
  /// For each stage, and each of its nodesOf. A stage that runs elsewhere has none.
  std::vector<std::vector<OfNode>> stages;

  void fields(this auto& self, auto&& visit) { visit("total", self.total), visit("stages", self.stages); }
};

/// Each with the id of its node, which is empty for this one.
using TaskReports = std::vector<std::pair<std::string, TaskReport>>;

/// One stage on one node.
struct TaskSummary {
  std::string node;
  int32_t stage = 0;
  /// Among those of its stage.
  int32_t number = 0;
  ExecutionProgress progress;
  int64_t outputRows = 0;
};

std::vector<TaskSummary> summarize(const TaskReports& reports);
/// The text of EXPLAIN ANALYZE.
std::string explainRun(const StagedPlan& stages, const TaskReports& reports, std::chrono::nanoseconds elapsed);

}  // namespace skua
