// What Ebb knows about the functions of Kokkos that it does not differentiate. Names are qualified.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_kokkos(llvm::StringRef name, bool is_declaration);

/// Whether it is the function that gives a new view its memory.
bool is_kokkos_allocation(llvm::StringRef name);

}  // namespace ebb::compiler
