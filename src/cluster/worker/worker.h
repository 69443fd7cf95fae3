#pragma once

#include "cluster/node.h"
#include "cluster/worker/announcer.h"
#include "cluster/worker/task.h"

namespace skua::cluster {

struct WorkerOptions {
  /// URLs.
  std::vector<std::string> coordinators;
  Security security;
  /// How other nodes reach this one; by default, the address that a coordinator sees.
  std::string advertisedHost;
  std::string listenAddress;
  uint16_t httpPort = 0;
  uint16_t exchangePort = 0;
  /// How long tasks may go on after `drain`.
  std::chrono::duration<double> shutdownTimeout{};
};

/// Runs the tasks that its coordinators send. It keeps nothing else but caches. Thread-safe.
class WorkerNode {
 public:
  /// Starts listening for exchanges, and announcing.
  WorkerNode(const ResourceOptions& resources, WorkerOptions options);
  /// Stops every task, and waits for it.
  ~WorkerNode();

  Node& node() { return node_; }
  void handle(HttpRequest request, const Respond& respond);
  /// Call it a few times a second, from one thread.
  void tick();
  /// Asks for no more tasks.
  void drain();
  /// Whether it has drained, or every coordinator has refused it.
  bool isDone() const;
  std::optional<std::string> refusal() const;

 private:
  using Clock = std::chrono::steady_clock;

  HttpResponse info(bool asksReadiness) const;
  HttpResponse create(const std::string& id, std::string_view orderBytes);
  /// Returns false if there is no such task.
  bool remove(const std::string& id, bool discards, std::function<void(TaskReport)> then = [](const TaskReport&) {});
  Announcement compose(uint32_t coordinator) const;
  std::vector<std::shared_ptr<WorkerTask>> tasks() const;
  std::shared_ptr<Connector> connect(const CatalogDefinition& definition);

  const WorkerOptions options_;
  Node node_;
  Network network_;

  mutable std::mutex mutex_;
  /// By their serialized definitions.
  std::map<std::string, std::shared_ptr<Connector>> connectors_;
  std::map<std::string, std::shared_ptr<WorkerTask>> tasks_;
  std::optional<Clock::time_point> drainingSince_;

  std::deque<Announcer> announcers_;
  BlockingThreads calls_;
  Scheduler scheduler_;
};

}  // namespace skua::cluster
