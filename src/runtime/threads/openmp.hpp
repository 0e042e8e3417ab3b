// The entry points of LLVM's OpenMP library. They are weak, because Ebb's runtime is built without that library, and a
// program with no region is linked without it.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __kmpc_fork_call(const void* place, int count, void (*run)(int*, int*, void*), ...);
[[gnu::weak]] void __kmpc_push_num_threads(const void* place, int thread, int count);
[[gnu::weak]] void __kmpc_barrier(const void* place, int thread);
[[gnu::weak]] int __kmpc_global_thread_num(const void* place);
[[gnu::weak]] void* __kmpc_omp_task_alloc(const void* place, int thread, int flags, std::size_t task_bytes,
                                          std::size_t shared_bytes, int (*run)(int thread, void* task));
[[gnu::weak]] int __kmpc_omp_task(const void* place, int thread, void* task);
[[gnu::weak]] int __kmpc_omp_task_with_deps(const void* place, int thread, void* task, int count, void* dependences,
                                            int unaliased_count, void* unaliased);
[[gnu::weak]] void __kmpc_omp_wait_deps(const void* place, int thread, int count, void* dependences,
                                        int unaliased_count, void* unaliased);
[[gnu::weak]] void __kmpc_omp_task_begin_if0(const void* place, int thread, void* task);
[[gnu::weak]] void __kmpc_omp_task_complete_if0(const void* place, int thread, void* task);
[[gnu::weak]] int omp_get_thread_num();
[[gnu::weak]] int omp_get_num_threads();
[[gnu::weak]] int omp_get_level();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ebb::detail {

/// The ident_t, OpenMP's source location, that is passed to every call.
inline constexpr struct {
  int reserved;
  int flags;
  int more_reserved[2];
  const char* source;
} unknown_place{0, 2, {}, ";unknown;unknown;0;0;;"};

inline int openmp_thread() { return __kmpc_global_thread_num(&unknown_place); }

}  // namespace ebb::detail
