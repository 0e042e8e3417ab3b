// mpirun -n 4 recover_conductivity [FILE]
// Recovers a plate's conductivity from thermometers. FILE gets the true and the recovered field, for picture.gnuplot.
#include <algorithm>
#include <cstdio>
#include <fstream>

#include "../common/lbfgs.hpp"
#include "gradients.hpp"

namespace {

using Field = std::vector<double>;

constexpr int side = 48;
constexpr int steps = 150;
constexpr int iterations = 60;

/// The optimiser is small, so every rank runs it on the whole field.
template <class Gradient>
double on_whole_field(const Gradient& own_gradient, const Plate& plate, const Field& parameters, Field& gradient) {
  Field own;
  double value = own_gradient(&parameters[plate.first_row * side], plate, own);
  gradient.assign(parameters.size(), 0);
  std::copy(own.begin(), own.end(), &gradient[plate.first_row * side]);
  MPI_Allreduce(MPI_IN_PLACE, gradient.data(), side * side, MPI_DOUBLE, MPI_SUM, plate.comm);
  MPI_Bcast(&value, 1, MPI_DOUBLE, 0, plate.comm);
  return value;
}

double relative_distance(Field a, const Field& b) {
  add_scaled(a, -1, b);
  return std::sqrt(dot(a, a) / dot(b, b));
}

/// Compares both engines on all ranks with the compiler on one, and that with a finite difference.
bool gradients_agree(const Plate& shared, const Plate& whole) {
  const Field point = whole.field([](double x, double y) { return x - (y * y); });
  Field alone;
  Field compiled;
  Field taped;
  on_whole_field(compiled_gradient, whole, point, alone);
  on_whole_field(compiled_gradient, shared, point, compiled);
  on_whole_field(taped_gradient, shared, point, taped);
  const auto along_gradient = [&](double length) {
    Field moved = point;
    add_scaled(moved, length, alone);
    return misfit(moved.data(), whole);
  };
  const double error = std::fabs(((along_gradient(1e-4) - along_gradient(-1e-4)) / 2e-4 / dot(alone, alone)) - 1);
  if (shared.rank == 0)
    std::printf(
        "The gradient differs from that on one rank by %.1e (compiled) and %.1e (taped),\n"
        "and from a finite difference by %.1e.\n",
        relative_distance(compiled, alone), relative_distance(taped, alone), error);
  return relative_distance(compiled, alone) < 1e-12 && relative_distance(taped, alone) < 1e-12 && error < 1e-6;
}

bool write_fields(const char* path, const Field& truth, const Field& recovered) {
  std::ofstream file(path);
  for (int i = 0; i < side * side; ++i)
    file << i % side << ' ' << i / side << ' ' << conductivity(truth[i]) << ' ' << conductivity(recovered[i]) << '\n';
  file.close();
  if (!file) std::perror(path);
  return file.good();
}

bool run(const char* path) {
  const Plate shared = measured_plate(side, steps, MPI_COMM_WORLD);
  const Plate whole = measured_plate(side, steps, MPI_COMM_SELF);
  const bool is_right = gradients_agree(shared, whole);

  const Field truth = whole.field(true_parameter);
  Lbfgs optimiser(
      [&](const Field& x, Field& gradient) { return on_whole_field(compiled_gradient, shared, x, gradient); },
      Field(truth.size()));
  for (int iteration = 0; iteration <= iterations; ++iteration) {
    if (shared.rank == 0 && iteration % 10 == 0)
      std::printf("iteration %2d: misfit %.3e, error in the field %3.0f%%\n", iteration, optimiser.current().value,
                  100 * relative_distance(optimiser.current().x, truth));
    if (iteration < iterations && !optimiser.step()) break;
  }
  const Field& recovered = optimiser.current().x;
  const bool is_written = !path || shared.rank != 0 || write_fields(path, truth, recovered);
  return is_right && is_written && relative_distance(recovered, truth) < 0.1;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool fits = argc <= 2 && ranks <= side;
  if (!fits) std::fprintf(stderr, "usage: mpirun -n RANKS %s [FILE], with at most %d ranks\n", argv[0], side);
  const bool has_worked = fits && run(argc == 2 ? argv[1] : nullptr);
  MPI_Finalize();
  return has_worked ? 0 : 1;
}
