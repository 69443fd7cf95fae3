#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace skua {

/// Header lines in order. Names compare without regard to case and may repeat.
class HttpHeaders {
 public:
  using Line = std::pair<std::string, std::string>;

  void add(std::string name, std::string value) { lines_.emplace_back(std::move(name), std::move(value)); }
  std::optional<std::string_view> first(std::string_view name) const;
  /// The items of every line of this name, split on commas and trimmed, without the empty ones.
  std::vector<std::string_view> items(std::string_view name) const;
  const std::vector<Line>& lines() const { return lines_; }

 private:
  std::vector<Line> lines_;
};

struct HttpRequest {
  std::string method;
  /// The path and the query string.
  std::string target;
  HttpHeaders headers;
  std::string body;
  /// The address that a server got it from.
  std::string peer;
  bool cameOverTls = false;
};

struct HttpResponse {
  int status = 200;
  HttpHeaders headers;
  /// Shared, so that a page can be kept for replay without a copy. Null means empty.
  std::shared_ptr<const std::string> body;

  static HttpResponse text(int status, std::string text);
  static HttpResponse json(std::string json);
};

/// Sends the reply to one request. Call it once, from any thread, at any time: a request that waits holds no thread.
using Respond = std::function<void(HttpResponse)>;

/// PEM files. Without a certificate, TLS is off.
struct TlsFiles {
  std::string certificate;
  std::string key;
  /// Who has signed the other nodes' certificates; by default, this node's own.
  std::string authority;

  bool isOn() const { return !certificate.empty(); }
  const std::string& trusted() const { return authority.empty() ? certificate : authority; }
};

/// `host:port`, with brackets around an IPv6 address.
std::string joinHostAndPort(std::string_view host, uint16_t port);

/// The application/x-www-form-urlencoded escaping that Trino's headers use.
std::string formEncode(std::string_view text);
/// Returns nothing when an escape is malformed.
std::optional<std::string> formDecode(std::string_view text);

}  // namespace skua
