#include "connectors/iceberg/catalog/rest_catalog.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "base/lower_case.h"
#include "connectors/iceberg/catalog/vended_keys.h"

namespace skua::iceberg {
namespace {

using nlohmann::json;
using storage::Json;
using Levels = std::vector<std::string>;

constexpr int kBadRequest = 400;
constexpr int kMissing = 404;
constexpr int kConflict = 409;

template <typename Read>
auto reading(const RestReply& reply, Read read) {
  return storage::namingFile(ErrorCode::ICEBERG_CATALOG_ERROR, "the catalog's reply",
                             [&] { return read(storage::JsonDocument(*reply.body).root()); });
}

const char* collectionOf(EntryKind kind) { return kind == EntryKind::Table ? "tables" : "views"; }

/// Any commit by another fails these, so that ours is checked and prepared again.
json requirementsOf(const TableMetadata& table) {
  json all = json::array();
  const auto require = [&](std::string_view what, const char* member, const json& value) -> json& {
    return all.emplace_back(json{{"type", fmt::format("assert-{}", what)}, {member, value}});
  };
  if (!table.uuid.empty()) require("table-uuid", "uuid", table.uuid);
  for (const auto& [name, reference] : table.references)
    require("ref-snapshot-id", "snapshot-id", reference.snapshotId)["ref"] = name;
  if (!table.references.contains(kMainBranch)) require("ref-snapshot-id", "snapshot-id", nullptr)["ref"] = kMainBranch;
  require("current-schema-id", "current-schema-id", table.schemaId);
  require("last-assigned-field-id", "last-assigned-field-id", table.lastColumnId);
  require("default-spec-id", "default-spec-id", table.specId);
  require("default-sort-order-id", "default-sort-order-id", table.sortOrderId);
  return all;
}

/// The server builds a new table from nothing, and so must be told what a blank one has.
json creationOf(const TableVersion& blank, const Updates& updates) {
  const TableMetadata& table = blank.metadata();
  json all = json::array(
      {{{"action", "assign-uuid"}, {"uuid", table.uuid}},
       {{"action", "upgrade-format-version"}, {"format-version", blank.after(updates).metadata().formatVersion}},
       {{"action", "set-location"}, {"location", table.location}},
       {{"action", "set-properties"}, {"updates", table.properties}}});
  for (const json& update : updates.items()) all.push_back(update);
  if (std::ranges::none_of(all, [](const json& update) { return update["action"] == "add-sort-order"; })) {
    const auto afterSchema =
        std::ranges::find_if(all, [](const json& update) { return update["action"] == "set-current-schema"; }) + 1;
    all.insert(afterSchema,
               {{{"action", "add-sort-order"}, {"sort-order", {{"order-id", 0}, {"fields", json::array()}}}},
                {{"action", "set-default-sort-order"}, {"sort-order-id", -1}}});
  }
  return all;
}

class RestCatalog final : public Catalog {
 public:
  RestCatalog(CatalogProperties& properties, storage::RemoteSettings settings, storage::FileSystem files,
              storage::Cache& cache)
      : client_(std::make_shared<RestClient>(properties)),
        vended_(client_, std::move(settings)),
        files_(std::move(files)),
        cache_(cache),
        nests_(properties.boolean("iceberg.rest-catalog.nested-namespace-enabled", false)),
        ignoresCase_(properties.boolean("iceberg.rest-catalog.case-insensitive-name-matching", false)) {
    properties.ignore({"iceberg.rest-catalog.case-insensitive-name-matching.cache-ttl"});
  }

  std::vector<std::string> namespaces() override {
    std::vector<std::string> names;
    for (const Levels& levels : allNamespaces()) names.push_back(lowerCase(absl::StrJoin(levels, ".")));
    return names;
  }

  std::optional<TextMap> namespaceProperties(const std::string& name) override {
    const RestReply reply = client_->send("GET", pathOf(name), nullptr, {kMissing});
    if (reply.status == kMissing) return std::nullopt;
    return reading(reply, [](Json root) { return parseTextMap(root.find("properties")); });
  }

  bool createNamespace(const std::string& name, const TextMap& properties) override {
    return client_
               ->send("POST", "/namespaces", {{"namespace", levelsOf(name)}, {"properties", properties}}, {kConflict})
               .status != kConflict;
  }

  bool renameNamespace(const std::string& /*from*/, const std::string& /*to*/) override {
    fail(ErrorCode::NOT_SUPPORTED, "A REST catalog cannot rename a schema");
  }

  bool dropNamespace(const std::string& name) override {
    const int status = client_->send("DELETE", pathOf(name), nullptr, {kMissing, kConflict}).status;
    if (status == kConflict) fail(ErrorCode::SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '{}'", name);
    return status != kMissing;
  }

  std::vector<std::string> list(EntryKind kind, const std::string& space) override {
    return std::ranges::to<std::vector>(std::views::transform(storedNames(kind, space), lowerCase));
  }

  bool rename(EntryKind kind, const TableName& from, const TableName& to) override {
    const json body{{"source", {{"namespace", levelsOf(from.schema)}, {"name", storedName(kind, from)}}},
                    {"destination", {{"namespace", levelsOf(to.schema)}, {"name", to.table}}}};
    if (!namespaceProperties(to.schema)) fail(ErrorCode::SCHEMA_NOT_FOUND, "Schema '{}' does not exist", to.schema);
    return client_->send("POST", fmt::format("/{}/rename", collectionOf(kind)), body, {kMissing, kConflict}).status <
           kBadRequest;
  }

  bool remove(EntryKind kind, const TableName& name) override {
    return client_->send("DELETE", pathOf(kind, name), nullptr, {kMissing}).status != kMissing;
  }

  std::optional<TableVersion> load(const TableName& name) override {
    const std::string path = pathOf(EntryKind::Table, name);
    const RestReply reply = client_->send("GET", path, nullptr, {kMissing});
    if (reply.status == kMissing) return std::nullopt;
    return reading(reply, [&](Json root) {
      const std::string grant = grantIn(root, path);
      return TableVersion(filesOf(grant), cache_, std::string(root["metadata-location"].string()), root["metadata"])
          .withGrant(grant);
    });
  }

  storage::FileSystem filesOf(const std::string& grant) override {
    if (grant.empty()) return files_;
    const storage::JsonDocument reply(grant);
    auto stores = vended_.of(std::string(reply.root()["path"].string()), reply.root());
    return stores ? files_.with(std::move(stores)) : files_;
  }

  TableVersion stage(const TableName& name, const Fields& columns, std::optional<std::string> location) override {
    // A catalog's own choice may be a folder that a renamed table still has.
    if (TextMap properties = namespaceProperties(name.schema).value_or(TextMap());
        !location && properties.contains("location")) {
      location = newFolder(properties["location"], name.table);
    }
    json body{{"name", name.table}, {"schema", schemaJson(columns, 0)}, {"stage-create", true}};
    if (location) body["location"] = *location;
    if (std::ranges::any_of(columns, needsVersion3)) body["properties"]["format-version"] = "3";
    const RestReply reply = client_->send("POST", pathOf(name.schema) + "/tables", body, {kConflict});
    if (reply.status == kConflict) fail(ErrorCode::TABLE_ALREADY_EXISTS, "Table '{}' already exists", name);
    return reading(reply, [&](Json root) {
      const Json staged = root["metadata"];
      const std::string grant = grantIn(root, pathOf(EntryKind::Table, name));
      return TableVersion(filesOf(grant), cache_,
                          blankMetadata(staged["table-uuid"].string(), staged["location"].string(),
                                        parseTextMap(staged.find("properties"))))
          .withGrant(grant);
    });
  }

  bool commit(const TableName& name, const TableVersion& current, const Updates& updates, NewFiles& files) override {
    const json body = current.isBlank()
                          ? json{{"requirements", json::array({{{"type", "assert-create"}}})},
                                 {"updates", creationOf(current, updates)}}
                          : json{{"requirements", requirementsOf(current.metadata())}, {"updates", updates.items()}};
    files.store();
    return client_->send("POST", pathOf(EntryKind::Table, name), body, {kConflict}).status != kConflict;
  }

  bool registerTable(const TableName& name, const std::string& metadataLocation) override {
    const json body{{"name", name.table}, {"metadata-location", metadataLocation}};
    return client_->send("POST", pathOf(name.schema) + "/register", body, {kConflict}).status != kConflict;
  }

  bool drop(const TableName& name, const TableVersion& /*table*/) override {
    return client_->send("DELETE", pathOf(EntryKind::Table, name) + "?purgeRequested=true", nullptr, {kMissing})
               .status != kMissing;
  }

  std::optional<StoredView> loadView(const TableName& name) override {
    if (!client_->hasViews()) return std::nullopt;
    const RestReply reply = client_->send("GET", pathOf(EntryKind::View, name), nullptr, {kMissing});
    if (reply.status == kMissing) return std::nullopt;
    return reading(reply, [](Json root) {
      return StoredView{"the catalog's reply", storage::JsonDocument(root["metadata"].raw().dump())};
    });
  }

  bool saveView(const TableName& name, const StoredView* earlier, json metadata) override {
    if (!client_->hasViews()) fail(ErrorCode::NOT_SUPPORTED, "This catalog does not hold views");
    json& version = metadata["versions"].back();
    if (earlier == nullptr) {
      const json body{{"name", name.table},
                      {"schema", metadata["schemas"].back()},
                      {"view-version", version},
                      {"properties", metadata["properties"]}};
      return client_->send("POST", pathOf(name.schema) + "/views", body, {kConflict}).status != kConflict;
    }
    // The server numbers what is added, and -1 stands for that.
    version["schema-id"] = -1;
    json updates = json::array({{{"action", "add-schema"}, {"schema", metadata["schemas"].back()}},
                                {{"action", "add-view-version"}, {"view-version", version}},
                                {{"action", "set-current-view-version"}, {"view-version-id", -1}},
                                {{"action", "set-properties"}, {"updates", metadata["properties"]}}});
    for (const std::string& key : std::views::keys(parseTextMap(earlier->metadata.root().find("properties")))) {
      if (!metadata["properties"].contains(key))
        updates.push_back({{"action", "remove-properties"}, {"removals", json::array({key})}});
    }
    const json body{{"requirements", json::array({{{"type", "assert-view-uuid"}, {"uuid", metadata["view-uuid"]}}})},
                    {"updates", updates}};
    return client_->send("POST", pathOf(EntryKind::View, name), body, {kConflict}).status != kConflict;
  }

 private:
  /// The part of the reply about a table that VendedStores reads.
  std::string grantIn(Json reply, const std::string& path) const {
    if (!client_->asksForKeys()) return "";
    json grant{{"path", path}, {"metadata", {{"location", reply["metadata"]["location"].raw()}}}};
    for (const char* member : {"config", "storage-credentials"}) {
      if (const std::optional<Json> value = reply.find(member)) grant[member] = value->raw();
    }
    return grant.dump();
  }

  void forEachItem(const std::string& pathWithQuery, const char* member, absl::FunctionRef<void(Json)> visit) {
    std::string token;
    do {
      const RestReply reply = client_->send(
          "GET", pathWithQuery + (token.empty() ? "" : "pageToken=" + RestClient::escape(token)), nullptr, {kMissing});
      if (reply.status == kMissing && token.empty() && !pathWithQuery.ends_with("/namespaces?")) return;
      if (reply.status == kMissing) fail(ErrorCode::ICEBERG_CATALOG_ERROR, "The catalog has no {}", pathWithQuery);
      token = reading(reply, [&](Json root) {
        std::ranges::for_each(root.items(member), visit);
        return std::string(root.find("next-page-token").transform(&Json::string).value_or(""));
      });
    } while (!token.empty());
  }

  std::vector<Levels> allNamespaces() {
    std::vector<Levels> all;
    const auto addChildren = [&](const Levels& parent) {
      forEachItem(parent.empty() ? "/namespaces?" : fmt::format("/namespaces?parent={}&", joined(parent)), "namespaces",
                  [&](Json item) {
                    auto levels = std::ranges::to<Levels>(std::views::transform(item.items(), &Json::string));
                    if (levels.size() > parent.size()) all.push_back(std::move(levels));
                  });
    };
    addChildren({});
    for (size_t i = 0; nests_ && i < all.size(); ++i) addChildren(Levels(all[i]));
    return all;
  }

  std::vector<std::string> storedNames(EntryKind kind, const std::string& space) {
    std::vector<std::string> names;
    if (kind == EntryKind::View && !client_->hasViews()) return names;
    forEachItem(fmt::format("{}/{}?", pathOf(space), collectionOf(kind)), "identifiers",
                [&](Json item) { names.emplace_back(item["name"].string()); });
    return names;
  }

  /// The one candidate that is the name but for its case, or else the fallback.
  template <typename Name>
  static Name matching(std::vector<Name> candidates, const std::string& name, Name fallback, auto textOf) {
    std::erase_if(candidates, [&](const Name& candidate) { return lowerCase(textOf(candidate)) != name; });
    if (candidates.size() > 1)
      fail(ErrorCode::NOT_SUPPORTED, "The catalog has names that differ from '{}' only in case", name);
    return candidates.empty() ? fallback : candidates[0];
  }

  std::string storedName(EntryKind kind, const TableName& name) {
    return ignoresCase_ ? matching(storedNames(kind, name.schema), name.table, name.table, std::identity())
                        : name.table;
  }

  Levels levelsOf(const std::string& space) {
    const Levels levels = nests_ ? Levels(absl::StrSplit(space, '.')) : Levels{space};
    return ignoresCase_
               ? matching(allNamespaces(), space, levels, [](const Levels& of) { return absl::StrJoin(of, "."); })
               : levels;
  }

  /// Servers and proxies would take a name of dots alone for a step in the path.
  static std::string stepFor(const std::string& name) {
    if (name == "." || name == "..") fail(ErrorCode::NOT_SUPPORTED, "'{}' cannot be a name in a REST catalog", name);
    return RestClient::escape(name);
  }

  std::string joined(const Levels& levels) {
    const auto separator = client_->configuration().find("namespace-separator");
    return fmt::to_string(fmt::join(std::views::transform(levels, stepFor),
                                    separator == client_->configuration().end() ? "%1F" : separator->second.c_str()));
  }

  std::string pathOf(const std::string& space) { return "/namespaces/" + joined(levelsOf(space)); }

  std::string pathOf(EntryKind kind, const TableName& name) {
    return fmt::format("{}/{}/{}", pathOf(name.schema), collectionOf(kind), stepFor(storedName(kind, name)));
  }

  const std::shared_ptr<RestClient> client_;
  VendedStores vended_;
  const storage::FileSystem files_;
  storage::Cache& cache_;
  const bool nests_;
  const bool ignoresCase_;
};

}  // namespace

std::unique_ptr<Catalog> makeRestCatalog(CatalogProperties& properties, storage::RemoteSettings settings,
                                         storage::FileSystem files, storage::Cache& cache) {
  return std::make_unique<RestCatalog>(properties, std::move(settings), std::move(files), cache);
}

}  // namespace skua::iceberg
