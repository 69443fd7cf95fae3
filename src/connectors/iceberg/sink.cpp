#include "connectors/iceberg/sink.h"

#include "connectors/iceberg/manifest_writer.h"
#include "storage/avro/writer.h"
#include "storage/byte_reader.h"
#include "vector/flags.h"
#include "vector/reader.h"

namespace skua::iceberg {
namespace {

[[noreturn]] void failOnSecondMatch() {
  fail(ErrorCode::MERGE_TARGET_ROW_MULTIPLE_MATCHES, "One MERGE target table row matched more than one source row");
}

class Sink final : public TableSink {
 public:
  Sink(std::shared_ptr<const TableVersion> table, WriteKind kind, bool measures, std::shared_ptr<WaitingRows> waiting,
       NewFiles& files)
      : table_(std::move(table)),
        kind_(kind),
        measures_(measures && kind != WriteKind::Rewrite),
        width_(table_->fields().size()),
        fields_(table_->fields()) {
    for (uint32_t i = 0; i < width_; ++i) stored_.push_back(i);
    if ((kind == WriteKind::Change || kind == WriteKind::Rewrite) && table_->metadata().formatVersion >= 3) {
      fields_.push_back({kRowIdId, "_row_id", TypeId::BigInt});
      stored_.push_back(width_ + 2);
      // A changed row inherits the sequence number of this commit.
      if (kind == WriteKind::Rewrite) {
        fields_.push_back({kLastUpdatedId, "_last_updated_sequence_number", TypeId::BigInt});
        stored_.push_back(width_ + 3);
      }
    }
    const TableMetadata& metadata = table_->metadata();
    const bool isSorted = !layoutOf(*table_).sortedBy.empty();
    // Another sink's rows would spoil the order.
    if (isSorted) waiting = std::make_shared<WaitingRows>();
    writers_ = std::make_unique<PartitionWriters>(
        metadata, fields_, isSorted ? std::optional(metadata.sortOrderId) : std::nullopt, std::move(waiting), files);
  }

  void append(const Batch& batch) override {
    Batch rows = batch;
    if (kind_ == WriteKind::Rewrite) noteFiles(batch);
    if (kind_ == WriteKind::Change) {
      noteDeletions(batch.select(allBut(batch, RowAction::Insert)));
      rows = batch.select(allBut(batch, RowAction::Delete));
    }
    if (rows.empty()) return;
    rows = rows.project(stored_).compacted();
    for (size_t i = 0; i < width_ && measures_; ++i) {
      if (!fields_[i].isGroup()) written_.sketches[fields_[i].id].add(rows.column(i));
    }
    writers_->write(rows);
  }

  std::string finish() override {
    written_.files = writers_->finish();
    return written_.toFragment(table_->metadata());
  }

  int64_t heldBytes() const override { return writers_->heldBytes(); }
  void shed() override { writers_->shed(); }
  bool isPartitioned() const override { return writers_->isPartitioned(); }
  Vector partitionHashes(const Batch& batch) const override { return writers_->partitionHashes(batch); }

 private:
  static Selection allBut(const Batch& batch, RowAction action) {
    const Reader<int64_t> actions(batch.column(batch.width() - 1));
    Flags flags(batch.size());
    for (uint32_t row = 0; row < batch.size(); ++row) flags[row] = actions[row] != std::to_underlying(action) ? 1 : 0;
    return selectSet(flags);
  }

  void noteFiles(const Batch& rows) {
    const Reader<std::string_view> paths(rows.column(width_));
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (row == 0 || paths[row] != paths[row - 1]) written_.deleted[std::string(paths[row])];
    }
  }

  void noteDeletions(const Batch& rows) {
    if (rows.empty()) return;
    const Reader<std::string_view> paths(rows.column(width_));
    const Reader<int64_t> positions(rows.column(width_ + 1));
    Positions* ofPath = nullptr;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      if (row == 0 || paths[row] != paths[row - 1]) ofPath = &written_.deleted[std::string(paths[row])];
      if (!ofPath->addChecked(static_cast<uint64_t>(positions[row]))) failOnSecondMatch();
    }
  }

  const std::shared_ptr<const TableVersion> table_;
  const WriteKind kind_;
  const bool measures_;
  const uint32_t width_;
  Fields fields_;
  /// For each of `fields_`, its place in the input.
  std::vector<uint32_t> stored_;
  std::unique_ptr<PartitionWriters> writers_;
  Written written_;
};

class MeasuringSink final : public TableSink {
 public:
  MeasuringSink(std::shared_ptr<const TableVersion> table, std::vector<int32_t> columns)
      : table_(std::move(table)), columns_(std::move(columns)) {}

  void append(const Batch& batch) override {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (const Field& field = table_->fields()[columns_[i]]; !field.isGroup())
        written_.sketches[field.id].add(batch.column(i));
    }
  }

  std::string finish() override { return written_.toFragment(table_->metadata()); }

 private:
  const std::shared_ptr<const TableVersion> table_;
  const std::vector<int32_t> columns_;
  Written written_;
};

}  // namespace

std::string Written::toFragment(const TableMetadata& table) {
  std::string bytes;
  avro::appendBytes(bytes, files.empty() ? "" : writeManifest(table, table.specId, files));
  avro::appendInteger(bytes, std::ssize(deleted));
  for (const auto& [path, positions] : deleted) {
    avro::appendBytes(bytes, path);
    avro::appendBytes(bytes, encodeDeletionVector(positions));
  }
  for (auto& [id, sketch] : sketches) {
    avro::appendInteger(bytes, id);
    avro::appendBytes(bytes, sketch.serialize());
  }
  return bytes;
}

void Written::addFragment(std::string_view fragment) {
  storage::ByteReader input(fragment);
  const auto take = [&] { return input.take(input.zigzag()); };
  if (const std::string_view manifest = take(); !manifest.empty()) {
    std::ranges::move(parseManifest(manifest).files, std::back_inserter(files));
  }
  for (int64_t count = input.zigzag(); count > 0; --count) {
    Positions& all = deleted[std::string(take())];
    const Positions more = decodeDeletionVector(take());
    const uint64_t sum = all.cardinality() + more.cardinality();
    if ((all |= more).cardinality() != sum) failOnSecondMatch();
  }
  while (input.remaining() > 0) {
    ThetaSketch& sketch = sketches[static_cast<int32_t>(input.zigzag())];
    sketch.merge(take());
  }
}

std::vector<int32_t> rowIdentityOf(const TableVersion& table) {
  const auto first = static_cast<int32_t>(table.fields().size()) + std::to_underlying(Hidden::Path);
  return std::ranges::to<std::vector>(std::views::iota(first, first + (table.metadata().formatVersion >= 3 ? 4 : 2)));
}

WriteLayout layoutOf(const TableVersion& table) {
  const WriteLayout unsorted{.isPartitioned = !table.metadata().specs.at(table.metadata().specId).empty()};
  WriteLayout layout = unsorted;
  for (const SortField& key : table.metadata().sortOrders.at(table.metadata().sortOrderId)) {
    const auto field = std::ranges::find(table.fields(), key.sourceId, &Field::id);
    // A file need not be sorted, as long as it does not claim to be.
    if (!key.isIdentity || field == table.fields().end()) return unsorted;
    layout.sortedBy.push_back({static_cast<int32_t>(field - table.fields().begin()), key.descending, key.nullsFirst});
  }
  return layout;
}

std::unique_ptr<TableSink> makeSink(std::shared_ptr<const TableVersion> table, WriteKind kind, bool measures,
                                    std::shared_ptr<WaitingRows> waiting, NewFiles& files) {
  return std::make_unique<Sink>(std::move(table), kind, measures, std::move(waiting), files);
}

std::unique_ptr<TableSink> makeMeasuringSink(std::shared_ptr<const TableVersion> table, std::vector<int32_t> columns) {
  return std::make_unique<MeasuringSink>(std::move(table), std::move(columns));
}

}  // namespace skua::iceberg
