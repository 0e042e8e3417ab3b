// Decides how a derivative refers to a function or a variable that it shares with the rest of the program.
#pragma once

#include <llvm/IR/GlobalValue.h>

#include "linker/catalogue.hpp"

namespace ebb::compiler {

struct Binding {
  enum class Kind : std::uint8_t {
    copy,    ///< Nothing else in the program has the symbol, so the derivative has its own.
    name,    ///< The linker resolves `symbol`.
    offset,  ///< A shared library hides the symbol, so the derivative adds `offset` to that library's address.
  };

  Kind kind = Kind::name;
  std::string symbol;
  const Binary* home = nullptr;
  std::uint64_t offset = 0;
};

/// `value` is the symbol in the private module of `source`, whose file is null if the symbol has no stored definition.
Binding binding_of(const llvm::GlobalValue& value, Source source, bool is_exposed, const Catalogue& catalogue);

}  // namespace ebb::compiler
