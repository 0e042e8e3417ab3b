// Each address keeps one shadow while extents are joined and moved, and a pinned shadow stays where it is.
#include "runtime/memory/shadow_table.hpp"

#include <map>
#include <random>
#include <vector>

#include "../support/expect.hpp"

namespace {

using ebb::detail::Plane;
using ebb::detail::ShadowTable;

constexpr std::size_t entries = 40000;
double memory[entries];

double* through_window(ShadowTable& table, std::size_t first, std::size_t count) {
  const ebb::detail::Window window = table.window(&memory[first], count * sizeof(double), Plane::double_precision);
  return window.count == 0 ? nullptr : reinterpret_cast<double*>(window.shadow_of(&memory[first]));
}

void follows_a_model(unsigned seed, unsigned pins_in_a_thousand, std::size_t longest) {
  std::mt19937 random(seed);
  ShadowTable table;
  std::map<std::size_t, double*> pinned;
  std::vector<double> model(entries);
  for (int round = 0; round < 2000; ++round) {
    const std::size_t count = 1 + (random() % longest);
    const std::size_t first = random() % (entries - count);
    if (random() % 1000 < pins_in_a_thousand) {
      pinned[first] = static_cast<double*>(table.slot(&memory[first], Plane::double_precision));
    } else if (double* shadows = through_window(table, first, count)) {
      for (std::size_t i = 0; i < count; ++i) check::that((shadows[i] += 1) == (model[first + i] += 1), "a sum");
    } else {
      check::that(!pinned.empty(), "only a pinned extent closes a window");
    }
  }
  for (const auto [index, shadow] : pinned)
    check::that(shadow == through_window(table, index, 1) && *shadow == model[index], "a pinned shadow stays");
  check::that(*static_cast<float*>(table.slot(memory, Plane::single_precision)) == 0, "the planes are apart");
}

/// A walk in either direction ends with one extent, and moves the shadows only a few times.
void joins_neighbours(bool ascends) {
  ShadowTable table;
  int moves = 0;
  const std::size_t start = ascends ? 0 : entries - 1;
  const double* last = nullptr;
  for (std::size_t step = 0; step < entries; ++step) {
    *through_window(table, ascends ? step : entries - 1 - step, 1) = 1;
    const double* now = through_window(table, start, 1);
    moves += std::exchange(last, now) != now ? 1 : 0;
  }
  check::that(moves < 20 && table.bytes() < 2 * sizeof memory, "the extent grows by a factor");
  check::that(through_window(table, 0, entries)[start] == 1 && through_window(table, start, 1) == last, "one extent");
}

}  // namespace

int main() {
  for (const unsigned seed : {1, 2, 3})
    for (const unsigned pins : {0, 5, 300})
      for (const std::size_t longest : {1, 70, 3000}) follows_a_model(seed, pins, longest);
  joins_neighbours(true);
  joins_neighbours(false);
  return check::failures;
}
