// MeDiPack's calls on the numbers of <codi.hpp>.
#include <codi.hpp>
#include <codi/tools/mpi/codiMpiTypes.hpp>
#include <medi/medi.hpp>

#include "../support/expect.hpp"

namespace {

using namespace medi;

int rank = 0;
int size = 0;

/// Returns x^2 of the previous rank, plus the product of all x. The squares travel in a struct.
template <class Real>
Real exchange(const Real& x) {
  const codi::CoDiMpiTypes<Real> types;
  struct Record {
    int origin;
    Real square;
  };
  const int lengths[] = {1, 1};
  Record sent{rank, x * x};
  const AMPI_Aint offsets[] = {0, reinterpret_cast<char*>(&sent.square) - reinterpret_cast<char*>(&sent)};
  const AMPI_Datatype parts[] = {AMPI_INT, types.MPI_TYPE};
  AMPI_Datatype record = AMPI_DATATYPE_NULL;
  AMPI_Type_create_struct(2, lengths, offsets, parts, &record);
  AMPI_Type_commit(&record);
  Record received{};
  AMPI_Request request = AMPI_REQUEST_NULL;
  AMPI_Irecv(&received, 1, record, (rank + size - 1) % size, 0, AMPI_COMM_WORLD, &request, IrecvAdjCall::Isend);
  AMPI_Send(&sent, 1, record, (rank + 1) % size, 0, AMPI_COMM_WORLD);
  AMPI_Wait(&request, AMPI_STATUS_IGNORE);
  AMPI_Type_free(&record);
  check::that(received.origin == (rank + size - 1) % size, "the integer beside the number");
  Real product = x;
  AMPI_Allreduce(AMPI_IN_PLACE, &product, 1, types.MPI_TYPE, AMPI_PROD, AMPI_COMM_WORLD);
  return received.square + product;
}

/// Every rank has x = 2.
template <class Real>
void on_tape() {
  auto& tape = Real::getTape();
  tape.setActive();
  Real x = 2;
  tape.registerInput(x);
  Real y = exchange(x);
  tape.registerOutput(y);
  tape.setPassive();
  codi::GradientTraits::at(y.gradient(), 0) = 1;
  tape.evaluate();
  const double slope = 4 + (size * std::pow(2, size - 1));
  check::near(codi::GradientTraits::at(x.gradient(), 0), slope, "the reverse sweep");
  tape.clearAdjoints();
  codi::GradientTraits::at(x.gradient(), 0) = 1;
  tape.evaluateForward();
  check::near(codi::GradientTraits::at(y.gradient(), 0), slope, "the forward sweep");
  if constexpr (Real::Tape::HasPrimalValues) {
    tape.setPrimal(x.getIdentifier(), 0);
    tape.evaluatePrimal();
    check::that(tape.getPrimal(y.getIdentifier()) == 0, "a primal evaluation");
  }
  tape.reset();
}

}  // namespace

int main() {
  AMPI_Init(NULL, NULL);  // NOLINT(modernize-use-nullptr): programs write this
  AMPI_Comm_rank(AMPI_COMM_WORLD, &rank);
  AMPI_Comm_size(AMPI_COMM_WORLD, &size);
  on_tape<codi::RealReverseIndexVec<2>>();
  on_tape<codi::RealReversePrimal>();
  codi::RealForward x = 2;
  x.setGradient(1);
  check::near(exchange(x).getGradient(), 4 + (size * std::pow(2, size - 1)), "forward mode");
  AMPI_Finalize();
  return check::failures;
}

#include <medi/medi.cpp>  // NOLINT(bugprone-suspicious-include): MeDiPack asks for this
