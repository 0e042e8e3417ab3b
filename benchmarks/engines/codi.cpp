// Ebb's runtime tape through <codi.hpp>. The global tape is reset, recorded and reversed in each call.
#include <codi.hpp>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    auto& tape = codi::RealReverse::getTape();
    tape.reset();
    tape.setActive();
    std::vector<codi::RealReverse> inputs(x.begin(), x.end());
    for (codi::RealReverse& input : inputs) tape.registerInput(input);
    codi::RealReverse result = loss(inputs.data(), data);
    tape.registerOutput(result);
    tape.setPassive();
    result.setGradient(1);
    tape.evaluate();
    for (std::size_t i = 0; i < x.size(); ++i) dx[i] += inputs[i].getGradient();
    return result.getValue();
  });
}
