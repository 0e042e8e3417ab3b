#include <ebb/mpi.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ebb::Tape tape;  // it outlives MPI
  ebb::Real x = 3;
  tape.input(x);
  ebb::Real sum = x * x;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, ebb::mpi::datatype<ebb::Real>(), MPI_SUM, MPI_COMM_WORLD);
  tape.adjoint(tape.output(sum)) = 1;
  tape.reverse();
  MPI_Finalize();
  return tape.adjoint(x) == 6 * ranks ? 0 : 1;
}
