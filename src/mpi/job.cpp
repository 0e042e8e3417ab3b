#include "mpi/job.hpp"

#include <algorithm>
#include <numeric>

#include "mpi/flight.hpp"

namespace ebb::detail::mpi {
namespace {

/// The channels are tags on the world's `backwards`, which has no other point-to-point messages.
MPI_Comm channels() {
  const auto world = find_communicator(MPI_COMM_WORLD);
  return world ? world->backwards : MPI_COMM_NULL;
}

std::optional<Numbers> receive_by_tag(int rank, int tag) {
  MPI_Comm comm = channels();
  int is_found = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Status status;
  if (comm != MPI_COMM_NULL)
    PMPI_Improbe(rank == MPI_ANY_SOURCE ? rank : size_of_job() - 1 - rank, tag, comm, &is_found, &message, &status);
  if (is_found == 0) return std::nullopt;
  int count = 0;
  PMPI_Get_count(&status, MPI_DOUBLE, &count);
  Numbers words(count);
  PMPI_Mrecv(words.data(), count, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
  return words;
}

MPI_Group peers_of(MPI_Comm comm) {
  int is_inter = 0;
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Comm_test_inter(comm, &is_inter);
  (is_inter != 0 ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
  return group;
}

bool has_stranger(MPI_Group group) {
  const std::vector<int> ranks = members_in(group, MPI_COMM_WORLD);
  PMPI_Group_free(&group);
  return std::find(ranks.begin(), ranks.end(), MPI_UNDEFINED) != ranks.end();
}

}  // namespace

int rank_in_job() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int size_of_job() {
  int size = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

std::vector<int> translated(const std::vector<int>& ranks, MPI_Group from, MPI_Comm to) {
  std::vector<int> found(ranks.size());
  MPI_Group group = peers_of(to);
  if (!ranks.empty()) PMPI_Group_translate_ranks(from, as_count(ranks.size()), ranks.data(), group, found.data());
  PMPI_Group_free(&group);
  return found;
}

std::vector<int> members_in(MPI_Group group, MPI_Comm to) {
  int count = 0;
  PMPI_Group_size(group, &count);
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return translated(ranks, group, to);
}

int in_job(int peer, MPI_Comm comm) {
  MPI_Group group = peers_of(comm);
  const int rank = translated({peer}, group, MPI_COMM_WORLD).front();
  PMPI_Group_free(&group);
  return rank;
}

bool leaves_job(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD || comm == MPI_COMM_NULL) return false;
  static const int key = [] {
    int made = 0;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made, nullptr);
    return made;
  }();
  static char yes = 0;
  void* answer = nullptr;
  int is_known = 0;
  PMPI_Comm_get_attr(comm, key, static_cast<void*>(&answer), &is_known);
  if (is_known != 0) return answer != nullptr;
  MPI_Group own = MPI_GROUP_NULL;
  PMPI_Comm_group(comm, &own);
  const bool leaves = has_stranger(own) || has_stranger(peers_of(comm));
  PMPI_Comm_set_attr(comm, key, leaves ? &yes : nullptr);
  return leaves;
}

bool allows_threads() {
  int level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

void send_in_job(Numbers words, int rank, Channel channel) {
  if (MPI_Comm comm = channels(); comm != MPI_COMM_NULL)
    Flight().send(std::move(words), size_of_job() - 1 - rank, static_cast<int>(channel), comm);
}

std::optional<Numbers> receive_in_job(int rank, Channel channel) {
  return receive_by_tag(rank, static_cast<int>(channel));
}

void empty_channels() {
  while (receive_by_tag(MPI_ANY_SOURCE, MPI_ANY_TAG)) {
  }
}

}  // namespace ebb::detail::mpi
