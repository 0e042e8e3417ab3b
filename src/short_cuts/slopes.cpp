#include "short_cuts/slopes.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "ir/compatibility.hpp"
#include "short_cuts/expansion.hpp"
#include "short_cuts/rewrite.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The conditions under which the general arm gives a result, each with the value that it must have.
using Path = SmallVector<std::pair<Value*, bool>, 2>;

/// Returns the path through the general arm to `block`, and on to `next` unless that is null.
std::optional<Path> path_to(BasicBlock* block, const BasicBlock* next, const ShortCut& cut, ControlFlow& control) {
  const BasicBlock* start = cut.test.choice->getParent();
  if (control.loops().getLoopFor(block) != control.loops().getLoopFor(start)) return std::nullopt;
  const auto is_always_run = [&](const BasicBlock* any) {
    return all_of(predecessors(cut.arms.join), [&](BasicBlock* last) {
      return !cut.arms.general_blocks.contains(last) || control.dominators().dominates(any, last);
    });
  };
  Path path;
  for (; block != start; next = std::exchange(block, block->getSinglePredecessor())) {
    if (!block) return std::nullopt;
    if (next && count_if(successors(block), [&](const BasicBlock* any) { return control.returns(any); }) > 1) {
      const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
      if (!branch) return std::nullopt;
      path.insert(path.begin(), {branch->getCondition(), branch->getSuccessor(0) == next});
    }
    if (is_always_run(block)) break;
  }
  return path;
}

/// Code that runs only at the tested point. It is inserted before an instruction.
class Patch {
 public:
  using MayLoad = function_ref<bool(const LoadInst&)>;

  Patch(const ShortCut& cut, Samples& samples, Instruction& before, const Path& path, MayLoad may_load)
      : cut_(cut), samples_(samples), builder_(&before), may_load_(may_load) {
    builder_.SetCurrentDebugLocation(cut.test.comparisons.front()->getDebugLoc());
    Value* is_at_point = cut.point.loses_derivative(cut.test, builder_);
    BasicBlock* head = before.getParent();
    merge_ = head->splitBasicBlock(&before);
    head->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(head);
    require(is_at_point);
    for (const auto& [condition, value] : path) {
      Value* copy = fetch(condition);
      is_on_path_ &= copy != nullptr;
      if (is_on_path_) require(value ? copy : builder_.CreateNot(copy));
    }
    // An array may be absent where its factor is zero. The number is then only a switch.
    for (Value* array : cut.arms.given_arrays) require(builder_.CreateIsNotNull(array));
    for (LoadInst* array : cut.arms.loaded_arrays)
      if (Value* copy = fetch(array)) require(builder_.CreateIsNotNull(copy));
    builder_.SetInsertPoint(builder_.CreateBr(merge_));
  }

  /// Returns `value`, and at the point with the slopes of `general`, for use after the patch.
  Value* merged(Value* value, Value& general) {
    Value* patched = restored(value, general);
    PHINode* phi = PHINode::Create(value->getType(), 2, value->getName(), merge_->begin());
    for (BasicBlock* from : predecessors(merge_))
      phi->addIncoming(from == builder_.GetInsertBlock() ? patched : value, from);
    return phi;
  }

  /// Repeats a store or an atomic sum of the general arm, with its slopes but with no change of value.
  void repeat(const ArmResult& result) {
    Instruction& write = result.user();
    Use& address = write.getOperandUse(isa<StoreInst>(write) ? 1 : 0);
    Value* place = fetch(address);
    if (!place) return static_cast<void>(refused(problem()));
    Type* type = result.general->get()->getType();
    Value* value = result.short_value;
    if (const auto* store = dyn_cast<StoreInst>(&write)) {
      value = builder_.CreateAlignedLoad(type, place, store->getAlign());
      cast<LoadInst>(value)->setAAMetadata(store->getAAMetadata());
    }
    Instruction* copy = write.clone();
    copy->setOperand(address.getOperandNo(), place);
    copy->setOperand(result.general->getOperandNo(), restored(value, **result.general));
    builder_.Insert(copy);
  }

  /// Copies a value of the general arm into the patch. Returns null if that cannot be done.
  Value* fetch(Value* value) {
    auto* step = dyn_cast<Instruction>(value);
    if (!step || !cut_.arms.general_blocks.contains(step->getParent())) return value;
    if (const auto known = copies_.find(step); known != copies_.end()) return known->second;
    const bool is_pure = isa<LoadInst>(step)
                             ? may_load_(cast<LoadInst>(*step))
                             : !isa<PHINode, InvokeInst, FPToSIInst, FPToUIInst>(step) && !step->isIntDivRem() &&
                                   (!step->mayReadOrWriteMemory() || !series_function(*step).empty());
    if (!is_pure) return nullptr;
    const auto operands = map_to_vector(step->operand_values(), [&](Value* operand) { return fetch(operand); });
    if (is_contained(operands, nullptr)) return copies_[step] = nullptr;
    Instruction* copy = builder_.Insert(step->clone(), step->getName());
    for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
    return copies_[step] = copy;
  }

 private:
  void require(Value* condition) {
    auto* next = BasicBlock::Create(merge_->getContext(), "at_point", merge_->getParent(), merge_);
    opened(builder_.CreateCondBr(condition, next, merge_));
    builder_.SetInsertPoint(next);
  }

  Value* problem() { return problem_ ? problem_ : problem_ = builder_.CreateGlobalString(cut_.problem); }
  Value* refused(Value* value) { return checked({value, builder_.getTrue(), &cut_.number, problem()}, builder_); }

  Value* restored(Value* value, Value& general) {
    Type* type = value->getType();
    if (type->isVectorTy() || !is_on_path_) return refused(value);
    if (!wide_) wide_ = type->isX86_FP80Ty() ? type : builder_.getDoubleTy();
    const auto widened = [&](Value* number) { return builder_.CreateFPCast(number, wide_); };
    Value* formula = nullptr;
    Value* all = nullptr;
    for (const auto [moved, equality] : enumerate(cut_.point.equalities)) {
      if (moved == expansions_.size())
        expansions_.emplace_back(cut_.point, moved, cut_.arms, samples_, Emitted{builder_, wide_}, fetcher_);
      const std::optional<Expansion::Line> line = expansions_[moved].line_of(general);
      if (!line) return refused(value);
      Value* distance = builder_.CreateFSub(widened(equality.number), widened(equality.other));
      formula = builder_.CreateFAdd(formula ? formula : line->limit, builder_.CreateFMul(line->slope, distance));
      all = all ? builder_.CreateFAdd(all, distance) : distance;
    }
    formula = with_curvature_check(formula, all, builder_.getTrue(), cut_.number, problem(), builder_);
    // Where the limit is not finite the test guards a true singularity, and the short arm keeps its own derivative.
    formula = builder_.CreateFPCast(formula, type);
    Value* is_finite =
        builder_.CreateFCmpOLT(builder_.CreateUnaryIntrinsic(Intrinsic::fabs, formula), ConstantFP::getInfinity(type));
    return opened(builder_.CreateSelect(is_finite, like(value, formula, builder_), value));
  }

  const ShortCut& cut_;
  Samples& samples_;
  IRBuilder<> builder_;
  MayLoad may_load_;
  std::function<Value*(Value*)> fetcher_ = [this](Value* value) { return fetch(value); };
  BasicBlock* merge_ = nullptr;
  Value* problem_ = nullptr;
  Type* wide_ = nullptr;
  bool is_on_path_ = true;  ///< Cleared if the patch cannot tell whether the general arm would give its results.
  DenseMap<const Value*, Value*> copies_;
  std::deque<Expansion> expansions_;
};

/// Patches the uses of `step` that `is_patched` accepts.
void patch_after(Instruction& step, function_ref<bool(const Use*)> is_patched, const ShortCut& cut, Samples& samples) {
  const auto uses = filter_to_vector(make_pointer_range(step.uses()), is_patched);
  // Memory may have changed since the test.
  const auto may_load = [](const LoadInst&) { return false; };
  Value* merged = Patch(cut, samples, *step.getNextNode(), {}, may_load).merged(&step, step);
  for (Use* use : uses) use->set(merged);
}

void open_all(const ShortCut& cut) {
  opened(cut.test.choice);
  for (const ArmResult& result : cut.arms.results)
    if (!cut.arms.join) opened(&result.user());
}

/// Patches the end of a branch's short arm, once for each block of the general arm that gives results.
void patch_short_arm(const ShortCut& cut, ArrayRef<std::size_t> positions, Samples& samples, ControlFlow& control,
                     const Flow& flow) {
  struct Group {
    Path path;
    SmallVector<const ArmResult*> writes;
    SmallVector<std::pair<PHINode*, Value*>> phis;
  };
  MapVector<std::pair<BasicBlock*, BasicBlock*>, Group> groups;
  const Arms& arms = cut.arms;
  for (const std::size_t position : positions) {
    const ArmResult& result = arms.results[position];
    auto* phi = dyn_cast<PHINode>(&result.user());
    BasicBlock* block = phi ? phi->getIncomingBlock(*result.general) : result.user().getParent();
    BasicBlock* next = phi && !block->getSingleSuccessor() ? arms.join : nullptr;
    const std::optional<Path> path = path_to(block, next, cut, control);
    if (!path) return refuse_short_cut(cut);
    Group& group = groups[{block, next}];
    group.path = *path;
    phi ? group.phis.push_back({phi, *result.general}) : group.writes.push_back(&result);
  }
  SmallVector<const Instruction*> stores;
  for (const ArmResult& result : arms.results)
    if (isa<StoreInst>(result.user())) stores.push_back(&result.user());
  // Splitting an edge moves the operands of the join's phis, to which the results point.
  Arms rest = arms;
  rest.results.clear();
  const ShortCut moved{cut.test, cut.point, rest, cut.number, cut.problem};
  Instruction& end = *end_of_short_arm(cut.test, arms)->getTerminator();
  for (const auto& [place, group] : groups) {
    const auto may_load = [&](const LoadInst& load) {
      const auto changes = [&](const Instruction* write) { return may_share_bytes(*write, load, flow); };
      return none_of(arms.short_writes, changes) && (load.getParent() == place.first || none_of(stores, changes));
    };
    Patch patch(moved, samples, end, group.path, may_load);
    // The block's loads and stores keep their order, since they may touch the same memory.
    for (Instruction& step : *place.first) {
      if (isa<LoadInst>(step)) patch.fetch(&step);
      for (const ArmResult* write : group.writes)
        if (&write->user() == &step) patch.repeat(*write);
    }
    for (const auto& [phi, general] : group.phis)
      phi->setIncomingValueForBlock(end.getParent(),
                                    patch.merged(phi->getIncomingValueForBlock(end.getParent()), *general));
  }
}

}  // namespace

void restore_slopes(const ShortCut& cut, ArrayRef<std::size_t> positions, ControlFlow& control, const Flow& flow) {
  Samples samples(cut.point, cut.arms, control);
  open_all(cut);
  if (cut.arms.join) return patch_short_arm(cut, positions, samples, control, flow);
  for (const std::size_t position : positions) {
    Instruction& select = cut.arms.results[position].user();
    patch_after(select, [](const Use*) { return true; }, cut, samples);
  }
}

void restore_slopes(const ShortCut& cut, const Sequel& sequel, ArrayRef<std::size_t> positions, ControlFlow& control) {
  Samples samples(cut.point, cut.arms, control);
  open_all(cut);
  const auto is_other_code = [&](const Use* use) { return !sequel.steps.contains(cast<Instruction>(use->getUser())); };
  for (const std::size_t position : positions) patch_after(*sequel.finals[position], is_other_code, cut, samples);
}

}  // namespace ebb::compiler
