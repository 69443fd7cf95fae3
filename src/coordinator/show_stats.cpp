#include "coordinator/statement.h"
#include "optimizer/estimates.h"
#include "optimizer/optimizer.h"
#include "sql/formatter.h"
#include "sql/parser.h"

namespace skua {
namespace {

Value::List rowOf(const std::string& name, const Type& type, const ColumnStatistics& column) {
  const auto bound = [&](const Value& value) {
    return value.isNull() || value.isString() ? Value() : Value(formatValue(type, value));
  };
  return {Value(name),       Value(),          valueOrNull(column.distinctCount), Value(column.nullFraction), Value(),
          bound(column.min), bound(column.max)};
}

Value::List totalRow(std::optional<double> rows) {
  return {Value(), Value(), Value(), Value(), valueOrNull(rows), Value(), Value()};
}

ValueRows ofTable(const Table& table, QueryContext& context) {
  TableStatistics statistics = context.transaction(table.handle.name.catalog).statistics(table.handle);
  statistics.columns.resize(table.columns.size());
  ValueRows rows;
  for (const auto& [column, known] : std::views::zip(table.columns, statistics.columns)) {
    if (!column.hidden) rows.push_back(rowOf(column.name, column.type, known));
  }
  rows.push_back(totalRow(statistics.rowCount));
  return rows;
}

ValueRows ofQuery(const sql::Statement& query, const StatementScope& scope) {
  ColumnIdAllocator ids;
  const PlanPtr root = optimize(planStatement(query, scope.context, ids, scope.parameters), scope.context, ids);
  const Estimate estimate = Estimator(scope.context)(root->input());
  ValueRows rows;
  for (const auto& [name, column] : std::views::zip(root->as<Output>()->names, root->as<Output>()->columns)) {
    const ColumnEstimate guess = estimate.of(column);
    ColumnStatistics statistics{guess.distinct, guess.nullFraction};
    const auto physical = [&](double number) {
      return column.type.isFloating() ? Value(number) : Value(static_cast<Int128>(number));
    };
    if (guess.range)
      std::tie(statistics.min, statistics.max) = std::pair(physical(guess.range->first), physical(guess.range->second));
    rows.push_back(rowOf(name, column.type, statistics));
  }
  rows.push_back(totalRow(estimate.rows));
  return rows;
}

ValueRows statisticsOf(const sql::ShowStats& statement, const StatementScope& scope) {
  if (const auto* query = std::get_if<sql::QueryPtr>(&statement.subject))
    return ofQuery({.node = sql::QueryStatement{*query}}, scope);
  const TableName name = scope.table(std::get<sql::QualifiedName>(statement.subject));
  if (!findView(name, scope.context)) return ofTable(requireTable(name, scope.location, scope.context), scope.context);
  return ofQuery(sql::parseStatement(fmt::format("TABLE {}.{}.{}", sql::nameAsSql(name.catalog),
                                                 sql::nameAsSql(name.schema), sql::nameAsSql(name.table))),
                 scope);
}

}  // namespace

Work perform(const sql::ShowStats& statement, const StatementScope& scope) {
  const Type text = TypeId::Varchar;
  const Type number = TypeId::Double;
  return {.header = ResultHeader{.names = {"column_name", "data_size", "distinct_values_count", "nulls_fraction",
                                           "row_count", "low_value", "high_value"},
                                 .types = {text, number, number, number, number, text, text}},
          .rows = statisticsOf(statement, scope)};
}

}  // namespace skua
