#include "exec/exchange/mailbox.h"

namespace skua {
namespace {

size_t bytesOf(const Parcel& parcel) {
  constexpr size_t kOverhead = 512;
  const auto* rows = std::get_if<Batch>(&parcel);
  return kOverhead + (rows != nullptr ? rows->bytes() : std::get<Packed>(parcel).buffer->size());
}

}  // namespace

bool Mailbox::hasRoom(uint32_t lane, const Waker& waker) {
  const Lock lock(mutex_);
  if (lanes_[lane].bytes < laneBytes_) return true;
  if (waker) writers_.push_back(waker);
  return false;
}

void Mailbox::put(uint32_t lane, Parcel parcel) {
  const size_t bytes = bytesOf(parcel);
  Lock lock(mutex_);
  Lane& queue = lanes_[lane];
  if (queue.isClosed) return;
  queue.parcels.emplace_back(std::move(parcel), bytes);
  const size_t before = std::exchange(queue.bytes, queue.bytes + bytes);
  if (before == 0 || (before < laneBytes_ / 2 && queue.bytes >= laneBytes_ / 2)) notify(lane, readers_, lock);
}

void Mailbox::finish(uint32_t lane) {
  Lock lock(mutex_);
  lanes_[lane].isFinished = true;
  notify(lane, readers_, lock);
}

Poll Mailbox::take(uint32_t lane, Parcel& parcel, const Waker& waker) {
  Lock lock(mutex_);
  if (!lanes_[lane].parcels.empty()) {
    pop(lane, parcel, lock);
    return Poll::Ready;
  }
  if (lanes_[lane].isFinished || lanes_[lane].isClosed) return Poll::Finished;
  if (waker) readers_.push_back(waker);
  return Poll::Blocked;
}

Poll Mailbox::takeAny(Parcel& parcel, const Waker& waker) {
  Lock lock(mutex_);
  for (size_t tried = 0; tried < lanes_.size(); ++tried) {
    nextLane_ = (nextLane_ + 1) % laneCount();
    if (lanes_[nextLane_].parcels.empty()) continue;
    pop(nextLane_, parcel, lock);
    return Poll::Ready;
  }
  if (std::ranges::all_of(lanes_, &Lane::isFinished)) return Poll::Finished;
  readers_.push_back(waker);
  return Poll::Blocked;
}

void Mailbox::close(uint32_t lane) {
  Lock lock(mutex_);
  Lane& queue = lanes_[lane];
  if (std::exchange(queue.isClosed, true)) return;
  queue.parcels.clear();
  queue.bytes = 0;
  notify(lane, writers_, lock);
}

Mailbox::Level Mailbox::level(uint32_t lane) const {
  const Lock lock(mutex_);
  const Lane& queue = lanes_[lane];
  return {queue.parcels.empty(), queue.bytes >= laneBytes_ / 2, queue.isFinished, queue.isClosed};
}

void Mailbox::pop(uint32_t lane, Parcel& parcel, Lock& lock) {
  Lane& queue = lanes_[lane];
  parcel = std::move(queue.parcels.front().first);
  const size_t before = std::exchange(queue.bytes, queue.bytes - queue.parcels.front().second);
  queue.parcels.pop_front();
  if (before >= laneBytes_ / 2 && queue.bytes < laneBytes_ / 2) notify(lane, writers_, lock);
}

void Mailbox::notify(uint32_t lane, std::vector<Waker>& waiting, Lock& lock) {
  const std::vector<Waker> wakers = std::exchange(waiting, {});
  lock.unlock();
  for (const Waker& waker : wakers) waker();
  if (observer_) observer_(lane);
}

}  // namespace skua
