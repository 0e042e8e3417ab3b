#include "lower/private_sums.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cassert>

#include <ebb/abi/teams.hpp>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"
#include "tune/loop_accesses.hpp"
#include "tune/order.hpp"
#include "tune/versioning.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_accesses = 256;

/// The private buffer also covers the gaps between a range's entries, and a flush scans them, so gaps must be short.
constexpr std::uint64_t widest_gap = 1024;

bool is_flush(const Instruction& instruction) { return operation_of(instruction) == Operation::flush; }
bool is_sum(const Instruction& instruction) { return operation_of(instruction) == Operation::add_shared; }
bool is_shared(const Instruction& instruction) { return is_flush(instruction) || is_sum(instruction); }

std::uint64_t size_at(const Instruction& access) {
  assert(is_shared(access) && "only a shared sum or a flush has a size");
  return is_flush(access) ? cast<ConstantInt>(access.getOperand(1))->getZExtValue()
                          : access.getOperand(1)->getType()->getPrimitiveSizeInBits() / 8;
}

CallInst* locate_of(const Instruction& access) {
  return operation_of(*access.getOperand(0)) == Operation::locate ? cast<CallInst>(access.getOperand(0)) : nullptr;
}

/// Assigns each array of a function a *place*: one of the thread's detail::SumPlace records, through which the array's
/// distance is looked up.
class Places {
 public:
  Places(Function& function, const Library& library, unsigned& next)
      : library_(library),
        next_(next),
        first_(IRBuilder<>(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
                   .CreateCall(library.support("sum_places"))) {}

  /// Returns the number of the array of a sum or a flush, which stays the same if its address is replaced.
  unsigned number_of(const Instruction& sum) {
    if (const auto known = numbers_.find(&sum); known != numbers_.end()) return known->second;
    const CallInst* locate = locate_of(sum);
    const Value* address =
        locate ? locate->getArgOperand(looks_up(*locate) ? locate_primal : locate_shadow) : sum.getOperand(0);
    const auto [entry, is_new] =
        numbers_.try_emplace(getUnderlyingObject(address, 0), next_ % detail::sum_places_per_type);
    next_ += is_new ? 1 : 0;
    const unsigned number = entry->second;
    return numbers_[&sum] = number;
  }

  Value* place_of(const Instruction& access, IRBuilderBase& builder) {
    const std::size_t index = (is_flush(access) ? detail::first_flush_place : 0) +
                              (std::size_t{2} * number_of(access)) + (size_at(access) == sizeof(float) ? 1 : 0);
    return builder.CreatePtrAdd(first_, builder.getInt64(index * sizeof(detail::SumPlace)));
  }

  Value* distance(const Instruction& sum, Value* begin, Value* end, IRBuilderBase& builder) {
    return builder.CreateCall(library_.support("sum_distance"),
                              {place_of(sum, builder), builder.CreatePtrToInt(begin, builder.getInt64Ty()),
                               builder.CreatePtrToInt(end, builder.getInt64Ty()), builder.getInt64(size_at(sum))},
                              "distance");
  }

 private:
  const Library& library_;
  unsigned& next_;
  Value* first_;
  DenseMap<const Value*, unsigned> numbers_;
};

struct Access {
  Instruction* instruction;
  const SCEV* address;
  bool is_owned = false;  ///< Set if the iteration also wrote this entry, so that no other thread adds to it.
  Value* distance = nullptr;
};

struct Plan {
  Loop* loop;
  SmallVector<Access> accesses;
  Value* is_fast =
      nullptr;  ///< This is null if the accesses are only some of the loop's, which then gets no fast copy.
};

class Planner {
 public:
  Planner(Loop& loop, ControlFlow& flow, Places& places, const Library& library)
      : plan_{&loop},
        flow_(flow),
        places_(places),
        library_(library),
        evolution_(flow.evolution()),
        expander_(evolution_, "ebb"),
        builder_(loop.getLoopPreheader()->getTerminator()),
        last_(flow.last_iteration(loop)) {}

  std::optional<Plan> run() && {
    if (!last_ || !find_accesses()) return std::nullopt;
    if (!is_complete_)
      erase_if(plan_.accesses, [](const Access& access) {
        return is_flush(*access.instruction) || windowed_address(*access.instruction);
      });
    if (plan_.accesses.empty()) return std::nullopt;
    for (Access& sum : plan_.accesses)
      sum.is_owned = is_sum(*sum.instruction) && any_of(plan_.accesses, [&](const Access& write) {
                       return is_flush(*write.instruction) && write.address == sum.address &&
                              size_at(*write.instruction) == size_at(*sum.instruction) &&
                              flow_.dominators().dominates(write.instruction, sum.instruction);
                     });
    plan_.is_fast = builder_.getTrue();
    for (Access& access : plan_.accesses)
      if (!access.is_owned) add_to_group(access);
    for (Group& group : groups_) open(group);
    for (const Group& taken : groups_)
      for (const Group& sums : groups_)
        if (!taken.distance && sums.distance) require_apart(taken, sums);
    if (!is_complete_) plan_.is_fast = nullptr;
    return std::move(plan_);
  }

 private:
  /// Accesses of one kind, with short constant offsets from the first.
  struct Group {
    SmallVector<Access*> members;
    std::int64_t below = 0;
    std::int64_t above = 0;
    Value* begin = nullptr;
    Value* end = nullptr;
    Value* distance = nullptr;  ///< This is null for a group of flushes.
  };

  /// Returns the addresses of the lowest and the highest entry that an access touches in the loop.
  std::optional<std::pair<const SCEV*, const SCEV*>> bounds(const SCEV* address) {
    if (evolution_.isLoopInvariant(address, plan_.loop)) return std::pair(address, address);
    const auto* moving = dyn_cast<SCEVAddRecExpr>(address);
    const auto* step = moving && moving->getLoop() == plan_.loop && moving->isAffine()
                           ? dyn_cast<SCEVConstant>(moving->getOperand(1))
                           : nullptr;
    if (!step || step->getAPInt().abs().ugt(widest_gap)) return std::nullopt;
    const SCEV* end = moving->evaluateAtIteration(last_, evolution_);
    return step->getAPInt().isNegative() ? std::pair(end, moving->getStart()) : std::pair(moving->getStart(), end);
  }

  /// Whether the step is a whole number of entries. Any other step would misalign the entries in the private buffer.
  bool is_whole(const SCEV* address, std::uint64_t size) {
    if (evolution_.isLoopInvariant(address, plan_.loop)) return true;
    return cast<SCEVConstant>(cast<SCEVAddRecExpr>(address)->getOperand(1))->getAPInt().abs().urem(size) == 0;
  }

  /// Returns false if the access's range cannot be computed before the loop.
  bool add_access(Instruction& access) {
    const auto is_known = [&](const SCEV* bound) {
      return expander_.isSafeToExpandAt(bound, &*builder_.GetInsertPoint());
    };
    const CallInst* locate = locate_of(access);
    if (flow_.loops().getLoopFor(access.getParent()) != plan_.loop || plan_.accesses.size() == most_accesses ||
        (is_flush(access) && !isa<ConstantInt>(access.getOperand(1))) ||
        (locate && !plan_.loop->isLoopInvariant(locate->getArgOperand(0))))
      return false;
    const SCEV* address = evolution_.getSCEV(locate ? locate->getArgOperand(1) : access.getOperand(0));
    const auto range = bounds(address);
    if (!range || !is_whole(address, size_at(access)) || !is_known(range->first) || !is_known(range->second))
      return false;
    plan_.accesses.push_back({&access, address});
    return true;
  }

  /// Returns false if the loop may synchronise, which would outdate its distances.
  bool find_accesses() {
    for (BasicBlock* block : plan_.loop->blocks())
      for (Instruction& access : *block)
        if (is_shared(access)) {
          is_complete_ &= add_access(access);
        } else if (isa<CallBase>(access) && access.mayHaveSideEffects() && operation_of(access) == Operation::none) {
          return false;
        }
    return true;
  }

  [[nodiscard]] std::optional<std::int64_t> offset_between(const Access& from, const Access& to) const {
    const auto key = [](const Instruction& access) {
      return std::tuple(is_flush(access), size_at(access),
                        locate_of(access) ? locate_of(access)->getArgOperand(0) : nullptr);
    };
    const auto* bytes = dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(to.address, from.address));
    if (!bytes || key(*from.instruction) != key(*to.instruction) || bytes->getAPInt().abs().ugt(widest_gap) ||
        bytes->getAPInt().abs().urem(size_at(*from.instruction)) != 0)
      return std::nullopt;
    return bytes->getAPInt().getSExtValue();
  }

  void add_to_group(Access& access) {
    for (Group& group : groups_)
      if (const auto offset = offset_between(*group.members.front(), access)) {
        group.below = std::min(group.below, *offset);
        group.above = std::max(group.above, *offset);
        return group.members.push_back(&access);
      }
    groups_.push_back({{&access}});
  }

  void require(Value* condition) { plan_.is_fast = builder_.CreateAnd(condition, plan_.is_fast); }

  void open(Group& group) {
    const Instruction& first = *group.members.front()->instruction;
    const auto at = [&](const SCEV* bound, std::int64_t offset) {
      return builder_.CreateFreeze(builder_.CreatePtrAdd(
          expander_.expandCodeFor(bound, bound->getType(), builder_.GetInsertPoint()), builder_.getInt64(offset)));
    };
    const auto [low, high] = *bounds(group.members.front()->address);
    group.begin = at(low, group.below);
    group.end = at(high, group.above + static_cast<std::int64_t>(size_at(first)));
    if (const CallInst* locate = locate_of(first)) {
      Value* is_present = builder_.CreateFreeze(locate->getArgOperand(0));
      group.end = builder_.CreateSelect(is_present, group.end, group.begin);
      if (any_of(group.members, [](const Access* member) { return looks_up(*locate_of(*member->instruction)); }))
        require(is_present);
    }
    if (is_flush(first)) {
      Value* bytes = builder_.CreatePtrDiff(builder_.getInt8Ty(), group.end, group.begin);
      return require(
          builder_.CreateIsNotNull(builder_.CreateCall(library_.support("settle_sums_around"), {group.begin, bytes})));
    }
    group.distance = places_.distance(first, group.begin, group.end, builder_);
    require(builder_.CreateICmpNE(group.distance, builder_.getInt64(detail::unmirrored)));
    for (Access* member : group.members) member->distance = group.distance;
  }

  /// The fast copy does not flush as it runs, so it must not take an adjoint that it adds to in the private buffer.
  void require_apart(const Group& taken, const Group& sums) {
    require(builder_.CreateOr({builder_.CreateICmpULE(taken.end, sums.begin),
                               builder_.CreateICmpULE(sums.end, taken.begin), builder_.CreateIsNull(sums.distance)}));
  }

  Plan plan_;
  ControlFlow& flow_;
  Places& places_;
  const Library& library_;
  ScalarEvolution& evolution_;
  SCEVExpander expander_;
  IRBuilder<> builder_;
  const SCEV* last_;
  SmallVector<Group> groups_;
  bool is_complete_ = plan_.loop->isInnermost();
};

void add_plainly(const Instruction& sum, Value* address, IRBuilderBase& builder) {
  emit(builder, Operation::accumulate, builder.getVoidTy(), {address, sum.getOperand(1)})
      ->copyMetadata(sum, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
}

void lower_planned(Instruction& access, Value* distance) {
  IRBuilder<> builder(&access);
  Value* address = access.getOperand(0);
  if (const CallInst* locate = locate_of(access); locate && distance) {
    Value* buffered = builder.CreatePtrAdd(locate->getArgOperand(1), distance);
    address = builder.Insert(locate->clone());
    cast<CallInst>(address)->setArgOperand(1, buffered);
  } else if (distance) {
    address = builder.CreatePtrAdd(address, distance);
  }
  if (is_sum(access)) add_plainly(access, address, builder);
  access.eraseFromParent();
}

/// Lowers a sum outside any fast loop. Unless its distance is given, it must ask for that each time.
void lower_single(Instruction& sum, Value* distance, Places& places, const Library& library) {
  IRBuilder<> builder(&sum);
  Value* address = sum.getOperand(0);
  Value* size = builder.getInt64(size_at(sum));
  Value* wide = builder.CreateFPCast(sum.getOperand(1), builder.getDoubleTy());
  if (const CallInst* locate = locate_of(sum)) {
    Instruction* present = nullptr;
    Instruction* absent = nullptr;
    SplitBlockAndInsertIfThenElse(locate->getArgOperand(0), &sum, &present, &absent);
    if (looks_up(*locate)) IRBuilder<>(absent).CreateCall(library.support("add_looked_up"), {address, wide, size});
    builder.SetInsertPoint(present);
    address = locate->getArgOperand(1);
  }
  if (!distance) distance = places.distance(sum, address, builder.CreatePtrAdd(address, size), builder);
  Instruction* buffered = nullptr;
  Instruction* unbuffered = nullptr;
  SplitBlockAndInsertIfThenElse(builder.CreateICmpNE(distance, builder.getInt64(detail::unmirrored)),
                                builder.GetInsertPoint(), &buffered, &unbuffered,
                                MDBuilder(sum.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(buffered);
  add_plainly(sum, builder.CreatePtrAdd(address, distance), builder);
  builder.SetInsertPoint(unbuffered);
  builder.CreateCall(library.support("add_unmirrored"), {address, wide, size});
  sum.eraseFromParent();
}

void lower_flush(CallInst& flush, Places& places, const Library& library) {
  if (!isa<ConstantInt>(flush.getOperand(1)) || !is_contained({sizeof(float), sizeof(double)}, size_at(flush)))
    return flush.setCalledFunction(library.support("settle_sums"));
  IRBuilder<> builder(&flush);
  builder.CreateCall(library.support("settle_entry"),
                     {places.place_of(flush, builder), flush.getOperand(0), flush.getOperand(1)});
  flush.eraseFromParent();
}

SmallVector<Plan> make_plans(Function& function, ControlFlow& flow, Places& places, const Library& library) {
  const ForwardOrder forwards(function, flow);
  SmallVector<Plan> plans;
  for (Loop* loop : flow.loops().getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm()) continue;
    if (auto plan = Planner(*loop, flow, places, library).run()) plans.push_back(std::move(*plan));
  }
  return plans;
}

}  // namespace

bool PrivateSums::lower(Function& function, WindowLowering& windows) {
  if (none_of(instructions(function), is_shared)) return false;
  library_.support("cover_sums")->setOnlyAccessesInaccessibleMemOrArgMem();
  Places places(function, library_, next_place_);
  ControlFlow flow(function);
  const SmallVector<Plan> plans = make_plans(function, flow, places, library_);
  for (Loop* loop : flow.loops()) formLCSSARecursively(*loop, flow.dominators(), &flow.loops(), nullptr);
  DenseMap<const Instruction*, Value*> distances;
  for (const Plan& plan : plans) {
    if (!plan.is_fast) {
      for (const Access& sum : plan.accesses) distances[sum.instruction] = sum.distance;
      continue;
    }
    ValueToValueMapTy copies;
    copy_loop(*plan.loop, plan.is_fast, copies, flow);
    for (const Access& access : plan.accesses)
      lower_planned(*cast<Instruction>(copies[access.instruction]), access.distance);
  }
  const auto singles = to_vector(make_pointer_range(make_filter_range(instructions(function), is_shared)));
  // A thread's windows show shadows that do not move within its region, so those may have a private buffer too.
  for (Instruction* access : singles) {
    places.number_of(*access);
    if (Use* address = windowed_address(*access))
      address->set(windows.look_up(cast<CallInst>(**address), *access, true));
  }
  for (Instruction* access : singles)
    is_sum(*access) ? lower_single(*access, distances.lookup(access), places, library_)
                    : lower_flush(*cast<CallInst>(access), places, library_);
  position_calls(function);
  return true;
}

}  // namespace ebb::compiler
