#include "short_cuts/arms.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>

#include <cassert>

#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_call = 4;
constexpr unsigned longest_expression = 4;
constexpr unsigned longest_search = 1000;
constexpr unsigned most_phis = 16;
constexpr unsigned largest_short_arm = 16;

bool is_made_from(const Value& value, function_ref<bool(const Instruction&)> matches, unsigned depth) {
  const auto* step = dyn_cast<Instruction>(&value);
  if (!step || matches(*step)) return step != nullptr;
  return depth > 0 && !isa<LoadInst, PHINode>(step) && any_of(step->operand_values(), [&](const Value* operand) {
           return is_made_from(*operand, matches, depth - 1);
         });
}

/// Whether a comparison of numbers decides if a loop ends, or if the call fails.
bool has_fragile_exit(const BasicBlock& block, ControlFlow& control, const Loop* outside) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (!branch || !branch->isConditional() ||
      !is_made_from(*branch->getCondition(), IsaPred<FCmpInst>, longest_expression))
    return false;
  const Loop* loop = control.loops().getLoopFor(&block);
  return (loop && loop != outside && loop->isLoopExiting(&block)) ||
         any_of(successors(&block), [&](const BasicBlock* next) { return !control.returns(next); });
}

class ArmFinder {
 public:
  ArmFinder(const ExactTest& test, ControlFlow& control, const Flow& flow)
      : test_(test), control_(control), flow_(flow), start_(*test.choice->getParent()) {}

  std::optional<Arms> find(bool only_blocks) && {
    assert(test_.choice->getNumSuccessors() == 2 && "an exact test is a conditional branch");
    const auto& branch = cast<BranchInst>(*test_.choice);
    BasicBlock* general = branch.getSuccessor(test_.short_when ? 1 : 0);
    if (!follow_short_arm(branch.getSuccessor(test_.short_when ? 0 : 1)) || !follow_general_arm(general))
      return std::nullopt;
    if (only_blocks) return std::move(arms_);
    if (!add_phis(general)) return std::nullopt;
    add_earlier_loads();
    if (!add_short_writes() || !add_effects()) return std::nullopt;
    return std::move(arms_);
  }

 private:
  /// Returns an address in a form in which two loads of a pointer or an index from the same place count as one value.
  const SCEV* rewritten(Value& address) {
    ScalarEvolution& evolution = control_.evolution();
    const SCEV* fixed = SCEVLoopAddRecRewriter::rewrite(evolution.getSCEV(&address), iterations_, evolution);
    return SCEVParameterRewriter::rewrite(fixed, evolution, same_loads_);
  }

  const SCEV* address_of(Instruction& access) {
    return arms_.addresses[&access] = rewritten(*getLoadStorePointerOperand(&access));
  }

  void add_load(LoadInst& load) {
    LoadInst* first = first_loads_.try_emplace({address_of(load), load.getType()}, &load).first->second;
    if (first != &load && control_.evolution().isSCEVable(load.getType()))
      same_loads_[&load] = control_.evolution().getUnknown(first);
  }

  void add_conversion(Instruction& conversion) {
    if (Value* integer = conversion.getOperand(0); control_.evolution().isSCEVable(integer->getType()))
      arms_.addresses[&conversion] = rewritten(*integer);
  }

  bool follow_short_arm(BasicBlock* first) {
    auto& blocks = arms_.short_blocks;
    first->getSinglePredecessor() ? static_cast<void>(blocks.insert(first)) : static_cast<void>(arms_.join = first);
    for (std::size_t next = 0; next < blocks.size(); ++next) {
      arms_.is_plain &= blocks[next]->getSingleSuccessor() != nullptr;
      if (next == largest_short_arm || succ_empty(blocks[next])) return false;
      for (BasicBlock* block : successors(blocks[next])) {
        if (!control_.returns(block)) continue;
        if (control_.dominators().dominates(first, block)) {
          blocks.insert(block);
        } else if (const BasicBlock* known = std::exchange(arms_.join, block); known && known != block) {
          return false;
        }
      }
    }
    return arms_.join && control_.returns(arms_.join) && !control_.loops().isLoopHeader(arms_.join);
  }

  bool add_short_writes() {
    for (BasicBlock* block : arms_.short_blocks)
      if (any_of(*block, IsaPred<MemIntrinsic>)) arms_.is_plain = false;
    if (!arms_.is_plain) fix_iterations();
    for (BasicBlock* block : arms_.short_blocks)
      for (Instruction& instruction : *block)
        if (auto* load = dyn_cast<LoadInst>(&instruction)) {
          add_load(*load);
          arms_.is_plain &= arms_.short_writes.empty();
        } else if (isa<SIToFPInst, UIToFPInst>(instruction)) {
          add_conversion(instruction);
        } else if (isa<StoreInst, MemIntrinsic>(instruction)) {
          arms_.short_writes.push_back(&instruction);
        } else if (instruction.mayHaveSideEffects() && !changes_no_number(instruction)) {
          return false;
        }
    return true;
  }

  /// Takes the same iteration from the loops of both arms, so that their addresses can be compared.
  void fix_iterations() {
    constexpr unsigned spacing = 1009;
    const unsigned outside = control_.loops().getLoopDepth(&start_);
    for (BasicBlock* block : concat<BasicBlock* const>(arms_.short_blocks, arms_.general_blocks))
      if (const Loop* loop = control_.loops().getLoopFor(block); loop && loop->getHeader() == block)
        iterations_[loop] = control_.evolution().getConstant(Type::getInt64Ty(start_.getContext()),
                                                             spacing * (loop->getLoopDepth() - outside));
  }

  /// Whether a call only tells the optimiser something, or only sets `errno`.
  bool changes_no_number(Instruction& step) {
    const auto* call = dyn_cast<CallBase>(&step);
    return step.isLifetimeStartOrEnd() ||
           (call && is_contained({Role::elemental, Role::inert}, flow_.library().role(*call)) && is_harmless(step, 0));
  }

  bool follow_general_arm(BasicBlock* first) {
    auto& blocks = arms_.general_blocks;
    if (first == arms_.join) return !arms_.short_blocks.empty();
    if (!first->getSinglePredecessor() || !control_.returns(first)) return false;
    blocks.insert(first);
    for (std::size_t next = 0; next < blocks.size(); ++next) {
      if (!control_.dominators().dominates(first, blocks[next]) || succ_empty(blocks[next])) return false;
      for (BasicBlock* block : successors(blocks[next]))
        if (block != arms_.join && control_.returns(block)) blocks.insert(block);
    }
    return true;
  }

  bool add_phis(const BasicBlock* general) {
    for (PHINode& phi : arms_.join->phis()) {
      Value* short_value = nullptr;
      for (BasicBlock* from : phi.blocks())
        if (arms_.short_blocks.empty() ? from == &start_ : arms_.short_blocks.contains(from))
          if (const Value* known = std::exchange(short_value, phi.getIncomingValueForBlock(from));
              known && known != short_value)
            return false;
      for (Use& incoming : phi.incoming_values()) {
        BasicBlock* from = phi.getIncomingBlock(incoming);
        const bool is_general = general == arms_.join ? from == &start_ : arms_.general_blocks.contains(from);
        if (!is_general || incoming == short_value) continue;
        if (phi.getType()->isFPOrFPVectorTy()) {
          arms_.results.push_back({&incoming, short_value});
        } else if (ScalarEvolution& evolution = control_.evolution();
                   !evolution.isSCEVable(phi.getType()) ||
                   evolution.getSCEV(incoming) != evolution.getSCEV(short_value)) {
          return false;
        }
      }
    }
    return true;
  }

  bool add_effects() {
    for (BasicBlock* block : arms_.general_blocks)
      for (const Instruction& instruction : *block) {
        const auto* call = dyn_cast<CallBase>(&instruction);
        if (call && call->getIntrinsicID() == Intrinsic::lifetime_start) temporaries_.insert(released_address(*call));
        if (call && flow_.library().role(*call) == Role::allocate) temporaries_.insert(call);
      }
    if (!arms_.short_writes.empty())
      arms_.is_plain &= arms_.general_blocks.size() == 1 && test_.decider == test_.condition();
    for (BasicBlock* block : arms_.general_blocks) {
      arms_.can_run &= !has_fragile_exit(*block, control_, control_.loops().getLoopFor(&start_));
      for (Instruction& instruction : *block) {
        if (auto* load = dyn_cast<LoadInst>(&instruction)) {
          if (!touches_temporary(*load->getPointerOperand())) add_load(*load);
          arms_.can_read &= load->isSimple() && !tests_fraction();
          arms_.can_run &= arms_.can_read;
        } else if (isa<SIToFPInst, UIToFPInst>(instruction)) {
          add_conversion(instruction);
        } else if (!add_effect(instruction)) {
          return false;
        }
        if (isa<LoadInst, StoreInst>(instruction) && getLoadStoreType(&instruction)->isFPOrFPVectorTy())
          add_array(*getUnderlyingObject(getLoadStorePointerOperand(&instruction)));
      }
    }
    return matched_.size() == arms_.short_writes.size();
  }

  void add_array(Value& array) {
    const auto is_null_test = [](const User* user) {
      return isa<ICmpInst>(user) && any_of(user->operand_values(), IsaPred<ConstantPointerNull>);
    };
    auto* step = dyn_cast<Instruction>(&array);
    const auto is_tested_in_arm = [&](User* user) {
      return is_null_test(user) && arms_.general_blocks.contains(cast<Instruction>(user)->getParent());
    };
    if (!isa<Argument, LoadInst, PHINode, SelectInst>(array) || any_of(array.users(), is_tested_in_arm)) return;
    if (!step || !arms_.general_blocks.contains(step->getParent())) {
      arms_.given_arrays.insert(&array);
    } else if (isa<LoadInst>(step) && none_of(temporaries_, IsaPred<CallBase>) &&
               control_.loops().getLoopFor(step->getParent()) == control_.loops().getLoopFor(&start_)) {
      arms_.loaded_arrays.insert(cast<LoadInst>(step));
    }
  }

  bool add_effect(Instruction& instruction) {
    if (is_atomic_sum(instruction) && instruction.use_empty()) {
      arms_.results.push_back({&instruction.getOperandUse(1), Constant::getNullValue(instruction.getType())});
      return true;
    }
    if (is_harmless(instruction, 0)) return true;
    auto* store = dyn_cast<StoreInst>(&instruction);
    if (!store) {
      arms_.can_run = false;
      return !isa<MemIntrinsic, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
    }
    ArmResult result{&store->getOperandUse(0), nullptr};
    const SCEV* address = address_of(*store);
    add_old_value(*store);
    unsigned twins = 0;
    for (Instruction* write : arms_.short_writes)
      if (take_from(*write, *store, result)) {
        matched_.insert(write);
        ++twins;
      }
    // Where the short arm writes too, only the last store of each arm counts.
    const auto is_overwritten = [&](const ArmResult& earlier) {
      return twins > 0 && arms_.addresses.lookup(&earlier.user()) == address;
    };
    arms_.is_plain &= twins <= 1 && none_of(arms_.results, is_overwritten);
    erase_if(arms_.results, is_overwritten);
    arms_.results.push_back(result);
    return store->isSimple() && store->getValueOperand()->getType()->isFPOrFPVectorTy();
  }

  /// If a write of the short arm covers a store of the general one, records what it puts there and returns true.
  bool take_from(Instruction& write, StoreInst& store, ArmResult& result) {
    Type* type = store.getValueOperand()->getType();
    const SCEV* address = arms_.addresses.at(&store);
    if (auto* twin = dyn_cast<StoreInst>(&write)) {
      if (address_of(*twin) != address || twin->getValueOperand()->getType() != type) return false;
      result = {result.general, twin->getValueOperand(), twin};
      return true;
    }
    ScalarEvolution& evolution = control_.evolution();
    auto& bulk = cast<MemIntrinsic>(write);
    const auto* offset = dyn_cast<SCEVConstant>(evolution.getMinusSCEV(address, rewritten(*bulk.getRawDest())));
    if (!offset || offset->getAPInt().uge(length_of(bulk))) return false;
    Value* source = bulk.getArgOperand(1);
    if (isa<MemSetInst>(bulk) && source != Constant::getNullValue(source->getType())) return false;
    result = {result.general, Constant::getNullValue(type)};
    if (isa<MemSetInst>(bulk)) return true;
    result.short_value = isa<Constant>(source) ? ConstantFoldLoadFromConstPtr(cast<Constant>(source), type,
                                                                              offset->getAPInt(), write.getDataLayout())
                                               : nullptr;
    result.short_source = evolution.getAddExpr(rewritten(*source), offset);
    return true;
  }

  [[nodiscard]] bool is_temporary(const Target& target) const {
    const Object& object = flow_.memory()[target.object];
    if (!object.is_internal() || object.is_shared()) return false;
    return temporaries_.contains(object.site) ||
           (object.home == Home::stack && callees_.contains(cast<Instruction>(object.site)->getFunction()));
  }

  [[nodiscard]] bool touches_temporary(const Value& address) const {
    return any_of(flow_.targets(address), [&](const Target& target) { return is_temporary(target); });
  }

  [[nodiscard]] bool is_in_temporary(const Value& address) const {
    return !flow_.targets(address).empty() &&
           all_of(flow_.targets(address), [&](const Target& target) { return is_temporary(target); });
  }

  /// Whether an instruction changes only memory that the general arm allocates. A conversion of a number to an integer
  /// is not harmless either, because the result may be an index.
  bool is_harmless(Instruction& instruction, unsigned depth) {
    if (isa<FPToSIInst, FPToUIInst>(instruction)) return false;
    if (isa<StoreInst>(instruction)) return is_in_temporary(*instruction.getOperand(1));
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call) return !instruction.mayHaveSideEffects();
    switch (flow_.library().role(*call)) {
      case Role::elemental:
        return !call->getType()->isIntegerTy() &&
               none_of(call->args(), [](const Use& argument) { return argument->getType()->isPointerTy(); });
      case Role::copy:
      case Role::fill:
      case Role::deallocate:
        return is_in_temporary(*call->getArgOperand(0));
      case Role::allocate:
        return depth == 0;
      case Role::identity:
      case Role::inert:
        return true;
      case Role::body:
        return depth < deepest_call && has_harmless_body(*call->getCalledFunction(), depth + 1);
      default:
        return (call->doesNotAccessMemory() && !call->isConvergent()) || !identity_kind(*call).empty();
    }
  }

  bool has_harmless_body(Function& callee, unsigned depth) {
    if (&callee == start_.getParent()) return false;
    if (!callees_.insert(&callee).second) return true;
    ControlFlow control(callee);
    return all_of(control.blocks(), [&](BasicBlock* block) {
      return !has_fragile_exit(*block, control, nullptr) &&
             all_of(*block, [&](Instruction& instruction) { return is_harmless(instruction, depth); });
    });
  }

  /// In `x - floor(x) == 0` the test may be all that keeps the arm from reading past the end of a table.
  [[nodiscard]] bool tests_fraction() const {
    const auto is_whole = [&](const Instruction& step) {
      const auto* call = dyn_cast<CallBase>(&step);
      const Partials* partials = call ? flow_.library().describe(*call).partials : nullptr;
      return isa<SIToFPInst, UIToFPInst>(step) || (partials && partials->front().empty()) ||
             step.getOpcode() == Instruction::FRem || (call && call->getType()->isStructTy());
    };
    return any_of(test_.comparisons,
                  [&](const FCmpInst* comparison) { return is_made_from(*comparison, is_whole, longest_expression); });
  }

  /// Records the loads since the last write before the test, and the value of that write if it is a store.
  void add_earlier_loads() {
    SmallVector<LoadInst*> loads;
    Instruction* writer = nullptr;
    for (BasicBlock* block = &start_; block && !writer; block = block->getSinglePredecessor())
      for (auto next = block->rbegin(); next != block->rend() && !writer; ++next) {
        if (isa<LoadInst>(*next)) loads.push_back(cast<LoadInst>(&*next));
        if (next->mayWriteToMemory() && !changes_no_number(*next)) writer = &*next;
      }
    for (LoadInst* load : reverse(loads)) add_load(*load);
    if (auto* store = dyn_cast_or_null<StoreInst>(writer)) {
      arms_.contents.emplace_back(store, store->getValueOperand());
      address_of(*store);
    }
  }

  /// Whether a value is loaded from `address` or stored there, or is a phi of such values.
  bool tracks_memory(Value& value, const SCEV* address, SmallPtrSetImpl<const Value*>& seen) {
    const auto is_there = [&](Value* access) {
      return isa<LoadInst, StoreInst>(access) && rewritten(*getLoadStorePointerOperand(access)) == address;
    };
    if (auto* phi = dyn_cast<PHINode>(&value))
      return !seen.insert(phi).second || (seen.size() <= most_phis && all_of(phi->operand_values(), [&](Value* part) {
                                            return tracks_memory(*part, address, seen);
                                          }));
    return isa<Instruction>(value) && (is_there(&value) || any_of(value.users(), is_there));
  }

  /// Looks before the test for the value that a store overwrites. The optimiser may have put that value in the place of
  /// the arm's own load from the address.
  void add_old_value(StoreInst& store) {
    const SCEV* address = arms_.addresses.at(&store);
    unsigned count = 0;
    for (const auto* node = control_.dominators()[&start_]; node; node = node->getIDom())
      for (Instruction& step : reverse(*node->getBlock())) {
        auto* earlier = dyn_cast<StoreInst>(&step);
        Value* value = earlier ? earlier->getValueOperand() : &step;
        if (++count > longest_search) return;
        if (!isa<LoadInst, StoreInst, PHINode>(step) || value->getType() != store.getValueOperand()->getType())
          continue;
        SmallPtrSet<const Value*, most_phis> seen;
        if (isa<PHINode>(step) ? tracks_memory(step, address, seen)
                               : rewritten(*getLoadStorePointerOperand(&step)) == address) {
          arms_.contents.emplace_back(&store, value);
          return;
        }
      }
  }

  const ExactTest& test_;
  ControlFlow& control_;
  const Flow& flow_;
  BasicBlock& start_;
  Arms arms_;
  SmallPtrSet<const Instruction*, 4> matched_;  ///< The short arm's writes that cover a store of the general arm.
  LoopToScevMapT iterations_;
  DenseMap<std::pair<const SCEV*, Type*>, LoadInst*> first_loads_;
  ValueToSCEVMapTy same_loads_;
  SmallPtrSet<const Value*, 4> temporaries_;
  SmallPtrSet<const Function*, 4> callees_;
};

}  // namespace

std::optional<Arms> find_arms(const ExactTest& test, ControlFlow& control, const Flow& flow) {
  if (isa<BranchInst>(test.choice)) return ArmFinder(test, control, flow).find(false);
  // One `if` may have become several selects, and a count.
  Arms arms;
  const auto add = [&](User& select) {
    arms.results.push_back(
        {&select.getOperandUse(test.short_when ? 2 : 1), select.getOperand(test.short_when ? 1 : 2)});
  };
  add(*test.choice);
  for (User* user : test.condition()->users()) {
    const Type& type = *user->getType();
    if (user == test.choice || type.isIntegerTy(1) || type.isVoidTy() ||
        cast<Instruction>(user)->hasMetadata(opened_metadata))
      continue;
    if (!isa<SelectInst>(user) || !type.isFloatingPointTy()) return std::nullopt;
    add(*user);
  }
  return arms;
}

std::optional<Arms> find_blocks_of_arms(const ExactTest& test, ControlFlow& control, const Flow& flow) {
  return ArmFinder(test, control, flow).find(true);
}

bool may_share_bytes(const Instruction& a, const Instruction& b, const Flow& flow) {
  const auto bytes_of = [](const Instruction& access) {
    if (const auto* bulk = dyn_cast<MemIntrinsic>(&access))
      return std::pair<const Value*, std::int64_t>(bulk->getRawDest(), length_of(*bulk));
    return std::pair(getLoadStorePointerOperand(&access), Access(access).size);
  };
  const auto [first_address, first_size] = bytes_of(a);
  const auto [second_address, second_size] = bytes_of(b);
  for (const Target& first : flow.targets(*first_address))
    for (const Target& second : flow.targets(*second_address))
      if (first.object == second.object && may_overlap(first.offsets, first_size, second.offsets, second_size))
        return true;
  return false;
}

}  // namespace ebb::compiler
