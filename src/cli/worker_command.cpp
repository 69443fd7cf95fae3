#include <boost/url/parse.hpp>

#include "cli/commands.h"
#include "cluster/worker/worker.h"
#include "server/http_server.h"

namespace skua {
namespace {

class WorkerRoutes final : public HttpHandler {
 public:
  explicit WorkerRoutes(cluster::WorkerNode& worker) : worker_(worker) {}

  void handle(HttpRequest request, Respond respond) override { worker_.handle(std::move(request), respond); }
  void tick() override { worker_.tick(); }
  void drain() override { worker_.drain(); }
  bool hasDrained() const override { return worker_.isDone(); }

 private:
  cluster::WorkerNode& worker_;
};

bool isOnThisMachine(const std::string& url) {
  const auto parsed = boost::urls::parse_uri(url);
  return parsed && isLoopback(parsed->host_address());
}

}  // namespace

int work(Configuration configuration) {
  cluster::ClusterOptions& cluster = configuration.cluster;
  if (cluster.security.secret.empty())
    fail(ErrorCode::CONFIGURATION_INVALID, "A worker needs {}, set as its coordinator has it",
         cluster::kSecretVariable);
  if (configuration.httpPort == 0) fail(ErrorCode::CONFIGURATION_INVALID, "A worker needs a port");
  if (cluster.listenAddress.empty() && !std::ranges::all_of(configuration.coordinators, isOnThisMachine))
    cluster.listenAddress = "0.0.0.0";

  HttpServer server(cluster.listenAddress, configuration.httpPort, cluster.security.tls);
  cluster::WorkerNode worker(configuration, {.coordinators = configuration.coordinators,
                                             .security = cluster.security,
                                             .advertisedHost = configuration.advertisedHost,
                                             .listenAddress = cluster.listenAddress,
                                             .httpPort = configuration.httpPort,
                                             .exchangePort = configuration.flightPort.value_or(0),
                                             .shutdownTimeout = configuration.shutdownTimeout});
  fmt::println("Skua's worker {} is ready, with {} threads and {} of memory.", worker.node().id,
               worker.node().threadCount, formatBytes(worker.node().budget.limit()));
  std::fflush(stdout);
  WorkerRoutes routes(worker);
  server.run(routes);
  if (const std::optional<std::string> refusal = worker.refusal())
    throw Error(ErrorCode::CONFIGURATION_INVALID, *refusal);
  return 0;
}

}  // namespace skua
