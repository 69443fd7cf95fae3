#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "exec/spill/page.h"

namespace skua {

/// Rows that wait for a later step, as pages in partitions. They stay in memory until the allowance refuses, and then
/// all go to disk. Any thread may append; reading starts when all have finished.
class RowStore {
 public:
  explicit RowStore(Allowance& allowance, uint32_t partitionCount = 1)
      : allowance_(allowance), claim_(allowance), writer_(allowance), partitions_(partitionCount) {}

  /// No page has more rows than a batch.
  void append(const Batch& batch, uint32_t partition = 0);
  /// Takes the partition of each row.
  void deal(const Batch& batch, const Array<uint32_t>& partitions);
  void moveToDisk();

  const SpillShape& shape() const { return allowance_.shape(); }
  size_t rowCount() const { return rowCount_; }
  const Pages& pages(uint32_t partition = 0) const { return partitions_[partition]; }
  /// Those in memory stay claimed until the store is gone.
  Pages take(uint32_t partition = 0) { return std::exchange(partitions_[partition], {}); }

 private:
  void appendPage(const Batch& batch, uint32_t partition);

  Allowance& allowance_;
  std::mutex mutex_;
  Claim claim_;
  int64_t heldBytes_ = 0;
  Batch lastHeld_;
  std::atomic<bool> isOnDisk_ = false;
  PageWriter writer_;
  std::vector<Pages> partitions_;
  std::atomic<size_t> rowCount_ = 0;
};

/// Deals one driver's batches into a store, so many at a time that each partition's page is worth a write.
class Dealer {
 public:
  using Partitioning = std::function<Array<uint32_t>(const Batch&)>;

  Dealer(RowStore& store, Partitioning partitioning) : store_(store), partitioning_(std::move(partitioning)) {}

  /// The batches are detached.
  void add(std::vector<Batch> rows);
  void flush();

 private:
  RowStore& store_;
  Partitioning partitioning_;
  std::vector<Batch> staged_;
  int64_t stagedBytes_ = 0;
};

/// Visits the rows of each partition that has any.
void forEachPartition(const Batch& batch, const Array<uint32_t>& partitions, uint32_t partitionCount,
                      absl::FunctionRef<void(uint32_t, const Batch&)> visit);

/// The partition of each row of some keys. It says nothing of their partition at another level, or their slot in a
/// table.
Array<uint32_t> partitionsOf(std::span<const Vector> keys, uint32_t size, uint32_t level, uint32_t partitionCount);

}  // namespace skua
