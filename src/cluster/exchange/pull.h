#pragma once

// The one call of the data plane. A node has at most one pull open to each other node, for all its queries, so the
// threads that it needs do not grow with the number of exchanges.

#include "plan/serialization.h"

namespace skua::cluster {

/// The rows that one node sends another through one channel.
struct LaneName {
  std::string task;
  int32_t channel = 0;
  /// Its place among the query's nodes.
  uint32_t reader = 0;

  auto operator<=>(const LaneName&) const = default;
  void fields(this auto& self, auto&& visit) {
    visit("task", self.task), visit("channel", self.channel), visit("reader", self.reader);
  }
};

struct Pull {
  struct Want {
    LaneName lane;
    /// How many deliveries have arrived. Asking again gives the same one.
    uint64_t token = 0;
    /// The reader wants no more.
    bool isClosed = false;

    void fields(this auto& self, auto&& visit) {
      visit("lane", self.lane), visit("token", self.token), visit("isClosed", self.isClosed);
    }
  };

  std::string node;
  /// Counts this node's pulls, so that it can cut one short when it comes to want more.
  uint64_t number = 0;
  std::vector<Want> wants;

  void fields(this auto& self, auto&& visit) {
    visit("node", self.node), visit("number", self.number), visit("wants", self.wants);
  }
};

/// The reply to a pull is a list of these, and then the bytes of their parcels.
struct Delivery {
  /// A position in Pull::wants.
  uint32_t want = 0;
  std::vector<uint64_t> sizes;
  bool isLast = false;

  void fields(this auto& self, auto&& visit) {
    visit("want", self.want), visit("sizes", self.sizes), visit("isLast", self.isLast);
  }
};

}  // namespace skua::cluster
