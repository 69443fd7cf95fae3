#pragma once

#include "connectors/iceberg/catalog/catalog.h"
#include "connectors/iceberg/options.h"
#include "connectors/iceberg/partition_writers.h"
#include "connectors/iceberg/scan.h"

namespace skua::iceberg {

/// What a TableHandle's version says. Its name is that of the table itself, also for a metadata table.
struct Reading {
  /// Of the table's own rows, when empty.
  std::string metadataTable;
  std::optional<std::pair<int64_t, int32_t>> snapshotAndSchema;
  std::optional<int64_t> smallFileBytes;
  /// Set to read the changes since this snapshot.
  std::optional<int64_t> changesSince;

  bool isOfOwnRows() const { return metadataTable.empty() && !changesSince; }
  std::string toText() const;
  static Reading of(const TableHandle& table);
};

class IcebergTransaction final : public Transaction {
 public:
  IcebergTransaction(Catalog& catalog, const storage::FileSystem& files, storage::Cache& cache, const Options& options,
                     const Session& session)
      : catalog_(catalog),
        files_(files),
        cache_(cache),
        options_(options),
        session_(session),
        seen_(session.transaction->partOf<Seen>(&catalog)) {}

  // reading.cpp
  std::vector<std::string> listSchemas() override { return catalog_.namespaces(); }
  bool schemaExists(const std::string& schema) override { return catalog_.namespaceProperties(schema).has_value(); }
  std::vector<std::string> listTables(const std::string& schema) override {
    return catalog_.list(EntryKind::Table, schema);
  }
  std::vector<std::string> listViews(const std::string& schema) override {
    return catalog_.list(EntryKind::View, schema);
  }
  std::optional<Table> findTable(const TableName& name) override;
  std::optional<View> findView(const TableName& name) override;
  Table pastTable(const TableHandle& table, const PastVersion& version) override;
  TableStatistics statistics(const TableHandle& table) override;
  Properties tableProperties(const TableHandle& table) override;
  Properties schemaProperties(const std::string& schema) override;
  std::unique_ptr<SplitSource> splits(const ScanRequest& request) override;
  std::unique_ptr<SplitSource> readAhead(const ScanRequest& request, std::unique_ptr<SplitSource> listed) override;
  std::unique_ptr<SplitReader> reader(const ScanRequest& request) override;

  // changing.cpp
  void createSchema(const std::string& schema, const Properties& properties) override;
  void renameSchema(const std::string& from, const std::string& to) override;
  void dropSchema(const std::string& schema, bool cascade) override;
  void createTable(const TableDefinition& definition) override { finishWrite({.created = definition}, {}); }
  void dropTable(const TableHandle& table) override;
  Type storedType(const Type& type, const Properties& properties) override;
  void alterTable(const TableHandle& table, const TableChange& change) override;
  void truncateTable(const TableHandle& table) override;
  void rename(const TableName& from, const TableName& to) override;
  void saveView(const TableName& name, const View& view, bool replace) override;
  void dropView(const TableName& name) override;
  WriteLayout writeLayout(const WriteTarget& target) override;
  std::unique_ptr<TableSink> sink(const WriteTarget& target) override;
  Metrics finishWrite(const WriteTarget& target, std::span<const std::string> fragments) override;

  // handover.cpp
  bool workersCanRead(const TableHandle& table) override;
  bool workersCanWrite(const WriteTarget& /*target*/) override { return true; }
  std::string handOver(std::span<const TableName> read) override;
  void takeOver(std::string_view handedOver) override;
  void keepWritten() override;
  void discardWritten() override;

  // procedures.cpp
  std::vector<Procedure> procedures() override;
  void call(const Procedure& procedure, const Properties& arguments) override;
  std::vector<Procedure> tableFunctions() override;
  Table callTableFunction(const Procedure& function, const Properties& arguments) override;
  std::vector<Procedure> tableProcedures() override;
  Metrics execute(const TableHandle& table, const Procedure& procedure, const Properties& arguments) override;
  TableHandle rowsToRewrite(const TableHandle& table, const Properties& arguments) override;

 private:
  using TablePtr = std::shared_ptr<const TableVersion>;
  struct Write {
    TablePtr base;
    Updates definition;
    /// The table as its new files are to be.
    TablePtr defined;
    std::unique_ptr<NewFiles> files;
    std::shared_ptr<WaitingRows> waiting;

    void startAfresh() {
      files = std::make_unique<NewFiles>(defined->files());
      waiting = std::make_shared<WaitingRows>();
    }
  };

  struct Seen {
    std::mutex mutex;
    std::map<TableName, TablePtr> tables;
    std::map<TableName, std::optional<View>> views;
  };

  /// The catalog is asked once for each table, so a transaction sees one version however often it names it.
  TablePtr find(const TableName& name);
  TablePtr require(const TableName& name);
  TablePtr versionOf(const TableHandle& table);
  /// Fails for a metadata table.
  TablePtr changeable(const TableHandle& table);
  Table describe(const TableName& name, const Reading& reading);
  Scan scanOf(const ScanRequest& request);
  Write& writeTo(const WriteTarget& target);
  void registerTable(const TableName& name, const Properties& arguments);
  int64_t retentionLimit(const Properties& arguments, std::string_view minimum) const;

  Catalog& catalog_;
  const storage::FileSystem& files_;
  storage::Cache& cache_;
  const Options& options_;
  const Session& session_;
  const std::shared_ptr<Seen> seen_;
  std::recursive_mutex mutex_;
  std::multimap<TableName, ScanRequest> reads_;
  std::map<TableName, Write> writes_;
};

}  // namespace skua::iceberg
