#include "cluster/splits/dealer.h"

#include "base/hash.h"

namespace skua::cluster {
namespace {

constexpr size_t kWaitingPerNode = 64;
/// A large file has several homes: one for each so many rows.
constexpr int kHomeRowBits = 21;
/// Small splits go out several at a time, so that a driver does not wait for each.
constexpr int64_t kEnoughRowsPerDriver = 1 << 16;
constexpr size_t kMostSplitsPerDriver = 16;

}  // namespace

SplitDealer::SplitDealer(std::unique_ptr<SplitSource> source, const std::vector<std::string>& nodeIds)
    : source_(std::move(source)) {
  for (const std::string& id : nodeIds) hands_.emplace_back(hashBytes(id));
}

SplitReply SplitDealer::deal(uint32_t node, uint32_t driverCount) {
  Hand& hand = hands_.at(node);
  hand.hasAsked = true;
  SplitReply reply;
  listFor(hand);
  for (int64_t rows = 0; !hand.splits.empty() && reply.splits.size() < kMostSplitsPerDriver * driverCount;) {
    if (reply.splits.size() >= driverCount && rows >= kEnoughRowsPerDriver * driverCount) return reply;
    const Split& split = reply.splits.emplace_back(std::move(hand.splits.front()));
    rows += split.endRow - split.beginRow;
    hand.splits.pop_front();
    --waiting_;
    listFor(hand);
  }
  reply.ranOut = hand.splits.empty();
  if (!reply.splits.empty()) return reply;

  Hand* victim = findVictim();
  reply.isLast = victim == nullptr;
  for (; victim != nullptr && !victim->splits.empty() && reply.splits.size() < driverCount; --waiting_) {
    reply.splits.push_back(std::move(victim->splits.back()));
    victim->splits.pop_back();
  }
  return reply;
}

SplitDealer::Hand& SplitDealer::homeOf(const Split& split) {
  const int64_t part = split.source.empty() ? split.beginRow : split.beginRow >> kHomeRowBits;
  const uint64_t hash = combineHashes(hashBytes(split.source), part);
  Hand* home = nullptr;
  uint64_t best = 0;
  for (Hand& hand : hands_) {
    if (const uint64_t score = hashInteger(hash ^ hand.seed); score >= best) best = score, home = &hand;
  }
  return *home;
}

void SplitDealer::listFor(const Hand& hand) {
  while (hand.splits.empty() && !isListed_ && waiting_ < kWaitingPerNode * hands_.size()) {
    Split split;
    const Poll poll = source_->next(split, {});
    SKUA_CHECK(poll != Poll::Blocked);
    isListed_ = poll == Poll::Finished;
    if (isListed_) return;
    homeOf(split).splits.push_back(std::move(split));
    ++waiting_;
  }
}

SplitDealer::Hand* SplitDealer::findVictim() {
  // The query waits for a node that has not begun anyway, so that one keeps its share unless it holds up the listing.
  const auto loot = [&](const Hand& hand) { return hand.hasAsked || !isListed_ ? hand.splits.size() : 0; };
  Hand& richest = *std::ranges::max_element(hands_, {}, loot);
  return loot(richest) > 0 ? &richest : nullptr;
}

}  // namespace skua::cluster
