#pragma once

#include "client/http_message.h"

namespace skua::cluster {

inline constexpr const char* kSecretVariable = "SKUA_CLUSTER_SECRET";
/// In lower case, as gRPC wants it.
inline constexpr const char* kSignatureHeader = "x-skua-signature";
inline constexpr const char* kVersionHeader = "x-skua-version";

/// How nodes know each other. A call carries a signature of its subject, its body and the time, and never the secret.
struct Security {
  std::string secret;
  TlsFiles tls;

  std::string sign(std::string_view subject, std::string_view body) const;
  /// Returns why it is not accepted, or nothing.
  std::optional<std::string> fault(std::string_view signature, std::string_view subject, std::string_view body) const;

  void sign(HttpRequest& request) const;
  /// The reply to a request that is not from a node of this cluster and version, or nothing.
  std::optional<HttpResponse> refusal(const HttpRequest& request) const;

  std::string urlOf(std::string_view host, uint16_t port) const;
};

}  // namespace skua::cluster
