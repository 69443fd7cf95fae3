#pragma once

// What nodes say to each other, in the form of plan/serialization.h.

#include "connectors/connectors.h"
#include "exec/exchange/peers.h"
#include "exec/report.h"
#include "plan/serialization.h"

namespace skua::cluster {

inline constexpr std::string_view kAnnouncementPath = "/v1/announcement";
/// A task's id follows.
inline constexpr std::string_view kTaskPath = "/v1/task/";
/// After a task's id, on its coordinator.
inline constexpr std::string_view kSplitsSuffix = "/splits";
/// After a task's id, in a DELETE: nothing that it wrote was published.
inline constexpr std::string_view kDiscardSuffix = "?discard";

struct NodeAddress {
  std::string id;
  /// Empty where the receiver knows it better: a worker's is where its announcement comes from, and the coordinator's
  /// is in the worker's URL for it.
  std::string host;
  uint16_t httpPort = 0;
  uint16_t exchangePort = 0;
  /// Which of a worker's coordinators is told this.
  uint32_t coordinator = 0;

  void fields(this auto& self, auto&& visit) {
    visit("id", self.id), visit("host", self.host), visit("httpPort", self.httpPort);
    visit("exchangePort", self.exchangePort), visit("coordinator", self.coordinator);
  }
};

struct TaskFailure {
  std::optional<Error> error;
  /// Set if this node of the query is to blame, and a retry without it may succeed.
  std::optional<uint32_t> unreachable;

  void fields(this auto& self, auto&& visit) { visit("error", self.error), visit("unreachable", self.unreachable); }
};

struct TaskStatus {
  std::string id;
  TaskFailure failure;
  TaskReport report;

  void fields(this auto& self, auto&& visit) {
    visit("id", self.id), visit("failure", self.failure), visit("report", self.report);
  }
};

/// The reply is the ids of the tasks that the coordinator still wants on that worker.
struct Announcement {
  NodeAddress node;
  bool isDraining = false;
  std::vector<TaskStatus> tasks;

  void fields(this auto& self, auto&& visit) {
    visit("node", self.node), visit("isDraining", self.isDraining), visit("tasks", self.tasks);
  }
};

struct CatalogHandover {
  CatalogDefinition definition;
  /// From Transaction::handOver.
  std::string transaction;

  void fields(this auto& self, auto&& visit) {
    visit("definition", self.definition), visit("transaction", self.transaction);
  }
};

/// Every worker of a query gets the same one, and runs the stages that are placed on it.
struct TaskOrder {
  std::vector<NodeAddress> nodes;
  NodeList running;
  Session session;
  std::vector<CatalogHandover> catalogs;
  StagedPlan stages;

  void fields(this auto& self, auto&& visit) {
    visit("nodes", self.nodes), visit("running", self.running), visit("session", self.session);
    visit("catalogs", self.catalogs), visit("stages", self.stages);
  }
};

struct SplitRequest {
  uint32_t scan = 0;
  NodeList nodes;
  uint32_t asker = 0;
  /// How many replies the asker has had. Asking again gives the same reply.
  uint64_t token = 0;
  /// Without its domains.
  ScanRequest request;
  /// None if they are as before.
  std::vector<Domain> domains;

  void fields(this auto& self, auto&& visit) {
    visit("scan", self.scan), visit("nodes", self.nodes), visit("asker", self.asker), visit("token", self.token);
    visit("table", self.request.table), visit("columns", self.request.columns);
    visit("filtered", self.request.filtered), visit("driverCount", self.request.driverCount);
    visit("domains", self.domains);
  }
};

struct SplitReply {
  std::vector<Split> splits;
  bool isLast = false;
  /// Further splits would be taken from other nodes, so only an idle driver should ask.
  bool ranOut = false;
  std::optional<Error> failure;

  void fields(this auto& self, auto&& visit) {
    visit("splits", self.splits), visit("isLast", self.isLast), visit("ranOut", self.ranOut),
        visit("failure", self.failure);
  }
};

}  // namespace skua::cluster
