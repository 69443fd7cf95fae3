#include "exec/task_builder.h"

#include "exec/operators.h"

namespace skua {
namespace {

/// A further driver pays for itself after about this many batches.
constexpr double kBatchesPerDriver = 8;

class PickColumns final : public Transform {
 public:
  explicit PickColumns(const std::vector<uint32_t>& positions) : positions_(positions) {}

 private:
  Batch transform(const Batch& input) override { return input.project(positions_); }

  const std::vector<uint32_t>& positions_;
};

}  // namespace

uint32_t Stream::driverCount() const {
  uint32_t count = 0;
  for (const Step* pipeline : pipelines) count += pipeline->driverCount;
  return count;
}

uint32_t Stream::positionOf(const Column& column) const {
  const auto found = std::ranges::find(layout, column);
  SKUA_CHECK(found != layout.end(), "no column {}#{}", column.name, column.id);
  return static_cast<uint32_t>(found - layout.begin());
}

std::vector<uint32_t> Stream::positionsOf(const Columns& columns) const {
  std::vector<uint32_t> positions;
  for (const Column& column : columns) positions.push_back(positionOf(column));
  return positions;
}

TaskBuilder::TaskBuilder(const StagedPlan& stages, QueryContext& context, uint32_t threadCount, Workspace& workspace,
                         Peers& peers)
    : stages_(stages), context_(context), workspace_(workspace), peers_(peers), mostDrivers_(threadCount) {
  if (settings().taskConcurrency > 0) mostDrivers_ = std::min(threadCount, settings().taskConcurrency);
}

Step* TaskBuilder::buildStages(std::shared_ptr<ResultSink> sink) {
  const Membership& members = peers_.membership;
  std::vector<const Exchange*> readers(stages_.size());
  for (const Stage& stage : stages_) {
    for (const Plan* plan : nodesOf(*stage.root)) {
      const Exchange* exchange = plan->as<Exchange>();
      if (exchange == nullptr) continue;
      readers[exchange->stage] = exchange;
      openChannel(exchange->stage, members.nodesOf(stages_[exchange->stage].placement),
                  members.nodesOf(stage.placement));
    }
  }
  connectRuntimeFilters(*this);

  // A stage comes after those whose stored rows it reads, but for the first.
  for (const Stage& stage : stages_ | std::views::drop(1)) {
    currentStage_ = &stage;
    if (!runsHere(stage)) continue;
    stage.storedAs ? buildStoring(*this, *stage.root, *stage.root->input(), *stage.storedAs)
                   : buildSending(*this, *stage.root, *readers[stage.id], channels.at(stage.id));
  }
  currentStage_ = &stages_[0];
  Step* last = runsHere(stages_[0]) ? buildOutput(*this, *stages_[0].root, std::move(sink)) : nullptr;
  if (last == nullptr) {
    last = &steps.emplace_back();
    for (Step& step : steps | std::views::take(steps.size() - 1)) last->waitFor(&step);
  }
  forgetSlots();
  return last;
}

bool TaskBuilder::runsHere(const Stage& stage) const {
  return std::ranges::contains(peers_.membership.nodesOf(stage.placement), peers_.membership.self);
}

const Channel& TaskBuilder::openChannel(int32_t id, const NodeList& writers, const NodeList& readers) {
  return channels.try_emplace(id, peers_, id, writers, readers, context_.memory()->budget()).first->second;
}

RuntimeFilterSlot TaskBuilder::makeFilterSlot() {
  return {&steps.emplace_back(), std::make_shared<std::optional<KeyFilter>>()};
}

uint32_t TaskBuilder::numberOf(const Plan& scan) const {
  const std::vector<const Plan*> nodes = nodesOf(*currentStage_->root);
  return static_cast<uint32_t>((std::ranges::find(nodes, &scan) - nodes.begin()) * stages_.size() + currentStage_->id);
}

Stream TaskBuilder::build(const Plan& plan, const ColumnSet& needed) {
  return std::visit(
      [&]<typename Node>(const Node& node) -> Stream {
        if constexpr (std::is_same_v<Node, Apply> || std::is_same_v<Node, Output>) {
          SKUA_UNREACHABLE();
        } else {
          return buildNode(*this, plan, node, needed);
        }
      },
      plan.node);
}

Stream TaskBuilder::buildExactly(const Plan& plan, const Columns& columns) {
  Stream stream = build(plan, idsOf(columns));
  if (stream.layout != columns) appendUncounted(stream, plan, factoryOf<PickColumns>(stream.positionsOf(columns)));
  stream.layout = columns;
  return stream;
}

Stream TaskBuilder::begin(const Plan& plan, Columns layout, uint32_t driverCount, OperatorFactory source,
                          Step* dependency) {
  Step& pipeline = steps.emplace_back();
  pipeline.driverCount = driverCount;
  if (dependency != nullptr) pipeline.waitFor(dependency);
  Stream stream{{&pipeline}, std::move(layout)};
  append(stream, plan, std::move(source));
  return stream;
}

void TaskBuilder::append(const Stream& stream, const Plan& plan, OperatorFactory factory) {
  appendUncounted(stream, plan, std::move(factory));
  for (Step* pipeline : stream.pipelines) pipeline->operators.back().rowsOf = &stats(plan);
}

void TaskBuilder::appendUncounted(const Stream& stream, const Plan& plan, OperatorFactory factory) {
  const auto shared = std::make_shared<OperatorFactory>(std::move(factory));
  for (Step* pipeline : stream.pipelines)
    pipeline->operators.push_back({[shared] { return (*shared)(); }, &stats(plan)});
}

Step* TaskBuilder::end(const Stream& stream, const Plan& plan, OperatorFactory sink, Phases phases) {
  appendUncounted(stream, plan, std::move(sink));
  Step* last = &steps.emplace_back();
  for (Step* pipeline : stream.pipelines) last->waitFor(pipeline);
  for (std::function<Phase()>& phase : phases) {
    Step& step = steps.emplace_back();
    step.phase = std::move(phase);
    step.phaseStats = &stats(plan);
    step.waitFor(std::exchange(last, &step));
  }
  return last;
}

uint32_t TaskBuilder::driversFor(std::optional<double> rows) const {
  if (!rows) return mostDrivers_;
  return static_cast<uint32_t>(std::min<double>(1 + *rows / (kBatchesPerDriver * settings().batchRows), mostDrivers_));
}

void TaskBuilder::forgetSlots() {
  builtFilters.clear();
  usedFilters.clear();
  sharedRows.clear();
}

void TaskBuilder::release() {
  forgetSlots();
  for (Step& step : steps) step.release();
  channels.clear();
}

Allowance& TaskBuilder::allowance(const Plan& plan) {
  std::optional<Allowance>& allowance = stats(plan).allowance;
  if (!allowance) allowance.emplace(workspace_, workspaceUse, settings(), mostDrivers_);
  return *allowance;
}

NodeStats& TaskBuilder::stats(const Plan& plan) {
  NodeStats& stats = stats_[&plan];
  if (!stats.memory) stats.memory = std::make_shared<MemoryAccount>(context_.memory());
  return stats;
}

}  // namespace skua
