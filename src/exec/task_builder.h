#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>

#include "exec/exchange/channel.h"
#include "exec/execution.h"
#include "exec/row_store.h"
#include "exec/step.h"
#include "expr/key_filter.h"
#include "plan/building.h"

namespace skua {

/// Rows on their way to the next operator. After a union, several pipelines carry them, and each gets that operator.
struct Stream {
  struct ScannedColumn {
    std::shared_ptr<ScanDomains> domains;
    size_t position = 0;
  };

  std::vector<Step*> pipelines;
  /// The column at each position of the batches.
  Columns layout;
  /// Columns that come straight from a scan: if it skipped some of their values, only rows with those would be lost.
  absl::flat_hash_map<ColumnId, ScannedColumn> scanned;

  uint32_t driverCount() const;
  uint32_t positionOf(const Column& column) const;
  std::vector<uint32_t> positionsOf(const Columns& columns) const;
};

using FilterPtr = std::shared_ptr<std::optional<KeyFilter>>;

/// A join's filter for one key, which is there once `ready` has ended, unless it was refused memory.
struct RuntimeFilterSlot {
  Step* ready = nullptr;
  FilterPtr filter;
  /// How many nodes make one, from their own keys, for the whole.
  uint32_t shares = 1;
};

/// The rows of a With, which are all there once `ready` has ended.
struct SharedRows {
  Step* ready = nullptr;
  std::shared_ptr<RowStore> store;
  Columns layout;
};

/// Turns this node's stages into steps. Each kind of node has a function in operators.h that calls back here.
class TaskBuilder {
 public:
  TaskBuilder(const StagedPlan& stages, QueryContext& context, uint32_t threadCount, Workspace& workspace,
              Peers& peers);
  ~TaskBuilder() { release(); }

  /// Returns the step after which nothing is left to do here. Only the coordinator gives rows to the sink.
  Step* buildStages(std::shared_ptr<ResultSink> sink);

  /// The stream has at least the needed columns of the plan.
  Stream build(const Plan& plan, const ColumnSet& needed);
  /// The same, with exactly these columns.
  Stream buildExactly(const Plan& plan, const Columns& columns);

  /// Begins a pipeline, which runs after `dependency` if there is one.
  Stream begin(const Plan& plan, Columns layout, uint32_t driverCount, OperatorFactory source,
               Step* dependency = nullptr);
  void append(const Stream& stream, const Plan& plan, OperatorFactory factory);
  /// The same for an operator whose rows do not count as the node's output.
  void appendUncounted(const Stream& stream, const Plan& plan, OperatorFactory factory);
  /// Ends the stream in a sink. The step that it returns ends when the drivers and then the phases have.
  Step* end(const Stream& stream, const Plan& plan, OperatorFactory sink, Phases phases = {});

  /// How many drivers so many rows are worth.
  uint32_t driversFor(std::optional<double> rows) const;
  /// For reading back what a stream has filled.
  uint32_t driversAfter(const Stream& stream) const { return stream.driverCount() > 1 ? mostDrivers_ : 1; }

  const Channel& openChannel(int32_t id, const NodeList& writers, const NodeList& readers);
  RuntimeFilterSlot makeFilterSlot();
  /// The nodes of the stage that is being built.
  NodeList currentNodes() const { return peers_.membership.nodesOf(currentStage_->placement); }
  /// The same on every node.
  uint32_t numberOf(const Plan& scan) const;

  /// Frees what the steps hold. They must not run afterwards.
  void release();

  Allowance& allowance(const Plan& plan);
  NodeStats& stats(const Plan& plan);
  const absl::node_hash_map<const Plan*, NodeStats>& allStats() const { return stats_; }
  bool runsHere(const Stage& stage) const;
  const StagedPlan& stages() const { return stages_; }
  Peers& peers() const { return peers_; }
  QueryContext& context() const { return context_; }
  const Settings& settings() const { return context_.session().settings; }
  const Environment& environment() const { return context_.session().environment; }

  std::deque<Step> steps;
  WorkspaceUse workspaceUse;
  /// By the id of the stage that writes to it, or the complement of a filter's.
  std::map<int32_t, Channel> channels;
  /// Where joins put their filters, and where scans find them. On one node, those are the same.
  absl::flat_hash_map<int32_t, RuntimeFilterSlot> builtFilters;
  absl::flat_hash_map<int32_t, RuntimeFilterSlot> usedFilters;
  absl::flat_hash_map<int32_t, SharedRows> sharedRows;

 private:
  void forgetSlots();

  const StagedPlan& stages_;
  QueryContext& context_;
  Workspace& workspace_;
  Peers& peers_;
  uint32_t mostDrivers_;
  const Stage* currentStage_ = nullptr;
  absl::node_hash_map<const Plan*, NodeStats> stats_;
};

}  // namespace skua
