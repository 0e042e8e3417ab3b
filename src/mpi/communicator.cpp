#include "mpi/communicator.hpp"

namespace ebb::detail::mpi {
namespace {

using Shared = std::shared_ptr<Communicator>;

int communicator_key() {
  static const int key = [] {
    int made = 0;
    const auto destroy = [](MPI_Comm, int, void* shared, void*) {
      delete static_cast<Shared*>(shared);
      return MPI_SUCCESS;
    };
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

// The copies are made by splitting, because duplicating would run the user's attribute callbacks.
Communicator::Communicator(MPI_Comm users) {
  int is_inter = 0;
  PMPI_Comm_test_inter(users, &is_inter);
  PMPI_Comm_rank(users, &rank);
  PMPI_Comm_size(users, &size);
  PMPI_Comm_split(users, 0, rank, &forwards);
  if (is_inter == 0) PMPI_Comm_split(users, 0, size - rank, &backwards);
  for (MPI_Comm own : {forwards, backwards})
    if (own != MPI_COMM_NULL) PMPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
}

Communicator::~Communicator() {
  for (MPI_Comm own : {forwards, backwards})
    if (own != MPI_COMM_NULL && !is_finalized()) PMPI_Comm_free(&own);
}

void adopt(MPI_Comm comm) {
  if (comm != MPI_COMM_NULL) PMPI_Comm_set_attr(comm, communicator_key(), new Shared(new Communicator(comm)));
}

std::shared_ptr<Communicator> find_communicator(MPI_Comm comm) {
  Shared* shared = nullptr;
  int is_known = 0;
  PMPI_Comm_get_attr(comm, communicator_key(), static_cast<void*>(&shared), &is_known);
  return is_known != 0 ? *shared : nullptr;
}

std::shared_ptr<Communicator> communicator_of(MPI_Comm comm, const char* call) {
  auto found = comm == MPI_COMM_NULL ? nullptr : find_communicator(comm);
  if (!found)
    refuse(call,
           "Ebb did not see its communicator being made; pass it through MPI_Comm_dup, and link -lebb_mpi into the "
           "program that calls MPI_Init");
  return found;
}

}  // namespace ebb::detail::mpi
