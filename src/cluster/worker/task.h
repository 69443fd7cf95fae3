#pragma once

#include "cluster/exchange/network.h"
#include "cluster/node_client.h"
#include "cluster/splits/service.h"
#include "exec/execution.h"

namespace skua::cluster {

/// A worker's stages of one attempt at a query. When they have run, it stays, with their last rows, until it is
/// stopped. Thread-safe.
class WorkerTask final : public NetworkPeers, private ResultSink {
 public:
  struct Services {
    Engine engine;
    Network& network;
    BlockingThreads& calls;
    NodeClient& coordinator;
    std::function<std::shared_ptr<Connector>(const CatalogDefinition&)> connect;
    /// The coordinator should hear at once.
    std::function<void()> onFailure;
  };

  /// `context` is for the order's session, and has `catalogs`, which are still empty.
  WorkerTask(std::string id, TaskOrder order, uint32_t place, std::unique_ptr<Catalogs> catalogs,
             std::shared_ptr<QueryContext> context, Services services);

  /// It may block.
  void start();
  /// Calls `then` once its drivers have ended. `discards` says that nothing it wrote was published.
  void stop(bool discards, std::function<void(TaskReport)> then);
  TaskStatus status() const;
  uint32_t coordinator() const { return nodes()[membership.self].coordinator; }

 private:
  void send(int32_t channel, const NodeList& readers, const std::shared_ptr<Mailbox>& outbox) override;
  std::unique_ptr<SplitSource> splits(uint32_t scan, const NodeList& nodes, const ScanRequest& request,
                                      Transaction& transaction) override;
  void abort(TaskFailure failure) override;

  bool hasRoom(const Waker& /*waker*/) override { SKUA_UNREACHABLE(); }
  void write(const Batch& /*batch*/) override { SKUA_UNREACHABLE(); }
  void finish(std::optional<Error> failure) override;

  std::shared_ptr<WorkerTask> self() { return std::static_pointer_cast<WorkerTask>(shared_from_this()); }
  SplitReply fetchSplits(const SplitRequest& request);
  void cleanUpIfStopped();

  const Services services_;
  const std::unique_ptr<Catalogs> catalogs_;
  std::shared_ptr<QueryContext> context_;
  TaskOrder order_;
  std::vector<std::shared_ptr<Mailbox>> toCoordinator_;

  mutable std::mutex mutex_;
  std::shared_ptr<Execution> execution_;
  TaskReport lastReport_;
  TaskFailure failure_;
  bool hasStarted_ = false;
  std::atomic<bool> hasFinished_ = false;
  bool discards_ = false;
  std::vector<std::function<void(TaskReport)>> whenStopped_;
};

}  // namespace skua::cluster
