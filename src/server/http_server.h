#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "client/http_message.h"

namespace skua {

/// What an HttpServer serves. Its methods run on the server's one thread and must not block.
class HttpHandler {
 public:
  static constexpr std::chrono::milliseconds kTickInterval{200};

  virtual ~HttpHandler() = default;
  virtual void handle(HttpRequest request, Respond respond) = 0;
  /// Called every kTickInterval, for timeouts.
  virtual void tick() = 0;
  /// Takes no new work, so that the server can stop once `hasDrained`.
  virtual void drain() = 0;
  virtual bool hasDrained() const = 0;
};

/// An HTTP/1.1 server. It must outlive every Respond that it hands out.
class HttpServer {
 public:
  /// Starts listening, or fails with the reason. Without an address it is on loopback, and on port 0 it only ticks.
  HttpServer(const std::string& address, uint16_t port, const TlsFiles& tls);
  ~HttpServer();

  /// Serves on the calling thread until SIGINT, or until the handler has drained after SIGTERM.
  void run(HttpHandler& handler);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace skua
