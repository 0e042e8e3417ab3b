// A reduction by the user's own operation, which can be differentiated only where it is called.
// So every rank that gets a result gathers all the operands, and folds them itself.
#pragma once

#include <functional>

#include "mpi/collective.hpp"

namespace ebb::detail::mpi {

void register_operation(MPI_Op op, MPI_User_function* function);

/// Null for one of MPI's own.
MPI_User_function* function_of(MPI_Op op);

class Fold {
 public:
  Fold(const Call& call, const Share& share, int rank, int ranks);
  Fold(const Fold&) = delete;
  Fold& operator=(const Fold&) = delete;
  ~Fold() = default;

  /// Calls `apply(arguments)` for each step, with the four arguments of the user's function.
  void for_each_step(const std::function<void(void* const*)>& apply);

  MPI_User_function* function;
  Share gathering;  ///< Into this object's own memory, which starts as zeros.
  Region result;    ///< In that memory, after the last step.

 private:
  std::vector<std::max_align_t> memory_;
  MPI_Datatype type_;
  int count_ = 0;
  MPI_Aint stride_ = 0;
  int steps_ = 0;
};

}  // namespace ebb::detail::mpi
