#include "connectors/iceberg/partition_writers.h"

#include "base/blocking.h"
#include "base/hash.h"
#include "vector/reader.h"

namespace skua::iceberg {
namespace {

constexpr size_t kStagedBytes = 16 << 20;
constexpr size_t kMostOpenFiles = 32;
constexpr uint32_t kRowsBetweenChecks = 16 << 10;
constexpr int64_t kMostBufferedBytes = 128 << 20;

/// The rows of each partition, in order.
std::vector<Array<uint32_t>> rowsByPartition(const Array<uint32_t>& partitions, size_t count) {
  std::vector<Array<uint32_t>> rows(count);
  for (uint32_t row = 0; row < partitions.size(); ++row) rows[partitions[row]].append(row);
  return rows;
}

}  // namespace

void WaitingRows::join() {
  const std::scoped_lock lock(mutex_);
  ++sinks_;
}

void WaitingRows::add(Partitions more, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (auto& [tuple, runs] : more) std::ranges::move(runs, std::back_inserter(partitions_[tuple]));
  bytes_ += bytes;
}

int64_t WaitingRows::bytesPerSink() const {
  const std::scoped_lock lock(mutex_);
  return bytes_ / std::max(sinks_, 1);
}

WaitingRows::Partitions WaitingRows::take() {
  const std::scoped_lock lock(mutex_);
  bytes_ = 0;
  return std::exchange(partitions_, {});
}

WaitingRows::Partitions WaitingRows::leave() {
  if (const std::scoped_lock lock(mutex_); --sinks_ > 0) return {};
  return take();
}

PartitionWriters::PartitionWriters(const TableMetadata& table, const Fields& fields, std::optional<int64_t> sortOrderId,
                                   std::shared_ptr<WaitingRows> waiting, NewFiles& files)
    : table_(table),
      fields_(fields),
      sortOrderId_(sortOrderId),
      waiting_(std::move(waiting)),
      files_(files),
      tupleFields_(table.partitionFields(table.specId)),
      targetBytes_(table.integerProperty("write.target-file-size-bytes", 512 << 20)) {
  for (const PartitionField& field : table_.specs.at(table_.specId)) {
    if (field.transform == Transform::Opaque && field.spelling != "void") {
      fail(ErrorCode::NOT_SUPPORTED, "Cannot write to a table with the partition transform {}", field.spelling);
    }
  }
}

void PartitionWriters::write(const Batch& rows) {
  if (!std::exchange(hasWritten_, true)) waiting_->join();
  if (tupleFields_.empty() && !open_.empty()) return append({}, rows);
  stagedBytes_ += staged_.emplace_back(rows.detached()).bytes();
  if (stagedBytes_ >= kStagedBytes) distribute();
}

int64_t PartitionWriters::bufferedBytes() const {
  int64_t bytes = 0;
  for (const auto& writer : std::views::values(open_)) bytes += writer->bufferedBytes();
  return bytes;
}

int64_t PartitionWriters::heldBytes() const {
  // Staged rows are copied twice on their way.
  return 3 * static_cast<int64_t>(stagedBytes_) + bufferedBytes() + waiting_->bytesPerSink();
}

void PartitionWriters::shed() {
  distribute();
  for (const auto& writer : std::views::values(open_)) writer->flush();
  writeWhole(waiting_->take());
}

Vector PartitionWriters::partitionHashes(const Batch& rows) const {
  std::vector<PartitionValues> tuples;
  Array<uint32_t> places = findPartitions(rows, tuples);
  Array<int64_t> hashes(tuples.size());
  for (size_t i = 0; i < tuples.size(); ++i) {
    uint64_t hash = 0;
    for (const EncodedValue& value : tuples[i]) hash = combineHashes(hash, value ? hashBytes(*value) : 0);
    hashes[i] = static_cast<int64_t>(hash);
  }
  return Vector::flat(TypeId::BigInt, hashes).gather(Selection(std::move(places)));
}

Array<uint32_t> PartitionWriters::findPartitions(const Batch& rows, std::vector<PartitionValues>& tuples) const {
  Array<uint32_t> places(rows.size(), 0);
  tuples = {{}};
  // Each field splits the partitions of those before it.
  for (const auto& [field, result] : std::views::zip(table_.specs.at(table_.specId), tupleFields_)) {
    const std::vector<const Field*> path = pathTo(fields_, field.sourceId);
    const Vector source = field.transform == Transform::Opaque
                              ? Vector::constant(TypeId::BigInt, Value(), rows.size())
                              : followPath(rows.column(path.at(0) - fields_.data()), path);
    const std::vector<PartitionValues> outer = std::exchange(tuples, {});
    absl::flat_hash_map<std::pair<uint32_t, EncodedValue>, uint32_t> byValue;
    const auto placeOf = [&](uint32_t row) {
      const EncodedValue value =
          source.isNull(row) ? std::nullopt : encodeValue(result.type, field.apply(source.type(), source.valueAt(row)));
      const auto [found, isNew] = byValue.try_emplace({places[row], value}, tuples.size());
      if (isNew) tuples.emplace_back(outer[places[row]]).push_back(value);
      return found->second;
    };
    // Integers and codes are transformed once each.
    const Vector integers = source.isDictionary() ? source.codes() : source;
    const Reader<int64_t> keys(integers.isNarrow() ? integers : Vector::constant(TypeId::BigInt, Value(), rows.size()));
    absl::flat_hash_map<std::pair<uint32_t, int64_t>, uint32_t> byKey;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (keys.isNull(row)) {
        places[row] = placeOf(row);
        continue;
      }
      const auto [found, isNew] = byKey.try_emplace({places[row], keys[row]});
      if (isNew) found->second = placeOf(row);
      places[row] = found->second;
    }
  }
  return places;
}

void PartitionWriters::distribute() {
  if (staged_.empty()) return;
  const Batch rows = concatenate(std::exchange(staged_, {}));
  const size_t bytesPerRow = std::exchange(stagedBytes_, 0) / rows.size() + 1;
  std::vector<PartitionValues> tuples;
  const Array<uint32_t> places = findPartitions(rows, tuples);
  std::vector<Array<uint32_t>> members = rowsByPartition(places, tuples.size());
  Array<uint32_t> few;
  std::vector<std::pair<const PartitionValues*, uint32_t>> runs;
  for (const auto& [tuple, positions] : std::views::zip(tuples, members)) {
    const bool isWorthAFile =
        positions.size() * bytesPerRow >= kStagedBytes / (2 * kMostOpenFiles) && open_.size() < kMostOpenFiles;
    if (isWorthAFile || open_.contains(tuple)) {
      append(tuple, rows.select(Selection(std::move(positions))).compacted());
    } else {
      runs.emplace_back(&tuple, positions.size());
      for (const uint32_t row : positions) few.append(row);
    }
  }
  if (runs.empty()) return;
  const auto rest = std::make_shared<const Batch>(rows.select(Selection(std::move(few))).detached());
  WaitingRows::Partitions waiting;
  for (uint32_t first = 0; const auto& [tuple, size] : runs)
    waiting[*tuple].emplace_back(rest, std::exchange(first, first + size), size);
  waiting_->add(std::move(waiting), static_cast<int64_t>(rest->bytes() + runs.size() * sizeof(WaitingRows::Run)));
}

void PartitionWriters::append(const PartitionValues& tuple, const Batch& rows) {
  for (uint32_t first = 0; first < rows.size(); first += kRowsBetweenChecks) {
    std::unique_ptr<FileWriter>& writer = open_[tuple];
    if (!writer) writer = makeWriter(tuple);
    writer->write(rows.slice(first, std::min(kRowsBetweenChecks, rows.size() - first)));
    if (writer->size() < targetBytes_) continue;
    finished_.push_back(writer->finish());
    open_.erase(tuple);
  }
  const auto buffered = [](const auto& entry) { return entry.second->bufferedBytes(); };
  if (open_.size() > 1 && bufferedBytes() > kMostBufferedBytes)
    std::ranges::max_element(open_, {}, buffered)->second->flush();
}

std::unique_ptr<FileWriter> PartitionWriters::makeWriter(const PartitionValues& tuple) const {
  return std::make_unique<FileWriter>(
      table_, fields_, ContentFile{.specId = table_.specId, .partition = tuple, .sortOrderId = sortOrderId_}, files_);
}

void PartitionWriters::writeWhole(WaitingRows::Partitions partitions) {
  const auto all = std::ranges::to<std::vector>(std::views::transform(partitions, [](auto& entry) { return &entry; }));
  const size_t first = finished_.size();
  finished_.resize(first + all.size());
  // A small file is mostly waiting for the disk or the store.
  forEachAtOnce(all.size(), [&](size_t i) {
    const std::unique_ptr<FileWriter> writer = makeWriter(all[i]->first);
    std::vector<Batch> parts;
    for (const auto& [rows, start, size] : all[i]->second) parts.push_back(rows->slice(start, size));
    writer->write(concatenate(parts));
    finished_[first + i] = writer->finish();
  });
}

std::vector<ContentFile> PartitionWriters::finish() {
  distribute();
  const auto writers = std::ranges::to<std::vector>(std::views::as_rvalue(std::views::values(open_)));
  std::vector<ContentFile> closed(writers.size());
  forEachAtOnce(writers.size(), [&](size_t i) { closed[i] = writers[i]->finish(); });
  std::ranges::move(closed, std::back_inserter(finished_));
  if (hasWritten_) writeWhole(waiting_->leave());
  return std::move(finished_);
}

}  // namespace skua::iceberg
