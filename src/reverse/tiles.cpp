#include "reverse/tiles.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "analysis/sync.hpp"
#include "forward/linear_call.hpp"
#include "ir/compatibility.hpp"
#include "ir/devices.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Rewrites a phi as an expression, because the reverse sweep can recompute an expression but must store a phi.
///
///   phi [load %p, if %c], [%other]     =>     select %c, (load (select %c, %p, @zeros)), %other
class Unbranched {
 public:
  Unbranched(PHINode& phi, ControlFlow& flow, const LinearFunction& function, Knowledge& knowledge)
      : phi_(phi),
        fork_(flow.dominators().getNode(phi.getParent())->getIDom()->getBlock()),
        function_(function),
        knowledge_(knowledge),
        builder_(phi.getParent(), phi.getParent()->getFirstInsertionPt()) {}

  /// Returns null unless one chain of conditions leads to one value, and all other paths to another.
  Value* build() {
    Value* other = phi_.getBasicBlockIndex(fork_) < 0 ? nullptr : phi_.getIncomingValueForBlock(fork_);
    const auto ends = filter_to_vector(
        phi_.blocks(), [&](const BasicBlock* block) { return phi_.getIncomingValueForBlock(block) != other; });
    if (!other || ends.size() != 1 || !ends.front()->getSingleSuccessor() || !enter(*ends.front())) return nullptr;
    Value* value = repeat(*phi_.getIncomingValueForBlock(ends.front()));
    return value ? builder_.CreateSelect(guard_, value, other) : nullptr;
  }

 private:
  /// Extends the guard by the branches from the fork to `block`.
  bool enter(BasicBlock& block) {
    if (&block == fork_) return true;
    BasicBlock* before = block.getSinglePredecessor();
    const auto* branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
    if (!branch || !enter(*before)) return false;
    if (branch->isConditional()) {
      Value* condition = repeat(*branch->getCondition());
      if (!condition) return false;
      guard_ = builder_.CreateLogicalAnd(guard_,
                                         branch->getSuccessor(0) == &block ? condition : builder_.CreateNot(condition));
    }
    guards_[&block] = guard_;
    return true;
  }

  bool can_repeat(const LoadInst& load) {
    return load.getPointerAddressSpace() == 0 && load.getAlign() <= widest_load && !load.getType()->isAggregateType() &&
           Access(load).size <= static_cast<std::int64_t>(widest_load) && knowledge_.overwrites.survives(load, nullptr);
  }

  /// A second decision on numbers could round the other way.
  static bool can_repeat(const Instruction& instruction) {
    return !instruction.mayReadFromMemory() && isSafeToSpeculativelyExecute(&instruction) &&
           !isa<FCmpInst, FPToSIInst, FPToUIInst>(instruction);
  }

  Value* repeat(Value& value) {
    auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction || !guards_.contains(instruction->getParent())) return &value;
    if (Value* known = copies_.lookup(instruction)) return known;
    const auto* load = dyn_cast_or_null<LoadInst>(function_.origins.lookup(instruction));
    if (!(load ? can_repeat(*load) : can_repeat(*instruction))) return nullptr;
    SmallVector<Value*> operands;
    for (Value* operand : instruction->operand_values())
      if (!operands.emplace_back(repeat(*operand))) return nullptr;
    if (load) operands[0] = builder_.CreateSelect(guards_[instruction->getParent()], operands[0], zeros());
    Instruction* copy = builder_.Insert(instruction->clone(), instruction->getName());
    copy->dropUBImplyingAttrsAndUnknownMetadata();
    for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
    if (load) {
      knowledge_.repeatable.insert(cast<LoadInst>(copy));
      knowledge_.note_reload(*load);
    }
    return copies_[instruction] = copy;
  }

  Constant* zeros() {
    constexpr unsigned global_space = 1;
    Type* type = ArrayType::get(builder_.getInt8Ty(), widest_load);
    auto* variable =
        new GlobalVariable(*phi_.getModule(), type, true, GlobalValue::InternalLinkage, Constant::getNullValue(type),
                           "ebb_zeros", nullptr, GlobalValue::NotThreadLocal, global_space);
    variable->setAlignment(Align(widest_load));
    variable->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    return ConstantExpr::getAddrSpaceCast(variable, builder_.getPtrTy());
  }

  static constexpr std::uint64_t widest_load = 16;

  PHINode& phi_;
  BasicBlock* fork_;
  const LinearFunction& function_;
  Knowledge& knowledge_;
  IRBuilder<> builder_;
  Value* guard_ = builder_.getTrue();
  DenseMap<const BasicBlock*, Value*> guards_;  ///< The condition under which each block of the chain runs.
  DenseMap<const Instruction*, Value*> copies_;
};

/// The accesses to one shared array, as instructions of the linear function.
struct Accesses {
  SmallVector<Instruction*> writes;
  SmallVector<Instruction*> reads;
};

class Refiller {
 public:
  Refiller(ControlFlow& control, LinearSet& linear, const LinearFunction& function, Value& arena, Knowledge& knowledge)
      : control_(control),
        linear_(linear),
        function_(function),
        arena_(arena),
        knowledge_(knowledge),
        flow_(knowledge.activity.flow()) {}

  void run() {
    collect();
    MapVector<Loop*, Refill> refills;
    for (const auto& [id, accesses] : arrays_) {
      if (accesses.writes.empty() || flow_.memory()[id].is_volatile || flow_.memory()[id].is_shared()) continue;
      Loop* level = level_of(*accesses.writes.front());
      if ((level && !control_.exits_only_at_latch(*level)) || orders_threads(accesses.writes) ||
          !all_of(accesses.writes, [&](Instruction* write) { return is_fill(*write, level); }))
        continue;
      const auto loads =
          filter_to_vector(accesses.reads, [&](Instruction* read) { return gains(*read, accesses, level); });
      if (loads.empty()) continue;
      for (const Instruction* load : loads) knowledge_.restored.insert(cast<LoadInst>(original_of(*load)));
      append_range(refills[level].stores, accesses.writes);
      refills[level].needs_barriers |= !all_of(accesses.reads, [&](Instruction* read) {
        return follows_fill(*read, accesses, level) && precedes_barrier(*read, level);
      });
    }
    for (const auto& [level, refill] : refills) emit_refill(refill, level);
  }

 private:
  struct Refill {
    SmallVector<Instruction*> stores;
    /// Set unless the kernel's own barriers already separate the repeated stores from all reads of the tiles.
    bool needs_barriers = false;
  };

  [[nodiscard]] const Instruction* original_of(const Instruction& copy) const {
    return dyn_cast_or_null<Instruction>(function_.origins.lookup(&copy));
  }

  [[nodiscard]] Loop* level_of(const Instruction& instruction) const {
    return control_.loops().getLoopFor(instruction.getParent());
  }

  [[nodiscard]] Instruction* end_of(const Loop* level) const {
    return (level ? level->getLoopLatch() : control_.blocks().back())->getTerminator();
  }

  [[nodiscard]] bool is_per_block(ObjectId id) const {
    const Object& object = flow_.memory()[id];
    return object.home == Home::heap && flow_.library().describe(cast<CallBase>(*object.site)).is_per_block;
  }

  /// Goes by the original's accesses, so that none is missed for lack of a copy.
  void collect() {
    DenseMap<const Instruction*, Instruction*> copies;
    for (Instruction& instruction : instructions(*control_.blocks().front()->getParent()))
      if (const Instruction* original = original_of(instruction)) copies[original] = &instruction;
    DenseSet<ObjectId> spoilt;
    flow_.for_each_instruction([&](const Instruction& original) {
      Instruction* copy = copies.lookup(&original);
      if (copy && sync_of(original, flow_) == Sync::barrier) barriers_.push_back(copy);
      if (copy && sync_of(original, flow_) != Sync::none) sync_points_.push_back(copy);
      if (!original.mayReadOrWriteMemory()) return;
      const bool is_plain = copy && (isa<LoadInst, StoreInst>(original)) && !original.isAtomic();
      for (const Use& operand : original.operands())
        for (const Target& target : flow_.targets(*operand)) {
          if (!is_per_block(target.object)) continue;
          Accesses& accesses = arrays_[target.object];
          if (!is_plain || original.isVolatile() || operand != getLoadStorePointerOperand(&original)) {
            spoilt.insert(target.object);
          } else {
            (isa<StoreInst>(original) ? accesses.writes : accesses.reads).push_back(copy);
          }
        }
    });
    arrays_.remove_if([&](const auto& array) { return spoilt.contains(array.first); });
  }

  [[nodiscard]] bool has_one_target(const Instruction& access) const {
    return flow_.targets(*getLoadStorePointerOperand(original_of(access))).size() == 1;
  }

  [[nodiscard]] bool is_fill(Instruction& store, const Loop* level) const {
    const Type* type = getLoadStoreType(&store);
    ScalarEvolution& evolution = control_.evolution();
    return (type->isFloatingPointTy() || type->isIntegerTy()) && Access(store).size <= size_of(Kind::pointer) &&
           has_one_target(store) && level_of(store) == level &&
           control_.dominators().dominates(store.getParent(), end_of(level)->getParent()) &&
           (!level || evolution.isLoopInvariant(evolution.getSCEV(getLoadStorePointerOperand(&store)),
                                                level->getOutermostLoop()));
  }

  /// Whether the threads synchronise between two of the stores. One thread may then overwrite another's entry.
  [[nodiscard]] bool orders_threads(ArrayRef<Instruction*> stores) const {
    return any_of(sync_points_, [&](const Instruction* point) {
      return any_of(stores, [&](const Instruction* store) { return control_.precedes(*store, *point); }) &&
             any_of(stores, [&](const Instruction* store) { return control_.precedes(*point, *store); });
    });
  }

  /// Whether every iteration passes this barrier once.
  [[nodiscard]] bool is_regular(const Instruction& barrier, const Loop* level) const {
    return level_of(barrier) == level &&
           control_.dominators().dominates(barrier.getParent(), end_of(level)->getParent());
  }

  [[nodiscard]] bool follows_fill(const Instruction& read, const Accesses& accesses, const Loop* level) const {
    return (!level || level->contains(&read)) && control_.returns(read.getParent()) &&
           any_of(barriers_, [&](const Instruction* barrier) {
             return is_regular(*barrier, level) && control_.precedes(*barrier, read) &&
                    all_of(accesses.writes, [&](Instruction* store) { return control_.precedes(*store, *barrier); });
           });
  }

  [[nodiscard]] bool precedes_barrier(const Instruction& read, const Loop* level) const {
    return any_of(barriers_, [&](const Instruction* barrier) {
      return is_regular(*barrier, level) && control_.precedes(read, *barrier);
    });
  }

  /// Whether the refill lets the reverse sweep repeat a load that it needs, in an inner loop.
  bool gains(const Instruction& load, const Accesses& accesses, const Loop* level) {
    return has_one_target(load) && level_of(load) != level && follows_fill(load, accesses, level) &&
           feeds_linear(load, linear_) && !knowledge_.overwrites.survives(cast<LoadInst>(*original_of(load)), nullptr);
  }

  /// Puts the stores at the end of the iteration, which is where its reverse starts.
  void emit_refill(Refill refill, const Loop* level) {
    Instruction* end = end_of(level);
    IRBuilder<> builder(end);
    const auto add_barrier = [&] {
      if (!refill.needs_barriers) return;
      add_pullback("reverse_aligned", builder.getInt32(1), arena_, flow_, builder);
      linear_.insert(end->getPrevNode());
    };
    add_barrier();
    sort(refill.stores, [&](Instruction* a, Instruction* b) { return a != b && control_.precedes(*b, *a); });
    for (Instruction* store : refill.stores) {
      Value* value = cast<StoreInst>(store)->getValueOperand();
      if (auto* phi = dyn_cast<PHINode>(value); phi && !control_.loops().isLoopHeader(phi->getParent()))
        if (Value* expression = Unbranched(*phi, control_, function_, knowledge_).build()) value = expression;
      CallInst* again = emit(builder, Operation::undo, builder.getVoidTy(), {getLoadStorePointerOperand(store), value});
      again->copyMetadata(*store, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_dbg});
      mark_linear(*again);
      linear_.insert(again);
    }
    add_barrier();
  }

  ControlFlow& control_;
  LinearSet& linear_;
  const LinearFunction& function_;
  Value& arena_;
  Knowledge& knowledge_;
  const Flow& flow_;
  MapVector<ObjectId, Accesses> arrays_;
  SmallVector<const Instruction*> barriers_;
  SmallVector<const Instruction*> sync_points_;
};

}  // namespace

void refill_tiles(ControlFlow& flow, LinearSet& linear, const LinearFunction& function, Value& arena,
                  Knowledge& knowledge) {
  const Request& request = knowledge.activity.flow().request();
  if (request.is_kernel() && !request.thunk->hasFnAttribute(early_exit_attribute))
    Refiller(flow, linear, function, arena, knowledge).run();
}

}  // namespace ebb::compiler
