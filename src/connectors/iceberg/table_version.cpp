#include "connectors/iceberg/table_version.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/blocking.h"
#include "base/lower_case.h"
#include "connectors/iceberg/metadata_updates.h"
#include "connectors/iceberg/pruning.h"
#include "storage/file_error.h"

namespace skua::iceberg {
namespace {

using storage::badFile;
using storage::FileVersion;
using storage::namingFile;

constexpr ErrorCode kInvalid = ErrorCode::ICEBERG_INVALID_METADATA;

constexpr int64_t kBytesPerJsonByte = 8;

FileVersion findMetadataFile(const storage::FileSystem& files, storage::Cache& cache, const std::string& location,
                             std::optional<int64_t> size = std::nullopt) {
  return namingFile(ErrorCode::ICEBERG_MISSING_METADATA, location, [&] {
    if (size || !storage::FileSystem::isRemote(location)) return files.find(location, size);
    return *cache.getOrLoad<FileVersion>({"size:" + files.find(location, 0).identity()},
                                         [&] { return std::make_shared<const FileVersion>(files.find(location)); });
  });
}

size_t bytesOf(const Manifest& manifest) {
  size_t bytes = 0;
  for (const ContentFile& file : manifest.files) {
    bytes += sizeof(file) + file.location.size() + file.partition.size() * sizeof(EncodedValue) +
             file.metrics.capacity() * sizeof(ColumnMetrics);
  }
  return bytes;
}

std::shared_ptr<const Manifest> loadManifest(const storage::FileSystem& files, storage::Cache& cache,
                                             const ManifestFile& listed) {
  const FileVersion file = findMetadataFile(files, cache, listed.location, listed.length);
  return namingFile(kInvalid, listed.location, [&] {
    // Cut between two blocks, an Avro file would still parse.
    if (file.size < listed.length) badFile("it has {} bytes of {}; it is truncated", file.size, *listed.length);
    const std::string key = fmt::format("manifest:{}:{}:{}:{}:{}", listed.specId, listed.sequenceNumber,
                                        listed.snapshotId.value_or(0), listed.firstRowId.value_or(-1), file.identity());
    return cache.getOrLoad<Manifest>({key}, [&] {
      Manifest manifest = parseManifest(files.readAll(file));
      inherit(manifest, listed);
      const size_t bytes = bytesOf(manifest);
      return storage::withCharge(std::move(manifest), bytes);
    });
  });
}

/// Sums up one column over all files.
struct ColumnSummary {
  double nulls = 0;
  Domain::Range bounds;
  bool hasAllBounds = true;

  void add(const Field& field, const ContentFile& file) {
    const ColumnMetrics* metrics = file.findMetrics(field.id);
    if (metrics != nullptr) nulls += static_cast<double>(metrics->nullCount.value_or(0));
    if (!hasAllBounds || (metrics != nullptr && metrics->nullCount == file.recordCount)) return;
    auto [low, high] = metrics == nullptr ? Domain::Range() : boundsOf(field.type, metrics->lower, metrics->upper);
    hasAllBounds = !low.isNull();
    if (!hasAllBounds || bounds.low.isNull() || low < bounds.low) bounds.low = std::move(low);
    if (!hasAllBounds || bounds.high.isNull() || high > bounds.high) bounds.high = std::move(high);
  }
};

}  // namespace

TableVersion::TableVersion(storage::FileSystem files, storage::Cache& cache, std::string metadataLocation)
    : files_(std::move(files)), cache_(cache), metadataLocation_(std::move(metadataLocation)), isFromFile_(true) {
  const FileVersion file = findMetadataFile(files_, cache_, metadataLocation_);
  identity_ = file.identity();
  metadata_ = cache_.getOrLoad<TableMetadata>({"metadata:" + identity_}, [&] {
    return namingFile(kInvalid, metadataLocation_, [&] {
      return storage::withCharge(parseTableMetadata(files_.readAll(file)), file.size * kBytesPerJsonByte);
    });
  });
  snapshot_ = metadata_->currentSnapshot();
  schemaId_ = metadata_->schemaId;
}

TableVersion::TableVersion(storage::FileSystem files, storage::Cache& cache, std::string metadataLocation,
                           storage::Json metadata)
    : files_(std::move(files)), cache_(cache), metadataLocation_(std::move(metadataLocation)) {
  const std::string text = metadata.raw().dump();
  identity_ = fmt::format("{}:{}", absl::HashOf(text), metadataLocation_);
  metadata_ = cache_.getOrLoad<TableMetadata>({"metadata:" + identity_}, [&] {
    return storage::withCharge(parseTableMetadata(text), text.size() * kBytesPerJsonByte);
  });
  snapshot_ = metadata_->currentSnapshot();
  schemaId_ = metadata_->schemaId;
}

TableVersion::TableVersion(storage::FileSystem files, storage::Cache& cache, TableMetadata metadata)
    : files_(std::move(files)),
      cache_(cache),
      identity_(std::to_string(storage::Cache::newScope())),
      metadata_(std::make_shared<const TableMetadata>(std::move(metadata))),
      snapshot_(metadata_->currentSnapshot()),
      schemaId_(metadata_->schemaId) {}

TableVersion TableVersion::at(int64_t snapshotId, int32_t schemaId) const {
  TableVersion version = *this;
  version.snapshot_ = metadata_->findSnapshot(snapshotId);
  if (metadata_->schemas.contains(schemaId)) version.schemaId_ = schemaId;
  return version;
}

TableVersion TableVersion::after(const Updates& updates) const {
  return TableVersion(files_, cache_, parseTableMetadata(storage::JsonDocument::of(updates.applyTo(*metadata_, 0))))
      .withGrant(grant_);
}

TableVersion TableVersion::withGrant(std::string grant) && {
  grant_ = std::move(grant);
  return std::move(*this);
}

std::string TableVersion::identity() const {
  return fmt::format("{}:{}:{}", snapshot_ == nullptr ? -1 : snapshot_->id, schemaId_, identity_);
}

std::shared_ptr<const std::vector<ManifestFile>> TableVersion::manifestsOf(const Snapshot& snapshot) const {
  if (!snapshot.manifestList) {
    auto manifests = std::make_shared<std::vector<ManifestFile>>();
    for (const std::string& location : snapshot.manifests) {
      ManifestFile& file = manifests->emplace_back(ManifestFile{.location = location});
      file.specId = loadManifest(files_, cache_, file)->specId.value_or(0);
    }
    return manifests;
  }
  const FileVersion file = findMetadataFile(files_, cache_, *snapshot.manifestList);
  return namingFile(kInvalid, *snapshot.manifestList, [&] {
    auto list = cache_.getOrLoad<std::vector<ManifestFile>>({"list:" + file.identity()}, [&] {
      std::vector<ManifestFile> manifests = parseManifestList(files_.readAll(file));
      const size_t bytes = manifests.size() * (sizeof(ManifestFile) + file.path.size());
      return storage::withCharge(std::move(manifests), bytes);
    });
    const auto fileCount = snapshot.summary.find("total-data-files");
    if (list->empty() && fileCount != snapshot.summary.end() && fileCount->second != "0")
      badFile("it lists no manifest, but its snapshot has data; it is truncated");
    return list;
  });
}

std::shared_ptr<const std::vector<ManifestFile>> TableVersion::manifests() const {
  return snapshot_ == nullptr ? std::make_shared<const std::vector<ManifestFile>>() : manifestsOf(*snapshot_);
}

void TableVersion::forEachFile(absl::FunctionRef<void(const ManifestFile&, const ContentFile&)> visit) const {
  const auto list = manifests();
  for (const auto& [listed, manifest] : std::views::zip(*list, loadAll([](const ManifestFile&) { return true; }))) {
    for (const ContentFile& file : manifest->files) visit(listed, file);
  }
}

std::vector<std::shared_ptr<const Manifest>> TableVersion::loadAll(
    absl::FunctionRef<bool(const ManifestFile&)> isWanted) const {
  const auto list = manifests();
  std::vector<size_t> wanted;
  for (size_t i = 0; i < list->size(); ++i) {
    if (isWanted((*list)[i])) wanted.push_back(i);
  }
  std::vector<std::shared_ptr<const Manifest>> loaded(list->size());
  const auto loadOne = [&](size_t i) { loaded[wanted[i]] = load((*list)[wanted[i]]); };
  isRemote() ? forEachAtOnce(wanted.size(), loadOne)
             : void(std::ranges::for_each(std::views::iota(0UZ, wanted.size()), loadOne));
  return loaded;
}

const PartitionSpec& TableVersion::specOf(const ManifestFile& file) const {
  const auto spec = metadata_->specs.find(file.specId);
  if (spec == metadata_->specs.end()) {
    fail(kInvalid, "Cannot read {}: the table has no partition spec {}", file.location, file.specId);
  }
  return spec->second;
}

std::shared_ptr<const Manifest> TableVersion::load(const ManifestFile& file) const {
  std::shared_ptr<const Manifest> manifest = loadManifest(files_, cache_, file);
  if (!manifest->files.empty() && manifest->files.front().partition.size() != specOf(file).size()) {
    fail(kInvalid, "Cannot read {}: its partitions do not fit partition spec {}", file.location, file.specId);
  }
  return manifest;
}

std::vector<TableColumn> TableVersion::columns() const {
  std::vector<TableColumn> columns;
  for (const Field& field : fields()) {
    columns.push_back({lowerCase(field.name), field.type, !field.isRequired, false, field.comment, field.writeDefault});
  }
  const auto hide = [&](const char* name, const Type& type) {
    columns.push_back({.name = name, .type = type, .hidden = true});
  };
  hide("$partition", TypeId::Varchar);
  hide("$file_modified_time", Type::timestampTz(3));
  hide("$path", TypeId::Varchar);
  hide("$position", TypeId::BigInt);
  if (metadata_->formatVersion < 3) return columns;
  hide("$row_id", TypeId::BigInt);
  hide("$last_updated_sequence_number", TypeId::BigInt);
  return columns;
}

TableStatistics TableVersion::statistics() const {
  return *cache_.getOrLoad<TableStatistics>({"statistics:" + identity()}, [&] {
    return storage::withCharge(computeStatistics(), fields().size() * sizeof(ColumnStatistics));
  });
}

TableStatistics TableVersion::computeStatistics() const {
  std::vector<ColumnSummary> summaries(fields().size());
  double rows = 0;
  double deleted = 0;
  forEachFile([&](const ManifestFile&, const ContentFile& file) {
    if (file.content == Content::PositionDeletes) deleted += static_cast<double>(file.recordCount);
    if (file.content != Content::Data) return;
    rows += static_cast<double>(file.recordCount);
    for (size_t i = 0; i < summaries.size(); ++i) summaries[i].add(fields()[i], file);
  });
  TableStatistics statistics{.rowCount = std::max(rows - deleted, std::min(rows, 1.0))};
  const StatisticsFile* counted = metadata_->statisticsOf(snapshot_);
  for (const auto& [field, summary] : std::views::zip(fields(), summaries)) {
    ColumnStatistics column{.nullFraction = rows > 0 ? std::clamp(summary.nulls / rows, 0.0, 1.0) : 0,
                            .min = summary.bounds.low,
                            .max = summary.bounds.high};
    if (counted != nullptr && counted->distinctCounts.contains(field.id)) {
      column.distinctCount = std::min(counted->distinctCounts.at(field.id), rows);
    }
    statistics.columns.push_back(std::move(column));
  }
  statistics.columns.resize(columns().size());
  return statistics;
}

void rememberMetadata(const storage::FileSystem& files, storage::Cache& cache, const std::string& location,
                      nlohmann::json root) {
  const FileVersion file = findMetadataFile(files, cache, location);
  cache.getOrLoad<TableMetadata>({"metadata:" + file.identity()}, [&] {
    return storage::withCharge(parseTableMetadata(storage::JsonDocument::of(std::move(root))),
                               file.size * kBytesPerJsonByte);
  });
}

std::string partitionPath(const TableMetadata& table, const ContentFile& file) {
  std::vector<std::string> steps;
  const Fields tuple = table.partitionFields(file.specId);
  for (const auto& [field, result, value] : std::views::zip(table.specs.at(file.specId), tuple, file.partition)) {
    steps.push_back(escapeForPath(field.name) + "=" +
                    escapeForPath(field.describe(result.type, decodeValue(result.type, value))));
  }
  return fmt::to_string(fmt::join(steps, "/"));
}

std::string escapeForPath(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (absl::ascii_isalnum(byte) || std::string_view("-_.*").contains(byte)) {
      escaped += byte;
    } else {
      escaped += byte == ' ' ? "+" : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
    }
  }
  return escaped;
}

std::optional<int64_t> versionNumberOf(std::string_view name) {
  if (!name.ends_with(".metadata.json") && !name.ends_with(".metadata.json.gz")) return std::nullopt;
  if (name.starts_with('v')) name.remove_prefix(1);
  int64_t number = 0;
  return absl::SimpleAtoi(name.substr(0, name.find_first_of("-.")), &number) ? std::optional(number) : std::nullopt;
}

std::string newestMetadataLocation(const storage::FileSystem& files, const std::string& metadataFolder) {
  std::vector<std::string> newest;
  int64_t highest = -1;
  for (std::string& name :
       namingFile(ErrorCode::ICEBERG_FILESYSTEM_ERROR, metadataFolder, [&] { return files.list(metadataFolder); })) {
    const std::optional<int64_t> number = versionNumberOf(name);
    if (!number || *number < highest) continue;
    if (*number > std::exchange(highest, *number)) newest.clear();
    newest.push_back(std::move(name));
  }
  if (newest.empty()) fail(kInvalid, "No versioned metadata file exists at location: {}", metadataFolder);
  if (newest.size() > 1) {
    fail(kInvalid, "More than one latest metadata file found at location: {}, latest metadata files are [{}]",
         metadataFolder, fmt::to_string(fmt::join(newest, ", ")));
  }
  return fmt::format("{}/{}", metadataFolder, newest.front());
}

}  // namespace skua::iceberg
