#include "cluster/attempt.h"

namespace skua::cluster {
namespace {

/// An announcement may have set out before the task arrived.
constexpr uint32_t kMostOmissions = 2;

std::vector<NodeAddress> addressesOf(const NodeAddress& coordinator, const std::vector<WorkerLink>& workers) {
  std::vector<NodeAddress> nodes{coordinator};
  nodes.append_range(std::views::transform(workers, &WorkerLink::address));
  return nodes;
}

Membership membershipOf(const Job& job, size_t workerCount) {
  const uint32_t first = job.context->session().topology.coordinatorRunsTasks ? 0 : 1;
  return {0, NodeList(std::from_range, std::views::iota(first, static_cast<uint32_t>(workerCount) + 1))};
}

}  // namespace

Attempt::Attempt(std::string id, Job job, const NodeAddress& coordinator, std::vector<WorkerLink> workers,
                 Services services)
    : NetworkPeers(services.network, std::move(id), addressesOf(coordinator, workers),
                   membershipOf(job, workers.size()), job.context->memory()),
      job_(std::move(job)),
      services_(services),
      splits_(job_.context, nodes(), services.calls) {
  for (const WorkerLink& worker : workers) remotes_.emplace_back(worker.client);
}

void Attempt::begin(std::function<void(Outcome)> onEnd) {
  const auto order = std::make_shared<const std::string>(
      serialize(TaskOrder{nodes(), membership.running, job_.context->session(), job_.catalogs, job_.stages}));
  std::unique_lock lock(mutex_);
  onEnd_ = std::move(onEnd);
  lock.unlock();
  for (uint32_t place = 1; place < nodes().size(); ++place)
    services_.calls.submit([self = self(), place, order] { self->post(place, *order); });
  advance();
}

void Attempt::post(uint32_t place, const std::string& order) {
  TaskFailure failure;
  try {
    const HttpResponse response = remoteAt(place).client->call("POST", std::string(kTaskPath) + taskId(), order);
    constexpr int kTooLarge = 413;
    if (response.status == kTooLarge) {
      failure.error.emplace(ErrorCode::REMOTE_TASK_ERROR, "The plan is too large to send: " + *response.body);
    } else if (response.status != 200) {
      fail(ErrorCode::REMOTE_HOST_GONE, "It refused its task: {}", *response.body);
    }
  } catch (const Error& error) {
    failure = {error, place};
  }
  // Until the failure is known, the others must not seem to be all that is waited for.
  if (failure.error) abort(failure);
  std::unique_lock lock(mutex_);
  if (remoteAt(place).state == State::Starting) remoteAt(place).state = State::Running;
  lock.unlock();
  advance();
}

void Attempt::stop(uint32_t place, bool discards) {
  std::optional<TaskReport> report;
  try {
    const std::string target = fmt::format("{}{}{}", kTaskPath, taskId(), discards ? kDiscardSuffix : "");
    const HttpResponse response = remoteAt(place).client->call("DELETE", target);
    if (response.status == 200) report = deserialize<TaskReport>(*response.body);
  } catch (const Error&) {
    // If it is alive, the reply to its next announcement tells it.
  }
  std::unique_lock lock(mutex_);
  if (report) remoteAt(place).report = *std::move(report);
  remoteAt(place).state = State::Done;
  lock.unlock();
  advance();
}

void Attempt::startOwnTask() {
  std::shared_ptr<Execution> own;
  try {
    const MemoryScope scope(job_.context->memory());
    own = startTask(job_.stages, job_.context, services_.engine, {self(), static_cast<ResultSink*>(this)}, self());
  } catch (...) {
    finish(Error::from(std::current_exception()));
  }
  std::unique_lock lock(mutex_);
  own_ = own;
  ownState_ = State::Running;
  const std::optional<Error> failure = failure_.error;
  lock.unlock();
  if (own && failure) own->cancel(*failure);
  advance();
}

void Attempt::advance() {
  std::unique_lock lock(mutex_);
  if (!onEnd_) return;
  if (ownState_ == State::Unstarted && failure_.error) ownState_ = State::Done;
  // No row goes to the client before every worker has its task, so one that is already gone costs only a retry.
  if (ownState_ == State::Unstarted && !std::ranges::contains(remotes_, State::Starting, &Remote::state)) {
    ownState_ = State::Starting;
    lock.unlock();
    return startOwnTask();
  }
  if (ownState_ == State::Running && ownHasFinished_) {
    ownState_ = State::Done;
    if (own_) ownReport_ = std::exchange(own_, nullptr)->reports()[0].second;
  }
  if (ownState_ != State::Done) return;

  for (uint32_t place = 1; place < nodes().size(); ++place) {
    if (remoteAt(place).state != State::Running) continue;
    remoteAt(place).state = State::Stopping;
    services_.calls.submit([self = self(), place, discards = !isPublishing_] { self->stop(place, discards); });
  }
  if (!std::ranges::all_of(remotes_, [](const Remote& remote) { return remote.state == State::Done; })) return;
  const auto onEnd = std::exchange(onEnd_, nullptr);
  Outcome outcome{failure_.error, failure_.unreachable.transform([&](uint32_t place) { return nodes()[place]; }),
                  hasGivenRows_};
  lock.unlock();
  disconnect();
  splits_.close();
  job_ = {};
  onEnd(std::move(outcome));
}

void Attempt::abort(TaskFailure failure) {
  std::unique_lock lock(mutex_);
  if (failure.unreachable) remoteAt(*failure.unreachable).state = State::Done;
  // Once the write is being published, the workers have nothing more to give.
  const bool counts = !failure_.error && !isPublishing_ && !ownHasFinished_;
  if (counts) failure_ = failure;
  const std::shared_ptr<Execution> own = own_;
  lock.unlock();
  if (counts && own) own->cancel(failure.error.value());
  advance();
}

void Attempt::cancel(const Error& reason) {
  // The end calls the sink, which must not happen inside this call.
  services_.calls.submit([self = self(), reason] { self->abort({reason}); });
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Execution> own = own_;
  lock.unlock();
  if (own) own->cancel(reason);
}

void Attempt::hear(const std::string& workerId, const std::vector<TaskStatus>& tasks) {
  const std::optional<uint32_t> place = placeOf(workerId);
  if (!place) return;
  const auto status = std::ranges::find(tasks, taskId(), &TaskStatus::id);
  std::unique_lock lock(mutex_);
  Remote& remote = remoteAt(*place);
  if (remote.state == State::Done) return;
  if (status == tasks.end()) {
    const bool isDropped = remote.state == State::Running && ++remote.omissions > kMostOmissions;
    lock.unlock();
    if (isDropped) lose(workerId, "It dropped its task while it could not reach the coordinator");
    return;
  }
  remote.omissions = 0;
  remote.report = status->report;
  lock.unlock();
  TaskFailure failure = status->failure;
  // A worker that cannot reach the coordinator is the one that is cut off.
  if (failure.unreachable == 0U) failure.unreachable = place;
  if (failure.error) abort(std::move(failure));
}

void Attempt::lose(const std::string& workerId, std::string reason) {
  if (const std::optional<uint32_t> place = placeOf(workerId))
    abort({Error(ErrorCode::REMOTE_HOST_GONE, std::move(reason)), place});
}

std::optional<uint32_t> Attempt::placeOf(const std::string& workerId) const {
  const auto found = std::ranges::find(nodes().begin() + 1, nodes().end(), workerId, &NodeAddress::id);
  return found == nodes().end() ? std::nullopt : std::optional<uint32_t>(found - nodes().begin());
}

std::unique_ptr<SplitSource> Attempt::splits(uint32_t scan, const NodeList& nodes, const ScanRequest& request,
                                             Transaction& transaction) {
  if (nodes.size() == 1) return transaction.splits(request);
  return requestSplits(
      {.scan = scan, .nodes = nodes, .request = request},
      [self = self()](SplitRequest next, OnSplits then) { self->splits_.ask(std::move(next), std::move(then)); });
}

void Attempt::beginPublishing() {
  const std::scoped_lock lock(mutex_);
  if (failure_.error) throw Error(*failure_.error);
  isPublishing_ = true;
}

void Attempt::write(const Batch& batch) {
  hasGivenRows_ = true;
  job_.sink->write(batch);
}

void Attempt::finish(std::optional<Error> failure) {
  std::unique_lock lock(mutex_);
  ownHasFinished_ = true;
  // With every row delivered, a worker that was lost meanwhile does not matter.
  if (!failure || !failure_.error) failure_ = {std::move(failure)};
  lock.unlock();
  advance();
}

ExecutionProgress Attempt::progress() const {
  const std::scoped_lock lock(mutex_);
  ExecutionProgress total = own_ ? own_->progress() : ownReport_.total;
  for (const Remote& remote : remotes_) total += remote.report.total;
  return total;
}

TaskReports Attempt::reports() const {
  const std::scoped_lock lock(mutex_);
  TaskReports all = own_ ? own_->reports() : TaskReports{{"", ownReport_}};
  for (size_t i = 0; i < remotes_.size(); ++i) all.emplace_back(nodes()[i + 1].id, remotes_[i].report);
  return all;
}

bool Attempt::isBlocked() const {
  const std::scoped_lock lock(mutex_);
  return own_ && own_->isBlocked();
}

}  // namespace skua::cluster
