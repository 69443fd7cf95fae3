#include "base/machine.h"

#include <absl/strings/str_split.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"

namespace skua {
namespace {

/// The folders of the process's control group and of those above it, all of whose limits hold.
std::vector<std::filesystem::path> controlGroups(std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    // Version 2 names no controllers; version 1 has a tree for each.
    const std::vector<std::string_view> controllers = absl::StrSplit(fields.at(1), ',', absl::SkipEmpty());
    if (!controllers.empty() && !std::ranges::contains(controllers, controller)) continue;
    folders.push_back(std::filesystem::path("/sys/fs/cgroup") / fields[1]);
    for (const auto& name : std::filesystem::path(fields.at(2)).relative_path())
      folders.push_back(folders.back() / name);
  }
  return folders;
}

}  // namespace

int64_t usableMemory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::filesystem::path& group : controlGroups("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int usableCores() {
  cpu_set_t allowed;
  int64_t cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::filesystem::path& group : controlGroups("cpu")) {
    int64_t quota = 0;
    int64_t period = 0;
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    std::ifstream(group / "cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<int>(cores);
}

std::string secureRandomBytes(size_t count) {
  std::string bytes(count, '\0');
  SKUA_CHECK(getentropy(bytes.data(), count) == 0, "{}", std::strerror(errno));
  return bytes;
}

}  // namespace skua
