// Splits `pthread_once` in two, so that the function between the halves is a call that Ebb can see.
//
// Plain code may use the same flag at the same time, so the halves give it the values that `pthread_once` would, and
// wake the threads that wait on it as a futex.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ebb/abi/jobs.hpp>
#include <mutex>

namespace ebb::detail {
namespace {

struct States {
  int running;
  int done;
};

/// In glibc the first value counts the forks that led to this process, and a sanitizer has values of its own.
States states() {
  thread_local pthread_once_t probe;
  thread_local int running;
  probe = PTHREAD_ONCE_INIT;
  pthread_once(&probe, [] { running = probe; });
  return {running, probe};
}

/// A thread sanitizer does not see the runtime's atomics, so each change of a flag also takes this lock.
std::mutex lock;

/// Returns what the flag held. It is claimed unless that is one of the two states.
int try_to_claim(int* flag, States known) {
  const std::lock_guard guard(lock);
  int seen = __atomic_load_n(flag, __ATOMIC_ACQUIRE);
  while (seen != known.done && seen != known.running &&
         !__atomic_compare_exchange_n(flag, &seen, known.running, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
  }
  return seen;
}

}  // namespace

bool begin_once(void* flag) noexcept {
  const States known = states();
  constexpr timespec longest_sleep{0, 1000000};
  for (;;) {
    if (const int seen = try_to_claim(static_cast<int*>(flag), known); seen != known.running) return seen != known.done;
    syscall(SYS_futex, flag, FUTEX_WAIT_PRIVATE, known.running, &longest_sleep);
  }
}

void end_once(void* flag, bool has_returned) noexcept {
  const std::lock_guard guard(lock);
  __atomic_store_n(static_cast<int*>(flag), has_returned ? states().done : PTHREAD_ONCE_INIT, __ATOMIC_RELEASE);
  syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace ebb::detail
