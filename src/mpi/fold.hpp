// Prepares a reduction by the user's own operation. That function can be differentiated only where Ebb calls it, so
// every rank that gets a result gathers all the operands and *folds* them: it applies the function in rank order.
#pragma once

#include <functional>

#include "mpi/collective.hpp"

namespace ebb::detail::mpi {

void register_operation(MPI_Op op, MPI_User_function* function);

/// Returns the user's function behind an operation, or null for one of MPI's own operations.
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
  Share gathering;  ///< The gather of all operands into this object's memory, which starts as zeros.
  Region result;    ///< Where the result lies in that memory after the last step.

 private:
  std::vector<std::max_align_t> memory_;
  MPI_Datatype type_;
  int count_ = 0;
  MPI_Aint stride_ = 0;
  int steps_ = 0;
};

}  // namespace ebb::detail::mpi
