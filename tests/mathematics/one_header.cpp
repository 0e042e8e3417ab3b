// flags: -O0 -std=c++20
// A file that includes only the header of one request gets the libraries' rules too.
#include <cmath>
#include <ebb/gradient.hpp>

#include "../support/expect.hpp"

namespace {

/// The library returns an end exactly at t = 1, by a branch that does not depend on t.
double between(double t) { return std::lerp(2.0, 5.0, t); }

}  // namespace

int main() {
  double slope = 0;
  ebb::gradient(between)(1, &slope);
  check::near(slope, 3, "the slope at the end");
  return check::failures;
}
