// The part of a transaction that lets workers see its tables without asking the catalog.

#include "connectors/iceberg/transaction.h"

namespace skua::iceberg {
namespace {

using nlohmann::json;

json describeVersion(const TableName& name, const TableVersion& table, bool isWritten) {
  json described{{"schema", name.schema},
                 {"table", name.table},
                 {"location", table.metadataLocation()},
                 {"grant", table.grant()},
                 {"written", isWritten}};
  if (!table.isFromFile()) described["metadata"] = table.metadata().document.root().raw();
  return described;
}

}  // namespace

bool IcebergTransaction::workersCanRead(const TableHandle& table) { return Reading::of(table).isOfOwnRows(); }

std::string IcebergTransaction::handOver(std::span<const TableName> read) {
  json all = json::array();
  for (const TableName& name : read) all.push_back(describeVersion(name, *require(name), false));
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, write] : writes_) all.push_back(describeVersion(name, *write.defined, true));
  return all.dump();
}

void IcebergTransaction::takeOver(std::string_view handedOver) {
  const storage::JsonDocument all(handedOver);
  for (const storage::Json described : all.root().items()) {
    const auto text = [&](std::string_view member) { return std::string(described[member].string()); };
    const TableName name{options_.catalog, text("schema"), text("table")};
    const storage::FileSystem files = catalog_.filesOf(text("grant"));
    const std::optional<storage::Json> metadata = described.find("metadata");
    const TablePtr table = metadata ? std::make_shared<const TableVersion>(files, cache_, text("location"), *metadata)
                                    : std::make_shared<const TableVersion>(files, cache_, text("location"));
    if (described["written"].boolean()) {
      writes_[name].defined = table;
      writes_[name].startAfresh();
    } else {
      seen_->tables[name] = table;
    }
  }
}

void IcebergTransaction::keepWritten() {
  const std::scoped_lock lock(mutex_);
  for (const Write& write : std::views::values(writes_)) write.files->keep();
}

void IcebergTransaction::discardWritten() {
  const std::scoped_lock lock(mutex_);
  for (Write& write : std::views::values(writes_)) write.startAfresh();
}

}  // namespace skua::iceberg
