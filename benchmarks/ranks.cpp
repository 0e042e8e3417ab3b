// What the gradient of the conductivity example costs on the ranks that mpirun starts, in plain calls on those ranks.
#include <algorithm>
#include <cstdio>

#include "../examples/conductivity/gradients.hpp"

namespace {

template <class Work>
double seconds(const Work& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

void measure(int side) {
  const Plate plate = measured_plate(side, 150, MPI_COMM_WORLD);
  const std::vector<double> parameters = plate.field([](double x, double y) { return x - y; });
  std::vector<double> gradient;
  double plain = HUGE_VAL;
  double compiled = HUGE_VAL;
  double taped = HUGE_VAL;
  for (int round = 0; round < 15; ++round) {
    plain = std::min(plain, seconds([&] { misfit(parameters.data(), plate); }));
    compiled = std::min(compiled, seconds([&] { compiled_gradient(parameters.data(), plate, gradient); }));
    taped = std::min(taped, seconds([&] { taped_gradient(parameters.data(), plate, gradient); }));
  }
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (plate.rank == 0)
    std::printf("conductivity, %d cells a side, on %d: plain %.3f ms, compiled %.1f, taped %.1f\n", side, ranks,
                1e3 * plain, compiled / plain, taped / plain);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (const int side : {48, 256}) measure(side);
  MPI_Finalize();
}
