// Parses the list of inputs of a request in Clad's style, and locates each input by its argument, offset and count.
//
//   "x, 2, p[1:3], s.mass"   =>   {x}, {the third parameter}, {3 numbers, 8 bytes into *p}, {1 number within s}
#pragma once

#include <ebb/detail/clad/site.hpp>

#include "frontend/callable.hpp"

namespace ebb::compiler {

using detail::CladKind;

/// Corresponds to detail::CladInput. `type` is that of the whole argument or of its entries, unless the list names a
/// part.
struct CladInput {
  clang::QualType type;
  std::size_t argument = 0;
  std::size_t offset = 0;
  std::size_t count = 1;
  std::string text;
  bool is_part = false;
  std::size_t pointer = detail::not_indirect;
};

/// Returns the inputs, sorted by argument and offset. `types` are the callable's parameter types, and `list` is null if
/// the request has none. If the list is invalid, it reports an error at `location` and returns nothing.
std::optional<std::vector<CladInput>> read_clad_inputs(const clang::Expr* list, CladKind kind, const Callable& callable,
                                                       llvm::ArrayRef<clang::QualType> types,
                                                       clang::SourceLocation location, clang::ASTContext& context);

}  // namespace ebb::compiler
