#pragma once

#include "expr/domain.h"
#include "vector/vector.h"

namespace skua {

/// A set of integers within some bounds, one bit for each.
class KeyBitmap {
 public:
  /// Whether a bitmap is small enough for so many keys to beat hashing them.
  static bool suits(const Bounds& bounds, size_t keyCount);

  /// An empty set.
  explicit KeyBitmap(const Bounds& bounds) : bounds_(bounds), words_(wordsForBits(bounds.span() + 1), 0) {}

  const Bounds& bounds() const { return bounds_; }
  /// Bit 0 stands for the lower bound.
  uint64_t* words() { return words_.data(); }
  const uint64_t* words() const { return words_.data(); }

  /// The rows of an integer vector that are in the set.
  Selection select(const Vector& keys) const;

 private:
  Bounds bounds_;
  Array<uint64_t> words_;
};

/// What a join's build side tells a scan about one key: no row that it turns away could have matched. NULL never
/// passes.
class KeyFilter {
 public:
  /// `bitmap` holds exactly the values, if the join has made one. `shares` is how many such filters will be united.
  KeyFilter(const Vector& values, std::shared_ptr<const KeyBitmap> bitmap, uint32_t shares);
  /// For values that come later, through `add`. The bounds are those of their keys, if all are narrow integers.
  KeyFilter(const Type& type, size_t valueCount, std::optional<Bounds> bounds, uint32_t shares);

  /// A filter as it travels. Without words, only the domain filters.
  struct Parts {
    Domain domain;
    /// Set if the words are a bitmap, and not a Bloom filter.
    std::optional<Bounds> bounds;
    std::string words;

    void fields(this auto& self, auto&& visit) {
      visit("domain", self.domain), visit("bounds", self.bounds), visit("words", self.words);
    }
  };
  Parts parts(size_t mostBytes) const;
  /// Passes what any of the shares would.
  explicit KeyFilter(std::span<const Parts> shares);

  /// What such a filter takes.
  static size_t bytesFor(size_t valueCount, std::optional<Bounds> bounds);
  void add(const Vector& values);

  const Domain& domain() const { return domain_; }
  /// False if only the domain filters.
  bool canSelect() const { return bitmap_ || !bloom_.empty(); }
  Selection select(const Vector& values) const;

 private:
  void makeRoom(size_t keyCount, std::optional<Bounds> bounds, uint32_t shares);
  void addShare(const Parts& share);
  void addKeys(const Vector& keys);

  Domain domain_;
  /// Set if the bitmap is this filter's own.
  KeyBitmap* ownBitmap_ = nullptr;
  std::shared_ptr<const KeyBitmap> bitmap_;
  /// Without a bitmap: a Bloom filter in which a key's bits share a word.
  Array<uint64_t> bloom_;
};

}  // namespace skua
