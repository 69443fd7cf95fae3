#include "coordinator/statement.h"

#include "optimizer/optimizer.h"

namespace skua {
namespace {

template <typename... Nodes>
bool isOneOf(const sql::Statement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

/// Of the statements whose result is the number of rows that they changed.
std::optional<std::string> countedUpdateType(const sql::Statement& statement) {
  return std::visit<std::optional<std::string>>(
      Overloaded{[](const sql::Insert&) { return "INSERT"; }, [](const sql::CreateTableAs&) { return "CREATE TABLE"; },
                 [](const sql::Analyze&) { return "ANALYZE"; },
                 [](const sql::ChangeRows& change) {
                   return std::array{"INSERT", "DELETE", "UPDATE", "MERGE"}[std::to_underlying(change.verb)];
                 },
                 [](const auto&) { return std::nullopt; }},
      statement.node);
}

bool changesCatalog(const sql::Statement& statement, const StatementScope& scope) {
  using namespace sql;
  if (const auto* explain = std::get_if<Explain>(&statement.node))
    return explain->analyze && changesCatalog(*Resolved(*explain->statement, scope).statement, scope);
  if (const auto* call = std::get_if<Call>(&statement.node))
    return scope.table(call->procedure).catalog != kSystemCatalog;
  return !givesRows(statement) && !isOneOf<Use, SetSession, ResetSession, SetTimeZone, SetPath, SetRole,
                                           SetAuthorization, Prepare, Deallocate, StartTransaction>(statement);
}

void checkFitsTransaction(const sql::Statement& statement, const StatementScope& scope) {
  using enum ErrorCode;
  if (!scope.connection.transactionId || isOneOf<sql::EndTransaction>(statement)) return;
  const auto transaction = scope.requireTransaction();
  if (transaction->isAborted) {
    fail(TRANSACTION_ALREADY_ABORTED,
         "Current transaction is aborted, commands ignored until end of transaction block");
  }
  if (!changesCatalog(statement, scope)) return;
  if (transaction->mode.readOnly) fail(READ_ONLY_VIOLATION, "Cannot execute write in a read-only transaction");
  fail(AUTOCOMMIT_WRITE_CONFLICT, "Catalog only supports writes using autocommit");
}

Work describeOnly(const sql::Statement& statement, const StatementScope& scope) {
  const StatementShape shape = describe(statement, scope);
  Work work;
  for (const StatementShape::Parameter& parameter : shape.parameters)
    work.header.parameterTypes.push_back(parameter.type);
  if (!givesRows(statement)) return work;
  for (const StatementShape::Column& column : shape.columns) {
    work.header.names.push_back(column.name);
    work.header.types.push_back(column.type);
  }
  return work;
}

}  // namespace

bool hasPlan(const sql::Statement& statement) {
  return isOneOf<sql::QueryStatement>(statement) || countedUpdateType(statement);
}

bool givesRows(const sql::Statement& statement) {
  using namespace sql;
  return isOneOf<QueryStatement, Explain, Show, ShowCreate, ShowStats, DescribePrepared>(statement);
}

Work plan(const sql::Statement& statement, const StatementScope& scope, std::optional<std::string> updateType) {
  ColumnIdAllocator ids;
  PlanPtr root = planStatement(statement, scope.context, ids, scope.parameters);
  Work work;
  work.header.names = root->as<Output>()->names;
  for (const Column& column : root->as<Output>()->columns) work.header.types.push_back(column.type);
  work.header.isUpdateCount = countedUpdateType(statement).has_value();
  work.header.updateType = updateType ? std::move(updateType) : countedUpdateType(statement);
  work.stages = cutIntoStages(optimize(std::move(root), scope.context, ids), scope.context, ids);
  return work;
}

Work dispatch(const sql::Statement& statement, const StatementScope& scope) {
  return std::visit(
      [&](const auto& node) {
        if constexpr (requires { perform(node, scope); }) {
          return perform(node, scope);
        } else {
          return plan(statement, scope);
        }
      },
      statement.node);
}

Work prepareWork(const sql::Statement& written, const QueryRequest& request, QueryContext& context,
                 OpenTransactions& transactions) {
  const StatementScope outer{request.connection, transactions, context, request.parameters, written.location};
  if (!request.onlyDescribes) checkParameterCount(written, outer.parameters, written.location);
  const Resolved resolved(written, outer);
  if (request.onlyDescribes) return describeOnly(*resolved.statement, resolved.scope);
  checkFitsTransaction(*resolved.statement, resolved.scope);
  return dispatch(*resolved.statement, resolved.scope);
}

TableName StatementScope::table(const sql::QualifiedName& name) const {
  return resolveTableName(name, location, context.session());
}

std::string StatementScope::catalog(const sql::Identifier* name) const {
  if (name) return name->lower();
  if (context.session().catalog) return *context.session().catalog;
  failAt(location, ErrorCode::MISSING_CATALOG_NAME, "Catalog must be specified when session catalog is not set");
}

std::pair<std::string, std::string> StatementScope::schema(const sql::QualifiedName* name) const {
  if (name && name->parts.size() > 2) {
    failAt(location, ErrorCode::SYNTAX_ERROR, "Too many parts in schema name: {}", name->toString());
  }
  std::string catalogName = catalog(name && name->parts.size() == 2 ? &name->parts.front() : nullptr);
  if (name) return {catalogName, name->parts.back().lower()};
  if (context.session().schema) return {catalogName, *context.session().schema};
  failAt(location, ErrorCode::MISSING_SCHEMA_NAME, "Schema must be specified when session schema is not set");
}

std::shared_ptr<OpenTransaction> StatementScope::requireTransaction() const {
  if (!connection.transactionId) fail(ErrorCode::NOT_IN_TRANSACTION, "No transaction in progress");
  if (auto transaction = transactions.of(connection)) return transaction;
  fail(ErrorCode::TRANSACTION_CONFLICT,
       "Unknown transaction ID: {}. It has expired, or began on another server or before a restart; roll it back",
       *connection.transactionId);
}

Work updated(std::string updateType, std::vector<SessionChange> changes) {
  return {.header = {.updateType = std::move(updateType), .changes = std::move(changes)}};
}

Work oneText(std::string heading, std::string text) {
  return {.header = ResultHeader{.names = {std::move(heading)}, .types = {TypeId::Varchar}},
          .rows = {{Value(std::move(text))}}};
}

}  // namespace skua
