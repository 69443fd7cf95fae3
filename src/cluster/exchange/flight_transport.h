#pragma once

// Pulls over Arrow Flight: a DoGet that gives one batch of bytes, and an action that cuts one short.

#include "cluster/exchange/outboxes.h"
#include "cluster/security.h"

namespace skua::cluster {

/// Answers pulls, from its own threads, while it lives.
class ExchangeServer {
 public:
  /// Starts listening, or fails with the reason. Without an address it is on loopback, and on port 0 it takes any
  /// that is free.
  ExchangeServer(Outboxes& outboxes, const Security& security, const std::string& address, uint16_t port);
  ~ExchangeServer();

  uint16_t port() const;

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

/// Thread-safe. Calls fail with REMOTE_HOST_GONE.
class ExchangeClient {
 public:
  ExchangeClient(const Security& security, const std::string& host, uint16_t port);
  ~ExchangeClient();

  void pull(const Pull& pull, absl::FunctionRef<void(std::string_view reply)> read);
  void cutShort(const Pull& pull);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace skua::cluster
