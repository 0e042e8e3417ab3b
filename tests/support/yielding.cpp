// MPICH waits by spinning, which takes very long with more ranks than cores. Debian's build polls UCX in each turn of
// that loop, so this wrapper gives up the core whenever UCX had nothing to do.
#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
  static const auto progress = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}
