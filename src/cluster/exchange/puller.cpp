#include "cluster/exchange/puller.h"

namespace skua::cluster {
namespace {

constexpr auto kLongIdle = std::chrono::minutes(1);
/// A pull that fails this soon may have met a connection that died while it was idle.
constexpr auto kQuickFailure = std::chrono::seconds(1);

}  // namespace

Puller::Puller(std::string ownId, std::function<std::shared_ptr<ExchangeClient>()> connect, BlockingThreads& helpers)
    : ownId_(std::move(ownId)), connect_(std::move(connect)), helpers_(helpers), thread_([this] { run(); }) {}

Puller::~Puller() {
  const std::scoped_lock lock(mutex_);
  isStopping_ = true;
  changed_.notify_one();
}

void Puller::add(Lane lane) {
  const LaneName name = lane.name;
  std::unique_lock lock(mutex_);
  lanes_[name] = std::make_shared<Lane>(std::move(lane));
  lock.unlock();
  reconsider(name);
}

void Puller::remove(const std::string& task) {
  const std::scoped_lock lock(mutex_);
  lanes_.erase(lanes_.lower_bound({task, INT32_MIN}), lanes_.upper_bound({task, INT32_MAX}));
}

void Puller::reconsider(const LaneName& name) {
  const std::scoped_lock lock(mutex_);
  if (asked_.empty() || !client_) return changed_.notify_one();
  const auto lane = lanes_.find(name);
  const std::optional<Pull::Want> want = lane == lanes_.end() ? std::nullopt : wantOf(*lane->second);
  if (const auto asked = asked_.find(name); !want || (asked != asked_.end() && asked->second == want->isClosed)) return;
  asked_.clear();
  helpers_.submit([client = client_, pull = Pull{ownId_, pullCount_}] {
    try {
      client->cutShort(pull);
    } catch (const Error&) {
      // The pull then ends by itself, a little later.
    }
  });
}

bool Puller::isLongIdle() const {
  const std::scoped_lock lock(mutex_);
  return lanes_.empty() && Clock::now() - lastUsed_ > kLongIdle;
}

std::optional<Pull::Want> Puller::wantOf(const Lane& lane) {
  const Mailbox::Level level = lane.inbox->level(lane.index);
  return level.isHalfFull ? std::nullopt : std::optional(Pull::Want{lane.name, lane.token, level.isClosed});
}

void Puller::run() {
  for (std::unique_lock lock(mutex_); !isStopping_;) {
    Pull pull{ownId_};
    std::vector<LanePtr> asking;
    for (const LanePtr& lane : std::views::values(lanes_)) {
      std::optional<Pull::Want> want = wantOf(*lane);
      if (!want) continue;
      asked_[lane->name] = want->isClosed;
      pull.wants.push_back(*std::move(want));
      asking.push_back(lane);
    }
    if (asking.empty()) {
      changed_.wait(lock);
      continue;
    }
    // A reply has a limit, so the lanes take turns at being first.
    pull.number = ++pullCount_;
    const auto first = static_cast<ptrdiff_t>(pull.number % asking.size());
    std::ranges::rotate(pull.wants, pull.wants.begin() + first);
    std::ranges::rotate(asking, asking.begin() + first);
    lastUsed_ = Clock::now();
    lock.unlock();
    fetch(pull, std::exchange(asking, {}));
    lock.lock();
    asked_.clear();
  }
}

void Puller::fetch(const Pull& pull, const std::vector<LanePtr>& asking) {
  const Clock::time_point start = Clock::now();
  for (bool isRetry = false;; isRetry = true) {
    std::unique_lock lock(mutex_);
    try {
      if (!client_) client_ = connect_();
      const std::shared_ptr<ExchangeClient> client = client_;
      lock.unlock();
      return client->pull(pull, [&](std::string_view reply) { deliver(reply, asking); });
    } catch (...) {
      if (!lock) lock.lock();
      client_ = nullptr;
      lock.unlock();
      if (!isRetry && Clock::now() - start < kQuickFailure) continue;
      const Error error = Error::from(std::current_exception());
      for (const LanePtr& lane : asking) drop(*lane), lane->onFailure(error);
      return;
    }
  }
}

void Puller::deliver(std::string_view reply, const std::vector<LanePtr>& asking) {
  std::unique_lock lock(mutex_);
  asked_.clear();
  lock.unlock();
  Deserializer input(reply);
  for (const Delivery& delivery : input.next<std::vector<Delivery>>()) {
    Lane& lane = *asking.at(delivery.want);
    const char* next = input.take(std::reduce(delivery.sizes.begin(), delivery.sizes.end())).data();
    try {
      const MemoryScope scope(lane.memory);
      for (const uint64_t size : delivery.sizes) {
        const Packed parcel{Buffer::allocate(size), size};
        std::memcpy(parcel.buffer->data(), std::exchange(next, next + size), size);
        lane.inbox->put(lane.index, parcel);
      }
    } catch (const Error& lackOfMemory) {
      drop(lane), lane.onFailure(lackOfMemory);
      continue;
    }
    lock.lock();
    ++lane.token;
    lock.unlock();
    if (delivery.isLast) drop(lane), lane.inbox->finish(lane.index);
  }
}

void Puller::drop(const Lane& lane) {
  const std::scoped_lock lock(mutex_);
  lanes_.erase(lane.name);
}

}  // namespace skua::cluster
