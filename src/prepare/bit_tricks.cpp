#include "prepare/bit_tricks.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "prepare/builders.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_trick = 8;

Value* without_casts(Value* value) {
  while (isa<BitCastInst>(value)) value = cast<BitCastInst>(value)->getOperand(0);
  return value;
}

bool is_ieee(const Type* type) { return type->getScalarType()->isFloatTy() || type->getScalarType()->isDoubleTy(); }

unsigned significand_bits(const Type* type) { return type->getScalarType()->getFPMantissaWidth() - 1; }

Value* cast_to(Value* value, Type* type, IRBuilderBase& builder) {
  Value* source = without_casts(value);
  if (auto* constant = dyn_cast<Constant>(source))
    return ConstantFoldCastOperand(Instruction::BitCast, constant, type, builder.GetInsertBlock()->getDataLayout());
  return builder.CreateBitCast(source, type);
}

/// Returns the floating-point type that a value had before it was masked and shuffled as integers, or null.
Type* type_before(Value* value, unsigned depth = 0) {
  value = without_casts(value);
  if (isa<Constant>(value) || depth > deepest_trick) return nullptr;
  if (is_ieee(value->getType())) return value->getType()->getScalarType();
  auto* step = dyn_cast<Instruction>(value);
  if (!step || !(step->isBitwiseLogicOp() || isa<ShuffleVectorInst>(step))) return nullptr;
  Type* first = type_before(step->getOperand(0), depth + 1);
  return first ? first : type_before(step->getOperand(1), depth + 1);
}

/// Puts back the conversion to floating point that the optimiser dropped between a mask and a shuffle or a store.
void restore_type(BinaryOperator& operation) {
  Type* lane = operation.getType()->isVectorTy() && operation.isBitwiseLogicOp() ? type_before(&operation) : nullptr;
  const auto moves = [](const Use& use) {
    const User* user = use.getUser();
    return isa<ShuffleVectorInst, StoreInst, PHINode>(user) ||
           (isa<BitCastInst>(user) && any_of(user->users(), IsaPred<ShuffleVectorInst, StoreInst, PHINode>) &&
            !is_ieee(user->getType()));
  };
  const unsigned bits = operation.getType()->getPrimitiveSizeInBits();
  if (!lane || bits % lane->getScalarSizeInBits() != 0 || none_of(operation.uses(), moves)) return;
  IRBuilder<> builder(operation.getNextNode());
  builder.SetCurrentDebugLocation(operation.getDebugLoc());
  Value* numbers = builder.CreateBitCast(&operation, FixedVectorType::get(lane, bits / lane->getScalarSizeInBits()));
  operation.replaceUsesWithIf(builder.CreateBitCast(numbers, operation.getType()), moves);
}

/// Whether each lane of a constant passes a test.
bool all_lanes(Value* value, function_ref<bool(const APInt&)> test) { return match(value, m_CheckedInt(test)); }

/// Rewrites a shuffle that moves the parts of numbers together as one that moves whole numbers.
void widen(ShuffleVectorInst& shuffle) {
  IRBuilder<> builder(&shuffle);
  const auto* source = cast<FixedVectorType>(shuffle.getOperand(0)->getType());
  const unsigned narrow = source->getScalarSizeInBits();
  for (const unsigned wide : {64, 32}) {
    SmallVector<int> mask;
    if (narrow < 8 || narrow >= wide || source->getPrimitiveSizeInBits() % wide != 0 ||
        !widenShuffleMaskElts(static_cast<int>(wide / narrow), shuffle.getShuffleMask(), mask))
      continue;
    const auto is_wider = [&](const Value* value) { return value->getType()->getScalarSizeInBits() > narrow; };
    if (!is_wider(without_casts(shuffle.getOperand(0))) &&
        none_of(shuffle.users(), [&](const User* user) { return isa<BitCastInst>(user) && is_wider(user); }))
      return;
    Type* type = FixedVectorType::get(builder.getIntNTy(wide), source->getPrimitiveSizeInBits() / wide);
    Value* first = cast_to(shuffle.getOperand(0), type, builder);
    return replace(shuffle, builder.CreateBitCast(
                                builder.CreateShuffleVector(first, cast_to(shuffle.getOperand(1), type, builder), mask),
                                shuffle.getType()));
  }
}

/// A shift or a mask that drops the significand of a number leaves no derivative.
void stop_at_exponent(BinaryOperator& operation) {
  Value* number = without_casts(operation.getOperand(0));
  if (!is_ieee(number->getType()) || !isa<Constant>(operation.getOperand(1))) return;
  IRBuilder<> builder(&operation);
  const unsigned bits = significand_bits(number->getType());
  Type* integers = number->getType()->getWithNewType(builder.getIntNTy(number->getType()->getScalarSizeInBits()));
  const bool shifts = match(&operation, m_Shr(m_Value(), m_Value())) && operation.getType() == integers &&
                      all_lanes(operation.getOperand(1), [&](const APInt& amount) { return amount.uge(bits); });
  const bool masks = operation.getOpcode() == Instruction::And &&
                     all_lanes(cast_to(operation.getOperand(1), integers, builder),
                               [&](const APInt& mask) { return mask.countr_zero() >= bits; });
  if (shifts || masks) operation.setOperand(0, builder.CreateBitCast(passive(number, builder), operation.getType()));
}

/// Adding and then subtracting a power of two such as 2^52 rounds to an integer, so the sum has no derivative.
void stop_at_rounding(Instruction& sum) {
  const APFloat* magic = nullptr;
  if (!is_ieee(sum.getType()) ||
      !(match(&sum, m_c_FAdd(m_Value(), m_APFloat(magic))) ||
        match(&sum, m_Intrinsic<Intrinsic::fmuladd>(m_Value(), m_Value(), m_APFloat(magic))) ||
        match(&sum, m_Intrinsic<Intrinsic::fma>(m_Value(), m_Value(), m_APFloat(magic)))))
    return;
  const double amount = magic->convertToDouble();
  const auto takes_back = [&](const User* user) {
    return match(user, m_FSub(m_Specific(&sum), m_SpecificFP(amount))) ||
           match(user, m_c_FAdd(m_Specific(&sum), m_SpecificFP(-amount)));
  };
  if (ilogb(*magic) != static_cast<int>(significand_bits(sum.getType())) || none_of(sum.users(), takes_back)) return;
  const auto uses = to_vector(make_pointer_range(sum.uses()));
  IRBuilder<> builder(sum.getNextNode());
  builder.SetCurrentDebugLocation(sum.getDebugLoc());
  Value* rounded = passive(&sum, builder);
  for (Use* use : uses) use->set(rounded);
}

/// A *trick* is a tree of integer operations that ends in one conversion to floating point. It is recomputed on passive
/// bits, and its result gets a slope for each number that went in.
class Trick {
 public:
  explicit Trick(BitCastInst& root)
      : root_(root),
        builder_(&root),
        type_(root.getType()),
        integers_(type_->getWithNewType(builder_.getIntNTy(type_->getScalarSizeInBits()))),
        significand_(APInt::getLowBitsSet(type_->getScalarSizeInBits(), significand_bits(type_))) {}

  void lift() {
    if (!as_step(root_.getOperand(0), 0) || !is_liftable(root_.getOperand(0), 0) || !has_number_) return;
    // In a chain of vector masks, the next one starts from this one's result.
    auto& last = cast<Instruction>(*root_.getOperand(0));
    if (type_->isVectorTy()) builder_.SetInsertPoint(&last);
    const Part whole = evaluate(&last, 0);
    Value* result = builder_.CreateBitCast(whole.bits, type_);
    for (const Source& source : whole.sources)
      result = carry("masked", result, source.number, slope(source, whole.bits), builder_);
    replace(root_, result);
    if (type_->isVectorTy()) last.replaceAllUsesWith(builder_.CreateBitCast(result, last.getType()));
  }

 private:
  struct Source {
    Value* number;
    Value* bits;
    Value* is_kept;  ///< True at run time if the whole significand has come through.
    Value* is_torn;  ///< True at run time if only a part of the significand has come through.
  };

  struct Part {
    Value* bits;
    SmallVector<Source, 2> sources;
  };

  BinaryOperator* as_step(Value* value, unsigned depth) const {
    auto* step = dyn_cast<BinaryOperator>(without_casts(value));
    const bool adds = step && step->getType() == integers_ &&
                      (step->getOpcode() == Instruction::Add || step->getOpcode() == Instruction::Sub);
    return step && depth < deepest_trick && (step->isBitwiseLogicOp() || adds) ? step : nullptr;
  }

  /// A constant that keeps only a part of the significand is left for the analysis to refuse.
  bool is_liftable(Value* value, unsigned depth) {
    if (const BinaryOperator* step = as_step(value, depth))
      return is_liftable(step->getOperand(0), depth + 1) && is_liftable(step->getOperand(1), depth + 1);
    value = without_casts(value);
    if (!isa<Constant>(value)) {
      has_number_ |= type_before(value) || isa<LoadInst>(value);
      return true;
    }
    return all_lanes(
               cast_to(value, integers_, builder_),
               [&](const APInt& mask) { return !mask.intersects(significand_) || significand_.isSubsetOf(mask); }) ||
           value->getType()->isFPOrFPVectorTy() || integers_->isVectorTy();
  }

  Part evaluate(Value* value, unsigned depth) {
    const BinaryOperator* step = as_step(value, depth);
    if (!step) {
      if (isa<Constant, SExtInst>(without_casts(value))) return {cast_to(value, integers_, builder_)};
      Value* number = cast_to(value, type_, builder_);
      Value* bits = builder_.CreateBitCast(passive(number, builder_), integers_);
      Type* flags = integers_->getWithNewBitWidth(1);
      return {bits, {{number, bits, ConstantInt::getTrue(flags), ConstantInt::getFalse(flags)}}};
    }
    const std::array<Part, 2> sides{evaluate(step->getOperand(0), depth + 1), evaluate(step->getOperand(1), depth + 1)};
    Part part{builder_.CreateBinOp(step->getOpcode(), sides[0].bits, sides[1].bits)};
    for (const unsigned side : {0, 1}) {
      Value* other = builder_.CreateAnd(sides[1 - side].bits, significand_);
      Value* is_clear = builder_.CreateIsNull(other);
      Value* is_full = builder_.CreateICmpEQ(other, ConstantInt::get(integers_, significand_));
      Value* never = Constant::getNullValue(is_clear->getType());
      const bool is_and = step->getOpcode() == Instruction::And;
      Value* keeps = is_and ? is_full : is_clear;
      if (step->getOpcode() == Instruction::Sub && side == 1) keeps = never;
      Value* drops = step->getOpcode() == Instruction::Or ? is_full : never;
      Value* tears = builder_.CreateNot(builder_.CreateOr(keeps, is_and ? is_clear : drops));
      for (const Source& source : sides[side].sources)
        part.sources.push_back({source.number, source.bits, builder_.CreateAnd(source.is_kept, keeps),
                                builder_.CreateOr(source.is_torn, builder_.CreateAnd(source.is_kept, tears))});
    }
    return part;
  }

  /// Returns the signed power of two by which the significand is multiplied.
  Value* scale_of(Value* bits) {
    const APInt smallest = significand_ + 1;
    const APInt sign = APInt::getSignMask(significand_.getBitWidth());
    Value* exponent = builder_.CreateAnd(bits, ~(significand_ | sign));
    exponent = builder_.CreateBinaryIntrinsic(Intrinsic::umax, exponent, ConstantInt::get(integers_, smallest));
    exponent = builder_.CreateBinaryIntrinsic(Intrinsic::umin, exponent,
                                              ConstantInt::get(integers_, sign - smallest - smallest));
    return builder_.CreateBitCast(builder_.CreateOr(exponent, builder_.CreateAnd(bits, sign)), type_);
  }

  Value* slope(const Source& source, Value* result) {
    // A source that is all zeros or all ones is itself the mask.
    Value* is_mask = builder_.CreateICmpULT(builder_.CreateAdd(source.bits, ConstantInt::get(integers_, 1)),
                                            ConstantInt::get(integers_, 2));
    Value* fails = builder_.CreateAnd(source.is_torn, builder_.CreateNot(is_mask));
    Value* otherwise = builder_.CreateSelect(fails, ConstantFP::getNaN(type_), ConstantFP::get(type_, 0));
    Value* scale = scale_of(result);
    return builder_.CreateSelect(source.is_kept, builder_.CreateFDiv(scale, scale_of(source.bits)), otherwise);
  }

  BitCastInst& root_;
  IRBuilder<> builder_;
  Type* type_;
  Type* integers_;
  APInt significand_;
  bool has_number_ = false;
};

template <class Kind>
SmallVector<Kind*> all_in(Function& function) {
  SmallVector<Kind*> found;
  for (Instruction& instruction : instructions(function))
    if (auto* wanted = dyn_cast<Kind>(&instruction)) found.push_back(wanted);
  return found;
}

}  // namespace

void lift_bit_tricks(Function& function) {
  for (ShuffleVectorInst* shuffle : all_in<ShuffleVectorInst>(function)) widen(*shuffle);
  for (Instruction* instruction : all_in<Instruction>(function)) stop_at_rounding(*instruction);
  for (BinaryOperator* operation : all_in<BinaryOperator>(function)) stop_at_exponent(*operation);
  for (BitCastInst* cast : all_in<BitCastInst>(function)) {
    if (Value* source = without_casts(cast); source != cast->getOperand(0)) cast->setOperand(0, source);
  }
  for (BinaryOperator* operation : all_in<BinaryOperator>(function)) restore_type(*operation);
  for (BitCastInst* cast : all_in<BitCastInst>(function))
    if (is_ieee(cast->getType()) && !cast->use_empty()) Trick(*cast).lift();
}

}  // namespace ebb::compiler
