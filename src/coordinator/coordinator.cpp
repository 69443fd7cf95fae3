#include "coordinator/coordinator.h"

#include <fmt/chrono.h>

#include "cluster/cluster.h"
#include "coordinator/catalog_files.h"
#include "coordinator/system/system_catalog.h"

namespace skua {
namespace {

constexpr size_t kMaxActiveQueries = 20'000;
constexpr size_t kMaxActiveSqlBytes = 256 << 20;
/// What a driver of a heavy query holds that cannot spill, many times over.
constexpr int64_t kBytesPerHeavyDriver = 96 << 20;
constexpr auto kHistoryAge = std::chrono::minutes(15);
constexpr size_t kHistoryBytes = 16 << 20;
constexpr size_t kBytesOfEmptyQuery = 1500;
constexpr size_t kBytesPerTask = 200;

AdmissionLimits withDefaults(AdmissionLimits limits, int64_t memory, int threads) {
  if (!limits.heavy) limits.heavy = std::clamp<int64_t>(memory / threads / kBytesPerHeavyDriver, 2, limits.running + 2);
  return limits;
}

CatalogDefinition foldersOf(const CoordinatorOptions& options) {
  CatalogDefinition common{.dataFolder = std::filesystem::absolute(options.dataFolder)};
  for (const std::filesystem::path& folder : options.allowedFolders)
    common.allowedFolders.push_back(std::filesystem::absolute(folder));
  return common;
}

}  // namespace

Coordinator::Coordinator(CoordinatorOptions options)
    : options_(std::move(options)),
      node_(options_),
      catalogs_(loadCatalogs(options_.catalogFolder, node_.connectors, foldersOf(options_), catalogDefinitions_)),
      admission_(withDefaults(options_.admission, node_.budget.limit(), node_.threadCount), statementThreads_),
      scheduler_(node_.threadCount) {
  catalogs_.emplace(kSystemCatalog, makeSystemConnector(*this));
  if (!options_.cluster.security.secret.empty()) {
    cluster_ = std::make_unique<cluster::Cluster>(options_.cluster, node_.id, catalogDefinitions_,
                                                  Engine{scheduler_, node_.workspace});
  } else if (!options_.cluster.runsTasks) {
    fail(ErrorCode::CONFIGURATION_INVALID, "coordinator.run_tasks = false needs workers, and so {}",
         cluster::kSecretVariable);
  }
}

Coordinator::~Coordinator() {
  for (const auto& query : queries()) query->cancel({ErrorCode::SERVER_SHUTTING_DOWN, "Server is shutting down"});
  statementThreads_.stop();
  if (cluster_) cluster_->awaitQueries();
}

Topology Coordinator::topology() const { return cluster_ ? cluster_->topology() : Topology(); }

std::shared_ptr<Execution> Coordinator::execute(StagedPlan stages, std::shared_ptr<QueryContext> context,
                                                std::shared_ptr<ResultSink> sink) {
  const auto isElsewhere = [](const Stage& stage) { return stage.placement != Placement::Coordinator; };
  if (cluster_ && std::ranges::any_of(stages, isElsewhere))
    return cluster_->start(std::move(stages), std::move(context), std::move(sink));
  return startTask(std::move(stages), std::move(context), {scheduler_, node_.workspace}, std::move(sink),
                   std::make_shared<Peers>());
}

std::shared_ptr<Query> Coordinator::submit(QueryRequest request, Query::OutputFactory makeOutput) {
  std::scoped_lock lock(mutex_);
  if (drainingSince_) fail(ErrorCode::SERVER_SHUTTING_DOWN, "Server is shutting down");
  if (active_.size() >= kMaxActiveQueries || activeSqlBytes_ > kMaxActiveSqlBytes) {
    fail(ErrorCode::QUERY_QUEUE_FULL, "Too many queries: {} are waiting or running", active_.size());
  }
  auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::string id = fmt::format("{:%Y%m%d_%H%M%S}_{:05}_{}", now, queryCount_++ % 100'000, coordinatorId());
  auto query = std::make_shared<Query>(*this, std::move(id), std::move(request), makeOutput);
  queriesById_.emplace(query->id(), query);
  active_.insert(query);
  activeSqlBytes_ += query->sqlBytes();
  return query;
}

std::shared_ptr<Query> Coordinator::find(std::string_view id) const {
  std::scoped_lock lock(mutex_);
  auto found = queriesById_.find(id);
  return found == queriesById_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Query>> Coordinator::queries() const {
  std::scoped_lock lock(mutex_);
  return std::ranges::to<std::vector>(std::views::values(queriesById_));
}

void Coordinator::tick() {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<Query>> active(active_.begin(), active_.end());
  lock.unlock();
  for (const auto& query : active) {
    if (!query->enforceLimits(options_.clientTimeout)) retire(query);
  }
  transactions_.endIdle(options_.clientTimeout);
  if (cluster_) cluster_->tick();
  if (!active.empty()) node_.noteBusy();
  node_.releaseMemoryIfIdle();

  lock.lock();
  Clock::time_point now = Clock::now();
  while (!history_.empty() && (historyBytes_ > kHistoryBytes || now - history_.front().time > kHistoryAge)) {
    queriesById_.erase(history_.front().query->id());
    historyBytes_ -= history_.front().bytes;
    history_.pop_front();
  }
}

void Coordinator::drain() {
  const std::scoped_lock lock(mutex_);
  drainingSince_ = Clock::now();
}

bool Coordinator::isDraining() const {
  const std::scoped_lock lock(mutex_);
  return drainingSince_.has_value();
}

bool Coordinator::hasDrained() const {
  const std::scoped_lock lock(mutex_);
  return drainingSince_ && (active_.empty() || Clock::now() - *drainingSince_ > options_.shutdownTimeout);
}

void Coordinator::retire(const std::shared_ptr<Query>& query) {
  size_t bytes = kBytesOfEmptyQuery + query->sql().size() + query->user().size() + query->source().value_or("").size() +
                 query->output().retainedBytes() + query->tasks().size() * kBytesPerTask;
  std::scoped_lock lock(mutex_);
  active_.erase(query);
  activeSqlBytes_ -= query->sqlBytes();
  history_.push_back({query, Clock::now(), bytes});
  historyBytes_ += bytes;
}

}  // namespace skua
