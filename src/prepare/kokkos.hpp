// Kokkos is differentiated through its headers. Only its allocations, copies and atomics need stand-ins.
//
//   %record = call @allocate_shared(%mapping, ...)     =>     %record = call @allocate_shared(%copy, ...)
//                                                             %data = call @note_allocation(%copy.data, %record.size)
//                                                             %mapping = %copy, with %data
//
// So the entries are memory of their own, and not part of the record that Kokkos's library keeps.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

/// Returns whether it has dealt with the call.
bool expand_kokkos(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler
