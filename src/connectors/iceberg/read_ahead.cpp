// Keeps drivers from waiting on a remote store: a split is handed out once its bytes are in memory.

#include <deque>

#include "base/blocking.h"
#include "base/cancellation.h"
#include "connectors/iceberg/deletes.h"
#include "connectors/iceberg/file_rows.h"
#include "connectors/iceberg/scan.h"

namespace skua::iceberg {
namespace {

/// The window opens as splits are taken, so that a LIMIT fetches little.
constexpr int64_t kFirstWindowBytes = 32 << 20;
constexpr int64_t kWidestWindowBytes = 256 << 20;
/// Even the smallest split takes a request.
constexpr int64_t kLeastSplitBytes = 2 << 20;

std::shared_ptr<const ContentFile> entryOf(const TableVersion& table, const Split& split) {
  const SplitPlace place = SplitPlace::fromText(split.details);
  const std::shared_ptr<const Manifest> manifest = table.load(table.manifests()->at(place.manifest));
  return {manifest, &manifest->files.at(place.file)};
}

Owner fetch(const Scan& scan, const ContentFile& entry, const Split& split) {
  const TableVersion& table = *scan.table;
  const std::shared_ptr<const DeleteIndex> index = DeleteIndex::of(table);
  const std::vector<const ContentFile*> deletes = index->reaching(table.metadata(), entry);
  deletedPositions(table, entry, deletes);
  Fields fields = scan.fieldsIn(entry);
  for (const EqualityDeletes& equality : EqualityDeletes::load(table, deletes))
    std::ranges::copy(equality.columns(), std::back_inserter(fields));
  if (entry.format != "PARQUET") {
    return entry.size > kFirstWindowBytes ? nullptr
                                          : table.files().open(findContentFile(table, entry)).fetch({{0, entry.size}});
  }
  ParquetColumns columns(table, entry, std::move(fields));
  const std::vector<parquet::RowGroup>& groups = columns.file.footer().rowGroups;
  const auto group = std::ranges::upper_bound(groups, split.beginRow, {}, &parquet::RowGroup::firstRow) - 1;
  return parquet::fetchRows(columns.file, group - groups.begin(), columns.sources, split.beginRow - group->firstRow,
                            split.endRow - group->firstRow, scan.usesCache);
}

/// Shared with the jobs, which may outlive the scan.
class Window : public std::enable_shared_from_this<Window> {
 public:
  Window(Scan scan, std::unique_ptr<SplitSource> source) : scan_(std::move(scan)), source_(std::move(source)) {}

  Poll next(Split& split, const Waker& waker) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    const bool isReady = !ready_.empty();
    if (isReady) {
      split = std::move(ready_.front().first);
      bytes_ -= ready_.front().second;
      limit_ = std::min(limit_ + ready_.front().second, widest_);
      ready_.pop_front();
    }
    if (!isListing_ && !isListed_ && bytes_ < limit_) {
      isListing_ = true;
      start([this] { list(); });
    }
    if (isReady) return Poll::Ready;
    if (isListed_ && bytes_ == 0) return Poll::Finished;
    wakers_.push_back(waker);
    return Poll::Blocked;
  }

  void abandon() { isAbandoned_ = true; }

 private:
  void start(std::function<void()> job) {
    runInBackground([self = shared_from_this(), job = std::move(job)] {
      std::exception_ptr failure;
      try {
        const CancellationScope cancellation(self->isAbandoned_);
        checkCancelled();
        job();
      } catch (...) {
        failure = std::current_exception();
      }
      std::unique_lock lock(self->mutex_);
      if (!self->failure_) self->failure_ = failure;
      const std::vector<Waker> wakers = std::exchange(self->wakers_, {});
      lock.unlock();
      for (const Waker& waker : wakers) waker();
    });
  }

  Waker resumingList() {
    return [weak = weak_from_this(), hasResumed = std::make_shared<std::atomic_flag>()] {
      const std::shared_ptr<Window> self = weak.lock();
      if (!self || hasResumed->test_and_set()) return;
      const MemoryScope scope(self->account_);
      self->start([window = self.get()] { window->list(); });
    };
  }

  void list() {
    for (bool hasRoom = true; hasRoom;) {
      checkCancelled();
      Split split;
      const Poll poll = source_->next(split, resumingList());
      if (poll == Poll::Blocked) return;
      const bool isLast = poll == Poll::Finished;
      const std::shared_ptr<const ContentFile> entry = isLast ? nullptr : entryOf(*scan_.table, split);
      const std::scoped_lock lock(mutex_);
      isListed_ = isLast;
      if (!isLast) {
        const int64_t bytes = sizeOf(*entry, split);
        bytes_ += bytes;
        start([this, split, entry, bytes] mutable {
          split.fetched = storage::namingFile(ErrorCode::ICEBERG_BAD_DATA, split.source,
                                              [&] { return fetch(scan_, *entry, split); });
          const std::scoped_lock done(mutex_);
          ready_.emplace_back(std::move(split), bytes);
        });
      }
      hasRoom = isListing_ = !isLast && bytes_ < limit_;
    }
  }

  /// A guess, as if all columns were equally wide.
  int64_t sizeOf(const ContentFile& entry, const Split& split) const {
    const double rows = static_cast<double>(split.endRow - split.beginRow) / static_cast<double>(entry.recordCount);
    const double columns =
        static_cast<double>(scan_.request.columns.size()) / static_cast<double>(scan_.table->fields().size());
    return std::max<int64_t>(std::llround(static_cast<double>(entry.size) * rows * std::min(columns, 1.0)),
                             kLeastSplitBytes);
  }

  const Scan scan_;
  const std::unique_ptr<SplitSource> source_;
  const int64_t widest_ = std::min(kWidestWindowBytes, scan_.table->cache().account()->budget().limit() / 16);
  const AccountPtr account_ = MemoryScope::current();
  std::atomic<bool> isAbandoned_ = false;
  std::mutex mutex_;
  /// With the size that each counts for.
  std::deque<std::pair<Split, int64_t>> ready_;
  /// Of the splits that are ready or being fetched.
  int64_t bytes_ = 0;
  int64_t limit_ = std::min(kFirstWindowBytes, widest_);
  bool isListing_ = false;
  bool isListed_ = false;
  std::exception_ptr failure_;
  std::vector<Waker> wakers_;
};

class ReadAhead final : public SplitSource {
 public:
  explicit ReadAhead(std::shared_ptr<Window> window) : window_(std::move(window)) {}
  ~ReadAhead() override { window_->abandon(); }
  Poll next(Split& split, const Waker& waker) override { return window_->next(split, waker); }

 private:
  const std::shared_ptr<Window> window_;
};

}  // namespace

std::unique_ptr<SplitSource> readAhead(Scan scan, std::unique_ptr<SplitSource> source) {
  return std::make_unique<ReadAhead>(std::make_shared<Window>(std::move(scan), std::move(source)));
}

}  // namespace skua::iceberg
