#include "server/flight/sessions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <netdb.h>
#include <sys/socket.h>

#include <filesystem>

#include "base/machine.h"
#include "server/request_headers.h"

namespace skua::flight {
namespace {

constexpr std::string_view kIdPrefix = "skua-";
constexpr size_t kMostSessions = 20'000;
/// For a client that knows its id, and so may come back on another connection.
constexpr auto kIdleTimeout = std::chrono::hours(8);

std::optional<std::string_view> namedId(const HttpHeaders& headers) {
  std::string_view token = headers.first("Authorization").value_or("");
  if (absl::ConsumePrefix(&token, "Bearer ") && token.starts_with(kIdPrefix)) return token;
  for (std::string_view cookie : absl::StrSplit(headers.first("Cookie").value_or(""), ';')) {
    cookie = absl::StripAsciiWhitespace(cookie);
    if (absl::ConsumePrefix(&cookie, Sessions::kCookie) && absl::ConsumePrefix(&cookie, "=")) return cookie;
  }
  return std::nullopt;
}

/// JDBC turns the properties in its URL into headers, and those have plainer names.
ConnectionState readHeaders(HttpHeaders headers) {
  for (const auto& [plain, name] : {std::pair("catalog", "Catalog"), {"database", "Catalog"}, {"schema", "Schema"}}) {
    if (const auto value = headers.first(plain)) headers.add(fmt::format("X-Trino-{}", name), std::string(*value));
  }
  return readConnection(headers);
}

void applyChangedHeaders(ConnectionState given, ClientState& state) {
  using State = ConnectionState;
  for (const auto member : {&State::source, &State::catalog, &State::schema, &State::timeZone}) {
    if (given.*member && given.*member != state.headers.*member) state.connection.*member = given.*member;
  }
  for (const auto member : {&State::properties, &State::credentials}) {
    if (given.*member == state.headers.*member) continue;
    for (const auto& [name, value] : given.*member) (state.connection.*member)[name] = value;
  }
  state.headers = std::move(given);
}

std::optional<uint64_t> cookieOf(int descriptor) {
  uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  return getsockopt(descriptor, SOL_SOCKET, SO_COOKIE, &cookie, &size) == 0 ? std::optional(cookie) : std::nullopt;
}

}  // namespace

Sessions::Socket Sessions::Socket::connectedTo(std::string_view peer) {
  for (const std::filesystem::path& path : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(path.filename());
    sockaddr_storage storage{};
    auto* const address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    if (getpeername(descriptor, address, &size) != 0 ||
        getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
      continue;
    const std::string_view bareHost = absl::StripPrefix(host.data(), "::ffff:");
    if (peer == fmt::format("ipv4:{}:{}", bareHost, port.data()) ||
        peer == fmt::format("ipv6:%5B{}%5D:{}", bareHost, port.data()))
      return {descriptor, cookieOf(descriptor).value_or(0)};
  }
  return {};
}

bool Sessions::Socket::isOpen() const { return cookieOf(descriptor) == cookie; }

Sessions::Found Sessions::find(const HttpHeaders& headers, const std::string& peer) {
  ConnectionState given = readHeaders(headers);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Entry> entry = locate(headers, peer, given.user);
  entry->lastUsed = Clock::now();
  const Found found = entry->found;
  lock.unlock();
  const std::scoped_lock stateLock(found.state->mutex);
  applyChangedHeaders(std::move(given), *found.state);
  return found;
}

std::shared_ptr<Sessions::Entry> Sessions::locate(const HttpHeaders& headers, const std::string& peer,
                                                  const std::string& user) {
  if (const auto id = namedId(headers)) {
    const auto named = byId_.find(*id);
    if (named == byId_.end()) throw Refusal{401, "The session has expired, or the server has restarted; connect again"};
    named->second->found.isNamed = true;
    return named->second;
  }
  // A client that has named its session would name it again, so this is another one behind the same proxy.
  if (const auto own = byPeerAndUser_.find(std::pair(peer, user));
      own != byPeerAndUser_.end() && own->second->socket.isOpen() && !own->second->found.isNamed)
    return own->second;
  if (byId_.size() >= sizeToSweepAt_) forgetEnded();
  if (byId_.size() >= kMostSessions) throw Refusal{503, fmt::format("Too many sessions: {} are open", byId_.size())};
  const auto entry = std::make_shared<Entry>(
      Found{std::string(kIdPrefix) + absl::WebSafeBase64Escape(secureRandomBytes(32)), std::make_shared<ClientState>()},
      Socket::connectedTo(peer));
  entry->found.state->connection.user = user;
  return byId_[entry->found.id] = byPeerAndUser_[std::pair(peer, user)] = entry;
}

void Sessions::forgetEnded() {
  absl::erase_if(byPeerAndUser_, [](const auto& item) { return !item.second->socket.isOpen(); });
  // Short of room, a client that has gone must come back sooner.
  const Clock::duration patience = byId_.size() < kMostSessions / 2 ? kIdleTimeout : std::chrono::minutes(1);
  absl::erase_if(byId_, [&, now = Clock::now()](const auto& item) {
    const Entry& entry = *item.second;
    return !entry.socket.isOpen() && (!entry.found.isNamed || now - entry.lastUsed > patience);
  });
  sizeToSweepAt_ = std::min(kMostSessions, 16 + byId_.size() + (byId_.size() / 8));
}

}  // namespace skua::flight
