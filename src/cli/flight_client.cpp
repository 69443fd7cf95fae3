#include "cli/flight_client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arrow/flight/client_cookie_middleware.h>
#include <arrow/flight/sql/client.h>
#include <arrow/flight/sql/column_metadata.h>
#include <arrow/record_batch.h>

#include <future>

#include "expr/type_names.h"
#include "server/flight/record_output.h"
#include "server/json_rows.h"
#include "sql/parser.h"
#include "vector/arrow_bridge.h"

namespace skua {
namespace {

namespace rpc = arrow::flight;
using client::QueryFailure;

constexpr auto kRefreshInterval = std::chrono::milliseconds(200);

/// Skua's errors read "NAME: line 1:8: ...". Any other is the protocol's.
QueryFailure failureOf(const arrow::Status& status, std::string_view address) {
  // Arrow wraps the server's message in words of its own.
  std::string_view text = status.message();
  text = text.substr(0, std::min(text.rfind(". gRPC client debug context"), text.rfind(". Detail: ")));
  constexpr std::string_view kIntroduction = "with message: ";
  if (text.starts_with("Flight ") && text.contains(kIntroduction))
    text.remove_prefix(text.find(kIntroduction) + kIntroduction.size());
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits(": ", 1));
  if (parts.second.empty() ||
      !std::ranges::all_of(parts.first, [](char letter) { return absl::ascii_isupper(letter) || letter == '_'; }))
    fail(ErrorCode::REMOTE_HOST_GONE, "No answer from {}: {}", address, text);
  QueryFailure failure{parts.first, parts.second};
  if (Location place; std::sscanf(failure.message.c_str(), "line %9d:%9d:", &place.line, &place.column) == 2)
    failure.location = place;
  return failure;
}

template <typename T>
T valueOf(arrow::Result<T> result) {
  if (!result.ok()) throw result.status();
  return std::move(result).ValueUnsafe();
}

class FlightSqlClient final : public client::SqlClient, private rpc::sql::FlightSqlClient {
 public:
  FlightSqlClient(const std::shared_ptr<rpc::FlightClient>& connection, std::string address, const HttpHeaders& headers)
      : rpc::sql::FlightSqlClient(connection), connection_(connection), address_(std::move(address)) {
    for (const auto& [name, value] : headers.lines()) options_.headers.emplace_back(absl::AsciiStrToLower(name), value);
  }

  client::QueryStatus execute(std::string sql, PageConsumer consume) override {
    status_ = {};
    consume_ = &consume;
    try {
      const std::unique_ptr<rpc::FlightInfo> info = valueOf(Execute(options_, sql));
      for (const rpc::FlightEndpoint& endpoint : info->endpoints()) fetch(*info, endpoint.ticket);
    } catch (const arrow::Status& status) {
      status_.failure = status_.failure.or_else([&] { return std::optional(failureOf(status, address_)); });
    }
    return status_;
  }

  std::string schema() override {
    auto options = GetSessionOptions(options_, {}).ValueOr(rpc::GetSessionOptionsResult()).session_options;
    const auto* name = std::get_if<std::string>(&options["schema"]);
    return name != nullptr ? *name : "";
  }

 private:
  /// Execute calls this. Polling gives progress, and a way to cancel before there are rows.
  arrow::Result<std::unique_ptr<rpc::FlightInfo>> GetFlightInfo(const rpc::FlightCallOptions& options,
                                                                const rpc::FlightDescriptor& descriptor) override {
    std::unique_ptr<rpc::PollInfo> poll = valueOf(connection_->PollFlightInfo(options, descriptor));
    while (poll->descriptor) {
      status_.shareDone = poll->progress.value_or(0);
      // The next poll says whether that came too late for a write.
      if (!(*consume_)(status_, {})) cancel(*poll->info);
      poll = valueOf(connection_->PollFlightInfo(options, *poll->descriptor));
    }
    return std::move(poll->info);
  }

  void cancel(const rpc::FlightInfo& info) {
    valueOf(CancelFlightInfo(options_, rpc::CancelFlightInfoRequest(std::make_unique<rpc::FlightInfo>(info))));
  }

  void fetch(const rpc::FlightInfo& info, const rpc::Ticket& ticket) {
    const std::unique_ptr<rpc::FlightStreamReader> reader = valueOf(DoGet(options_, ticket));
    const std::vector<Type> types = readHeader(*valueOf(reader->GetSchema()));
    const auto deliver = [&](std::vector<client::ResultRow> rows) {
      if ((*consume_)(status_, std::move(rows)) || status_.updateType || status_.failure) return;
      status_.failure = QueryFailure::canceled();
      cancel(info);
      reader->Cancel();
    };
    while (!status_.failure) {
      auto next = std::async(std::launch::async, [&] { return reader->Next(); });
      while (next.wait_for(kRefreshInterval) == std::future_status::timeout) deliver({});
      const std::shared_ptr<arrow::RecordBatch> rows = valueOf(next.get()).data;
      if (!rows) return;
      const Batch batch = fromArrow(*rows, types);
      if (status_.updateType && status_.columns[0].name == "rows") {
        if (const Value count = batch.column(0).valueAt(0); !count.isNull()) status_.updateCount = count.int64();
      }
      for (std::string& json : rowsToJson(batch, {.parametricDateTime = true}, SIZE_MAX / 2)) {
        json.back() = ']';
        deliver(client::parseRows('[' + json));
      }
    }
  }

  std::vector<Type> readHeader(const arrow::Schema& schema) {
    std::vector<Type> types;
    for (const auto& field : schema.fields()) {
      const std::string name = valueOf(rpc::sql::ColumnMetadata(field->metadata()).GetTypeName());
      status_.columns.push_back({field->name(), name});
      types.push_back(typeInArrow(resolveType(sql::parseType(name))));
    }
    const auto text = [&](const char* key) { return schema.metadata() ? schema.metadata()->Get(key).ValueOr("") : ""; };
    if (const std::string updateType = text(flight::kUpdateTypeKey); !updateType.empty())
      status_.updateType = updateType;
    status_.warnings = absl::StrSplit(text(flight::kWarningsKey), '\n', absl::SkipEmpty());
    return types;
  }

  const std::shared_ptr<rpc::FlightClient> connection_;
  const std::string address_;
  rpc::FlightCallOptions options_;
  client::QueryStatus status_;
  const PageConsumer* consume_ = nullptr;
};

}  // namespace

std::unique_ptr<client::SqlClient> connectFlight(const std::string& host, uint16_t port,
                                                 const client::ClientSession& session) {
  const std::string address = "grpc://" + joinHostAndPort(host, port);
  rpc::FlightClientOptions options = rpc::FlightClientOptions::Defaults();
  options.middleware.push_back(rpc::GetCookieFactory());
  try {
    return std::make_unique<FlightSqlClient>(
        valueOf(rpc::FlightClient::Connect(valueOf(rpc::Location::Parse(address)), options)), address,
        session.headers());
  } catch (const arrow::Status& status) {
    fail(ErrorCode::REMOTE_HOST_GONE, "Cannot connect to {}: {}", address, status.message());
  }
}

}  // namespace skua
