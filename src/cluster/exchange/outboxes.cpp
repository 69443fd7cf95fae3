#include "cluster/exchange/outboxes.h"

namespace skua::cluster {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kLongestWait = std::chrono::milliseconds(250);
/// A call costs as much as many batches do, so a few rows wait this long for company.
constexpr auto kLinger = std::chrono::milliseconds(10);
constexpr size_t kMostReplyBytes = 8 << 20;
constexpr size_t kMostBells = 10'000;

}  // namespace

struct Outboxes::Lane {
  std::shared_ptr<Mailbox> outbox;
  uint32_t index = 0;

  std::mutex mutex;
  uint64_t deliveries = 0;
  /// The last delivery, until the next token shows that it has arrived.
  std::vector<Packed> sent;
  bool wasLast = false;

  /// Returns whether `sent` is what this token asks for.
  bool prepare(uint64_t token, size_t mostBytes) {
    if (token != deliveries) return token + 1 == deliveries;
    sent.clear();
    Poll poll = Poll::Ready;
    for (size_t bytes = 0; poll == Poll::Ready && bytes < mostBytes;) {
      Parcel parcel;
      poll = outbox->take(index, parcel, {});
      if (poll == Poll::Ready) bytes += sent.emplace_back(std::get<Packed>(parcel)).size;
    }
    wasLast = poll == Poll::Finished;
    if (sent.empty() && !wasLast) return false;
    ++deliveries;
    return true;
  }
};

void Outboxes::Bell::ring(uint64_t cutShort) {
  std::unique_lock lock(mutex);
  ++rings;
  cutShortUpTo = std::max(cutShortUpTo, cutShort);
  lock.unlock();
  rung.notify_all();
}

void Outboxes::add(const std::string& task, int32_t channel, const std::vector<Reader>& readers,
                   const std::shared_ptr<Mailbox>& outbox) {
  std::vector<std::shared_ptr<Bell>> bells;
  for (const Reader& reader : readers) bells.push_back(bellOf(reader.node));
  outbox->observe([bells](uint32_t lane) { bells[lane]->ring(); });
  const std::scoped_lock lock(mutex_);
  for (uint32_t lane = 0; lane < readers.size(); ++lane) {
    if (!readers[lane].node.empty())
      lanes_[LaneName{task, channel, readers[lane].place}] = std::make_shared<Lane>(outbox, lane);
  }
}

void Outboxes::remove(const std::string& task) {
  const std::scoped_lock lock(mutex_);
  lanes_.erase(lanes_.lower_bound({task, INT32_MIN}), lanes_.upper_bound({task, INT32_MAX}));
}

std::string Outboxes::answer(const Pull& pull) {
  const std::shared_ptr<Bell> bell = bellOf(pull.node);
  Clock::time_point deadline = Clock::now() + kLongestWait;
  std::unique_lock lock(bell->mutex);
  while (bell->cutShortUpTo < pull.number) {
    const uint64_t rings = bell->rings;
    lock.unlock();
    const Urgency urgency = urgencyOf(pull);
    lock.lock();
    if (urgency == Urgency::Little) deadline = std::min(deadline, Clock::now() + kLinger);
    if (urgency == Urgency::Now || !bell->rung.wait_until(lock, deadline, [&] { return bell->rings != rings; })) break;
  }
  lock.unlock();
  return collect(pull);
}

void Outboxes::cutShort(const Pull& pull) { bellOf(pull.node)->ring(pull.number); }

std::shared_ptr<Outboxes::Bell> Outboxes::bellOf(const std::string& node) {
  const std::scoped_lock lock(mutex_);
  if (bells_.size() > kMostBells)
    std::erase_if(bells_, [](const auto& entry) { return entry.second.use_count() == 1; });
  std::shared_ptr<Bell>& bell = bells_[node];
  if (!bell) bell = std::make_shared<Bell>();
  return bell;
}

std::shared_ptr<Outboxes::Lane> Outboxes::find(const LaneName& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = lanes_.find(name);
  return found == lanes_.end() ? nullptr : found->second;
}

Outboxes::Urgency Outboxes::urgencyOf(const Pull& pull) {
  Urgency urgency = Urgency::Nothing;
  for (const Pull::Want& want : pull.wants) {
    const std::shared_ptr<Lane> lane = find(want.lane);
    if (!lane) continue;
    const Mailbox::Level level = lane->outbox->level(lane->index);
    const std::scoped_lock lock(lane->mutex);
    if (want.isClosed || want.token != lane->deliveries || level.isHalfFull || level.isFinished) return Urgency::Now;
    if (!level.isEmpty) urgency = Urgency::Little;
  }
  return urgency;
}

std::string Outboxes::collect(const Pull& pull) {
  std::vector<Delivery> deliveries;
  std::vector<Packed> parcels;
  size_t bytes = 0;
  for (uint32_t i = 0; i < pull.wants.size() && bytes < kMostReplyBytes; ++i) {
    const Pull::Want& want = pull.wants[i];
    const std::shared_ptr<Lane> lane = find(want.lane);
    if (!lane) continue;
    if (want.isClosed) lane->outbox->close(lane->index);
    const std::scoped_lock lock(lane->mutex);
    if (!lane->prepare(want.token, kMostReplyBytes - bytes)) continue;
    Delivery& delivery = deliveries.emplace_back(Delivery{.want = i, .isLast = lane->wasLast});
    for (const Packed& parcel : lane->sent) bytes += delivery.sizes.emplace_back(parcel.size);
    parcels.append_range(lane->sent);
  }
  std::string reply = serialize(deliveries);
  reply.reserve(reply.size() + bytes);
  for (const Packed& parcel : parcels) reply.append(parcel.buffer->data(), parcel.size);
  return reply;
}

}  // namespace skua::cluster
