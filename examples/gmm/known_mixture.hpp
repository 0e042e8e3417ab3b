// A mixture in the plane whose parameters are known, so that a fit can be judged.
#pragma once

#include <vector>

#include "objective.hpp"

/// Points drawn from the mixture, and a start that is made from those points alone.
Data draw_from_known_mixture();

/// Prints the fitted components beside the true ones, and returns whether they agree within sampling error.
bool compare_with_known_mixture(const std::vector<double>& fitted);
