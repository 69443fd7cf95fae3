#pragma once

#include <filesystem>

#include "connectors/connectors.h"
#include "spi/query_context.h"

namespace skua {

/// A catalog for each NAME.properties in the folder, or the default catalogs without one. A file that is wrong is
/// logged, and gives a catalog that fails with the same reason, so that the others stay usable.
/// `common` holds what all have, and `definitions` gets each one's.
Catalogs loadCatalogs(const std::optional<std::filesystem::path>& folder, const ConnectorFactory& factory,
                      const CatalogDefinition& common, CatalogDefinitions& definitions);

}  // namespace skua
