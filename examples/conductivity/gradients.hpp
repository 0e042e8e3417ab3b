// The misfit's gradient in this rank's parameters, by either engine. Each returns the misfit, on rank 0.
#pragma once

#include <ebb/ebb.hpp>

#include "plate.hpp"

inline double compiled_gradient(const double* parameters, const Plate& plate, std::vector<double>& gradient) {
  gradient.assign(plate.start.size(), 0);
  return ebb::gradient(misfit<double>, "parameters")(parameters, plate, gradient.data(), nullptr);
}

inline double taped_gradient(const double* parameters, const Plate& plate, std::vector<double>& gradient) {
  ebb::Tape tape;
  std::vector<ebb::Real> inputs(parameters, parameters + plate.start.size());
  for (ebb::Real& input : inputs) tape.input(input);
  ebb::Real result = misfit(inputs.data(), plate);
  tape.output(result);
  tape.adjoint(result) = 1;
  tape.reverse();
  gradient.clear();
  for (const ebb::Real& input : inputs) gradient.push_back(tape.adjoint(input));
  return result.value();
}
