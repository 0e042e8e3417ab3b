// Describes the instructions that only rearrange bytes: casts, shifts and masks by whole bytes, shuffles, and the
// insertion or extraction of a member. The points-to analysis follows numbers and pointers through them.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instructions.h>

#include <optional>

#include "ir/offsets.hpp"

namespace ebb::compiler {

/// The result has `size` bytes at offset `to`, which come from offset `from` of `source`.
struct ByteMove {
  const llvm::Value* source;
  std::int64_t from;
  std::int64_t to;
  std::int64_t size;
  bool is_exact = true;  ///< If false, some bits of these bytes change on the way.

  /// Whether the source's bytes [begin, end) arrive unchanged.
  [[nodiscard]] bool carries(std::int64_t begin, std::int64_t end) const {
    return is_exact && from <= begin && end <= from + size;
  }
};

using ByteMoves = llvm::SmallVector<ByteMove, 2>;

/// Returns where each byte of the result comes from, or nothing if the instruction computes. Bytes that are not listed
/// are constant.
std::optional<ByteMoves> byte_moves(const llvm::Instruction& instruction);

/// Returns the number of bytes that a store of this type writes.
std::int64_t bytes_of(llvm::Type* type, const llvm::DataLayout& layout);

/// Returns the values that an integer may have, as far as its arithmetic shows.
Offsets integer_values(const llvm::Value& value, const llvm::DataLayout& layout);

/// Returns the offsets that a getelementptr may add to its base.
Offsets added_offsets(const llvm::GEPOperator& address, const llvm::DataLayout& layout);

}  // namespace ebb::compiler
