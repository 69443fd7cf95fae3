#pragma once

#include "base/blocking.h"
#include "cluster/splits/dealer.h"
#include "spi/query_context.h"

namespace skua::cluster {

/// Called once, from any thread.
using OnSplits = std::function<void(SplitReply)>;

/// The coordinator's side of a query's scans. It answers each scan's requests in turn, on other threads. Thread-safe.
class SplitService {
 public:
  SplitService(std::shared_ptr<QueryContext> context, const std::vector<NodeAddress>& nodes, BlockingThreads& threads);

  void ask(SplitRequest request, OnSplits then);
  /// Lets go of the query. Later requests fail.
  void close();

 private:
  class Scan;

  std::vector<std::string> nodeIds_;
  BlockingThreads& threads_;
  std::mutex mutex_;
  std::shared_ptr<QueryContext> context_;
  std::map<uint32_t, std::shared_ptr<Scan>> scans_;
};

/// A node's side of one scan. It asks a little ahead of its drivers.
std::unique_ptr<SplitSource> requestSplits(SplitRequest first, std::function<void(SplitRequest, OnSplits)> ask);

}  // namespace skua::cluster
