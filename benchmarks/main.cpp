// Measures the workload whose header EBB_WORKLOAD names. An argument goes to its make_data.
#include <ebb/ebb.hpp>

#include EBB_WORKLOAD

#include "measure.hpp"

int main(int argc, char** argv) {
  return measure(argc > 1 ? argv[1] : "", [](const double* x, const Data& data, double* dx) {
    return ebb::gradient(loss<double>, "x")(x, data, dx, nullptr);
  });
}
