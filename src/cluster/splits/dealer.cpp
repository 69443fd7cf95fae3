#include "cluster/splits/dealer.h"

#include "base/hash.h"

namespace skua::cluster {
namespace {

constexpr size_t kWaitingPerNode = 64;
/// A large file goes round the nodes, so many rows to each. Homes by chance would be too uneven for a few such files.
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
  const bool isOfFile = !split.source.empty();
  const uint64_t hash = combineHashes(hashBytes(split.source), isOfFile ? 0 : split.beginRow);
  ranking_.clear();
  for (Hand& hand : hands_) ranking_.emplace_back(hashInteger(hash ^ hand.seed), &hand);
  const auto home = ranking_.begin() + (isOfFile ? (split.beginRow >> kHomeRowBits) % std::ssize(hands_) : 0);
  home == ranking_.begin() ? std::iter_swap(home, std::ranges::min_element(ranking_))
                           : static_cast<void>(std::ranges::nth_element(ranking_, home));
  return *home->second;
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
