// How calls are described, and which of them may know an active number. run.sh explains the comments.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ebb/ebb.hpp>

void tick();
void record(double value);

// A function with no row gets the worst case.
// print: mixed calls
// mixed: @malloc({{.*}}; allocate
// mixed: @sin({{.*}}; elemental
// mixed: @puts({{.*}}; opaque ; reads arguments, writes arguments, fate text, gives text{{$}}
// mixed: @_Z4tickv({{.*}}; opaque ; reads everything, writes everything, fate kept, gives anything, writes_numbers
// mixed: @free({{.*}}; deallocate
double mixed(double x, int n) {
  auto* room = static_cast<double*>(std::malloc(n * sizeof(double)));
  for (int i = 0; i < n; ++i) room[i] = std::sin(x * i);
  std::puts("filled");
  tick();
  const double middle = room[n / 2];
  std::free(room);
  return middle;
}

// A call is informed only once a number has escaped.
// print: recorded escapes
// recorded:     @_Z4tickv(
// recorded-NOT: informed
// recorded:     @_Z6recordd({{.*}}; informed
// recorded:     @_Z4tickv({{.*}}; informed
double recorded(double x) {
  tick();
  record(x);
  tick();
  return x * x;
}

void request() {
  (void)ebb::gradient(mixed, "x");
  (void)ebb::gradient(recorded);
}
