#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spi/scan.h"
#include "spi/session.h"
#include "spi/table.h"
#include "vector/batch.h"

namespace skua {

/// What becomes of a row of a WriteKind::Change.
enum class RowAction : uint8_t { Insert, Delete, Update };

/// A sink's rows have every column that is not hidden, in the table's order and types.
enum class WriteKind : uint8_t {
  Append,
  /// Table::rowIdentity and a RowAction follow. Acting twice on one row is MERGE_TARGET_ROW_MULTIPLE_MATCHES.
  Change,
  /// Table::rowIdentity follows. The rows are stored anew, unchanged, and a file's rows all come or none do.
  Rewrite,
  /// The rows are only measured.
  Analyze,
  /// No rows come. The one column of WriteTarget::columns becomes NOT NULL, if the table still is as it was read.
  RequireValues,
};

/// Where a statement puts its rows. Exactly one of the first two is set.
struct WriteTarget {
  std::optional<TableHandle> existing;
  std::optional<TableDefinition> created;
  WriteKind kind = WriteKind::Append;
  /// For the last two kinds, whose sinks get only these.
  std::vector<int32_t> columns;

  const TableName& name() const { return existing ? existing->name : created.value().name; }
  void fields(this auto& self, auto&& visit) {
    visit("existing", self.existing), visit("created", self.created), visit("kind", self.kind),
        visit("columns", self.columns);
  }
};

/// How a sink wants its rows. The planner adds the operators, so writes need no memory management of their own.
struct WriteLayout {
  struct Key {
    int32_t position = 0;
    bool descending = false;
    bool nullsFirst = false;
  };
  std::vector<Key> sortedBy;
  /// As TableSink::isPartitioned.
  bool isPartitioned = false;
};

/// Takes the rows of one driver. Nothing is visible until Transaction::finishWrite.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual void append(const Batch& batch) = 0;
  /// Says what was written, for finishWrite.
  virtual std::string finish() = 0;

  /// The memory that it needs for the rows that `shed` would write out, at some cost to the table's layout.
  virtual int64_t heldBytes() const { return 0; }
  virtual void shed() {}
  /// Whether it is better served by getting each partition's rows together.
  virtual bool isPartitioned() const { return false; }
  /// A bigint for each row, the same within a partition and on every node.
  virtual Vector partitionHashes(const Batch& /*batch*/) const { SKUA_UNREACHABLE(); }
};

struct Procedure {
  struct Parameter {
    std::string name;
    Type type;
    bool required = true;
  };
  std::string schema;
  std::string name;
  std::vector<Parameter> parameters;
  /// Of ALTER TABLE EXECUTE: it names rows, which the engine then gives to a WriteKind::Rewrite.
  bool rewritesRows = false;
};

/// What a table's procedure reports, by name.
using Metrics = std::vector<std::pair<std::string, int64_t>>;

/// A session property that is set as `catalog.name`.
struct CatalogSetting {
  std::string_view name;
  TypeId type;
  std::string defaultValue;
  std::string_view description;
  /// Null for one of Trino's that has no effect here.
  bool (*accepts)(std::string_view value) = nullptr;
};

/// What a `WITH (...)` may set.
struct PropertyDescription {
  enum class Of : uint8_t { Schema, Table, Analyze };
  Of of;
  std::string_view name;
  Type type;
  std::string_view description;
  std::string defaultValue;
};

/// One user's view of one catalog, for one statement. It is made for a Session, so every call carries that identity
/// and its credentials. It sees one version of each table, and keeps that in Session::transaction for the statements
/// that follow. Thread-safe. Names arrive in lower case.
/// Calls may block, except those on what `readAhead` and `reader` return. What is not overridden fails as
/// NOT_SUPPORTED.
class Transaction {
 public:
  virtual ~Transaction() = default;

  virtual std::vector<std::string> listSchemas() = 0;
  virtual bool schemaExists(const std::string& schema);
  virtual std::vector<std::string> listTables(const std::string& schema) = 0;
  virtual std::optional<Table> findTable(const TableName& name) = 0;
  virtual Table pastTable(const TableHandle& table, const PastVersion& version);
  virtual TableStatistics statistics(const TableHandle& table);
  /// What a CREATE would say to make one like it.
  virtual Properties tableProperties(const TableHandle& table);
  virtual Properties schemaProperties(const std::string& schema);
  /// listTables leaves views out.
  virtual std::vector<std::string> listViews(const std::string& schema);
  virtual std::optional<View> findView(const TableName& name);

  /// These three are called on drivers' threads, so they leave slow work to the objects that they return.
  virtual std::unique_ptr<SplitSource> splits(const ScanRequest& request) = 0;
  /// Stands between the drivers of this node and a list of splits, which may be made on another.
  virtual std::unique_ptr<SplitSource> readAhead(const ScanRequest& request, std::unique_ptr<SplitSource> listed);
  virtual std::unique_ptr<SplitReader> reader(const ScanRequest& request) = 0;

  virtual void createSchema(const std::string& schema, const Properties& properties);
  virtual void dropSchema(const std::string& schema, bool cascade);
  virtual void renameSchema(const std::string& from, const std::string& to);
  virtual void createTable(const TableDefinition& definition);
  virtual void dropTable(const TableHandle& table);
  /// The type that a column declared as `type` gets, in a table with these properties.
  virtual Type storedType(const Type& type, const Properties& properties);
  virtual void alterTable(const TableHandle& table, const TableChange& change);
  virtual void truncateTable(const TableHandle& table);
  /// Of a table or a view, within this catalog.
  virtual void rename(const TableName& from, const TableName& to);
  virtual void saveView(const TableName& name, const View& view, bool replace);
  virtual void dropView(const TableName& name);

  virtual WriteLayout writeLayout(const WriteTarget& target);
  virtual std::unique_ptr<TableSink> sink(const WriteTarget& target);
  /// Publishes what the sinks wrote, all at once, and creates the table if it is new.
  virtual Metrics finishWrite(const WriteTarget& target, std::span<const std::string> fragments);

  /// Whether workers can run a table's readers, or a target's sinks. The coordinator still lists the splits, from a
  /// source that never says Blocked, and finishes the write.
  virtual bool workersCanRead(const TableHandle& /*table*/) { return false; }
  virtual bool workersCanWrite(const WriteTarget& /*target*/) { return false; }
  /// What a worker's transaction must be told in order to see these tables, and the write, as this one does.
  virtual std::string handOver(std::span<const TableName> /*read*/) { return {}; }
  virtual void takeOver(std::string_view /*handedOver*/) {}
  /// On a worker: what the sinks wrote now belongs to the coordinator, and must outlast this transaction.
  virtual void keepWritten() {}
  /// Before a retry: no sink so far counts.
  virtual void discardWritten() {}

  virtual std::vector<Procedure> procedures();
  /// The arguments are by parameter name, with the parameters' types.
  virtual void call(const Procedure& procedure, const Properties& arguments);
  virtual std::vector<Procedure> tableFunctions();
  virtual Table callTableFunction(const Procedure& function, const Properties& arguments);
  virtual std::vector<Procedure> tableProcedures();
  virtual Metrics execute(const TableHandle& table, const Procedure& procedure, const Properties& arguments);
  /// The part of the table that a procedure which rewrites rows wants.
  virtual TableHandle rowsToRewrite(const TableHandle& table, const Properties& arguments);
};

/// One catalog: a kind of data source with its settings. Thread-safe.
class Connector {
 public:
  virtual ~Connector() = default;
  /// As `connector.name` has it; empty for a catalog that failed to load.
  virtual std::string_view name() const = 0;
  /// The session outlives the transaction.
  virtual std::unique_ptr<Transaction> begin(const Session& session) = 0;
  virtual std::span<const CatalogSetting> settings() const { return {}; }
  virtual std::vector<PropertyDescription> properties() const { return {}; }
};

}  // namespace skua
