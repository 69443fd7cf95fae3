#include "cli/configuration.h"

#include <toml++/toml.h>

#include "base/error.h"
#include "base/spelling.h"
#include "base/units.h"
#include "coordinator/properties_file.h"

namespace skua {
namespace {

/// The value of one key, read as the type that its setting needs.
struct Entry {
  const std::filesystem::path& file;
  std::string_view key;
  const toml::node& node;

  template <typename T>
  T require(std::optional<T> value, std::string_view what) const {
    if (value) return *value;
    fail(ErrorCode::CONFIGURATION_INVALID, "{}:{}: {} must be {}", file.string(), node.source().begin.line, key, what);
  }

  int integer(int least, int most) const {
    auto value = node.value_exact<int64_t>();
    if (value < least || value > most) value.reset();
    return static_cast<int>(require(value, fmt::format("a whole number from {} to {}", least, most)));
  }

  int count() const { return integer(1, 1'000'000); }
  int64_t size() const { return require(parseDataSize(text()), R"(a size like "4GB")"); }
  std::chrono::duration<double> time() const { return require(parseDuration(text()), R"(a time like "5m")"); }
  bool boolean() const { return require(node.value_exact<bool>(), "true or false"); }
  std::string_view text() const { return node.value_or(std::string_view()); }

  std::filesystem::path path() const {
    return file.parent_path() / require(node.value_exact<std::string>(), "a path in quotes");
  }

  std::string host() const { return require(node.value_exact<std::string>(), "a list of host names in quotes"); }

  std::string network() const {
    return require(isAddressOrNetwork(text()) ? std::optional<std::string>(text()) : std::nullopt,
                   R"(a list of addresses like "10.0.0.1" or "10.0.0.0/8")");
  }

  template <typename T>
  std::vector<T> list(T (Entry::*read)() const) const {
    std::vector<T> items;
    for (const toml::node& element :
         *require(node.is_array() ? std::optional(node.as_array()) : std::nullopt, "a list"))
      items.push_back(std::invoke(read, Entry{file, key, element}));
    return items;
  }
};

using Reader = void (*)(Configuration&, const Entry&);

const std::map<std::string_view, Reader> kReaders = {
    {"coordinator.trino_http_port", [](Configuration& c, const Entry& e) { c.httpPort = e.integer(0, UINT16_MAX); }},
    {"coordinator.flight_sql_port", [](Configuration& c, const Entry& e) { c.flightPort = e.integer(0, UINT16_MAX); }},
    {"coordinator.trusted_proxies",
     [](Configuration& c, const Entry& e) { c.origins.trustedProxies = e.list(&Entry::network); }},
    {"coordinator.allowed_hosts",
     [](Configuration& c, const Entry& e) { c.origins.allowedHosts = e.list(&Entry::host); }},
    {"coordinator.allow_remote_clients",
     [](Configuration& c, const Entry& e) { c.origins.allowsRemoteClients = e.boolean(); }},
    {"coordinator.run_tasks", [](Configuration& c, const Entry& e) { c.cluster.runsTasks = e.boolean(); }},
    {"coordinator.worker_wait", [](Configuration& c, const Entry& e) { c.cluster.workerWait = e.time(); }},
    {"coordinator.exchange_port",
     [](Configuration& c, const Entry& e) { c.cluster.exchangePort = e.integer(0, UINT16_MAX); }},
    {"coordinator.force_distribution", [](Configuration& c, const Entry& e) { c.forceDistribution = e.boolean(); }},
    {"coordinator.client_timeout", [](Configuration& c, const Entry& e) { c.clientTimeout = e.time(); }},
    {"coordinator.shutdown_timeout", [](Configuration& c, const Entry& e) { c.shutdownTimeout = e.time(); }},
    {"queries.max_running", [](Configuration& c, const Entry& e) { c.admission.running = e.count(); }},
    {"queries.max_running_per_user", [](Configuration& c, const Entry& e) { c.admission.runningPerUser = e.count(); }},
    {"queries.max_running_heavy", [](Configuration& c, const Entry& e) { c.admission.heavy = e.count(); }},
    {"queries.max_queued", [](Configuration& c, const Entry& e) { c.admission.queued = e.integer(0, 1'000'000); }},
    {"queries.max_run_time", [](Configuration& c, const Entry& e) { c.maxRunTime = e.time(); }},
    {"resources.memory_limit", [](Configuration& c, const Entry& e) { c.memoryLimit = e.size(); }},
    {"resources.spill_dir", [](Configuration& c, const Entry& e) { c.spill.folder = e.path(); }},
    {"resources.spill_limit", [](Configuration& c, const Entry& e) { c.spill.quota = e.size(); }},
    {"resources.threads", [](Configuration& c, const Entry& e) { c.threads = e.integer(1, kMaxThreads); }},
    {"tls.certificate", [](Configuration& c, const Entry& e) { c.cluster.security.tls.certificate = e.path(); }},
    {"tls.key", [](Configuration& c, const Entry& e) { c.cluster.security.tls.key = e.path(); }},
    {"tls.authority", [](Configuration& c, const Entry& e) { c.cluster.security.tls.authority = e.path(); }},
    {"worker.shutdown_timeout", [](Configuration& c, const Entry& e) { c.shutdownTimeout = e.time(); }},
    {"storage.data_dir", [](Configuration& c, const Entry& e) { c.dataFolder = e.path(); }},
    {"storage.catalog_dir", [](Configuration& c, const Entry& e) { c.catalogFolder = e.path(); }},
    {"storage.allow_paths", [](Configuration& c, const Entry& e) { c.allowedFolders = e.list(&Entry::path); }},
};

void readTable(const std::filesystem::path& file, const toml::table& table, const std::string& prefix,
               Configuration& configuration) {
  for (const auto& [name, node] : table) {
    std::string key = prefix + std::string(name.str());
    if (auto reader = kReaders.find(key); reader != kReaders.end()) {
      reader->second(configuration, {file, key, node});
    } else if (node.is_table()) {
      readTable(file, *node.as_table(), key + ".", configuration);
    } else {
      fail(ErrorCode::CONFIGURATION_INVALID, "{}:{}: unknown setting {}; the nearest known one is {}", file.string(),
           node.source().begin.line, key, nearestName(key, std::ranges::to<std::vector>(std::views::keys(kReaders))));
    }
  }
}

}  // namespace

Configuration readConfiguration(const std::filesystem::path& path) {
  Configuration configuration;
  try {
    readTable(path, toml::parse(readConfigurationFile(path)), "", configuration);
  } catch (const toml::parse_error& error) {
    fail(ErrorCode::CONFIGURATION_INVALID, "{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }
  if (const TlsFiles& tls = configuration.cluster.security.tls;
      tls.certificate.empty() != tls.key.empty() || (!tls.isOn() && !tls.authority.empty()))
    fail(ErrorCode::CONFIGURATION_INVALID, "{}: TLS needs both tls.certificate and tls.key", path.string());
  return configuration;
}

}  // namespace skua
