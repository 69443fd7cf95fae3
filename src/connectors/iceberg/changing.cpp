// The part of a transaction that changes schemas, tables and views.

#include "connectors/iceberg/definitions.h"
#include "connectors/iceberg/maintenance.h"
#include "connectors/iceberg/transaction.h"
#include "connectors/iceberg/views.h"
#include "connectors/iceberg/write_commit.h"

namespace skua::iceberg {
namespace {

using enum ErrorCode;

void requireValues(Catalog& catalog, const TableName& name, const TableVersion& checked, int32_t column) {
  commit(catalog, name, checked, [&](const TableVersion& current, NewFiles&) {
    const auto stateOf = [](const TableVersion& of) {
      return std::pair(of.snapshot() == nullptr ? -1 : of.snapshot()->id, of.metadata().schemaId);
    };
    if (stateOf(current) != stateOf(checked))
      failToCommit(name, "it changed while its values were checked; run the statement again");
    return alterTable(current.metadata(),
                      {TableChange::Kind::SetNullable, {checked.fields()[column].name}, {.nullable = false}});
  });
}

}  // namespace

IcebergTransaction::TablePtr IcebergTransaction::changeable(const TableHandle& table) {
  if (!table.version.empty()) fail(NOT_SUPPORTED, "A metadata table cannot be changed");
  return require(table.name);
}

void IcebergTransaction::createSchema(const std::string& schema, const Properties& properties) {
  TextMap stored;
  for (const auto& [name, literal] : properties) {
    if (name != "location") fail(INVALID_SCHEMA_PROPERTY, "Schema property '{}' does not exist", name);
    if (!literal.type.is(TypeId::Varchar) || literal.value.isNull())
      fail(INVALID_SCHEMA_PROPERTY, "Schema property 'location' must be a varchar");
    if (!storage::FileSystem::isRemote(literal.value.string())) files_.resolve(literal.value.string());
    stored[name] = portableLocation(literal.value.string());
  }
  if (!catalog_.createNamespace(schema, stored)) fail(SCHEMA_ALREADY_EXISTS, "Schema '{}' already exists", schema);
}

void IcebergTransaction::renameSchema(const std::string& from, const std::string& to) {
  if (!catalog_.renameNamespace(from, to))
    fail(SCHEMA_ALREADY_EXISTS, "Schema '{}' is gone, or '{}' already exists", from, to);
}

void IcebergTransaction::dropSchema(const std::string& schema, bool cascade) {
  if (cascade) {
    for (const std::string& view : listViews(schema))
      catalog_.remove(EntryKind::View, {options_.catalog, schema, view});
    for (const std::string& table : listTables(schema)) {
      const TableName name{options_.catalog, schema, table};
      if (const TablePtr found = find(name)) catalog_.drop(name, *found);
    }
  }
  // A namespace that has no properties goes with its last table.
  if (!catalog_.dropNamespace(schema) && !cascade) fail(SCHEMA_NOT_FOUND, "Schema '{}' does not exist", schema);
}

void IcebergTransaction::dropTable(const TableHandle& table) {
  if (!catalog_.drop(table.name, *changeable(table))) fail(TABLE_NOT_FOUND, "Table '{}' does not exist", table.name);
}

Type IcebergTransaction::storedType(const Type& type, const Properties& properties) {
  return iceberg::storedType(
      type, formatVersionOf(properties.contains("format_version") ? properties : options_.tableDefaults));
}

void IcebergTransaction::alterTable(const TableHandle& table, const TableChange& change) {
  commit(catalog_, table.name, *changeable(table),
         [&](const TableVersion& current, NewFiles&) { return iceberg::alterTable(current.metadata(), change); });
}

void IcebergTransaction::truncateTable(const TableHandle& table) { truncate(catalog_, table.name, *changeable(table)); }

void IcebergTransaction::rename(const TableName& from, const TableName& to) {
  if (catalog_.rename(find(from) ? EntryKind::Table : EntryKind::View, from, to)) return;
  fail(TABLE_ALREADY_EXISTS, "Cannot rename '{}': it is gone, or '{}' already exists", from, to);
}

void IcebergTransaction::saveView(const TableName& name, const View& view, bool replace) {
  iceberg::saveView(catalog_, name, view, replace);
}

void IcebergTransaction::dropView(const TableName& name) {
  if (!catalog_.remove(EntryKind::View, name)) fail(TABLE_NOT_FOUND, "View '{}' does not exist", name);
}

IcebergTransaction::Write& IcebergTransaction::writeTo(const WriteTarget& target) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = writes_.find(target.name()); known != writes_.end()) return known->second;
  Write write;
  if (target.existing) {
    write.base = write.defined = changeable(*target.existing);
  } else {
    TableDefinition definition = target.created.value();
    definition.properties.insert(options_.tableDefaults.begin(), options_.tableDefaults.end());
    write.base = definition.replaces ? require(definition.name)
                                     : std::make_shared<const TableVersion>(stageTable(catalog_, definition));
    write.definition = defineTable(*write.base, definition);
    write.defined = std::make_shared<const TableVersion>(write.base->after(write.definition));
  }
  write.startAfresh();
  return writes_[target.name()] = std::move(write);
}

WriteLayout IcebergTransaction::writeLayout(const WriteTarget& target) {
  const TablePtr table = writeTo(target).defined;
  return target.columns.empty() ? layoutOf(*table) : WriteLayout();
}

std::unique_ptr<TableSink> IcebergTransaction::sink(const WriteTarget& target) {
  const Write& write = writeTo(target);
  if (!target.columns.empty()) return makeMeasuringSink(write.defined, target.columns);
  return makeSink(write.defined, target.kind, options_.isOn(session_, kCollectsStatistics), write.waiting,
                  *write.files);
}

Metrics IcebergTransaction::finishWrite(const WriteTarget& target, std::span<const std::string> fragments) {
  const Write& write = writeTo(target);
  if (target.kind == WriteKind::RequireValues) {
    requireValues(catalog_, target.name(), *write.base, target.columns[0]);
    return {};
  }
  FinishedWrite finished{target.name(), target.kind, write.base.get(), write.definition};
  std::unique_lock lock(mutex_);
  const auto [first, last] = reads_.equal_range(target.name());
  for (const ScanRequest& read : std::ranges::subrange(first, last) | std::views::values)
    finished.reads.push_back(read);
  lock.unlock();
  // Workers' files are now this transaction's to delete, also if the fragments contradict each other.
  std::exception_ptr contradiction;
  for (const std::string& fragment : fragments) {
    try {
      finished.written.addFragment(fragment);
    } catch (const Error&) {
      contradiction = std::current_exception();
    }
  }
  write.files->adopt(finished.written.files);
  if (contradiction) std::rethrow_exception(contradiction);
  return commitWrite(catalog_, std::move(finished), *write.files);
}

}  // namespace skua::iceberg
