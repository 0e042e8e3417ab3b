#include <ebb/ebb.hpp>
#include <vector>

#include "stated.hpp"

void matrices() {
#include "matrices/top_1.inc"
#include "matrices/top_2.inc"
  const int n = 2, m = 2, i = 1;
  std::vector<double> used;
  const auto use = [&](double row, double column, double value) { used.insert(used.end(), {row, column, value}); };
#include "matrices/sparse_matrices_1.inc"
  check::stated(used, {1, 1, 6}, "the second row");
}

#include "matrices/derivatives_of_derivatives_1.inc"

void higher_orders() {
#include "matrices/derivatives_of_derivatives_2.inc"
}

#include "matrices/several_directions_at_once_1.inc"

int main() {
  matrices();
  higher_orders();
#include "matrices/several_directions_at_once_2.inc"
  return check::failures;
}
