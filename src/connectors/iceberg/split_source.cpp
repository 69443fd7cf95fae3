#include <algorithm>
#include <deque>
#include <mutex>

#include "base/blocking.h"
#include "connectors/iceberg/deletes.h"
#include "connectors/iceberg/file_rows.h"
#include "connectors/iceberg/pruning.h"
#include "connectors/iceberg/scan.h"
#include "storage/file_error.h"

namespace skua::iceberg {
namespace {

/// A page that straddles two splits is decompressed for both, so splits are large. They shrink as the scan nears its
/// end, so that its threads finish together.
constexpr int64_t kMostRangesPerSplit = 32;
constexpr int64_t kSplitsLeftPerDriver = 2;

class Source final : public SplitSource {
 public:
  explicit Source(Scan scan) : scan_(std::move(scan)) {}

  Poll next(Split& split, const Waker& /*waker*/) override {
    const std::scoped_lock lock(mutex_);
    if (ScanDomains::Snapshot domains = scan_.request.domains->current(); !pruner_ || pruner_->domains() != domains) {
      pruner_.emplace(scan_.table->fields(), scan_.request.columns, std::move(domains));
    }
    if (!isListed_) listFiles();
    for (; !files_.empty(); finishFile()) {
      const std::string& location = files_.front().entry->location;
      if (storage::namingFile(ErrorCode::ICEBERG_BAD_DATA, location, [&] { return cutSplit(split); }))
        return Poll::Ready;
    }
    return Poll::Finished;
  }

 private:
  struct ListedFile {
    std::shared_ptr<const ContentFile> entry;
    const PartitionSpec* spec;
    SplitPlace place;
  };

  void listFiles() {
    const TableVersion& table = *scan_.table;
    const auto manifests = table.manifests();
    const auto isWanted = [&](const ManifestFile& listed) {
      return !listed.holdsDeletes && pruner_->mayMatch(table.specOf(listed), listed);
    };
    const auto loaded = table.loadAll(isWanted);
    std::deque<ListedFile> files;
    for (size_t index = 0; index < manifests->size(); ++index) {
      const ManifestFile& listed = (*manifests)[index];
      const PartitionSpec& spec = table.specOf(listed);
      const std::shared_ptr<const Manifest>& manifest = loaded[index];
      for (size_t i = 0; manifest && i < manifest->files.size(); ++i) {
        const ContentFile& file = manifest->files[i];
        if (file.content != Content::Data) {
          fail(ErrorCode::ICEBERG_INVALID_METADATA, "The data manifest {} lists deletes", listed.location);
        }
        if (file.recordCount > 0 && pruner_->mayMatch(spec, file))
          files.push_back({{manifest, &file}, &spec, {index, i}});
      }
    }
    if (scan_.smallFileBytes) keepThoseWorthRewriting(files, *scan_.smallFileBytes);
    for (const ListedFile& file : files) rowsLeft_ += static_cast<double>(file.entry->recordCount);
    files_ = std::move(files);
    isListed_ = true;
  }

  void keepThoseWorthRewriting(std::deque<ListedFile>& files, int64_t smallFileBytes) const {
    const TableMetadata& table = scan_.table->metadata();
    const std::shared_ptr<const DeleteIndex> deletes = DeleteIndex::of(*scan_.table);
    const auto isStale = [&](const ContentFile& file) {
      return file.specId != table.specId || !deletes->reaching(table, file).empty();
    };
    std::erase_if(files,
                  [&](const ListedFile& file) { return file.entry->size >= smallFileBytes && !isStale(*file.entry); });
    absl::flat_hash_map<std::string, int> counts;
    for (const ListedFile& file : files) ++counts[partitionKey(table, *file.entry)];
    std::erase_if(files, [&](const ListedFile& file) {
      return counts[partitionKey(table, *file.entry)] == 1 && !isStale(*file.entry);
    });
  }

  /// Returns false when the first file has no more.
  bool cutSplit(Split& split) {
    const auto& [entry, spec, place] = files_.front();
    if (nextRow_ == entry->recordCount || (!data_ && !pruner_->mayMatch(*spec, *entry))) return false;
    const auto cut = [&](int64_t endRow) {
      split = {entry->location, place.toText(), std::exchange(nextRow_, endRow), endRow};
      return true;
    };
    if (entry->format != "PARQUET") return cut(entry->recordCount);
    if (footersAhead_ == 0 && scan_.table->isRemote()) fetchFooters();
    if (!data_) data_.emplace(*scan_.table, *entry, scan_.fieldsIn(*entry));
    const parquet::Footer& footer = data_->file.footer();
    for (; rowGroup_ < footer.rowGroups.size(); ++rowGroup_) {
      const int64_t groupEnd = footer.rowGroups[rowGroup_].firstRow + footer.rowGroups[rowGroup_].rowCount;
      if (nextRow_ < groupEnd && parquet::mayMatch(footer, rowGroup_, data_->sources, *pruner_->domains())) {
        return cut(std::min(groupEnd, nextRow_ + splitRows(data_->file.rangeRows(rowGroup_), nextRow_)));
      }
      nextRow_ = groupEnd;
    }
    return false;
  }

  void fetchFooters() {
    constexpr size_t kFootersAtOnce = 32;
    footersAhead_ = std::min(files_.size(), kFootersAtOnce);
    forEachAtOnce(footersAhead_, [&](size_t i) {
      const ContentFile& entry = *files_[i].entry;
      if (entry.format != "PARQUET") return;
      storage::namingFile(ErrorCode::ICEBERG_BAD_DATA, entry.location,
                          [&] { return ParquetColumns(*scan_.table, entry, {}); });
    });
  }

  int64_t splitRows(int64_t rangeRows, int64_t rowsDoneInFile) const {
    const double share = (rowsLeft_ - static_cast<double>(rowsDoneInFile)) /
                         static_cast<double>(kSplitsLeftPerDriver * scan_.request.driverCount * rangeRows);
    return static_cast<int64_t>(std::clamp<double>(share, 1, kMostRangesPerSplit)) * rangeRows;
  }

  void finishFile() {
    rowsLeft_ -= static_cast<double>(files_.front().entry->recordCount);
    files_.pop_front();
    if (footersAhead_ > 0) --footersAhead_;
    data_.reset();
    rowGroup_ = 0;
    nextRow_ = 0;
  }

  const Scan scan_;
  std::mutex mutex_;
  std::optional<Pruner> pruner_;
  bool isListed_ = false;
  std::deque<ListedFile> files_;
  /// In all of `files_`.
  double rowsLeft_ = 0;
  std::optional<ParquetColumns> data_;
  size_t footersAhead_ = 0;
  size_t rowGroup_ = 0;
  int64_t nextRow_ = 0;
};

}  // namespace

std::unique_ptr<SplitSource> makeSplitSource(Scan scan) { return std::make_unique<Source>(std::move(scan)); }

}  // namespace skua::iceberg
