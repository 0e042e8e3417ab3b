// Keeps each thread's memory limit, and derives the default from physical memory, control groups and resource limits.
#include "runtime/memory/budget.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <ebb/memory.hpp>
#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

namespace ebb {
namespace {

thread_local std::optional<std::size_t> chosen_limit;

/// Returns the least memory limit of the process's control groups and their ancestors, under cgroup v1 or v2.
std::size_t control_group_limit() {
  std::size_t least = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // number:controllers:/path
    const bool is_unified = line.rfind("0::", 0) == 0;
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);; group = group.parent_path()) {
      if (std::size_t bytes = 0;
          std::ifstream(root / group / (is_unified ? "memory.max" : "memory.limit_in_bytes")) >> bytes)
        least = std::min(least, bytes);
      if (group.empty()) break;
    }
  }
  return least;
}

std::size_t usable_memory() {
  std::size_t least = std::min<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), control_group_limit());
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min<std::size_t>(least, limit.rlim_cur);
  return least;
}

}  // namespace

std::size_t detail::default_memory_limit() {
  static const std::size_t half = usable_memory() / 2;
  return half;
}

std::size_t detail::planned_memory(std::size_t unit) {
  constexpr std::size_t sharers = 8;
  constexpr std::size_t fewest_units = 16;  // With less room, a step would run many times.
  const std::size_t limit = memory_limit();
  if (limit != default_memory_limit() || unit > limit / fewest_units) return limit;
  return std::max(limit / sharers, fewest_units * unit);
}

std::string detail::shortage(const char* loop, const char* how_much, std::size_t bytes, std::size_t limit) {
  return std::string(loop ? loop : "this derivative") + " needs " + how_much + " " + std::to_string(bytes) +
         " bytes of tape, but the limit is " + std::to_string(limit) + "; raise it with ebb::memory_limit";
}

std::size_t memory_limit() { return chosen_limit.value_or(detail::default_memory_limit()); }

std::size_t memory_limit(std::size_t bytes) {
  const std::size_t previous = memory_limit();
  chosen_limit = bytes;
  return previous;
}

}  // namespace ebb
