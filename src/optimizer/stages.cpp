#include "optimizer/optimizer.h"
#include "plan/building.h"

namespace skua {
namespace {

using enum Placement;

/// Below this, starting tasks on other nodes takes about as long as it saves.
constexpr double kLeastSharedRows = 1'000'000;
/// So few groups are merged on one node.
constexpr double kMostGatheredGroups = 10'000;
/// A partial aggregation pays if it leaves less than this of the rows.
constexpr double kMostGroupsPerRow = 0.5;
/// What it costs, in bytes sent, to put a row into a join's table, and to find the node for one.
constexpr double kBytesPerBuiltRow = 24;
constexpr double kBytesPerHashedRow = 8;
/// No node should need more for a table that all have.
constexpr double kMostBroadcastBytes = 256 << 20;

/// A plan whose last stage is still open.
struct Part {
  PlanPtr plan;
  Placement placement = Coordinator;
  /// Not empty if each row is on the node that the hash of some keys decides. For each key, the columns that equal it.
  std::vector<ColumnSet> hashedBy;

  double rows() const { return plan->estimatedRows.value_or(0); }
  bool isSpread() const { return placement == AllNodes; }

  /// For each key of `hashedBy`, its position among these; nothing unless all are there.
  std::optional<std::vector<size_t>> placeKeysIn(const Columns& keys) const {
    std::vector<size_t> positions;
    for (const ColumnSet& equal : hashedBy) {
      const auto found = std::ranges::find_if(keys, [&](const Column& key) { return equal.contains(key.id); });
      if (found == keys.end()) return std::nullopt;
      positions.push_back(found - keys.begin());
    }
    return positions.empty() ? std::nullopt : std::optional(positions);
  }

  void noteEqual(const Column& known, const Column& other) {
    for (ColumnSet& equal : hashedBy) {
      if (equal.contains(known.id)) equal.insert(other.id);
    }
  }
};

PlanPtr makeEstimated(PlanNode node, Plans inputs, std::optional<double> rows) {
  Plan plan = *makePlan(std::move(node), std::move(inputs));
  plan.estimatedRows = rows;
  return std::make_shared<const Plan>(std::move(plan));
}

/// A node on top of a part, in the same stage.
Part above(Part part, PlanNode node, std::optional<double> rows) {
  part.plan = makeEstimated(std::move(node), {part.plan}, rows);
  return part;
}

double bytesPerRow(const Columns& columns) {
  constexpr double kNarrowedBytes = 4;
  constexpr double kStringOrNestedBytes = 24;
  double bytes = 1;
  for (const Column& column : columns)
    bytes += column.type.storage() <= Storage::Double ? kNarrowedBytes : kStringOrNestedBytes;
  return bytes;
}

Columns pick(const Columns& columns, const std::vector<size_t>& positions) {
  Columns picked;
  for (const size_t position : positions) picked.push_back(columns[position]);
  return picked;
}

bool workersCanRead(QueryContext& context, const Scan& scan) {
  return context.transaction(scan.table.name.catalog).workersCanRead(scan.table);
}

/// Each `place` gives a part with at least the needed columns of its plan.
class Cutter {
 public:
  Cutter(QueryContext& context, ColumnIdAllocator& ids, bool spreads)
      : context_(context),
        ids_(ids),
        topology_(context.session().topology),
        isForced_(context.session().settings.forceExchanges),
        nodeCount_(std::max(topology_.workerCount + (topology_.coordinatorRunsTasks ? 1 : 0), 2U)),
        single_(topology_.coordinatorRunsTasks ? Coordinator : OneNode),
        scanning_(spreads ? AllNodes : single_) {}

  StagedPlan cut(const Plan& output) {
    const ColumnSet needed = idsOf(output.outputs);
    const Part rows = moveTo(place(*output.input(), needed), Coordinator, needed);
    stages_[0] = {0, above(rows, output.node, output.estimatedRows).plan};
    return std::move(stages_);
  }

 private:
  Part place(const Plan& plan, const ColumnSet& needed) {
    return std::visit([&](const auto& node) { return place(plan, node, needed); }, plan.node);
  }

  Part placeInput(const Plan& plan, const ColumnSet& needed) {
    return place(*plan.input(), withColumnsRead(needed, plan));
  }

  /// For a node that takes rows where they are, or makes its own.
  Part place(const Plan& plan, const auto& node, const ColumnSet& needed) {
    if (plan.inputs.empty()) return {std::make_shared<const Plan>(plan), single_};
    return above(placeInput(plan, needed), node, plan.estimatedRows);
  }

  Part place(const Plan& plan, const Scan& scan, const ColumnSet& /*needed*/) {
    return {std::make_shared<const Plan>(plan), workersCanRead(context_, scan) ? scanning_ : Coordinator};
  }

  Part place(const Plan& plan, const Project& project, const ColumnSet& needed) {
    Project kept;
    ColumnSet read;
    for (const Assignment& assignment : project.assignments) {
      if (!needed.contains(assignment.column.id)) continue;
      kept.assignments.push_back(assignment);
      for (const Column& source : columnsOf(assignment.expr)) read.insert(source.id);
    }
    Part input = place(*plan.input(), read);
    for (const auto& [column, expr] : kept.assignments) {
      if (expr->is(ExprKind::Column)) input.noteEqual(expr->column, column);
    }
    return above(std::move(input), std::move(kept), plan.estimatedRows);
  }

  Part place(const Plan& plan, const Aggregate& node, const ColumnSet& /*needed*/) {
    const auto hasState = [](const AggregateCall& call) { return call.state.has_value(); };
    if (node.step == AggregateStep::Final && std::ranges::all_of(node.calls, hasState)) {
      for (const AggregateCall& call : node.calls) onlyMerged_.insert(call.state.value().id);
    }
    Part input = placeInput(plan, {});
    const bool mayRepeatGroups = node.step == AggregateStep::Partial && !node.calls.empty() &&
                                 onlyMerged_.contains(node.calls[0].state.value().id);
    const double groups = plan.estimatedRows.value_or(0);
    if (!input.isSpread() || mayRepeatGroups || input.placeKeysIn(node.keys))
      return above(std::move(input), node, groups);

    Aggregate last = node;
    ColumnSet moved = withColumnsRead({}, plan);
    if (node.step == AggregateStep::Whole && (node.keys.empty() || groups < input.rows() * kMostGroupsPerRow)) {
      Aggregate partial = node;
      partial.step = AggregateStep::Partial;
      for (AggregateCall& call : partial.calls) call.state = stateColumnOf(call, ids_);
      last = partial;
      last.step = AggregateStep::Final;
      for (AggregateCall& call : last.calls) call.filter.reset();
      input = above(input, std::move(partial), std::min(input.rows(), groups * nodeCount_));
      moved = idsOf(input.plan->outputs);
    }
    const bool gathers = node.keys.empty() || (input.rows() < kMostGatheredGroups && !isForced_);
    return above(gathers ? moveTo(input, single_, moved) : hashBy(input, node.keys, moved), std::move(last), groups);
  }

  Part place(const Plan& plan, const Window& node, const ColumnSet& needed) {
    const ColumnSet read = withColumnsRead(needed, plan);
    Part input = place(*plan.input(), read);
    if (input.isSpread() && !input.placeKeysIn(node.partitionBy))
      input = node.partitionBy.empty() ? moveTo(input, single_, read) : hashBy(input, node.partitionBy, read);
    return above(std::move(input), node, plan.estimatedRows);
  }

  Part place(const Plan& plan, const Sort& node, const ColumnSet& needed) {
    const Part sorted = above(placeInput(plan, needed), node, plan.estimatedRows);
    if (!sorted.isSpread()) return sorted;
    const Part merged =
        exchange(sorted, {.routing = Routing::Merge, .order = node.keys}, single_, withColumnsRead(needed, plan));
    return node.limit ? above(merged, Limit{0, node.limit}, plan.estimatedRows) : merged;
  }

  Part place(const Plan& plan, const Limit& node, const ColumnSet& needed) {
    Part input = placeInput(plan, needed);
    if (!input.isSpread()) return above(std::move(input), node, plan.estimatedRows);
    if (node.count) {
      const int64_t end = node.offset + std::min(*node.count, INT64_MAX - node.offset);
      input = above(input, Limit{0, end}, std::min(input.rows(), static_cast<double>(end) * nodeCount_));
    }
    return above(moveTo(input, single_, needed), node, plan.estimatedRows);
  }

  Part place(const Plan& plan, const Union& node, const ColumnSet& needed) {
    Union kept{onlyNeeded(node.columns, needed)};
    std::vector<Part> parts;
    for (const auto& [input, sources] : std::views::zip(plan.inputs, node.sources)) {
      Columns& read = kept.sources.emplace_back();
      for (const auto& [column, source] : std::views::zip(node.columns, sources)) {
        if (needed.contains(column.id)) read.push_back(source);
      }
      parts.push_back(place(*input, idsOf(read)));
    }
    const Placement widest = std::ranges::max(parts, {}, &Part::placement).placement;
    Plans inputs;
    for (const auto& [part, read] : std::views::zip(parts, kept.sources))
      inputs.push_back(moveTo(part, widest, idsOf(read)).plan);
    return {makeEstimated(std::move(kept), std::move(inputs), plan.estimatedRows), widest};
  }

  Part place(const Plan& plan, const With& node, const ColumnSet& needed) {
    const Part stored = place(*plan.left(), idsOf(plan.left()->outputs));
    close(stored, plan.left()->outputs).storedAs = node.id;
    stored_[node.id] = stored;
    return place(*plan.right(), needed);
  }

  Part place(const Plan& plan, const Shared& node, const ColumnSet& /*needed*/) {
    Part part = stored_.at(node.id);
    for (const auto& [source, column] : std::views::zip(node.sources, node.columns)) part.noteEqual(source, column);
    part.plan = std::make_shared<const Plan>(plan);
    return part;
  }

  Part place(const Plan& plan, const FinishWrite& node, const ColumnSet& /*needed*/) {
    const Part written = placeWrite(*plan.input(), *plan.input()->as<Write>());
    return above(moveTo(written, Coordinator, idsOf(written.plan->outputs)), node, plan.estimatedRows);
  }

  Part placeWrite(const Plan& plan, const Write& node) {
    Transaction& transaction = context_.transaction(node.target.name().catalog);
    const WriteLayout layout = transaction.writeLayout(node.target);
    // Each node sorts only what it writes.
    const Sort* sort = plan.input()->as<Sort>();
    const bool sortsHere = sort != nullptr && !sort->limit && !layout.sortedBy.empty();
    const ColumnSet read = withColumnsRead(idsOf(node.columns), sortsHere ? *plan.input() : plan);
    Part input = place(sortsHere ? *plan.input()->input() : *plan.input(), read);
    if (!transaction.workersCanWrite(node.target)) {
      input = moveTo(input, Coordinator, read);
    } else if (input.isSpread() && input.rows() < kLeastSharedRows && !isForced_) {
      input = moveTo(input, single_, read);
    } else if (input.isSpread() && layout.isPartitioned && node.target.kind != WriteKind::Change) {
      const Exchange routed{.routing = Routing::ByPartition, .keys = node.columns, .target = node.target};
      input = exchange(input, routed, AllNodes, read);
    }
    if (sortsHere) input = above(input, *sort, input.rows());
    return above(std::move(input), node, plan.estimatedRows);
  }

  Part place(const Plan& plan, const Join& node, const ColumnSet& needed) {
    const ColumnSet read = withColumnsRead(needed, plan);
    Part left = place(*plan.left(), read);
    Part right = place(*plan.right(), read);
    bringTogether(plan, node, read, left, right);

    Part joined{makeEstimated(node, {left.plan, right.plan}, plan.estimatedRows), left.placement};
    if (node.kind != JoinKind::Full) joined.hashedBy = marksRightRows(node.kind) ? right.hashedBy : left.hashedBy;
    if (node.kind != JoinKind::Inner) return joined;
    for (const JoinKey& key : node.keys) joined.noteEqual(key.left, key.right);
    return joined;
  }

  void bringTogether(const Plan& plan, const Join& node, const ColumnSet& read, Part& left, Part& right) {
    Columns leftKeys;
    Columns rightKeys;
    for (const JoinKey& key : node.keys) leftKeys.push_back(key.left), rightKeys.push_back(key.right);
    // Whether a miss is NULL depends on all the right rows.
    const bool canHash = !node.keys.empty() && !node.keyIsTest;
    const bool canBroadcast = !marksRightRows(node.kind);
    const bool staysSingle = !left.isSpread() && (!right.isSpread() || (right.rows() < kLeastSharedRows && !isForced_));
    if (staysSingle || (!canHash && !(canBroadcast && left.isSpread()))) {
      const Placement one = left.placement == right.placement && !left.isSpread() ? left.placement : single_;
      left = moveTo(left, one, read);
      right = moveTo(right, one, read);
      return;
    }

    const auto widthOf = [&](const Part& part) { return bytesPerRow(onlyNeeded(part.plan->outputs, read)); };
    const auto costToHash = [&](const Part& part, double rows) {
      return rows * (kBytesPerHashedRow + widthOf(part) * (nodeCount_ - 1) / nodeCount_);
    };
    // A filter on the only key drops what would not match before it is sent.
    const bool isFiltered = node.keys.size() == 1 && !node.runtimeFilters.empty();
    const double leftCost =
        costToHash(left, isFiltered ? std::min(left.rows(), plan.estimatedRows.value_or(0)) : left.rows());
    const double rightCost = costToHash(right, right.rows());
    const double rightBytes = right.rows() * widthOf(right);
    std::optional<std::vector<size_t>> ofLeft = left.placeKeysIn(leftKeys);
    std::optional<std::vector<size_t>> ofRight = right.placeKeysIn(rightKeys);
    if (ofLeft && ofRight && ofLeft != ofRight) (leftCost < rightCost ? ofLeft : ofRight).reset();

    const double hashingCost = (ofLeft ? 0 : leftCost) + (ofRight ? 0 : rightCost);
    const double copyingCost = (rightBytes + right.rows() * kBytesPerBuiltRow) * (nodeCount_ - 1);
    if (!canHash ||
        (canBroadcast && left.isSpread() && copyingCost < hashingCost && rightBytes < kMostBroadcastBytes)) {
      right = exchange(right, {.routing = Routing::Broadcast}, AllNodes, read);
      return;
    }
    if (!ofLeft) left = hashBy(left, ofRight ? pick(leftKeys, *ofRight) : leftKeys, read);
    if (!ofRight) right = hashBy(right, ofLeft ? pick(rightKeys, *ofLeft) : rightKeys, read);
  }

  Part moveTo(const Part& part, Placement placement, const ColumnSet& needed) {
    if (part.placement == placement) return part;
    const bool spreads = placement == AllNodes;
    return exchange(
        part, {.routing = spreads ? Routing::Spread : Routing::Gather, .keepsOrder = !spreads && !part.isSpread()},
        placement, needed);
  }

  Part hashBy(const Part& part, const Columns& keys, const ColumnSet& needed) {
    Part hashed = exchange(part, {.routing = Routing::Hash, .keys = keys}, AllNodes, needed);
    for (const Column& key : keys) hashed.hashedBy.push_back({key.id});
    return hashed;
  }

  Part exchange(const Part& from, Exchange node, Placement to, const ColumnSet& needed) {
    node.columns = onlyNeeded(from.plan->outputs, needed);
    node.stage = close(from, node.columns).id;
    return {makeEstimated(std::move(node), {}, from.rows()), to};
  }

  Stage& close(const Part& part, const Columns& columns) {
    return stages_.emplace_back(std::ssize(stages_), above(part, Output{columns}, part.rows()).plan, part.placement);
  }

  QueryContext& context_;
  ColumnIdAllocator& ids_;
  const Topology topology_;
  const bool isForced_;
  const uint32_t nodeCount_;
  /// Where rows go that must be in one place, and where tables are read.
  const Placement single_;
  const Placement scanning_;
  /// States whose reader merges them and does nothing else. One with DISTINCT calls needs each group once.
  ColumnSet onlyMerged_;
  StagedPlan stages_{1};
  absl::flat_hash_map<int32_t, Part> stored_;
};

}  // namespace

StagedPlan cutIntoStages(const PlanPtr& plan, QueryContext& context, ColumnIdAllocator& ids) {
  const Session& session = context.session();
  const auto [workerCount, coordinatorRunsTasks] = session.topology;
  const bool isForced = session.settings.forceExchanges;
  if (workerCount == 0 && coordinatorRunsTasks && !isForced) return {{0, plan}};

  std::optional<double> sharedRows;
  for (const Plan* node : nodesOf(*plan)) {
    if (const Scan* scan = node->as<Scan>(); scan != nullptr && workersCanRead(context, *scan))
      sharedRows = sharedRows.value_or(0) + node->estimatedRows.value_or(0);
  }
  const bool spreads = isForced || (sharedRows >= kLeastSharedRows && (workerCount > 1 || coordinatorRunsTasks));
  if (!isForced && (!sharedRows || (!spreads && coordinatorRunsTasks))) return {{0, plan}};
  return Cutter(context, ids, spreads).cut(*plan);
}

}  // namespace skua
