// Takes an address apart, and finds the name that the user's types have for it.
//
//   gep (gep %Particle, %p, %i), 0, 2, %k     =>     p + 48 i + 16 + 8 k     =>     p[i].velocity[k]
#pragma once

#include <llvm/IR/Instructions.h>

#include "core/spelling.hpp"

namespace ebb::compiler {

struct Term {
  const llvm::Value* index;
  std::int64_t scale;
  bool is_subscript;  ///< It indexes an array that is part of an object, and so stays inside that array.
};

struct Displacement {
  std::int64_t offset = 0;
  llvm::SmallVector<Term, 2> terms;
};

struct Location {
  const llvm::Value* base;
  Displacement bytes;
};

/// Whether an address is written out at each use, and not kept in a variable.
bool is_folded_address(const llvm::Value& value);

/// It looks through `address` itself only if that is folded, or if `is_being_defined`.
Location locate(const llvm::Value& address, const llvm::DataLayout& layout, bool is_being_defined = false);

/// A member if it has a name, and otherwise an index, in entries.
struct Step {
  std::string member;
  Displacement index;
};

struct Path {
  llvm::SmallVector<Step, 2> steps;  ///< The first indexes the pointer.
  Qualified type;
  std::int64_t rest = 0;  ///< The offset within a std::vector.
};

/// The way to the first part at that displacement that is `wanted`.
std::optional<Path> find_path(Qualified pointee, Displacement bytes, llvm::function_ref<bool(const Shape&)> wanted);

/// The same, to a scalar of this type. A pointer may also be the start or the end of a std::vector.
std::optional<Path> find_scalar(Qualified pointee, const Displacement& bytes, const llvm::Type& type);

}  // namespace ebb::compiler
