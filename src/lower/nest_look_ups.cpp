// The look-ups of a nest of loops, and of a loop that indexes global arrays in any way.
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "ir/compatibility.hpp"
#include "ir/ranges.hpp"
#include "lower/look_ups.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_nested_accesses = 96;

class NestLookUps {
 public:
  NestLookUps(Loop& loop, ControlFlow& flow)
      : loop_(loop),
        flow_(flow),
        evolution_(flow.evolution()),
        expander_(evolution_, "ebb"),
        builder_(loop.getLoopPreheader()->getTerminator()) {}

  SmallVector<LookUp, 4> run(ArrayRef<Use*> addresses) {
    if (!all_of(addresses, [&](Use* address) { return add(*address); }) || boxes_.size() > most_nested_accesses ||
        !is_long_)
      return {};
    SmallVector<LookUp, 4> look_ups;
    for (const Boxed& boxed : boxes_) look_ups.push_back(look_up(boxed));
    for (const auto& [array, whole] : arrays_)
      look_ups.push_back({whole.addresses, builder_.CreatePtrToInt(array.first, builder_.getInt64Ty()),
                          builder_.getInt64(size_of(*array.first)), ConstantPointerNull::get(builder_.getPtrTy()),
                          is_dense(builder_.getInt64(size_of(*array.first)), whole.count)});
    return look_ups;
  }

 private:
  struct Boxed {
    Use* address;
    Box box;
    const SCEV* primal;  ///< Some address, and its own shadow. They are null if the access never has one.
    const SCEV* shadow;
  };

  struct Whole {
    SmallVector<Use*> addresses;
    const SCEV* count;
  };

  static std::uint64_t size_of(const GlobalVariable& array) {
    return array.getValueType()->isSized() ? array.getDataLayout().getTypeAllocSize(array.getValueType()) : 0;
  }

  [[nodiscard]] bool is_known(const SCEV* value) const {
    return evolution_.isLoopInvariant(value, &loop_) && expander_.isSafeToExpandAt(value, &*builder_.GetInsertPoint());
  }

  Value* expand(const SCEV* value) {
    return expander_.expandCodeFor(value, value->getType(), builder_.GetInsertPoint());
  }

  /// Returns about how often an access runs, from the loops around it whose counts are known.
  const SCEV* count_of(const Instruction& access) {
    const SCEV* count = evolution_.getOne(builder_.getInt64Ty());
    for (const Loop* loop = flow_.loops().getLoopFor(access.getParent()); loop != loop_.getParentLoop();
         loop = loop->getParentLoop())
      if (const SCEV* last = flow_.last_iteration(*loop);
          last && (loop == &loop_ ? is_known(last) : isa<SCEVConstant>(last)))
        count = evolution_.getMulExpr(count, evolution_.getTripCountFromExitCount(last, count->getType(), loop));
    return count;
  }

  bool add(Use& address) {
    auto& access = cast<Instruction>(*address.getUser());
    auto& locate = cast<CallInst>(*address);
    Value& primal = *locate.getArgOperand(locate_primal);
    const SCEV* offset = evolution_.removePointerBase(evolution_.getSCEV(&primal));
    // The table keeps misaligned values apart from their neighbours.
    if (!loop_.isLoopInvariant(locate.getArgOperand(locate_present)) ||
        evolution_.getMinTrailingZeros(offset) < Log2_64(stride_of(kind_at(locate))))
      return false;
    Boxed boxed{&address, widest_box(access, primal, loop_.getParentLoop(), flow_), nullptr, nullptr};
    const bool has_box = boxed.box.place == &*builder_.GetInsertPoint() && is_known(boxed.box.count);
    const SCEV* count = has_box ? boxed.box.count : count_of(access);
    is_long_ |= evolution_.getUnsignedRangeMax(count).ugt(shortest_loop);
    if (!has_box) {
      auto* array = dyn_cast<GlobalVariable>(getUnderlyingObject(&primal, 0));
      if (!array || !is_never_present(locate) || array->isThreadLocal() || array->isDeclaration() ||
          size_of(*array) == 0)
        return false;
      Whole& whole =
          arrays_.try_emplace({array, static_cast<unsigned>(kind_at(locate))}, Whole{{}, count}).first->second;
      whole.addresses.push_back(&address);
      whole.count = evolution_.getUMaxExpr(whole.count, count);
      return true;
    }
    if (!is_never_present(locate)) {
      const SCEV* shadow = evolution_.getSCEV(locate.getArgOperand(locate_shadow));
      boxed.primal = evolution_.getPointerBase(evolution_.getSCEV(&primal));
      boxed.shadow = evolution_.getAddExpr(evolution_.getPointerBase(shadow),
                                           evolution_.getMinusSCEV(evolution_.removePointerBase(shadow), offset));
      if (!is_known(boxed.primal) || !is_known(boxed.shadow)) return false;
    }
    boxes_.push_back(std::move(boxed));
    return true;
  }

  Value* is_dense(Value* bytes, const SCEV* count) {
    Value* gaps = builder_.CreateUDiv(bytes, builder_.getInt64(widest_range_gap));
    return builder_.CreateICmpULE(gaps, builder_.CreateFreeze(expand(count)));
  }

  LookUp look_up(const Boxed& boxed) {
    const Range range = range_of(boxed.box, stride_of(kind_at(cast<CallInst>(**boxed.address))), flow_, builder_);
    Value* own_shadow = ConstantPointerNull::get(builder_.getPtrTy());
    if (boxed.shadow)
      own_shadow = builder_.CreatePtrAdd(
          expand(boxed.shadow), builder_.CreatePtrDiff(builder_.getInt8Ty(), range.begin, expand(boxed.primal)));
    Value* bytes = builder_.CreateFreeze(range.bytes);
    return {{boxed.address},
            builder_.CreatePtrToInt(range.begin, builder_.getInt64Ty()),
            bytes,
            own_shadow,
            is_dense(bytes, boxed.box.count)};
  }

  Loop& loop_;
  ControlFlow& flow_;
  ScalarEvolution& evolution_;
  SCEVExpander expander_;
  IRBuilder<> builder_;
  SmallVector<Boxed, 4> boxes_;
  MapVector<std::pair<GlobalVariable*, unsigned>, Whole> arrays_;  ///< The key is an array and a plane.
  bool is_long_ = false;
};

}  // namespace

SmallVector<LookUp, 4> nest_look_ups(Loop& loop, ControlFlow& flow, const Library& library) {
  const SmallVector<Use*> addresses = windowed_addresses(loop, library);
  return addresses.empty() ? SmallVector<LookUp, 4>() : NestLookUps(loop, flow).run(addresses);
}

}  // namespace ebb::compiler
