// A square plate cools: du/dt = div(k grad u), with its edges held at zero. Each rank has a strip of its rows.
// This is an ordinary MPI solver. Its one line for Ebb is the datatype, which only the tape needs.
#pragma once

#include <cmath>
#include <ebb/mpi.hpp>
#include <vector>

struct Plate {
  Plate(int cells_a_side, int time_steps, MPI_Comm ranks) : side(cells_a_side), steps(time_steps), comm(ranks) {
    int size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    first_row = side * rank / size;
    rows = (side * (rank + 1) / size) - first_row;
    above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    start = field([](double x, double y) {
      return std::sin(5 * M_PI * x) * std::sin(4 * M_PI * y) + std::sin(2 * M_PI * x) * std::sin(3 * M_PI * y);
    });
  }

  /// The strip's values of a function on the unit square.
  template <class Function>
  [[nodiscard]] std::vector<double> field(const Function& function) const {
    std::vector<double> values;
    for (int row = first_row; row < first_row + rows; ++row)
      for (int column = 0; column < side; ++column)
        values.push_back(function((column + 1.0) / (side + 1), (row + 1.0) / (side + 1)));
    return values;
  }

  /// In an array that has a border of one cell all round.
  [[nodiscard]] int at(int row, int column) const { return ((row + 1) * (side + 2)) + column + 1; }

  int side;
  int steps;
  MPI_Comm comm;
  int rank = 0;
  int first_row;
  int rows;
  int above;
  int below;
  std::vector<double> start;     ///< The temperature at time zero.
  std::vector<double> measured;  ///< What `readings` gave for the true plate.
};

/// The bounds keep the time steps stable, whatever the optimiser tries.
template <class T>
T conductivity(const T& parameter) {
  using std::exp;
  return 2 / (1 + exp(-parameter));
}

/// Fills the rows above and below the strip from the neighbouring ranks.
template <class T>
void exchange_halo(std::vector<T>& field, const Plate& plate) {
  MPI_Datatype type = ebb::mpi::datatype<T>();
  MPI_Request requests[4];
  MPI_Irecv(&field[plate.at(-1, 0)], plate.side, type, plate.above, 0, plate.comm, &requests[0]);
  MPI_Irecv(&field[plate.at(plate.rows, 0)], plate.side, type, plate.below, 1, plate.comm, &requests[1]);
  MPI_Isend(&field[plate.at(plate.rows - 1, 0)], plate.side, type, plate.below, 0, plate.comm, &requests[2]);
  MPI_Isend(&field[plate.at(0, 0)], plate.side, type, plate.above, 1, plate.comm, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/// Thermometers stand in every third row and column, and are read every tenth step.
template <class T, class Use>
void for_each_reading(const T* parameters, const Plate& plate, const Use& use) {
  const int side = plate.side;
  const int rows = plate.rows;
  const int width = side + 2;
  std::vector<T> k((rows + 2) * width, T(1));
  std::vector<T> u(k.size());
  std::vector<T> next(k.size());
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < side; ++column) {
      k[plate.at(row, column)] = conductivity(parameters[(row * side) + column]);
      u[plate.at(row, column)] = plate.start[(row * side) + column];
    }
  exchange_halo(k, plate);
  for (int step = 1; step <= plate.steps; ++step) {
    exchange_halo(u, plate);
    for (int row = 1; row <= rows; ++row)
      for (int i = (row * width) + 1; i <= (row * width) + side; ++i) {
        const auto inflow = [&](int j) { return (k[i] + k[j]) * (u[j] - u[i]); };
        next[i] = u[i] + 0.05 * (inflow(i - 1) + inflow(i + 1) + inflow(i - width) + inflow(i + width));
      }
    std::swap(u, next);
    for (int row = 0; row < rows && step % 10 == 0; ++row)
      for (int column = 1; column < side && (plate.first_row + row) % 3 == 1; column += 3)
        use(u[plate.at(row, column)]);
  }
}

inline std::vector<double> readings(const std::vector<double>& parameters, const Plate& plate) {
  std::vector<double> all;
  for_each_reading(parameters.data(), plate, [&](double u) { all.push_back(u); });
  return all;
}

/// The squared error of the readings, and a penalty on roughness. Rank 0 returns it, and the others zero.
template <class T>
T misfit(const T* parameters, const Plate& plate) {
  T mine = 0;
  const double* measured = plate.measured.data();
  for_each_reading(parameters, plate, [&](const T& u) {
    const T error = u - *measured++;
    mine += error * error;
  });

  std::vector<T> field((plate.rows + 2) * (plate.side + 2));
  for (int row = 0; row < plate.rows; ++row)
    std::copy_n(parameters + (row * plate.side), plate.side, &field[plate.at(row, 0)]);
  exchange_halo(field, plate);
  for (int row = 0; row < plate.rows; ++row)
    for (int column = 0; column < plate.side; ++column) {
      const T across = field[plate.at(row, column)] - field[plate.at(row, column + 1)];
      const T down = field[plate.at(row, column)] - field[plate.at(row + 1, column)];
      mine += 1e-3 * (across * across + down * down);
    }

  T total = 0;
  MPI_Reduce(&mine, &total, 1, ebb::mpi::datatype<T>(), MPI_SUM, 0, plate.comm);
  return total;
}

/// A good conductor and an insulator in a uniform plate.
inline double true_parameter(double x, double y) {
  const auto bump = [&](double at_x, double at_y, double radius) {
    return std::exp(-std::pow(std::hypot(x - at_x, y - at_y) / radius, 4));
  };
  return (1.5 * bump(0.32, 0.35, 0.2)) - (1.5 * bump(0.7, 0.68, 0.17));
}

inline Plate measured_plate(int side, int steps, MPI_Comm comm) {
  Plate plate(side, steps, comm);
  plate.measured = readings(plate.field(true_parameter), plate);
  return plate;
}
