#include "coordinator/query.h"

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include "base/utf8.h"
#include "coordinator/coordinator.h"
#include "coordinator/session_properties.h"
#include "coordinator/statement.h"
#include "coordinator/upload.h"
#include "sql/parser.h"

namespace skua {
namespace {

using std::chrono::steady_clock;
using std::chrono::system_clock;

constexpr size_t kMostListedSqlCharacters = 10'000;
/// Longer than a query waits for a thread.
constexpr auto kStallTime = std::chrono::seconds(2);

std::optional<Error> attempt(absl::FunctionRef<void()> action) {
  try {
    action();
    return std::nullopt;
  } catch (...) {
    return Error::from(std::current_exception());
  }
}

std::optional<std::string> lower(const std::optional<std::string>& name) {
  return name.transform([](const std::string& text) { return sql::Identifier{text}.lower(); });
}

}  // namespace

std::string_view QueryStatus::stateName() const {
  if (ended) return failure ? "FAILED" : "FINISHED";
  if (planned) return "RUNNING";
  return started && !queued ? "PLANNING" : "QUEUED";
}

std::chrono::nanoseconds QueryStatus::queuedTime() const {
  const Time end = ended.value_or(system_clock::now());
  return started.value_or(end) - created + (planned.value_or(end) - queued.value_or(planned.value_or(end)));
}

double QueryStatus::shareDone() const {
  constexpr double kShareOfScans = 0.95;
  if (ended) return 1;
  return kShareOfScans * static_cast<double>(progress.rowsScanned) /
         static_cast<double>(std::max({progress.rowsToScan, progress.rowsScanned, int64_t{1}}));
}

Query::Query(Coordinator& coordinator, std::string id, QueryRequest request, OutputFactory makeOutput)
    : coordinator_(coordinator),
      id_(std::move(id)),
      user_(request.connection.user),
      source_(request.connection.source),
      sql_(firstCodePoints(request.sql, kMostListedSqlCharacters)),
      sqlBytes_(request.sql.size()),
      output_(makeOutput(*this)),
      upload_(request.upload),
      request_(std::make_unique<QueryRequest>(std::move(request))) {
  status_.created = status_.lastHeartbeat = system_clock::now();
}

QueryStatus Query::status() const {
  std::unique_lock lock(mutex_);
  QueryStatus status = status_;
  std::shared_ptr<Execution> execution = execution_;
  lock.unlock();
  if (execution) status.progress = execution->progress();
  return status;
}

std::vector<TaskSummary> Query::tasks() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Execution> execution = execution_;
  if (!execution) return endedTasks_;
  lock.unlock();
  return summarize(execution->reports());
}

void Query::start() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<QueryRequest> request = std::move(request_);
  lock.unlock();
  if (!request) return;
  coordinator_.statementThreads().submit(
      [self = shared_from_this(), request = std::move(request)] { self->run(std::move(*request)); });
}

void Query::cancel(const Error& reason) {
  std::unique_lock lock(mutex_);
  if (cancelReason_) return;
  cancelReason_ = reason;
  bool neverStarted = std::exchange(request_, nullptr) != nullptr;
  std::shared_ptr<Execution> execution = execution_;
  lock.unlock();
  if (neverStarted) end(reason);
  if (execution) execution->cancel(reason);
  coordinator_.admission().expedite(id_);
  output_->discard(reason);
}

void Query::heartbeat() {
  std::scoped_lock lock(mutex_);
  heardAt_ = steady_clock::now();
  status_.lastHeartbeat = system_clock::now();
}

bool Query::enforceLimits(std::chrono::duration<double> clientTimeout) {
  if (output_->delivered()) return false;
  std::unique_lock lock(mutex_);
  bool ended = status_.ended.has_value();
  bool abandoned = steady_clock::now() - heardAt_ > clientTimeout;
  const std::optional<Error> exceeded = ended ? std::nullopt : exceededLimit();
  const bool isStalled = hasStalled();
  lock.unlock();
  if (isStalled) coordinator_.admission().lighten(id_);
  if (exceeded) {
    cancel(*exceeded);
  } else if (abandoned) {
    cancel({ErrorCode::ABANDONED_QUERY,
            fmt::format("Query {} was abandoned by the client, which asked for nothing in {}", id_, clientTimeout)});
  }
  return !(abandoned && ended);
}

std::optional<Error> Query::exceededLimit() const {
  const auto elapsed = steady_clock::now() - createdAt_;
  if (execution_ && limits_.cpu && execution_->progress().cpuTime > *limits_.cpu)
    return Error(ErrorCode::EXCEEDED_CPU_LIMIT, fmt::format("Exceeded CPU limit of {}", *limits_.cpu));
  const std::array limits{std::pair(limits_.run, elapsed), std::pair(coordinator_.options().maxRunTime, elapsed),
                          std::pair(limits_.execution, elapsed - status_.queuedTime())};
  for (const auto& [limit, time] : limits) {
    if (limit && time > *limit)
      return Error(ErrorCode::EXCEEDED_TIME_LIMIT, fmt::format("Query exceeded maximum time limit of {}", *limit));
  }
  return std::nullopt;
}

bool Query::hasStalled() {
  const auto before = std::exchange(seenCpuTime_, execution_ ? execution_->progress().cpuTime : seenCpuTime_);
  if (!execution_ || seenCpuTime_ != before || !execution_->isBlocked()) advancedAt_ = steady_clock::now();
  return steady_clock::now() - advancedAt_ > kStallTime;
}

void Query::run(QueryRequest request) {
  std::optional<Error> failure = attempt([&] {
    {
      std::scoped_lock lock(mutex_);
      if (cancelReason_) throw Error(*cancelReason_);
      status_.started = system_clock::now();
    }
    const sql::StatementPtr written =
        request.statement ? request.statement : std::make_shared<sql::Statement>(sql::parseStatement(request.sql));
    transaction_ = coordinator_.transactions().of(request.connection);
    std::vector<std::string> warnings;
    std::shared_ptr<QueryContext> context = makeContext(request, warnings);
    if (addInlineProperties(*written, *context, request.connection)) context = makeContext(request, warnings);
    Work work = [&] {
      const MemoryScope memory(context->memory());
      return prepareWork(*written, request, *context, coordinator_.transactions());
    }();
    for (std::string& warning : warnings) {
      if (!std::ranges::contains(work.header.warnings, warning)) work.header.warnings.push_back(std::move(warning));
    }
    work.stages.empty() ? carryOut(std::move(work), std::move(context))
                        : awaitAdmission(std::move(work), std::move(context));
  });
  if (failure) end(std::move(failure));
}

void Query::awaitAdmission(Work work, std::shared_ptr<QueryContext> context) {
  const Weight weight = weightOf(work.stages);
  auto start = [self = shared_from_this(), work = std::move(work), context = std::move(context)] mutable {
    self->carryOut(std::move(work), std::move(context));
  };
  const auto asked = system_clock::now();
  if (coordinator_.admission().enter(id_, user_, weight, std::move(start))) return;
  std::unique_lock lock(mutex_);
  status_.queued = asked;
  const bool isCanceled = cancelReason_.has_value();
  lock.unlock();
  if (isCanceled) coordinator_.admission().expedite(id_);
}

void Query::carryOut(Work work, std::shared_ptr<QueryContext> context) {
  bool launched = false;
  std::optional<Error> failure = attempt([&] {
    const AccountPtr account = context->memory();
    const MemoryScope memory(account);
    {
      std::scoped_lock lock(mutex_);
      status_.planned = system_clock::now();
      if (cancelReason_ && !work.stages.empty()) throw Error(*cancelReason_);
    }
    if (work.explainAnalyze) analyzed_ = work.stages;
    output_->begin(work.header);
    if (!work.rows.empty()) output_->write(toBatch(work.header.types, work.rows));
    if (work.stages.empty()) return;
    launch(std::move(work.stages), std::move(context));
    launched = true;
  });
  context = nullptr;
  if (!launched) end(std::move(failure));
}

std::shared_ptr<QueryContext> Query::makeContext(const QueryRequest& request, std::vector<std::string>& warnings) {
  const ConnectionState& connection = request.connection;
  SessionOptions options;
  for (const auto& [name, value] : connection.properties) {
    requireSessionProperty(name, coordinator_.catalogs()).apply(options, value);
  }
  options.settings.forceExchanges |= coordinator_.options().forceDistribution;
  std::optional<std::string> zoneName = options.timeZone.empty() ? connection.timeZone : options.timeZone;
  TimeZone zone = zoneName ? TimeZone::named(*zoneName) : coordinator_.timeZone();

  auto now = system_clock::now();
  {
    std::scoped_lock lock(mutex_);
    limits_ = options.timeLimits;
  }
  warnings = std::move(options.warnings);
  Session session{
      .queryId = id_,
      .environment =
          Environment{.user = user_,
                      .timeZone = std::string(zone.name()),
                      .startMicros = std::chrono::floor<std::chrono::microseconds>(now.time_since_epoch()).count()},
      .credentials = connection.credentials,
      .catalog = lower(connection.catalog),
      .schema = lower(connection.schema),
      .settings = options.settings,
      .topology = coordinator_.topology(),
      .catalogProperties = std::move(options.catalogProperties),
      .path = connection.path.value_or(""),
      .upload = request.upload};
  if (transaction_) session.transaction = transaction_;
  return std::make_shared<QueryContext>(std::move(session), coordinator_.catalogs(), coordinator_.budget());
}

void Query::launch(StagedPlan stages, std::shared_ptr<QueryContext> context) {
  std::shared_ptr<ResultSink> sink(shared_from_this(), static_cast<ResultSink*>(this));
  auto execution = coordinator_.execute(std::move(stages), std::move(context), std::move(sink));
  std::unique_lock lock(mutex_);
  execution_ = execution;
  auto outcome = std::exchange(earlyOutcome_, std::nullopt);
  std::optional<Error> cancelReason = cancelReason_;
  lock.unlock();
  if (outcome) {
    endExecution(*execution, std::move(*outcome));
  } else if (cancelReason) {
    execution->cancel(*cancelReason);
  }
}

bool Query::hasRoom(const Waker& waker) { return analyzed_ || output_->hasRoom(waker); }

void Query::write(const Batch& batch) {
  if (!analyzed_) output_->write(batch);
}

void Query::finish(std::optional<Error> failure) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Execution> execution = execution_;
  if (!execution) {
    earlyOutcome_.emplace(std::move(failure));
    return;
  }
  lock.unlock();
  endExecution(*execution, std::move(failure));
}

void Query::endExecution(const Execution& execution, std::optional<Error> failure) {
  const TaskReports reports = execution.reports();
  if (const std::optional<StagedPlan> stages = std::exchange(analyzed_, std::nullopt); stages && !failure) {
    failure = attempt([&] {
      const std::string text = explainRun(*stages, reports, system_clock::now() - status().planned.value());
      output_->write({{Vector::constant(TypeId::Varchar, Value(text), 1)}, 1});
    });
  }
  ExecutionProgress progress = execution.progress();
  {
    std::scoped_lock lock(mutex_);
    status_.progress = progress;
    endedTasks_ = summarize(reports);
    execution_.reset();
  }
  end(std::move(failure));
}

void Query::end(std::optional<Error> failure) {
  if (failure && failure->code() == ErrorCode::GENERIC_INTERNAL_ERROR) {
    spdlog::error("Query {} failed: {}", id_, failure->message());
  }
  coordinator_.admission().leave(id_);
  if (const auto upload = std::move(upload_)) upload->close();
  if (const auto transaction = std::move(transaction_)) {
    transaction->lastUsed = system_clock::now();
    if (failure) transaction->isAborted = true;
  }
  {
    std::scoped_lock lock(mutex_);
    status_.ended = system_clock::now();
    status_.failure = failure;
  }
  output_->finish(std::move(failure));
}

}  // namespace skua
