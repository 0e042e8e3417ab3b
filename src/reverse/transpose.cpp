#include "reverse/transpose.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include <cassert>
#include <cmath>

#include "ir/operations.hpp"
#include "reverse/traps.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

template <class Access>
Access* like(Access* access, const Instruction& model) {
  access->copyMetadata(model, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  return access;
}

void accumulate(const Instruction& load, Value* address, Value& amount, IRBuilderBase& builder) {
  const Operation sum = contention_of(load) == Contention::none ? Operation::accumulate : Operation::add_shared;
  set_contention(*like(emit(builder, sum, builder.getVoidTy(), {address, &amount}), load), contention_of(load));
}

/// Flushes the thread's private adjoint buffer at a written address. The adjoint there is incomplete until that is
/// done.
void flush(const Instruction& write, Value* address, Value* bytes, IRBuilderBase& builder) {
  if (contention_of(write) == Contention::team) emit(builder, Operation::flush, builder.getVoidTy(), {address, bytes});
}

void flush(const Instruction& write, Value* address, Type* type, IRBuilderBase& builder) {
  flush(write, address, builder.getInt64(write.getDataLayout().getTypeAllocSize(type)), builder);
}

/// Zeroes the adjoint at the address. Returns its old value if `is_wanted`, and otherwise null.
Value* take_from(const StoreInst& store, Value* address, bool is_wanted, IRBuilderBase& builder) {
  Type* type = store.getValueOperand()->getType();
  flush(store, address, type, builder);
  if (contention_of(store) > Contention::team && is_wanted) {
    CallInst* adjoint = emit(builder, Operation::take, type, address);
    set_contention(*adjoint, contention_of(store));
    return adjoint;
  }
  Value* adjoint = is_wanted ? like(builder.CreateAlignedLoad(type, address, store.getAlign()), store) : nullptr;
  like(builder.CreateAlignedStore(ConstantFP::get(type, 0), address, store.getAlign()), store);
  return adjoint;
}

}  // namespace

/// A tangent that is used only in its own block needs no variable.
bool Adjoints::is_local(const Value& tangent) {
  const auto [entry, is_new] = locals_.try_emplace(&tangent);
  const auto* definition = dyn_cast<Instruction>(&tangent);
  if (is_new)
    entry->second = definition && all_of(tangent.users(), [&](const User* user) {
                      return !isa<PHINode>(user) && cast<Instruction>(user)->getParent() == definition->getParent();
                    });
  return entry->second;
}

Value* Adjoints::take(Value& tangent, IRBuilderBase& builder) {
  return is_local(tangent) ? std::exchange(within_block_[&tangent], nullptr) : variables_.take(tangent, builder);
}

void Adjoints::add(Value& tangent, Value* amount, IRBuilderBase& builder) {
  if (!amount || !linear_.contains(&tangent)) return;
  if (is_local(tangent)) {
    Value*& adjoint = within_block_[&tangent];
    adjoint = adjoint ? adjoint_sum(adjoint, amount, builder, tangent.getName()) : amount;
  } else {
    variables_.store(tangent, adjoint_sum(variables_.load(tangent, builder), amount, builder, tangent.getName()),
                     builder);
  }
}

void Adjoints::transpose(Instruction& instruction, Primal primal, IRBuilderBase& builder) {
  if (auto* store = dyn_cast<StoreInst>(&instruction)) {  // *p = a   =>   da += *dp, *dp = 0
    Value* address = primal(store->getPointerOperand());
    Value& stored = *store->getValueOperand();
    add(stored, take_from(*store, address, linear_.contains(&stored), builder), builder);
  } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {  // *p += a   =>   da += *dp
    Value* address = primal(update->getPointerOperand());
    flush(*update, address, update->getType(), builder);
    add(*update->getValOperand(),
        builder.CreateAlignedLoad(update->getType(), address, shadow_alignment(update->getType(), builder)), builder);
  } else if (isa<CallInst>(instruction) && operation_of(instruction) != Operation::scale) {
    transpose_call(cast<CallInst>(instruction), primal, builder);
  } else if (!isa<ExtractValueInst>(instruction)) {  // A pullback takes the adjoints of its results itself.
    if (Value* adjoint = take(instruction, builder)) transpose_arithmetic(instruction, *adjoint, primal, builder);
  }
}

void Adjoints::trap(const Instruction& at, Value& given, Value& made, IRBuilderBase& builder) const {
  if (flow_.request().traps_nan) trap_bad_adjoint(at, given, made, arena_, flow_, builder);
}

void Adjoints::transpose_arithmetic(Instruction& instruction, Value& adjoint, Primal primal, IRBuilderBase& builder) {
  const auto operand = [&](unsigned index) -> Value& { return *instruction.getOperand(index); };
  Constant* zero = ConstantFP::get(adjoint.getType(), 0);
  switch (instruction.getOpcode()) {
    case Instruction::Load:  // y = *p   =>   *dp += dy
      trap(instruction, adjoint, adjoint, builder);
      return accumulate(instruction, primal(&operand(0)), adjoint, builder);
    case Instruction::Call: {  // y = a * partial   =>   da += dy * partial
      Value* amount = emit(builder, Operation::scale, adjoint.getType(), {&adjoint, primal(&operand(1))});
      trap(instruction, adjoint, *amount, builder);
      return add(operand(0), amount, builder);
    }
    case Instruction::FAdd:  // y = a + b   =>   da += dy, db += dy
      add(operand(0), &adjoint, builder);
      return add(operand(1), &adjoint, builder);
    case Instruction::FSub:  // y = a - b   =>   da += dy, db -= dy
      add(operand(0), &adjoint, builder);
      return add(operand(1), builder.CreateFNeg(&adjoint), builder);
    case Instruction::FNeg:  // y = -a   =>   da -= dy
      return add(operand(0), builder.CreateFNeg(&adjoint), builder);
    case Instruction::Select: {  // y = c ? a : b   =>   da += c ? dy : 0, db += c ? 0 : dy
      Value* condition = primal(&operand(0));
      add(operand(1), builder.CreateSelect(condition, &adjoint, zero), builder);
      return add(operand(2), builder.CreateSelect(condition, zero, &adjoint), builder);
    }
    default:  // y = (T)a   =>   da += (A)dy
      return add(operand(0), builder.CreateFPCast(&adjoint, operand(0).getType()), builder);
  }
}

void Adjoints::transpose_call(CallInst& call, Primal primal, IRBuilderBase& builder) {
  const Operation operation = operation_of(call);
  // sink(a, seed)   =>   da += seed
  if (operation == Operation::sink) return add(*call.getArgOperand(0), primal(call.getArgOperand(1)), builder);
  // undo(p, old)   =>   *p = old, in primal memory
  if (operation == Operation::undo) {
    Value* address = primal(call.getArgOperand(0));
    Value* old = primal(call.getArgOperand(1));
    like(builder.CreateAlignedStore(old, address, shadow_alignment(old->getType(), builder)), call);
    return;
  }
  if (operation == Operation::watch) {  // y = a   =>   error += |dy * value| * epsilon, da += dy
    Value* adjoint = take(call, builder);
    if (!adjoint) return;
    const double epsilon = std::ldexp(1, 1 - call.getType()->getFPMantissaWidth());
    builder.CreateCall(
        library_.support("add_rounding"),
        {call.getArgOperand(2), call.getArgOperand(3), builder.CreateFPCast(adjoint, builder.getDoubleTy()),
         builder.CreateFPCast(primal(call.getArgOperand(1)), builder.getDoubleTy()),
         ConstantFP::get(builder.getDoubleTy(), epsilon)});
    return add(*call.getArgOperand(0), adjoint, builder);
  }
  if (operation == Operation::shuffle) {  // y[lane] = a[source]   =>   da[source] += dy[lane]
    if (Value* adjoint = take(call, builder))
      add(*call.getArgOperand(0),
          emit(builder, Operation::unshuffle, call.getType(),
               {adjoint, primal(call.getArgOperand(1)), primal(call.getArgOperand(2))}),
          builder);
    return;
  }
  if (operation == Operation::none) {  // copy(to, from)   =>   dfrom += dto, dto = 0
    flush(call, primal(call.getArgOperand(4)), primal(call.getArgOperand(2)), builder);
    const bool is_plain = call.getCalledFunction() == library_.support("copy_shadows");
    builder.CreateCall(library_.support(is_plain ? "copy_adjoints_back" : "copy_device_adjoints_back"),
                       map_to_vector(call.args(), [&](Use& argument) { return primal(argument); }));
    return;
  }
  assert(operation == Operation::pullback && "no other operation is linear");
  // (y...) = f(a...)   =>   (da...) += propagate(frame, dy...)
  constexpr unsigned leading = 3;
  SmallVector<Value*> arguments{primal(call.getArgOperand(1)), primal(call.getArgOperand(2))};
  for (Type* type : cast<StructType>(call.getType())->elements()) arguments.push_back(ConstantFP::get(type, 0));
  for (User* result : call.users())
    if (Value* adjoint = take(*result, builder))
      arguments[2 + cast<ExtractValueInst>(result)->getIndices().front()] = adjoint;
  Value* adjoints = builder.CreateCall(cast<Function>(call.getArgOperand(0)), arguments);
  for (const Use& tangent : drop_begin(call.args(), leading))
    add(*tangent, builder.CreateExtractValue(adjoints, tangent.getOperandNo() - leading), builder);
}

}  // namespace ebb::compiler
