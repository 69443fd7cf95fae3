#include "exec/row_store.h"

#include "base/hash.h"
#include "vector/key.h"

namespace skua {

void RowStore::append(const Batch& batch, uint32_t partition) {
  const uint32_t step = allowance_.shape().batchRows;
  for (uint32_t first = 0; first < batch.size(); first += step)
    appendPage(batch.size() <= step ? batch : batch.slice(first, std::min(step, batch.size() - first)), partition);
  rowCount_ += batch.size();
}

void RowStore::appendPage(const Batch& batch, uint32_t partition) {
  if (!isOnDisk_) {
    const Batch rows = batch.detached();
    int64_t bytes = bytesOfRows(rows);
    std::unique_lock lock(mutex_);
    bytes += bytesOfNewEntries(rows, lastHeld_.empty() ? nullptr : &lastHeld_);
    if (!isOnDisk_ && claim_.tryCover(heldBytes_ + bytes)) {
      heldBytes_ += bytes;
      lastHeld_ = rows;
      partitions_[partition].emplace_back(rows, bytes);
      return;
    }
    lock.unlock();
    moveToDisk();
  }
  Page page = writer_.write(batch);
  const std::scoped_lock lock(mutex_);
  partitions_[partition].push_back(std::move(page));
}

void RowStore::moveToDisk() {
  std::unique_lock lock(mutex_);
  if (isOnDisk_.exchange(true)) return;
  std::vector<Pages> held = std::exchange(partitions_, std::vector<Pages>(partitions_.size()));
  lastHeld_ = {};
  lock.unlock();
  for (Page& page : std::views::join(held)) page = writer_.write(page.read());
  lock.lock();
  for (const auto& [pages, earlier] : std::views::zip(partitions_, held)) pages.insert_range(pages.begin(), earlier);
  claim_.resize(0);
}

void RowStore::deal(const Batch& batch, const Array<uint32_t>& partitions) {
  forEachPartition(batch, partitions, static_cast<uint32_t>(partitions_.size()),
                   [this](uint32_t partition, const Batch& rows) { append(rows, partition); });
}

void Dealer::add(std::vector<Batch> rows) {
  for (Batch& batch : rows) {
    stagedBytes_ +=
        bytesHeldBy(batch, staged_.empty() ? nullptr : &staged_.back()) + int64_t{sizeof(uint32_t)} * batch.size();
    staged_.push_back(std::move(batch));
    if (stagedBytes_ >= store_.shape().stagingBytes) flush();
  }
}

void Dealer::flush() {
  if (staged_.empty()) return;
  const Batch rows = concatenate(std::exchange(staged_, {}));
  stagedBytes_ = 0;
  store_.deal(rows, partitioning_(rows));
}

void forEachPartition(const Batch& batch, const Array<uint32_t>& partitions, uint32_t partitionCount,
                      absl::FunctionRef<void(uint32_t, const Batch&)> visit) {
  std::vector<uint32_t> next(partitionCount);
  for (const uint32_t partition : partitions) ++next[partition];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  Array<uint32_t> rows(partitions.size());
  for (uint32_t row = 0; row < partitions.size(); ++row) rows[next[partitions[row]]++] = row;
  const Selection grouped(std::move(rows));
  for (uint32_t partition = 0, begin = 0; partition < partitionCount; begin = next[partition++]) {
    if (next[partition] > begin) visit(partition, batch.select(grouped.slice(begin, next[partition] - begin)));
  }
}

Array<uint32_t> partitionsOf(std::span<const Vector> keys, uint32_t size, uint32_t level, uint32_t partitionCount) {
  Array<uint32_t> partitions(size);
  std::ranges::transform(hashKeys(keys, size), partitions.begin(), [=, salt = hashInteger(level + 1)](uint64_t hash) {
    return static_cast<uint32_t>(((hashInteger(hash ^ salt) >> 32) * partitionCount) >> 32);
  });
  return partitions;
}

}  // namespace skua
