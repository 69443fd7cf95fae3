#include "spi/connector.h"

#include <algorithm>

namespace skua {
namespace {

[[noreturn]] void refuse(std::string_view what) {
  fail(ErrorCode::NOT_SUPPORTED, "This connector does not support {}", what);
}

}  // namespace

bool Transaction::schemaExists(const std::string& schema) { return std::ranges::contains(listSchemas(), schema); }

TableStatistics Transaction::statistics(const TableHandle&) { return {}; }

Table Transaction::pastTable(const TableHandle&, const PastVersion&) { refuse("versioned tables"); }

Properties Transaction::tableProperties(const TableHandle&) { return {}; }

Properties Transaction::schemaProperties(const std::string&) { return {}; }

std::vector<std::string> Transaction::listViews(const std::string&) { return {}; }

std::optional<View> Transaction::findView(const TableName&) { return std::nullopt; }

std::unique_ptr<SplitSource> Transaction::readAhead(const ScanRequest&, std::unique_ptr<SplitSource> listed) {
  return listed;
}

void Transaction::createSchema(const std::string&, const Properties&) { refuse("creating schemas"); }

void Transaction::dropSchema(const std::string&, bool) { refuse("dropping schemas"); }

void Transaction::renameSchema(const std::string&, const std::string&) { refuse("renaming schemas"); }

void Transaction::createTable(const TableDefinition&) { refuse("creating tables"); }

void Transaction::dropTable(const TableHandle&) { refuse("dropping tables"); }

Type Transaction::storedType(const Type& type, const Properties&) { return type; }

void Transaction::alterTable(const TableHandle&, const TableChange&) { refuse("altering tables"); }

void Transaction::truncateTable(const TableHandle&) { refuse("truncating tables"); }

void Transaction::rename(const TableName&, const TableName&) { refuse("renaming tables"); }

void Transaction::saveView(const TableName&, const View&, bool) { refuse("creating views"); }

void Transaction::dropView(const TableName&) { refuse("dropping views"); }

WriteLayout Transaction::writeLayout(const WriteTarget&) { return {}; }

std::unique_ptr<TableSink> Transaction::sink(const WriteTarget& target) {
  refuse(target.existing ? "inserts" : "creating tables with data");
}

Metrics Transaction::finishWrite(const WriteTarget&, std::span<const std::string>) { refuse("writes"); }

std::vector<Procedure> Transaction::procedures() { return {}; }

void Transaction::call(const Procedure&, const Properties&) { refuse("procedures"); }

std::vector<Procedure> Transaction::tableFunctions() { return {}; }

Table Transaction::callTableFunction(const Procedure&, const Properties&) { refuse("table functions"); }

std::vector<Procedure> Transaction::tableProcedures() { return {}; }

Metrics Transaction::execute(const TableHandle&, const Procedure&, const Properties&) { refuse("table procedures"); }

TableHandle Transaction::rowsToRewrite(const TableHandle&, const Properties&) { refuse("table procedures"); }

}  // namespace skua
