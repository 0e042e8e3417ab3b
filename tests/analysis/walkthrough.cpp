// The function that CONTRIBUTING.md follows through the stages. run.sh explains the comments.
#include <cmath>
#include <ebb/ebb.hpp>

// print: energy prepare,points-to,activity,overwrites,loops,forward,reverse
// energy:     ; points-to of
// energy:     #5 external, argument x
// energy:     getelementptr {{.*}}; 0: pointer to #5 at 0 + 8k
// energy:     @sin({{.*}}; 0: double
// energy:     ; activity of
// energy:     getelementptr {{.*}}; shadow at 0
// energy:     load double{{.*}}; tangent at 0
// energy:     ; overwrites of
// energy:     load double{{.*}}; survives
// energy:     : memory allows reversal term by term
// energy:     ; after prepare
// energy:     ; after forward
// energy:     @cos(
// energy:     ebb.op.scale
// energy:     ; after reverse
// energy-NOT: write_slot
// energy:     ebb.op.scale{{.*}}(double 1.0
// energy:     ebb.op.accumulate
double energy(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += std::sin(x[i]);
  return total;
}

void request() { (void)ebb::gradient(energy, "x"); }
