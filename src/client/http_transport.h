#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "client/http_message.h"

namespace skua {

/// Carries one request to a server and waits for the reply. Fails when there is none.
using HttpTransport = std::function<HttpResponse(const HttpRequest&)>;

struct HttpRoute {
  /// Passes by any proxy that the environment names.
  bool isDirect = false;
  /// A PEM file; by default, the system's.
  std::string authority;
};

/// A transport to one server, such as "http://localhost:8080", over a kept-alive connection. For one thread at a time.
/// A request on a connection that turns out to be dead is sent again. A timeout of zero is none.
HttpTransport connectHttp(std::string origin, std::chrono::milliseconds timeout = {}, HttpRoute route = {});

}  // namespace skua
