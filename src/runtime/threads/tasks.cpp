// Hands a job to OpenMP's library as a task. Whichever thread runs it puts it on its own timeline.
#include <algorithm>
#include <cstring>
#include <new>

#include "runtime/threads/openmp.hpp"
#include "runtime/threads/team.hpp"

namespace ebb::detail {
namespace {

/// The fields before `code` are those of the library's kmp_task_t.
struct Task {
  void* library_fields[5];
  JobCode code;
};

// These are bits of the library's kmp_tasking_flags_t.
constexpr unsigned tied_flag = 1;
constexpr unsigned final_flag = 2;

thread_local struct {
  unsigned flags;
  bool is_deferred;
  int count;
  void* dependences;
} next;

int run_task(int /*thread*/, void* task) noexcept {
  const JobCode& code = static_cast<Task*>(task)->code;
  run_job(code);
  operator delete(code.pack);
  return 0;
}

}  // namespace

void support::before_task(unsigned flags, unsigned is_deferred, int count, void* dependences) noexcept {
  next = {flags, is_deferred != 0, count, dependences};
}

void support::start_task(Share* share, void* pack, std::size_t bytes, Share* propagate, unsigned takes_arena) noexcept {
  const auto [flags, is_deferred, count, dependences] = next;
  const int thread = openmp_thread();
  auto* task = static_cast<Task*>(__kmpc_omp_task_alloc(
      &unknown_place, thread, static_cast<int>(tied_flag | (flags & final_flag)), sizeof(Task), 0, run_task));
  // A thread sanitizer cannot see that the library reuses a task's memory, so the pack has memory of its own.
  task->code = {share, std::memcpy(operator new(bytes), pack, bytes), propagate, takes_arena != 0};
  // The threads of a region that was opened outside the derivative have no arenas, so they must not get the task.
  if (is_deferred && (takes_arena == 0 || Team::current()->level == omp_get_level())) {
    count > 0 ? __kmpc_omp_task_with_deps(&unknown_place, thread, task, count, dependences, 0, nullptr)
              : __kmpc_omp_task(&unknown_place, thread, task);
    return;
  }
  if (count > 0) __kmpc_omp_wait_deps(&unknown_place, thread, count, dependences, 0, nullptr);
  __kmpc_omp_task_begin_if0(&unknown_place, thread, task);
  run_task(thread, task);
  __kmpc_omp_task_complete_if0(&unknown_place, thread, task);
}

void support::after_task() noexcept {}

std::int64_t support::count_tasks(std::int64_t count, int clause, std::int64_t amount) noexcept {
  constexpr std::int64_t tasks_per_thread = 4;
  if (count <= 0) return 0;
  if (clause == 0) return std::min(count, tasks_per_thread * omp_get_num_threads());
  return std::clamp<std::int64_t>(clause == 1 ? count / std::max<std::int64_t>(amount, 1) : amount, 1, count);
}

}  // namespace ebb::detail
