#include "cluster/worker/worker.h"

#include <absl/strings/strip.h>

#include "base/version.h"

namespace skua::cluster {
namespace {

constexpr size_t kMostConnectors = 1000;

}  // namespace

WorkerNode::WorkerNode(const ResourceOptions& resources, WorkerOptions options)
    : options_(std::move(options)),
      node_(resources),
      network_(node_.id, options_.security, options_.listenAddress, options_.exchangePort),
      scheduler_(node_.threadCount) {
  for (uint32_t i = 0; i < options_.coordinators.size(); ++i) {
    announcers_.emplace_back(options_.coordinators[i], options_.security,
                             Announcer::Hooks{[this, i] { return compose(i); },
                                              [this](const std::string& task) { remove(task, /*discards=*/false); }});
  }
  for (Announcer& announcer : announcers_) announcer.start();
}

WorkerNode::~WorkerNode() {
  for (Announcer& announcer : announcers_) announcer.stop();
  for (const std::shared_ptr<WorkerTask>& task : tasks()) remove(task->taskId(), /*discards=*/false);
  while (!tasks().empty()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  calls_.stop();
}

void WorkerNode::handle(HttpRequest request, const Respond& respond) {
  if (request.target == "/v1/info" || request.target == "/v1/info/ready")
    return respond(info(request.target.ends_with("ready")));
  std::string_view id = request.target;
  if (!absl::ConsumePrefix(&id, kTaskPath))
    return respond(HttpResponse::text(404, "This is a worker. Send SQL to its coordinator"));
  if (std::optional<HttpResponse> refusal = options_.security.refusal(request)) return respond(*std::move(refusal));
  if (request.method == "POST") return respond(create(std::string(id), request.body));
  if (request.method != "DELETE") return respond(HttpResponse::text(405, "Use POST or DELETE"));
  const bool discards = absl::ConsumeSuffix(&id, kDiscardSuffix);
  const auto report = [respond](const TaskReport& last) { respond(binaryResponse(serialize(last))); };
  if (!remove(std::string(id), discards, report)) respond(HttpResponse::text(404, "No such task"));
}

HttpResponse WorkerNode::info(bool asksReadiness) const {
  const bool isMember = std::ranges::any_of(announcers_, &Announcer::isMember);
  const std::scoped_lock lock(mutex_);
  HttpResponse response = HttpResponse::json(fmt::format(
      R"({{"nodeId":"{}","state":"{}","nodeVersion":{{"version":"{}"}},"environment":"skua","coordinator":false,)"
      R"("starting":{},"tasks":{},"queryMemoryBytes":{}}})",
      node_.id, drainingSince_ ? "SHUTTING_DOWN" : "ACTIVE", kTrinoVersion, !isMember, tasks_.size(),
      node_.budget.used() - node_.connectors.cacheAccount()->used()));
  if (asksReadiness && (drainingSince_ || !isMember)) response.status = 503;
  return response;
}

HttpResponse WorkerNode::create(const std::string& id, std::string_view orderBytes) {
  auto order = deserialize<TaskOrder>(orderBytes);
  const auto own = std::ranges::find(order.nodes, node_.id, &NodeAddress::id);
  if (own == order.nodes.end()) return HttpResponse::text(409, "It was restarted");
  const auto place = static_cast<uint32_t>(own - order.nodes.begin());
  Announcer& announcer = announcers_.at(own->coordinator);
  order.nodes[0].host = announcer.host();

  auto catalogs = std::make_unique<Catalogs>();
  auto context = std::make_shared<QueryContext>(order.session, *catalogs, node_.budget);
  WorkerTask::Services services{Engine{scheduler_, node_.workspace},
                                network_,
                                calls_,
                                announcer.client(),
                                [this](const CatalogDefinition& definition) { return connect(definition); },
                                [&announcer] { announcer.announceNow(); }};
  const auto task = std::make_shared<WorkerTask>(id, std::move(order), place, std::move(catalogs), std::move(context),
                                                 std::move(services));
  const std::scoped_lock lock(mutex_);
  if (tasks_.emplace(id, task).second) calls_.submit([task] { task->start(); });
  node_.noteBusy();
  return {};
}

bool WorkerNode::remove(const std::string& id, bool discards, std::function<void(TaskReport)> then) {
  std::unique_lock lock(mutex_);
  const auto found = tasks_.find(id);
  if (found == tasks_.end()) return false;
  const std::shared_ptr<WorkerTask> task = found->second;
  lock.unlock();
  task->stop(discards, [this, id, then = std::move(then)](TaskReport last) {
    std::unique_lock erasing(mutex_);
    tasks_.erase(id);
    erasing.unlock();
    then(std::move(last));
  });
  return true;
}

Announcement WorkerNode::compose(uint32_t coordinator) const {
  Announcement announcement;
  announcement.node = {node_.id, options_.advertisedHost, options_.httpPort, network_.port(), coordinator};
  for (const std::shared_ptr<WorkerTask>& task : tasks()) {
    if (task->coordinator() == coordinator) announcement.tasks.push_back(task->status());
  }
  const std::scoped_lock lock(mutex_);
  announcement.isDraining = drainingSince_.has_value();
  return announcement;
}

std::vector<std::shared_ptr<WorkerTask>> WorkerNode::tasks() const {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, std::views::values(tasks_)};
}

std::shared_ptr<Connector> WorkerNode::connect(const CatalogDefinition& definition) {
  const std::scoped_lock lock(mutex_);
  if (connectors_.size() > kMostConnectors) connectors_.clear();
  std::shared_ptr<Connector>& connector = connectors_[serialize(definition)];
  if (!connector) connector = node_.connectors.create(definition);
  return connector;
}

void WorkerNode::tick() {
  if (!tasks().empty()) node_.noteBusy();
  node_.releaseMemoryIfIdle();
}

void WorkerNode::drain() {
  std::unique_lock lock(mutex_);
  drainingSince_ = Clock::now();
  lock.unlock();
  for (Announcer& announcer : announcers_) announcer.announceNow();
}

bool WorkerNode::isDone() const {
  if (refusal()) return true;
  const bool isLetGo = std::ranges::all_of(announcers_, &Announcer::hasLetGo);
  const std::scoped_lock lock(mutex_);
  return drainingSince_ && ((isLetGo && tasks_.empty()) || Clock::now() - *drainingSince_ > options_.shutdownTimeout);
}

std::optional<std::string> WorkerNode::refusal() const {
  std::optional<std::string> reason;
  for (const Announcer& announcer : announcers_) {
    if (reason = announcer.refusal(); !reason) break;
  }
  return reason;
}

}  // namespace skua::cluster
