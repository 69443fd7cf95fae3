#pragma once

#include "cli/configuration.h"
#include "cli/result_printer.h"
#include "client/trino_client.h"

/// The subcommands of `skua`. Each returns the exit code, or throws.
namespace skua {

int serve(Configuration configuration);
int work(Configuration configuration);

struct SqlOptions {
  /// Without a host, the engine runs in this process.
  std::optional<std::string> host;
  std::optional<uint16_t> port;
  bool usesFlight = false;
  /// Without either, statements come from standard input.
  std::optional<std::string> script;
  std::optional<std::string> file;
  OutputFormat format = OutputFormat::Table;
  client::ClientSession session;
};

int runSql(Configuration configuration, SqlOptions options);

}  // namespace skua
