// What is known about Ebb's own runtime, which an outer derivative meets in the code of an inner one.
#pragma once

#include "model/callee.hpp"

namespace ebb::compiler {

/// A support function with this prefix stands for the one without it; see ebb/detail/generated/nested.hpp.
inline constexpr llvm::StringLiteral nested_prefix = "nested_";

std::optional<Callee> describe_own_runtime(llvm::StringRef name);

}  // namespace ebb::compiler
