// Enzyme's gradient of the workload whose header EBB_WORKLOAD names. ../enzyme.py compiles and runs it.
#include <malloc.h>

#include <climits>

#include EBB_WORKLOAD

#include "../measure.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the name is Enzyme's
template <class Result, class... Arguments>
Result __enzyme_autodiff(Arguments...);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

extern int enzyme_dup;
extern int enzyme_const;

namespace {

void evaluate(const double* x, const Data* data, double* value) { *value = loss<double>(x, *data); }

}  // namespace

int main(int argc, char** argv) {
  // Enzyme takes its tape from malloc, so that must keep its memory between calls, as Ebb's arena does.
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  mallopt(M_MMAP_MAX, 0);
  return measure_gradient(argc, argv, [](const Vector& x, const Data& data, double* dx) {
    double value = 0;
    double seed = 1;
    __enzyme_autodiff<void>(&evaluate, enzyme_dup, x.data(), dx, enzyme_const, &data, enzyme_dup, &value, &seed);
    return value;
  });
}
