#pragma once

#include <deque>
#include <mutex>
#include <variant>

#include "base/poll.h"
#include "vector/batch.h"

namespace skua {

/// What toWire made, at the start of a buffer.
struct Packed {
  BufferPtr buffer;
  size_t size = 0;
};

/// Rows on their way to another stage: as they are within a node, and packed between nodes.
using Parcel = std::variant<Batch, Packed>;

/// One end of an exchange on one node: a bounded queue, or lane, for each node at the other end. Thread-safe. A waker
/// that is empty is not kept.
class Mailbox {
 public:
  /// Is told when a lane stops being empty, passes half full either way, or is finished or closed.
  using Observer = std::function<void(uint32_t lane)>;

  Mailbox(size_t laneCount, size_t laneBytes) : laneBytes_(laneBytes), lanes_(laneCount) {}

  uint32_t laneCount() const { return static_cast<uint32_t>(lanes_.size()); }
  /// Before any other use.
  void observe(Observer observer) { observer_ = std::move(observer); }

  bool hasRoom(uint32_t lane, const Waker& waker);
  /// Takes it even without room.
  void put(uint32_t lane, Parcel parcel);
  /// Nothing more will be put.
  void finish(uint32_t lane);

  Poll take(uint32_t lane, Parcel& parcel, const Waker& waker);
  Poll takeAny(Parcel& parcel, const Waker& waker);
  /// Nothing more is wanted: what is there, or comes later, is dropped.
  void close(uint32_t lane);

  struct Level {
    bool isEmpty;
    bool isHalfFull;
    bool isFinished;
    bool isClosed;
  };
  Level level(uint32_t lane) const;

 private:
  struct Lane {
    /// Each with its size.
    std::deque<std::pair<Parcel, size_t>> parcels;
    size_t bytes = 0;
    bool isFinished = false;
    bool isClosed = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  void pop(uint32_t lane, Parcel& parcel, Lock& lock);
  void notify(uint32_t lane, std::vector<Waker>& waiting, Lock& lock);

  const size_t laneBytes_;
  Observer observer_;
  mutable std::mutex mutex_;
  std::vector<Lane> lanes_;
  uint32_t nextLane_ = 0;
  std::vector<Waker> readers_;
  std::vector<Waker> writers_;
};

}  // namespace skua
