#include "base/blocking.h"
#include "exec/operators.h"

namespace skua {
namespace {

Vector oneCount(int64_t count) { return Vector::constant(TypeId::BigInt, Value(count), 1); }

/// Gives a row for each sink that it has filled. When the sink of a partitioned table is refused memory, the rest of
/// the rows go to disk by partition, and later to a new sink for each share, so that files do not become many and
/// small.
class Writing final : public Operator {
 public:
  Writing(Transaction* transaction, const WriteTarget* target, Allowance* allowance)
      : transaction_(*transaction),
        target_(*target),
        allowance_(*allowance),
        claim_(allowance_),
        sink_(transaction_.sink(target_)) {}

  void push(Batch input) override {
    if (dealer_) return dealer_->add({input.detached()});
    if (append(input)) return;
    if (!sink_->isPartitioned()) return sink_->shed();
    const uint32_t fanOut = allowance_.shape().fanOut;
    waiting_.emplace(allowance_, fanOut).moveToDisk();
    dealer_.emplace(*waiting_, [this, fanOut](const Batch& rows) {
      return partitionsOf(std::array{sink_->partitionHashes(rows)}, rows.size(), 0, fanOut);
    });
  }

  void finishInput() override {
    inputFinished_ = true;
    if (dealer_) dealer_->flush();
  }

  Flow pull(Batch& output, const Waker& waker) override {
    if (!inputFinished_) return Flow::NeedsInput;
    if (nextPage_ < pages_.size()) {
      if (!append(pages_[nextPage_++].read())) sink_->shed();
      return Flow::Output;
    }
    if (sink_) return finishSink(output, waker);
    if (!waiting_ || nextShare_ == allowance_.shape().fanOut) return Flow::Finished;
    pages_ = waiting_->take(nextShare_++);
    nextPage_ = 0;
    if (!pages_.empty()) sink_ = transaction_.sink(target_);
    return Flow::Output;
  }

 private:
  /// Returns whether the sink may keep what it holds.
  bool append(const Batch& rows) {
    sink_->append(rows.compacted());
    rows_ += rows.size();
    return claim_.tryCover(sink_->heldBytes());
  }

  Flow finishSink(Batch& output, const Waker& waker) {
    if (!finishing_) finishing_.emplace([this] { fragment_ = Value(sink_->finish()); }, waker);
    if (!finishing_->isDone()) return Flow::Blocked;
    finishing_.reset();
    sink_ = nullptr;
    output = {{oneCount(std::exchange(rows_, 0)), Vector::constant(TypeId::Varbinary, fragment_, 1)}, 1};
    return Flow::Output;
  }

  Transaction& transaction_;
  const WriteTarget& target_;
  Allowance& allowance_;
  Claim claim_;
  std::unique_ptr<TableSink> sink_;
  int64_t rows_ = 0;
  bool inputFinished_ = false;

  std::optional<RowStore> waiting_;
  std::optional<Dealer> dealer_;
  uint32_t nextShare_ = 0;
  Pages pages_;
  size_t nextPage_ = 0;

  Value fragment_;
  std::optional<BackgroundCall> finishing_;
};

class Publishing final : public Operator {
 public:
  Publishing(Transaction* transaction, const WriteTarget* target, const std::shared_ptr<RowStore>& written,
             Peers* peers)
      : transaction_(*transaction), target_(*target), written_(*written), peers_(*peers) {}

  Flow pull(Batch& output, const Waker& waker) override {
    if (!publishing_) publishing_.emplace([this] { publish(); }, waker);
    if (!publishing_->isDone()) return Flow::Blocked;
    if (std::exchange(hasReported_, true)) return Flow::Finished;
    output = result_;
    return Flow::Output;
  }

 private:
  void publish() {
    int64_t rows = 0;
    std::vector<std::string> fragments;
    for (const Batch& page : std::views::transform(written_.pages(), &Page::read)) {
      for (uint32_t row = 0; row < page.size(); ++row) {
        rows += page.column(0).valueAt(row).int64();
        fragments.push_back(page.column(1).valueAt(row).string());
      }
    }
    peers_.beginPublishing();
    Value::List names;
    Value::List values;
    for (const auto& [name, value] : transaction_.finishWrite(target_, fragments)) {
      names.emplace_back(name);
      values.emplace_back(value);
    }
    result_ = target_.kind != WriteKind::Rewrite
                  ? Batch({oneCount(rows)}, 1)
                  : Batch({Vector::fromValues(TypeId::Varchar, names), Vector::fromValues(TypeId::BigInt, values)},
                          names.size());
  }

  Transaction& transaction_;
  const WriteTarget& target_;
  RowStore& written_;
  Peers& peers_;
  Batch result_;
  bool hasReported_ = false;
  std::optional<BackgroundCall> publishing_;
};

}  // namespace

Stream buildNode(TaskBuilder& task, const Plan& plan, const Write& node, const ColumnSet& /*needed*/) {
  const Stream stream = task.buildExactly(*plan.input(), node.columns);
  task.append(
      stream, plan,
      factoryOf<Writing>(&task.context().transaction(node.target.name().catalog), &node.target, &task.allowance(plan)));
  return {stream.pipelines, plan.outputs};
}

Stream buildNode(TaskBuilder& task, const Plan& plan, const FinishWrite& node, const ColumnSet& /*needed*/) {
  const Columns& layout = plan.input()->outputs;
  const auto written = std::make_shared<RowStore>(task.allowance(plan));
  Step* ready = task.end(task.buildExactly(*plan.input(), layout), plan, storingIn(written));
  Transaction& transaction = task.context().transaction(node.target.name().catalog);
  return task.begin(plan, plan.outputs, 1, factoryOf<Publishing>(&transaction, &node.target, written, &task.peers()),
                    ready);
}

}  // namespace skua
