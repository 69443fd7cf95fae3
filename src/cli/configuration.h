#pragma once

#include "coordinator/coordinator.h"
#include "server/origin.h"

namespace skua {

/// What skua.toml and the command line configure. docs/running.md describes each.
struct Configuration : CoordinatorOptions {
  uint16_t httpPort = 8080;
  std::optional<uint16_t> flightPort;
  OriginRules origins;
  /// These two are a worker's.
  std::vector<std::string> coordinators;
  std::string advertisedHost;
};

inline constexpr uint16_t kDefaultFlightPort = 50051;
inline constexpr int kMaxThreads = 1024;

/// Fails with CONFIGURATION_INVALID at the first unknown key or bad value. Relative paths start at the file's folder.
Configuration readConfiguration(const std::filesystem::path& path);

}  // namespace skua
