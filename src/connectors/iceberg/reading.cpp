// The part of a transaction that finds, describes and scans tables.

#include <absl/strings/str_split.h>

#include "connectors/iceberg/definitions.h"
#include "connectors/iceberg/metadata_tables.h"
#include "connectors/iceberg/sink.h"
#include "connectors/iceberg/table_changes.h"
#include "connectors/iceberg/transaction.h"
#include "connectors/iceberg/views.h"
#include "connectors/scanning.h"

namespace skua::iceberg {
namespace {

using enum ErrorCode;

void checkIsFiltered(const TableVersion& table, const ScanRequest& request) {
  std::set<std::string> names;
  for (const PartitionField& field : table.metadata().specs.at(table.metadata().specId)) {
    const std::vector<const Field*> path = pathTo(table.fields(), field.sourceId);
    if (path.empty() || field.transform == Transform::Opaque) continue;
    if (std::ranges::contains(request.filtered, path[0] - table.fields().data())) return;
    names.insert(path[0]->name);
  }
  if (names.empty()) return;
  fail(QUERY_REJECTED, "Filter required for {}.{} on at least one of the partition columns: {}",
       request.table.name.schema, request.table.name.table, fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace

std::string Reading::toText() const {
  nlohmann::json members = nlohmann::json::object();
  if (!metadataTable.empty()) members["metadata"] = metadataTable;
  if (snapshotAndSchema) members["at"] = *snapshotAndSchema;
  if (smallFileBytes) members["small"] = *smallFileBytes;
  if (changesSince) members["since"] = *changesSince;
  return members.empty() ? "" : members.dump();
}

Reading Reading::of(const TableHandle& table) {
  if (table.version.empty()) return {};
  const nlohmann::json members = nlohmann::json::parse(table.version);
  Reading reading{members.value("metadata", "")};
  if (members.contains("at")) reading.snapshotAndSchema = members["at"].get<std::pair<int64_t, int32_t>>();
  if (members.contains("small")) reading.smallFileBytes = members["small"].get<int64_t>();
  if (members.contains("since")) reading.changesSince = members["since"].get<int64_t>();
  return reading;
}

IcebergTransaction::TablePtr IcebergTransaction::find(const TableName& name) {
  const std::scoped_lock lock(seen_->mutex);
  if (const auto known = seen_->tables.find(name); known != seen_->tables.end()) return known->second;
  std::optional<TableVersion> table = catalog_.load(name);
  return seen_->tables[name] = table ? std::make_shared<const TableVersion>(*std::move(table)) : nullptr;
}

IcebergTransaction::TablePtr IcebergTransaction::require(const TableName& name) {
  if (TablePtr table = find(name)) return table;
  fail(TABLE_NOT_FOUND, "Table '{}.{}' not found", name.schema, name.table);
}

IcebergTransaction::TablePtr IcebergTransaction::versionOf(const TableHandle& table) {
  const auto at = Reading::of(table).snapshotAndSchema;
  return at ? std::make_shared<const TableVersion>(require(table.name)->at(at->first, at->second))
            : require(table.name);
}

Table IcebergTransaction::describe(const TableName& name, const Reading& reading) {
  const TableHandle handle{name, reading.toText()};
  const TablePtr table = versionOf(handle);
  if (!reading.metadataTable.empty()) return {handle, metadataColumns(*table, reading.metadataTable)};
  if (reading.changesSince) return {handle, changeColumns(*table, *reading.changesSince)};
  return {handle, table->columns(), std::string(table->metadata().property("comment", "")), rowIdentityOf(*table)};
}

std::optional<Table> IcebergTransaction::findTable(const TableName& name) {
  if (const size_t mark = name.table.rfind('$');
      mark != std::string::npos && mark > 0 && isMetadataTable(name.table.substr(mark + 1))) {
    const TableName owner{name.catalog, name.schema, name.table.substr(0, mark)};
    if (find(owner)) return describe(owner, {name.table.substr(mark + 1)});
  }
  return find(name) ? std::optional(describe(name, {})) : std::nullopt;
}

std::optional<View> IcebergTransaction::findView(const TableName& name) {
  const std::scoped_lock lock(seen_->mutex);
  if (const auto known = seen_->views.find(name); known != seen_->views.end()) return known->second;
  return seen_->views[name] = loadView(catalog_, name);
}

Table IcebergTransaction::pastTable(const TableHandle& table, const PastVersion& version) {
  const TableMetadata& metadata = require(table.name)->metadata();
  const Snapshot* snapshot = nullptr;
  bool isBranch = false;
  if (version.version.isString()) {
    const auto reference = metadata.references.find(version.version.string());
    if (reference != metadata.references.end()) snapshot = metadata.findSnapshot(reference->second.snapshotId);
    if (snapshot == nullptr)
      fail(INVALID_ARGUMENTS, "Cannot find snapshot with reference name: {}", version.version.string());
    isBranch = reference->second.isBranch;
  } else if (!version.version.isNull()) {
    snapshot = metadata.findSnapshot(version.version.int64());
    if (snapshot == nullptr) fail(INVALID_ARGUMENTS, "Iceberg snapshot ID does not exist: {}", version.version.int64());
  } else if (snapshot = metadata.snapshotAt(version.micros / 1000); snapshot == nullptr) {
    fail(INVALID_ARGUMENTS, "Table '{}' has no version at or before {}", table.name,
         formatValue(Type::timestampTz(6), Value(version.micros)));
  }
  Reading reading = Reading::of(table);
  reading.snapshotAndSchema = {snapshot->id,
                               isBranch ? metadata.schemaId : snapshot->schemaId.value_or(metadata.schemaId)};
  return describe(table.name, reading);
}

TableStatistics IcebergTransaction::statistics(const TableHandle& table) {
  if (!Reading::of(table).isOfOwnRows() || !options_.isOn(session_, kUsesStatistics)) return {};
  return versionOf(table)->statistics();
}

Properties IcebergTransaction::tableProperties(const TableHandle& table) {
  return propertiesOf(versionOf(table)->metadata());
}

Properties IcebergTransaction::schemaProperties(const std::string& schema) {
  TextMap stored = catalog_.namespaceProperties(schema).value_or(TextMap());
  return stored.contains("location") ? Properties{{"location", {TypeId::Varchar, Value(stored["location"])}}}
                                     : Properties();
}

Scan IcebergTransaction::scanOf(const ScanRequest& request) {
  return {versionOf(request.table), request, session_.settings.dataCacheEnabled,
          Reading::of(request.table).smallFileBytes};
}

std::unique_ptr<SplitSource> IcebergTransaction::splits(const ScanRequest& request) {
  const Reading reading = Reading::of(request.table);
  if (!reading.metadataTable.empty()) return std::make_unique<EvenSplits>(1, 1);
  const Scan scan = scanOf(request);
  if (reading.changesSince) return std::make_unique<EvenSplits>(countChanges(*scan.table, *reading.changesSince), 1);
  if (!reading.smallFileBytes && options_.isOn(session_, kNeedsPartitionFilter)) checkIsFiltered(*scan.table, request);
  const std::scoped_lock lock(mutex_);
  if (!reading.snapshotAndSchema) reads_.emplace(request.table.name, request);
  return makeSplitSource(scan);
}

std::unique_ptr<SplitSource> IcebergTransaction::readAhead(const ScanRequest& request,
                                                           std::unique_ptr<SplitSource> listed) {
  if (!Reading::of(request.table).isOfOwnRows() || !require(request.table.name)->isRemote()) return listed;
  return iceberg::readAhead(scanOf(request), std::move(listed));
}

std::unique_ptr<SplitReader> IcebergTransaction::reader(const ScanRequest& request) {
  const Reading reading = Reading::of(request.table);
  if (!reading.metadataTable.empty())
    return makeMetadataReader(versionOf(request.table), reading.metadataTable, request.columns);
  return reading.changesSince ? makeChangeReader(scanOf(request), *reading.changesSince)
                              : makeSplitReader(scanOf(request));
}

}  // namespace skua::iceberg
