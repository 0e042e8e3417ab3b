#include "parallel/private_sums.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "core/functions.hpp"
#include "core/operations.hpp"
#include "tune/loop_accesses.hpp"
#include "tune/versioning.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_accesses = 64;

bool is_settle(const Instruction& instruction) { return operation_of(instruction) == Operation::settle; }

/// Forward mode's atomics are linear, and stay.
bool is_shared_sum(const Instruction& instruction) {
  return isa<AtomicRMWInst>(instruction) && instruction.hasMetadata(contended_metadata) &&
         !is_marked_linear(instruction);
}

struct Access {
  Instruction* instruction;
  CallInst* locate;  ///< Or null, if the shadow is always there.
  const SCEV* address;
  std::uint64_t size;
  bool is_owned = false;
  Value* distance = nullptr;
};

struct Plan {
  Loop* loop;
  SmallVector<Access> accesses;
  Value* is_fast = nullptr;
};

class Planner {
 public:
  Planner(Loop& loop, ControlFlow& flow, const Library& library)
      : plan_{&loop},
        flow_(flow),
        library_(library),
        evolution_(flow.evolution()),
        expander_(evolution_, "ebb"),
        builder_(loop.getLoopPreheader()->getTerminator()),
        last_(flow.last_iteration(loop)) {}

  std::optional<Plan> run() && {
    if (!last_ || !find_accesses() || plan_.accesses.empty()) return std::nullopt;
    for (Access& sum : plan_.accesses)
      sum.is_owned = is_shared_sum(*sum.instruction) && any_of(plan_.accesses, [&](const Access& write) {
                       return is_settle(*write.instruction) && write.address == sum.address && write.size == sum.size &&
                              flow_.dominators().dominates(write.instruction, sum.instruction);
                     });
    begin_sums();
    return std::move(plan_);
  }

 private:
  /// The lowest address and the highest, less the size of an entry.
  std::optional<std::pair<const SCEV*, const SCEV*>> bounds(const SCEV* address) {
    if (evolution_.isLoopInvariant(address, plan_.loop)) return std::pair(address, address);
    const auto* moving = dyn_cast<SCEVAddRecExpr>(address);
    const auto* step = moving && moving->isAffine() ? dyn_cast<SCEVConstant>(moving->getOperand(1)) : nullptr;
    if (!step) return std::nullopt;
    const SCEV* end = moving->evaluateAtIteration(last_, evolution_);
    return step->getAPInt().isNegative() ? std::pair(end, moving->getStart()) : std::pair(moving->getStart(), end);
  }

  bool find_accesses() {
    for (BasicBlock* block : plan_.loop->blocks())
      for (Instruction& instruction : *block) {
        if (!is_settle(instruction) && !is_shared_sum(instruction)) {
          const bool is_plain = !isa<CallBase>(instruction) || operation_of(instruction) != Operation::none;
          if (instruction.mayHaveSideEffects() && !is_plain) return false;
          continue;
        }
        Value* pointer = instruction.getOperand(0);
        auto* locate = is_invariant_test(*pointer, *plan_.loop) ? cast<CallInst>(pointer) : nullptr;
        const SCEV* address = evolution_.getSCEV(locate ? locate->getArgOperand(1) : pointer);
        const auto range = isa<ConstantPointerNull>(pointer) ? std::nullopt : bounds(address);
        const auto is_known = [&](const SCEV* bound) {
          return expander_.isSafeToExpandAt(bound, &*builder_.GetInsertPoint());
        };
        if (!range || !is_known(range->first) || !is_known(range->second) || plan_.accesses.size() == most_accesses)
          return false;
        plan_.accesses.push_back({&instruction, locate, address,
                                  is_settle(instruction) ? cast<ConstantInt>(instruction.getOperand(1))->getZExtValue()
                                                         : instruction.getType()->getPrimitiveSizeInBits() / 8});
      }
    return true;
  }

  /// Accesses of one kind share a range if a short constant lies between them.
  [[nodiscard]] std::optional<std::int64_t> offset_between(const Access& from, const Access& to) const {
    const auto* bytes = dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(to.address, from.address));
    const auto present = [](const Access& access) { return access.locate ? access.locate->getArgOperand(0) : nullptr; };
    const bool is_alike = is_settle(*from.instruction) == is_settle(*to.instruction) && from.size == to.size &&
                          present(from) == present(to);
    if (!bytes || !is_alike || bytes->getAPInt().abs().ugt(64) || bytes->getAPInt().srem(from.size) != 0)
      return std::nullopt;
    return bytes->getAPInt().getSExtValue();
  }

  void begin_sums() {
    struct Group {
      const Access* first;
      std::int64_t below = 0;
      std::int64_t above = 0;
    };
    SmallVector<Group> groups;
    SmallVector<std::size_t> group_of;
    Value* are_direct = builder_.getTrue();
    for (const Access& access : plan_.accesses) {
      auto* group = find_if(groups, [&](const Group& any) { return offset_between(*any.first, access).has_value(); });
      if (group == groups.end() && !access.is_owned) group = &groups.emplace_back(Group{&access});
      group_of.push_back(group - groups.begin());
      if (access.is_owned) continue;
      group->below = std::min(group->below, *offset_between(*group->first, access));
      group->above = std::max(group->above, *offset_between(*group->first, access));
      if (access.locate && !isa<PoisonValue>(access.locate->getArgOperand(2)))  // or it is looked up by address
        are_direct = builder_.CreateAnd(builder_.CreateFreeze(access.locate->getArgOperand(0)), are_direct);
    }
    // The same as detail::SumRange.
    auto* type =
        StructType::get(builder_.getPtrTy(), builder_.getPtrTy(), builder_.getInt64Ty(), builder_.getInt64Ty());
    AllocaInst* ranges =
        create_variable(*plan_.loop->getHeader()->getParent(), ArrayType::get(type, groups.size()), "ranges");
    const auto field = [&](std::size_t group, unsigned index) {
      return builder_.CreateConstGEP2_32(type, ranges, group, index);
    };
    for (const auto [index, group] : enumerate(groups)) {
      const Access& access = *group.first;
      const auto [low, high] = *bounds(access.address);
      const auto at = [&](const SCEV* bound, std::int64_t offset) {
        return builder_.CreateFreeze(builder_.CreatePtrAdd(
            expander_.expandCodeFor(bound, bound->getType(), builder_.GetInsertPoint()), builder_.getInt64(offset)));
      };
      Value* begin = at(low, group.below);
      Value* end = at(high, group.above + static_cast<std::int64_t>(access.size));
      if (access.locate)
        end = builder_.CreateSelect(builder_.CreateFreeze(access.locate->getArgOperand(0)), end, begin);
      builder_.CreateStore(begin, field(index, 0));
      builder_.CreateStore(end, field(index, 1));
      builder_.CreateStore(builder_.getInt64(is_settle(*access.instruction) ? 0 : access.size), field(index, 2));
    }
    Value* has_begun = builder_.CreateCall(library_.support("begin_sums"), {ranges, builder_.getInt64(groups.size())});
    plan_.is_fast = builder_.CreateAnd(builder_.CreateIsNotNull(has_begun), are_direct);
    for (auto [access, group] : zip_equal(plan_.accesses, group_of))
      if (is_shared_sum(*access.instruction) && !access.is_owned)
        access.distance = builder_.CreateLoad(builder_.getInt64Ty(), field(group, 3), "distance");
  }

  Plan plan_;
  ControlFlow& flow_;
  const Library& library_;
  ScalarEvolution& evolution_;
  SCEVExpander expander_;
  IRBuilder<> builder_;
  const SCEV* last_;
};

void make_private(const Access& access, ValueToValueMapTy& copies) {
  auto* copy = cast<Instruction>(copies[access.instruction]);
  if (is_shared_sum(*copy)) {
    IRBuilder<> builder(copy);
    Value* address = copy->getOperand(0);
    if (access.distance && access.locate) {
      auto* located = builder.Insert(cast<CallInst>(address)->clone());
      located->setOperand(1, IRBuilder<>(located).CreatePtrAdd(located->getOperand(1), access.distance));
      address = located;
    } else if (access.distance) {
      address = builder.CreatePtrAdd(address, access.distance);
    }
    emit(builder, Operation::accumulate, builder.getVoidTy(), {address, copy->getOperand(1)})
        ->copyMetadata(*copy, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  }
  copy->eraseFromParent();
}

/// A loop touches the same range in either order, so the analysis may take it to run forwards.
SmallVector<Plan> make_plans(Function& function, ControlFlow& flow, const Library& library) {
  SmallVector<std::pair<Instruction*, Instruction*>> orders;
  for (Instruction& order : instructions(function))
    if (const Loop* loop = flow.loops().getLoopFor(order.getParent());
        operation_of(order) == Operation::either_order && loop && loop->isInnermost()) {
      Instruction* step =
          BinaryOperator::CreateAdd(order.getOperand(0), ConstantInt::get(order.getType(), 0), "", order.getIterator());
      order.replaceAllUsesWith(step);
      orders.emplace_back(&order, step);
    }
  SmallVector<Plan> plans;
  for (Loop* loop : flow.loops().getLoopsInPreorder()) {
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm()) continue;
    if (auto plan = Planner(*loop, flow, library).run()) plans.push_back(std::move(*plan));
  }
  for (const auto& [order, step] : orders) {
    step->replaceAllUsesWith(order);
    step->eraseFromParent();
  }
  return plans;
}

}  // namespace

bool privatise_sums(Function& function, const Library& library) {
  if (none_of(instructions(function), [](const Instruction& any) { return is_settle(any) || is_shared_sum(any); }))
    return false;
  ControlFlow flow(function);
  const SmallVector<Plan> plans = make_plans(function, flow, library);
  for (Loop* loop : flow.loops()) formLCSSARecursively(*loop, flow.dominators(), &flow.loops(), nullptr);
  for (const Plan& plan : plans) {
    ValueToValueMapTy copies;
    copy_loop(*plan.loop, plan.is_fast, copies, flow);
    for (const Access& access : plan.accesses) make_private(access, copies);
  }
  for (Instruction& instruction : make_early_inc_range(instructions(function)))
    if (is_settle(instruction)) cast<CallInst>(instruction).setCalledFunction(library.support("settle_sums"));
  return !plans.empty();
}

}  // namespace ebb::compiler
