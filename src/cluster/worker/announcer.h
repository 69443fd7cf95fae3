#pragma once

#include <condition_variable>
#include <thread>

#include "cluster/messages.h"
#include "cluster/node_client.h"

namespace skua::cluster {

/// Tells one coordinator, twice a second, that this worker is there and how its tasks are doing. Thread-safe.
class Announcer {
 public:
  struct Hooks {
    std::function<Announcement()> compose;
    /// Takes the id of a task that the coordinator no longer wants, or has been silent about for too long.
    std::function<void(const std::string&)> abandon;
  };

  Announcer(const std::string& url, const Security& security, Hooks hooks);
  ~Announcer();

  NodeClient& client() { return client_; }
  /// The coordinator's, as its URL has it.
  const std::string& host() const { return host_; }
  void start();
  void stop();
  void announceNow();

  /// Whether the coordinator has lately taken an announcement.
  bool isMember() const;
  /// Whether it knows that this worker drains and has nothing more for it, or cannot be reached.
  bool hasLetGo() const;
  /// Why it will not have this worker, if it has said so.
  std::optional<std::string> refusal() const;

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  void announce();

  NodeClient client_;
  const std::string host_;
  const Hooks hooks_;
  uint32_t failuresInRow_ = 0;
  Clock::time_point lastHeard_ = Clock::now();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool isDue_ = true;
  bool isStopping_ = false;
  bool isMember_ = false;
  bool hasLetGo_ = false;
  std::optional<std::string> refusal_;
  std::jthread thread_;
};

}  // namespace skua::cluster
