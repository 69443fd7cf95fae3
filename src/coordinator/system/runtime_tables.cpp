#include "cluster/cluster.h"
#include "coordinator/coordinator.h"
#include "coordinator/system/system_table.h"

namespace skua {
namespace {

using std::chrono::floor, std::chrono::milliseconds, std::chrono::microseconds;
using Time = std::optional<QueryStatus::Time>;

Value timestamp(Time time) {
  return time ? Value(microseconds(floor<milliseconds>(time->time_since_epoch())).count()) : Value();
}

Value millis(Time from, Time to) { return from && to ? Value(floor<milliseconds>(*to - *from).count()) : Value(); }

ValueRows nodes(const SystemScan& scan) {
  ValueRows rows;
  const auto add = [&](const std::string& id, const std::string& url, bool isCoordinator, bool isDraining) {
    rows.push_back({Value(id), Value(url), Value(kTrinoVersion), Value(isCoordinator),
                    Value(isDraining ? "shutting_down" : "active")});
  };
  add(scan.coordinator.nodeId(), scan.coordinator.options().httpUri, true, scan.coordinator.isDraining());
  if (const cluster::Cluster* cluster = scan.coordinator.cluster()) {
    for (const auto& member : cluster->members())
      add(member.link.address.id, member.link.client->url(), false, member.isDraining);
  }
  return rows;
}

ValueRows queries(const SystemScan& scan) {
  ValueRows rows;
  for (const auto& query : scan.coordinator.queries()) {
    const QueryStatus status = query->status();
    rows.push_back({Value(query->id()), Value(status.stateName()), Value(query->user()), valueOrNull(query->source()),
                    Value(query->sql()), Value(Value::List{Value("global")}),
                    Value(status.queuedTime() / std::chrono::milliseconds(1)), Value(),
                    millis(status.started, status.queued ? status.queued : status.planned), timestamp(status.created),
                    timestamp(status.started), timestamp(status.lastHeartbeat), timestamp(status.ended),
                    status.failure ? Value(errorType(status.failure->code())) : Value(),
                    status.failure ? Value(errorName(status.failure->code())) : Value()});
  }
  return rows;
}

std::vector<Value> rowOf(const TaskSummary& task, const std::string& ownNode, const std::string& queryId,
                         const QueryStatus& status) {
  const Value null;
  const ExecutionProgress& progress = task.progress;
  const Value time(floor<milliseconds>(progress.cpuTime).count());
  return {Value(task.node.empty() ? ownNode : task.node),
          Value(fmt::format("{}.{}.{}.0", queryId, task.stage, task.number)),
          Value(fmt::format("{}.{}", queryId, task.stage)),
          Value(queryId),
          Value(status.stateName()),
          Value(progress.splitsStarted),
          Value(0),
          Value(progress.splitsStarted - progress.splitsFinished),
          Value(progress.splitsFinished),
          time,
          time,
          null,
          Value(progress.bytesReceived),
          Value(progress.bytesScanned),
          Value(progress.rowsScanned),
          Value(progress.bytesSent),
          Value(task.outputRows),
          null,
          null,
          timestamp(status.planned),
          timestamp(status.planned),
          timestamp(status.lastHeartbeat),
          timestamp(status.ended)};
}

ValueRows tasks(const SystemScan& scan) {
  ValueRows rows;
  for (const auto& query : scan.coordinator.queries()) {
    const QueryStatus status = query->status();
    for (const TaskSummary& task : query->tasks())
      rows.push_back(rowOf(task, scan.coordinator.nodeId(), query->id(), status));
  }
  return rows;
}

ValueRows transactions(const SystemScan& scan) {
  constexpr std::array kLevels{"READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"};
  ValueRows rows;
  for (const auto& open : scan.coordinator.transactions().all()) {
    const auto idle = floor<std::chrono::seconds>(std::chrono::system_clock::now() - open->lastUsed.load());
    rows.push_back({Value(open->id), Value(kLevels[std::to_underlying(open->mode.isolation)]),
                    Value(open->mode.readOnly), Value(false), timestamp(open->created), Value(idle.count())});
  }
  return rows;
}

}  // namespace

std::vector<SystemTable> runtimeTables() {
  const std::string schema = "runtime";
  const auto times = [](std::string_view start) {
    return fmt::format("created {1}, {0} {1}, last_heartbeat {1}, end {1}", start, Type::timestampTz(3));
  };
  return {
      {schema, "nodes", "node_id, http_uri, node_version, coordinator boolean, state", nodes},
      {schema, "queries",
       "query_id, state, user, source, query, resource_group_id array(varchar), queued_time_ms bigint, "
       "analysis_time_ms bigint, planning_time_ms bigint, " +
           times("started") + ", error_type, error_code",
       queries},
      {schema, "tasks",
       "node_id, task_id, stage_id, query_id, state, splits bigint, queued_splits bigint, running_splits bigint, "
       "completed_splits bigint, split_scheduled_time_ms bigint, split_cpu_time_ms bigint, "
       "split_blocked_time_ms bigint, internal_network_input_bytes bigint, processed_input_bytes bigint, "
       "processed_input_rows bigint, output_bytes bigint, output_rows bigint, physical_input_bytes bigint, "
       "physical_written_bytes bigint, " +
           times("start"),
       tasks},
      {schema, "transactions",
       "transaction_id, isolation_level, read_only boolean, auto_commit_context boolean, "
       "create_time timestamp(3) with time zone, idle_time_secs bigint, written_catalog, catalogs array(varchar)",
       transactions},
  };
}

}  // namespace skua
