#include "coordinator/catalog_files.h"

#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>

#include "coordinator/properties_file.h"

namespace skua {
namespace {

class BrokenConnector final : public Connector {
 public:
  explicit BrokenConnector(std::string reason) : reason_(std::move(reason)) {}

  std::string_view name() const override { return {}; }
  std::unique_ptr<Transaction> begin(const Session&) override { throw Error(ErrorCode::CATALOG_UNAVAILABLE, reason_); }

 private:
  std::string reason_;
};

}  // namespace

Catalogs loadCatalogs(const std::optional<std::filesystem::path>& folder, const ConnectorFactory& factory,
                      const CatalogDefinition& common, CatalogDefinitions& definitions) {
  Catalogs catalogs;
  const auto add = [&](const std::string& name, absl::FunctionRef<std::map<std::string, std::string>()> read) {
    try {
      definitions[name] = {name, read(), common.dataFolder, common.allowedFolders};
      catalogs[name] = factory.create(definitions[name]);
    } catch (const Error& error) {
      std::string reason = fmt::format("Catalog '{}' failed to load: {}", name, error.message());
      spdlog::error("{}", reason);
      catalogs[name] = std::make_shared<BrokenConnector>(reason);
    }
  };
  if (!folder) {
    for (std::string name : {"iceberg", "memory", "tpch"}) {
      add(name, [&] { return std::map<std::string, std::string>{{"connector.name", name}}; });
    }
    return catalogs;
  }

  std::error_code error;
  std::filesystem::directory_iterator files(*folder, error);
  if (error) {
    fail(ErrorCode::CONFIGURATION_UNAVAILABLE, "Cannot read the catalog folder {}: {}", folder->string(),
         error.message());
  }
  for (const std::filesystem::path& path : files) {
    std::string name = absl::AsciiStrToLower(path.stem().string());
    // Editors and archivers leave hidden files beside the real ones.
    if (path.extension() != ".properties" || name.starts_with('.')) continue;
    if (name == kSystemCatalog || catalogs.contains(name)) {
      fail(ErrorCode::CONFIGURATION_INVALID, "{}: there is already a catalog named '{}'", path.string(), name);
    }
    add(name, [&] { return parseProperties(readConfigurationFile(path)); });
  }
  return catalogs;
}

}  // namespace skua
