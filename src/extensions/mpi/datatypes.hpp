// Recognises MPI's predefined datatypes, which are global variables in Open MPI and integer constants in MPICH.
#pragma once

#include <llvm/IR/Value.h>

#include <optional>

#include "ir/kind.hpp"

namespace ebb::compiler {

struct Datatype {
  enum class Content : std::uint8_t { unknown, numbers, bytes, integers };

  Content content = Content::unknown;  ///< It is unknown for a derived datatype, or one that is not a constant.
  std::optional<Kind> kind;            ///< Set for a single floating-point number.
  std::int64_t word = 1;               ///< At least the size of one element, if it is bytes or integers.
  bool is_packed = false;

  static Datatype of(const llvm::Value& handle);
  static Datatype packed() { return {.content = Content::bytes, .is_packed = true}; }

  /// A *raw* datatype lists no floating-point number, although the buffer may have some.
  [[nodiscard]] bool is_raw() const { return content == Content::bytes || content == Content::integers; }
};

}  // namespace ebb::compiler
