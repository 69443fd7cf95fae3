#pragma once

#include <mutex>

#include "client/http_transport.h"
#include "cluster/security.h"

namespace skua::cluster {

/// Makes signed calls to another node's HTTP port, over connections that it keeps. Thread-safe.
class NodeClient {
 public:
  NodeClient(std::string url, Security security) : url_(std::move(url)), security_(std::move(security)) {}

  const std::string& url() const { return url_; }
  /// Fails with REMOTE_HOST_GONE after a few seconds without a reply. A call may arrive twice.
  HttpResponse call(std::string method, std::string target, std::string body = {});

 private:
  const std::string url_;
  const Security security_;
  std::mutex mutex_;
  std::vector<HttpTransport> idle_;
};

HttpResponse binaryResponse(std::string bytes);

}  // namespace skua::cluster
