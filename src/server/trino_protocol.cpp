#include "server/trino_protocol.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/units.h"
#include "cluster/cluster.h"
#include "server/compression.h"
#include "server/request_headers.h"
#include "server/result_pages.h"

namespace skua {
namespace {

void requireMethod(std::string_view method, std::initializer_list<std::string_view> allowed) {
  if (!std::ranges::contains(allowed, method)) throw Refusal{405, fmt::format("Use {}", fmt::join(allowed, " or "))};
}

HttpResponse cancel(Query* query) {
  if (query) query->cancel({ErrorCode::USER_CANCELED, "Query was canceled"});
  return {.status = 204};
}

}  // namespace

void TrinoProtocol::handle(HttpRequest request, Respond respond) {
  if (cluster::Cluster::serves(request.target)) {
    if (coordinator_.cluster() != nullptr) return coordinator_.cluster()->handle(request, respond);
    return respond(
        HttpResponse::text(401, fmt::format("It has no {}, so it takes no workers", cluster::kSecretVariable)));
  }
  std::optional<HttpResponse> response;
  try {
    response = route(request, respond);
  } catch (const Refusal& refusal) {
    response = HttpResponse::text(refusal.status, refusal.reason);
    if (refusal.status == 401) response->headers.add("WWW-Authenticate", R"(Basic realm="Trino")");
  }
  if (response) respond(std::move(*response));
}

void TrinoProtocol::tick() {
  absl::erase_if(polled_, [](const std::shared_ptr<Query>& query) {
    bool stillWaiting = static_cast<ResultPages&>(query->output()).answerIfWaitedEnough();
    query->heartbeat();
    return !stillWaiting;
  });
  coordinator_.tick();
}

std::optional<HttpResponse> TrinoProtocol::route(HttpRequest& request, Respond& respond) {
  std::string origin = requireOrigin(request, rules_);
  std::string_view target = std::string_view(request.target).substr(0, request.target.find('?'));
  std::vector<std::string_view> path = absl::StrSplit(target, '/', absl::SkipEmpty());
  auto is = [&](std::initializer_list<std::string_view> start, size_t moreParts = 0) {
    return path.size() == start.size() + moreParts && std::equal(start.begin(), start.end(), path.begin());
  };

  if (is({"v1", "statement"})) return submit(request, origin);
  if (is({"v1", "statement", "queued"}, 3) || is({"v1", "statement", "executing"}, 3)) {
    return page(request, Path(path).last(3), std::move(origin), respond);
  }
  if (is({"v1", "query"}, 1)) return query(request, path.back());
  if (!is({"v1", "info"}) && !is({"v1", "info", "state"}) && !is({"v1", "info", "coordinator"})) {
    throw Refusal{404, "Not found. Send SQL by POST to /v1/statement"};
  }
  requireMethod(request.method, {"GET", "HEAD"});
  if (path.back() == "info") return info();
  return path.back() == "state" ? HttpResponse::json(quoteJson(state())) : HttpResponse();
}

HttpResponse TrinoProtocol::submit(HttpRequest& request, std::string_view origin) {
  requireMethod(request.method, {"POST", "HEAD"});
  if (request.method == "HEAD") {
    identifyUser(request.headers);
    return {};
  }
  try {
    auto query = coordinator_.submit(readQueryRequest(request), [&](Query& created) {
      return std::make_unique<ResultPages>(created, readCapabilities(request.headers));
    });
    return static_cast<ResultPages&>(query->output()).firstPage(origin);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::QUERY_QUEUE_FULL && error.code() != ErrorCode::SERVER_SHUTTING_DOWN) throw;
    throw Refusal{503, error.message()};
  }
}

std::optional<HttpResponse> TrinoProtocol::page(const HttpRequest& request, Path path, std::string origin,
                                                Respond& respond) {
  const std::string& method = request.method;
  requireMethod(method, {"GET", "HEAD", "DELETE"});
  std::shared_ptr<Query> query = coordinator_.find(path[0]);
  auto* pages = query ? dynamic_cast<ResultPages*>(&query->output()) : nullptr;
  uint64_t number = 0;
  if (!pages || !absl::SimpleAtoi(path[2], &number) || !pages->isSlug(path[1], number)) {
    throw Refusal{404, "Query not found"};
  }
  query->heartbeat();
  if (method == "DELETE") return cancel(query.get());
  if (method == "HEAD") return HttpResponse();
  // Clients repeat a POST that seems to have failed, so starting there could run an INSERT twice.
  query->start();
  const std::pair<std::string_view, std::string_view> target = absl::StrSplit(request.target, "?maxWait=");
  pages->poll(number, std::move(origin), parseDuration(target.second),
              compressing(std::move(respond), request.headers, coordinator_.statementThreads()));
  polled_.insert(std::move(query));
  return std::nullopt;
}

HttpResponse TrinoProtocol::query(const HttpRequest& request, std::string_view id) {
  requireMethod(request.method, {"GET", "DELETE"});
  identifyUser(request.headers);
  std::shared_ptr<Query> query = coordinator_.find(id);
  if (request.method == "DELETE") return cancel(query.get());
  if (!query) throw Refusal{410, "Query not found"};
  QueryStatus status = query->status();
  return HttpResponse::json(fmt::format(
      R"({{"queryId":"{}","state":"{}","query":{}{}}})", query->id(), status.stateName(), quoteJson(query->sql()),
      status.failure ? R"(,"failureInfo":)" + failureInfoToJson(*status.failure) : ""));
}

HttpResponse TrinoProtocol::info() const {
  std::chrono::duration<double, std::ratio<60>> uptime = std::chrono::steady_clock::now() - startTime_;
  return HttpResponse::json(
      fmt::format(R"({{"nodeId":"{}","state":"{}","nodeVersion":{{"version":"{}"}},"environment":"skua",)"
                  R"("coordinator":true,"coordinatorId":"{}","starting":false,"uptime":"{:.2f}m"}})",
                  coordinator_.nodeId(), state(), kTrinoVersion, coordinator_.coordinatorId(), uptime.count()));
}

}  // namespace skua
