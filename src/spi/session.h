#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "functions/function.h"

namespace skua {

/// The session properties that the engine reads. All but the first three are for finding faults: answers must not
/// depend on them.
struct Settings {
  uint32_t maxRecursionDepth = 10;
  bool dataCacheEnabled = true;
  /// The query's operators spill rather than claim more.
  int64_t maxMemory = int64_t{1} << 60;
  /// Off: only the rewrites without which a plan cannot run.
  bool optimizerRulesEnabled = true;
  bool runtimeFiltersEnabled = true;
  /// Off: joins and aggregations hash every key, however narrow.
  bool directKeysEnabled = true;
  /// Cuts even a small query into stages, as a cluster would a large one.
  bool forceExchanges = false;
  /// Refuses every claim for memory, so that whatever can spill does.
  bool forceSpilling = false;
  /// Which of the drivers' allocations fails, from 1; 0 for none.
  uint32_t failingAllocation = 0;
  /// From 1 to kMostBatchRows.
  uint32_t batchRows = 4096;
  /// The most drivers for one pipeline; 0 means one for each thread.
  uint32_t taskConcurrency = 0;

  static constexpr uint32_t kMostBatchRows = 16384;
};

/// The cluster that a statement is planned for.
struct Topology {
  uint32_t workerCount = 0;
  bool coordinatorRunsTasks = true;
};

class Upload;

/// What the statements of an explicit transaction share. Thread-safe.
class TransactionMemory {
 public:
  /// The part that belongs to `owner`, which always asks for the same type. It is made at first use.
  template <typename Part>
  std::shared_ptr<Part> partOf(const void* owner) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& part = parts_[owner];
    if (!part) part = std::make_shared<Part>();
    return std::static_pointer_cast<Part>(part);
  }

 private:
  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<void>> parts_;
};

/// Who runs one statement, and how.
struct Session {
  std::string queryId;
  /// The user, time zone and start time.
  Environment environment;
  /// Secrets for connectors; never logged.
  std::map<std::string, std::string> credentials;
  std::optional<std::string> catalog;
  std::optional<std::string> schema;
  Settings settings;
  Topology topology;
  /// Those of connectors that are set, as `catalog.name`.
  std::map<std::string, std::string> catalogProperties;
  std::string path;
  /// Outside an explicit transaction, the statement's own.
  std::shared_ptr<TransactionMemory> transaction = std::make_shared<TransactionMemory>();
  /// Rows that the client sends along with the statement, if any.
  std::shared_ptr<Upload> upload;

  /// What a worker is told.
  void fields(this auto& self, auto&& visit) {
    visit("queryId", self.queryId), visit("user", self.environment.user), visit("timeZone", self.environment.timeZone);
    visit("startMicros", self.environment.startMicros), visit("credentials", self.credentials);
    visit("catalog", self.catalog), visit("schema", self.schema), visit("settings", self.settings);
    visit("catalogProperties", self.catalogProperties), visit("path", self.path);
  }
};

}  // namespace skua
