#include "client/http_transport.h"

#include <curl/curl.h>

#include "base/error.h"

namespace skua {
namespace {

constexpr long kConnectTimeoutSeconds = 30;

size_t appendBody(char* data, size_t, size_t bytes, void* body) {
  static_cast<std::string*>(body)->append(data, bytes);
  return bytes;
}

HttpResponse perform(CURL* curl, const std::string& origin, std::chrono::milliseconds timeout, const HttpRoute& route,
                     const HttpRequest& request) {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> lines(nullptr, curl_slist_free_all);
  for (const auto& [name, value] : request.headers.lines()) {
    if (value.find_first_of("\r\n") != std::string::npos) {
      fail(ErrorCode::GENERIC_USER_ERROR, "The value of {} holds a line break", name);
    }
    lines.reset(curl_slist_append(lines.release(), fmt::format("{}: {}", name, value).c_str()));
  }

  auto body = std::make_shared<std::string>();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, (origin + request.target).c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "POST") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  }
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines.get());
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout.count());
  if (route.isDirect) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (!route.authority.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, route.authority.c_str());
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, appendBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, body.get());
  if (CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    fail(ErrorCode::REMOTE_HOST_GONE, "No answer from {}: {}", origin, curl_easy_strerror(code));
  }

  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  HttpResponse response{.status = static_cast<int>(status), .body = std::move(body)};
  for (curl_header* line = nullptr; (line = curl_easy_nextheader(curl, CURLH_HEADER, -1, line));) {
    response.headers.add(line->name, line->value);
  }
  return response;
}

}  // namespace

HttpTransport connectHttp(std::string origin, std::chrono::milliseconds timeout, HttpRoute route) {
  std::shared_ptr<CURL> curl(curl_easy_init(), curl_easy_cleanup);
  SKUA_CHECK(curl);
  return [curl, timeout, origin = std::move(origin), route = std::move(route)](const HttpRequest& request) {
    return perform(curl.get(), origin, timeout, route, request);
  };
}

}  // namespace skua
