#pragma once

#include "cluster/exchange/puller.h"
#include "cluster/messages.h"

namespace skua::cluster {

/// One node's part in the exchanges of all its queries. Thread-safe.
class Network {
 public:
  /// Starts listening, as ExchangeServer does.
  Network(std::string nodeId, const Security& security, const std::string& address, uint16_t port);

  uint16_t port() const { return server_.port(); }
  Outboxes& outboxes() { return outboxes_; }
  std::shared_ptr<Puller> pullerFrom(const NodeAddress& node);

 private:
  const std::string nodeId_;
  const Security security_;
  Outboxes outboxes_;
  ExchangeServer server_;
  BlockingThreads helpers_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Puller>> pullers_;
};

/// Connects the channels of one task to the network.
class NetworkPeers : public Peers, public std::enable_shared_from_this<NetworkPeers> {
 public:
  NetworkPeers(Network& network, std::string taskId, std::vector<NodeAddress> nodes, Membership members,
               AccountPtr memory);

  const std::string& taskId() const { return taskId_; }
  const std::vector<NodeAddress>& nodes() const { return nodes_; }

  void send(int32_t channel, const NodeList& readers, const std::shared_ptr<Mailbox>& outbox) override;
  void receive(int32_t channel, const NodeList& writers, const std::shared_ptr<Mailbox>& inbox) override;

 protected:
  /// After the task has ended, and nobody needs its rows any more.
  void disconnect();
  /// May come from any thread, and more than once.
  virtual void abort(TaskFailure failure) = 0;

 private:
  Network& network_;
  const std::string taskId_;
  const std::vector<NodeAddress> nodes_;
  const AccountPtr memory_;
  std::set<std::shared_ptr<Puller>> pullers_;
};

}  // namespace skua::cluster
