// The same for a file that defines `double f(const double* x, int n)`, in every mode.
#include EBB_CASE

#include "compare.hpp"

int main() {
  SAME(f);
  return check::failures;
}
