#include "extensions/cuda/tile_loops.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/lower.hpp"
#include "extensions/cuda/objects.hpp"
#include "ir/compatibility.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns the objects of an address, or of the shadow that it locates.
UnderlyingObjects objects_behind(const Value* address) {
  return objects_at(operation_of(*address) == Operation::locate ? cast<CallInst>(address)->getArgOperand(1) : address);
}

bool is_shared_array(const Value* object) { return isa<GlobalVariable>(object) && is_in_shared_memory(object); }

/// The parameters before the arena point to the kernel's arguments, and those after it to their shadows.
bool reads_argument(const Value& value) {
  const auto* load = dyn_cast<LoadInst>(&value);
  const auto* parameter = load ? dyn_cast<Argument>(getUnderlyingObject(load->getPointerOperand())) : nullptr;
  return parameter && parameter->getArgNo() < thread_of(const_cast<Function&>(*load->getFunction()))->getArgNo();
}

/// Whether an object is the kernel's argument or its shadow, or is reached through one. That is never shared memory.
bool is_from_host(const Value* object) {
  const auto* load = dyn_cast<LoadInst>(object);
  return isa<Argument>(object) || (load && all_of(objects_behind(load->getPointerOperand()), IsaPred<Argument>));
}

bool may_reach(const Value* address, const UnderlyingObjects& variables) {
  return any_of(objects_behind(address), [&](const Value* object) {
    return variables.contains(object) || !(isa<GlobalVariable, AllocaInst>(object) || is_from_host(object));
  });
}

bool is_pure(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return !instruction.mayReadOrWriteMemory() && !isa<AllocaInst>(instruction);
  // A call without arguments may read a special register, such as the number of the lane.
  const Function* callee = call->getCalledFunction();
  return callee && call->doesNotAccessMemory() && !call->arg_empty() && operation_of(*call) != Operation::locate &&
         (callee->isIntrinsic() || is_of_libdevice(*callee) || operation_of(*call) != Operation::none);
}

class Finder {
 public:
  Finder(Loop& loop, bool is_tape_on_stack, const Library& library)
      : loop_(loop), is_tape_on_stack_(is_tape_on_stack), library_(library), formulas_(loop, library) {}

  void run(Axes read, std::vector<TileLoop>& found) {
    MapVector<Axes, SmallVector<CallInst*>> groups;
    for (BasicBlock* block : loop_.blocks())
      for (Instruction& instruction : *block)
        if (const Axes group = group_of(instruction, read)) groups[group].push_back(cast<CallInst>(&instruction));
    if (groups.empty() || !find_barrier()) return;
    TileLoop tile_loop{&loop_, barrier_, {}, {}};
    for (const auto& [group, sums] : groups) {
      Gather gather{group, sums, {}};
      SetVector<Value*> inputs;
      if (!take_slice(gather, inputs) || !can_wait(gather)) continue;
      tile_loop.gathers.push_back(std::move(gather));
      insert_all(tile_loop.inputs, inputs);
    }
    if (!tile_loop.gathers.empty()) found.push_back(std::move(tile_loop));
  }

 private:
  Axes group_of(const Instruction& sum, Axes read) {
    if (operation_of(sum) != Operation::add_shared || !all_of(objects_behind(sum.getOperand(0)), is_shared_array))
      return 0;
    const auto axes = formulas_.axes_of(*sum.getOperand(0));
    constexpr Axes x = 1;
    constexpr Axes x_and_z = 5;
    const Axes group = axes ? read & ~*axes : 0;
    return group == x_and_z ? x : group;
  }

  /// Finds the barrier after the loop, and lists the loop's instructions and all those on the way there.
  bool find_barrier() {
    SetVector<BasicBlock*> blocks;
    blocks.insert(loop_.getExitBlock());
    for (std::size_t next = 0; next < blocks.size(); ++next) {
      BasicBlock* block = blocks[next];
      const auto barrier = find_if(*block, [&](const Instruction& instruction) {
        return isa<CallInst>(instruction) &&
               cast<CallInst>(instruction).getCalledFunction() == library_.support("reverse_aligned");
      });
      append_range(between_, make_pointer_range(make_range(block->begin(), barrier)));
      if (barrier == block->end()) {
        if (loop_.contains(block) || isa<ReturnInst>(block->getTerminator())) return false;
        insert_all(blocks, successors(block));
      } else if (std::exchange(barrier_, &*barrier)) {
        return false;
      }
    }
    for (BasicBlock* block : loop_.blocks()) append_range(between_, make_pointer_range(*block));
    return barrier_ != nullptr;
  }

  bool can_be_borrowed(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction))
      return load->isSimple() && operation_of(*load->getPointerOperand()) != Operation::locate &&
             (formulas_.axes_of(*load) || all_of(objects_behind(load->getPointerOperand()), [](const Value* object) {
                return isa<GlobalVariable>(object) || reads_argument(*object);
              }));
    if (isa<PHINode>(instruction))
      return instruction.getParent() != loop_.getHeader() || formulas_.axes_of(instruction);
    return operation_of(instruction) == Operation::read_slot ? !is_tape_on_stack_
                                                             : is_pure(instruction) || formulas_.axes_of(instruction);
  }

  bool take_slice(Gather& gather, SetVector<Value*>& inputs) {
    SmallVector<Value*> pending;
    for (const CallInst* sum : gather.sums) pending.push_back(sum->getArgOperand(1));
    for (BasicBlock* block : loop_.blocks())
      if (block != loop_.getLoopLatch()) append_range(pending, block->getTerminator()->operand_values());
    while (!pending.empty()) {
      auto* instruction = dyn_cast<Instruction>(pending.pop_back_val());
      if (!instruction || instruction == loop_.getCanonicalInductionVariable()) continue;
      if (!loop_.contains(instruction)) {
        if (!formulas_.axes_of(*instruction)) inputs.insert(instruction);
      } else if (gather.slice.insert(instruction)) {
        if (!can_be_borrowed(*instruction)) return false;
        append_range(pending, instruction->operand_values());
      }
    }
    return all_of(inputs, [](const Value* input) {
      return !input->getType()->isAggregateType() && !input->getType()->isVectorTy() &&
             input->getType()->getPrimitiveSizeInBits() <= 64;
    });
  }

  [[nodiscard]] bool can_wait(const Gather& gather) const {
    UnderlyingObjects read;
    UnderlyingObjects summed;
    for (const Instruction* instruction : gather.slice)
      if (isa<LoadInst>(instruction)) insert_all(read, objects_behind(instruction->getOperand(0)));
    for (const CallInst* sum : gather.sums) insert_all(summed, objects_behind(sum->getArgOperand(0)));
    return all_of(between_, [&](const Instruction* instruction) {
      const Operation operation = operation_of(*instruction);
      if (!instruction->mayReadOrWriteMemory() || operation == Operation::read_slot) return true;
      if (operation == Operation::add_shared || operation == Operation::accumulate)
        return !may_reach(instruction->getOperand(0), read);
      const Value* address =
          operation == Operation::take ? instruction->getOperand(0) : getLoadStorePointerOperand(instruction);
      return address && !may_reach(address, summed) && (isa<LoadInst>(instruction) || !may_reach(address, read));
    });
  }

  Loop& loop_;
  bool is_tape_on_stack_;
  const Library& library_;
  Formulas formulas_;
  Instruction* barrier_ = nullptr;
  SmallVector<const Instruction*> between_;
};

}  // namespace

Formulas::Formulas(const Loop& loop, const Library& library) : library_(library) {
  known_[loop.getCanonicalInductionVariable()] = of_counter;
}

std::optional<Axes> Formulas::axes_of(const Value& value) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  if (!instruction) return 0;
  if (const auto known = known_.find(&value); known != known_.end()) return known->second;
  const auto axes = find_axes(*instruction);
  return known_[&value] = axes;
}

std::optional<Axes> Formulas::find_axes(const Instruction& instruction) {
  if (const auto coordinate = coordinate_of(instruction))
    return *coordinate < thread_coordinates ? 1U << *coordinate : 0;
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (extent_of(instruction) || (call && call->getCalledFunction() == library_.support("shared_bytes"))) return 0;
  if (!reads_argument(instruction) && operation_of(instruction) != Operation::either_order &&
      !(is_pure(instruction) && isSafeToSpeculativelyExecute(&instruction)))
    return std::nullopt;
  // The reverse sweep never repeats a decision on numbers, since it could round the other way.
  if (isa<FCmpInst, FPToSIInst, FPToUIInst>(instruction)) return std::nullopt;
  Axes all = 0;
  for (const Value* operand : instruction.operand_values()) {
    const auto axes = axes_of(*operand);
    if (!axes) return std::nullopt;
    all |= *axes;
  }
  return all;
}

std::vector<TileLoop> find_tile_loops(ControlFlow& flow, Axes read, bool is_tape_on_stack, const Library& library) {
  std::vector<TileLoop> found;
  for (Loop* loop : flow.loops().getLoopsInPreorder())
    if (loop->isInnermost() && loop->isLoopSimplifyForm() && loop->getCanonicalInductionVariable() &&
        loop->getExitingBlock() == loop->getLoopLatch() && loop->getExitBlock() && flow.last_iteration(*loop))
      Finder(*loop, is_tape_on_stack, library).run(read, found);
  return found;
}

}  // namespace ebb::compiler
