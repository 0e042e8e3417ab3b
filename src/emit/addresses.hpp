// Splits an LLVM address into a base and a displacement in bytes, and then finds the members and indices by which the
// user's types name that place.
//
//   gep (gep %Particle, %p, %i), 0, 2, %k     =>     p + 48 i + 16 + 8 k     =>     p[i].velocity[k]
#pragma once

#include <llvm/IR/Instructions.h>

#include "ir/spelling.hpp"

namespace ebb::compiler {

/// One summand of a displacement: index * scale.
struct Term {
  const llvm::Value* index;
  std::int64_t scale;
  bool is_subscript;  ///< Set when the term indexes a member array, and so stays inside that array.
};

/// A distance in bytes or in array entries: offset + the sum of the terms.
struct Displacement {
  std::int64_t offset = 0;
  llvm::SmallVector<Term, 2> terms;
};

struct Location {
  const llvm::Value* base;
  Displacement bytes;
};

/// Returns whether the value is a `getelementptr` that is written out at each use instead of being kept in a variable.
bool is_folded_address(const llvm::Value& value);

/// Adds up a chain of folded `getelementptr`s. If `is_being_defined` is set, the chain includes `address` itself even
/// though it has a variable.
Location locate(const llvm::Value& address, const llvm::DataLayout& layout, bool is_being_defined = false);

/// A step selects a member by name. If `member` is empty, the step is a subscript, counted in array entries.
struct Step {
  std::string member;
  Displacement index;
};

/// A path leads from a pointer to a part of its pointee, as in `p[i].velocity[k]`.
struct Path {
  llvm::SmallVector<Step, 2> steps;  ///< The first step indexes the pointer itself.
  Qualified type;
  std::int64_t rest = 0;  ///< The offset in bytes inside the std::vector at which the path ends, if any.
};

/// Returns the path to the outermost part at that displacement which `wanted` accepts.
std::optional<Path> find_path(Qualified pointee, Displacement bytes, llvm::function_ref<bool(const Shape&)> wanted);

/// Returns the path to a scalar of this type. For a pointer, the path may end at a std::vector, whose first two words
/// point to the start and the end of its elements.
std::optional<Path> find_scalar(Qualified pointee, const Displacement& bytes, const llvm::Type& type);

}  // namespace ebb::compiler
