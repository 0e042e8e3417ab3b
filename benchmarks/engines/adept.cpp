// Adept, with one stack for all the calls.
#include <adept.h>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  adept::Stack stack;
  return measure_gradient(argc, argv, [&](const Vector& x, const Data& data, double* dx) {
    const std::vector<adept::adouble> inputs(x.begin(), x.end());
    stack.new_recording();
    adept::adouble result = loss(inputs.data(), data);
    result.set_gradient(1.0);
    stack.reverse();
    for (std::size_t i = 0; i < x.size(); ++i) dx[i] += inputs[i].get_gradient();
    return result.value();
  });
}
