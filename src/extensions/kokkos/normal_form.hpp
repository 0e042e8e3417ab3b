// Rewrites Kokkos's allocations, copies and atomics. The rest of Kokkos is differentiated through its headers.
//
//   %record = call @allocate_shared(%mapping, ...)     =>     %record = call @allocate_shared(%copy, ...)
//                                                             %data = call @note_allocation(%copy.data, %record.size)
//                                                             %mapping = %copy, with %data
//
// The analysis then sees a view's entries as an object of their own, apart from the record that Kokkos's library keeps.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Rewrites one call, and returns whether the call needs no further normalisation.
bool expand_kokkos(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler
