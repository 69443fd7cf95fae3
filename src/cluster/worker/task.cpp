#include "cluster/worker/task.h"

namespace skua::cluster {
namespace {

constexpr auto kPauseBeforeRetry = std::chrono::milliseconds(100);

Error stopReason() { return {ErrorCode::REMOTE_TASK_FAILED, "The task was stopped"}; }

}  // namespace

WorkerTask::WorkerTask(std::string id, TaskOrder order, uint32_t place, std::unique_ptr<Catalogs> catalogs,
                       std::shared_ptr<QueryContext> context, Services services)
    : NetworkPeers(services.network, std::move(id), order.nodes, Membership{place, order.running}, context->memory()),
      services_(std::move(services)),
      catalogs_(std::move(catalogs)),
      context_(std::move(context)),
      order_(std::move(order)) {}

void WorkerTask::start() {
  std::shared_ptr<Execution> execution;
  try {
    const MemoryScope scope(context_->memory());
    for (const auto& [definition, transaction] : order_.catalogs) {
      catalogs_->emplace(definition.name, services_.connect(definition));
      context_->transaction(definition.name).takeOver(transaction);
    }
    execution = startTask(std::move(order_.stages), context_, services_.engine,
                          {self(), static_cast<ResultSink*>(this)}, self());
  } catch (...) {
    finish(Error::from(std::current_exception()));
  }
  std::unique_lock lock(mutex_);
  execution_ = execution;
  hasStarted_ = true;
  const bool mustStop = failure_.error || !whenStopped_.empty();
  lock.unlock();
  if (execution && mustStop) execution->cancel(stopReason());
  cleanUpIfStopped();
}

void WorkerTask::stop(bool discards, std::function<void(TaskReport)> then) {
  std::unique_lock lock(mutex_);
  discards_ |= discards;
  whenStopped_.push_back(std::move(then));
  const std::shared_ptr<Execution> execution = execution_;
  lock.unlock();
  if (execution) execution->cancel(stopReason());
  cleanUpIfStopped();
}

void WorkerTask::abort(TaskFailure failure) {
  std::unique_lock lock(mutex_);
  if (failure_.error || !whenStopped_.empty()) return;
  failure_ = std::move(failure);
  const std::shared_ptr<Execution> execution = execution_;
  lock.unlock();
  if (execution) execution->cancel(stopReason());
  services_.onFailure();
}

void WorkerTask::finish(std::optional<Error> failure) {
  if (failure) abort({std::move(failure)});
  hasFinished_ = true;
  cleanUpIfStopped();
}

void WorkerTask::cleanUpIfStopped() {
  std::unique_lock lock(mutex_);
  if (!hasStarted_ || !hasFinished_ || whenStopped_.empty()) return;
  if (execution_) lastReport_ = std::exchange(execution_, nullptr)->reports()[0].second;
  if (const std::shared_ptr<QueryContext> context = std::move(context_)) {
    disconnect();
    // Without word from the coordinator, whatever it may have been told of may have been published.
    const auto isFinished = [](const std::shared_ptr<Mailbox>& outbox) { return outbox->level(0).isFinished; };
    if (!discards_ && std::ranges::any_of(toCoordinator_, isFinished)) {
      for (const std::string& catalog : std::views::keys(*catalogs_)) context->transaction(catalog).keepWritten();
    }
    toCoordinator_.clear();
  }
  const auto waiting = std::exchange(whenStopped_, {});
  lock.unlock();
  for (const auto& then : waiting) then(lastReport_);
}

TaskStatus WorkerTask::status() const {
  const std::scoped_lock lock(mutex_);
  return {taskId(), failure_, execution_ ? execution_->reports()[0].second : lastReport_};
}

void WorkerTask::send(int32_t channel, const NodeList& readers, const std::shared_ptr<Mailbox>& outbox) {
  if (readers == NodeList{0}) toCoordinator_.push_back(outbox);
  NetworkPeers::send(channel, readers, outbox);
}

std::unique_ptr<SplitSource> WorkerTask::splits(uint32_t scan, const NodeList& nodes, const ScanRequest& request,
                                                Transaction& /*transaction*/) {
  return requestSplits({.scan = scan, .nodes = nodes, .asker = membership.self, .request = request},
                       [weak = std::weak_ptr(self())](SplitRequest next, OnSplits then) {
                         const std::shared_ptr<WorkerTask> self = weak.lock();
                         if (!self) return then({.failure = stopReason()});
                         self->services_.calls.submit(
                             [self, next = std::move(next), then = std::move(then)] { then(self->fetchSplits(next)); });
                       });
}

/// Listing may take longer than a call does. If the coordinator is gone, the task is stopped.
SplitReply WorkerTask::fetchSplits(const SplitRequest& request) {
  const std::string target = fmt::format("{}{}{}", kTaskPath, taskId(), kSplitsSuffix);
  for (; !hasFinished_; std::this_thread::sleep_for(kPauseBeforeRetry)) {
    try {
      const HttpResponse response = services_.coordinator.call("POST", target, serialize(request));
      if (response.status == 200) return deserialize<SplitReply>(*response.body);
      return {.failure = Error(ErrorCode::REMOTE_TASK_ERROR, *response.body)};
    } catch (const Error& error) {
      if (error.code() != ErrorCode::REMOTE_HOST_GONE) return {.failure = error};
    }
  }
  return {.failure = stopReason()};
}

}  // namespace skua::cluster
