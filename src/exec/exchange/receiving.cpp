// The start of a pipeline that reads another stage's rows.

#include "exec/operators.h"
#include "exec/sorted_runs.h"

namespace skua {
namespace {

/// It lasts as long as the pipeline, so writers learn when a LIMIT has ended that.
struct SharedReading {
  ~SharedReading() { channel.closeInbox(); }

  const Channel& channel;
  NodeStats& stats;
  SortSpec spec;
  uint32_t batchRows;
};

class Receiving final : public Operator {
 public:
  explicit Receiving(const std::shared_ptr<SharedReading>& shared) : shared_(*shared) {}

  Flow pull(Batch& output, const Waker& waker) override {
    if (next_ == rows_.size()) {
      Parcel parcel;
      const Poll poll = shared_.channel.inbox().takeAny(parcel, waker);
      if (poll != Poll::Ready) return poll == Poll::Blocked ? Flow::Blocked : Flow::Finished;
      rows_ = unpack(parcel, shared_.spec.types, shared_.stats);
      next_ = 0;
    }
    const uint32_t size = std::min(shared_.batchRows, rows_.size() - next_);
    output = size == rows_.size() ? rows_ : rows_.slice(next_, size);
    next_ += size;
    return Flow::Output;
  }

 private:
  SharedReading& shared_;
  Batch rows_;
  uint32_t next_ = 0;
};

/// Sorts what has come from all writers, and gives it up to the first point at which one of them may have more.
class Merging final : public Operator {
 public:
  explicit Merging(const std::shared_ptr<SharedReading>& shared)
      : shared_(*shared), writers_(shared_.channel.inbox().laneCount()) {}

  Flow pull(Batch& output, const Waker& waker) override {
    if (next_ == merged_.size()) {
      for (uint32_t lane = 0; lane < writers_.size(); ++lane) {
        if (!topUp(lane, waker)) return Flow::Blocked;
      }
      if (!merge()) return Flow::Finished;
    }
    output = merged_.slice(next_, std::min(shared_.batchRows, merged_.size() - next_)).compacted();
    next_ += output.size();
    return Flow::Output;
  }

 private:
  struct Writer {
    Batch rows;
    bool isFinished = false;
  };

  /// Returns false if there is nothing yet to go on with.
  bool topUp(uint32_t lane, const Waker& waker) {
    Writer& writer = writers_[lane];
    while (!writer.isFinished && writer.rows.size() <= shared_.batchRows / 2) {
      Parcel parcel;
      const Poll poll = shared_.channel.inbox().take(lane, parcel, writer.rows.empty() ? waker : Waker());
      if (poll == Poll::Blocked) return !writer.rows.empty();
      writer.isFinished = poll == Poll::Finished;
      if (writer.isFinished) break;
      const Batch more = unpack(parcel, shared_.spec.types, shared_.stats);
      writer.rows = writer.rows.empty() ? more : concatenate(std::array{writer.rows.detached(), more});
    }
    return true;
  }

  bool merge() {
    std::vector<Batch> parts;
    std::vector<Writer*> writerOfRow;
    for (Writer& writer : writers_) {
      if (!writer.rows.empty()) parts.push_back(writer.rows);
      writerOfRow.insert(writerOfRow.end(), writer.rows.size(), &writer);
    }
    if (parts.empty()) return false;
    const Batch sorted = shared_.spec.sort(std::move(parts));
    std::vector<uint32_t> taken(writers_.size());
    uint32_t size = 0;
    while (size < sorted.size()) {
      const Writer* writer = writerOfRow[sorted.rows()[size++]];
      if (++taken[writer - writers_.data()] == writer->rows.size() && !writer->isFinished) break;
    }
    for (const auto& [writer, count] : std::views::zip(writers_, taken))
      writer.rows = count == writer.rows.size() ? Batch() : writer.rows.slice(count, writer.rows.size() - count);
    merged_ = sorted.slice(0, size);
    next_ = 0;
    return true;
  }

  SharedReading& shared_;
  std::vector<Writer> writers_;
  Batch merged_;
  uint32_t next_ = 0;
};

}  // namespace

Stream buildNode(TaskBuilder& task, const Plan& plan, const Exchange& node, const ColumnSet& /*needed*/) {
  const auto shared =
      std::make_shared<SharedReading>(task.channels.at(node.stage), task.stats(plan),
                                      SortSpec{typesOf(node.columns), node.order}, task.settings().batchRows);
  for (const SortKey& key : node.order)
    shared->spec.keyPositions.push_back(Stream{.layout = node.columns}.positionOf(key.column));
  const bool merges = node.routing == Routing::Merge;
  return task.begin(plan, node.columns, merges || node.keepsOrder ? 1 : task.driversFor(plan.estimatedRows),
                    merges ? factoryOf<Merging>(shared) : factoryOf<Receiving>(shared));
}

}  // namespace skua
