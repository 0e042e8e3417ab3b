#include "forward/overlaps.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/ranges.hpp"

using namespace llvm;
using ebb::detail::Touch;

namespace ebb::compiler {
namespace {

/// With more announcements than this, keeping every range until the end costs more than announcing it at once.
constexpr std::size_t most_compared = 24;

/// A site is one access, or a run of accesses at constant distances from each other with no gap between them.
struct Site {
  OutsideAccess access;
  Instruction* at;
  Value* address;
  Value* base;
  std::int64_t shift = 0;  ///< The offset of the lowest byte from `address`.
  std::int64_t size = 0;   ///< The size in bytes, or zero if that is not a constant.

  [[nodiscard]] bool writes() const { return access.touch != Touch::read; }

  /// Such an announcement must not pass a call, which may synchronise the ranks.
  [[nodiscard]] bool is_for_window() const { return access.touch >= Touch::window_read; }
};

/// The arguments of support::touch that vary.
enum Operand : std::uint8_t { range_begin, range_end, range_stride, range_width, shadow_distance, operand_count };
using Operands = std::array<Value*, operand_count>;

struct Announcement {
  const Site* site;
  SmallVector<CallInst*, 1> calls;  ///< An announcement that follows a loop has a call at each exit.
};

class Announcer {
 public:
  Announcer(LinearFunction& linear, const OutsideAccesses& all, const Activity& activity,
            const Counterparts& counterparts)
      : linear_(linear),
        all_(all),
        activity_(activity),
        flow_(activity.flow()),
        counterparts_(counterparts),
        control_(*linear.function),
        evolution_(control_.evolution()),
        builder_(linear.function->getContext()) {}

  void run() {
    if (const auto* own = all_.find(linear_.original); own != all_.end()) collect(own->second);
    find_open_loops();
    // Announcements at a loop's exit go to the top of that block, and there the stores must come first.
    for (const bool writes : {false, true})
      for (const Site& site : sites_)
        if (site.writes() == writes) announce(site);
    if (linear_.original == flow_.request().thunk && !control_.blocks().empty()) finish_thunk();
    PromoteMemToReg(variables_, control_.dominators());
  }

 private:
  [[nodiscard]] Loop* loop_of(const Value* value) {
    const auto* instruction = dyn_cast<Instruction>(value);
    return instruction ? control_.loops().getLoopFor(instruction->getParent()) : nullptr;
  }

  void collect(ArrayRef<OutsideAccess> accesses) {
    for (const Argument& parameter : linear_.original->args()) originals_[counterparts_.primal(parameter)] = &parameter;
    for (const Instruction* instruction : flow_.body(*linear_.original))
      if (instruction->getType()->isPointerTy()) originals_[counterparts_.primal(*instruction)] = instruction;
    MapVector<std::tuple<const BasicBlock*, Value*, unsigned, std::int64_t>, std::vector<Site>> alike;
    for (const OutsideAccess& access : accesses) {
      auto* at = cast<Instruction>(counterparts_.primal(*access.instruction));
      Value* address = counterparts_.primal(*access.address);
      if (!control_.returns(at->getParent())) continue;
      const auto* base = dyn_cast<SCEVUnknown>(evolution_.getPointerBase(evolution_.getSCEV(address)));
      Site site{access, at, address, base ? base->getValue() : address};
      if (access.is_within_origin && loop_of(site.base)) continue;
      if (access.touch == Touch::birth || isa<CallBase>(at)) {
        sites_.push_back(site);
        continue;
      }
      Type* type = isa<AtomicRMWInst>(at) ? at->getType() : getLoadStoreType(at);
      site.size = static_cast<std::int64_t>(at->getDataLayout().getTypeStoreSize(type).getFixedValue());
      if (site.is_for_window()) {
        sites_.push_back(site);
        continue;
      }
      alike[{at->getParent(), site.base, (2 * static_cast<unsigned>(access.touch)) + (access.has_shadow ? 1 : 0),
             static_cast<std::int64_t>(access.otherwise)}]
          .push_back(site);
    }
    for (const auto& entry : alike) merge(entry.second);
    const auto is_alone = [&](const Site& site) { return site.base == sites_.front().base; };
    must_announce_ = any_of(sites_, [](const Site& site) { return site.access.touch >= Touch::private_write; });
    if (!must_announce_ && all_.size() == 1 && all_of(sites_, is_alone) && !sites_.empty() &&
        !loop_of(sites_.front().base) && linear_.original == flow_.request().thunk)
      sites_.clear();
  }

  /// Splits an address into a variable part and a constant offset.
  std::pair<const SCEV*, std::int64_t> split(const SCEV* address) {
    const SCEV* start = address;
    while (const auto* moving = dyn_cast<SCEVAddRecExpr>(start)) start = moving->getStart();
    const auto* sum = dyn_cast<SCEVAddExpr>(start);
    const auto* constant = sum ? dyn_cast<SCEVConstant>(sum->getOperand(0)) : nullptr;
    if (!constant) return {address, 0};
    return {evolution_.getMinusSCEV(address, constant), constant->getAPInt().getSExtValue()};
  }

  /// A run of stores is announced at the first of them, and a run of loads at the last.
  void merge(ArrayRef<Site> alike) {
    MapVector<const SCEV*, SmallVector<std::pair<std::int64_t, const Site*>>> families;
    for (const Site& site : alike) {
      const auto [rest, offset] = split(evolution_.getSCEV(site.address));
      families[rest].emplace_back(offset, &site);
    }
    for (auto& members : make_second_range(families)) {
      sort(members, less_first());
      for (const auto* next = members.begin(); next != members.end();) {
        const std::int64_t low = next->first;
        std::int64_t high = low;
        auto chosen = *next;
        for (; next != members.end() && next->first <= high; ++next) {
          high = std::max(high, next->first + next->second->size);
          if (next->second->at->comesBefore(chosen.second->at) == next->second->writes()) chosen = *next;
        }
        Site& run = sites_.emplace_back(*chosen.second);
        run.shift = low - chosen.first;
        run.size = high - low;
      }
    }
  }

  [[nodiscard]] bool has_other_announcers() const {
    return all_.size() > (all_.contains(flow_.request().thunk) ? 1 : 0);
  }

  [[nodiscard]] bool calls_announcer(const Instruction& instruction) const {
    const auto* call = dyn_cast<CallBase>(&instruction);
    return call && has_other_announcers() && flow_.library().role(*call) == Role::body &&
           activity_.is_active(*call->getCalledFunction());
  }

  /// Finds the *open* loops: those in which some announcement, perhaps a callee's, must stay.
  void find_open_loops() {
    const auto open = [&](const Loop* loop) {
      while (loop && open_.insert(loop).second) loop = loop->getParentLoop();
    };
    for (const BasicBlock& block : *linear_.original)
      if (any_of(block, [&](const Instruction& instruction) { return calls_announcer(instruction); }))
        open(control_.loops().getLoopFor(cast<BasicBlock>(counterparts_.primal(block))));
    for (const Site& site : sites_) {
      Loop* loop = loop_of(site.at);
      while (loop && site.access.touch != Touch::birth && can_leave(site, *loop)) loop = loop->getParentLoop();
      open(loop);
    }
  }

  /// Whether a pointer is the same in each iteration, although it may be loaded again in each.
  [[nodiscard]] bool is_steady(const Value* value, const Loop& loop) const {
    if (loop.isLoopInvariant(value)) return true;
    if (const auto* address = dyn_cast<GetElementPtrInst>(value))
      return all_of(address->operand_values(), [&](const Value* operand) { return is_steady(operand, loop); });
    const auto* load = dyn_cast_or_null<LoadInst>(originals_.lookup(value));
    const auto is_kept = [&](const Target& target) {
      const Object& holder = flow_.memory()[target.object];
      return holder.home == Home::external && !holder.received_pointer && !holder.is_volatile;
    };
    return load && all_of(flow_.targets(*load->getPointerOperand()), is_kept) &&
           is_steady(cast<LoadInst>(value)->getPointerOperand(), loop);
  }

  [[nodiscard]] bool can_leave(const Site& site, const Loop& loop) const {
    return loop.isLoopSimplifyForm() && is_steady(site.base, loop) && !(site.is_for_window() && may_communicate(loop));
  }

  [[nodiscard]] bool may_communicate(const Loop& loop) const {
    return any_of(flow_.body(*linear_.original), [&](const Instruction* instruction) {
      const auto* call = dyn_cast<CallBase>(instruction);
      return call && !call->getIntrinsicID() && flow_.library().role(*call) != Role::elemental &&
             loop.contains(cast<BasicBlock>(counterparts_.primal(*call->getParent())));
    });
  }

  Value* integer(Value* pointer) { return builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()); }

  Value* distance_of(const Site& site) {
    Value* otherwise = builder_.getInt64(static_cast<std::int64_t>(site.access.otherwise));
    const Value* original = originals_.lookup(site.base);
    if (!site.access.has_shadow || !original) return otherwise;
    const Shadow shadow = counterparts_.shadow(*original);
    Value* stretched = builder_.CreateMul(integer(site.base), builder_.getInt64(flow_.request().width));
    return builder_.CreateSelect(shadow.present, builder_.CreateSub(integer(shadow.value), stretched), otherwise);
  }

  CallInst* call_touch(const Site& site, const Operands& operands) {
    Constant*& place = places_[flow_.place_of(*site.access.instruction)];
    if (!place) place = builder_.CreateGlobalString(flow_.place_of(*site.access.instruction));
    SmallVector<Value*> arguments(operands.begin(), operands.end());
    // The pointers of one argument are compared with each other only in code that runs once.
    const bool is_sole =
        !site.access.follows_others && (loop_of(site.base) || linear_.original != flow_.request().thunk);
    arguments.append(
        {builder_.getInt32(static_cast<std::uint32_t>(site.access.touch) | (is_sole ? detail::is_sole_writer : 0)),
         place});
    CallInst* call = builder_.CreateCall(flow_.library().support("touch"), arguments);
    call->setOnlyAccessesInaccessibleMemory();
    return call;
  }

  void announce_birth(const Site& site) {
    const auto announce_at = [&](Instruction& place) {
      builder_.SetInsertPoint(&place);
      Value* bytes = nullptr;
      if (auto* variable = dyn_cast<AllocaInst>(site.at)) {
        bytes = builder_.CreateMul(
            builder_.CreateZExtOrTrunc(variable->getArraySize(), builder_.getInt64Ty()),
            builder_.getInt64(site.at->getDataLayout().getTypeAllocSize(variable->getAllocatedType())));
      } else {
        const Callee allocator = flow_.library().describe(cast<CallBase>(*site.access.instruction));
        bytes = site.at->getOperand(allocator.size_argument);
        if (allocator.is_calloc()) bytes = builder_.CreateMul(bytes, site.at->getOperand(1));
      }
      Value* zero = builder_.getInt64(0);
      call_touch(site, {integer(site.at), builder_.CreateAdd(integer(site.at), bytes), zero, zero, zero});
    };
    SmallVector<Instruction*> starts;
    for (User* user : site.at->users())
      if (auto* marker = dyn_cast<IntrinsicInst>(user); marker && marker->getIntrinsicID() == Intrinsic::lifetime_start)
        starts.push_back(marker);
    if (starts.empty()) starts.push_back(&**site.at->getInsertionPointAfterDef());
    for (Instruction* start : starts) announce_at(*start);
    must_announce_ = true;
  }

  /// Fills in the stride and the width of a lifted range, if the gaps that the access leaves repeat with one stride.
  void find_stride(const Site& site, Operands& operands) {
    SmallVector<const SCEVAddRecExpr*> moves;
    Instruction* place = &*builder_.GetInsertPoint();
    const SCEV* rest = evolution_.getSCEV(site.address);
    for (; isa<SCEVAddRecExpr>(rest) && !cast<SCEVAddRecExpr>(rest)->getLoop()->contains(place);
         rest = moves.back()->getStart())
      moves.push_back(cast<SCEVAddRecExpr>(rest));
    if (moves.empty() || moves.size() > 2) return;
    Type* type = builder_.getInt64Ty();
    const SCEV* width = evolution_.getConstant(type, site.size);
    const SCEV* stride = moves.back()->getStepRecurrence(evolution_);
    if (moves.size() == 2) {
      const SCEV* last = control_.last_iteration(*moves.front()->getLoop());
      const SCEV* step = evolution_.getAbsExpr(moves.front()->getStepRecurrence(evolution_), false);
      if (!last) return;
      width = evolution_.getAddExpr(width, evolution_.getMulExpr(step, evolution_.getNoopOrZeroExtend(last, type)));
    }
    SCEVExpander expander(evolution_, "ebb");
    if (!expander.isSafeToExpandAt(width, place) || !expander.isSafeToExpandAt(stride, place)) return;
    operands[range_stride] = expander.expandCodeFor(stride, type, place);
    operands[range_width] = expander.expandCodeFor(width, type, place);
  }

  /// Computes the range of a site as far out of its loops as possible, and leaves the builder at that place.
  Operands lifted(const Site& site) {
    Loop* limit = loop_of(site.at);
    while (limit && can_leave(site, *limit)) limit = limit->getParentLoop();
    builder_.SetInsertPoint(site.at);
    Value* zero = builder_.getInt64(0);
    if (!isa<LoadInst, StoreInst>(site.at)) {
      Value* begin = builder_.CreateAdd(integer(site.address), builder_.getInt64(site.shift));
      Value* bytes = site.size != 0
                         ? builder_.getInt64(site.size)
                         : builder_.CreateZExtOrTrunc(counterparts_.primal(*site.access.bytes), builder_.getInt64Ty());
      return {begin, builder_.CreateAdd(begin, bytes), zero, zero};
    }
    const Range range = hoisted_range(*site.at, limit, control_, builder_);
    const std::uint64_t own = site.at->getDataLayout().getTypeStoreSize(getLoadStoreType(site.at));
    Value* bytes = builder_.CreateSelect(builder_.CreateIsNull(range.bytes), zero,
                                         builder_.CreateAdd(range.bytes, builder_.getInt64(site.size - own)));
    Value* begin = builder_.CreateAdd(integer(range.begin), builder_.getInt64(site.shift));
    Operands operands{begin, builder_.CreateAdd(begin, bytes), zero, zero};
    if (&*builder_.GetInsertPoint() != site.at) find_stride(site, operands);
    return operands;
  }

  AllocaInst* variable(std::uint64_t initial, Instruction& start) {
    IRBuilder<> entry(&*linear_.function->getEntryBlock().begin());
    AllocaInst* made = variables_.emplace_back(entry.CreateAlloca(entry.getInt64Ty(), nullptr, "extent"));
    IRBuilder<>(&start).CreateStore(entry.getInt64(initial), made);
    return made;
  }

  Value* read(AllocaInst* variable) { return builder_.CreateLoad(builder_.getInt64Ty(), variable); }

  void extend(AllocaInst* low, AllocaInst* high, Value* first, Value* last) {
    builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umin, read(low), first), low);
    builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umax, read(high), last), high);
  }

  /// An empty range must not move the ends of a hull.
  std::pair<Value*, Value*> ends_of(const Operands& operands) {
    Value* is_empty = builder_.CreateICmpEQ(operands[range_begin], operands[range_end]);
    return {builder_.CreateSelect(is_empty, builder_.getInt64(~0ULL), operands[range_begin]),
            builder_.CreateSelect(is_empty, builder_.getInt64(0), operands[range_end])};
  }

  /// Tracks the hull of a site over a loop. Returns a function that emits the code to read the hull after the loop.
  std::function<Operands()> accumulate(const Site& site, const Operands& operands, const Loop& loop) {
    assert(loop.getLoopPreheader() && "an announcement leaves only loops in simplified form");
    Instruction& start = *loop.getLoopPreheader()->getTerminator();
    AllocaInst* low = variable(~0ULL, start);
    AllocaInst* high = variable(0, start);
    if (site.size != 0 && &*builder_.GetInsertPoint() == site.at) {
      extend(low, high, integer(site.address), integer(site.address));
      const SCEV* offset = split(evolution_.removePointerBase(evolution_.getSCEV(site.address))).first;
      const std::uint64_t stride = evolution_.getConstantMultiple(offset).getLimitedValue(1U << 30);
      return [this, &site, low, high, stride]() -> Operands {
        Value* is_empty = builder_.CreateIsNull(read(high));
        const auto moved = [&](AllocaInst* end, std::int64_t by) {
          return builder_.CreateSelect(is_empty, builder_.getInt64(0),
                                       builder_.CreateAdd(read(end), builder_.getInt64(by)));
        };
        return {moved(low, site.shift), moved(high, site.shift + site.size), builder_.getInt64(stride),
                builder_.getInt64(site.size)};
      };
    }
    const auto [first, last] = ends_of(operands);
    extend(low, high, first, last);
    return [this, low, high]() -> Operands {
      return {builder_.CreateBinaryIntrinsic(Intrinsic::umin, read(low), read(high)), read(high), builder_.getInt64(0),
              builder_.getInt64(0)};
    };
  }

  void announce(const Site& site) {
    builder_.SetCurrentDebugLocation(site.at->getDebugLoc());
    if (site.access.touch == Touch::birth) return announce_birth(site);
    const Operands operands = lifted(site);
    Instruction* place = &*builder_.GetInsertPoint();
    std::function<Operands()> result = [operands] { return operands; };
    // If the announcement is to be made after a loop, `left` is the outermost loop that it moves out of.
    const Loop* left = nullptr;
    for (Loop* loop = loop_of(place); loop && can_leave(site, *loop) && !(site.writes() && open_.contains(loop));
         loop = loop->getParentLoop())
      left = loop;
    AllocaInst* distance = nullptr;
    if (left) {
      result = accumulate(site, operands, *left);
      if (!left->isLoopInvariant(site.base)) {
        distance = variable(0, *left->getLoopPreheader()->getTerminator());
        builder_.CreateStore(distance_of(site), distance);
      }
    } else if (!site.writes()) {
      for (Loop* loop = loop_of(site.at); loop && !loop->contains(place); loop = loop->getParentLoop()) left = loop;
    }
    SmallSetVector<Instruction*, 2> places;
    if (!left) places.insert(place);
    if (left)
      for (const Loop::Edge& exit : control_.exits(*left)) places.insert(&*exit.second->getFirstInsertionPt());
    Announcement& made = announcements_.emplace_back(&site);
    for (Instruction* before : places) {
      builder_.SetInsertPoint(before);
      Operands known = result();
      known[shadow_distance] = distance ? read(distance) : distance_of(site);
      made.calls.push_back(call_touch(site, known));
      must_announce_ |= loop_of(before) != nullptr;
    }
  }

  Value* call_if(StringRef name, Value* needed, ArrayRef<Value*> arguments) {
    SmallVector<Value*> all{needed};
    append_range(all, arguments);
    CallInst* call = builder_.CreateCall(flow_.library().support(name), all);
    call->addParamAttr(0, Attribute::ZExt);
    return call;
  }

  /// Returns the arena only in an exported derivative, where it is the caller's. Any use of its own arena would force a
  /// small derivative to construct one.
  Value* callers_arena() {
    if (flow_.request().exported) return linear_.arena();
    return ConstantPointerNull::get(builder_.getPtrTy());
  }

  void finish_thunk() {
    Instruction* exit = control_.blocks().back()->getTerminator();
    must_announce_ |= announcements_.size() > most_compared || has_other_announcers();
    if (!must_announce_) return compare_hulls(*exit);
    builder_.SetInsertPoint(linear_.function->getEntryBlock().begin());
    CallInst* ledger = builder_.CreateCall(flow_.library().support("open_ledger"));
    ledger->setOnlyAccessesInaccessibleMemory();
    builder_.SetInsertPoint(exit);
    builder_.CreateCall(flow_.library().support("close_ledger"), {ledger, callers_arena()});
  }

  /// Moves all announcements to the function's end, in their order, and makes them only if two hulls overlap.
  void compare_hulls(Instruction& exit) {
    struct Hull {
      AllocaInst* low = nullptr;
      AllocaInst* high = nullptr;
    };
    struct Kept {
      CallInst* call;
      std::array<AllocaInst*, operand_count> operands{};
    };
    if (announcements_.empty()) return;
    Instruction& start = *linear_.function->getEntryBlock().begin();
    MapVector<std::pair<Value*, unsigned>, Hull> hulls;
    std::vector<Kept> kept;
    for (const Announcement& announcement : announcements_)
      for (CallInst* call : announcement.calls) {
        Hull& hull = hulls[{announcement.site->base, announcement.site->writes()}];
        if (!hull.low) hull = {variable(~0ULL, start), variable(0, start)};
        Kept& own = kept.emplace_back(call);
        builder_.SetInsertPoint(call);
        for (const auto [index, operand] : enumerate(own.operands))
          builder_.CreateStore(call->getArgOperand(index), operand = variable(0, start));
        const auto [first, last] = ends_of({call->getArgOperand(range_begin), call->getArgOperand(range_end)});
        extend(hull.low, hull.high, first, last);
      }
    sort(kept, [&](const Kept& a, const Kept& b) { return control_.precedes(*a.call, *b.call); });

    builder_.SetInsertPoint(&exit);
    Value* overlap = builder_.getFalse();
    for (const auto [index, a] : enumerate(hulls))
      for (const auto& b : drop_begin(hulls, index + 1))
        if (a.first.first != b.first.first && (a.first.second || b.first.second))
          overlap =
              builder_.CreateOr(builder_.CreateAnd(builder_.CreateICmpULT(read(a.second.low), read(b.second.high)),
                                                   builder_.CreateICmpULT(read(b.second.low), read(a.second.high))),
                                overlap);
    Value* ledger = call_if("open_ledger_if", overlap, {});
    for (const Kept& own : kept) {
      SmallVector<Value*> arguments(own.call->args());
      for (const auto [index, operand] : enumerate(own.operands)) arguments[index] = read(operand);
      call_if("touch_if", overlap, arguments);
      own.call->eraseFromParent();
    }
    call_if("close_ledger_if", overlap, {ledger, callers_arena()});
  }

  LinearFunction& linear_;
  const OutsideAccesses& all_;
  const Activity& activity_;
  const Flow& flow_;
  const Counterparts& counterparts_;
  ControlFlow control_;
  ScalarEvolution& evolution_;
  IRBuilder<> builder_;
  DenseMap<const Value*, const Value*> originals_;
  DenseSet<const Loop*> open_;
  StringMap<Constant*> places_;
  std::vector<Site> sites_;
  std::vector<Announcement> announcements_;
  SmallVector<AllocaInst*> variables_;
  bool must_announce_ = false;
};

}  // namespace

void check_overlaps(LinearFunction& linear, const OutsideAccesses& accesses, const Activity& activity,
                    const Counterparts& counterparts) {
  const bool is_thunk = linear.original == activity.flow().request().thunk;
  if (accesses.contains(linear.original) || (is_thunk && !accesses.empty()))
    Announcer(linear, accesses, activity, counterparts).run();
}

}  // namespace ebb::compiler
