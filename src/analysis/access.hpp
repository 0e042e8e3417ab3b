// Describes a load or a store by the type that the C++ source gave it, which may differ from its type in the IR.
#pragma once

#include <llvm/IR/Instructions.h>

#include "ir/kind.hpp"

namespace ebb::compiler {

struct Access {
  explicit Access(const llvm::Instruction& load_or_store);

  /// Describes a call's access to one entry of an array of numbers.
  Access(const llvm::Instruction& call, Kind kind)
      : instruction(call), size(size_of(kind)), element(kind), declared(kind) {}

  /// Whether the access can move a value of this kind. An integer may hold a pointer.
  [[nodiscard]] bool admits(Kind kind) const {
    return kind == Kind::bits || (is_integer ? kind == Kind::pointer : !declared || *declared == kind);
  }
  /// A *raw* access has no declared type, like one that came from `memcpy`, so it may move anything.
  [[nodiscard]] bool is_raw() const { return !is_integer && !declared; }

  const llvm::Instruction& instruction;
  std::int64_t size;
  std::optional<Kind> element;   ///< The kind of the IR type. For a raw access, that type is only a carrier.
  std::optional<Kind> declared;  ///< The kind that type-based alias metadata names.
  bool is_integer = false;       ///< The metadata names a type that is neither a number nor a pointer.
  bool is_member = false;        ///< The metadata says that this integer is a member of a class.
};

}  // namespace ebb::compiler
