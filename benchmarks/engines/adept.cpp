// Adept, with one stack for all the calls.
#include <adept.h>

#include EBB_WORKLOAD

#include "../measure.hpp"

/// Adept's own default leaves the derivative unset, where the workloads expect zero.
struct Variable : adept::adouble {
  template <class Source = double>
  Variable(const Source& source = 0) : adept::adouble(source) {}
  using adept::adouble::operator=;
};

/// Adept 2.0.5 gets a division by an integer wrong.
template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
Variable operator/(const Variable& dividend, const Integer& divisor) {
  return dividend * (1.0 / divisor);
}

int main(int argc, char** argv) {
  adept::Stack stack;
  return measure_gradient(argc, argv, [&](const Vector& x, const Data& data, double* dx) {
    const std::vector<Variable> inputs(x.begin(), x.end());
    stack.new_recording();
    Variable result = loss(inputs.data(), data);
    result.set_gradient(1.0);
    stack.reverse();
    for (std::size_t i = 0; i < x.size(); ++i) dx[i] += inputs[i].get_gradient();
    return result.value();
  });
}
