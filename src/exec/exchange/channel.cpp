#include "exec/exchange/channel.h"

#include "vector/wire.h"

namespace skua {
namespace {

std::optional<uint32_t> placeOf(uint32_t node, const NodeList& nodes) {
  const auto found = std::ranges::find(nodes, node);
  return found == nodes.end() ? std::nullopt : std::optional<uint32_t>(found - nodes.begin());
}

std::shared_ptr<Mailbox> makeMailbox(const NodeList& nodes, const MemoryBudget& budget) {
  constexpr int64_t kMailboxesPerBudget = 256;
  const int64_t bytes = std::min<int64_t>(budget.limit() / kMailboxesPerBudget, 32 << 20) / std::ssize(nodes);
  return std::make_shared<Mailbox>(nodes.size(), std::clamp<int64_t>(bytes, 64 << 10, 4 << 20));
}

Packed pack(const Batch& rows) {
  const Array<char> bytes = toWire(rows);
  return {bytes.buffer(), bytes.size()};
}

}  // namespace

Channel::Channel(Peers& peers, int32_t id, const NodeList& writers, const NodeList& readers, const MemoryBudget& budget)
    : ownWriter_(placeOf(peers.membership.self, writers)), ownReader_(placeOf(peers.membership.self, readers)) {
  if (ownWriter_) peers.send(id, readers, outbox_ = makeMailbox(readers, budget));
  if (ownReader_) peers.receive(id, writers, inbox_ = makeMailbox(writers, budget));
}

std::pair<Mailbox*, uint32_t> Channel::laneTo(uint32_t reader) const {
  return reader == ownReader_ ? std::pair(inbox_.get(), ownWriter_.value()) : std::pair(outbox_.get(), reader);
}

Poll Channel::awaitRoom(const Waker& waker) const {
  bool isWanted = false;
  for (uint32_t reader = 0; reader < readerCount(); ++reader) {
    const auto [mailbox, lane] = laneTo(reader);
    if (!mailbox->hasRoom(lane, waker)) return Poll::Blocked;
    isWanted = isWanted || !mailbox->level(lane).isClosed;
  }
  return isWanted ? Poll::Ready : Poll::Finished;
}

size_t Channel::write(uint32_t reader, const Batch& rows) const {
  if (reader == ownReader_) {
    inbox_->put(ownWriter_.value(), rows);
    return 0;
  }
  const Packed packed = pack(rows);
  outbox_->put(reader, packed);
  return packed.size;
}

size_t Channel::writeToAll(const Batch& rows) const {
  Packed packed;
  size_t sent = 0;
  for (uint32_t reader = 0; reader < readerCount(); ++reader) {
    if (reader == ownReader_) {
      write(reader, rows);
      continue;
    }
    if (!packed.buffer) packed = pack(rows);
    outbox_->put(reader, packed);
    sent += packed.size;
  }
  return sent;
}

void Channel::finishWriting() const {
  for (uint32_t reader = 0; reader < readerCount(); ++reader) {
    const auto [mailbox, lane] = laneTo(reader);
    mailbox->finish(lane);
  }
}

void Channel::closeInbox() const {
  for (uint32_t lane = 0; lane < inbox_->laneCount(); ++lane) inbox_->close(lane);
}

Batch unpack(const Parcel& parcel, std::span<const Type> types, NodeStats& stats) {
  const auto* packed = std::get_if<Packed>(&parcel);
  if (packed == nullptr) return std::get<Batch>(parcel);
  stats.bytesReceived += static_cast<int64_t>(packed->size);
  return fromWire(packed->buffer, types);
}

}  // namespace skua
