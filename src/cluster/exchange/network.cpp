#include "cluster/exchange/network.h"

namespace skua::cluster {

Network::Network(std::string nodeId, const Security& security, const std::string& address, uint16_t port)
    : nodeId_(std::move(nodeId)), security_(security), server_(outboxes_, security, address, port) {}

std::shared_ptr<Puller> Network::pullerFrom(const NodeAddress& node) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = pullers_.find(node.id); known != pullers_.end()) return known->second;
  std::erase_if(pullers_,
                [](const auto& entry) { return entry.second.use_count() == 1 && entry.second->isLongIdle(); });
  const auto connect = [this, node] {
    return std::make_shared<ExchangeClient>(security_, node.host, node.exchangePort);
  };
  return pullers_[node.id] = std::make_shared<Puller>(nodeId_, connect, helpers_);
}

NetworkPeers::NetworkPeers(Network& network, std::string taskId, std::vector<NodeAddress> nodes, Membership members,
                           AccountPtr memory)
    : Peers(std::move(members)),
      network_(network),
      taskId_(std::move(taskId)),
      nodes_(std::move(nodes)),
      memory_(std::move(memory)) {}

void NetworkPeers::send(int32_t channel, const NodeList& readers, const std::shared_ptr<Mailbox>& outbox) {
  std::vector<Outboxes::Reader> named;
  for (const uint32_t reader : readers) named.emplace_back(reader, reader == membership.self ? "" : nodes_[reader].id);
  network_.outboxes().add(taskId_, channel, named, outbox);
}

void NetworkPeers::receive(int32_t channel, const NodeList& writers, const std::shared_ptr<Mailbox>& inbox) {
  const LaneName name{taskId_, channel, membership.self};
  std::vector<std::weak_ptr<Puller>> pullers;
  for (const uint32_t writer : writers)
    pullers.push_back(writer == membership.self ? nullptr
                                                : *pullers_.insert(network_.pullerFrom(nodes_[writer])).first);
  inbox->observe([pullers, name](uint32_t lane) {
    if (const std::shared_ptr<Puller> puller = pullers[lane].lock()) puller->reconsider(name);
  });

  for (uint32_t lane = 0; lane < writers.size(); ++lane) {
    const auto onFailure = [weak = weak_from_this(), writer = writers[lane]](const Error& error) {
      const bool isToBlame = error.code() == ErrorCode::REMOTE_HOST_GONE;
      if (const auto self = weak.lock()) self->abort({error, isToBlame ? std::optional(writer) : std::nullopt});
    };
    if (const std::shared_ptr<Puller> puller = pullers[lane].lock())
      puller->add({name, inbox, lane, memory_, onFailure});
  }
}

void NetworkPeers::disconnect() {
  network_.outboxes().remove(taskId_);
  for (const std::shared_ptr<Puller>& puller : std::exchange(pullers_, {})) puller->remove(taskId_);
}

}  // namespace skua::cluster
