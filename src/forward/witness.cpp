#include "forward/witness.hpp"

#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cassert>

#include "analysis/byte_moves.hpp"
#include "ir/compatibility.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The positions of the arguments of witness_read and witness_write.
enum Position : std::uint8_t { address_at = 2, bytes_at, stride_at, count_at, has_shadow_at };

Constant* make_facts(ArrayRef<Constant*> fields, IRBuilderBase& builder) {
  Constant* facts = ConstantStruct::getAnon(fields);
  return new GlobalVariable(*builder.GetInsertBlock()->getModule(), facts->getType(), true, GlobalValue::PrivateLinkage,
                            facts, "ebb.witnessed");
}

/// Describes an access that every iteration makes by its first address and the step to the next address.
struct Sweep {
  const SCEV* first;
  const SCEV* stride;
};

std::optional<Sweep> sweep_of(CallInst& told, const Loop& loop, ControlFlow& flow) {
  ScalarEvolution& evolution = flow.evolution();
  if (!flow.dominators().dominates(told.getParent(), loop.getLoopLatch()) ||
      !loop.isLoopInvariant(told.getArgOperand(bytes_at)) || !loop.isLoopInvariant(told.getArgOperand(has_shadow_at)))
    return std::nullopt;
  const SCEV* address = evolution.getSCEV(told.getArgOperand(address_at));
  if (evolution.isLoopInvariant(address, &loop))
    return Sweep{address, evolution.getZero(told.getArgOperand(stride_at)->getType())};
  const auto* moving = dyn_cast<SCEVAddRecExpr>(address);
  if (!moving || moving->getLoop() != &loop || !moving->isAffine()) return std::nullopt;
  return Sweep{moving->getStart(), moving->getStepRecurrence(evolution)};
}

}  // namespace

CallInst* WitnessCalls::call(StringRef name, ArrayRef<Value*> arguments, IRBuilderBase& builder) {
  const Library& library = activity_.flow().library();
  BasicBlock& entry = arena_.getParent()->getEntryBlock();
  if (!witness_) witness_ = IRBuilder<>(&entry, entry.begin()).CreateCall(library.support("witness_of"), &arena_);
  SmallVector<Value*> all{witness_};
  append_range(all, arguments);
  return builder.CreateCall(library.support(name), all);
}

void WitnessCalls::tell(const Instruction& original, Instruction& clone, HasShadow has_shadow, IRBuilderBase& after) {
  const Witnesses& witnesses = activity_.witnesses();
  if (!witnesses.is_told_of(original)) return;
  IRBuilder<> before(&clone);
  if (witnesses.looks_away_at(original)) call("witness_looks_away", {}, before);
  if (activity_.escapes().is_writer(original)) tell_writer(original, before);
  if (witnesses.sees_read(original)) tell_access(original, clone, false, has_shadow, before);
  if (witnesses.sees_write(original)) tell_access(original, clone, true, has_shadow, after);
}

void WitnessCalls::tell_writer(const Instruction& original, IRBuilderBase& builder) {
  const auto* writer = dyn_cast<CallBase>(&original);
  const Function* callee = writer ? writer->getCalledFunction() : nullptr;
  const std::string subject = callee ? "the call to '" + readable_name(*callee) + "'" : "the call";
  const std::string description =
      (writer ? subject : "the thread that is awaited") + " at " + activity_.flow().place_of(original);
  call("witness_writer",
       make_facts({builder.CreateGlobalString(description), builder.getInt8(activity_.escapes().is_informed(original))},
                  builder),
       builder);
}

void WitnessCalls::tell_access(const Instruction& original, Instruction& clone, bool writes, HasShadow has_shadow,
                               IRBuilderBase& builder) {
  const Flow& flow = activity_.flow();
  const Value& address = Witnesses::address_of(original, writes);
  const auto as_size = [&](Value* value) { return builder.CreateZExtOrTrunc(value, builder.getInt64Ty()); };
  Value* bytes = nullptr;
  if (isa<MemIntrinsic>(clone)) {
    bytes = as_size(clone.getOperand(2));
  } else if (isa<CallBase>(clone)) {  // calloc
    bytes = builder.CreateSelect(builder.CreateIsNull(&clone), builder.getInt64(0),
                                 builder.CreateMul(clone.getOperand(0), clone.getOperand(1)));
  } else {
    bytes = builder.getInt64(
        bytes_of(isa<StoreInst>(clone) ? clone.getOperand(0)->getType() : clone.getType(), clone.getDataLayout()));
  }
  const auto has_numbers = [&](const Activity::Traffic& end) { return end.writes == writes && end.has_numbers; };
  const bool moves_numbers = any_of(activity_.traffic(original), has_numbers);
  const bool is_active =
      moves_numbers && (!writes || activity_.escapes().written(original, [](ObjectId) { return true; }) != 0);
  Origins origins = 0;
  bool lasts = true;
  for (const Target& target : flow.targets(address)) {
    const Object& object = flow.memory()[target.object];
    origins |= object.reached_from;
    lasts &= object.home == Home::external && (object.reached_from & flow.memory().effects().reshaped) == 0;
  }
  Constant* facts =
      make_facts({builder.CreateGlobalString(flow.place_of(original)),
                  builder.getInt64(writes ? 0 : activity_.witnesses().input_at(address)), builder.getInt8(is_active),
                  builder.getInt8(lasts && (origins & argument_origins) != 0)},
                 builder);
  // The shadow of an argument that is copied in and out is looked up by address, so it exists although no pointer leads
  // to it.
  Value* is_shadowed = (origins & activity_.paired()) != 0 ? builder.getTrue() : has_shadow(address);
  call(writes ? "witness_write" : "witness_read",
       {facts, const_cast<Value*>(&Witnesses::address_of(clone, writes)), bytes, builder.getInt64(0),
        builder.getInt64(1), moves_numbers ? is_shadowed : builder.getFalse()},
       builder)
      ->addParamAttr(has_shadow_at, Attribute::ZExt);
}

/// Moves the reports of a loop's reads before the loop, and those of its writes after it. That is sound if no opaque
/// code runs in the loop. If a read may see what an earlier iteration wrote, all the reports must stay in place.
void WitnessCalls::hoist(const Loop& loop, ControlFlow& flow) {
  assert(witness_ && "only a function that reports something has calls to hoist");
  const Library& library = activity_.flow().library();
  ScalarEvolution& evolution = flow.evolution();
  const bool is_counted = loop.isLoopSimplifyForm() && loop.getExitingBlock() == loop.getLoopLatch();
  const SCEV* last = is_counted && loop.getUniqueExitBlock() ? flow.last_iteration(loop) : nullptr;
  if (!last) return;
  Instruction* before = loop.getLoopPreheader()->getTerminator();
  SCEVExpander expander(evolution, "ebb");
  std::array<SmallVector<std::pair<CallInst*, Sweep>>, 2> sweeps;
  for (BasicBlock* block : make_filter_range(flow.blocks(), [&](const BasicBlock* any) { return loop.contains(any); }))
    for (Instruction& instruction : *block) {
      auto* told = dyn_cast<CallInst>(&instruction);
      if (!told || !is_contained(told->args(), witness_)) {
        // The callee may report accesses of its own.
        if (told && is_contained(told->args(), &arena_) && told->mayWriteToMemory()) return;
        continue;
      }
      const bool writes = told->getCalledFunction() == library.support("witness_write");
      const bool reads = told->getCalledFunction() == library.support("witness_read");
      const auto sweep = reads || writes ? sweep_of(*told, loop, flow) : std::nullopt;
      if (!sweep || !expander.isSafeToExpandAt(sweep->first, before) ||
          !expander.isSafeToExpandAt(sweep->stride, before))
        return;
      sweeps[writes ? 1 : 0].emplace_back(told, *sweep);
    }
  for (const Sweep& read : make_second_range(sweeps[0]))
    for (const Sweep& write : make_second_range(sweeps[1]))
      if (evolution.getPointerBase(read.first) == evolution.getPointerBase(write.first) &&
          (read.first != write.first || read.stride != write.stride))
        return;
  Type* size = Type::getInt64Ty(before->getContext());
  const SCEV* count = evolution.getAddExpr(evolution.getTruncateOrZeroExtend(last, size), evolution.getOne(size));
  if (!expander.isSafeToExpandAt(count, before)) return;
  Instruction* after = &*loop.getUniqueExitBlock()->getFirstInsertionPt();
  for (const bool writes : {false, true})
    for (const auto& [told, sweep] : sweeps[writes ? 1 : 0]) {
      told->setArgOperand(address_at, expander.expandCodeFor(sweep.first, sweep.first->getType(), before));
      told->setArgOperand(stride_at, expander.expandCodeFor(sweep.stride, size, before));
      told->setArgOperand(count_at, expander.expandCodeFor(count, size, before));
      Instruction* place = writes ? after : before;
      told->moveBefore(*place->getParent(), place->getIterator());
    }
}

void WitnessCalls::finish(bool is_thunk) {
  Function& function = *arena_.getParent();
  if (witness_) {
    ControlFlow flow(function);
    for (const Loop* loop : flow.loops().getLoopsInPreorder())
      if (loop->isInnermost()) hoist(*loop, flow);
  }
  if (!is_thunk || !activity_.witnesses().is_needed()) return;
  const Flow& flow = activity_.flow();
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  builder.CreateCall(flow.library().support("open_witness"), {&arena_, builder.getInt1(flow.request().exported)})
      ->addParamAttr(1, Attribute::ZExt);
  for (BasicBlock& block : function)
    if (isa<ReturnInst>(block.getTerminator()))
      IRBuilder<>(block.getTerminator()).CreateCall(flow.library().support("close_witness"), &arena_);
}

}  // namespace ebb::compiler
