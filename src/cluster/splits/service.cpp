#include "cluster/splits/service.h"

namespace skua::cluster {

class SplitService::Scan : public std::enable_shared_from_this<Scan> {
 public:
  Scan(std::shared_ptr<QueryContext> context, std::vector<std::string> nodeIds, size_t columnCount)
      : context_(std::move(context)),
        nodeIds_(std::move(nodeIds)),
        domains_(std::make_shared<ScanDomains>(columnCount)),
        askers_(nodeIds_.size()) {}

  void ask(SplitRequest request, OnSplits then, BlockingThreads& threads) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace_back(std::move(request), std::move(then));
    if (!std::exchange(isAnswering_, true)) threads.submit([self = shared_from_this()] { self->answerAll(); });
  }

 private:
  struct Asker {
    uint64_t replies = 0;
    SplitReply last;
  };

  void answerAll() {
    const MemoryScope scope(context_->memory());
    for (std::unique_lock lock(mutex_); (isAnswering_ = !waiting_.empty()); lock.lock()) {
      const auto all = std::exchange(waiting_, {});
      lock.unlock();
      for (const auto& [request, then] : all) then(answer(request));
    }
  }

  SplitReply answer(const SplitRequest& asked) try {
    if (failure_) return {.failure = failure_};
    const auto place = static_cast<uint32_t>(std::ranges::find(asked.nodes, asked.asker) - asked.nodes.begin());
    Asker& asker = askers_.at(place);
    if (asked.token != asker.replies) return asker.last;
    // What one node's joins or top-N rule out, no node needs.
    for (size_t column = 0; column < asked.domains.size(); ++column) {
      if (!asked.domains[column].isAll()) domains_->tighten(column, asked.domains[column]);
    }
    if (!dealer_) {
      ScanRequest request = asked.request;
      request.domains = domains_;
      dealer_.emplace(context_->transaction(request.table.name.catalog).splits(request), nodeIds_);
    }
    ++asker.replies;
    return asker.last = dealer_->deal(place, std::max<uint32_t>(asked.request.driverCount / asked.nodes.size(), 1));
  } catch (...) {
    return {.failure = failure_ = Error::from(std::current_exception())};
  }

  const std::shared_ptr<QueryContext> context_;
  const std::vector<std::string> nodeIds_;
  const std::shared_ptr<ScanDomains> domains_;
  std::optional<SplitDealer> dealer_;
  std::vector<Asker> askers_;
  std::optional<Error> failure_;

  std::mutex mutex_;
  std::vector<std::pair<SplitRequest, OnSplits>> waiting_;
  bool isAnswering_ = false;
};

SplitService::SplitService(std::shared_ptr<QueryContext> context, const std::vector<NodeAddress>& nodes,
                           BlockingThreads& threads)
    : nodeIds_(std::from_range, std::views::transform(nodes, &NodeAddress::id)),
      threads_(threads),
      context_(std::move(context)) {}

void SplitService::ask(SplitRequest request, OnSplits then) {
  std::unique_lock lock(mutex_);
  if (!context_) {
    lock.unlock();
    return then({.failure = Error(ErrorCode::REMOTE_TASK_MISMATCH, "The query has ended")});
  }
  std::shared_ptr<Scan>& scan = scans_[request.scan];
  if (!scan) {
    std::vector<std::string> ids;
    for (const uint32_t node : request.nodes) ids.push_back(nodeIds_.at(node));
    scan = std::make_shared<Scan>(context_, std::move(ids), request.request.columns.size());
  }
  scan->ask(std::move(request), std::move(then), threads_);
}

void SplitService::close() {
  const std::scoped_lock lock(mutex_);
  scans_.clear();
  context_ = nullptr;
}

}  // namespace skua::cluster
