#include "cluster/security.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "base/version.h"

namespace skua::cluster {
namespace {

constexpr int64_t kMostSkewSeconds = 300;

int64_t nowSeconds() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::seconds(1); }

std::string signAt(int64_t seconds, std::string_view secret, std::string_view subject, std::string_view body) {
  const std::string message = fmt::format("{}\n{}\n{}", seconds, subject, body);
  std::string digest(EVP_MD_get_size(EVP_sha256()), '\0');
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(),
       reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return fmt::format("{} {}", seconds, absl::BytesToHexString(digest));
}

std::string subjectOf(const HttpRequest& request) { return request.method + " " + request.target; }

}  // namespace

std::string Security::sign(std::string_view subject, std::string_view body) const {
  return signAt(nowSeconds(), secret, subject, body);
}

std::optional<std::string> Security::fault(std::string_view signature, std::string_view subject,
                                           std::string_view body) const {
  int64_t seconds = 0;
  const bool hasTime = absl::SimpleAtoi(signature.substr(0, signature.find(' ')), &seconds);
  const std::string right = signAt(seconds, secret, subject, body);
  if (!hasTime || signature.size() != right.size() || CRYPTO_memcmp(signature.data(), right.data(), right.size()) != 0)
    return fmt::format("The call is not signed with this cluster's {}", kSecretVariable);
  if (seconds < nowSeconds() - kMostSkewSeconds || seconds > nowSeconds() + kMostSkewSeconds)
    return fmt::format("The two nodes' clocks differ by more than {} seconds", kMostSkewSeconds);
  return std::nullopt;
}

void Security::sign(HttpRequest& request) const {
  request.headers.add(kSignatureHeader, sign(subjectOf(request), request.body));
  request.headers.add(kVersionHeader, std::string(kVersion));
}

std::optional<HttpResponse> Security::refusal(const HttpRequest& request) const {
  if (auto reason = fault(request.headers.first(kSignatureHeader).value_or(""), subjectOf(request), request.body))
    return HttpResponse::text(401, *std::move(reason));
  const std::string_view version = request.headers.first(kVersionHeader).value_or("unknown");
  if (version == kVersion) return std::nullopt;
  return HttpResponse::text(
      409, fmt::format("A node of Skua {} cannot work with one of {}: all must be of one version", version, kVersion));
}

std::string Security::urlOf(std::string_view host, uint16_t port) const {
  return fmt::format("{}://{}", tls.isOn() ? "https" : "http", joinHostAndPort(host, port));
}

}  // namespace skua::cluster
