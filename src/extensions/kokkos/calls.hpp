// Describes the functions of Kokkos that Ebb does not differentiate. Each `name` is a qualified C++ name.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_kokkos(llvm::StringRef name, bool is_declaration);

/// Returns whether the named function gives a new view its memory.
bool is_kokkos_allocator(llvm::StringRef name);

/// Returns whether the function makes the record of an allocation. Ebb refuses that outside an allocator.
bool makes_record(llvm::StringRef name);

/// Returns whether the function's small arguments are *handles*: execution spaces or reference counts, whose addresses
/// do not matter.
bool takes_handles(llvm::StringRef name);

/// The copy of an atomic function that only counts references has this prefix on its name.
inline constexpr llvm::StringLiteral counter_prefix = "ebb.kokkos.count.";

/// This attribute marks a call that has been rewritten, so that it is not rewritten again.
inline constexpr llvm::StringLiteral expanded_attribute = "ebb-expanded";

}  // namespace ebb::compiler
