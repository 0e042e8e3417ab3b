// What Ebb knows about the functions of Kokkos that it does not differentiate. Names are qualified.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_kokkos(llvm::StringRef name, bool is_declaration);

/// Whether it is the function that gives a new view its memory.
bool is_kokkos_allocation(llvm::StringRef name);

/// Whether its small arguments are execution spaces or reference counts, whose addresses do not matter.
bool takes_handles(llvm::StringRef name);

/// The functions that add a reference to a view's memory, and take one away.
inline constexpr llvm::StringLiteral retain_view = "_ZN6Kokkos4Impl22SharedAllocationRecordIvvE9incrementEPS2_";
inline constexpr llvm::StringLiteral release_view = "_ZN6Kokkos4Impl22SharedAllocationRecordIvvE9decrementEPS2_";

/// No view may outlive it.
inline constexpr llvm::StringLiteral finalize_kokkos = "_ZN6Kokkos8finalizeEv";

}  // namespace ebb::compiler
