#pragma once

#include "client/http_message.h"

namespace skua {

struct OriginRules {
  /// Addresses such as 10.0.0.1 or 10.0.0.0/8, whose forwarded headers are believed.
  std::vector<std::string> trustedProxies;
  /// What a Host header may name, besides the loopback names.
  std::vector<std::string> allowedHosts;
  /// Whether clients on other machines are served, although nobody signs in.
  bool allowsRemoteClients = false;
};

bool isAddressOrNetwork(std::string_view text);
bool isLoopback(std::string_view host);

/// The origin that the client used, such as "http://localhost:8080". Throws Refusal. A foreign Host or Origin comes
/// from a web page that is trying to reach this machine through its visitor's browser.
std::string requireOrigin(const HttpRequest& request, const OriginRules& rules);

}  // namespace skua
