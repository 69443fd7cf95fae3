// How a join's two sides are put together.

#include "exec/operators.h"
#include "exec/spilled_join.h"

namespace skua {
namespace {

/// The index while it is built, and afterwards.
constexpr int64_t kBuildingBytesPerRow = 56;
constexpr int64_t kBuiltBytesPerRow = 20;

/// What the drivers of a join share.
struct SharedJoin {
  SharedJoin(const Join& node, const TaskBuilder& task, const Columns& buildLayout, Allowance& allowance)
      : layout(node, task, typesOf(buildLayout)), collection(allowance, kBuildingBytesPerRow), tableClaim(allowance) {}

  SpilledJoin& spilled() {
    const std::scoped_lock lock(mutex);
    if (!onDisk) onDisk.emplace(layout, collection, probeDrivers);
    return *onDisk;
  }

  Phase spillLeftovers() {
    if (!collection.hasOverflowed()) return {};
    return collection.drainTo([this](std::vector<Batch> rows) {
      Dealer dealer = spilled().buildDealer();
      dealer.add(std::move(rows));
      dealer.flush();
    });
  }

  void claimOnlyTable() {
    auto bytes = kBuiltBytesPerRow * table.rowCount;
    for (const Vector& column : table.columns)
      bytes += static_cast<int64_t>(column.bytes() + (column.isDictionary() ? column.entries()->bytes() : 0));
    tableClaim.resize(bytes);
    collection.release();
  }

  JoinLayout layout;
  uint32_t probeDrivers = 0;
  Collection collection;
  JoinTable table{layout};
  Claim tableClaim;
  std::mutex mutex;
  std::optional<SpilledJoin> onDisk;
};

class Building final : public Sink {
 public:
  explicit Building(const std::shared_ptr<SharedJoin>& join) : join_(*join), part_(join_.collection) {}

  void push(Batch input) override {
    if (dealer_) return dealer_->add({input.detached()});
    if (part_.add(input) && !join_.collection.hasOverflowed()) return;
    dealer_.emplace(join_.spilled().buildDealer());
    part_.drainTo([this](std::vector<Batch> rows) { dealer_->add(std::move(rows)); });
  }

 private:
  void finish() override { dealer_ ? dealer_->flush() : part_.handIn(); }

  SharedJoin& join_;
  Collection::Part part_;
  std::optional<Dealer> dealer_;
};

Phases building(const std::shared_ptr<SharedJoin>& join, const FilterSlots& filters) {
  Phases phases{[join] { return join->spillLeftovers(); }};
  for (auto& phase : indexing({join, &join->table}, [join] { return join->collection.take(); }, filters))
    phases.emplace_back([join, phase = std::move(phase)] { return join->onDisk ? Phase() : phase(); });
  phases.emplace_back([join, filters] {
    join->claimOnlyTable();
    return join->onDisk ? join->onDisk->fillFilters(filters) : Phase();
  });
  return phases;
}

std::vector<JoinColumn> locate(const Columns& columns, const Join& node, const Stream& probe, const Stream& build) {
  using enum JoinColumn::Side;
  const ColumnSet built = idsOf(build.layout);
  std::vector<JoinColumn> located;
  for (const Column& column : columns) {
    if (column == node.mark) {
      located.push_back({Mark, 0, column.type});
    } else if (built.contains(column.id)) {
      located.push_back({Build, build.positionOf(column), column.type});
    } else {
      located.push_back({Probe, probe.positionOf(column), column.type});
    }
  }
  return located;
}

}  // namespace

Stream buildNode(TaskBuilder& task, const Plan& plan, const Join& node, const ColumnSet& needed) {
  const Columns outputs = onlyNeeded(plan.outputs, needed);
  const ColumnSet read = withColumnsRead(idsOf(outputs), plan);
  const Stream build = task.buildExactly(*plan.right(), onlyNeeded(plan.right()->outputs, read));
  const auto join = std::make_shared<SharedJoin>(node, task, build.layout, task.allowance(plan));

  FilterSlots filters;
  for (const RuntimeFilterLink& link : node.runtimeFilters) {
    const RuntimeFilterSlot& slot = task.builtFilters.at(link.id);
    filters.emplace_back(build.positionOf(link.column), slot.filter);
    join->layout.filterShares = slot.shares;
  }
  Step* built = task.end(build, plan, factoryOf<Building>(join), building(join, filters));
  for (const RuntimeFilterLink& link : node.runtimeFilters) task.builtFilters.at(link.id).ready->waitFor(built);

  Stream probe = task.build(*plan.left(), idsOf(onlyNeeded(plan.left()->outputs, read)));
  JoinLayout& layout = join->layout;
  for (const JoinKey& key : node.keys) {
    layout.probeKeys.push_back(probe.positionOf(key.left));
    layout.buildKeys.push_back(build.positionOf(key.right));
  }
  layout.conditionLayout = columnsOf(node.condition);
  layout.conditionLayout.append_range(columnsOf(node.test));
  layout.conditionColumns = locate(layout.conditionLayout, node, probe, build);
  layout.outputs = locate(outputs, node, probe, build);
  join->table.probes.expect(join->probeDrivers = probe.driverCount());

  for (Step* pipeline : probe.pipelines) pipeline->waitFor(built);
  task.append(probe, plan, [join] { return join->onDisk ? join->onDisk->probing() : probing(join->table); });
  mergeSmallBatches(task, probe, plan);
  probe.layout = outputs;
  if (layout.marksBuildRows()) probe.scanned.clear();
  return probe;
}

}  // namespace skua
