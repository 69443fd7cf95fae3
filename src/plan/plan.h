#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <vector>

#include "plan/nodes.h"
#include "plan/window_node.h"

namespace skua {

using PlanNode = std::variant<Scan, Values, Series, Filter, Project, Unnest, Aggregate, Window, Join, Apply, Sort,
                              Limit, Union, With, Shared, Write, FinishWrite, Exchange, Output>;

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;
using Plans = std::vector<PlanPtr>;

/// An immutable tree of nodes. No column id is produced in two places.
struct Plan {
  PlanNode node;
  Plans inputs;
  /// Derived by makePlan.
  Columns outputs;
  /// The optimizer's guess, on a finished plan.
  std::optional<double> estimatedRows;

  /// Null if the node is of another kind.
  template <typename Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
  template <typename Node>
  bool is() const {
    return std::holds_alternative<Node>(node);
  }
  const PlanPtr& input() const { return inputs[0]; }
  const PlanPtr& left() const { return inputs[0]; }
  const PlanPtr& right() const { return inputs[1]; }
};

/// Where a stage runs. The nodes that run tasks are the workers, and the coordinator unless it is told not to.
enum class Placement : uint8_t { Coordinator, OneNode, AllNodes };

/// A part of a query that runs as a task on each of its nodes. Its root is an Output.
struct Stage {
  int32_t id = 0;
  PlanPtr root;
  Placement placement = Placement::Coordinator;
  /// Set if no Exchange reads the rows: each node keeps its own, as the With of this id would.
  std::optional<int32_t> storedAs;

  void fields(this auto& self, auto&& visit) {
    visit("id", self.id), visit("root", self.root), visit("placement", self.placement),
        visit("storedAs", self.storedAs);
  }
};

/// A query that is ready to run. Stage 0 gives the result; a stage's id is its position.
using StagedPlan = std::vector<Stage>;

PlanPtr makePlan(PlanNode node, Plans inputs = {});
/// The input itself when the predicate is TRUE.
PlanPtr makeFilter(PlanPtr input, const ExprPtr& predicate);
/// Keeps every column of the input, and adds these.
PlanPtr appendColumns(PlanPtr input, const std::vector<Assignment>& added);
/// Keeps only these columns of the input.
PlanPtr keepColumns(PlanPtr input, const Columns& columns);
/// Writes `columns` of the input, in the layout that the connector wants, and gives one row: the count.
PlanPtr makeWrite(PlanPtr input, const Columns& columns, const WriteTarget& target, const WriteLayout& layout,
                  ColumnIdAllocator& ids);

/// The same node over other inputs; the plan itself if they are the same.
PlanPtr withInputs(const PlanPtr& plan, Plans inputs);
PlanPtr mapInputs(const PlanPtr& plan, absl::FunctionRef<PlanPtr(const PlanPtr&)> change);
/// Passes every node through `change`, inputs first.
PlanPtr rewrite(const PlanPtr& plan, absl::FunctionRef<PlanPtr(const PlanPtr&)> change);
/// Passes each expression of this one node through `change`.
PlanPtr mapExprs(const PlanPtr& plan, absl::FunctionRef<ExprPtr(const ExprPtr&)> change);

/// A node and its inputs, and theirs, in an order that is the same in every process.
std::vector<const Plan*> nodesOf(const Plan& root);

/// The columns that this one node reads, leaving out those that only pass through it. There may be repeats.
Columns columnsRead(const Plan& plan);
ColumnSet idsOf(std::span<const Column> columns);
/// The needed columns, and those that the node itself reads.
ColumnSet withColumnsRead(ColumnSet needed, const Plan& plan);
Columns onlyNeeded(const Columns& columns, const ColumnSet& needed);

/// Whether rows of that side come out of a join of this kind with their columns.
bool outputsLeft(JoinKind kind);
bool outputsRight(JoinKind kind);
/// Whether a right row comes out according to whether any left row matched it.
bool marksRightRows(JoinKind kind);

/// For std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace skua
