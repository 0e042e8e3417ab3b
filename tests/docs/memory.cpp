#include <ebb/ebb.hpp>
#include <vector>

#include "stated.hpp"

#include "memory/top_1.inc"

int main() {
#include "memory/top_2.inc"
  double value = 1, slope = 1;
  for (int step = 0; step < 20000; ++step) {
    slope *= 1 - (2e-4 * value);
    value -= 1e-4 * value * value;
  }
  check::near(d_state[0], slope, "the slope", 1e-10);
  check::that(ebb::memory_limit() == 64 << 20, "the limit is 64 MiB");
#include "memory/snapshots_on_disk_1.inc"
  check::that(!ebb::snapshot_folder("").empty(), "the folder is set");
  return check::failures;
}
