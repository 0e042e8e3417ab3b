#include "checkpoint/outline.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The parameters of detail::Sweep.
enum Parameter : std::uint8_t {
  invariants_parameter,
  state_parameter,
  arena_parameter,
  cursor_parameter,
  until_parameter
};

// The state starts with a detail::Progress: the step, and then the number of the exit that was taken.
constexpr std::uint64_t exit_offset = 8;
constexpr std::uint64_t progress_bytes = 16;

/// Returns the offset of a new field.
std::uint64_t add_field(std::uint64_t& bytes, Type* type, const Function& function) {
  return std::exchange(bytes, bytes + alignTo(function.getDataLayout().getTypeAllocSize(type), 8));
}

Value* offset_from(Value* base, std::uint64_t offset, IRBuilderBase& builder) {
  return builder.CreateInBoundsPtrAdd(base, builder.getInt64(offset));
}

bool is_taping(const Instruction& instruction, const Library& library) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && (operation_of(*call) == Operation::write_slot ||
                  call->getCalledFunction() == library.support("allocate_arrays") ||
                  call->getCalledFunction() == library.support("next_record"));
}

}  // namespace

LoopInterface::LoopInterface(Loop& loop, ControlFlow& flow, PHINode& counter, CallInst& record)
    : loop_(loop),
      counter_(counter),
      record_(record),
      exits_(flow.exits(loop)),
      blocks_(loop.block_begin(), loop.block_end()),
      state_bytes_(progress_bytes) {
  for (std::size_t next = 0; next < blocks_.size(); ++next)
    for (BasicBlock* successor : successors(blocks_[next]))
      if (!flow.returns(successor)) blocks_.insert(successor);
  state_[&counter] = 0;
  SmallVector<BasicBlock*> merges{loop.getHeader()};
  append_range(merges, make_second_range(exits_));
  for (BasicBlock* block : merges)
    for (const PHINode& phi : block->phis())
      if (&phi != &counter) state_[&phi] = add_field(state_bytes_, phi.getType(), *block->getParent());
}

Value* LoopInterface::field(Value* state, const PHINode& phi, IRBuilderBase& builder) const {
  assert((state_.contains(&phi) || &phi == &counter_) && "only the counter, which comes first, has no entry");
  return offset_from(state, state_.lookup(&phi), builder);
}

LoopInterface::Outlined LoopInterface::outline(bool tapes, const LinearFunction& linear, const Library& library) {
  Function& thunk = *loop_.getHeader()->getParent();
  IRBuilder<> builder(thunk.getContext());
  Type* pointer = builder.getPtrTy();
  Function* sweep = create_like(
      thunk, FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer, pointer, builder.getInt64Ty()}, false),
      "ebb." + Twine(tapes ? "record." : "advance.") + loop_.getName());
  if (thunk.hasPersonalityFn()) sweep->setPersonalityFn(thunk.getPersonalityFn());
  ValueToValueMapTy clones;
  clones[record_.getArgOperand(0)] = sweep->getArg(arena_parameter);
  clones[record_.getArgOperand(1)] = sweep->getArg(cursor_parameter);
  BasicBlock* entry = BasicBlock::Create(thunk.getContext(), "entry", sweep);
  clones[loop_.getLoopPreheader()] = entry;
  SmallVector<BasicBlock*> made;
  for (BasicBlock* block : blocks_) clones[block] = made.emplace_back(CloneBasicBlock(block, clones, "", sweep));
  for (const Loop::Edge& exit : exits_) clones[exit.second] = BasicBlock::Create(thunk.getContext(), "exit", sweep);
  remapInstructionsInBlocks(made, clones);
  for (BasicBlock* block : made)
    for (PHINode& phi : block->phis())
      phi.removeIncomingValueIf([&](unsigned index) { return phi.getIncomingBlock(index)->getParent() != sweep; },
                                false);
  IRBuilder<>(entry).CreateBr(made.front());
  add_ends(*sweep, clones);

  Copies copies;
  for (BasicBlock* block : loop_.blocks())
    for (const Instruction& instruction : *block) {
      auto* copy = cast<Instruction>(clones[&instruction]);
      if (tapes || !is_taping(*copy, library)) {
        copies.emplace_back(copy, cast_or_null<Instruction>(linear.origins.lookup(&instruction)));
        continue;
      }
      if (!copy->use_empty()) copy->replaceAllUsesWith(PoisonValue::get(copy->getType()));
      copy->eraseFromParent();
    }
  stripDebugInfo(*sweep);
  bind_invariants(*sweep, library);
  return {sweep, std::move(copies)};
}

/// Loads the state at the start, and stores it at each exit and at the step where the sweep is to stop.
void LoopInterface::add_ends(Function& sweep, ValueToValueMapTy& clones) const {
  const auto clone_of = [&](Value* value) { return clones.count(value) ? static_cast<Value*>(clones[value]) : value; };
  auto* header = cast<BasicBlock>(clones[loop_.getHeader()]);
  auto* latch = cast<BasicBlock>(clones[loop_.getLoopLatch()]);
  Value* state = sweep.getArg(state_parameter);
  BasicBlock* check = BasicBlock::Create(sweep.getContext(), "check", &sweep);
  BasicBlock* pause = BasicBlock::Create(sweep.getContext(), "pause", &sweep);
  latch->getTerminator()->replaceSuccessorWith(header, check);
  latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  header->replacePhiUsesWith(latch, check);
  IRBuilder<> start(sweep.getEntryBlock().getTerminator());
  IRBuilder<> builder(pause);
  for (PHINode& phi : loop_.getHeader()->phis()) {
    auto* copy = cast<PHINode>(clones[&phi]);
    copy->setIncomingValueForBlock(&sweep.getEntryBlock(),
                                   start.CreateAlignedLoad(phi.getType(), field(state, phi, start), Align(1)));
    builder.CreateAlignedStore(copy->getIncomingValueForBlock(check), field(state, phi, builder), Align(1));
  }
  builder.CreateRetVoid();
  builder.SetInsertPoint(check);
  auto* counter = cast<PHINode>(clones[&counter_]);
  builder.CreateCondBr(builder.CreateICmpEQ(counter->getIncomingValueForBlock(check), sweep.getArg(until_parameter)),
                       pause, header);

  for (const auto [index, exit] : enumerate(exits_)) {
    builder.SetInsertPoint(cast<BasicBlock>(clones[exit.second]));
    for (PHINode& phi : exit.second->phis())
      builder.CreateAlignedStore(clone_of(phi.getIncomingValueForBlock(exit.first)), field(state, phi, builder),
                                 Align(1));
    builder.CreateStore(builder.CreateAdd(counter, builder.getInt64(1)), state);
    builder.CreateStore(builder.getInt64(index + 1), offset_from(state, exit_offset, builder));
    builder.CreateRetVoid();
  }
}

/// Replaces each use of a value of the thunk with a load from the invariants. An inner loop's cursor gets a variable of
/// the sweep's own instead.
void LoopInterface::bind_invariants(Function& sweep, const Library& library) {
  IRBuilder<> builder(&sweep.getEntryBlock(), sweep.getEntryBlock().begin());
  const auto is_cursor = [&](const Value* value) {
    return isa<AllocaInst>(value) && any_of(value->users(), [&](const User* user) {
             return isa<CallInst>(user) && cast<CallInst>(user)->getCalledFunction() == library.support("next_record");
           });
  };
  DenseMap<Value*, Value*> bound;
  for (Instruction& instruction : instructions(sweep))
    for (Use& operand : instruction.operands()) {
      const auto* argument = dyn_cast<Argument>(operand);
      const auto* definition = dyn_cast<Instruction>(operand);
      if (!(argument && argument->getParent() != &sweep) && !(definition && definition->getFunction() != &sweep))
        continue;
      Value*& own = bound[operand];
      if (!own && is_cursor(operand))
        own = create_variable(sweep, cast<AllocaInst>(operand)->getAllocatedType(), "cursor");
      if (!own) {
        if (!invariants_.contains(operand))
          invariants_[operand] = add_field(invariant_bytes_, operand->getType(), sweep);
        own = builder.CreateAlignedLoad(operand->getType(),
                                        offset_from(sweep.getArg(invariants_parameter), invariants_[operand], builder),
                                        Align(1), operand->getName());
      }
      operand.set(own);
    }
}

std::array<Value*, 2> LoopInterface::pack(IRBuilderBase& builder) const {
  Function& thunk = *loop_.getHeader()->getParent();
  const auto create = [&](std::uint64_t bytes, const Twine& name) {
    return create_variable(thunk, ArrayType::get(builder.getInt64Ty(), bytes / 8), name);
  };
  Value* invariants = create(invariant_bytes_, "invariants");
  Value* state = create(state_bytes_, "state");
  for (const auto& [value, offset] : invariants_)
    builder.CreateAlignedStore(value, offset_from(invariants, offset, builder), Align(1));
  for (PHINode& phi : loop_.getHeader()->phis()) builder.CreateAlignedStore(&phi, field(state, phi, builder), Align(1));
  builder.CreateStore(builder.getInt64(0), offset_from(state, exit_offset, builder));
  return {invariants, state};
}

void LoopInterface::leave(Value* state, IRBuilderBase& builder) const {
  Value* taken = builder.CreateLoad(builder.getInt64Ty(), offset_from(state, exit_offset, builder));
  for (const Loop::Edge& exit : exits_)
    for (PHINode& phi : exit.second->phis())
      phi.addIncoming(builder.CreateAlignedLoad(phi.getType(), field(state, phi, builder), Align(1)),
                      builder.GetInsertBlock());
  SwitchInst* choice = builder.CreateSwitch(taken, exits_.front().second);
  for (const auto [index, exit] : drop_begin(enumerate(exits_)))
    choice->addCase(builder.getInt64(index + 1), exit.second);
}

}  // namespace ebb::compiler
