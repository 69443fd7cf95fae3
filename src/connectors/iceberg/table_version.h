#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/iceberg/manifest.h"
#include "connectors/iceberg/table_metadata.h"
#include "spi/table.h"
#include "storage/cache.h"
#include "storage/file_system.h"

namespace skua::iceberg {

class Updates;

/// The hidden columns, which follow the fields. Tables before version 3 lack the last two.
enum class Hidden : uint8_t { Partition, ModifiedTime, Path, Position, RowId, LastUpdated };

/// A table as one metadata file describes it, at one snapshot. Each file is looked up in the file system, which checks
/// that it is allowed and unchanged, before its parsed form is taken from the cache. Thread-safe.
class TableVersion {
 public:
  TableVersion(storage::FileSystem files, storage::Cache& cache, std::string metadataLocation);
  /// With what that file holds.
  TableVersion(storage::FileSystem files, storage::Cache& cache, std::string metadataLocation, storage::Json metadata);
  /// With metadata that is in no file yet.
  TableVersion(storage::FileSystem files, storage::Cache& cache, TableMetadata metadata);
  TableVersion at(int64_t snapshotId, int32_t schemaId) const;
  /// The table as it would be.
  TableVersion after(const Updates& updates) const;
  /// Whether it is yet to be created.
  bool isBlank() const { return metadataLocation_.empty(); }
  bool isRemote() const { return storage::FileSystem::isRemote(metadata_->location); }

  /// Whether its metadata was read from that file, and not given by a catalog or made here.
  bool isFromFile() const { return isFromFile_; }
  /// What lets Catalog::filesOf reach its files on another node. It may hold secrets.
  const std::string& grant() const { return grant_; }
  TableVersion withGrant(std::string grant) &&;

  const storage::FileSystem& files() const { return files_; }
  storage::Cache& cache() const { return cache_; }
  const std::string& metadataLocation() const { return metadataLocation_; }
  const TableMetadata& metadata() const { return *metadata_; }
  /// Null if the table was never written.
  const Snapshot* snapshot() const { return snapshot_; }
  int32_t schemaId() const { return schemaId_; }
  const Fields& fields() const { return metadata_->schemas.at(schemaId_); }
  /// A cache key for what is derived from this version.
  std::string identity() const;

  std::shared_ptr<const std::vector<ManifestFile>> manifestsOf(const Snapshot& snapshot) const;
  std::shared_ptr<const std::vector<ManifestFile>> manifests() const;
  /// Every file in it has one partition value for each field of `specOf(file)`.
  std::shared_ptr<const Manifest> load(const ManifestFile& file) const;
  /// One for each of `manifests`; null where it is not wanted.
  std::vector<std::shared_ptr<const Manifest>> loadAll(absl::FunctionRef<bool(const ManifestFile&)> isWanted) const;
  const PartitionSpec& specOf(const ManifestFile& file) const;
  /// The live data files and delete files.
  void forEachFile(absl::FunctionRef<void(const ManifestFile&, const ContentFile&)> visit) const;

  std::vector<TableColumn> columns() const;
  TableStatistics statistics() const;

 private:
  TableStatistics computeStatistics() const;

  const storage::FileSystem files_;
  storage::Cache& cache_;
  const std::string metadataLocation_;
  bool isFromFile_ = false;
  std::string grant_;
  std::string identity_;
  std::shared_ptr<const TableMetadata> metadata_;
  const Snapshot* snapshot_ = nullptr;
  int32_t schemaId_ = 0;
};

/// Caches a metadata file that has just been written, so that the next statement need not parse it.
void rememberMetadata(const storage::FileSystem& files, storage::Cache& cache, const std::string& location,
                      nlohmann::json root);

/// `a=1/b_day=2020-01-02`, with the names and values escaped.
std::string partitionPath(const TableMetadata& table, const ContentFile& file);
/// Text as one step of a path.
std::string escapeForPath(std::string_view text);

/// The number in `00012-UUID.metadata.json` or `v12.metadata.json`.
std::optional<int64_t> versionNumberOf(std::string_view name);
/// Finds the metadata file with the highest version number under a table's folder.
std::string newestMetadataLocation(const storage::FileSystem& files, const std::string& metadataFolder);

}  // namespace skua::iceberg
