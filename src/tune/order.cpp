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

/// Accesses that lie further apart get separate ranges, since another array's row may lie between them.
constexpr std::int64_t widest_family = 128;

/// Whether two accesses that move together, `bytes` apart, overlap only within one iteration or never.
bool stay_apart(const LoopAccess& a, const LoopAccess& b, std::int64_t bytes) {
  assert(a.stride && b.stride && "both strides must be constants");
  const std::int64_t period = std::abs(*a.stride);
  if (period == 0) return bytes >= a.size || -bytes >= b.size;
  const std::int64_t phase = mod(bytes, period);
  return bytes == 0 ? period >= std::max(a.size, b.size) : phase >= a.size && period - phase >= b.size;
}

/// Adds the families to `families`, and returns the index of each access's own.
SmallVector<std::size_t> sort_into_families(ArrayRef<LoopAccess> accesses, SmallVectorImpl<Family>& families,
                                            ScalarEvolution& evolution) {
  SmallVector<std::size_t> own;
  for (const LoopAccess& access : accesses) {
    const auto distance_from = [&](const Family& family) { return distance(*family.first, access, evolution); };
    Family* family = find_if(families, [&](const Family& other) {
      const auto bytes = distance_from(other);
      return bytes && std::abs(*bytes) <= widest_family;
    });
    if (family == families.end()) family = &families.emplace_back(Family{&access, 0, access.size});
    const std::int64_t bytes = distance_from(*family).value_or(0);
    family->low = std::min(family->low, bytes);
    family->high = std::max(family->high, bytes + access.size);
    own.push_back(family - families.begin());
  }
  return own;
}

/// Whether two families would meet only within one iteration, if they started at the same address.
bool move_in_step(const Family& a, const Family& b) {
  const std::int64_t stride = a.first->stride.value_or(0);
  return stride != 0 && stride == b.first->stride && a.low == 0 && b.low == 0 &&
         std::max(a.high, b.high) <= std::abs(stride);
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
  SmallVector<Family> families;
  const SmallVector<std::size_t> family_of = sort_into_families(accesses, families, evolution);
  SmallSetVector<std::pair<std::size_t, std::size_t>, 8> pairs;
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
      } else if (std::abs(*a.stride) <= a.size && std::abs(*b.stride) <= b.size) {
        pairs.insert(std::minmax(family_of[index], family_of[&b - accesses.begin()]));
      } else {
        return std::nullopt;
      }
    }
  if (pairs.size() > most_conditions) return std::nullopt;
  Conditions conditions;
  for (const auto& [a, b] : pairs) conditions.emplace_back(families[a], families[b]);
  return conditions;
}

Value* test_conditions(const Conditions& conditions, bool keeps_its_order, const Loop& loop, ControlFlow& flow) {
  ScalarEvolution& evolution = flow.evolution();
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  SCEVExpander expander(evolution, "ebb");
  const SCEV* last = flow.last_iteration(loop);
  const auto bound = [&](const Family& family, bool is_upper) -> Value* {
    const LoopAccess& access = *family.first;
    const SCEV* address = access.address;
    if (const auto* moving = dyn_cast<SCEVAddRecExpr>(address); moving && *access.stride != 0)
      address = is_upper == (*access.stride > 0) ? moving->evaluateAtIteration(last, evolution) : moving->getStart();
    address =
        evolution.getAddExpr(address, evolution.getConstant(builder.getInt64(is_upper ? family.high : family.low)));
    return expander.isSafeToExpandAt(address, &*builder.GetInsertPoint())
               ? expander.expandCodeFor(address, address->getType(), builder.GetInsertPoint())
               : nullptr;
  };
  Value* all = builder.getTrue();
  for (const auto& [a, b] : conditions) {
    if (!last) return nullptr;
    const std::array bounds{bound(a, false), bound(a, true), bound(b, false), bound(b, true)};
    if (is_contained(bounds, nullptr)) return nullptr;
    Value* holds =
        builder.CreateOr(builder.CreateICmpULE(bounds[1], bounds[2]), builder.CreateICmpULE(bounds[3], bounds[0]));
    if (keeps_its_order && move_in_step(a, b))
      holds = builder.CreateOr(holds, builder.CreateICmpEQ(bounds[0], bounds[2]));
    all = builder.CreateAnd(holds, all);
  }
  return all;
}

}  // namespace ebb::compiler
