#include "mpi/communicator.hpp"

#include <atomic>

#include "mpi/job.hpp"
#include "mpi/neighbours.hpp"

namespace ebb::detail::mpi {
namespace {

using Shared = std::shared_ptr<Communicator>;

std::set<Communicator*>& living() {
  static auto& all = *new std::set<Communicator*>;
  return all;
}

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
  PMPI_Comm_split(users, 0, rank, &control);
  for (MPI_Comm own : {forwards, backwards, control})
    if (own != MPI_COMM_NULL) PMPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
  if (is_inter != 0) return;
  static std::atomic<std::uint64_t> made = 0;
  name = {static_cast<double>(rank_in_job()), static_cast<double>(++made)};
  PMPI_Bcast(name.data(), static_cast<int>(name.size()), MPI_DOUBLE, 0, forwards);
}

Communicator::~Communicator() {
  {
    const auto guard = lock();
    living().erase(this);
  }
  if (is_finalized()) return;
  // A probe makes MPI take in what is on its way, which could otherwise reach the next communicator to get this number.
  int is_found = 0;
  PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, control, &is_found, MPI_STATUS_IGNORE);
  for (MPI_Comm own : {forwards, backwards, control})
    if (own != MPI_COMM_NULL) PMPI_Comm_free(&own);
}

void adopt(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return;
  const auto made = std::make_shared<Communicator>(comm);
  match_parallel_edges(comm, *made);
  PMPI_Comm_set_attr(comm, communicator_key(), new Shared(made));
  const auto guard = lock();
  living().insert(made.get());
}

std::shared_ptr<Communicator> find_communicator(MPI_Comm comm) {
  Shared* shared = nullptr;
  int is_known = 0;
  if (comm != MPI_COMM_NULL) PMPI_Comm_get_attr(comm, communicator_key(), static_cast<void*>(&shared), &is_known);
  return is_known != 0 ? *shared : nullptr;
}

std::shared_ptr<Communicator> communicator_of(MPI_Comm comm, const char* call) {
  auto found = find_communicator(comm);
  if (!found)
    refuse(call,
           "Ebb did not see its communicator being made; pass it through MPI_Comm_dup, and link -lebb_mpi into the "
           "program that calls MPI_Init");
  return found;
}

std::vector<std::shared_ptr<Communicator>> all_communicators() {
  const auto guard = lock();
  std::vector<Shared> all;
  for (Communicator* comm : living())
    if (Shared kept = comm->weak_from_this().lock()) all.push_back(std::move(kept));
  return all;
}

}  // namespace ebb::detail::mpi
