// What is known about Ebb's own runtime, which an outer derivative meets in the code of an inner one.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

/// A support function with this prefix stands for the one without it; see ebb/detail/nested.hpp.
inline constexpr llvm::StringLiteral nested_prefix = "nested_";

std::optional<Callee> describe_nested(llvm::StringRef name);

}  // namespace ebb::compiler
