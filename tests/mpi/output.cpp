// A time loop writes its state to files. That changes no derivative, and a replay from a checkpoint writes nothing.
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "../support/ranks.hpp"

#ifdef WITH_LIBRARIES
#include <hdf5.h>
#include <netcdf.h>
#include <pnetcdf.h>
#endif

namespace {

constexpr int cells = 200;
constexpr int steps = 400;
constexpr int steps_per_record = 100;

void write_by_mpi(const double* u, int record, World world) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "state.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
  const MPI_Offset place = MPI_Offset{(record * world.size) + world.rank} * cells;
  MPI_File_write_at_all(file, place, u, cells / 2, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite_at(file, place + (cells / 2), u + (cells / 2), cells / 2, MPI_DOUBLE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

#ifdef WITH_LIBRARIES
void write_by_libraries(const double* u, World world) {
  int file = 0;
  int dimension = 0;
  int variable = 0;
  const MPI_Offset start = MPI_Offset{world.rank} * cells;
  const MPI_Offset count = cells;
  ncmpi_create(MPI_COMM_WORLD, "parallel.nc", NC_CLOBBER, MPI_INFO_NULL, &file);
  ncmpi_def_dim(file, "x", count * world.size, &dimension);
  ncmpi_def_var(file, "u", NC_DOUBLE, 1, &dimension, &variable);
  ncmpi_enddef(file);
  ncmpi_put_vara_double_all(file, variable, &start, &count, u);
  ncmpi_close(file);
  if (world.rank != 0) return;

  nc_create("serial.nc", NC_CLOBBER, &file);
  nc_def_dim(file, "x", cells, &dimension);
  nc_def_var(file, "u", NC_DOUBLE, 1, &dimension, &variable);
  nc_enddef(file);
  nc_put_var_double(file, variable, u);
  nc_close(file);

  const hsize_t length = cells;
  const hid_t container = H5Fcreate("state.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &length, nullptr);
  const hid_t set = H5Dcreate2(container, "u", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, u);
  H5Dclose(set);
  H5Sclose(space);
  H5Fclose(container);
}
#else
void write_by_libraries(const double*, World) {}
#endif

double evolves(const double* x, World world) {
  std::vector<double> u(cells);
  for (int i = 0; i < cells; ++i) u[i] = x[i % inputs];
  for (int step = 0; step < steps; ++step) {
    double edge = 0;
    MPI_Sendrecv(&u.back(), 1, MPI_DOUBLE, world.next(), 0, &edge, 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (double& value : u) edge = value += 0.002 * std::sin(value * edge);
    if (world.variant == 0 || step % steps_per_record != 0) continue;
    write_by_mpi(u.data(), step / steps_per_record, world);
    write_by_libraries(u.data(), world);
  }
  return score(u.data(), 8, world);
}

/// Returns the bytes of MPI's file, and removes it.
std::string take_file(World world) {
  MPI_Barrier(MPI_COMM_WORLD);
  std::ostringstream bytes;
  bytes << std::ifstream("state.bin").rdbuf();
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 0) unlink("state.bin");
  return bytes.str();
}

}  // namespace

int main(int count, char** words) {
  const check::Session session;
  if (count != 2 || chdir(words[1]) != 0) return 1;
  const World world = check::world(1);
  const check::Numbers x = check::own_point(world.rank);
  const check::Numbers expected = check::own_slopes(evolves, x, check::world(0));
  evolves(x.data(), world);
  const std::string plain = take_file(world);
  check::that(plain.size() == sizeof(double) * cells * world.size * (steps / steps_per_record), "the file is complete");
  // The tape of all steps would pass the second limit, and the ranks then replay at different times.
  for (const std::size_t limit : {std::size_t{1} << 30, std::size_t{400000} + (100000 * world.rank)}) {
    ebb::memory_limit(limit);
    check::Numbers found(inputs);
    ebb::gradient(evolves, "x")(x.data(), world, found.data(), nullptr);
    for (int i = 0; i < inputs; ++i) check::near(found[i], expected[i], "the gradient of a loop that writes", 1e-7);
    check::that(take_file(world) == plain, "the gradient writes the same file");
  }
  return check::failures;
}
