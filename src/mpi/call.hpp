// The core types of libebb_mpi, which intercepts MPI's calls and gives them derivatives.
//
// The library serves two *engines*: compiled derivatives (compiled.hpp) and the runtime tape (taped.hpp). A wrapper
// puts its arguments in a Call, and `intercept` asks the right engine for a Transfer, which runs around MPI's function.
#pragma once

#include <mpi.h>

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <ebb/abi/mpi_calls.hpp>

#if !defined(OPEN_MPI) && !defined(MPICH)
#error "libebb_mpi needs Open MPI or MPICH"
#endif

namespace ebb::detail::mpi {

/// The arguments of one MPI call. Where a function has one `buffer`, `count` or `type` for sending and receiving,
/// `intercept` copies it to the fields of both sides.
struct Call {
  const char* name = nullptr;
  Timing timing = Timing::blocking;
  Pattern pattern = Pattern::message;
  /// Set if the function takes an array of counts, which may be null on a rank that does not need it.
  bool is_varying = false;
  bool is_mixed = false;  ///< Set if the function takes a datatype for each block, as MPI_Alltoallw does.
  bool buffer_is_shared = false;
  int (*run)(const Call&) = nullptr;

  const void* sent = nullptr;
  int send_count = 0;
  const int* send_counts = nullptr;
  const int* send_places = nullptr;
  const MPI_Aint* send_offsets = nullptr;
  MPI_Datatype send_type = MPI_DATATYPE_NULL;
  const MPI_Datatype* send_types = nullptr;
  int destination = MPI_PROC_NULL;
  int send_tag = 0;

  void* received = nullptr;
  int receive_count = 0;
  const int* receive_counts = nullptr;
  const int* receive_places = nullptr;
  const MPI_Aint* receive_offsets = nullptr;
  MPI_Datatype receive_type = MPI_DATATYPE_NULL;
  const MPI_Datatype* receive_types = nullptr;
  int source = MPI_PROC_NULL;
  int receive_tag = 0;
  MPI_Message* matched = nullptr;

  void* buffer = nullptr;
  int count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;

  MPI_Op op = MPI_OP_NULL;
  int root = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Status* status = MPI_STATUS_IGNORE;
  MPI_Request* request = nullptr;

  [[nodiscard]] bool blocks() const { return timing == Timing::blocking; }
};

/// One engine's part in a send, a receive or a collective.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// Runs just before MPI starts the operation, which happens many times for a persistent request.
  virtual void start() {}
  virtual int run(const Call& call) { return call.run(call); }
  virtual void bind(MPI_Request) {}

  /// Returns whether `finish` can run without blocking.
  virtual bool is_ready() { return true; }

  [[nodiscard]] virtual bool is_receive() const { return false; }

  /// Returns whether only other ranks can complete the request, and not a file.
  virtual bool waits_for_ranks() { return true; }

  /// Takes the request's status. All requests that complete together get their status before any of them finishes.
  virtual void note(const MPI_Status&) {}
  virtual void finish() = 0;

  /// Runs in place of `finish` when the program frees the request. Returns false if that cannot be allowed.
  virtual bool abandon() { return false; }
};

int intercept(Call& call);

/// Throws an Error that names the call and the problem.
[[noreturn]] void refuse(const char* call, const std::string& problem);

/// Takes the lock that guards all state that threads share. It is never held while waiting for another rank.
std::unique_lock<std::recursive_mutex> lock();

/// Returns whether MPI_Finalize has run. Destructors ask, because a tape may outlive MPI.
bool is_finalized();

}  // namespace ebb::detail::mpi
