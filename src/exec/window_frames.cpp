#include "exec/window_frames.h"

#include "base/cancellation.h"
#include "vector/key.h"
#include "vector/lists.h"
#include "vector/reader.h"

namespace skua {
namespace {

using enum FrameBound::Kind;

/// One partition may have all the rows.
constexpr uint32_t kRowsBetweenChecks = 1 << 16;

Ranges runsOf(const int8_t* starts, uint32_t size, int8_t least) {
  checkCancelled();
  Ranges runs{Array<uint32_t>(size), Array<uint32_t>(size)};
  for (uint32_t row = 0, begin = 0; row < size; ++row) runs.begins[row] = begin = starts[row] >= least ? row : begin;
  for (uint32_t row = size, end = size; row-- > 0; end = starts[row] >= least ? row : end) runs.ends[row] = end;
  return runs;
}

}  // namespace

WindowRun::WindowRun(const Window& node, const Stream& input, Batch rows, const int8_t* starts)
    : node_(node),
      input_(input),
      rows_(std::move(rows)),
      partitions_(runsOf(starts, size(), kPartition)),
      peers_(runsOf(starts, size(), kPeers)) {}

Ranges WindowRun::frames(const Frame& frame) const {
  Ranges frames{bounds(frame.unit, frame.start, false), bounds(frame.unit, frame.end, true)};
  for (uint32_t row = 0; row < size(); ++row) frames.ends[row] = std::max(frames.begins[row], frames.ends[row]);
  return frames;
}

Array<uint32_t> WindowRun::bounds(Frame::Unit unit, const FrameBound& bound, bool isEnd) const {
  checkCancelled();
  Array<uint32_t> places(size());
  if (bound.kind == UnboundedPreceding || bound.kind == UnboundedFollowing) {
    std::ranges::copy(isEnd ? partitions_.ends : partitions_.begins, places.begin());
  } else if (unit == Frame::Unit::Rows) {
    std::iota(places.begin(), places.end(), isEnd ? 1U : 0U);
  } else {
    std::ranges::copy(isEnd ? peers_.ends : peers_.begins, places.begin());
  }
  if (bound.value)
    unit == Frame::Unit::Range ? moveToValues(bound, isEnd, places) : moveByOffsets(unit, bound, isEnd, places);
  return places;
}

void WindowRun::moveByOffsets(Frame::Unit unit, const FrameBound& bound, bool isEnd, Array<uint32_t>& places) const {
  Array<uint32_t> groupStarts(0);
  if (unit == Frame::Unit::Groups) {
    for (uint32_t row = 0; row < size(); row = peers_.ends[row]) groupStarts.append(row);
    groupStarts.append(size());
  }
  const Reader<int64_t> offsets(column(bound.value.value()));
  int64_t group = -1;
  for (uint32_t row = 0; row < size(); ++row) {
    if (row % kRowsBetweenChecks == 0) checkCancelled();
    const int64_t offset = std::min<int64_t>(offsets[row], size()) * (bound.kind == Preceding ? -1 : 1);
    int64_t place = places[row] + offset;
    if (unit == Frame::Unit::Groups) {
      group += peers_.begins[row] == row;
      place = groupStarts[std::clamp<int64_t>(group + offset + isEnd, 0, std::ssize(groupStarts) - 1)];
    }
    places[row] = static_cast<uint32_t>(std::clamp<int64_t>(place, partitions_.begins[row], partitions_.ends[row]));
  }
}

/// A row whose key is NULL keeps its peers. Any other searches from where the row before it ended up.
void WindowRun::moveToValues(const FrameBound& bound, bool isEnd, Array<uint32_t>& places) const {
  const Vector keyVector = keyOf(column(bound.key.value()));
  const Vector valueVector = keyOf(column(bound.value.value()));
  const SortKey& order = node_.orderBy[0];
  visitKeyType(std::max(keyVector.storage(), valueVector.storage()), [&]<typename T>() {
    const Reader<T> keys(keyVector);
    const Reader<T> values(valueVector);
    uint32_t place = 0;
    for (uint32_t row = 0; row < size(); ++row) {
      if (row % kRowsBetweenChecks == 0) checkCancelled();
      if (keys.isNull(row)) continue;
      const auto isBefore = [&, value = values[row]](uint32_t other) {
        if (keys.isNull(other)) return order.nullsFirst;
        return keys[other] == value ? isEnd : (keys[other] < value) != order.descending;
      };
      const uint32_t begin = partitions_.begins[row];
      const uint32_t end = partitions_.ends[row];
      place = std::max(place, begin);
      constexpr int kMostSingleSteps = 4;
      for (int step = 0; step < kMostSingleSteps && place < end && isBefore(place); ++step) ++place;
      if ((place < end && isBefore(place)) || (place > begin && !isBefore(place - 1))) {
        place = *std::ranges::partition_point(std::views::iota(begin, end), isBefore);
      }
      places[row] = place;
    }
  });
}

}  // namespace skua
