#include "expr/key_filter.h"

#include <gtest/gtest.h>

#include <random>

namespace skua {
namespace {

Vector vectorOf(const std::vector<int64_t>& keys) {
  Array<int64_t> values(keys.size());
  std::ranges::copy(keys, values.begin());
  return Vector::flat(TypeId::BigInt, values);
}

// Shares come out as bitmaps, Bloom filters of several sizes, or nothing, and lie near or far from each other.
TEST(KeyFilter, UnitedSharesPassEachKeyAndFewOthers) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<KeyFilter::Parts> shares;
    std::vector<int64_t> all;
    for (int share = 0; share < 3; ++share) {
      const int64_t start = static_cast<int64_t>(random() % 1000) * (random() % 4 == 0 ? -(int64_t{1} << 40) : -1);
      const uint64_t span = random() % 4 == 0 ? uint64_t{1} << 50 : 1 + random() % 100'000;
      std::vector<int64_t> keys(random() % 3 == 0 ? random() % 2 : random() % 20'000);
      for (int64_t& key : keys) key = 2 * (start + static_cast<int64_t>(random() % span));
      shares.push_back(KeyFilter(vectorOf(keys), nullptr, 3).parts(SIZE_MAX));
      all.append_range(keys);
    }
    if (all.size() < 1000) continue;
    const KeyFilter united(shares);
    ASSERT_EQ(united.select(vectorOf(all)).size(), all.size()) << round;
    for (int64_t& key : all) {
      ASSERT_TRUE(united.domain().overlaps(Value(key), Value(key)));
      ++key;
    }
    ASSERT_LT(united.select(vectorOf(all)).size(), all.size() / 5) << round;
  }
}

}  // namespace
}  // namespace skua
