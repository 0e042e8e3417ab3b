#include "tune/order.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_conditions = 48;

/// Whether two accesses that move together, `bytes` apart, overlap only within one iteration or never.
bool stay_apart(const LoopAccess& a, const LoopAccess& b, std::int64_t bytes) {
  assert(a.stride && b.stride && "both strides must be constants");
  const std::int64_t period = std::abs(*a.stride);
  if (period == 0) return bytes >= a.size || -bytes >= b.size;
  const std::int64_t phase = mod(bytes, period);
  return bytes == 0 ? period >= std::max(a.size, b.size) : phase >= a.size && period - phase >= b.size;
}

}  // namespace

ForwardOrder::ForwardOrder(Function& function, ControlFlow& flow) {
  for (Instruction& order : instructions(function))
    if (const Loop* loop = flow.loops().getLoopFor(order.getParent());
        operation_of(order) == Operation::either_order && loop && loop->isInnermost()) {
      Instruction* step =
          BinaryOperator::CreateAdd(order.getOperand(0), ConstantInt::get(order.getType(), 0), "", order.getIterator());
      order.replaceAllUsesWith(step);
      orders_.emplace_back(&order, step);
    }
}

ForwardOrder::~ForwardOrder() {
  for (const auto& [order, step] : orders_) {
    step->replaceAllUsesWith(order);
    step->eraseFromParent();
  }
}

std::optional<Conditions> conditions_for_any_order(ArrayRef<LoopAccess> accesses, ScalarEvolution& evolution) {
  Conditions conditions;
  for (const auto [index, a] : enumerate(accesses))
    for (const LoopAccess& b : accesses.drop_front(index)) {
      if (!a.may_conflict(b)) continue;
      const auto* column = dyn_cast<SCEVAddRecExpr>(a.address);
      if (!a.stride && a.address == b.address && column && column->isAffine() &&
          evolution.isKnownNonZero(column->getOperand(1)))
        continue;
      if (!a.stride || !b.stride) return std::nullopt;
      if (const auto bytes = distance(a, b, evolution)) {
        if (!stay_apart(a, b, *bytes)) return std::nullopt;
      } else if (std::abs(*a.stride) <= a.size && std::abs(*b.stride) <= b.size &&
                 conditions.size() < most_conditions) {
        conditions.emplace_back(&a, &b);
      } else {
        return std::nullopt;
      }
    }
  return conditions;
}

Value* test_conditions(const Conditions& conditions, const Loop& loop, ControlFlow& flow) {
  ScalarEvolution& evolution = flow.evolution();
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  SCEVExpander expander(evolution, "ebb");
  const SCEV* last = flow.last_iteration(loop);
  const auto bound = [&](const LoopAccess& access, bool is_upper) -> Value* {
    const SCEV* address = access.address;
    if (const auto* moving = dyn_cast<SCEVAddRecExpr>(address); moving && *access.stride != 0)
      address = is_upper == (*access.stride > 0) ? moving->evaluateAtIteration(last, evolution) : moving->getStart();
    if (is_upper) address = evolution.getAddExpr(address, evolution.getConstant(builder.getInt64(access.size)));
    return expander.isSafeToExpandAt(address, &*builder.GetInsertPoint())
               ? expander.expandCodeFor(address, address->getType(), builder.GetInsertPoint())
               : nullptr;
  };
  Value* all = builder.getTrue();
  for (const auto& [a, b] : conditions) {
    if (!last) return nullptr;
    const std::array bounds{bound(*a, false), bound(*a, true), bound(*b, false), bound(*b, true)};
    if (is_contained(bounds, nullptr)) return nullptr;
    Value* is_before = builder.CreateICmpULE(bounds[1], bounds[2]);
    all = builder.CreateAnd(builder.CreateOr(is_before, builder.CreateICmpULE(bounds[3], bounds[0])), all);
  }
  return all;
}

}  // namespace ebb::compiler
