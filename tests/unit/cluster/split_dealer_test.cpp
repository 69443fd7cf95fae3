#include <gtest/gtest.h>

#include "cluster/splits/dealer.h"
#include "connectors/scanning.h"

namespace skua::cluster {
namespace {

constexpr int64_t kSplitRows = 1 << 20;

SplitDealer dealerOf(int64_t splitCount, const std::vector<std::string>& nodes) {
  return {std::make_unique<EvenSplits>(splitCount * kSplitRows, kSplitRows), nodes};
}

/// Each node in turn takes all that it is given before any other has asked again.
std::map<int64_t, std::string> homesOf(int64_t splitCount, const std::vector<std::string>& nodes) {
  std::map<int64_t, std::string> homes;
  SplitDealer dealer = dealerOf(splitCount, nodes);
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    for (SplitReply reply; !reply.isLast;) {
      reply = dealer.deal(node, 1);
      for (const Split& split : reply.splits) EXPECT_TRUE(homes.emplace(split.beginRow, nodes[node]).second);
    }
  }
  EXPECT_EQ(std::ssize(homes), splitCount);
  return homes;
}

TEST(SplitDealer, MovesOnlyTheSplitsOfANodeThatLeaves) {
  const auto before = homesOf(100, {"a", "b", "c", "d"});
  const auto after = homesOf(100, {"d", "a", "c"});
  EXPECT_GT(std::ranges::count(std::views::values(before), "b"), 10);
  for (const auto& [split, home] : before) EXPECT_TRUE(home == "b" || after.at(split) == home);
}

TEST(SplitDealer, LetsAnIdleNodeTakeOverFromASlowOne) {
  SplitDealer dealer = dealerOf(10'000, {"slow", "quick"});
  std::set<int64_t> seen{dealer.deal(0, 1).splits.at(0).beginRow};
  for (SplitReply reply; !reply.isLast;) {
    reply = dealer.deal(1, 4);
    for (const Split& split : reply.splits) EXPECT_TRUE(seen.insert(split.beginRow).second);
  }
  EXPECT_EQ(seen.size(), 10'000U);
  EXPECT_TRUE(dealer.deal(0, 1).isLast);
}

}  // namespace
}  // namespace skua::cluster
