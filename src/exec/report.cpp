#include "exec/report.h"

#include "base/memory.h"
#include "plan/explain.h"

namespace skua {
namespace {

double milliseconds(std::chrono::nanoseconds time) { return std::chrono::duration<double, std::milli>(time).count(); }

std::string bytesIfAny(std::string_view label, int64_t bytes) {
  return bytes > 0 ? fmt::format(", {}: {}", label, formatBytes(bytes)) : "";
}

std::string describeTasks(int32_t stage, const std::vector<TaskSummary>& tasks) {
  std::string text;
  for (const TaskSummary& task : tasks) {
    if (task.stage != stage) continue;
    const ExecutionProgress& done = task.progress;
    text +=
        fmt::format("  Task {} on {}: time: {:.2f}ms, splits: {}, rows: {}{}{}\n", task.number,
                    task.node.empty() ? "the coordinator" : task.node, milliseconds(done.cpuTime), done.splitsFinished,
                    task.outputRows, bytesIfAny("received", done.bytesReceived), bytesIfAny("sent", done.bytesSent));
  }
  return text;
}

}  // namespace

ExecutionProgress& ExecutionProgress::operator+=(const ExecutionProgress& other) {
  using Self = ExecutionProgress;
  for (const auto count :
       {&Self::splitsStarted, &Self::splitsFinished, &Self::rowsScanned, &Self::bytesScanned, &Self::rowsToScan,
        &Self::peakMemoryBytes, &Self::spilledBytes, &Self::bytesSent, &Self::bytesReceived}) {
    this->*count += other.*count;
  }
  cpuTime += other.cpuTime;
  return *this;
}

std::vector<TaskSummary> summarize(const TaskReports& reports) {
  std::vector<TaskSummary> tasks;
  std::map<int32_t, int32_t> counts;
  for (const auto& [node, report] : reports) {
    for (int32_t stage = 0; stage < std::ssize(report.stages); ++stage) {
      const std::vector<TaskReport::OfNode>& parts = report.stages[stage];
      if (parts.empty()) continue;
      // The root counts rows only where it sends them.
      TaskSummary& task = tasks.emplace_back(node, stage, counts[stage]++);
      task.outputRows = std::max(parts[0].rows, parts[1].rows);
      for (const TaskReport::OfNode& part : parts) task.progress += part.progress;
    }
  }
  return tasks;
}

std::string explainRun(const StagedPlan& stages, const TaskReports& reports, std::chrono::nanoseconds elapsed) {
  ExecutionProgress total;
  absl::flat_hash_map<const Plan*, TaskReport::OfNode> sums;
  for (const TaskReport& report : std::views::values(reports)) {
    total += report.total;
    for (const auto& [stage, parts] : std::views::zip(stages, report.stages)) {
      const std::vector<const Plan*> nodes = nodesOf(*stage.root);
      for (const auto& [node, part] : std::views::zip(nodes, parts)) {
        sums[node].progress += part.progress;
        sums[node].rows += part.rows;
      }
    }
  }
  const std::vector<TaskSummary> tasks = stages.size() > 1 ? summarize(reports) : std::vector<TaskSummary>();
  const auto annotate = [&](const Plan& node) {
    if (&node == stages[0].root.get()) return std::string();
    const auto& [done, rows] = sums[&node];
    return fmt::format("time: {:.2f}ms, rows: {}, memory: {}{}{}", milliseconds(done.cpuTime), rows,
                       formatBytes(done.peakMemoryBytes), bytesIfAny("spilled", done.spilledBytes),
                       bytesIfAny("sent", done.bytesSent));
  };
  return fmt::format("Elapsed: {:.2f}ms, CPU: {:.2f}ms, peak memory: {}{}\n{}", milliseconds(elapsed),
                     milliseconds(total.cpuTime), formatBytes(total.peakMemoryBytes),
                     bytesIfAny("exchanged", total.bytesSent),
                     explain(stages, [&](const Stage& stage) { return describeTasks(stage.id, tasks); }, annotate));
}

}  // namespace skua
