// Instructions that only rearrange bytes: casts, whole-byte shifts and masks, shuffles, aggregates.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instructions.h>

#include <optional>

#include "core/offsets.hpp"

namespace ebb::compiler {

struct ByteMove {
  const llvm::Value* source;
  std::int64_t from;
  std::int64_t to;
  std::int64_t size;
  bool is_exact = true;  ///< Otherwise some bits of these bytes change on the way.

  [[nodiscard]] bool carries(std::int64_t begin, std::int64_t end) const {
    return is_exact && from <= begin && end <= from + size;
  }
};

using ByteMoves = llvm::SmallVector<ByteMove, 2>;

/// Where each byte of the result comes from. Bytes that are not listed are constant.
std::optional<ByteMoves> byte_moves(const llvm::Instruction& instruction);

/// The bytes that a store of this type writes.
std::int64_t bytes_of(llvm::Type* type, const llvm::DataLayout& layout);

/// The values that an integer may have, as far as its arithmetic shows.
Offsets integer_values(const llvm::Value& value, const llvm::DataLayout& layout);

/// What a getelementptr may add to its base.
Offsets added_offsets(const llvm::GEPOperator& address, const llvm::DataLayout& layout);

}  // namespace ebb::compiler
