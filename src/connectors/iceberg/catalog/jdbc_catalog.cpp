#include "connectors/iceberg/catalog/jdbc_catalog.h"

#include <absl/cleanup/cleanup.h>

#include "base/random.h"
#include "connectors/iceberg/maintenance.h"
#include "types/identifier_text.h"

namespace skua::iceberg {
namespace {

constexpr const char* kCreateTables[] = {
    R"(CREATE TABLE IF NOT EXISTS iceberg_tables (
    catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
    metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
    PRIMARY KEY (catalog_name, table_namespace, table_name)))",
    R"(CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
    catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL,
    property_value VARCHAR(1000), PRIMARY KEY (catalog_name, namespace, property_key)))"};

const std::string kTablesOfSpace = " iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2";
const std::string kWhereNamed = " WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3";
const std::string kPropertiesOfSpace = " iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2";

/// Moves the current file to the log, and returns the files that fall off its end and are to be deleted.
std::vector<std::string> extendLog(nlohmann::json& root, const TableVersion& current) {
  const TableMetadata& table = current.metadata();
  nlohmann::json& log = root["metadata-log"];
  log.push_back({{"timestamp-ms", table.updatedMillis}, {"metadata-file", current.metadataLocation()}});
  std::vector<std::string> dropped;
  while (std::ssize(log) > std::max<int64_t>(table.integerProperty("write.metadata.previous-versions-max", 100), 1)) {
    dropped.push_back(log[0]["metadata-file"]);
    log.erase(0);
  }
  if (!table.booleanProperty("write.metadata.delete-after-commit.enabled", false)) dropped.clear();
  return dropped;
}

class JdbcCatalog final : public Catalog {
 public:
  JdbcCatalog(std::unique_ptr<Database> database, std::string name, std::string warehouse, storage::FileSystem files,
              storage::Cache& cache)
      : database_(std::move(database)),
        name_(std::move(name)),
        warehouse_(std::move(warehouse)),
        files_(std::move(files)),
        cache_(cache) {}

  std::vector<std::string> namespaces() override {
    return run(
        "SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1 "
        "UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1");
  }

  std::optional<TextMap> namespaceProperties(const std::string& name) override {
    const auto cells = run("SELECT property_key, coalesce(property_value, '') FROM" + kPropertiesOfSpace, {name});
    if (cells.empty() && !hasEntries(name)) return std::nullopt;
    TextMap properties;
    for (size_t i = 0; i < cells.size(); i += 2) properties[cells[i]] = cells[i + 1];
    return properties;
  }

  bool createNamespace(const std::string& name, const TextMap& properties) override {
    return inTransaction([&] {
      if (namespaceProperties(name)) return false;
      // A namespace exists by having a row; this is the one that other implementations write.
      TextMap rows = properties;
      rows.emplace("exists", "true");
      return std::ranges::all_of(rows, [&](const auto& row) {
        return changes(
            "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) "
            "VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            {name, row.first, row.second});
      });
    });
  }

  bool renameNamespace(const std::string& from, const std::string& to) override {
    return inTransaction([&] {
      if (!namespaceProperties(from) || namespaceProperties(to)) return false;
      run("UPDATE iceberg_namespace_properties SET namespace = $3 WHERE catalog_name = $1 AND namespace = $2",
          {from, to});
      run("UPDATE iceberg_tables SET table_namespace = $3 WHERE catalog_name = $1 AND table_namespace = $2",
          {from, to});
      return true;
    });
  }

  bool dropNamespace(const std::string& name) override {
    return inTransaction([&] {
      if (hasEntries(name)) fail(ErrorCode::SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '{}'", name);
      return changes("DELETE FROM" + kPropertiesOfSpace, {name});
    });
  }

  std::vector<std::string> list(EntryKind kind, const std::string& space) override {
    return run("SELECT table_name FROM" + kTablesOfSpace + isOf(kind) + " ORDER BY 1", {space});
  }

  bool rename(EntryKind kind, const TableName& from, const TableName& to) override {
    return inTransaction([&] {
      requireNamespace(to.schema);
      return run("SELECT 1 FROM iceberg_tables" + kWhereNamed, {to.schema, to.table}).empty() &&
             changes("UPDATE iceberg_tables SET table_namespace = $4, table_name = $5" + kWhereNamed + isOf(kind),
                     {from.schema, from.table, to.schema, to.table});
    });
  }

  bool remove(EntryKind kind, const TableName& name) override {
    return inTransaction(
        [&] { return changes("DELETE FROM iceberg_tables" + kWhereNamed + isOf(kind), {name.schema, name.table}); });
  }

  std::optional<TableVersion> load(const TableName& name) override {
    return locationOf(EntryKind::Table, name).transform([&](std::string location) {
      return TableVersion(files_, cache_, std::move(location));
    });
  }

  storage::FileSystem filesOf(const std::string& /*grant*/) override { return files_; }

  TableVersion stage(const TableName& name, const Fields& /*columns*/, std::optional<std::string> location) override {
    return {files_, cache_, blankMetadata(formatUuid(randomUuid()), location ? *location : newLocation(name))};
  }

  bool commit(const TableName& name, const TableVersion& current, const Updates& updates, NewFiles& files) override {
    nlohmann::json root = updates.applyTo(current.metadata(), nowMillis());
    const std::vector<std::string> obsolete = current.isBlank() ? std::vector<std::string>() : extendLog(root, current);
    const std::string previous = std::filesystem::path(current.metadataLocation()).filename();
    const std::string location = newMetadataLocation(
        current.metadata(), fmt::format("{:05}-", versionNumberOf(previous).value_or(-1) + 1), ".metadata.json");
    files.add(location, root.dump());
    files.store();
    rememberMetadata(files_, cache_, location, std::move(root));
    if (!point(EntryKind::Table, name, current.metadataLocation(), location)) return false;
    removeFiles(files_, obsolete);
    return true;
  }

  bool registerTable(const TableName& name, const std::string& metadataLocation) override {
    return point(EntryKind::Table, name, "", metadataLocation);
  }

  bool drop(const TableName& name, const TableVersion& table) override {
    if (!remove(EntryKind::Table, name)) return false;
    deleteTableFiles(table);
    return true;
  }

  std::optional<StoredView> loadView(const TableName& name) override {
    return locationOf(EntryKind::View, name).transform([&](const std::string& location) {
      return storage::namingFile(ErrorCode::ICEBERG_INVALID_METADATA, location, [&] {
        return StoredView{location, parseMetadataFile(files_.readAll(files_.find(location)))};
      });
    });
  }

  bool saveView(const TableName& name, const StoredView* earlier, nlohmann::json metadata) override {
    if (earlier == nullptr) metadata["location"] = newLocation(name);
    const std::string location =
        fmt::format("{}/metadata/{:05}-{}.metadata.json", metadata["location"].get<std::string>(),
                    metadata["current-version-id"].get<int>(), formatUuid(randomUuid()));
    NewFiles files(files_);
    files.add(location, metadata.dump());
    files.store();
    files.keep();
    return point(EntryKind::View, name, earlier == nullptr ? "" : earlier->metadataLocation, location);
  }

 private:
  static std::string spellingOf(EntryKind kind) { return kind == EntryKind::Table ? "'TABLE'" : "'VIEW'"; }

  std::string isOf(EntryKind kind) {
    return fmt::format(" AND {} = {}", hasViews() ? "coalesce(iceberg_type, 'TABLE')" : "'TABLE'", spellingOf(kind));
  }

  std::optional<std::string> locationOf(EntryKind kind, const TableName& name) {
    std::vector<std::string> rows =
        run("SELECT metadata_location FROM iceberg_tables" + kWhereNamed + isOf(kind), {name.schema, name.table});
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }

  std::string newLocation(const TableName& name) {
    TextMap properties = namespaceProperties(name.schema).value_or(TextMap());
    return newFolder(properties.try_emplace("location", warehouse_ + "/" + folderName(name.schema)).first->second,
                     name.table);
  }

  /// Takes effect only if the name still has the metadata `from`, or is free and that is empty.
  bool point(EntryKind kind, const TableName& name, const std::string& from, const std::string& to) {
    return inTransaction([&] {
      if (!from.empty()) {
        return changes("UPDATE iceberg_tables SET previous_metadata_location = $4, metadata_location = $5" +
                           kWhereNamed + " AND metadata_location = $4",
                       {name.schema, name.table, from, to});
      }
      requireNamespace(name.schema);
      if (kind == EntryKind::View && !hasViews())
        fail(ErrorCode::NOT_SUPPORTED, "The catalog has the layout V0, which cannot hold views");
      return changes(fmt::format("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                                 "metadata_location{}) VALUES ($1, $2, $3, $4{}) ON CONFLICT DO NOTHING",
                                 hasViews() ? ", iceberg_type" : "", hasViews() ? ", " + spellingOf(kind) : ""),
                     {name.schema, name.table, to});
    });
  }

  bool hasEntries(const std::string& space) {
    return !run("SELECT 1 FROM" + kTablesOfSpace + " LIMIT 1", {space}).empty();
  }

  void requireNamespace(const std::string& name) {
    if (!namespaceProperties(name)) fail(ErrorCode::SCHEMA_NOT_FOUND, "Schema '{}' does not exist", name);
  }

  bool changes(const std::string& sql, std::vector<std::string> arguments) {
    return !run(sql + " RETURNING 1", std::move(arguments)).empty();
  }

  bool inTransaction(absl::FunctionRef<bool()> change) {
    const std::scoped_lock lock(mutex_);
    hasViews();
    database_->begin();
    absl::Cleanup undo = [&] { database_->rollBack(); };
    if (!change()) return false;
    try {
      run("COMMIT");
    } catch (const Error& error) {
      throw UnknownOutcome(error.message());
    }
    std::move(undo).Cancel();
    return true;
  }

  /// Makes the tables at the first call. The first version of their layout, which other tools still create, has no
  /// views.
  bool hasViews() {
    const std::scoped_lock lock(mutex_);
    if (hasViews_) return *hasViews_;
    const auto works = [&](const char* sql) {
      try {
        return database_->run(sql, {}).empty();
      } catch (const Error&) {
        return false;
      }
    };
    // A user who only reads may not create, even what exists.
    if (!works("SELECT 1 FROM iceberg_tables, iceberg_namespace_properties LIMIT 0")) {
      for (const char* sql : kCreateTables) database_->run(sql, {});
    }
    return hasViews_.emplace(works("SELECT iceberg_type FROM iceberg_tables LIMIT 0"));
  }

  /// $1 is the catalog's name, and the arguments follow it.
  std::vector<std::string> run(const std::string& sql, std::vector<std::string> arguments = {}) {
    const std::scoped_lock lock(mutex_);
    hasViews();
    arguments.insert(arguments.begin(), name_);
    return database_->run(sql, arguments);
  }

  const std::unique_ptr<Database> database_;
  const std::string name_;
  const std::string warehouse_;
  const storage::FileSystem files_;
  storage::Cache& cache_;
  std::recursive_mutex mutex_;
  std::optional<bool> hasViews_;
};

}  // namespace

std::unique_ptr<Catalog> makeJdbcCatalog(std::unique_ptr<Database> database, std::string name, std::string warehouse,
                                         storage::FileSystem files, storage::Cache& cache) {
  return std::make_unique<JdbcCatalog>(std::move(database), std::move(name), std::move(warehouse), std::move(files),
                                       cache);
}

}  // namespace skua::iceberg
