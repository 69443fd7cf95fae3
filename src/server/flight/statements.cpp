#include <arrow/record_batch.h>

#include "base/machine.h"
#include "server/flight/service.h"
#include "sql/parser.h"

namespace skua::flight {
namespace {

using Stage = RecordOutput::Stage;

constexpr size_t kMostPrepared = 10'000;
constexpr auto kPollTime = std::chrono::milliseconds(200);

/// Dropping it before the end cancels the query.
class QueryReader final : public arrow::RecordBatchReader {
 public:
  explicit QueryReader(Running running) : running_(std::move(running)) {}
  ~QueryReader() override {
    if (!running_.output().delivered()) running_.cancel();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return running_.output().schema(); }
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    return guarded([&] { return running_.next(); }).Value(batch);
  }

 private:
  Running running_;
};

/// Until it is ready, it names the query but says nothing of its result.
std::unique_ptr<rpc::FlightInfo> infoOf(const Running& running, const rpc::FlightDescriptor& descriptor, bool isReady) {
  std::vector<rpc::FlightEndpoint> endpoints(isReady ? 1 : 0);
  if (isReady) endpoints[0].ticket = rpc::Ticket(valueOf(command::CreateStatementQueryTicket(running.handle())));
  return std::make_unique<rpc::FlightInfo>(
      valueOf(rpc::FlightInfo::Make(isReady ? running.output().schema() : nullptr, descriptor, endpoints, -1, -1,
                                    /*ordered=*/true, running.handle())));
}

/// A client need not fetch the result of an update, so this waits until one has ended.
std::unique_ptr<rpc::FlightInfo> execute(const Call& call, QueryRequest request, const std::string& transactionId,
                                         const rpc::FlightDescriptor& descriptor) {
  const Running running = call.start(std::move(request), transactionId);
  return infoOf(running, descriptor, !call.isPoll() && running.waitFor(Stage::Header));
}

std::unique_ptr<rpc::SchemaResult> schemaOf(const Running& described) {
  return valueOf(rpc::SchemaResult::Make(*described.output().schema()));
}

/// Whether a statement that fails so may yet succeed, once its parameters have types.
bool mayNeedParameters(const Error& error) {
  using enum ErrorCode;
  return std::ranges::contains(std::array{TYPE_MISMATCH, AMBIGUOUS_FUNCTION_CALL, FUNCTION_NOT_FOUND, INVALID_ARGUMENTS,
                                          INVALID_FUNCTION_ARGUMENT, COLUMN_TYPE_UNKNOWN},
                               error.code());
}

}  // namespace

ClientState::Prepared findPrepared(const Call& call, const std::string& handle) {
  const std::scoped_lock lock(call.state().mutex);
  const auto found = call.state().prepared.find(handle);
  if (found == call.state().prepared.end()) fail(ErrorCode::NOT_FOUND, "Prepared statement not found");
  return found->second;
}

Service::Info Service::GetFlightInfoStatement(const Context& context, const command::StatementQuery& statement,
                                              const Descriptor& descriptor) {
  return guarded(
      [&] { return execute(Call::of(context), {.sql = statement.query}, statement.transaction_id, descriptor); });
}

Service::Info Service::GetFlightInfoPreparedStatement(const Context& context,
                                                      const command::PreparedStatementQuery& statement,
                                                      const Descriptor& descriptor) {
  return guarded([&] {
    const auto prepared = findPrepared(Call::of(context), statement.prepared_statement_handle);
    return execute(Call::of(context), requestOf(prepared), prepared.transactionId, descriptor);
  });
}

// A query waits for its reader, so it counts as complete once it has rows to read.
arrow::Status Service::PollFlightInfo(const Context& context, const Descriptor& descriptor,
                                      std::unique_ptr<rpc::PollInfo>* reply) {
  std::unique_ptr<rpc::FlightInfo> started;
  if (descriptor.type == Descriptor::CMD) ARROW_RETURN_NOT_OK(GetFlightInfo(context, descriptor, &started));
  return guarded([&] {
           if (started && started->app_metadata().empty())
             return std::make_unique<rpc::PollInfo>(std::move(started), std::nullopt, 1, std::nullopt);
           const Running running = Call::of(context).find(started ? started->app_metadata()
                                                                  : fmt::to_string(fmt::join(descriptor.path, "")));
           const bool isReady = running.waitFor(Stage::Rows, kPollTime);
           return std::make_unique<rpc::PollInfo>(
               infoOf(running, descriptor, isReady),
               isReady ? std::nullopt : std::optional(Descriptor::Path({running.handle()})),
               isReady ? 1 : running.query().status().shareDone(), std::nullopt);
         })
      .Value(reply);
}

Service::SchemaReply Service::GetSchemaStatement(const Context& context, const command::StatementQuery& statement,
                                                 const Descriptor&) {
  return guarded(
      [&] { return schemaOf(Call::of(context).describe({.sql = statement.query}, statement.transaction_id)); });
}

Service::SchemaReply Service::GetSchemaPreparedStatement(const Context& context,
                                                         const command::PreparedStatementQuery& statement,
                                                         const Descriptor&) {
  return guarded([&] {
    const auto prepared = findPrepared(Call::of(context), statement.prepared_statement_handle);
    return schemaOf(Call::of(context).describe(requestOf(prepared), prepared.transactionId));
  });
}

Service::Stream Service::DoGetStatement(const Context& context, const command::StatementQueryTicket& ticket) {
  return guarded([&] -> std::unique_ptr<rpc::FlightDataStream> {
    const Running running = Call::of(context).find(ticket.statement_handle);
    running.waitFor(Stage::Header);
    if (!running.output().claim()) fail(ErrorCode::NOT_FOUND, "The result has been fetched already");
    return std::make_unique<rpc::RecordBatchStream>(std::make_shared<QueryReader>(running));
  });
}

Service::Count Service::DoPutCommandStatementUpdate(const Context& context, const command::StatementUpdate& update) {
  return guarded([&] { return Call::of(context).start({.sql = update.query}, update.transaction_id).complete(); });
}

arrow::Result<rpc::CancelFlightInfoResult> Service::CancelFlightInfo(const Context& context,
                                                                     const rpc::CancelFlightInfoRequest& request) {
  return guarded([&] -> rpc::CancelFlightInfoResult {
    if (request.info->app_metadata().empty()) return rpc::CancelStatus::kNotCancellable;
    const Running running = Call::of(context).find(request.info->app_metadata());
    if (running.output().delivered()) return rpc::CancelStatus::kNotCancellable;
    running.cancel();
    return rpc::CancelStatus::kCancelled;
  });
}

arrow::Result<command::ActionCreatePreparedStatementResult> Service::CreatePreparedStatement(
    const Context& context, const command::ActionCreatePreparedStatementRequest& request) {
  return guarded([&] {
    const Call& call = Call::of(context);
    const ClientState::Prepared prepared{
        request.query, std::make_shared<sql::Statement>(sql::parseStatement(request.query)), request.transaction_id};
    command::ActionCreatePreparedStatementResult result{.prepared_statement_handle = secureRandomBytes(16)};
    std::vector<Type> types(prepared.statement->parameterCount);
    try {
      const Running described = call.describe(requestOf(prepared), prepared.transactionId);
      result.dataset_schema = described.output().schema();
      types = described.output().header().parameterTypes;
    } catch (const Error& error) {
      if (types.empty() || !mayNeedParameters(error)) throw;
    }
    arrow::FieldVector parameters;
    for (const Type& type : types) parameters.push_back(fieldOf(fmt::format("${}", parameters.size() + 1), type));
    result.parameter_schema = arrow::schema(std::move(parameters));

    const std::scoped_lock lock(call.state().mutex);
    if (call.state().prepared.size() >= kMostPrepared)
      fail(ErrorCode::GENERIC_USER_ERROR, "This session has {} prepared statements; close some", kMostPrepared);
    call.state().prepared[result.prepared_statement_handle] = prepared;
    return result;
  });
}

arrow::Status Service::ClosePreparedStatement(const Context& context,
                                              const command::ActionClosePreparedStatementRequest& request) {
  ClientState& state = Call::of(context).state();
  const std::scoped_lock lock(state.mutex);
  state.prepared.erase(request.prepared_statement_handle);
  return {};
}

}  // namespace skua::flight
