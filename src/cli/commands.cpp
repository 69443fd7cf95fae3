#include "cli/commands.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

#include "cli/flight_client.h"
#include "cli/shell.h"
#include "server/flight/flight_server.h"
#include "server/trino_protocol.h"

namespace skua {
namespace {

/// Hands requests straight to the protocol, so that a shell with no server takes the same path as one with.
HttpTransport connectInProcess(TrinoProtocol& protocol) {
  return [&protocol](HttpRequest request) {
    request.headers.add("Host", "localhost");
    auto reply = std::make_shared<std::promise<HttpResponse>>();
    std::future<HttpResponse> response = reply->get_future();
    protocol.handle(std::move(request), [reply](HttpResponse answer) { reply->set_value(std::move(answer)); });
    do {
      protocol.tick();
    } while (response.wait_for(HttpHandler::kTickInterval) == std::future_status::timeout);
    return response.get();
  };
}

/// A second server on one machine should start with only `--port` changed.
std::unique_ptr<FlightServer> startFlight(Coordinator& coordinator, std::optional<uint16_t> port) try {
  return port == 0 ? nullptr : std::make_unique<FlightServer>(coordinator, port.value_or(kDefaultFlightPort));
} catch (const Error& error) {
  if (port || coordinator.options().httpUri.empty()) throw;
  spdlog::warn("{}, so it is off. Choose another with --flight-port", error.message());
  return nullptr;
}

int runShell(client::SqlClient& client, const SqlOptions& options) {
  if (options.script) {
    std::istringstream script(*options.script);
    return runScript(client, script, options.format);
  }
  if (options.file) {
    std::ifstream script(*options.file);
    if (!script) fail(ErrorCode::GENERIC_USER_ERROR, "Cannot read {}: {}", *options.file, std::strerror(errno));
    return runScript(client, script, options.format);
  }
  return isatty(STDIN_FILENO) != 0 ? runPrompt(client, options.format) : runScript(client, std::cin, options.format);
}

}  // namespace

int serve(Configuration configuration) {
  const uint16_t port = configuration.httpPort;
  if (port == 0 && configuration.flightPort == 0)
    fail(ErrorCode::CONFIGURATION_INVALID, "Both ports are 0, which leaves nothing to serve");
  const cluster::Security& security = configuration.cluster.security;
  const std::string& address = configuration.cluster.listenAddress;
  if (!address.empty() && !isLoopback(address) && security.secret.empty() &&
      !configuration.origins.allowsRemoteClients) {
    fail(ErrorCode::CONFIGURATION_INVALID,
         "Nobody signs in, so whoever reaches {} could run any SQL. If that is meant, set "
         "coordinator.allow_remote_clients = true",
         address);
  }
  if (port != 0) configuration.httpUri = security.urlOf("localhost", port);
  HttpServer server(address, port, security.tls);
  Coordinator coordinator(configuration);
  TrinoProtocol protocol(coordinator, configuration.origins);
  const std::unique_ptr<FlightServer> flight = startFlight(coordinator, configuration.flightPort);
  fmt::println("Skua is ready, with {} threads, {} of memory and the catalogs {}.",
               coordinator.scheduler().threadCount(), formatBytes(coordinator.budget().limit()),
               fmt::join(std::views::keys(coordinator.catalogs()), ", "));
  if (port != 0) {
    fmt::println(
        "  skua sql --host localhost --port {0}\n"
        "  trino --server {1}\n"
        "  jdbc:trino://localhost:{0}\n"
        "  trino.dbapi.connect(host=\"localhost\", port={0}, user=\"me\")",
        port, configuration.httpUri);
  }
  if (flight)
    fmt::println("  adbc_driver_flightsql.dbapi.connect(\"grpc://localhost:{}\")",
                 configuration.flightPort.value_or(kDefaultFlightPort));
  std::fflush(stdout);
  server.run(protocol);
  return 0;
}

int runSql(Configuration configuration, SqlOptions options) {
  options.session.timeZone = TimeZone::local().name();
  if (options.host) {
    if (options.usesFlight)
      return runShell(*connectFlight(*options.host, options.port.value_or(kDefaultFlightPort), options.session),
                      options);
    client::TrinoClient client(
        connectHttp("http://" + joinHostAndPort(*options.host, options.port.value_or(configuration.httpPort))),
        options.session);
    return runShell(client, options);
  }
  configuration.cluster = {};
  // With no server between them, the engine may read whatever its user may.
  configuration.allowedFolders = {"/"};
  // Output that waits in a pager is not abandoned.
  configuration.clientTimeout = std::chrono::duration<double>::max();
  Coordinator coordinator(configuration);
  TrinoProtocol protocol(coordinator);
  client::TrinoClient client(connectInProcess(protocol), options.session);
  return runShell(client, options);
}

}  // namespace skua
