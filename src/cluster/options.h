#pragma once

#include <chrono>

#include "cluster/security.h"

namespace skua::cluster {

struct ClusterOptions {
  Security security;
  /// Empty for loopback.
  std::string listenAddress;
  /// On port 0, any that is free.
  uint16_t exchangePort = 0;
  bool runsTasks = true;
  /// How long a query waits for a worker, if there is none and the coordinator runs no tasks.
  std::chrono::duration<double> workerWait = std::chrono::seconds(30);
};

}  // namespace skua::cluster
