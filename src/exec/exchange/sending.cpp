// The end of a stage: to the query's result, or through a channel to the nodes of another stage.

#include "exec/operators.h"
#include "vector/key.h"

namespace skua {
namespace {

/// No spill partitions at this level, so a node's rows still spread over all of its own partitions.
constexpr uint32_t kExchangeLevel = 1000;

class Delivering final : public Sink {
 public:
  explicit Delivering(const std::shared_ptr<ResultSink>& sink) : sink_(*sink) {}

  void push(Batch input) override { sink_.write(input.compacted()); }
  Flow pull(Batch& output, const Waker& waker) override {
    const Flow flow = Sink::pull(output, waker);
    return flow == Flow::NeedsInput && !sink_.hasRoom(waker) ? Flow::Blocked : flow;
  }

 private:
  ResultSink& sink_;
};

class Sending final : public Sink {
 public:
  Sending(const Channel* channel, const Exchange* node, const std::vector<uint32_t>& keys, TaskBuilder* task,
          NodeStats* stats)
      : channel_(*channel),
        routing_(channel_.readerCount() == 1 ? Routing::Gather : node->routing),
        keys_(keys),
        stagedEnough_(task->settings().batchRows * std::min(channel_.readerCount() / 2, kMostStagedBatches)),
        stats_(*stats) {
    if (routing_ == Routing::ByPartition)
      partitioner_ = task->context().transaction(node->target.value().name().catalog).sink(*node->target);
  }

  void push(Batch input) override {
    stats_.rows += input.size();
    switch (routing_) {
      case Routing::Gather:
      case Routing::Merge: stats_.bytesSent += channel_.write(0, input); break;
      case Routing::Broadcast: stats_.bytesSent += channel_.writeToAll(input); break;
      case Routing::Spread: stats_.bytesSent += channel_.write(turn_++ % channel_.readerCount(), input); break;
      case Routing::Hash:
      case Routing::ByPartition:
        stagedRows_ += input.size();
        staged_.push_back(std::move(input));
        if (stagedRows_ >= stagedEnough_ || staged_.size() > kMostStagedBatches) deal();
    }
  }

  Flow pull(Batch& output, const Waker& waker) override {
    if (Sink::pull(output, waker) == Flow::Finished) return Flow::Finished;
    const Poll room = channel_.awaitRoom(waker);
    return room == Poll::Ready ? Flow::NeedsInput : room == Poll::Blocked ? Flow::Blocked : Flow::Finished;
  }

 private:
  /// With many readers, one batch would make too small a parcel for each.
  static constexpr uint32_t kMostStagedBatches = 32;

  void finish() override {
    if (!staged_.empty()) deal();
  }

  void deal() {
    const Batch rows = staged_.size() == 1 ? staged_[0] : concatenate(staged_);
    staged_.clear();
    stagedRows_ = 0;
    std::vector<Vector> keys = rows.columns(keys_);
    if (partitioner_) keys = {partitioner_->partitionHashes({keys, rows.size()})};
    for (Vector& key : keys) key = keyOf(key);
    const uint32_t readerCount = channel_.readerCount();
    forEachPartition(rows, partitionsOf(keys, rows.size(), kExchangeLevel, readerCount), readerCount,
                     [&](uint32_t reader, const Batch& part) { stats_.bytesSent += channel_.write(reader, part); });
  }

  const Channel& channel_;
  const Routing routing_;
  const std::vector<uint32_t>& keys_;
  const uint32_t stagedEnough_;
  NodeStats& stats_;
  std::unique_ptr<TableSink> partitioner_;
  std::vector<Batch> staged_;
  uint32_t stagedRows_ = 0;
  uint32_t turn_ = 0;
};

}  // namespace

Step* buildOutput(TaskBuilder& task, const Plan& output, std::shared_ptr<ResultSink> sink) {
  const Stream stream = task.buildExactly(*output.input(), output.outputs);
  return task.end(stream, *output.input(), factoryOf<Delivering>(std::move(sink)));
}

void buildSending(TaskBuilder& task, const Plan& output, const Exchange& reader, const Channel& channel) {
  const Stream stream = task.buildExactly(*output.input(), output.outputs);
  task.end(stream, output,
           factoryOf<Sending>(&channel, &reader, stream.positionsOf(reader.keys), &task, &task.stats(output)),
           {[&channel] {
             channel.finishWriting();
             return Phase();
           }});
}

}  // namespace skua
