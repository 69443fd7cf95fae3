// With and Shared: rows that are computed once and read many times.

#include "exec/operators.h"

namespace skua {
namespace {

class Storing final : public Sink {
 public:
  explicit Storing(const std::shared_ptr<RowStore>& store) : store_(*store) {}
  void push(Batch input) override { store_.append(input); }

 private:
  RowStore& store_;
};

class PageSource final : public Operator {
 public:
  PageSource(const std::shared_ptr<RowStore>& store, const std::vector<uint32_t>& positions,
             const std::shared_ptr<std::atomic<size_t>>& nextPage)
      : pages_(store->pages()), positions_(positions), nextPage_(*nextPage) {}

  Flow pull(Batch& output, const Waker& /*waker*/) override {
    const size_t page = nextPage_++;
    if (page >= pages_.size()) return Flow::Finished;
    output = pages_[page].read().project(positions_);
    return Flow::Output;
  }

 private:
  const Pages& pages_;
  const std::vector<uint32_t>& positions_;
  std::atomic<size_t>& nextPage_;
};

}  // namespace

OperatorFactory storingIn(std::shared_ptr<RowStore> store) { return factoryOf<Storing>(std::move(store)); }

void buildStoring(TaskBuilder& task, const Plan& owner, const Plan& input, int32_t id) {
  const auto store = std::make_shared<RowStore>(task.allowance(owner));
  Step* ready = task.end(task.buildExactly(input, input.outputs), owner, storingIn(store));
  task.sharedRows[id] = {ready, store, input.outputs};
}

Stream buildNode(TaskBuilder& task, const Plan& plan, const With& node, const ColumnSet& needed) {
  buildStoring(task, plan, *plan.left(), node.id);
  return task.build(*plan.right(), needed);
}

Stream buildNode(TaskBuilder& task, const Plan& plan, const Shared& node, const ColumnSet& /*needed*/) {
  const auto& [ready, store, layout] = task.sharedRows.at(node.id);
  return task.begin(plan, node.columns, task.driversFor(plan.estimatedRows),
                    factoryOf<PageSource>(store, Stream{.layout = layout}.positionsOf(node.sources),
                                          std::make_shared<std::atomic<size_t>>()),
                    ready);
}

}  // namespace skua
