// Sends the sums that several threads make to each thread's own mirror of the adjoints.
//
//   add_shared(%p, %a)        =>     %distance = call @sum_distance(%place, %p, %p + 8)
//                                    accumulate(%p + %distance, %a)
//
// They go from there to the real ones when the thread next meets the others, or takes one of those adjoints. An
// innermost loop whose ranges are known before it gets a copy that asks just once.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

class PrivateSums {
 public:
  explicit PrivateSums(const Library& library) : library_(library) {}

  /// The loops must be in LLVM's simplified and closed form. Returns whether there was any `add_shared` or `settle`.
  bool lower(llvm::Function& function);

 private:
  const Library& library_;
  unsigned next_place_ = 0;  ///< A caller and its callees should not share one.
};

}  // namespace ebb::compiler
