#include "cluster/exchange/flight_transport.h"

#include <arrow/array/array_primitive.h>
#include <arrow/flight/client.h>
#include <arrow/flight/server.h>
#include <arrow/record_batch.h>

#include <fstream>

namespace skua::cluster {
namespace {

namespace flight = arrow::flight;

constexpr auto kTimeout = std::chrono::seconds(4);
constexpr const char* kPull = "pull";
constexpr const char* kCutShort = "cut short";

std::string readPem(const std::string& path) {
  std::ifstream file(path);
  if (!file) fail(ErrorCode::CONFIGURATION_INVALID, "Cannot read {}: {}", path, std::strerror(errno));
  return {std::istreambuf_iterator<char>(file), {}};
}

template <typename T>
T valueOf(arrow::Result<T> result) {
  if (!result.ok()) fail(ErrorCode::REMOTE_HOST_GONE, "{}", result.status().message());
  return std::move(result).ValueUnsafe();
}

flight::Location locationOf(const Security& security, std::string_view host, uint16_t port) {
  const char* scheme = security.tls.isOn() ? flight::kSchemeGrpcTls : flight::kSchemeGrpcTcp;
  return valueOf(flight::Location::Parse(fmt::format("{}://{}", scheme, joinHostAndPort(host, port))));
}

}  // namespace

class ExchangeServer::Service final : public flight::FlightServerBase {
 public:
  Service(Outboxes& outboxes, Security security) : outboxes_(outboxes), security_(std::move(security)) {}

  arrow::Status DoGet(const flight::ServerCallContext& context, const flight::Ticket& ticket,
                      std::unique_ptr<flight::FlightDataStream>* stream) override {
    static const auto kSchema = arrow::schema({arrow::field("bytes", arrow::uint8(), /*nullable=*/false)});
    return serve(context, kPull, ticket.ticket, [&](const Pull& pull) {
      const std::shared_ptr<arrow::Buffer> bytes = arrow::Buffer::FromString(outboxes_.answer(pull));
      const auto batch =
          arrow::RecordBatch::Make(kSchema, bytes->size(), {std::make_shared<arrow::UInt8Array>(bytes->size(), bytes)});
      *stream = std::make_unique<flight::RecordBatchStream>(valueOf(arrow::RecordBatchReader::Make({batch})));
    });
  }

  arrow::Status DoAction(const flight::ServerCallContext& context, const flight::Action& action,
                         std::unique_ptr<flight::ResultStream>* results) override {
    return serve(context, kCutShort, action.body ? std::string_view(*action.body) : "", [&](const Pull& pull) {
      outboxes_.cutShort(pull);
      *results = std::make_unique<flight::SimpleResultStream>(std::vector<flight::Result>());
    });
  }

 private:
  arrow::Status serve(const flight::ServerCallContext& context, std::string_view subject, std::string_view body,
                      absl::FunctionRef<void(const Pull&)> answer) const try {
    const auto signature = context.incoming_headers().find(kSignatureHeader);
    const bool isSigned = signature != context.incoming_headers().end();
    if (const auto fault = security_.fault(isSigned ? signature->second : "", subject, body))
      return flight::MakeFlightError(flight::FlightStatusCode::Unauthenticated, *fault);
    answer(deserialize<Pull>(body));
    return arrow::Status::OK();
  } catch (const std::exception& error) {
    return arrow::Status::UnknownError(error.what());
  }

  Outboxes& outboxes_;
  const Security security_;
};

ExchangeServer::ExchangeServer(Outboxes& outboxes, const Security& security, const std::string& address, uint16_t port)
    : service_(std::make_unique<Service>(outboxes, security)) {
  flight::FlightServerOptions options(locationOf(security, address.empty() ? "localhost" : address, port));
  if (security.tls.isOn()) {
    flight::CertKeyPair& pair = options.tls_certificates.emplace_back();
    pair.pem_cert = readPem(security.tls.certificate);
    pair.pem_key = readPem(security.tls.key);
  }
  if (!service_->Init(options).ok())
    fail(ErrorCode::GENERIC_USER_ERROR, "Cannot listen on port {} for the exchanges between nodes", port);
}

ExchangeServer::~ExchangeServer() {
  const auto deadline = std::chrono::system_clock::now();
  service_->Shutdown(&deadline).Warn();
}

uint16_t ExchangeServer::port() const { return static_cast<uint16_t>(service_->port()); }

struct ExchangeClient::Connection {
  Security security;
  std::unique_ptr<flight::FlightClient> client;

  flight::FlightCallOptions signing(std::string_view subject, std::string_view body) const {
    flight::FlightCallOptions options;
    options.timeout = kTimeout;
    options.headers.emplace_back(kSignatureHeader, security.sign(subject, body));
    return options;
  }
};

ExchangeClient::ExchangeClient(const Security& security, const std::string& host, uint16_t port) {
  flight::FlightClientOptions options = flight::FlightClientOptions::Defaults();
  if (security.tls.isOn()) options.tls_root_certs = readPem(security.tls.trusted());
  options.generic_options.emplace_back("grpc.enable_http_proxy", 0);
  connection_ = std::make_unique<Connection>(
      security, valueOf(flight::FlightClient::Connect(locationOf(security, host, port), options)));
}

ExchangeClient::~ExchangeClient() = default;

void ExchangeClient::pull(const Pull& pull, absl::FunctionRef<void(std::string_view)> read) {
  const flight::Ticket ticket(serialize(pull));
  const auto stream = valueOf(connection_->client->DoGet(connection_->signing(kPull, ticket.ticket), ticket));
  const auto batches = valueOf(stream->ToRecordBatches());
  if (batches.size() != 1) fail(ErrorCode::REMOTE_HOST_GONE, "Its reply was cut short");
  const auto& bytes = static_cast<const arrow::UInt8Array&>(*batches[0]->column(0));
  read({reinterpret_cast<const char*>(bytes.raw_values()), static_cast<size_t>(bytes.length())});
}

void ExchangeClient::cutShort(const Pull& pull) {
  const flight::Action action(kCutShort, arrow::Buffer::FromString(serialize(pull)));
  const flight::FlightCallOptions options = connection_->signing(kCutShort, std::string_view(*action.body));
  valueOf(valueOf(connection_->client->DoAction(options, action))->Next());
}

}  // namespace skua::cluster
