#include "tune/guards.hpp"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

/// One SIMD lane of a value. `source` follows it back through instructions that only move, widen or negate it.
struct Lane {
  Value* value;
  unsigned index;

  bool operator==(const Lane&) const = default;

  [[nodiscard]] Lane source() const {
    Value* first = nullptr;
    Value* second = nullptr;
    std::uint64_t place = 0;
    if (match(value, m_FNeg(m_Value(first))) || match(value, m_FPExt(m_Value(first))))
      return Lane{first, index}.source();
    if (match(value, m_ExtractElt(m_Value(first), m_ConstantInt(place))))
      return Lane{first, static_cast<unsigned>(place)}.source();
    if (match(value, m_InsertElt(m_Value(first), m_Value(second), m_ConstantInt(place))))
      return (place == index ? Lane{second, 0} : Lane{first, index}).source();
    const auto* shuffle = dyn_cast<ShuffleVectorInst>(value);
    if (!shuffle || shuffle->getMaskValue(index) < 0) return *this;
    const unsigned width = cast<FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
    const auto from = static_cast<unsigned>(shuffle->getMaskValue(index));
    return Lane{shuffle->getOperand(from / width), from % width}.source();
  }
};

/// Matches a factor as `condition ? kept : 0` or `condition ? 0 : kept`. Any other factor has a null condition.
struct Mask {
  Value* kept = nullptr;
  Value* condition = nullptr;
  CmpInst::Predicate test = CmpInst::FCMP_UNE;

  explicit Mask(Value* factor) {
    if (match(factor, m_Select(m_Value(condition), m_Value(kept), m_AnyZeroFP()))) return;
    test = CmpInst::FCMP_OEQ;
    if (match(factor, m_Select(m_Value(condition), m_AnyZeroFP(), m_Value(kept)))) return;
    kept = factor;
    condition = nullptr;
  }

  /// Whether the mask zeroes only the lanes in which `other` is zero.
  [[nodiscard]] bool follows(Value* other) const {
    const auto* type = dyn_cast<FixedVectorType>(other->getType());
    return condition && all_of(seq(type ? type->getNumElements() : 1), [&](unsigned index) {
             const Lane flag = Lane{condition, condition->getType()->isVectorTy() ? index : 0}.source();
             Value* tested = nullptr;
             return match(flag.value, m_SpecificFCmp(test, m_Value(tested), m_AnyZeroFP())) &&
                    Lane{tested, flag.index}.source() == Lane{other, index}.source();
           });
  }
};

}  // namespace

Value* guarded_product(Factors factors, IRBuilderBase& builder) {
  const auto masked = [&](Value* factor, Value* other) {
    if (match(factor, m_Finite()) || isa<SIToFPInst, UIToFPInst>(factor)) return factor;
    Constant* zero = ConstantFP::get(factor->getType(), 0);
    return builder.CreateSelect(builder.CreateFCmpUNE(other, zero), factor, zero);
  };
  FastMathFlags flags;
  flags.setAllowContract();
  flags.setNoSignedZeros();
  Value* first = masked(factors[0], factors[1]);
  Value* second = masked(factors[1], factors[0]);
  const IRBuilderBase::FastMathFlagGuard guard(builder);
  builder.setFastMathFlags(flags);
  return builder.CreateFMul(first, second);
}

std::optional<Factors> unguarded_factors(const Instruction& product) {
  if (product.getOpcode() != Instruction::FMul || !product.hasNoSignedZeros() || product.hasNoNaNs())
    return std::nullopt;
  Factors factors{product.getOperand(0), product.getOperand(1)};
  const Mask masks[] = {Mask(factors[0]), Mask(factors[1])};
  if (masks[0].follows(masks[1].kept) && masks[1].follows(masks[0].kept)) return Factors{masks[0].kept, masks[1].kept};
  for (const unsigned side : {0, 1})
    if (masks[side].follows(factors[1 - side])) return Factors{masks[side].kept, factors[1 - side]};
  return std::nullopt;
}

}  // namespace ebb::compiler
