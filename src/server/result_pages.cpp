#include "server/result_pages.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <openssl/crypto.h>

#include <boost/hash2/sha2.hpp>

#include "base/machine.h"
#include "server/request_headers.h"

namespace skua {
namespace {

using std::chrono::steady_clock;

constexpr size_t kPageBytes = 1 << 20;
/// Drivers fill the next pages while the client reads one.
constexpr size_t kBufferBytes = 4 * kPageBytes;
constexpr size_t kSlugKeyBytes = 32;
// Clients poll again at once, so an empty page must take a while.
constexpr auto kWaitForRows = std::chrono::milliseconds(800);
constexpr auto kWaitForMoreRows = std::chrono::milliseconds(50);

std::string locationField(const Error& error) {
  if (!error.location()) return "";
  return fmt::format(R"(,"errorLocation":{{"lineNumber":{},"columnNumber":{}}})", error.location()->line,
                     error.location()->column);
}

std::string errorToJson(const Error& error) {
  return fmt::format(R"({{"message":{},"errorCode":{},"errorName":"{}","errorType":"{}"{},"failureInfo":{}}})",
                     quoteJson(error.message()), std::to_underlying(error.code()), errorName(error.code()),
                     errorType(error.code()), locationField(error), failureInfoToJson(error));
}

std::string statsToJson(const QueryStatus& status) {
  auto millis = [](auto duration) { return std::chrono::floor<std::chrono::milliseconds>(duration).count(); };
  auto count = [](int64_t splits) { return std::clamp<int64_t>(splits, 0, INT32_MAX); };
  QueryStatus::Time end = status.ended.value_or(std::chrono::system_clock::now());
  const ExecutionProgress& progress = status.progress;
  const int64_t running = progress.splitsStarted - progress.splitsFinished;
  // Splits are listed as they are needed, so their number is a guess until the end.
  const double share = status.shareDone();
  const double guess = share > 0 && !status.ended ? static_cast<double>(progress.splitsFinished) / share : 0;
  const int64_t total = std::max(progress.splitsStarted, static_cast<int64_t>(std::min(guess, 1e9)));
  const std::string counts =
      absl::StrCat(R"("state":")", status.stateName(), R"(","nodes":)", status.planned ? 1 : 0, R"(,"totalSplits":)",
                   count(total), R"(,"queuedSplits":)", count(total - progress.splitsStarted), R"(,"runningSplits":)",
                   count(running), R"(,"completedSplits":)", count(progress.splitsFinished), R"(,"cpuTimeMillis":)",
                   millis(progress.cpuTime), R"(,"wallTimeMillis":)", millis(progress.cpuTime), R"(,"processedRows":)",
                   progress.rowsScanned, R"(,"processedBytes":)", progress.bytesScanned, R"(,"physicalInputBytes":0)");
  std::string stats = absl::StrCat("{", counts, R"(,"queued":)", status.stateName() == "QUEUED" ? "true" : "false",
                                   R"(,"scheduled":)", status.planned ? "true" : "false", R"(,"queuedTimeMillis":)",
                                   millis(status.queuedTime()), R"(,"elapsedTimeMillis":)",
                                   millis(end - status.created), R"(,"physicalWrittenBytes":0,"peakMemoryBytes":)",
                                   progress.peakMemoryBytes, R"(,"spilledBytes":)", progress.spilledBytes);
  if (status.planned) {
    absl::StrAppend(&stats, fmt::format(R"(,"progressPercentage":{:.2f},"rootStage":{{"stageId":"0",)", 100 * share),
                    counts, R"(,"done":)", status.ended ? "true" : "false", R"(,"subStages":[]})");
  }
  return stats + "}";
}

std::string warningsToJson(const std::vector<std::string>& messages) {
  std::string json;
  for (const std::string& message : messages) {
    absl::StrAppend(&json, json.empty() ? "" : ",",
                    R"({"warningCode":{"code":65536,"name":"IGNORED_SETTING"},"message":)", quoteJson(message), "}");
  }
  return json;
}

}  // namespace

std::string failureInfoToJson(const Error& error) {
  return fmt::format(R"({{"type":"io.trino.spi.TrinoException","message":{},"suppressed":[],"stack":[]{},)"
                     R"("errorInfo":{{"code":{},"name":"{}","type":"{}"}}}})",
                     quoteJson(error.message()), locationField(error), std::to_underlying(error.code()),
                     errorName(error.code()), errorType(error.code()));
}

ResultPages::ResultPages(Query& query, ClientCapabilities capabilities)
    : query_(query), capabilities_(capabilities), slugKey_(secureRandomBytes(kSlugKeyBytes)) {}

std::string ResultPages::slug(uint64_t number) const {
  boost::hash2::hmac_sha2_256 mac(reinterpret_cast<const unsigned char*>(slugKey_.data()), slugKey_.size());
  mac.update(&number, sizeof number);
  auto digest = mac.result();
  return absl::WebSafeBase64Escape({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

bool ResultPages::isSlug(std::string_view given, uint64_t number) const {
  std::string expected = slug(number);
  return given.size() == expected.size() && CRYPTO_memcmp(given.data(), expected.data(), given.size()) == 0;
}

std::string ResultPages::pageStart(std::string_view origin, std::optional<uint64_t> next) const {
  const std::string& id = query_.id();
  std::string page = absl::StrCat(R"({"id":")", id, R"(","infoUri":")", origin, "/v1/query/", id, "\"");
  if (next) {
    absl::StrAppend(&page, R"(,"nextUri":")", origin, "/v1/statement/", next == 1 ? "queued/" : "executing/", id, "/",
                    slug(*next), "/", *next, "\"");
  }
  QueryStatus status = query_.status();
  if (!next) status.failure = buffer_.failure();
  absl::StrAppend(&page, R"(,"stats":)", statsToJson(status), R"(,"warnings":[)",
                  warningsToJson(buffer_.header.warnings), "]");
  return page;
}

HttpResponse ResultPages::firstPage(std::string_view origin) const {
  return HttpResponse::json(pageStart(origin, 1) + "}");
}

HttpResponse ResultPages::makePage() {
  sentLast_ = buffer_.isFinished() && buffer_.empty();
  std::string page = pageStart(pollOrigin_, sentLast_ ? std::nullopt : std::optional(sentNumber_ + 1));
  if (!columnsJson_.empty()) absl::StrAppend(&page, R"(,"columns":)", columnsJson_);
  if (buffer_.header.updateType) absl::StrAppend(&page, R"(,"updateType":")", *buffer_.header.updateType, "\"");
  if (buffer_.updateCount() && buffer_.isFinished() && !buffer_.failure())
    absl::StrAppend(&page, R"(,"updateCount":)", *buffer_.updateCount());
  if (buffer_.failure() && sentLast_) absl::StrAppend(&page, R"(,"error":)", errorToJson(*buffer_.failure()));
  if (hasRowsToSend()) {
    page.reserve(page.size() + std::min(buffer_.bytes(), 2 * kPageBytes) + 16);
    page += R"(,"data":[)";
    for (const size_t start = page.size(); !buffer_.empty() && page.size() - start < kPageBytes;)
      page += buffer_.take().text;
    page.back() = ']';
  }
  page += '}';

  HttpResponse response = HttpResponse::json(std::move(page));
  if (sentLast_ && !buffer_.failure()) {
    for (const SessionChange& change : buffer_.header.changes) addHeaders(response.headers, change);
  }
  return response;
}

void ResultPages::poll(uint64_t number, std::string origin, std::optional<std::chrono::duration<double>> maxWait,
                       Respond respond) {
  Lock lock(mutex_);
  if (number != sentNumber_ + 1 || sentLast_) {
    HttpResponse again =
        number == sentNumber_ && sentPage_.body ? sentPage_ : HttpResponse::text(410, "That page is gone");
    lock.unlock();
    return respond(std::move(again));
  }
  sentPage_ = {};
  if (polls_.empty()) pollStart_ = steady_clock::now();
  polls_.push_back(std::move(respond));
  pollOrigin_ = std::move(origin);
  maxWait_ = std::min<std::chrono::duration<double>>(maxWait.value_or(kWaitForRows), kWaitForRows);
  answerIfReady(std::move(lock));
}

bool ResultPages::answerIfWaitedEnough() {
  Lock lock(mutex_);
  if (polls_.empty()) return false;
  if (steady_clock::now() - pollStart_ < (hasRowsToSend() ? kWaitForMoreRows : maxWait_)) return true;
  answer(std::move(lock));
  return false;
}

void ResultPages::answerIfReady(Lock lock) {
  if (!polls_.empty() && (buffer_.isFinished() || (hasRowsToSend() && buffer_.bytes() >= kPageBytes)))
    answer(std::move(lock));
}

void ResultPages::answer(Lock lock) {
  ++sentNumber_;
  HttpResponse page = sentPage_ = makePage();
  std::vector<Respond> polls = std::exchange(polls_, {});
  std::vector<Waker> drivers = buffer_.takeBlockedDrivers();
  lock.unlock();
  for (const Waker& wake : drivers) wake();
  for (const Respond& respond : polls) respond(page);
}

void ResultPages::begin(ResultHeader header) {
  std::string columns = columnsToJson(header, capabilities_);
  Lock lock(mutex_);
  buffer_.header = std::move(header);
  columnsJson_ = std::move(columns);
}

bool ResultPages::hasRoom(const Waker& waker) {
  Lock lock(mutex_);
  return buffer_.hasRoom(kBufferBytes, waker);
}

void ResultPages::write(const Batch& batch) {
  std::vector<ResultBuffer<Json>::Piece> pieces;
  for (std::string& json : rowsToJson(batch, capabilities_, kPageBytes / 2)) {
    const size_t bytes = json.size();
    pieces.push_back({Json{std::move(json), MemoryCharge(static_cast<int64_t>(bytes))}, bytes});
  }
  Lock lock(mutex_);
  buffer_.add(batch, std::move(pieces));
  answerIfReady(std::move(lock));
}

void ResultPages::finish(std::optional<Error> failure) {
  Lock lock(mutex_);
  buffer_.finish(std::move(failure));
  answerIfReady(std::move(lock));
}

void ResultPages::discard(const Error& reason) {
  Lock lock(mutex_);
  buffer_.discard(reason);
}

bool ResultPages::delivered() const {
  Lock lock(mutex_);
  return sentLast_;
}

size_t ResultPages::retainedBytes() const {
  Lock lock(mutex_);
  size_t page = sentPage_.body ? sentPage_.body->capacity() : 0;
  for (const SessionChange& change : buffer_.header.changes) page += 2 * change.value.size();
  return page + buffer_.bytes() + 2 * columnsJson_.size() +
         (buffer_.failure() ? 2 * buffer_.failure()->message().size() : 0);
}

}  // namespace skua
