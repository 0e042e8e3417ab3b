// The look-ups of an innermost loop whose addresses all move in steps.
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "ir/compatibility.hpp"
#include "lower/look_ups.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_arrays = 32;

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

  SmallVector<LookUp, 4> run(ArrayRef<Use*> addresses) {
    last_ = addresses.empty() ? nullptr : flow_.last_iteration(loop_);
    if (!last_ || !is_known(last_) || evolution_.getUnsignedRangeMax(last_).ult(shortest_loop) ||
        !all_of(addresses, [&](Use* address) { return add(*address); }) || arrays_.size() > most_arrays)
      return {};
    SmallVector<LookUp, 4> look_ups;
    for (const Array& array : arrays_) look_ups.push_back(look_up(array));
    return look_ups;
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
    const auto motion = motion_of(*locate.getArgOperand(locate_primal));
    if (!motion || !loop_.isLoopInvariant(locate.getArgOperand(locate_present)) ||
        evolution_.getMinTrailingZeros(motion->step) < Log2_64(size))
      return false;
    const bool is_unsure =
        !flow_.dominators().dominates(cast<Instruction>(address.getUser())->getParent(), loop_.getLoopLatch());
    const auto own =
        is_never_present(locate) ? Motion{nullptr, motion->step} : motion_of(*locate.getArgOperand(locate_shadow));
    if (!own || own->step != motion->step) return false;
    for (Array& array : arrays_) {
      const auto* distance = dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(motion->start, array.primal.start));
      const std::int64_t bytes = distance ? distance->getAPInt().getSExtValue() : widest_range_gap;
      if (std::abs(bytes) >= widest_range_gap || bytes % size != 0 || array.primal.step != motion->step ||
          kind_at(*array.first) != kind_at(locate) ||
          array.first->getArgOperand(locate_present) != locate.getArgOperand(locate_present) ||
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

  LookUp look_up(const Array& array) {
    IRBuilder<> builder(loop_.getLoopPreheader()->getTerminator());
    Value* travel =
        expand(evolution_.getMulExpr(array.primal.step, evolution_.getNoopOrZeroExtend(last_, builder.getInt64Ty())));
    Value* to_begin = builder.CreateAdd(builder.CreateBinaryIntrinsic(Intrinsic::smin, travel, builder.getInt64(0)),
                                        builder.getInt64(array.low));
    Value* bytes = builder.CreateAdd(builder.CreateBinaryIntrinsic(Intrinsic::abs, travel, builder.getFalse()),
                                     builder.getInt64(array.high - array.low));
    Value* gap = builder.CreateBinaryIntrinsic(Intrinsic::abs, expand(array.primal.step), builder.getFalse());
    Value* is_dense = builder.CreateICmpULE(gap, builder.getInt64(widest_range_gap));
    if (array.is_unsure)
      is_dense = builder.CreateAnd(builder.CreateICmpULE(bytes, builder.getInt64(longest_unsure_range)), is_dense);
    return {array.addresses,
            builder.CreatePtrToInt(builder.CreatePtrAdd(expand(array.primal.start), to_begin), builder.getInt64Ty()),
            bytes,
            array.shadow ? builder.CreatePtrAdd(expand(array.shadow), to_begin)
                         : ConstantPointerNull::get(builder.getPtrTy()),
            is_dense};
  }

  Loop& loop_;
  ControlFlow& flow_;
  ScalarEvolution& evolution_;
  SCEVExpander expander_;
  SmallVector<Array, 4> arrays_;
  const SCEV* last_ = nullptr;
};

}  // namespace

SmallVector<LookUp, 4> loop_look_ups(Loop& loop, ControlFlow& flow, const Library& library) {
  return LoopLookUps(loop, flow).run(loop.isInnermost() ? windowed_addresses(loop, library) : SmallVector<Use*>());
}

}  // namespace ebb::compiler
