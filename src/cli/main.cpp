#include <pthread.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>

#ifndef SKUA_SANITIZE
#include <mimalloc-new-delete.h>
#endif

#include "base/allocator.h"
#include "base/units.h"
#include "cli/commands.h"

namespace skua {
namespace {

/// Planning recurses as deep as the parser's nesting limit allows. Untouched stack costs nothing.
constexpr size_t kStackBytes = 64 << 20;
constexpr int kMisuseCode = 2;

void prepareProcess() {
  configureAllocator();
  // A file past the process's size limit should fail its query, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  setenv("TZDIR", SKUA_ZONE_FOLDER, /*overwrite=*/0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  spdlog::set_default_logger(spdlog::stderr_color_mt("skua"));
}

/// CLI11 applies options in the order in which they are added here, so flags override the file.
CLI::Option_group* addResourceOptions(CLI::App& command, Configuration& configuration) {
  CLI::Option_group* group = command.add_option_group("Engine");
  group->add_option_function<std::string>(
      "--config", [&](const std::string& file) { configuration = readConfiguration(file); }, "A TOML file of settings");
  const auto addSize = [&](const std::string& name, std::optional<int64_t>& size, const std::string& help) {
    const auto read = [name, &size](const std::string& text) {
      size = parseDataSize(text);
      if (!size) throw CLI::ValidationError(name + " must be a size like 4GB");
    };
    group->add_option_function<std::string>(name, read, help);
  };
  addSize("--memory-limit", configuration.memoryLimit,
          "For queries and caches together, such as 4GB [70% of the machine's]");
  group->add_option("--spill-dir", configuration.spill.folder, "Where queries spill [$TMPDIR, or /var/tmp]");
  addSize("--spill-limit", configuration.spill.quota, "For the spill files of all queries [80% of the free disk]");
  group->add_option("--threads", configuration.threads, "Threads that run queries [one a core]")
      ->check(CLI::Range(1, kMaxThreads));
  return group;
}

CLI::Option_group* addEngineOptions(CLI::App& command, Configuration& configuration) {
  CLI::Option_group* group = addResourceOptions(command, configuration);
  group->add_option("--data-dir", configuration.dataFolder, "The folder of the embedded Iceberg catalog [skua-data]");
  group->add_option("--catalog-dir", configuration.catalogFolder, "A folder of NAME.properties files, one a catalog");
  group->add_option("--allow-path", configuration.allowedFolders, "A local folder that SQL may read; repeat for more");
  return group;
}

void addSqlOptions(CLI::App& command, SqlOptions& sql, Configuration& configuration) {
  static const std::map<std::string, OutputFormat> kFormats{{"table", OutputFormat::Table},
                                                            {"csv", OutputFormat::Csv},
                                                            {"json", OutputFormat::Json},
                                                            {"markdown", OutputFormat::Markdown}};
  const char* login = std::getenv("USER");
  sql.session.user = login ? login : "skua";
  CLI::Option* script = command.add_option("-e,--execute", sql.script, "Statements, with semicolons between them");
  command.add_option("-f,--file", sql.file, "A file of statements")->excludes(script);
  CLI::Option* host = command.add_option("--host", sql.host, "A Skua or Trino server [none: run in this process]");
  command.add_option("--port", sql.port, "The server's port [8080, or 50051 for flight]")->needs(host);
  command
      .add_option_function<std::string>(
          "--protocol", [&](const std::string& name) { sql.usesFlight = name == "flight"; },
          "How to talk to the server [http]")
      ->check(CLI::IsMember({"http", "flight"}));
  command.add_option("--user", sql.session.user, "Who runs the statements [$USER]");
  command.add_option("--catalog", sql.session.catalog, "The session's catalog");
  command.add_option("--schema", sql.session.schema, "The session's schema");
  command
      .add_option_function<std::string>(
          "--format", [&](const std::string& name) { sql.format = kFormats.at(name); }, "How to print rows [table]")
      ->transform(CLI::IsMember(kFormats, CLI::ignore_case));
  for (CLI::Option* option : addEngineOptions(command, configuration)->get_options()) option->excludes(host);
}

int run(int argc, char** argv) {
  CLI::App app("Skua, a SQL engine that speaks Trino's language and protocol", "skua");
  app.set_version_flag("--version", std::string(kVersion));
  app.require_subcommand(1);
  Configuration configuration;

  CLI::App& serveCommand = *app.add_subcommand("serve", "Run a server");
  std::optional<uint16_t> port;
  std::optional<uint16_t> flightPort;
  serveCommand.add_option("--port", port, "The port for Trino's clients; 0 for none [8080]");
  serveCommand.add_option("--flight-port", flightPort, "The port for Flight SQL; 0 for none [50051]");
  std::string address;
  serveCommand.add_option("--listen", address, "The address for Trino's clients and for workers [loopback]");
  addEngineOptions(serveCommand, configuration);

  CLI::App& workerCommand = *app.add_subcommand("worker", "Run tasks for a coordinator");
  std::vector<std::string> coordinators;
  std::string advertisedHost;
  workerCommand.add_option("--coordinator", coordinators, "Its URL; repeat to work for several")->required();
  workerCommand.add_option("--port", port, "The port for tasks [8080]");
  workerCommand.add_option("--flight-port", flightPort, "The port for exchanges [any that is free]");
  workerCommand.add_option("--listen", address, "The address [loopback if the coordinator's is, or else 0.0.0.0]");
  workerCommand.add_option("--advertise", advertisedHost, "This host, for other nodes [as the coordinator sees it]");
  addResourceOptions(workerCommand, configuration);

  SqlOptions sql;
  addSqlOptions(*app.add_subcommand("sql", "Run SQL from a prompt, -e, a file or standard input"), sql, configuration);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kMisuseCode;
  }
  configuration.httpPort = port.value_or(configuration.httpPort);
  if (flightPort) configuration.flightPort = flightPort;
  configuration.cluster.listenAddress = address;
  configuration.coordinators = coordinators;
  configuration.advertisedHost = advertisedHost;
  if (const char* secret = std::getenv(cluster::kSecretVariable)) configuration.cluster.security.secret = secret;
  if (workerCommand) return work(configuration);
  return serveCommand ? serve(configuration) : runSql(configuration, sql);
}

}  // namespace
}  // namespace skua

int main(int argc, char** argv) {
  try {
    skua::prepareProcess();
    return skua::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::println(stderr, "skua: {}", error.what());
    return 1;
  }
}
