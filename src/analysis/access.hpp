// A load or a store, with what C++ says about the type that it moves.
#pragma once

#include <llvm/IR/Instructions.h>

#include "core/kind.hpp"

namespace ebb::compiler {

struct Access {
  explicit Access(const llvm::Instruction& load_or_store);

  /// Whether the access can be one of a value of this kind. An integer may hold a pointer.
  [[nodiscard]] bool admits(Kind kind) const {
    return kind == Kind::bits || (is_integer ? kind == Kind::pointer : !declared || *declared == kind);
  }
  [[nodiscard]] bool is_raw() const { return !is_integer && !declared; }

  const llvm::Instruction& instruction;
  std::int64_t size;
  std::optional<Kind> element;   ///< From the IR type, which for a raw access is only a carrier.
  std::optional<Kind> declared;  ///< From type-based alias metadata.
  bool is_integer = false;       ///< Likewise.
  bool is_member = false;        ///< Of a class, by the same metadata.
};

}  // namespace ebb::compiler
