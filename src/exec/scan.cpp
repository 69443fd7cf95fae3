#include "exec/operators.h"
#include "exec/scan_filter.h"

namespace skua {
namespace {

/// What the drivers of a scan share.
struct SharedScan {
  struct Link {
    uint32_t column;
    FilterPtr filter;
  };

  TaskBuilder& task;
  Transaction& transaction;
  ScanRequest request;
  std::shared_ptr<ScanDomains> domains;
  Columns columns;
  ExprPtr predicate;
  std::vector<uint32_t> outputs;
  std::vector<Link> links;
  NodeStats* scanStats = nullptr;
  NodeStats* filterStats = nullptr;
  int64_t rowBytes = 0;
  uint32_t number = 0;
  NodeList nodes;

  std::mutex mutex;
  std::unique_ptr<SplitSource> source;

  /// Made when the first driver starts, since the joins' filters are known by then.
  SplitSource& splits() {
    const std::scoped_lock lock(mutex);
    if (!source) {
      std::erase_if(links, [](const Link& link) { return !link.filter->has_value(); });
      for (const Link& link : links) domains->tighten(link.column, link.filter->value().domain());
      source = transaction.readAhead(request, task.peers().splits(number, nodes, request, transaction));
    }
    return *source;
  }
};

class Scanning final : public Operator {
 public:
  explicit Scanning(const std::shared_ptr<SharedScan>& scan)
      : scan_(*scan),
        stats_(*scan_.scanStats),
        splits_(scan_.splits()),
        filter_(scan_.columns, scan_.predicate, scan_.outputs, scan_.task.environment()) {
    for (const auto& [column, filter] : scan_.links) {
      if (filter->value().canSelect()) filter_.add(column, filter->value());
    }
  }

  ~Scanning() override {
    report();
    if (scan_.filterStats == nullptr) return;
    scan_.filterStats->addTime(filter_.time());
    stats_.addTime(-filter_.time());
  }

  Flow pull(Batch& output, const Waker& waker) override {
    if (!inSplit_) {
      Split split;
      const Poll next = splits_.next(split, waker);
      if (next == Poll::Finished) stats_.rowsToScan = 0;
      if (next != Poll::Ready) return next == Poll::Blocked ? Flow::Blocked : Flow::Finished;
      if (!reader_) reader_ = scan_.transaction.reader(scan_.request);
      reader_->open(split);
      fetched_ = std::move(split.fetched);
      inSplit_ = true;
      ++stats_.splitsStarted;
    }
    uint32_t rows = 0;
    switch (reader_->advance(scan_.task.settings().batchRows, rows, waker)) {
      case Poll::Blocked: return Flow::Blocked;
      case Poll::Ready:
        unreportedRows_ += rows;
        output = filter_.read(*reader_, rows);
        break;
      case Poll::Finished:
        inSplit_ = false;
        ++stats_.splitsFinished;
        report();
    }
    return Flow::Output;
  }

 private:
  void report() {
    if (scan_.filterStats != nullptr) stats_.rows += unreportedRows_;
    stats_.bytesScanned += unreportedRows_ * scan_.rowBytes;
    stats_.rowsScanned += std::exchange(unreportedRows_, 0);
  }

  SharedScan& scan_;
  NodeStats& stats_;
  SplitSource& splits_;
  ScanFilter filter_;
  std::unique_ptr<SplitReader> reader_;
  Owner fetched_;
  bool inSplit_ = false;
  int64_t unreportedRows_ = 0;
};

}  // namespace

Stream buildScan(TaskBuilder& task, const Plan& plan, const Plan* filter, const ColumnSet& needed) {
  const Scan& node = *plan.as<Scan>();
  const Stream read{.layout = node.columns};
  const Columns layout = onlyNeeded(node.columns, needed);
  const auto domains = std::make_shared<ScanDomains>(node.columns.size());
  const auto scan =
      std::make_shared<SharedScan>(task, task.context().transaction(node.table.name.catalog),
                                   ScanRequest{node.table, node.positions, domains}, domains, node.columns);
  scan->outputs = read.positionsOf(layout);
  scan->scanStats = &task.stats(plan);
  for (const Column& column : node.columns) scan->rowBytes += static_cast<int64_t>(widthOf(column.type.storage()));
  scan->nodes = task.currentNodes();
  if (task.stages().size() > 1) scan->number = task.numberOf(plan);
  scan->scanStats->rowsToScan =
      static_cast<int64_t>(std::min(plan.estimatedRows.value_or(0), 1e15)) / std::ssize(scan->nodes);

  Stream stream = task.begin(plan, layout, task.driversFor(plan.estimatedRows), factoryOf<Scanning>(scan));
  scan->request.driverCount = stream.driverCount() * static_cast<uint32_t>(scan->nodes.size());
  Step& pipeline = *stream.pipelines[0];
  for (uint32_t i = 0; i < node.columns.size(); ++i) stream.scanned[node.columns[i].id] = {domains, i};
  if (filter != nullptr) {
    scan->predicate = filter->as<Filter>()->predicate;
    scan->filterStats = pipeline.operators[0].rowsOf = &task.stats(*filter);
    for (const Column& column : columnsOf(scan->predicate)) {
      scan->request.filtered.push_back(node.positions[stream.scanned.at(column.id).position]);
    }
    if (task.settings().optimizerRulesEnabled) {
      for (const auto& [id, domain] : domainsOf(scan->predicate))
        domains->tighten(stream.scanned.at(id).position, domain);
    }
  }
  for (const auto& [id, column] : node.runtimeFilters) {
    const RuntimeFilterSlot& slot = task.usedFilters.at(id);
    pipeline.waitFor(slot.ready);
    scan->links.push_back({read.positionOf(column), slot.filter});
  }
  if (filter != nullptr || !scan->links.empty()) mergeSmallBatches(task, stream, plan);
  return stream;
}

Stream buildNode(TaskBuilder& task, const Plan& plan, const Scan& /*node*/, const ColumnSet& needed) {
  return buildScan(task, plan, nullptr, needed);
}

}  // namespace skua
