// Describes the functions of Kokkos that Ebb does not differentiate. Each `name` is a qualified C++ name.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_kokkos(llvm::StringRef name, bool is_declaration);

/// Returns whether the named function gives a new view its memory.
bool is_kokkos_allocation(llvm::StringRef name);

/// Returns whether the function's small arguments are *handles*: execution spaces or reference counts, whose addresses
/// do not matter.
bool takes_handles(llvm::StringRef name);

/// This attribute marks the allocation of a view whose entries have a constructor that Ebb would have to see.
inline constexpr llvm::StringLiteral hides_attribute = "ebb-hides";

}  // namespace ebb::compiler
