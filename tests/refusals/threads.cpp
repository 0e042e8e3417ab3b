#include <ebb/ebb.hpp>
#include <thread>

namespace {

double spawns_task(double x) {
  double y = 0;
#pragma omp task shared(y)  // error: this OpenMP construct (__kmpc_omp_task_alloc)
  y = x * x;
  return y;
}

double flushes(double x) {
#pragma omp flush  // error: this OpenMP construct (__kmpc_flush)
  return x;
}

double shares_private(double x) {
  double y = 0;
#pragma omp parallel
  {
    double own = 0;
#pragma omp single copyprivate(own)
    own = x;  // error: this OpenMP construct (__kmpc_copyprivate)
#pragma omp master
    y = own;
  }
  return y;
}

double starts_thread(double x) {
  double y = 0;
  std::thread thread([&] { y = x * x; });  // error: into a thread
  thread.join();
  return y;
}

}  // namespace

int main() {
  ebb::gradient(spawns_task);
  ebb::gradient(flushes);
  ebb::gradient(starts_thread);
  ebb::gradient(shares_private);
}
// also: docs/openmp.md
