#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/memory.h"
#include "spi/connector.h"

namespace skua {

namespace storage {
class Cache;
}

/// All that makes a catalog, on any node.
struct CatalogDefinition {
  std::string name;
  /// Those of its file, `connector.name` among them.
  std::map<std::string, std::string> properties;
  /// Absolute paths.
  std::string dataFolder;
  std::vector<std::string> allowedFolders;

  void fields(this auto& self, auto&& visit) {
    visit("name", self.name), visit("properties", self.properties), visit("dataFolder", self.dataFolder);
    visit("allowedFolders", self.allowedFolders);
  }
};

using CatalogDefinitions = std::map<std::string, CatalogDefinition>;

/// Makes the catalogs of one process, and holds the cache that they share.
class ConnectorFactory {
 public:
  /// The cache becomes the budget's reclaimer. The budget must outlive this and every connector made by it.
  explicit ConnectorFactory(MemoryBudget& budget);

  /// Waits for reads that their queries have abandoned.
  ~ConnectorFactory();

  /// Fails with CONFIGURATION_INVALID if a property is unknown or wrong. It touches no file.
  std::shared_ptr<Connector> create(const CatalogDefinition& catalog) const;

  const AccountPtr& cacheAccount() const;

 private:
  std::shared_ptr<storage::Cache> cache_;
};

}  // namespace skua
