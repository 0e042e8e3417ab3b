// Splits `pthread_once` in two, so that the function between the halves is a call that Ebb can see.
//
// Plain code may use the same flag at the same time, so the halves follow glibc: the flag is 0 at first, has its lowest
// bit set while the function runs, and is 2 afterwards. Other threads wait on it as a futex.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ebb/abi/jobs.hpp>

namespace ebb::detail {
namespace {

constexpr int done = 2;

/// The value also counts the forks that led to this process, so glibc itself is asked for it.
int running_value() {
  thread_local pthread_once_t probe;
  thread_local int seen;
  probe = PTHREAD_ONCE_INIT;
  pthread_once(&probe, [] { seen = probe; });
  return seen;
}

}  // namespace

bool begin_once(void* flag) noexcept {
  auto* state = static_cast<int*>(flag);
  int seen = __atomic_load_n(state, __ATOMIC_ACQUIRE);
  for (; seen != done; seen = __atomic_load_n(state, __ATOMIC_ACQUIRE)) {
    const int running = running_value();
    if (seen == running) {
      syscall(SYS_futex, state, FUTEX_WAIT_PRIVATE, running, nullptr);
    } else if (__atomic_compare_exchange_n(state, &seen, running, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      return true;
    }
  }
  return false;
}

void end_once(void* flag, bool has_returned) noexcept {
  __atomic_store_n(static_cast<int*>(flag), has_returned ? done : 0, __ATOMIC_RELEASE);
  syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace ebb::detail
