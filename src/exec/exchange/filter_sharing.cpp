// Runtime filters whose keys, or whose scans, are on several nodes. Each travels as one row through a channel.

#include "exec/operators.h"
#include "plan/serialization.h"

namespace skua {
namespace {

/// What one node may be sent of a filter. Past this, only the range of the keys filters.
constexpr size_t kMostFilterBytes = 64 << 20;

using Share = std::optional<KeyFilter::Parts>;

class Uniting final : public Sink {
 public:
  Uniting(const Channel* channel, const FilterPtr& united, NodeStats* stats)
      : inbox_(channel->inbox()), united_(*united), stats_(*stats) {}

  Flow pull(Batch& /*output*/, const Waker& waker) override {
    Parcel parcel;
    const Poll poll = inbox_.takeAny(parcel, waker);
    if (poll == Poll::Blocked) return Flow::Blocked;
    if (poll == Poll::Finished) {
      if (shares_.size() == inbox_.laneCount()) united_.emplace(shares_);
      return Flow::Finished;
    }
    const Value bytes = unpack(parcel, std::array{Type(TypeId::Varbinary)}, stats_).column(0).valueAt(0);
    if (auto share = deserialize<Share>(bytes.string())) shares_.push_back(*std::move(share));
    return Flow::Output;
  }

 private:
  Mailbox& inbox_;
  std::optional<KeyFilter>& united_;
  NodeStats& stats_;
  std::vector<KeyFilter::Parts> shares_;
};

struct FilterEnds {
  const Plan* join = nullptr;
  NodeList builders;
  bool isWholeOnEach = false;
  const Plan* scan = nullptr;
  std::set<uint32_t> scanners;
};

std::map<int32_t, FilterEnds> findEnds(const TaskBuilder& task) {
  std::map<int32_t, FilterEnds> all;
  for (const Stage& stage : task.stages()) {
    const NodeList nodes = task.peers().membership.nodesOf(stage.placement);
    for (const Plan* plan : nodesOf(*stage.root)) {
      if (const Join* join = plan->as<Join>()) {
        const Exchange* built = plan->right()->as<Exchange>();
        for (const RuntimeFilterLink& link : join->runtimeFilters) {
          all[link.id].join = plan;
          all[link.id].builders = nodes;
          all[link.id].isWholeOnEach = nodes.size() == 1 || (built != nullptr && built->routing == Routing::Broadcast);
        }
      } else if (const Scan* scan = plan->as<Scan>()) {
        for (const RuntimeFilterLink& link : scan->runtimeFilters) {
          all[link.id].scan = plan;
          all[link.id].scanners.insert_range(nodes);
        }
      }
    }
  }
  return all;
}

void share(TaskBuilder& task, int32_t id, const FilterEnds& ends) {
  const NodeList writers = ends.isWholeOnEach ? NodeList{ends.builders[0]} : ends.builders;
  const Channel& channel = task.openChannel(~id, writers, NodeList(std::from_range, ends.scanners));
  RuntimeFilterSlot& built = task.builtFilters[id] = task.makeFilterSlot();
  built.shares = static_cast<uint32_t>(writers.size());
  if (channel.isWritten()) {
    Step& sending = task.steps.emplace_back();
    sending.waitFor(built.ready);
    sending.phaseStats = &task.stats(*ends.join);
    sending.phase = [&channel, filter = built.filter, stats = sending.phaseStats,
                     most = kMostFilterBytes / built.shares] {
      const Share own = filter->transform([&](const KeyFilter& whole) { return whole.parts(most); });
      stats->bytesSent += channel.writeToAll({{Vector::constant(TypeId::Varbinary, Value(serialize(own)), 1)}, 1});
      channel.finishWriting();
      return Phase();
    };
  }
  if (channel.isRead()) {
    const RuntimeFilterSlot& used = task.usedFilters[id] = task.makeFilterSlot();
    NodeStats* stats = &task.stats(*ends.scan);
    used.ready->driverCount = 1;
    used.ready->operators.push_back({factoryOf<Uniting>(&channel, used.filter, stats), stats});
  }
}

}  // namespace

void connectRuntimeFilters(TaskBuilder& task) {
  for (const auto& [id, ends] : findEnds(task)) {
    const auto builds = [&](uint32_t node) { return std::ranges::contains(ends.builders, node); };
    if (ends.join == nullptr || (ends.isWholeOnEach && std::ranges::all_of(ends.scanners, builds))) {
      task.usedFilters[id] = task.builtFilters[id] = task.makeFilterSlot();
    } else {
      share(task, id, ends);
    }
  }
}

}  // namespace skua
