#include "extensions/cuda/exact_indices.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/lower.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr StringLiteral exact_mark = "ebb.exact";
constexpr StringLiteral outcome_marks[] = {"ebb.exact.false", "ebb.exact.true"};

void mark(const Instruction& instruction, StringRef name) {
  const_cast<Instruction&>(instruction).setMetadata(name, MDNode::get(instruction.getContext(), {}));
}

bool keeps_low_half(const Instruction& step) { return match(&step, m_And(m_Value(), m_SpecificInt(UINT32_MAX))); }

/// Returns the coordinate of a value that reads a threadIdx or a blockIdx, or the extent of one.
std::optional<unsigned> axis_of(const Value& value) {
  return coordinate_of(value) ? coordinate_of(value) : extent_of(value);
}

/// Returns whether a value is `blockIdx.x * size` or `gridDim.x * size`, or with `adds_thread` such a product plus a
/// threadIdx. These cannot wrap: the launcher checks that the number of threads fits an `int`, and for a constant size
/// it checks the limit that is set here.
bool counts_threads(const Value& value, Extents& extents, bool adds_thread = true) {
  const Value* a = nullptr;
  const Value* b = nullptr;
  std::uint64_t size = 0;
  if (adds_thread && match(&value, m_Add(m_Value(a), m_Value(b)))) {
    if (coordinate_of(*a)) std::swap(a, b);
    return coordinate_of(*b).value_or(thread_coordinates) < thread_coordinates && counts_threads(*a, extents, false);
  }
  if (match(&value, m_Shl(m_Value(a), m_ConstantInt(size)))) {
    size = size < index_bits ? std::uint64_t{1} << size : 0;
  } else if (!match(&value, m_c_Mul(m_Value(a), m_ConstantInt(size)))) {
    if (!match(&value, m_Mul(m_Value(a), m_Value(b)))) return false;
    if (axis_of(*a) < thread_coordinates) std::swap(a, b);
    const std::optional<unsigned> axis = extent_of(*b);
    return axis && axis_of(*a) == *axis + thread_coordinates;
  }
  if (axis_of(*a).value_or(0) < thread_coordinates || size == 0 || size > UINT16_MAX) return false;
  extents.limit(*axis_of(*a), (INT32_MAX - detail::largest_block) / size);
  return true;
}

/// Returns whether the ownership proof expands this instruction into its operands. ScalarEvolution also writes a
/// remainder or a mask as sums and casts, but the proof does not expand those.
bool is_looked_into(const Instruction& step, ScalarEvolution& evolution) {
  if (!evolution.isSCEVable(step.getType()) || evolution.getTypeSizeInBits(step.getType()) < index_bits) return false;
  if (isa<PHINode>(step) && step.getNumOperands() == 1) return true;
  const bool is_arithmetic =
      isa<OverflowingBinaryOperator, PossiblyDisjointInst, CastInst, GetElementPtrInst, PHINode>(step) ||
      match(&step, m_Not(m_Value())) || keeps_low_half(step) ||
      match(&step, m_AShr(m_Value(), m_SpecificInt(index_bits)));
  return is_arithmetic && isa<SCEVAddExpr, SCEVMulExpr, SCEVAddRecExpr, SCEVCastExpr>(
                              evolution.getSCEV(const_cast<Instruction*>(&step)));
}

bool may_wrap(const Instruction& step) {
  if (isa<TruncInst>(step) || keeps_low_half(step)) return true;
  return isa<OverflowingBinaryOperator>(step) && !step.hasNoSignedWrap();
}

Value* wraps(Instruction& step, IRBuilderBase& builder) {
  Value* first = step.getOperand(0);
  const auto overflows = [&](Intrinsic::ID checked) {
    return builder.CreateExtractValue(builder.CreateBinaryIntrinsic(checked, first, step.getOperand(1)), 1);
  };
  switch (step.getOpcode()) {
    case Instruction::Add:
      return overflows(Intrinsic::sadd_with_overflow);
    case Instruction::Sub:
      return overflows(Intrinsic::ssub_with_overflow);
    case Instruction::Mul:
      return overflows(Intrinsic::smul_with_overflow);
    case Instruction::Shl:
      return builder.CreateICmpNE(builder.CreateAShr(&step, step.getOperand(1)), first);
    default:  // A truncation or a mask keeps the low bits.
      return builder.CreateICmpNE(
          builder.CreateSExt(builder.CreateTrunc(&step, builder.getIntNTy(index_bits)), first->getType()), first);
  }
}

Value* misleads(ICmpInst& comparison, bool outcome, IRBuilderBase& builder) {
  Value* as_signed =
      builder.CreateICmp(comparison.getSignedPredicate(), comparison.getOperand(0), comparison.getOperand(1));
  return builder.CreateAnd(builder.CreateICmpEQ(&comparison, builder.getInt1(outcome)),
                           builder.CreateICmpNE(&comparison, as_signed));
}

}  // namespace

void assume_exact(const Value& value, ScalarEvolution& evolution, Extents& extents) {
  SmallSetVector<const Value*, 16> parts;
  parts.insert(&value);
  for (std::size_t next = 0; next < parts.size(); ++next) {
    const auto* step = dyn_cast<Instruction>(parts[next]);
    if (!step || !is_looked_into(*step, evolution) || counts_threads(*step, extents)) continue;
    assert(!step->isTerminator() && "check_assumed puts a check after each marked instruction");
    if (may_wrap(*step)) mark(*step, exact_mark);
    parts.insert(step->value_op_begin(), step->value_op_end());
  }
}

void assume_exact(const ICmpInst& comparison, bool outcome, ScalarEvolution& evolution, Extents& extents) {
  for (const Value* side : comparison.operand_values()) assume_exact(*side, evolution, extents);
  if (comparison.isUnsigned()) mark(comparison, outcome_marks[outcome ? 1 : 0]);
}

bool check_assumed(Function& linear, const Library& library) {
  bool has_checks = false;
  for (Instruction* step : to_vector(make_pointer_range(instructions(linear)))) {
    if (step->isTerminator()) continue;
    IRBuilder<> builder(step->getNextNode());
    const auto stop_if = [&](Value* is_wrong) {
      builder.CreateCall(library.support("check_index"), {is_wrong, device_place(*step, library, builder)})
          ->addParamAttr(0, Attribute::ZExt);
      has_checks = true;
    };
    if (step->hasMetadata(exact_mark)) stop_if(wraps(*step, builder));
    for (const auto [outcome, name] : enumerate(outcome_marks))
      if (step->hasMetadata(name)) stop_if(misleads(cast<ICmpInst>(*step), outcome != 0, builder));
  }
  return has_checks;
}

}  // namespace ebb::compiler
