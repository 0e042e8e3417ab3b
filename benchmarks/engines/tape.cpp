// Ebb's runtime tape, which is made, recorded and reversed in each call.
#include <ebb/tape.hpp>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    ebb::Tape tape;
    std::vector<ebb::Real> inputs(x.begin(), x.end());
    for (ebb::Real& input : inputs) tape.input(input);
    ebb::Real result = loss(inputs.data(), data);
    tape.output(result);
    tape.adjoint(result) = 1;
    tape.reverse();
    for (std::size_t i = 0; i < x.size(); ++i) dx[i] += tape.adjoint(inputs[i]);
    return result.value();
  });
}
