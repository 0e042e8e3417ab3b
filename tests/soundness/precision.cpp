// Ordinary code in which a coarse analysis would see bit tricks, or numbers that escape.
// flags: -O0
// flags: -O2 -D_GLIBCXX_DEBUG
#include <cstdlib>
#include <memory_resource>
#include <new>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../support/check.hpp"

// A weak function stands for one in another file.
[[gnu::weak]] double normaliser(double total) { return 1 / total; }

namespace {

struct Ranking {
  double scores[check::size];
  int order[check::size];
  double* scores_from(int first) { return scores + first; }
  int* order_from(int first) { return order + first; }
};

double ranked(const double* x, int n) {
  Ranking ranking{};
  for (int i = 0; i < n; ++i) {
    ranking.scores_from(0)[i] = x[i];
    ranking.order_from(0)[i] = i;
  }
  for (int i = 1; i < n; ++i)
    for (int* at = ranking.order_from(0) + i; at != ranking.order && ranking.scores[at[-1]] > ranking.scores[*at]; --at)
      std::swap(at[-1], *at);
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += i * ranking.scores_from(0)[ranking.order_from(0)[i]] * x[0];
  return sum;
}

double binned(const double* x, int n) {
  std::unordered_map<int, double> bins;
  for (int i = 0; i < n; ++i) bins[i % 5] += x[i] * x[i];
  double sum = 0;
  for (const auto& [key, value] : bins) sum += std::sin(key + value);
  return sum;
}

struct Series {
  std::string name;
  std::vector<double> samples;
};

double by_name(const double* x, int n) {
  std::unordered_map<std::string, Series> table;
  for (int i = 0; i < n; ++i) table[std::to_string(i % 3)].samples.push_back(x[i] * x[0]);
  auto copy = table;
  copy["1"].name += "st";
  return copy["1"].samples.back() * table.at("0").samples.front();
}

double from_local_buffer(const double* x, int n) {
  char buffer[512];
  std::pmr::monotonic_buffer_resource resource(buffer, sizeof buffer);
  std::pmr::vector<double> terms(&resource);
  for (int i = 0; i < n; ++i) terms.push_back(x[i] * x[(i + 1) % n]);
  return terms.front() * terms.back();
}

struct Solid {
  virtual ~Solid() = default;
};
struct Cube : Solid {
  double side = 0;
};
struct Ball : Solid {
  double radius = 0;
};

double volume(const Solid& solid) {
  if (const auto* cube = dynamic_cast<const Cube*>(&solid)) return std::pow(cube->side, 3);
  return 4 * std::pow(dynamic_cast<const Ball&>(solid).radius, 3);
}

double downcast(const double* x, int /*n*/) {
  Cube cube;
  Ball ball;
  cube.side = x[0];
  ball.radius = x[1];
  return volume(cube) * volume(ball);
}

double pairwise_sum(const double* values, int n) {
  return n == 1 ? values[0] * values[0] : pairwise_sum(values, n / 2) + pairwise_sum(values + (n / 2), n - (n / 2));
}

double one_helper_for_two_callers(const double* x, int n) {
  return normaliser(pairwise_sum(check::point.data(), n)) * pairwise_sum(x, n);
}

double only_printed(const double* x, int /*n*/) {
  const double product = x[0] * x[1];
  if (product < 0) std::printf("%g\n", normaliser(product));
  return product;
}

/// One block holds objects of two types, one of which has a virtual destructor.
struct Blocks {
  [[gnu::noinline]] void* take() { return room + (32 * used++); }
  char* room;
  std::size_t used;
};

struct Holder {
  double weight;
  Blocks* blocks;
  Solid* solid;
};

double destroyed_in_place(const double* x, int n) {
  Blocks blocks{static_cast<char*>(std::malloc(64 * static_cast<std::size_t>(n))), 0};
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    auto* cube = new (blocks.take()) Cube;
    const auto* holder = new (blocks.take()) Holder{x[i], &blocks, cube};
    cube->side = x[0];
    sum += holder->weight * cube->side;
    holder->solid->~Solid();
  }
  std::free(blocks.room);
  return sum;
}

struct Handle;

struct Mesh {
  double& pressure(int i) { return pressures[i]; }
  double& density(int i) { return densities[i]; }
  double* pressures;
  double* densities;
  double* outbox;
  Handle* handles[2];
};

double gathered_by_accessors(double x, Mesh& mesh, int count) {
  double pressure = x * x;
  double density = 5 * x;
  mesh.pressures = &pressure;
  mesh.densities = &density;
  double& (Mesh::* const accessors[])(int) = {&Mesh::pressure, &Mesh::density};
  for (int i = 0; i < count; ++i) mesh.outbox[i] = (mesh.*accessors[i])(0);
  mesh.pressures = mesh.densities = nullptr;
  return mesh.outbox[0] * mesh.outbox[1];
}

struct Fields {
  double& value(int i) { return values[i]; }
  std::vector<int> links;
  std::vector<double> values;
};

/// The adjustment of `this` is the same in each turn of the inner loop, and so is hoisted out of it.
double filled_by_accessors(double x, int count) {
  Fields fields;
  for (int size = 1; size <= count; ++size) fields.links.resize(size, size);
  fields.values.resize(count);
  double& (Fields::* const accessors[])(int) = {&Fields::value, &Fields::value};
  for (int field = 0; field < count; ++field) {
    const auto accessor = accessors[field];
    for (int i = 0; i < count; ++i) (fields.*accessor)(i) += x * fields.links[i];
  }
  return fields.values[0] * fields.values[1];
}

struct Stopwatch {
  double* marks;
  double total;
};
struct Cells {
  Stopwatch* stopwatch;
  double* energy;
  int* sizes;
};
struct Physics {
  virtual ~Physics() = default;
  virtual void advance(Cells& cells) = 0;
};
struct Cubing : Physics {
  void advance(Cells& cells) override { *cells.energy = std::pow(*cells.energy, 3); }
};
struct Run {
  Cells cells;
  Stopwatch stopwatch;
  Physics* physics;
};

double with_pointer_to_neighbour(double x, Run& run, int n) {
  std::vector<int> sizes(n, 2);
  run.cells = {&run.stopwatch, run.cells.energy, sizes.data()};
  *run.cells.energy = x;
  run.physics->advance(run.cells);
  int total = 0;
  for (int i = 0; i < n; ++i) run.cells.sizes[i] = total += run.cells.sizes[i];
  run.cells.sizes = nullptr;
  return total * *run.cells.energy;
}

}  // namespace

int main() {
  CHECK_MODES(ranked);
  CHECK_MODES(binned);
  CHECK_MODES(by_name);
  CHECK_MODES(from_local_buffer);
  CHECK_MODES(downcast);
  CHECK_MODES(one_helper_for_two_callers);
  CHECK_MODES(only_printed);
  CHECK_MODES(destroyed_in_place);

  double outbox[2] = {};
  Mesh mesh{nullptr, nullptr, outbox, {}};
  double slope = 0;
  ebb::gradient(gathered_by_accessors, "x")(2, mesh, 2, &slope, nullptr, nullptr);
  check::near(slope, 60, "the slope of 5 x^3");
  ebb::gradient(filled_by_accessors)(3, 2, &(slope = 0), nullptr);
  check::near(slope, 48, "the slope of 8 x^2");

  double energy = 0;
  Cubing cubing;
  Run run{{nullptr, &energy, nullptr}, {}, &cubing};
  slope = 0;
  ebb::gradient(with_pointer_to_neighbour, "x")(2, run, 3, &slope, nullptr, nullptr);
  check::near(slope, 72, "the slope of 6 x^3");
  return check::failures;
}
