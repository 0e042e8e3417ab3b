#include "lower/windows.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <ebb/abi/windows.hpp>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "tune/order.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A shorter loop costs less with a test at each access.
constexpr unsigned shortest_loop = 16;
constexpr std::size_t most_arrays = 32;

/// No range spans a wider gap between accesses, since the shadows in the gap may be of no use.
constexpr std::int64_t widest_range_gap = 512;

/// An access that only some iterations make could lie outside its object in the others. Its range then has shadows that
/// nothing uses, so it may have only this many bytes.
constexpr std::int64_t longest_unsure_range = 1 << 16;

enum LocateOperand : std::uint8_t { present, shadow, primal, arena, plane };
enum RangeField : std::uint8_t { range_begin, range_bytes, range_window, range_shadow, range_fields };

Kind kind_at(const CallInst& locate) {
  return static_cast<Kind>(cast<ConstantInt>(locate.getArgOperand(plane))->getZExtValue());
}

bool is_never_present(const CallInst& locate) {
  return PatternMatch::match(locate.getArgOperand(present), PatternMatch::m_Zero());
}

/// Returns the address of a load, a store or an `accumulate`, if it is a `locate` that may use a window.
Use* windowed_address(Instruction& access) {
  if (!isa<LoadInst, StoreInst>(access) && operation_of(access) != Operation::accumulate) return nullptr;
  Use& address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  const bool is_windowed = operation_of(*address) == Operation::locate &&
                           fallback_of(cast<CallInst>(*address)) == Fallback::window &&
                           !PatternMatch::match(cast<CallInst>(*address).getArgOperand(present), PatternMatch::m_One());
  return is_windowed ? &address : nullptr;
}

/// Whether an instruction is a call that may look up a shadow itself.
bool may_move_shadows(const Instruction& instruction) {
  return isa<CallBase>(instruction) && operation_of(instruction) == Operation::none &&
         !isa<IntrinsicInst>(instruction) && !cast<CallBase>(instruction).doesNotAccessMemory() &&
         any_of(cast<CallBase>(instruction).args(), [](const Use& any) { return any->getType()->isPointerTy(); });
}

/// An address that starts somewhere, and moves by the same step in each iteration.
struct Motion {
  const SCEV* start;
  const SCEV* step;
};

/// The accesses of one loop that lie at constant distances from each other, and so share a range.
struct Array {
  CallInst* first;
  Motion primal;
  const SCEV* shadow;  ///< The start of the first access's own shadow, or null if it never has one.
  std::int64_t low = 0;
  std::int64_t high = 0;
  SmallVector<Use*> addresses;
  bool is_unsure = false;  ///< Not every iteration makes all these accesses.
};

class LoopLookUps {
 public:
  LoopLookUps(Loop& loop, ControlFlow& flow)
      : loop_(loop), flow_(flow), evolution_(flow.evolution()), expander_(evolution_, "ebb") {}

  /// Returns whether the loop has look-ups, and all of them can be made before it.
  bool analyse() {
    for (BasicBlock* block : loop_.blocks())
      for (Instruction& instruction : *block) {
        Use* address = windowed_address(instruction);
        if (may_move_shadows(instruction) || !isGuaranteedToTransferExecutionToSuccessor(&instruction) ||
            (address && !add(*address)))
          return false;
      }
    // A loop that may throw on its way need not have as many elements as its bound says.
    if (arrays_.empty() || arrays_.size() > most_arrays || loop_.getExitingBlock() != loop_.getLoopLatch())
      return false;
    last_ = flow_.last_iteration(loop_);
    return last_ && is_known(last_) && evolution_.getUnsignedRangeMax(last_).uge(shortest_loop);
  }

  [[nodiscard]] std::size_t size() const { return arrays_.size(); }

  void rewrite(Value& ranges, WindowLowering& windows, const Library& library) {
    IRBuilder<> builder(loop_.getLoopPreheader()->getTerminator());
    const auto field = [&](std::size_t array, RangeField which) {
      return builder.CreateConstGEP1_64(builder.getInt64Ty(), &ranges, (array * range_fields) + which);
    };
    Value* is_needed = builder.getFalse();
    Value* is_dense = builder.getTrue();
    SmallVector<std::pair<Value*, Value*>> begins;
    for (const auto [index, array] : enumerate(arrays_)) {
      Value* is_absent = builder.CreateNot(builder.CreateFreeze(array.first->getArgOperand(present)));
      const auto [begin, bytes, own_shadow] = range_of(array, builder);
      builder.CreateStore(begin, field(index, range_begin));
      builder.CreateStore(builder.CreateSelect(is_absent, bytes, builder.getInt64(0)), field(index, range_bytes));
      builder.CreateStore(builder.getInt64(windows.window_of(*array.first)), field(index, range_window));
      builder.CreateStore(own_shadow, field(index, range_shadow));
      is_needed = builder.CreateOr(is_absent, is_needed);
      Value* gap = builder.CreateBinaryIntrinsic(Intrinsic::abs, expand(array.primal.step), builder.getFalse());
      is_dense = builder.CreateAnd(builder.CreateICmpULE(gap, builder.getInt64(widest_range_gap)), is_dense);
      if (array.is_unsure)
        is_dense = builder.CreateAnd(builder.CreateICmpULE(bytes, builder.getInt64(longest_unsure_range)), is_dense);
      begins.emplace_back(begin, builder.CreateNot(is_absent));
    }
    Value* has_all =
        builder.CreateCall(library.support("find_shadows_if"),
                           {arrays_.front().first->getArgOperand(arena), &ranges, builder.getInt64(size()),
                            builder.CreateZExt(builder.CreateAnd(is_needed, is_dense), builder.getInt64Ty())});
    has_all = builder.CreateAnd(has_all, is_dense);
    for (const auto [index, array] : enumerate(arrays_))
      redirect(array, *builder.CreateOr(has_all, begins[index].second), *begins[index].first,
               *builder.CreateLoad(builder.getPtrTy(), field(index, range_shadow)));
  }

 private:
  [[nodiscard]] bool is_known(const SCEV* value) const {
    return expander_.isSafeToExpandAt(value, loop_.getLoopPreheader()->getTerminator());
  }

  Value* expand(const SCEV* value) {
    return expander_.expandCodeFor(value, value->getType(), loop_.getLoopPreheader()->getTerminator());
  }

  [[nodiscard]] std::optional<Motion> motion_of(Value& address) const {
    const SCEV* value = evolution_.getSCEV(&address);
    const auto* moving = dyn_cast<SCEVAddRecExpr>(value);
    Motion motion{value, evolution_.getZero(Type::getInt64Ty(address.getContext()))};
    if (moving && moving->getLoop() == &loop_) motion = {moving->getStart(), moving->getStepRecurrence(evolution_)};
    const auto is_fixed = [&](const SCEV* part) { return evolution_.isLoopInvariant(part, &loop_) && is_known(part); };
    return is_fixed(motion.start) && is_fixed(motion.step) ? std::optional(motion) : std::nullopt;
  }

  bool add(Use& address) {
    auto& locate = cast<CallInst>(*address);
    const std::int64_t size = stride_of(kind_at(locate));
    const auto motion = motion_of(*locate.getArgOperand(primal));
    if (!motion || !loop_.isLoopInvariant(locate.getArgOperand(present)) ||
        evolution_.getMinTrailingZeros(motion->step) < Log2_64(size))
      return false;
    const bool is_unsure =
        !flow_.dominators().dominates(cast<Instruction>(address.getUser())->getParent(), loop_.getLoopLatch());
    const auto own =
        is_never_present(locate) ? Motion{nullptr, motion->step} : motion_of(*locate.getArgOperand(shadow));
    if (!own || own->step != motion->step) return false;
    for (Array& array : arrays_) {
      const auto* distance = dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(motion->start, array.primal.start));
      const std::int64_t bytes = distance ? distance->getAPInt().getSExtValue() : widest_range_gap;
      if (std::abs(bytes) >= widest_range_gap || bytes % size != 0 || array.primal.step != motion->step ||
          kind_at(*array.first) != kind_at(locate) ||
          array.first->getArgOperand(present) != locate.getArgOperand(present) ||
          (own->start && evolution_.getMinusSCEV(own->start, array.shadow) != distance))
        continue;
      array.low = std::min(array.low, bytes);
      array.high = std::max(array.high, bytes + size);
      array.addresses.push_back(&address);
      array.is_unsure |= is_unsure;
      return true;
    }
    arrays_.push_back({&locate, *motion, own->start, 0, size, {&address}, is_unsure});
    return true;
  }

  /// Returns the lowest address, the length, and the shadow of that address if the array has its own.
  std::array<Value*, 3> range_of(const Array& array, IRBuilderBase& builder) {
    Value* travel =
        expand(evolution_.getMulExpr(array.primal.step, evolution_.getNoopOrZeroExtend(last_, builder.getInt64Ty())));
    Value* to_begin = builder.CreateAdd(builder.CreateBinaryIntrinsic(Intrinsic::smin, travel, builder.getInt64(0)),
                                        builder.getInt64(array.low));
    Value* length = builder.CreateBinaryIntrinsic(Intrinsic::abs, travel, builder.getFalse());
    return {builder.CreatePtrToInt(builder.CreatePtrAdd(expand(array.primal.start), to_begin), builder.getInt64Ty()),
            builder.CreateAdd(length, builder.getInt64(array.high - array.low)),
            array.shadow ? builder.CreatePtrAdd(expand(array.shadow), to_begin)
                         : ConstantPointerNull::get(builder.getPtrTy())};
  }

  /// shadow of address = shadow of begin + (address - begin)
  static void redirect(const Array& array, Value& is_present, Value& begin, Value& shadow_of_begin) {
    for (Use* address : array.addresses) {
      IRBuilder<> builder(cast<Instruction>(address->getUser()));
      Instruction* locate = cast<Instruction>(*address)->clone();
      Value* offset = builder.CreateSub(builder.CreatePtrToInt(locate->getOperand(primal), begin.getType()), &begin);
      locate->setOperand(present, &is_present);
      locate->setOperand(shadow, builder.CreatePtrAdd(&shadow_of_begin, offset));
      address->set(builder.Insert(locate));
    }
  }

  Loop& loop_;
  ControlFlow& flow_;
  ScalarEvolution& evolution_;
  SCEVExpander expander_;
  SmallVector<Array, 4> arrays_;
  const SCEV* last_ = nullptr;
};

bool has_windows(Function& function) { return any_of(instructions(function), windowed_address); }

void erase_unused_locates(Function& function) {
  for (Instruction& locate : make_early_inc_range(instructions(function)))
    if (operation_of(locate) == Operation::locate && locate.use_empty()) locate.eraseFromParent();
}

}  // namespace

std::size_t WindowLowering::window_of(const CallInst& locate) {
  const auto kind = static_cast<std::size_t>(kind_at(locate));
  auto& arrays = arrays_.at(kind);
  const std::size_t number =
      arrays.try_emplace(getUnderlyingObject(locate.getArgOperand(primal), 0), arrays.size()).first->second;
  return (kind * detail::windows_per_plane) + (number % detail::windows_per_plane);
}

void WindowLowering::find_shadows_before_loops(Function& function) {
  if (!has_windows(function)) return;
  ControlFlow flow(function);
  const ForwardOrder forwards(function, flow);
  AllocaInst* ranges = nullptr;
  std::size_t most = 0;
  for (Loop* loop : flow.loops().getLoopsInPreorder()) {
    LoopLookUps look_ups(*loop, flow);
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm() || !look_ups.analyse()) continue;
    Type* word = Type::getInt64Ty(function.getContext());
    if (!ranges) ranges = create_variable(function, word, "ranges");
    most = std::max(most, look_ups.size());
    ranges->setAllocatedType(ArrayType::get(word, most * range_fields));
    look_ups.rewrite(*ranges, *this, library_);
  }
  erase_unused_locates(function);
}

void WindowLowering::lower_accesses(Function& function) {
  if (!has_windows(function)) return;
  const LoopInfo loops{DominatorTree(function)};
  for (BasicBlock& block : function) {
    std::pair<const Value*, Value*> latest;
    for (Instruction& access : block) {
      if (may_move_shadows(access)) latest = {};
      Use* address = windowed_address(access);
      if (!address) continue;
      if (auto& locate = cast<CallInst>(**address); &locate != latest.first) {
        IRBuilder<> builder(&access);
        SmallVector<Value*> arguments{locate.getArgOperand(arena), locate.getArgOperand(primal),
                                      builder.getInt64(window_of(locate))};
        StringRef name = loops.getLoopFor(&block) ? "through_window" : "find_shadow";
        if (!is_never_present(locate)) {
          name = "shadow_or_window";
          arguments.insert(arguments.begin() + 1,
                           builder.CreateSelect(locate.getArgOperand(present), locate.getArgOperand(shadow),
                                                ConstantPointerNull::get(builder.getPtrTy())));
        }
        latest = {&locate, builder.CreateCall(library_.support(name), arguments)};
      }
      address->set(latest.second);
    }
  }
  erase_unused_locates(function);
}

}  // namespace ebb::compiler
