// Ebb's gradient of the workload whose header EBB_WORKLOAD names. A second argument is a memory limit, in MiB.
#include <ebb/ebb.hpp>
#include <string>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  if (argc > 2) ebb::memory_limit(std::stoul(argv[2]) << 20);
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    return ebb::gradient(loss<double>, "x")(x.data(), data, dx, nullptr);
  });
}
