#pragma once

#include "exec/exchange/peers.h"
#include "exec/step.h"

namespace skua {

/// This node's ends of an exchange between two lists of nodes. It may be on either, on both or on neither.
class Channel {
 public:
  Channel(Peers& peers, int32_t id, const NodeList& writers, const NodeList& readers, const MemoryBudget& budget);

  bool isWritten() const { return outbox_ != nullptr; }
  bool isRead() const { return inbox_ != nullptr; }

  uint32_t readerCount() const { return outbox_->laneCount(); }
  /// Finished once no reader wants more.
  Poll awaitRoom(const Waker& waker) const;
  /// These two return the bytes that will cross the network.
  size_t write(uint32_t reader, const Batch& rows) const;
  size_t writeToAll(const Batch& rows) const;
  void finishWriting() const;

  /// It has a lane for each writer.
  Mailbox& inbox() const { return *inbox_; }
  void closeInbox() const;

 private:
  std::pair<Mailbox*, uint32_t> laneTo(uint32_t reader) const;

  std::optional<uint32_t> ownWriter_;
  std::optional<uint32_t> ownReader_;
  std::shared_ptr<Mailbox> outbox_;
  std::shared_ptr<Mailbox> inbox_;
};

/// Counts the bytes of one that came over the network.
Batch unpack(const Parcel& parcel, std::span<const Type> types, NodeStats& stats);

}  // namespace skua
