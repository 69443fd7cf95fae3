#include "expr/key_filter.h"

#include "base/hash.h"
#include "base/simd.h"
#include "vector/flags.h"
#include "vector/key.h"
#include "vector/reader.h"

namespace skua {
namespace {

/// Fits the second-level cache.
constexpr uint64_t kSmallBitmapBits = 1 << 22;
/// At this the bitmap is about as large as a hash table, and keys that arrive in order still read it in order.
constexpr uint64_t kMostBitsPerKey = 256;
constexpr uint32_t kMostListedKeys = 1024;
constexpr size_t kKeysPerBloomWord = 4;

size_t bloomWord(uint64_t hash, size_t wordCount) { return ((hash >> 32) * wordCount) >> 32; }
uint64_t bloomBits(uint64_t hash) {
  return (uint64_t{1} << ((hash >> 14) & 63)) | (uint64_t{1} << ((hash >> 20) & 63)) |
         (uint64_t{1} << ((hash >> 26) & 63));
}

size_t bloomWordsFor(size_t keyCount) { return keyCount / kKeysPerBloomWord + 1024; }

uint64_t wordAt(std::string_view words, size_t index) {
  uint64_t word = 0;
  std::memcpy(&word, words.data() + index * sizeof word, sizeof word);
  return word;
}

bool ordersAsKeys(const Type& type) { return !type.isFloating() && !type.isNested() && !type.is(TypeId::Char); }

Domain domainWithin(const Type& type, std::optional<Bounds> bounds) {
  return {{bounds && ordersAsKeys(type) ? Domain::Range{Value(bounds->min), Value(bounds->max)} : Domain::Range()},
          false};
}

Domain domainListing(const Vector& keys) {
  std::vector<Domain::Range> ranges;
  for (uint32_t row = 0; row < keys.size(); ++row) ranges.push_back({keys.valueAt(row), keys.valueAt(row)});
  return {std::move(ranges), false};
}

Vector presentKeysOf(const Vector& values) {
  const Vector keys = equalityKeyOf(values);
  return keys.gather(selectNotNull(keys)).flattened().narrowed();
}

Selection withoutNulls(Selection rows, const Vector& keys) {
  if (!keys.mayHaveNulls()) return rows;
  Array<uint32_t> kept(rows.size());
  size_t count = 0;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    kept[count] = rows[i];
    count += testBit(keys.validity().words, rows[i]);
  }
  kept.resize(count);
  return Selection(std::move(kept));
}

}  // namespace

bool KeyBitmap::suits(const Bounds& bounds, size_t keyCount) {
  return bounds.span() < std::clamp<uint64_t>(keyCount * kMostBitsPerKey, kSmallBitmapBits, INT32_MAX);
}

Selection KeyBitmap::select(const Vector& values) const {
  const Vector keys = values.flattened();
  Array<uint32_t> rows(keys.size());
  uint32_t count = 0;
  if (keys.isNarrow() && Bounds{INT32_MIN, INT32_MAX}.contains(keys.bounds().unite(bounds_))) {
    const Vector wide = keys.withStorage(Storage::Int32);
    count = simd::selectInBitmap(wide.data<int32_t>(), keys.size(), static_cast<int32_t>(bounds_.min),
                                 static_cast<uint32_t>(bounds_.span()), words(), rows.data());
  } else {
    const auto test = [&]<typename T>(const T* data) {
      for (uint32_t row = 0; row < keys.size(); ++row) {
        const bool within = data[row] >= bounds_.min && data[row] <= bounds_.max;
        rows[count] = row;
        count += within & testBit(words(), within ? static_cast<size_t>(data[row] - bounds_.min) : 0);
      }
    };
    keys.isNarrow() ? test(keys.withStorage(Storage::Int64).data<int64_t>()) : test(keys.data<Int128>());
  }
  rows.resize(count);
  return withoutNulls(count == keys.size() ? Selection::all(count) : Selection(std::move(rows)), keys);
}

KeyFilter::KeyFilter(const Vector& values, std::shared_ptr<const KeyBitmap> bitmap, uint32_t shares)
    : bitmap_(std::move(bitmap)) {
  const Vector keys = presentKeysOf(values);
  const auto bounds = keys.isNarrow() && keys.size() > 0 ? std::optional(keys.bounds()) : std::nullopt;
  const bool isListed = keys.size() == 0 || (ordersAsKeys(values.type()) && keys.size() <= kMostListedKeys);
  domain_ = isListed ? domainListing(keys) : domainWithin(values.type(), bounds);
  if (bitmap_) return;
  makeRoom(keys.size(), bounds, shares);
  addKeys(keys);
}

KeyFilter::KeyFilter(const Type& type, size_t valueCount, std::optional<Bounds> bounds, uint32_t shares)
    : domain_(domainWithin(type, bounds)) {
  makeRoom(valueCount, bounds, shares);
}

KeyFilter::Parts KeyFilter::parts(size_t mostBytes) const {
  const std::span<const uint64_t> words =
      bitmap_ ? std::span(bitmap_->words(), wordsForBits(bitmap_->bounds().span() + 1)) : bloom_;
  if (words.size_bytes() > mostBytes) return {domain_};
  return {domain_, bitmap_ ? std::optional(bitmap_->bounds()) : std::nullopt,
          std::string(reinterpret_cast<const char*>(words.data()), words.size_bytes())};
}

KeyFilter::KeyFilter(std::span<const Parts> shares) {
  // A share without keys has no bounds, and must not turn the others' bitmaps into a Bloom filter.
  auto filled = shares | std::views::filter([](const Parts& share) { return !share.domain.ranges().empty(); });
  std::vector<Domain::Range> ranges;
  for (const Parts& share : filled) ranges.append_range(share.domain.ranges());
  domain_ = Domain(std::move(ranges), false);

  std::optional<Bounds> bounds;
  size_t keyCount = 0;
  size_t bloomWords = 0;
  for (const Parts& share : filled) {
    if (share.words.empty()) return;
    const size_t wordCount = share.words.size() / sizeof(uint64_t);
    if (share.bounds) {
      bounds = share.bounds->unite(bounds.value_or(*share.bounds));
      for (size_t i = 0; i < wordCount; ++i) keyCount += std::popcount(wordAt(share.words, i));
    } else {
      bloomWords = std::max(bloomWords, wordCount);
    }
  }
  bloomWords > 0 ? bloom_.resize(bloomWords, 0) : makeRoom(keyCount, bounds, 1);
  for (const Parts& share : filled) addShare(share);
}

void KeyFilter::addShare(const Parts& share) {
  const size_t wordCount = share.words.size() / sizeof(uint64_t);
  if (!share.bounds) {
    SKUA_CHECK(bloom_.size() % wordCount == 0);
    const size_t copies = bloom_.size() / wordCount;
    for (size_t i = 0; i < wordCount; ++i) {
      for (uint64_t& word : std::span(bloom_).subspan(i * copies, copies)) word |= wordAt(share.words, i);
    }
  } else if (ownBitmap_ != nullptr) {
    const auto offset = static_cast<size_t>(share.bounds->min - ownBitmap_->bounds().min);
    uint64_t* const words = ownBitmap_->words() + offset / 64;
    for (size_t i = 0; i < wordCount; ++i) {
      const uint64_t word = wordAt(share.words, i);
      words[i] |= word << (offset % 64);
      if (const uint64_t carried = word >> 1 >> (63 - offset % 64); carried != 0) words[i + 1] |= carried;
    }
  } else {
    for (size_t i = 0; i < wordCount; ++i) {
      for (uint64_t word = wordAt(share.words, i); word != 0; word &= word - 1) {
        const uint64_t hash = hashInteger(share.bounds->min + i * 64 + std::countr_zero(word));
        bloom_[bloomWord(hash, bloom_.size())] |= bloomBits(hash);
      }
    }
  }
}

size_t KeyFilter::bytesFor(size_t valueCount, std::optional<Bounds> bounds) {
  return bounds && KeyBitmap::suits(*bounds, valueCount) ? bounds->span() / 8
                                                         : bloomWordsFor(valueCount) * sizeof(uint64_t);
}

void KeyFilter::makeRoom(size_t keyCount, std::optional<Bounds> bounds, uint32_t shares) {
  if (!bounds || !KeyBitmap::suits(*bounds, keyCount * shares)) {
    // Bloom filters can be united if the size of each divides that of the largest.
    return bloom_.resize(shares > 1 ? std::bit_ceil(bloomWordsFor(keyCount * shares)) : bloomWordsFor(keyCount), 0);
  }
  const auto own = std::make_shared<KeyBitmap>(*bounds);
  ownBitmap_ = own.get();
  bitmap_ = own;
}

void KeyFilter::add(const Vector& values) {
  if (const Vector keys = presentKeysOf(values); keys.size() > 0) addKeys(keys);
}

void KeyFilter::addKeys(const Vector& keys) {
  if (ownBitmap_ == nullptr) {
    for (const uint64_t hash : hashKeys({&keys, 1}, keys.size()))
      bloom_[bloomWord(hash, bloom_.size())] |= bloomBits(hash);
    return;
  }
  visitNarrow(keys.storage(), [&keys, words = ownBitmap_->words(), min = ownBitmap_->bounds().min]<typename T>() {
    for (const int64_t key : std::span(keys.data<T>(), keys.size())) setBit(words, key - min);
  });
}

Selection KeyFilter::select(const Vector& values) const {
  const Vector keys = keyOf(values).flattenedIfConstant();
  if (bitmap_) return bitmap_->select(keys);
  const Array<uint64_t> hashes = hashKeys({&keys, 1}, keys.size());
  const uint64_t* words = bloom_.data();
  const size_t wordCount = bloom_.size();
  Array<uint32_t> rows(keys.size());
  uint32_t* __restrict out = rows.data();
  size_t count = 0;
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    out[count] = row;
    count += (~words[bloomWord(hashes[row], wordCount)] & bloomBits(hashes[row])) == 0;
  }
  rows.resize(count);
  return withoutNulls(Selection(std::move(rows)), keys);
}

}  // namespace skua
