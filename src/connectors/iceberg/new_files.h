#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>

#include "connectors/iceberg/manifest.h"
#include "connectors/iceberg/table_metadata.h"
#include "storage/file_error.h"
#include "storage/file_system.h"

namespace skua::iceberg {

/// Files that no commit has made part of a table yet. They are deleted with this, unless they are kept. Thread-safe.
class NewFiles {
 public:
  explicit NewFiles(storage::FileSystem files) : files_(std::move(files)) {}
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles();

  storage::OutputFile create(const std::string& location);
  /// Small files wait for `store`, which writes them side by side.
  void add(std::string location, std::string bytes);
  void store();
  /// Takes on those that another node has written. Fails if one is on a disk that this node does not share.
  void adopt(std::span<const ContentFile> written);
  void keep();

 private:
  const storage::FileSystem files_;
  std::mutex mutex_;
  std::vector<std::string> locations_;
  std::vector<std::pair<std::string, std::string>> waiting_;
};

/// Runs a step whose failures should say that the file cannot be written.
template <typename Step>
decltype(auto) writing(std::string_view location, const Step& step) {
  return storage::namingFile(ErrorCode::ICEBERG_FILESYSTEM_ERROR, location, step, "write");
}

/// Runs a step of cleaning up, which must not fail a change that has taken effect.
void bestEffort(absl::FunctionRef<void()> step);
void removeFiles(const storage::FileSystem& files, std::span<const std::string> locations);

/// A name that no other file has, between a prefix and a suffix, in the table's folder of metadata.
std::string newMetadataLocation(const TableMetadata& table, std::string_view prefix, std::string_view suffix);

}  // namespace skua::iceberg
