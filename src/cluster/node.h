#pragma once

#include "connectors/connectors.h"
#include "exec/spill/workspace.h"

namespace skua::cluster {

struct ResourceOptions {
  /// By default, most of what the machine or container has.
  std::optional<int64_t> memoryLimit;
  /// By default, one for each core that the process may use.
  std::optional<int> threads;
  SpillOptions spill;
};

/// The resources of one process, be it a coordinator or a worker.
class Node {
 public:
  explicit Node(const ResourceOptions& options);

  /// These two are for one thread. Memory that is kept costs no page faults, so it goes back only after a real pause.
  void noteBusy() { lastBusy_ = std::chrono::steady_clock::now(); }
  void releaseMemoryIfIdle();

  const std::string id;
  const int threadCount;
  MemoryBudget budget;
  ConnectorFactory connectors;
  Workspace workspace;

 private:
  /// Empty once the free memory has gone back to the system.
  std::optional<std::chrono::steady_clock::time_point> lastBusy_;
};

}  // namespace skua::cluster
