#include "cluster/cluster.h"

#include <absl/strings/strip.h>
#include <spdlog/spdlog.h>

namespace skua::cluster {
namespace {

/// Counted in ticks, and not by the clock, so that a pause of the coordinator's own loses no worker.
constexpr uint32_t kMostSilentTicks = 15;

}  // namespace

Cluster::Cluster(ClusterOptions options, const std::string& nodeId, const CatalogDefinitions& catalogs, Engine engine)
    : options_(std::move(options)),
      catalogs_(catalogs),
      engine_(engine),
      network_(nodeId, options_.security, options_.listenAddress, options_.exchangePort),
      address_{.id = nodeId, .exchangePort = network_.port()} {}

Topology Cluster::topology() const {
  const std::scoped_lock lock(mutex_);
  const auto active = std::ranges::count(std::views::values(members_), false, &Member::isDraining);
  return {static_cast<uint32_t>(active), options_.runsTasks};
}

std::vector<Cluster::Member> Cluster::members() const {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, std::views::values(members_)};
}

bool Cluster::serves(std::string_view target) { return target == kAnnouncementPath || target.starts_with(kTaskPath); }

void Cluster::handle(const HttpRequest& request, const Respond& respond) {
  if (std::optional<HttpResponse> refusal = options_.security.refusal(request)) {
    if (refusal->status != 401) spdlog::warn("Refused the worker at {}: {}", request.peer, *refusal->body);
    return respond(*std::move(refusal));
  }
  if (request.target == kAnnouncementPath) {
    auto announcement = deserialize<Announcement>(request.body);
    if (announcement.node.host.empty()) announcement.node.host = request.peer;
    return respond(binaryResponse(serialize(hear(announcement))));
  }
  const std::shared_ptr<Attempt> attempt =
      findAttempt(std::string(absl::StripSuffix(absl::StripPrefix(request.target, kTaskPath), kSplitsSuffix)));
  if (!attempt) return respond(HttpResponse::text(404, "The query has ended"));
  attempt->splitService().ask(deserialize<SplitRequest>(request.body),
                              [respond](const SplitReply& reply) { respond(binaryResponse(serialize(reply))); });
}

std::vector<std::string> Cluster::hear(const Announcement& announcement) {
  admit(announcement);
  std::vector<std::string> wanted;
  for (const std::shared_ptr<Attempt>& attempt : attempts()) {
    attempt->hear(announcement.node.id, announcement.tasks);
    if (attempt->involves(announcement.node.id)) wanted.push_back(attempt->taskId());
  }
  return wanted;
}

void Cluster::admit(const Announcement& announcement) {
  const NodeAddress& node = announcement.node;
  const std::string url = options_.security.urlOf(node.host, node.httpPort);
  std::unique_lock lock(mutex_);
  Member& member = members_[node.id];
  member.isDraining = announcement.isDraining;
  member.silentTicks = 0;
  if (member.link.client) return;
  member.link = {node, std::make_shared<NodeClient>(url, options_.security)};
  lock.unlock();

  spdlog::info("Worker {} at {} has joined", node.id, url);
  for (const Member& other : members()) {
    if (other.link.client->url() == url && other.link.address.id != node.id)
      dismiss(other.link.address.id, "It was restarted");
  }
  retryWaiting();
}

void Cluster::dismiss(const std::string& workerId, const std::string& reason) {
  std::unique_lock lock(mutex_);
  const auto gone = members_.extract(workerId);
  lock.unlock();
  if (gone && !gone.mapped().isDraining)
    spdlog::warn("Worker {} at {} is lost: {}", workerId, gone.mapped().link.client->url(), reason);
  for (const std::shared_ptr<Attempt>& attempt : attempts()) attempt->lose(workerId, reason);
}

void Cluster::tick() {
  std::vector<std::string> silent;
  std::unique_lock lock(mutex_);
  for (auto& [id, member] : members_) {
    if (++member.silentTicks > kMostSilentTicks) silent.push_back(id);
  }
  lock.unlock();
  for (const std::string& id : silent) dismiss(id, "It has said nothing for 3 seconds");
  retryWaiting();
}

std::shared_ptr<Attempt> Cluster::openAttempt(std::string id, const Job& job, const std::set<std::string>& avoided) {
  const std::scoped_lock lock(mutex_);
  std::vector<WorkerLink> workers;
  std::vector<WorkerLink> suspects;
  for (const auto& [workerId, member] : members_) {
    if (member.isDraining) continue;
    if (!avoided.contains(workerId)) workers.push_back(member.link);
    if (avoided.contains(workerId) && member.silentTicks == 0) suspects.push_back(member.link);
  }
  if (workers.empty() && !options_.runsTasks) workers = std::move(suspects);
  if (workers.empty() && !options_.runsTasks) return nullptr;
  // They take turns at being first, and so at what runs on one node.
  if (!workers.empty()) std::ranges::rotate(workers, workers.begin() + turn_++ % std::ssize(workers));
  if (!std::ranges::contains(job.stages, Placement::AllNodes, &Stage::placement)) workers.resize(1);
  return attempts_[id] = std::make_shared<Attempt>(id, job, address_, std::move(workers),
                                                   Attempt::Services{engine_, network_, calls_});
}

void Cluster::closeAttempt(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  attempts_.erase(id);
}

std::vector<std::shared_ptr<Attempt>> Cluster::attempts() const {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, std::views::values(attempts_)};
}

std::shared_ptr<Attempt> Cluster::findAttempt(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = attempts_.find(id);
  return found == attempts_.end() ? nullptr : found->second;
}

void Cluster::callWhenMembersMayChange(std::function<void()> retry) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(retry));
}

void Cluster::retryWaiting() {
  const std::scoped_lock lock(mutex_);
  for (std::function<void()>& retry : std::exchange(waiting_, {})) calls_.submit(std::move(retry));
}

void Cluster::awaitQueries() {
  while (runCount_ > 0) {
    retryWaiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  calls_.waitUntilIdle();
}

}  // namespace skua::cluster
