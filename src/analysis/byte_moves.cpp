#include "analysis/byte_moves.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_arithmetic = 8;

void append_byte(ByteMoves& moves, const Value* source, std::int64_t byte, bool is_exact) {
  if (!moves.empty() && moves.back().source == source && moves.back().is_exact == is_exact &&
      moves.back().from + moves.back().size == byte) {
    ++moves.back().size;
  } else {
    moves.push_back({source, byte, byte, 1, is_exact});
  }
}

/// A byte passes through `and` where the other operand is all ones, and through `or` where it is all zeros.
ByteMoves masked_bytes(const Instruction& instruction, std::int64_t size) {
  ByteMoves moves;
  const bool is_and = instruction.getOpcode() == Instruction::And;
  for (const unsigned side : {0, 1}) {
    const KnownBits other = computeKnownBits(instruction.getOperand(1 - side), instruction.getDataLayout());
    for (std::int64_t byte = 0; byte < size; ++byte) {
      const KnownBits bits = other.extractBits(8, 8 * byte);
      if (!(is_and ? bits.isZero() : bits.isAllOnes()))
        append_byte(moves, instruction.getOperand(side), byte, is_and ? bits.isAllOnes() : bits.isZero());
    }
  }
  return moves;
}

std::optional<ByteMoves> shifted_bytes(const Instruction& instruction, std::int64_t size) {
  const auto* amount = dyn_cast<ConstantInt>(instruction.getOperand(1));
  if (!amount || amount->getLimitedValue() % 8 != 0) return std::nullopt;
  const auto bytes = static_cast<std::int64_t>(amount->getLimitedValue(8 * size) / 8);
  const bool left = instruction.getOpcode() == Instruction::Shl;
  return ByteMoves{{instruction.getOperand(0), left ? 0 : bytes, left ? bytes : 0, size - bytes}};
}

std::int64_t member_offset(Type* type, ArrayRef<unsigned> indices, const DataLayout& layout) {
  Type* index_type = Type::getInt32Ty(type->getContext());
  SmallVector<Value*> path{ConstantInt::get(index_type, 0)};
  for (const unsigned index : indices) path.push_back(ConstantInt::get(index_type, index));
  return layout.getIndexedOffsetInType(type, path);
}

ByteMoves inserted_bytes(const Instruction& instruction, std::int64_t offset, std::int64_t size) {
  const Value* whole = instruction.getOperand(0);
  const std::int64_t end = offset + bytes_of(instruction.getOperand(1)->getType(), instruction.getDataLayout());
  return {{whole, 0, 0, offset}, {instruction.getOperand(1), 0, offset, end - offset}, {whole, end, end, size - end}};
}

std::optional<ByteMoves> vector_bytes(const Instruction& instruction, std::int64_t size) {
  const auto* type = dyn_cast<FixedVectorType>(instruction.getOperand(0)->getType());
  if (!type || instruction.getDataLayout().getTypeSizeInBits(type->getElementType()) % 8 != 0) return std::nullopt;
  const std::int64_t element = bytes_of(type->getElementType(), instruction.getDataLayout());
  if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
    ByteMoves moves;
    const auto count = static_cast<int>(type->getNumElements());
    for (const auto [to, from] : enumerate(shuffle->getShuffleMask()))
      if (from >= 0)
        moves.push_back({shuffle->getOperand(from / count), from % count * element,
                         static_cast<std::int64_t>(to) * element, element});
    return moves;
  }
  const auto* index = dyn_cast<ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  if (!index) return std::nullopt;
  const std::int64_t offset = index->getSExtValue() * element;
  if (isa<InsertElementInst>(instruction)) return inserted_bytes(instruction, offset, size);
  return ByteMoves{{instruction.getOperand(0), offset, 0, size}};
}

Offsets scaled(const Offsets& values, std::int64_t factor) {
  std::int64_t first = 0;
  std::int64_t period = 0;
  if (MulOverflow(values.first(), factor, first) || MulOverflow(values.period(), factor, period))
    return Offsets::multiples_of(1);
  return Offsets::at(first) + Offsets::multiples_of(std::abs(period));
}

Offsets integer_values(const Value& value, const DataLayout& layout, unsigned depth) {
  if (const auto* constant = dyn_cast<ConstantInt>(&value); constant && constant->getBitWidth() <= 64)
    return Offsets::at(constant->getSExtValue());
  const auto* instruction = dyn_cast<Instruction>(&value);
  const auto operand = [&](unsigned index) {
    return integer_values(*instruction->getOperand(index), layout, depth + 1);
  };
  switch (instruction && depth < deepest_arithmetic ? instruction->getOpcode() : 0) {
    case Instruction::Add:
      return operand(0) + operand(1);
    case Instruction::Sub:
      // The difference of two pointers is a whole number of elements.
      for (const User* user : value.users())
        if (const auto* division = dyn_cast<BinaryOperator>(user);
            division && division->getOpcode() == Instruction::SDiv && division->isExact() &&
            isa<ConstantInt>(division->getOperand(1)) && division->getParent() == instruction->getParent())
          return scaled(Offsets::multiples_of(1), cast<ConstantInt>(division->getOperand(1))->getSExtValue());
      return operand(0) - operand(1);
    case Instruction::SExt:
      return operand(0);
    case Instruction::Mul:
    case Instruction::Shl:
      if (const auto* factor = dyn_cast<ConstantInt>(instruction->getOperand(1));
          factor && factor->getBitWidth() <= 64) {
        const bool shifts = instruction->getOpcode() == Instruction::Shl;
        if (!shifts) return scaled(operand(0), factor->getSExtValue());
        if (factor->getValue().ule(32)) return scaled(operand(0), std::int64_t{1} << factor->getZExtValue());
      }
      [[fallthrough]];
    default:
      return Offsets::multiples_of(std::int64_t{1}
                                   << std::min(computeKnownBits(&value, layout).countMinTrailingZeros(), 12U));
  }
}

/// Whether an address is only dereferenced, which rules out one past the end of its array.
bool is_only_dereferenced(const Value& address) {
  return all_of(address.uses(), [](const Use& use) {
    if (const auto* member = dyn_cast<GetElementPtrInst>(use.getUser()))
      return member->getNumIndices() > 1 &&
             member->getOperand(1) == Constant::getNullValue(member->getOperand(1)->getType()) &&
             is_only_dereferenced(*member);
    return isa<LoadInst>(use.getUser()) ||
           (isa<StoreInst>(use.getUser()) && use.getOperandNo() == StoreInst::getPointerOperandIndex());
  });
}

}  // namespace

std::int64_t bytes_of(Type* type, const DataLayout& layout) {
  return type->isSized() ? static_cast<std::int64_t>(layout.getTypeStoreSize(type).getKnownMinValue()) : 0;
}

std::optional<ByteMoves> byte_moves(const Instruction& instruction) {
  const DataLayout& layout = instruction.getDataLayout();
  const std::int64_t size = bytes_of(instruction.getType(), layout);
  const bool is_whole_bytes =
      instruction.getType()->isIntegerTy() && instruction.getType()->getIntegerBitWidth() % 8 == 0;
  switch (instruction.getOpcode()) {
    case Instruction::Trunc:
    case Instruction::ZExt:
      if (instruction.getType()->isVectorTy()) return std::nullopt;
      [[fallthrough]];
    case Instruction::AddrSpaceCast:
    case Instruction::BitCast:
    case Instruction::Freeze:
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
      return ByteMoves{
          {instruction.getOperand(0), 0, 0, std::min(size, bytes_of(instruction.getOperand(0)->getType(), layout))}};
    case Instruction::And:
    case Instruction::Or:
      return is_whole_bytes ? std::optional(masked_bytes(instruction, size)) : std::nullopt;
    case Instruction::LShr:
    case Instruction::Shl:
      return is_whole_bytes ? shifted_bytes(instruction, size) : std::nullopt;
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector:
      return vector_bytes(instruction, size);
    case Instruction::ExtractValue: {
      const Value* whole = instruction.getOperand(0);
      return ByteMoves{
          {whole, member_offset(whole->getType(), cast<ExtractValueInst>(instruction).getIndices(), layout), 0, size}};
    }
    case Instruction::InsertValue:
      return inserted_bytes(
          instruction, member_offset(instruction.getType(), cast<InsertValueInst>(instruction).getIndices(), layout),
          size);
    default:
      return std::nullopt;
  }
}

Offsets integer_values(const Value& value, const DataLayout& layout) { return integer_values(value, layout, 0); }

Offsets added_offsets(const GEPOperator& address, const DataLayout& layout) {
  Offsets total;
  const Type* indexed = nullptr;
  for (auto step = gep_type_begin(address); step != gep_type_end(address); indexed = step.getIndexedType(), ++step) {
    const Value& index = *step.getOperand();
    if (StructType* record = step.getStructTypeOrNull()) {
      const auto field = cast<Constant>(index).getUniqueInteger().getZExtValue();
      total = total + Offsets::at(static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(field)));
      continue;
    }
    const auto stride = static_cast<std::int64_t>(step.getSequentialElementStride(layout).getKnownMinValue());
    // An array of one element may be the head of a longer one.
    const auto count = static_cast<std::int64_t>(indexed && indexed->isArrayTy() ? indexed->getArrayNumElements() : 0);
    if (count > 1 && !isa<Constant>(index)) {
      total = total + Offsets::range(0, (is_only_dereferenced(address) ? count - 1 : count) * stride, stride);
    } else {
      total = total + scaled(integer_values(index, layout), stride);
    }
  }
  return total;
}

}  // namespace ebb::compiler
