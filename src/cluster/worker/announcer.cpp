#include "cluster/worker/announcer.h"

#include <spdlog/spdlog.h>

#include <boost/url/parse.hpp>

namespace skua::cluster {
namespace {

constexpr auto kInterval = std::chrono::milliseconds(500);
/// By then the coordinator, if it lives, has long given this worker up.
constexpr auto kLongestSilence = std::chrono::seconds(8);

boost::urls::url_view parseUrl(const std::string& url, const Security& security) {
  const auto parsed = boost::urls::parse_uri(url);
  const std::string_view scheme = security.tls.isOn() ? "https" : "http";
  if (!parsed || std::string_view(parsed->scheme()) != scheme || parsed->encoded_host().empty() ||
      parsed->encoded_path().size() > 1) {
    fail(ErrorCode::CONFIGURATION_INVALID,
         "The coordinator's URL must be like {}://HOST:8080 when tls.certificate is {}", scheme,
         security.tls.isOn() ? "set" : "not set");
  }
  return *parsed;
}

}  // namespace

Announcer::Announcer(const std::string& url, const Security& security, Hooks hooks)
    : client_(std::string(parseUrl(url, security).encoded_origin()), security),
      host_(parseUrl(url, security).host_address()),
      hooks_(std::move(hooks)) {}

Announcer::~Announcer() { stop(); }

void Announcer::start() {
  thread_ = std::jthread([this] { run(); });
}

void Announcer::stop() {
  std::unique_lock lock(mutex_);
  isStopping_ = true;
  lock.unlock();
  changed_.notify_one();
  thread_ = {};
}

void Announcer::announceNow() {
  const std::scoped_lock lock(mutex_);
  isDue_ = true;
  changed_.notify_one();
}

void Announcer::run() {
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    changed_.wait_for(lock, kInterval, [this] { return isDue_ || isStopping_; });
    if (isStopping_) return;
    isDue_ = false;
    lock.unlock();
    announce();
  }
}

void Announcer::announce() {
  const Announcement announcement = hooks_.compose();
  std::optional<std::vector<std::string>> wanted;
  std::optional<std::string> refusal;
  try {
    const HttpResponse response = client_.call("POST", std::string(kAnnouncementPath), serialize(announcement));
    if (response.status == 401 || response.status == 409) refusal = *response.body;
    if (response.status != 200) fail(ErrorCode::REMOTE_HOST_GONE, "{} says: {}", client_.url(), *response.body);
    wanted = deserialize<std::vector<std::string>>(*response.body);
    failuresInRow_ = 0;
    lastHeard_ = Clock::now();
  } catch (const Error& error) {
    if (failuresInRow_++ == 0 && !refusal) spdlog::warn("{}. Trying again", error.message());
  }

  // One failure is no proof: this process may itself have been paused.
  const bool isGone = failuresInRow_ > 1 && Clock::now() - lastHeard_ > kLongestSilence;
  for (const TaskStatus& task : announcement.tasks) {
    if (wanted ? !std::ranges::contains(*wanted, task.id) : isGone) hooks_.abandon(task.id);
  }
  const std::scoped_lock lock(mutex_);
  if (wanted && !isMember_) spdlog::info("Working for {}", client_.url());
  isMember_ = wanted.has_value();
  hasLetGo_ = announcement.isDraining && (!wanted || wanted->empty());
  refusal_ = std::move(refusal);
}

bool Announcer::isMember() const {
  const std::scoped_lock lock(mutex_);
  return isMember_;
}

bool Announcer::hasLetGo() const {
  const std::scoped_lock lock(mutex_);
  return hasLetGo_;
}

std::optional<std::string> Announcer::refusal() const {
  const std::scoped_lock lock(mutex_);
  return refusal_.transform(
      [&](const std::string& reason) { return fmt::format("{} refuses this worker: {}", client_.url(), reason); });
}

}  // namespace skua::cluster
