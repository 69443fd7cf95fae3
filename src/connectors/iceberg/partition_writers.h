#pragma once

#include "connectors/iceberg/file_writer.h"

namespace skua::iceberg {

using PartitionValues = std::vector<EncodedValue>;

/// Rows of partitions that have too few to be worth an open file. The sinks of a write share these, so that each
/// such partition gets one file if memory allows. Thread-safe.
class WaitingRows {
 public:
  struct Run {
    std::shared_ptr<const Batch> rows;
    uint32_t first;
    uint32_t size;
  };
  using Partitions = std::map<PartitionValues, std::vector<Run>>;

  void join();
  void add(Partitions more, int64_t bytes);
  int64_t bytesPerSink() const;
  /// These two return what the caller is now to write. Only the last sink to leave gets any.
  Partitions take();
  Partitions leave();

 private:
  mutable std::mutex mutex_;
  Partitions partitions_;
  int64_t bytes_ = 0;
  int sinks_ = 0;
};

/// Sends one sink's rows to the files of their partitions, in the order in which they come.
class PartitionWriters {
 public:
  /// The table and the fields outlive this. With a sort order, the rows come sorted.
  PartitionWriters(const TableMetadata& table, const Fields& fields, std::optional<int64_t> sortOrderId,
                   std::shared_ptr<WaitingRows> waiting, NewFiles& files);

  void write(const Batch& rows);
  std::vector<ContentFile> finish();

  /// As those of TableSink.
  int64_t heldBytes() const;
  void shed();
  bool isPartitioned() const { return !tupleFields_.empty(); }
  Vector partitionHashes(const Batch& rows) const;

 private:
  /// For each row, its place in `tuples`.
  Array<uint32_t> findPartitions(const Batch& rows, std::vector<PartitionValues>& tuples) const;
  int64_t bufferedBytes() const;
  void distribute();
  void append(const PartitionValues& tuple, const Batch& rows);
  void writeWhole(WaitingRows::Partitions partitions);
  std::unique_ptr<FileWriter> makeWriter(const PartitionValues& tuple) const;

  const TableMetadata& table_;
  const Fields& fields_;
  const std::optional<int64_t> sortOrderId_;
  const std::shared_ptr<WaitingRows> waiting_;
  NewFiles& files_;
  const Fields tupleFields_;
  const int64_t targetBytes_;
  /// One that only gives hashes is never finished, so the others must not wait for it.
  bool hasWritten_ = false;
  /// Rows are sorted into partitions many batches at a time, so that each partition gets more than a few.
  std::vector<Batch> staged_;
  size_t stagedBytes_ = 0;
  std::map<PartitionValues, std::unique_ptr<FileWriter>> open_;
  std::vector<ContentFile> finished_;
};

}  // namespace skua::iceberg
