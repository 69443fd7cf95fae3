// Runs the steps of one node's stages on the scheduler's threads.

#include "base/cancellation.h"
#include "exec/task_builder.h"

namespace skua {
namespace {

constexpr auto kTimeSlice = std::chrono::milliseconds(20);

/// For tests of what a failure leaves behind.
class FailingSupply final : public BufferSupply {
 public:
  explicit FailingSupply(uint32_t failing) : left_(failing) {}

  std::shared_ptr<void> supply(size_t /*bytes*/) override {
    if (--left_ == 0) fail(ErrorCode::EXCEEDED_LOCAL_MEMORY_LIMIT, "An allocation failed, as failing_allocation asks");
    return nullptr;
  }

 private:
  std::atomic<int64_t> left_;
};

TaskReport::OfNode reportOf(const NodeStats& stats) {
  return {.progress = ExecutionProgress{.splitsStarted = stats.splitsStarted,
                                        .splitsFinished = stats.splitsFinished,
                                        .rowsScanned = stats.rowsScanned,
                                        .bytesScanned = stats.bytesScanned,
                                        .rowsToScan = std::max(stats.rowsToScan.load(), stats.rowsScanned.load()),
                                        .peakMemoryBytes = stats.memory->peak(),
                                        .spilledBytes = stats.allowance ? stats.allowance->spilledBytes() : 0,
                                        .bytesSent = stats.bytesSent,
                                        .bytesReceived = stats.bytesReceived,
                                        .cpuTime = std::chrono::nanoseconds(stats.nanoseconds)},
          .rows = stats.rows};
}

class Task final : public Execution, public std::enable_shared_from_this<Task> {
 public:
  Task(StagedPlan stages, std::shared_ptr<QueryContext> context, const Engine& engine, std::shared_ptr<ResultSink> sink,
       std::shared_ptr<Peers> peers)
      : stages_(std::move(stages)),
        context_(std::move(context)),
        scheduler_(engine.scheduler),
        sink_(std::move(sink)),
        peers_(std::move(peers)),
        builder_(stages_, *context_, scheduler_.threadCount(), engine.workspace, *peers_),
        lastStep_(builder_.buildStages(sink_)) {
    if (const uint32_t failing = builder_.settings().failingAllocation)
      failingSupply_ = std::make_unique<FailingSupply>(failing);
  }

  void begin() {
    std::vector<Step*> ready;
    for (Step& step : builder_.steps) {
      if (step.unfinishedDependencies == 0) ready.push_back(&step);
    }
    launch(std::move(ready));
    if (--busy_ == 0) submit([self = shared_from_this()] { self->end(); });
  }

  void cancel(const Error& reason) override { stop(reason); }

  ExecutionProgress progress() const override {
    ExecutionProgress total;
    for (const NodeStats& stats : std::views::values(builder_.allStats())) total += reportOf(stats).progress;
    total.peakMemoryBytes = context_->memory()->peak();
    total.cpuTime = served();
    return total;
  }

  bool isBlocked() const override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(seats_, [](const SeatPtr& seat) { return seat->state == State::Parked; });
  }

  TaskReports reports() const override {
    TaskReport report{progress()};
    for (const Stage& stage : stages_) {
      std::vector<TaskReport::OfNode>& parts = report.stages.emplace_back();
      if (!builder_.runsHere(stage)) continue;
      for (const Plan* node : nodesOf(*stage.root)) {
        const auto found = builder_.allStats().find(node);
        parts.push_back(found == builder_.allStats().end() ? TaskReport::OfNode() : reportOf(found->second));
      }
    }
    return {{"", std::move(report)}};
  }

 private:
  enum class State : uint8_t { Running, Woken, Parked };

  /// A worker that has not ended. It keeps the task alive, and the task it.
  struct Seat {
    std::shared_ptr<Task> task;
    Step* step;
    std::unique_ptr<Worker> worker;
    Waker waker;
    std::atomic<State> state = State::Woken;
  };
  using SeatPtr = std::shared_ptr<Seat>;

  std::chrono::nanoseconds served() const { return std::chrono::nanoseconds(servedNanoseconds_.load()); }
  void submit(Scheduler::Job job) { scheduler_.submit(std::move(job), served()); }
  static void schedule(const SeatPtr& seat) {
    seat->task->submit([seat] { seat->task->run(seat); });
  }
  static void wake(const SeatPtr& seat) {
    if (seat && seat->state.exchange(State::Woken) == State::Parked) schedule(seat);
  }

  void launch(std::vector<Step*> ready) try {
    for (size_t i = 0; i < ready.size() && !stopping_; ++i) {
      Step& step = *ready[i];
      std::vector<std::unique_ptr<Worker>> workers = makeWorkers(step, scheduler_.threadCount());
      if (workers.empty()) complete(step, ready);
      step.unfinishedWorkers = workers.size();
      for (std::unique_ptr<Worker>& worker : workers) {
        const auto seat = std::make_shared<Seat>(shared_from_this(), &step, std::move(worker));
        seat->waker = [weak = std::weak_ptr(seat)] { wake(weak.lock()); };
        {
          const std::scoped_lock lock(mutex_);
          seats_.insert(seat);
        }
        ++busy_;
        schedule(seat);
      }
    }
  } catch (...) {
    stop(Error::from(std::current_exception()));
  }

  void complete(Step& step, std::vector<Step*>& ready) {
    step.release();
    // Stages below a LIMIT may still be running.
    if (&step == lastStep_) stop(std::nullopt);
    for (Step* dependent : step.dependents) {
      if (--dependent->unfinishedDependencies == 0) ready.push_back(dependent);
    }
  }

  void run(const SeatPtr& seat) {
    seat->state = State::Running;
    const Clock::time_point start = Clock::now();
    Poll poll = Poll::Finished;
    try {
      const CancellationScope scope(stopping_);
      const SupplyScope supply(failingSupply_.get());
      if (!stopping_) poll = seat->worker->run(start + kTimeSlice, stopping_, seat->waker);
    } catch (...) {
      stop(Error::from(std::current_exception()));
    }
    servedNanoseconds_ += std::chrono::nanoseconds(Clock::now() - start).count();
    if (poll == Poll::Finished) return retire(seat);
    State running = State::Running;
    if (poll == Poll::Ready || !seat->state.compare_exchange_strong(running, State::Parked)) schedule(seat);
  }

  void retire(const SeatPtr& seat) {
    seat->worker.reset();
    {
      const std::scoped_lock lock(mutex_);
      seats_.erase(seat);
    }
    if (--seat->step->unfinishedWorkers == 0 && !stopping_) {
      std::vector<Step*> ready;
      complete(*seat->step, ready);
      launch(std::move(ready));
    }
    if (--busy_ == 0) end();
  }

  void stop(std::optional<Error> failure) {
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    failure_ = std::move(failure);
    stopping_ = true;
    const auto seats = seats_;
    lock.unlock();
    for (const SeatPtr& seat : seats) wake(seat);
  }

  void end() {
    builder_.release();
    stop(Error(ErrorCode::GENERIC_INTERNAL_ERROR, "The steps of the query wait for each other"));
    std::exchange(sink_, nullptr)->finish(failure_);
  }

  const StagedPlan stages_;
  const std::shared_ptr<QueryContext> context_;
  Scheduler& scheduler_;
  std::shared_ptr<ResultSink> sink_;
  const std::shared_ptr<Peers> peers_;
  TaskBuilder builder_;
  Step* const lastStep_;
  std::unique_ptr<FailingSupply> failingSupply_;

  /// The seats, and one for `begin`.
  std::atomic<size_t> busy_ = 1;
  std::atomic<int64_t> servedNanoseconds_ = 0;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  absl::flat_hash_set<SeatPtr> seats_;
  std::optional<Error> failure_;
};

}  // namespace

std::shared_ptr<Execution> startTask(StagedPlan stages, std::shared_ptr<QueryContext> context, const Engine& engine,
                                     std::shared_ptr<ResultSink> sink, std::shared_ptr<Peers> peers) {
  auto task = std::make_shared<Task>(std::move(stages), std::move(context), engine, std::move(sink), std::move(peers));
  task->begin();
  return task;
}

}  // namespace skua
