// The gmm workload's objective, which is a log-likelihood plus a prior's term, and its gradient.
#pragma once

#include <vector>

#include "workloads/gmm.hpp"

double objective(const std::vector<double>& x, const Data& data);

/// Returns the objective, and sets `gradient` to its gradient in `x`.
double objective_and_gradient(const std::vector<double>& x, const Data& data, std::vector<double>& gradient);
