// The functions that generated code calls to run *jobs*, which are threads and OpenMP's tasks. Only those for tasks
// need OpenMP's library.
#pragma once

#include <ebb/abi/teams.hpp>

namespace ebb::detail {

/// One variable of a reduction over tasks, and the copies that the threads have of it.
struct ReductionCopies {
  char* variable;
  char* first;
  std::size_t stride;
  std::size_t count;
};

namespace support {

// The *root* is the whole body of a function that starts jobs. The calling thread runs it, and then waits for the
// threads that it has started. These functions take the arguments of their `fork_` counterparts.
void root_forward(Share* share, void* pack, double* sums, std::size_t count, Arena& arena);
void* root_primal(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, unsigned is_serial);
void root_propagate(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, void* frame);

/// Gives the next `start_thread` its `pthread_attr_t`, which may be null, and the line that starts it.
void before_thread(const void* attributes, const char* place) noexcept;

/// Starts a thread that calls `share` with a copy of the pack. `propagate` is null unless `share` is a primal half.
void start_thread(Share* share, void* pack, std::size_t bytes, Share* propagate, unsigned takes_arena) noexcept;

/// Stores the `pthread_t` of the thread that was just started, and returns the error code of `pthread_create`.
int after_thread(void* handle) noexcept;

/// Does the same for a `std::thread`, and throws in place of an error code.
void after_std_thread(void* thread);

/// Sets what the calling thread returns to `pthread_join`.
void leave_result(void* result) noexcept;

// These report an error if the root did not start the thread, since numbers could pass through that thread unseen.
int join_thread(unsigned long handle, void** result, const char* place) noexcept;
void join_std_thread(void* thread, const char* place);

/// Gives the next `start_task` its flags and its dependences, in the terms of LLVM's OpenMP library.
void before_task(unsigned flags, unsigned is_deferred, int count, void* dependences) noexcept;
void start_task(Share* share, void* pack, std::size_t bytes, Share* propagate, unsigned takes_arena) noexcept;

/// Does nothing, but is a synchronisation point. It orders a task that ran at once before the code that follows it.
void after_task() noexcept;

/// Returns how many tasks a `taskloop` of `count` iterations makes. `clause` is 1 for `grainsize`, 2 for `num_tasks`.
std::int64_t count_tasks(std::int64_t count, int clause, std::int64_t amount) noexcept;

/// Returns a thread's copy of a variable of the group. A task within a task names the variable by one of its copies.
inline char* reduction_copy(const ReductionCopies* group, const char* named, int thread) {
  while (named != group->variable && (named < group->first || named >= group->first + (group->count * group->stride)))
    ++group;
  return group->first + (thread * group->stride);
}

// One recursive lock stands around every atomic instruction on an active number, if any of them needs an order.
void lock_atomics() noexcept;
void unlock_atomics() noexcept;

}  // namespace support

/// Waits while another thread runs the function of a `std::once_flag`. Returns whether the caller is to run it, and
/// must then call `end_once`.
bool begin_once(void* flag) noexcept;
void end_once(void* flag, bool has_returned) noexcept;

}  // namespace ebb::detail
