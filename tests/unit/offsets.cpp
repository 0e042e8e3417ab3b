// Every operation on sets of offsets must cover the exact answer, which small sets let us enumerate.
#include "ir/offsets.hpp"

#include <set>
#include <vector>

#include "../support/expect.hpp"

using ebb::compiler::Offsets;

namespace {

constexpr std::int64_t reach = 48;

std::set<std::int64_t> members(const Offsets& offsets, std::int64_t bound = reach) {
  std::set<std::int64_t> found;
  offsets.for_each_within(-bound, bound, [&](std::int64_t offset) { found.insert(offset); });
  return found;
}

std::vector<Offsets> samples() {
  std::vector<Offsets> all;
  for (const std::int64_t period : {0, 12, 32})
    for (const Offsets& part : {Offsets::at(0), Offsets::at(-4), Offsets::range(0, 8, 8), Offsets::range(4, 16, 4)})
      all.push_back(part + Offsets::multiples_of(period));
  return all;
}

void check_pair(const Offsets& a, const Offsets& b) {
  const auto sums = members(a + b, 2 * reach);
  const auto differences = members(a - b, 2 * reach);
  const auto either = members(a.join(b));
  for (const std::int64_t x : members(a))
    for (const std::int64_t y : members(b)) {
      check::that(sums.contains(x + y), "a sum is covered");
      check::that(differences.contains(x - y), "a difference is covered");
      check::that(either.contains(x) && either.contains(y), "a join covers both");
      if (x < y + 4 && y < x + 8) check::that(may_overlap(a, 8, b, 4), "an overlap is found");
    }
}

}  // namespace

int main() {
  for (const Offsets& a : samples()) {
    check::that(a.widened().includes(a), "widening only adds");
    for (const Offsets& b : samples()) check_pair(a, b);
  }
  // The sets must also be precise enough to keep the members of an array of structs apart.
  const Offsets positions = Offsets::range(0, 16, 8) + Offsets::multiples_of(32);
  check::that(members(positions, 33) == std::set<std::int64_t>{-32, -24, -16, 0, 8, 16, 32}, "the members are exact");
  check::that(!may_overlap(positions, 8, Offsets::at(24) + Offsets::multiples_of(32), 8), "two members are apart");
  check::that(!positions.within(17, 32), "a gap is empty");
  return check::failures;
}
