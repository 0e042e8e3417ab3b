// The kinds of data that matter to a derivative: floating-point numbers, pointers, and the bits of numbers.
#pragma once

#include <llvm/IR/DerivedTypes.h>

#include <cstdint>
#include <optional>

namespace ebb::compiler {

/// The first four kinds are numbered like the *planes* of the runtime's table of shadows, which has one for each type.
enum class Kind : std::uint8_t {
  single_precision,
  double_precision,
  extended_precision,
  pointer,
  bits,  ///< One byte that integer arithmetic made from an active number. It has no derivative.
};

inline bool is_number(Kind kind) { return kind < Kind::pointer; }

/// Returns the number of bytes that a store of this kind writes.
inline std::int64_t size_of(Kind kind) {
  constexpr std::int64_t sizes[] = {4, 8, 10, 8, 1};
  return sizes[static_cast<int>(kind)];
}

/// Returns the distance in bytes between neighbours in an array.
inline std::int64_t stride_of(Kind kind) { return kind == Kind::extended_precision ? 16 : size_of(kind); }

inline std::optional<Kind> kind_of(const llvm::Type* type) {
  if (type->isFloatTy()) return Kind::single_precision;
  if (type->isDoubleTy()) return Kind::double_precision;
  if (type->isX86_FP80Ty()) return Kind::extended_precision;
  if (type->isPointerTy()) return Kind::pointer;
  return std::nullopt;
}

inline llvm::Type* type_of(Kind kind, llvm::LLVMContext& context) {
  if (kind == Kind::single_precision) return llvm::Type::getFloatTy(context);
  if (kind == Kind::double_precision) return llvm::Type::getDoubleTy(context);
  if (kind == Kind::extended_precision) return llvm::Type::getX86_FP80Ty(context);
  return llvm::PointerType::getUnqual(context);
}

}  // namespace ebb::compiler
