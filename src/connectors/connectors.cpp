#include "connectors/connectors.h"

#include "base/blocking.h"
#include "storage/remote_stores.h"

#include "connectors/catalog_properties.h"
#include "connectors/iceberg/connector.h"
#include "connectors/memory/connector.h"
#include "connectors/tpch/connector.h"
#include "storage/cache.h"

namespace skua {

ConnectorFactory::ConnectorFactory(MemoryBudget& budget) : cache_(std::make_shared<storage::Cache>(budget)) {
  budget.setReclaimer([weak = std::weak_ptr(cache_)](int64_t bytes) {
    const std::shared_ptr<storage::Cache> cache = weak.lock();
    return cache && cache->evict(bytes);
  });
}

ConnectorFactory::~ConnectorFactory() {
  ioThreads().waitUntilIdle();
  while (cache_->evict(INT64_MAX)) continue;
  storage::closeRemoteStores();
}

const AccountPtr& ConnectorFactory::cacheAccount() const { return cache_->account(); }

std::shared_ptr<Connector> ConnectorFactory::create(const CatalogDefinition& catalog) const {
  CatalogProperties properties(catalog.name, catalog.properties);
  const std::string name = properties.choice("connector.name", {"iceberg", "memory", "tpch"}, std::nullopt);
  std::shared_ptr<Connector> connector;
  if (name == "iceberg") {
    connector = iceberg::makeConnector(properties, cache_, catalog.dataFolder,
                                       {catalog.allowedFolders.begin(), catalog.allowedFolders.end()});
  }
  if (name == "memory") connector = memory::makeConnector(properties);
  if (name == "tpch") connector = tpch::makeConnector(properties);
  properties.refuseUnknown();
  return connector;
}

}  // namespace skua
