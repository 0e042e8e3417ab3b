// Whether the gradient at an instance's starting point is right, and what it costs.
#pragma once

#include "objective.hpp"

/// Compares the gradient with central differences, prints the outcome, and returns whether they agree.
bool check_gradient(const Data& data);

void print_gradient_cost(const Data& data);
