#pragma once

#include "connectors/iceberg/metadata_updates.h"
#include "connectors/iceberg/new_files.h"
#include "connectors/iceberg/table_version.h"

namespace skua::iceberg {

enum class EntryKind : uint8_t { Table, View };

struct StoredView {
  std::string metadataLocation;
  storage::JsonDocument metadata;
};

/// A change was sent, and may or may not have taken effect. After any other failure it has not.
class UnknownOutcome : public Error {
 public:
  explicit UnknownOutcome(std::string reason) : Error(ErrorCode::ICEBERG_CATALOG_ERROR, std::move(reason)) {}
};

/// Maps the names of tables and views to their current metadata. Every call sees every commit before it, whoever made
/// it. Thread-safe. A change returns false when it finds a name taken or missing, or another change there first.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual std::vector<std::string> namespaces() = 0;
  /// Nothing if it is missing.
  virtual std::optional<TextMap> namespaceProperties(const std::string& name) = 0;
  virtual bool createNamespace(const std::string& name, const TextMap& properties) = 0;
  virtual bool renameNamespace(const std::string& from, const std::string& to) = 0;
  /// Fails with SCHEMA_NOT_EMPTY if it holds a table or a view.
  virtual bool dropNamespace(const std::string& name) = 0;

  virtual std::vector<std::string> list(EntryKind kind, const std::string& space) = 0;
  /// Fails with SCHEMA_NOT_FOUND if the new namespace is missing.
  virtual bool rename(EntryKind kind, const TableName& from, const TableName& to) = 0;
  /// Leaves a table's files.
  virtual bool remove(EntryKind kind, const TableName& name) = 0;

  virtual std::optional<TableVersion> load(const TableName& name) = 0;
  /// The files of a table that another node has loaded.
  virtual storage::FileSystem filesOf(const std::string& grant) = 0;
  /// A blank table, with the location and the credentials that a new one gets.
  virtual TableVersion stage(const TableName& name, const Fields& columns, std::optional<std::string> location) = 0;
  /// Stores the files first. If `current` is blank, this creates the table.
  virtual bool commit(const TableName& name, const TableVersion& current, const Updates& updates, NewFiles& files) = 0;
  virtual bool registerTable(const TableName& name, const std::string& metadataLocation) = 0;
  /// Deletes its files too.
  virtual bool drop(const TableName& name, const TableVersion& table) = 0;

  virtual std::optional<StoredView> loadView(const TableName& name) = 0;
  /// The last schema and version of the metadata are new. A new view has no location yet.
  virtual bool saveView(const TableName& name, const StoredView* earlier, nlohmann::json metadata) = 0;
};

std::string folderName(std::string_view name);
/// A folder in `parent` that no table or view has had.
std::string newFolder(std::string_view parent, std::string_view name);

}  // namespace skua::iceberg
