#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <vector>

#include "exec/operator.h"
#include "exec/spill/workspace.h"

namespace skua {

using Clock = std::chrono::steady_clock;

/// What EXPLAIN ANALYZE says of one plan node, summed over its drivers.
struct NodeStats {
  AccountPtr memory;
  std::optional<Allowance> allowance;
  std::atomic<int64_t> nanoseconds = 0;
  std::atomic<int64_t> rows = 0;
  /// Over the network.
  std::atomic<int64_t> bytesSent = 0;
  std::atomic<int64_t> bytesReceived = 0;
  /// Of a scan. Bytes are counted at the full width of each type.
  std::atomic<int64_t> splitsStarted = 0;
  std::atomic<int64_t> splitsFinished = 0;
  std::atomic<int64_t> rowsScanned = 0;
  std::atomic<int64_t> bytesScanned = 0;
  std::atomic<int64_t> rowsToScan = 0;

  void addTime(Clock::duration time) { nanoseconds += std::chrono::nanoseconds(time).count(); }
};

struct OperatorSpec {
  OperatorFactory make;
  NodeStats* stats = nullptr;
  /// Whose output its rows are, if anyone's.
  NodeStats* rowsOf = nullptr;
};

/// Work that a sink does on all its rows, in units that may run at once. A unit should take some milliseconds at most.
struct Phase {
  size_t units = 0;
  std::function<void(size_t unit)> work;
  size_t mostAtOnce = SIZE_MAX;
};

/// Each is called when the one before has ended, and may do a little work itself.
using Phases = std::vector<std::function<Phase()>>;

/// Runs them on this thread.
void runHere(const Phase& phase);
void runHere(const Phases& phases);

/// A task is a graph of steps. A step is a pipeline that some drivers run, or a phase, or a mere meeting point.
struct Step {
  std::vector<OperatorSpec> operators;
  uint32_t driverCount = 0;

  std::function<Phase()> phase;
  NodeStats* phaseStats = nullptr;

  std::vector<Step*> dependents;
  std::atomic<uint32_t> unfinishedDependencies = 0;
  std::atomic<size_t> unfinishedWorkers = 0;

  void waitFor(Step* dependency) {
    dependency->dependents.push_back(this);
    ++unfinishedDependencies;
  }

  void release() {
    operators.clear();
    phase = nullptr;
  }
};

/// What runs on a scheduler thread, a time slice at a time.
class Worker {
 public:
  virtual ~Worker() = default;
  /// Ready means that there is more to do. It returns soon after `until`, or after `stopping` is set.
  virtual Poll run(Clock::time_point until, const std::atomic<bool>& stopping, const Waker& waker) = 0;
};

/// The workers of a step whose dependencies have ended. There may be none.
std::vector<std::unique_ptr<Worker>> makeWorkers(Step& step, uint32_t threadCount);

}  // namespace skua
