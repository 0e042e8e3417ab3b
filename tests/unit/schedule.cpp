// Following the schedule of checkpoints must take as few untaped runs as the best schedule, which is found by search.
#include "runtime/checkpoints/schedule.hpp"

#include <array>

#include "../support/expect.hpp"

int main() {
  constexpr int most_leaves = 120;
  constexpr int most_snapshots = 6;
  using Table = std::array<std::array<std::int64_t, most_leaves + 1>, most_snapshots + 1>;
  Table best{};
  Table scheduled{};
  for (int free = 0; free <= most_snapshots; ++free)
    for (int leaves = 2; leaves <= most_leaves; ++leaves) {
      // After `ahead` leaves a snapshot is taken. The rest are reversed first, with one free snapshot less.
      const auto runs = [&](const Table& table, std::int64_t ahead) {
        return ahead + table[free][ahead] + (free == 0 ? 0 : table[free - 1][leaves - ahead]);
      };
      best[free][leaves] = runs(best, leaves - 1);
      for (int ahead = 1; free > 0 && ahead < leaves; ++ahead)
        best[free][leaves] = std::min(best[free][leaves], runs(best, ahead));
      scheduled[free][leaves] = runs(scheduled, ebb::detail::leaves_to_advance(leaves, free));
      check::that(scheduled[free][leaves] == best[free][leaves], "the schedule is optimal");
    }
  return check::failures;
}
