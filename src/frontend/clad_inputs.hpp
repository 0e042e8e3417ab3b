// Reads the list of a request in Clad's style.
//
//   "x, 2, p[1:3], s.mass"   =>   {x}, {the third parameter}, {3 numbers, 8 bytes into *p}, {1 number within s}
#pragma once

#include <ebb/detail/clad/site.hpp>

#include "frontend/callable.hpp"

namespace ebb::compiler {

using detail::CladKind;

/// As detail::CladInput. Its type is that of the whole argument, or of its entries, unless the list names a part.
struct CladInput {
  clang::QualType type;
  std::size_t argument = 0;
  std::size_t offset = 0;
  std::size_t count = 1;
  std::string text;
};

/// `types` are those of the callable's parameters. `list` is null if it was left out. The result is sorted.
/// Reports what is wrong at `location`, and then gives nothing.
std::optional<std::vector<CladInput>> read_clad_inputs(const clang::Expr* list, CladKind kind, const Callable& callable,
                                                       llvm::ArrayRef<clang::QualType> types,
                                                       clang::SourceLocation location, clang::ASTContext& context);

}  // namespace ebb::compiler
