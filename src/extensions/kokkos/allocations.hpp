// Shows the analysis the entries of a new view as an object of their own, apart from the record that Kokkos keeps.
//
// The *allocator* is the function of Kokkos that makes the record and constructs the entries. It is not differentiated.
// Until Kokkos 4.6, it also fills in the view's mapping:
//
//   %record = call @allocate_shared(%mapping, ...)     =>     %record = call @allocate_shared(%copy, ...)
//                                                             %data = call @note_allocation(%copy.data, %record.size)
//                                                             %mapping = %copy, with %data
//
// A view that is built on mdspan passes the record to the constructor of its data handle, which asks for the entries:
//
//   %data = call @data(%record)                        =>     %entries = call @data(%record)
//                                                             %data = call @note_allocation(%entries, %record.size)
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Rewrites a call that has a part in the allocation of a view. Returns whether the call has one.
bool expand_allocation(llvm::CallBase& call, const Demangled& callee, const Library& library);

/// Returns the error for a call that allocates a view in a way that has no derivative.
std::optional<Advice> allocation_fault(const llvm::CallBase& call);

}  // namespace ebb::compiler
