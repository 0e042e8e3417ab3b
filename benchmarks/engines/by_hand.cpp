// The hand-written gradient whose header EBB_BY_HAND names.
#include EBB_BY_HAND

#include "../measure.hpp"

int main(int argc, char** argv) {
  return measure_gradient(argc, argv,
                          [](const Vector& x, const Data& data, double* dx) { return by_hand(x.data(), data, dx); });
}
