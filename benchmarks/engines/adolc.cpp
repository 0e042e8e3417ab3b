// ADOL-C, which records the function and reverses that record in each call.
#include <adolc/adolc.h>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    // With buffers this large the record stays in memory. Only the part that is used counts.
    constexpr unsigned entries = 1U << 28;
    double value = 0;
    trace_on(0, 1, entries, 3 * entries, entries / 2, entries);
    {
      std::vector<adouble> inputs(x.size());
      for (std::size_t i = 0; i < x.size(); ++i) inputs[i] <<= x[i];
      loss(inputs.data(), data) >>= value;
    }
    trace_off();
    double seed = 1;
    fos_reverse(0, 1, static_cast<int>(x.size()), &seed, dx);
    return value;
  });
}
