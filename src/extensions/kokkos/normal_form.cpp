#include "extensions/kokkos/normal_form.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include "extensions/kokkos/allocations.hpp"
#include "extensions/kokkos/calls.hpp"
#include "extensions/kokkos/teams.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Passes a copy of each handle to the call. A handle is a member of a view or a closure, and that whole object would
/// otherwise count as changed by opaque code.
void isolate_handles(CallBase& call, StringRef name) {
  constexpr std::uint64_t largest_handle = 16;
  const bool writes = name.ends_with("::cleanup") ||
                      is_contained({"Kokkos::OpenMP::OpenMP", "Kokkos::Serial::Serial", "Kokkos::Cuda::Cuda"}, name);
  call.addFnAttr(Attribute::get(call.getContext(), expanded_attribute));
  for (Use& argument : call.args()) {
    const std::uint64_t bytes = call.getCalledFunction()->getParamDereferenceableBytes(argument.getOperandNo());
    if (bytes == 0 || bytes > largest_handle || bytes % size_of(Kind::pointer) != 0) continue;
    IRBuilder<> builder(&call);
    Value* handle = argument;
    AllocaInst* copy = create_variable(*call.getFunction(), ArrayType::get(builder.getPtrTy(), 2), "handle");
    const auto move = [&](Value* to, Value* from) {
      for (std::uint64_t offset = 0; offset < bytes; offset += size_of(Kind::pointer))
        builder.CreateStore(
            builder.CreateLoad(builder.getPtrTy(), builder.CreatePtrAdd(from, builder.getInt64(offset))),
            builder.CreatePtrAdd(to, builder.getInt64(offset)));
    };
    move(copy, handle);
    argument.set(copy);
    call.removeParamAttr(argument.getOperandNo(), Attribute::Dereferenceable);
    if (!writes || argument.getOperandNo() > 0) continue;
    go_after(call, builder);
    move(handle, copy);
  }
}

/// Hides an atomic that counts the copies of an execution space. It would otherwise count as a store to any memory.
void hide_count(CallBase& call) {
  Function& atomic = *call.getCalledFunction();
  const std::string name = (counter_prefix + atomic.getName()).str();
  Function* hidden = call.getModule()->getFunction(name);
  if (!hidden) {
    ValueToValueMapTy clones;
    hidden = CloneFunction(&atomic, clones);
    hidden->setName(name);
    hidden->setLinkage(GlobalValue::InternalLinkage);
    hidden->setComdat(nullptr);
  }
  call.setCalledFunction(hidden);
}

/// Tells the optimiser that nothing else leads to a thread's partial result, which can then stay in a register. It is
/// the last pointer that the loop of a reduction or a scan takes.
void isolate_partial_result(Function& loop) {
  for (Argument& parameter : reverse(loop.args()))
    if (parameter.getType()->isPointerTy()) return parameter.addAttr(Attribute::NoAlias);
}

/// Replaces a raw copy with a memmove. The last three arguments are the target, the source and the number of bytes, and
/// an execution space may come before them.
void expand_copy(CallBase& call) {
  IRBuilder<> builder(&call);
  const unsigned first = call.arg_size() - 3;
  builder.CreateMemMove(call.getArgOperand(first), Align(1), call.getArgOperand(first + 1), Align(1),
                        call.getArgOperand(first + 2));
  replace(as_plain_call(call), nullptr);
}

/// Replaces a raw fill with a memset. The arguments are an execution space, the target and the number of bytes.
void expand_fill(CallBase& call) {
  IRBuilder<> builder(&call);
  builder.CreateMemSet(call.getArgOperand(1), builder.getInt8(0), call.getArgOperand(2), Align(1));
  replace(as_plain_call(call), nullptr);
}

/// Replaces an atomic sum with LLVM's instruction, because some versions of Kokkos write it in assembly.
bool expand_atomic(CallBase& call, StringRef name) {
  const bool adds = is_contained({"Kokkos::atomic_add", "Kokkos::atomic_fetch_add"}, name);
  const bool subtracts = is_contained({"Kokkos::atomic_sub", "Kokkos::atomic_fetch_sub"}, name);
  if (call.arg_size() != 2 || (!adds && !subtracts)) return false;
  const std::string parameters = demangled(call.getCalledFunction()->getName()).parameters;
  IRBuilder<> builder(&call);
  Type* type = parameters.starts_with("(double") ? builder.getDoubleTy() : builder.getFloatTy();
  if (!parameters.starts_with("(double") && !parameters.starts_with("(float")) return false;
  Value* amount = call.getArgOperand(1);
  if (amount->getType()->isPointerTy()) amount = builder.CreateLoad(type, amount);
  Value* old = builder.CreateAtomicRMW(adds ? AtomicRMWInst::FAdd : AtomicRMWInst::FSub, call.getArgOperand(0), amount,
                                       std::nullopt, AtomicOrdering::Monotonic);
  Value* result = call.getType()->isVoidTy() ? nullptr : old;
  replace(as_plain_call(call), result);
  return true;
}

}  // namespace

bool expand_kokkos(CallBase& call, const Library& library) {
  const Function* callee = call.getCalledFunction();
  if (!callee || !callee->getName().starts_with("_ZN") ||
      !callee->getName().drop_front(3).ltrim('K').starts_with("6Kokkos") || call.hasFnAttr(expanded_attribute))
    return false;
  const Demangled symbol = demangled(callee->getName());
  const StringRef name = symbol.name;
  if (expand_allocation(call, symbol, library)) return true;
  mark_rendezvous(call, name);
  if (starts_with_any(name, {"Kokkos::Impl::ParallelReduce<", "Kokkos::Impl::ParallelScan"}) &&
      name.ends_with("::exec_range"))
    isolate_partial_result(*call.getCalledFunction());
  if (takes_handles(name) && library.describe(call).effects.fate == CallEffects::Fate::dropped) {
    isolate_handles(call, name);
  } else if (name.starts_with("Kokkos::Impl::hostspace_parallel_deepcopy")) {
    expand_copy(call);
  } else if (name == "Kokkos::atomic_add" && !callee->isDeclaration() &&
             demangled(call.getFunction()->getName()).name.starts_with("Kokkos::Impl::HostSharedPtr<")) {
    hide_count(call);
  } else if (name == "Kokkos::Impl::hostspace_parallel_zeromemset") {
    expand_fill(call);
  } else if (name == "Kokkos::Impl::is_zero_byte" || name == "Kokkos::Impl::has_all_zero_bits") {
    // deep_copy would fill a view with memset if its value is zero, which drops the value's derivative.
    replace(as_plain_call(call), ConstantInt::getFalse(callee->getReturnType()));
  } else {
    return expand_atomic(call, name);
  }
  return true;
}

}  // namespace ebb::compiler
