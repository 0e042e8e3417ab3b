#include "prepare/squares.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cassert>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_factor = 2;

/// Returns the operands in which a step's result is linear.
iterator_range<User::value_op_iterator> factors_of(Instruction& step) {
  const bool has_one = step.getOpcode() == Instruction::FDiv || step.getOpcode() == Instruction::FNeg;
  const int count = step.getOpcode() == Instruction::FMul ? 2 : static_cast<int>(has_one);
  return {step.value_op_begin(), std::next(step.value_op_begin(), count)};
}

void add_sizes(Value* value, SmallVectorImpl<Value*>& sizes, unsigned depth) {
  if (is_size(*value)) return sizes.push_back(value);
  if (auto* step = dyn_cast<Instruction>(value); step && depth > 0)
    for (Value* factor : factors_of(*step)) add_sizes(factor, sizes, depth - 1);
}

/// Computes `value / size`, or returns null if `size` is not a factor of `value`.
Value* without(Value* value, const Value* size, IRBuilderBase& builder, unsigned depth) {
  if (value == size) return ConstantFP::get(value->getType(), 1);
  auto* step = dyn_cast<Instruction>(value);
  if (!step || depth == 0) return nullptr;
  for (const auto [index, factor] : enumerate(factors_of(*step)))
    if (Value* rest = without(factor, size, builder, depth - 1)) {
      Instruction* copy = step->clone();
      copy->setOperand(index, rest);
      return builder.Insert(copy);
    }
  return nullptr;
}

/// Returns the size that is a factor of both sides of a product, or null.
Value* squared_size(const Instruction& product) {
  const bool is_fused =
      isa<IntrinsicInst>(product) && cast<IntrinsicInst>(product).getIntrinsicID() == Intrinsic::fmuladd;
  if ((product.getOpcode() != Instruction::FMul && !is_fused) || !product.getType()->isFloatingPointTy())
    return nullptr;
  SmallVector<Value*, 2> left;
  SmallVector<Value*, 2> right;
  add_sizes(product.getOperand(0), left, deepest_factor);
  add_sizes(product.getOperand(1), right, deepest_factor);
  auto* const* size = find_if(left, [&](const Value* candidate) { return is_contained(right, candidate); });
  return size == left.end() ? nullptr : *size;
}

}  // namespace

bool is_size(const Value& value) {
  const auto* call = dyn_cast<CallBase>(&value);
  return call &&
         (is_contained({Intrinsic::fabs, Intrinsic::sqrt}, call->getIntrinsicID()) ||
          is_contained({"sqrt", "sqrtf", "sqrtl", "hypot", "hypotf", "hypotl"}, call->getCalledOperand()->getName()));
}

bool is_root(const Value& value) {
  return is_size(value) && cast<CallBase>(value).getCalledOperand()->getName().contains("sqrt");
}

Value* square_of(CallBase& size, IRBuilderBase& builder) {
  assert(is_size(size) && "only a size has a square in terms of its arguments");
  Value* first = size.getArgOperand(0);
  if (is_root(size)) return first;
  Value* square = builder.CreateFMul(first, first);
  if (size.arg_size() == 1) return square;
  return builder.CreateFAdd(square, builder.CreateFMul(size.getArgOperand(1), size.getArgOperand(1)));
}

bool is_square_of_size(const Instruction& product) { return squared_size(product) != nullptr; }

void smooth_squares(Function& function) {
  for (Instruction& product : make_early_inc_range(instructions(function))) {
    Value* size = product.use_empty() ? nullptr : squared_size(product);
    if (!size) continue;
    const auto uses = to_vector(make_pointer_range(product.uses()));
    IRBuilder<> builder(product.getNextNode());
    builder.SetCurrentDebugLocation(product.getDebugLoc());
    Value* formula = square_of(*cast<CallBase>(size), builder);
    for (const unsigned side : {0, 1})
      if (product.getOperand(side) != size)
        formula = builder.CreateFMul(formula, without(product.getOperand(side), size, builder, deepest_factor));
    if (isa<IntrinsicInst>(product)) formula = builder.CreateFAdd(formula, product.getOperand(2));
    Value* smooth = like(&product, formula, builder);
    for (Use* use : uses) use->set(smooth);
  }
}

}  // namespace ebb::compiler
