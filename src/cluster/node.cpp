#include "cluster/node.h"

#include "base/allocator.h"
#include "base/blocking.h"
#include "base/machine.h"
#include "types/identifier_text.h"

namespace skua::cluster {
namespace {

/// The rest is for code, stacks, the allocator's slack and the system's file cache.
constexpr double kDefaultMemoryShare = 0.7;
constexpr auto kIdleBeforeRelease = std::chrono::seconds(30);

}  // namespace

Node::Node(const ResourceOptions& options)
    : id(formatUuid(secureRandomBytes(16))),
      threadCount(options.threads.value_or(usableCores())),
      budget(options.memoryLimit.value_or(static_cast<int64_t>(usableMemory() * kDefaultMemoryShare))),
      connectors(budget),
      workspace(budget, connectors.cacheAccount(), options.spill) {}

void Node::releaseMemoryIfIdle() {
  if (!lastBusy_ || std::chrono::steady_clock::now() - *lastBusy_ < kIdleBeforeRelease) return;
  lastBusy_.reset();
  ioThreads().submit(releaseFreeMemory);
}

}  // namespace skua::cluster
