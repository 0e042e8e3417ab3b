// One call of a function from the table, and what its request will have to do.
#pragma once

#include <mpi.h>

#include <memory>
#include <mutex>
#include <string>

#include "mpi/table.hpp"

#ifndef OPEN_MPI
#error "libebb_mpi needs Open MPI"
#endif

namespace ebb::detail::mpi {

/// `buffer`, `count` and `type` stand for both sides, and are copied to them.
struct Call {
  const char* name = nullptr;
  Timing timing = Timing::blocking;
  Pattern pattern = Pattern::message;
  bool is_varying = false;  ///< It has an array of counts, which may be null where it is not needed.
  bool buffer_is_shared = false;
  int (*run)(const Call&) = nullptr;

  const void* sent = nullptr;
  int send_count = 0;
  const int* send_counts = nullptr;
  const int* send_places = nullptr;
  MPI_Datatype send_type = MPI_DATATYPE_NULL;
  int destination = MPI_PROC_NULL;
  int send_tag = 0;

  void* received = nullptr;
  int receive_count = 0;
  const int* receive_counts = nullptr;
  const int* receive_places = nullptr;
  MPI_Datatype receive_type = MPI_DATATYPE_NULL;
  int source = MPI_PROC_NULL;
  int receive_tag = 0;
  MPI_Message* matched = nullptr;

  void* buffer = nullptr;
  int count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;

  MPI_Op op = MPI_OP_NULL;
  int root = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Status* status = nullptr;
  MPI_Request* request = nullptr;

  [[nodiscard]] bool blocks() const { return timing == Timing::blocking; }
};

/// One engine's part in a send, a receive or a collective.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// Just before MPI starts it, which for a persistent request is many times.
  virtual void start() {}
  virtual int run(const Call& call) { return call.run(call); }
  virtual void bind(MPI_Request) {}

  /// Whether `finish` would not block.
  virtual bool is_ready() { return true; }

  /// All the requests that complete together are told before any finishes.
  virtual void note(const MPI_Status&) {}
  virtual void finish() = 0;

  /// Whether it may do without `finish`, when its request is freed.
  [[nodiscard]] virtual bool can_be_abandoned() const { return false; }
};

int intercept(Call& call);

/// Throws an Error.
[[noreturn]] void refuse(const char* call, const std::string& problem);

/// Guards all that threads share. It is never held while waiting for another rank.
std::unique_lock<std::recursive_mutex> lock();

/// A tape may outlive MPI.
bool is_finalized();

}  // namespace ebb::detail::mpi
