#include "checkpoint/effects.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <ebb/abi/loops.hpp>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "ir/ranges.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Skips `instruction` when `condition` holds, and leaves the builder after it. Returns the phi that replaces its
/// result, which is zero when it is skipped, or null if the result has no users.
Value* skip_if(Value* condition, Instruction& instruction, IRBuilderBase& builder) {
  BasicBlock* head = instruction.getParent();
  BasicBlock* body = head->splitBasicBlock(&instruction);
  auto* invoke = dyn_cast<InvokeInst>(&instruction);
  BasicBlock* done = invoke ? invoke->getNormalDest() : body;
  if (invoke) FoldSingleEntryPHINodes(done);
  BasicBlock* tail = done->splitBasicBlock(invoke ? &done->front() : instruction.getNextNode());
  ReplaceInstWithInst(head->getTerminator(), BranchInst::Create(tail, body, condition));
  builder.SetInsertPoint(tail, tail->begin());
  if (instruction.use_empty()) return nullptr;
  PHINode* result = builder.CreatePHI(instruction.getType(), 2);
  instruction.replaceAllUsesWith(result);
  result->addIncoming(&instruction, done);
  result->addIncoming(Constant::getNullValue(instruction.getType()), head);
  return result;
}

/// Whether a generated instruction loads or stores a shadow pointer. The only other pointers that generated code moves
/// are those in the tape's cursors, which are on the stack.
bool moves_shadow_pointer(const Instruction& access) {
  return isa<LoadInst, StoreInst>(access) && getLoadStoreType(&access)->isPointerTy() &&
         !isa<AllocaInst>(getUnderlyingObject(getLoadStorePointerOperand(&access)));
}

/// Returns the range to watch for a shadow pointer. The range is never widened over a loop, because the neighbouring
/// bytes may be adjoints, which must not be restored.
Range range_of_shadow_pointer(Value& address, IRBuilderBase& builder) {
  Value* bytes = builder.getInt64(size_of(Kind::pointer));
  auto* found = dyn_cast<CallInst>(&address);
  const bool may_be_absent = operation_of(address) == Operation::locate && isa<PoisonValue>(found->getArgOperand(2));
  if (!may_be_absent) return {&address, bytes};
  return {found->getArgOperand(1), builder.CreateSelect(found->getArgOperand(0), bytes, builder.getInt64(0))};
}

/// Whether an address is likely to be the same in each iteration: it does not depend on a phi of the loop, though it
/// may be loaded there.
bool is_steady(const Value& address, const Loop& loop) {
  SmallSetVector<const Value*, 8> inputs;
  inputs.insert(&address);
  for (std::size_t next = 0; next < inputs.size(); ++next)
    if (const auto* input = dyn_cast<Instruction>(inputs[next]); input && loop.contains(input)) {
      if (isa<PHINode>(input)) return false;
      insert_all(inputs, input->operand_values());
    }
  return true;
}

/// Calls a routine's plain function instead of its primal, for a sweep that does not tape.
void call_plainly(CallBase& call, const CallBase& original) {
  SmallVector<Value*> arguments(call.arg_begin(), call.arg_begin() + original.arg_size());
  arguments[1] = original.getArgOperand(1);
  IRBuilder<> builder(&call);
  call_instead(call, *original.getCalledFunction(), arguments, builder);
  if (!call.use_empty()) call.replaceAllUsesWith(PoisonValue::get(call.getType()));
  call.eraseFromParent();
}

/// Skips an instruction during a replay, and takes its result from the log of the first run.
void run_once(Instruction& instruction, const Library& library) {
  IRBuilder<> builder(&instruction);
  Value* result = skip_if(builder.CreateCall(library.support("replays")), instruction, builder);
  if (!result) return;
  AllocaInst* room = create_variable(*instruction.getFunction(), result->getType(), "logged");
  const auto uses = to_vector(make_pointer_range(result->uses()));
  builder.CreateStore(result, room);
  builder.CreateCall(library.support("remember"),
                     {room, builder.getInt64(instruction.getDataLayout().getTypeAllocSize(result->getType()))});
  Value* logged = builder.CreateLoad(result->getType(), room);
  for (Use* use : uses) use->set(logged);
}

}  // namespace

void make_deferrable(CallBase& call, Function& keeps, ArrayRef<Value*> leading) {
  IRBuilder<> builder(&call);
  skip_if(builder.CreateCall(&keeps, deferred_arguments(call, leading, builder)), call, builder);
}

Instrumenter::Instrumenter(const Replay& replay, const AllHalves& all, const Library& library, bool tapes)
    : replay_(replay), library_(library), tapes_(tapes) {
  for (const Halves& halves : make_second_range(all)) primals_[halves.primal] = halves.linear;
}

Function* Instrumenter::copy_of(Function& callee) {
  if (Function* known = copies_.lookup(&callee)) return known;
  ValueToValueMapTy clones;
  Function* copy = copies_[&callee] = made_.emplace_back(CloneFunction(&callee, clones));
  copy->setName(callee.getName() + ".replayable");
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  copy->removeFnAttr(Attribute::Memory);
  const LinearFunction* linear = primals_.lookup(&callee);
  Copies copies;
  for (const Instruction& instruction : instructions(callee))
    copies.emplace_back(cast<Instruction>(clones[&instruction]),
                        linear ? cast_or_null<Instruction>(linear->origins.lookup(&instruction)) : &instruction);
  run(*copy, copies, false);
  for (Instruction& write : make_early_inc_range(instructions(copy)))
    if (!tapes_ && operation_of(write) == Operation::write_slot) write.eraseFromParent();
  IRBuilder<> builder(&copy->getEntryBlock(), copy->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument& parameter : copy->args())
    if (parameter.hasByValAttr())
      mark_new(parameter, builder.getInt64(parameter.getPassPointeeByValueCopySize(copy->getDataLayout())), builder);
  position_calls(*copy);
  return copy;
}

void Instrumenter::mark_new(Value& memory, Value* bytes, IRBuilderBase& builder) {
  builder.CreateCall(library_.support("is_new"), {&memory, bytes});
  // AddressSanitizer gives each call's variables new addresses, which would fill the undo log. Assembly stops that.
  if (isa<AllocaInst, Argument>(memory))
    builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "", "", true));
}

bool Instrumenter::is_routine(const Instruction* original) const {
  const auto* call = dyn_cast_or_null<CallBase>(original);
  return call && library_.role(*call) == Role::routine;
}

void Instrumenter::add_watches(Function& function, const Copies& copies, bool is_sweep) {
  ControlFlow flow(function);
  const Loop* limit = is_sweep ? flow.loops().getTopLevelLoops().front() : nullptr;
  IRBuilder<> builder(function.getContext());
  const auto weigh = [&] {
    const Loop* loop = flow.loops().getLoopFor(builder.GetInsertBlock());
    // In a parallel region, each added call takes a lock.
    is_light_ &=
        is_sweep ? !loop || loop == limit || !loop->isInnermost() : !loop && function.hasFnAttribute(region_attribute);
  };
  Value* met_lines = nullptr;
  const auto watch = [&](Range range) {
    weigh();
    Value* bytes = builder.CreateZExt(range.bytes, builder.getInt64Ty());
    const auto* size = dyn_cast<ConstantInt>(bytes);
    const Loop* loop = flow.loops().getLoopFor(builder.GetInsertBlock());
    if (!size || size->isZero() || size->uge(detail::MetLines::line_bytes) || !loop || loop == limit) {
      builder.CreateCall(library_.support("watch"), {range.begin, bytes});
      return;
    }
    if (!met_lines)
      met_lines = IRBuilder<>(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
                      .CreateCall(library_.support("met_lines"));
    if (!is_steady(*range.begin, *loop)) {
      builder.CreateCall(library_.support("watch_value"), {met_lines, range.begin, bytes});
      return;
    }
    AllocaInst* latest = create_variable(function, builder.getPtrTy(), "watched");
    IRBuilder<>(cast<Instruction>(met_lines)).CreateStore(ConstantPointerNull::get(builder.getPtrTy()), latest);
    builder.CreateCall(library_.support("watch_unless_latest"), {met_lines, latest, range.begin, bytes});
  };
  bool is_overwritten_later = false;
  for (const auto& [copy, original] : copies) {
    const Effect effect = replay_.effects.lookup(original);
    builder.SetInsertPoint(copy);
    if (is_contained({Effect::once, Effect::recalls, Effect::allocates, Effect::frees}, effect)) weigh();
    if (auto* transfer = dyn_cast<MemIntrinsic>(copy); transfer && effect != Effect::none && effect != Effect::once) {
      watch({transfer->getRawDest(), transfer->getLength()});
      if (effect == Effect::copies) watch({transfer->getArgOperand(1), transfer->getLength()});
    } else if (is_routine(original)) {
      for (const RoutineArray& array : arrays_of(cast<CallBase>(*original)))
        if (array.is_written || effect == Effect::copies)
          watch({copy->getOperand(array.address_position), copy->getOperand(array.bytes_position)});
    } else if (effect == Effect::undone) {
      const Range range = hoisted_range(*copy, limit, flow, builder);
      watch(range);
      builder.CreateCall(library_.support("stays_undone"), {range.begin, range.bytes});
    } else if (effect == Effect::writes || effect == Effect::reads) {
      watch(hoisted_range(*copy, limit, flow, builder));
    } else if (!original && moves_shadow_pointer(*copy) && (isa<StoreInst>(copy) || is_overwritten_later)) {
      watch(range_of_shadow_pointer(*getLoadStorePointerOperand(copy), builder));
    }
    // The accesses to shadows come straight after the primal access from which they were made.
    if (original) is_overwritten_later = effect == Effect::reads || effect == Effect::copies;
  }
}

void Instrumenter::allocate(CallBase& call, const CallBase& original) {
  const Callee allocator = library_.describe(original);
  IRBuilder<> builder(&call);
  Value* bytes = call.getArgOperand(allocator.size_argument);
  if (allocator.zeroes) bytes = builder.CreateMul(bytes, call.getArgOperand(1));
  Value* alignment = builder.getInt64(0);
  if (!allocator.zeroes && call.arg_size() > 1 &&
      call.getArgOperand(1 - allocator.size_argument)->getType()->isIntegerTy(64))
    alignment = call.getArgOperand(1 - allocator.size_argument);
  Value* block = skip_if(builder.CreateCall(library_.support("replays")), call, builder);
  if (!block) return;
  const auto uses = to_vector(make_pointer_range(block->uses()));
  Value* kept = builder.CreateCall(
      library_.support(allocator.measure_in(*call.getModule()) ? "allocated_to_resize" : "allocated"),
      {block, bytes, alignment, builder.getInt64(allocator.zeroes)});
  for (Use* use : uses) use->set(kept);
}

void Instrumenter::adapt_call(CallBase& call, const Instruction* original, bool logs_blocks) {
  const Effect effect = replay_.effects.lookup(original);
  Function* callee = call.getCalledFunction();
  IRBuilder<> builder(&call);
  // The checkpoints keep the shadows of a sweep's blocks, so none of them is one of the arena's spares.
  const bool is_reusable = callee == library_.support("allocate_reusable_shadow");
  if (is_reusable) call.setCalledFunction(callee = library_.support("allocate_block_shadow"));
  if (is_routine(original)) {
    if (!tapes_) call_plainly(call, cast<CallBase>(*original));
  } else if (effect == Effect::allocates) {
    allocate(call, cast<CallBase>(*original));
  } else if (effect == Effect::frees) {
    make_deferrable(call, *library_.support("keeps"), {});
  } else if (effect == Effect::recalls) {
    skip_if(builder.CreateCall(library_.support("replays")), call, builder);
    builder.CreateCall(library_.support("remember"),
                       {call.getArgOperand(0), builder.CreateZExt(call.getArgOperand(2), builder.getInt64Ty())});
  } else if (effect == Effect::measures || (!original && logs_blocks && is_measure(call, library_))) {
    call.setCalledFunction(library_.support("usable_size"));
  } else if (effect == Effect::calls || primals_.contains(callee)) {
    call.setCalledFunction(copy_of(*callee));
    call.removeFnAttr(Attribute::Memory);
    is_light_ &= callee->hasFnAttribute(region_attribute);
  } else if (callee == library_.support("allocate_block_shadow") && logs_blocks) {
    ReplaceInstWithInst(&call, CallInst::Create(library_.support("shadow_of_allocated"),
                                                {call.getArgOperand(1), builder.getInt64(is_reusable ? 1 : 0)}));
  } else if (is_contained({library_.support("allocate_shadow"), library_.support("allocate_block_shadow")}, callee)) {
    builder.SetInsertPoint(call.getNextNode());
    mark_new(call, call.getArgOperand(1), builder);
  }
}

void Instrumenter::run(Function& function, const Copies& all, bool is_sweep) {
  // What happens on the way to an exception is never replayed.
  const BlockSet returning = returning_blocks(function);
  Copies copies = all;
  erase_if(copies, [&](const auto& pair) { return !returning.contains(pair.first->getParent()); });
  add_watches(function, copies, is_sweep);
  for (const auto& [copy, original] : copies)
    if (auto* variable = dyn_cast<AllocaInst>(copy); variable && original && !replay_.unwatched.contains(original)) {
      IRBuilder<> builder(variable->getNextNode());
      const std::uint64_t element = function.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
      mark_new(*variable,
               builder.CreateMul(builder.CreateZExtOrTrunc(variable->getArraySize(), builder.getInt64Ty()),
                                 builder.getInt64(element)),
               builder);
    }
  // A block that a thread allocates and frees by itself is not logged.
  const bool logs_blocks =
      any_of(copies, [&](const auto& pair) { return replay_.effects.lookup(pair.second) == Effect::allocates; });
  for (const auto& [copy, original] : copies)
    if (replay_.effects.lookup(original) == Effect::once) {
      run_once(*copy, library_);
    } else if (replay_.effects.lookup(original) == Effect::skipped) {
      IRBuilder<> builder(copy);
      skip_if(builder.CreateCall(library_.support("replays")), *copy, builder);
    } else if (const auto obstacle = replay_.forbidden.find(original); obstacle != replay_.forbidden.end()) {
      IRBuilder<> builder(copy);
      builder.CreateCall(library_.support("cannot_replay"), builder.CreateGlobalString(obstacle->second));
    } else if (auto* call = dyn_cast<CallBase>(copy)) {
      adapt_call(*call, original, logs_blocks);
    }
}

}  // namespace ebb::compiler
