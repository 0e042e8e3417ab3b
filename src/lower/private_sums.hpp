// Lowers the sums that several threads add to the same adjoints, without atomics. Each thread adds to its *private
// adjoint buffer*, which lies at a constant distance from the real adjoints. The runtime supplies that distance, which
// is zero for a range that the thread owns.
//
//   add_shared(%p, %a)        =>     %distance = call @sum_distance(%place, %p, %p + 8)
//                                    accumulate(%p + %distance, %a)
//
// The buffer is *flushed*, or added to the real adjoints, at the thread's next synchronisation point, or before the
// thread takes one of those adjoints. An innermost loop whose ranges are known beforehand gets a fast copy, which asks
// for its distances once, before it starts. Any other loop asks once for those ranges that are known.
#pragma once

#include "lower/windows.hpp"

namespace ebb::compiler {

class PrivateSums {
 public:
  explicit PrivateSums(const Library& library) : library_(library) {}

  /// Returns whether there was any `add_shared` or `flush`. The loops must be in LLVM's simplified and closed forms.
  bool lower(llvm::Function& function, WindowLowering& windows);

 private:
  const Library& library_;
  /// The count continues across functions, because a caller and its callees should not share a detail::SumPlace.
  unsigned next_place_ = 0;
};

}  // namespace ebb::compiler
