#include "connectors/iceberg/new_files.h"

#include <spdlog/spdlog.h>

#include "base/blocking.h"
#include "base/random.h"
#include "types/identifier_text.h"

namespace skua::iceberg {

NewFiles::~NewFiles() {
  if (!locations_.empty()) runInBackground([files = files_, all = std::move(locations_)] { removeFiles(files, all); });
}

storage::OutputFile NewFiles::create(const std::string& location) {
  storage::OutputFile file = writing(location, [&] { return files_.create(location); });
  const std::scoped_lock lock(mutex_);
  locations_.push_back(location);
  return file;
}

void NewFiles::add(std::string location, std::string bytes) {
  const std::scoped_lock lock(mutex_);
  waiting_.emplace_back(std::move(location), std::move(bytes));
}

void NewFiles::store() {
  std::unique_lock lock(mutex_);
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  forEachAtOnce(waiting.size(), [&](size_t i) {
    const auto& [location, bytes] = waiting[i];
    storage::OutputFile file = create(location);
    writing(location, [&] {
      file.write(bytes);
      file.close();
    });
  });
}

void NewFiles::adopt(std::span<const ContentFile> written) {
  const std::scoped_lock lock(mutex_);
  const absl::flat_hash_set<std::string> own(locations_.begin(), locations_.end());
  const size_t ownCount = locations_.size();
  for (const ContentFile& file : written) {
    if (!own.contains(file.location)) locations_.push_back(file.location);
  }
  for (const std::string& location : locations_ | std::views::drop(ownCount)) {
    if (storage::FileSystem::isRemote(location) || std::filesystem::exists(files_.resolve(location))) continue;
    fail(ErrorCode::ICEBERG_FILESYSTEM_ERROR,
         "A worker wrote {} to a disk of its own. Every node must see a local table's folder", location);
  }
}

void NewFiles::keep() {
  const std::scoped_lock lock(mutex_);
  locations_.clear();
}

void bestEffort(absl::FunctionRef<void()> step) {
  try {
    step();
  } catch (const std::exception& error) {
    spdlog::warn("Left files behind: {}", error.what());
  }
}

void removeFiles(const storage::FileSystem& files, std::span<const std::string> locations) {
  bestEffort(
      [&] { forEachAtOnce(locations.size(), [&](size_t i) { bestEffort([&] { files.remove(locations[i]); }); }); });
}

std::string newMetadataLocation(const TableMetadata& table, std::string_view prefix, std::string_view suffix) {
  const std::string folder = table.location + "/metadata";
  return fmt::format("{}/{}{}{}", table.property("write.metadata.path", folder), prefix, formatUuid(randomUuid()),
                     suffix);
}

}  // namespace skua::iceberg
