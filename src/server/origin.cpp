#include "server/origin.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "server/request_headers.h"
#include "types/identifier_text.h"

namespace skua {
namespace {

struct Network {
  std::string address;
  uint32_t bits = 128;

  bool contains(std::string_view other) const {
    return std::ranges::all_of(std::views::iota(0U, bits), [&](uint32_t bit) {
      return ((address[bit / 8] ^ other[bit / 8]) & (0x80 >> (bit % 8))) == 0;
    });
  }
};

std::optional<Network> parseNetwork(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  const std::optional<std::string> address = parseIpAddress(parts.first);
  const uint32_t width = parts.first.contains(':') ? 128 : 32;
  uint32_t bits = width;
  if (!address || (text.contains('/') && !absl::SimpleAtoi(parts.second, &bits)) || bits > width) return std::nullopt;
  return Network{*address, bits + 128 - width};
}

bool isTrusted(std::string_view peer, const OriginRules& rules) {
  return std::ranges::any_of(rules.trustedProxies, [address = parseIpAddress(peer)](const std::string& proxy) {
    return address && parseNetwork(proxy).value().contains(*address);
  });
}

bool isPort(std::string_view text) { return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit); }

std::string_view withoutPort(std::string_view host) {
  const size_t colon = host.rfind(':');
  return colon != std::string_view::npos && isPort(host.substr(colon + 1)) ? host.substr(0, colon) : host;
}

bool isAllowed(std::string_view host, const OriginRules& rules) {
  const auto matches = [name = withoutPort(host)](std::string_view allowed) {
    return absl::EqualsIgnoreCase(name, allowed);
  };
  return std::ranges::any_of(std::array{"localhost", "127.0.0.1", "[::1]"}, matches) ||
         std::ranges::any_of(rules.allowedHosts, matches);
}

/// Of a chain of proxies, the first is the one that the client spoke to.
std::optional<std::string_view> forwarded(const HttpHeaders& headers, std::string_view name) {
  if (const auto items = headers.items(fmt::format("X-Forwarded-{}", name)); !items.empty()) return items[0];
  const auto hops = headers.items("Forwarded");
  for (const std::string_view item : absl::StrSplit(hops.empty() ? "" : hops[0], ';')) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(parts.first), name))
      return absl::StripSuffix(absl::StripPrefix(parts.second, "\""), "\"");
  }
  return std::nullopt;
}

std::string forwardedOrigin(const HttpHeaders& headers, std::string_view ownHost) {
  const std::string scheme = absl::AsciiStrToLower(forwarded(headers, "Proto").value_or("http"));
  std::string host(forwarded(headers, "Host").value_or(ownHost));
  if (const auto port = forwarded(headers, "Port")) {
    const bool isDefault = *port == (scheme == "https" ? "443" : "80");
    host = isDefault ? std::string(withoutPort(host)) : fmt::format("{}:{}", withoutPort(host), *port);
  }
  const auto fitsHost = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view(".-_:[]").contains(letter);
  };
  if ((scheme != "http" && scheme != "https") || host.empty() || !std::ranges::all_of(host, fitsHost))
    throw Refusal{400, "The forwarded scheme, host or port is malformed"};
  return fmt::format("{}://{}", scheme, host);
}

}  // namespace

bool isAddressOrNetwork(std::string_view text) { return parseNetwork(text).has_value(); }

bool isLoopback(std::string_view host) {
  const std::optional<std::string> address = parseIpAddress(host);
  const auto holds = [&](const char* network) { return parseNetwork(network).value().contains(*address); };
  return address ? holds("127.0.0.0/8") || holds("::1") : absl::EqualsIgnoreCase(host, "localhost");
}

std::string requireOrigin(const HttpRequest& request, const OriginRules& rules) {
  const HttpHeaders& headers = request.headers;
  const std::string_view host = headers.first("Host").value_or("");
  if (!isAllowed(host, rules))
    throw Refusal{403, "This server answers only to localhost, 127.0.0.1, [::1] and coordinator.allowed_hosts"};
  // Probes come from outside, and learn nothing.
  const bool isRemote = !request.peer.empty() && !isLoopback(request.peer) && request.target != "/v1/info";
  if (isRemote && !rules.allowsRemoteClients)
    throw Refusal{403, "This server takes clients from other machines only with coordinator.allow_remote_clients"};
  const bool isProxied = isTrusted(request.peer, rules);
  for (const char* name : {"X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Proto"}) {
    if (!isProxied && headers.first(name))
      throw Refusal{406,
                    fmt::format("{} comes from {}, which is not in coordinator.trusted_proxies", name, request.peer)};
  }
  std::string origin =
      isProxied ? forwardedOrigin(headers, host) : fmt::format("{}://{}", request.cameOverTls ? "https" : "http", host);
  if (!absl::EqualsIgnoreCase(headers.first("Origin").value_or(origin), origin))
    throw Refusal{403, "This server takes no requests from the pages of other origins"};
  return origin;
}

}  // namespace skua
