// A segment tree of aggregate states, asked a batch of ranges at a time. A range is a few items, then whole blocks of
// the level above, then a few items. Neighbouring ranges mostly cover the same blocks, which are merged once for all.

#include "exec/frame_aggregates.h"

#include "base/cancellation.h"
#include "exec/accumulators.h"
#include "exec/group_table.h"
#include "vector/flags.h"

namespace skua {
namespace {

constexpr uint32_t kBlockSize = 4;
constexpr uint32_t kBatchRows = 4096;
/// Ranges that together cover the rows no more often than this need no tree.
constexpr uint64_t kMostPlainPasses = 5;

/// Adds a range unless it is the same as the last. Returns its position.
uint32_t appendDistinct(Ranges& ranges, uint32_t begin, uint32_t end) {
  const uint32_t size = ranges.size();
  if (size > 0 && ranges.begins[size - 1] == begin && ranges.ends[size - 1] == end) return size - 1;
  ranges.begins.append(begin);
  ranges.ends.append(end);
  return size;
}

/// The values that `make` gives for each batch of so many. They are joined as they come, because only large buffers can
/// lie in mapped memory.
Vector inBatches(uint32_t size, absl::FunctionRef<Vector(uint32_t first, uint32_t count)> make) {
  constexpr size_t kBatchesPerPiece = 256;
  std::vector<Vector> pieces;
  std::vector<Vector> batches;
  for (uint32_t first = 0; first < size; first += kBatchRows) {
    batches.push_back(make(first, std::min(kBatchRows, size - first)));
    if (batches.size() == kBatchesPerPiece) pieces.push_back(concatenate(std::exchange(batches, {})).detached());
  }
  pieces.append_range(batches);
  return concatenate(pieces);
}

class FrameAggregator {
 public:
  FrameAggregator(const AggregateCall& call, Batch arguments, const Environment& environment)
      : call_(call), environment_(environment), arguments_(std::move(arguments)) {
    if (!call.distinct) return;
    distinctIds_ = GroupTable(typesOfArguments(), true).findOrAdd(arguments_.columns(), arguments_.size());
    lastFrames_.resize(arguments_.size(), UINT32_MAX);
  }

  Vector results(const Ranges& frames) {
    uint64_t covered = 0;
    for (uint32_t i = 0; i < frames.size(); ++i) covered += frames.ends[i] - frames.begins[i];
    const bool isPlain = call_.distinct || covered <= kMostPlainPasses * arguments_.size();
    return inBatches(frames.size(), [&](uint32_t first, uint32_t count) {
      framesDone_ = first;
      const std::span begins(&frames.begins[first], count);
      const std::span ends(&frames.ends[first], count);
      return (isPlain ? plainly(0, begins, ends) : throughTree(0, begins, ends))->results(0, count);
    });
  }

 private:
  using Bounds = std::span<const uint32_t>;

  std::vector<Type> typesOfArguments() const {
    return call_.arguments | std::views::transform(&Column::type) | std::ranges::to<std::vector>();
  }

  /// Gives each group the items of its range, at one level.
  void feed(Accumulator& accumulator, size_t level, Bounds begins, Bounds ends) {
    Array<uint32_t> items(kBatchRows);
    Array<uint32_t> groups(kBatchRows);
    uint32_t count = 0;
    const auto flush = [&] {
      checkCancelled();
      const Selection chosen = Selection::borrow(items.data(), count);
      const GroupIds ids{groups.data(), std::exchange(count, 0), static_cast<uint32_t>(begins.size())};
      level == 0 ? accumulator.add(ids, arguments_.select(chosen).columns())
                 : accumulator.merge(ids, blocks(level).gather(chosen));
    };
    for (uint32_t group = 0; group < begins.size(); ++group) {
      for (uint32_t item = begins[group]; item < ends[group]; ++item) {
        if (call_.distinct &&
            std::exchange(lastFrames_[distinctIds_[item]], framesDone_ + group) == framesDone_ + group)
          continue;
        items[count] = item;
        groups[count] = group;
        if (++count == kBatchRows) flush();
      }
    }
    if (count > 0) flush();
  }

  std::unique_ptr<Accumulator> plainly(size_t level, Bounds begins, Bounds ends) {
    std::unique_ptr<Accumulator> accumulator = bindAccumulator(call_, environment_);
    accumulator->grow(static_cast<uint32_t>(begins.size()));
    feed(*accumulator, level, begins, ends);
    return accumulator;
  }

  std::unique_ptr<Accumulator> throughTree(size_t level, Bounds begins, Bounds ends) {
    const auto count = static_cast<uint32_t>(begins.size());
    Ranges above;
    Array<uint32_t> headEnds(count);
    Array<uint32_t> tailBegins(count);
    Array<uint32_t> groups(0);
    Array<uint32_t> rangesAbove(0);
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t firstBlock = (begins[i] + kBlockSize - 1) / kBlockSize;
      const uint32_t endBlock = ends[i] / kBlockSize;
      headEnds[i] = firstBlock < endBlock ? firstBlock * kBlockSize : ends[i];
      tailBegins[i] = firstBlock < endBlock ? endBlock * kBlockSize : ends[i];
      if (firstBlock >= endBlock) continue;
      groups.append(i);
      rangesAbove.append(appendDistinct(above, firstBlock, endBlock));
    }
    std::unique_ptr<Accumulator> accumulator = plainly(level, begins, headEnds);
    if (groups.empty()) return accumulator;
    const Vector middles = throughTree(level + 1, above.begins, above.ends)->states(0, above.size());
    accumulator->merge({groups.data(), static_cast<uint32_t>(groups.size()), count},
                       middles.gather(Selection(std::move(rangesAbove))));
    feed(*accumulator, level, tailBegins, ends);
    return accumulator;
  }

  /// The states of the whole blocks of the level below.
  const Vector& blocks(size_t level) {
    while (levels_.size() < level) {
      const uint32_t blockCount = (levels_.empty() ? arguments_.size() : levels_.back().size()) / kBlockSize;
      levels_.push_back(inBatches(blockCount, [&](uint32_t first, uint32_t count) {
        Array<uint32_t> bounds(size_t{count} + 1);
        for (uint32_t i = 0; i <= count; ++i) bounds[i] = (first + i) * kBlockSize;
        const Bounds all(bounds);
        return plainly(levels_.size(), all.first(count), all.last(count))->states(0, count);
      }));
    }
    return levels_[level - 1];
  }

  const AggregateCall& call_;
  const Environment& environment_;
  const Batch arguments_;
  std::vector<Vector> levels_;
  Array<uint32_t> distinctIds_;
  /// For each distinct value, the last frame that had it.
  Array<uint32_t> lastFrames_;
  uint32_t framesDone_ = 0;
};

}  // namespace

Vector aggregateFrames(const AggregateCall& call, const Batch& rows, const Ranges& frames,
                       const Environment& environment) {
  std::vector<Vector> columns = rows.columns();
  Selection counted = Selection::all(rows.size());
  Array<uint32_t> countedBefore;
  if (call.filter) {
    const Flags passes = flagsWhere(columns.back(), true);
    columns.pop_back();
    counted = selectSet(passes);
    countedBefore.resize(size_t{rows.size()} + 1, 0);
    std::inclusive_scan(passes.begin(), passes.end(), countedBefore.begin() + 1, std::plus<uint32_t>(), 0U);
  }
  const auto placeOf = [&](uint32_t row) { return call.filter ? countedBefore[row] : row; };
  Ranges distinct;
  Array<uint32_t> positions(frames.size());
  for (uint32_t i = 0; i < frames.size(); ++i) {
    if (i % kBatchRows == 0) checkCancelled();
    positions[i] = appendDistinct(distinct, placeOf(frames.begins[i]), placeOf(frames.ends[i]));
  }
  const Vector results =
      FrameAggregator(call, Batch(std::move(columns), counted).compacted(), environment).results(distinct);
  return distinct.size() == frames.size() ? results : results.gather(Selection(std::move(positions)));
}

}  // namespace skua
