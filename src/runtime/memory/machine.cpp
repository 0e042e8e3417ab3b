#include "runtime/memory/machine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace ebb::detail {
namespace {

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

/// MPI may not have started yet, so the number comes from the launcher: Open MPI's, MPICH's, MVAPICH's, Cray's or
/// Slurm's. The last gives a list such as "4(x2),3", whose first number is the largest.
std::size_t ranks_on_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE",
                           "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"})
    if (const char* text = std::getenv(name)) return std::max(1L, std::strtol(text, nullptr, 10));
  return 1;
}

Machine measure() {
  const std::size_t ranks = ranks_on_node();
  std::size_t memory =
      std::min<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), control_group_limit()) / ranks;
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) memory = std::min<std::size_t>(memory, limit.rlim_cur);
  return {memory, ranks, std::thread::hardware_concurrency()};
}

}  // namespace

const Machine& machine() {
  static const Machine measured = measure();
  return measured;
}

}  // namespace ebb::detail
