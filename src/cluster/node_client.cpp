#include "cluster/node_client.h"

namespace skua::cluster {
namespace {

constexpr auto kTimeout = std::chrono::seconds(4);
constexpr size_t kMostIdleConnections = 4;
constexpr const char* kBinaryType = "application/octet-stream";

}  // namespace

HttpResponse NodeClient::call(std::string method, std::string target, std::string body) {
  HttpRequest request{.method = std::move(method), .target = std::move(target), .body = std::move(body)};
  request.headers.add("Content-Type", kBinaryType);
  security_.sign(request);

  std::unique_lock lock(mutex_);
  if (idle_.empty())
    idle_.push_back(connectHttp(url_, kTimeout, {.isDirect = true, .authority = security_.tls.trusted()}));
  HttpTransport transport = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  HttpResponse response = transport(request);
  lock.lock();
  if (idle_.size() < kMostIdleConnections) idle_.push_back(std::move(transport));
  return response;
}

HttpResponse binaryResponse(std::string bytes) {
  HttpResponse response{.body = std::make_shared<const std::string>(std::move(bytes))};
  response.headers.add("Content-Type", kBinaryType);
  return response;
}

}  // namespace skua::cluster
