#include "extensions/kokkos/normal_form.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "extensions/kokkos/calls.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral expanded_attribute = "ebb-expanded";

/// A SharedAllocationRecord starts with a virtual table pointer, the address of its memory, and then the size.
constexpr std::int64_t record_size_offset = 16;

/// Returns whether constructing an entry runs user code that may allocate. The allocation of a view hides that from
/// Ebb.
bool has_own_constructor(Function& allocator) {
  const Regex libraries("^_ZN[VK]*[RO]?(6Kokkos|S[a-z]|9__gnu_cxx|5desul)");
  SetVector<Function*> reached;
  reached.insert(&allocator);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const StringRef name = reached[next]->getName();
    const bool is_users = name.starts_with("_ZN") && !libraries.match(name);
    for (Instruction& instruction : instructions(reached[next])) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call && !call->getIntrinsicID() && is_users) return true;
      for (Value* operand : instruction.operand_values())
        if (auto* function = dyn_cast<Function>(operand)) reached.insert(function);
    }
  }
  return false;
}

/// Passes a copy of each handle to the call. A handle is a member of a view or a closure, and that whole object would
/// otherwise count as changed by opaque code.
void isolate_handles(CallBase& call, StringRef name) {
  constexpr std::uint64_t largest_handle = 16;
  const bool writes =
      name.ends_with("::cleanup") || name == "Kokkos::OpenMP::OpenMP" || name == "Kokkos::Serial::Serial";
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

void expand_allocation(CallBase& call, const Library& library) {
  Value* mapping = call.getArgOperand(0);
  const std::uint64_t bytes = call.getCalledFunction()->getParamDereferenceableBytes(0);
  IRBuilder<> builder(&call);
  AllocaInst* copy =
      create_variable(*call.getFunction(), ArrayType::get(builder.getInt64Ty(), divideCeil(bytes, 8)), "mapping");
  builder.CreateMemSet(copy, builder.getInt8(0), bytes, Align(8));
  call.setArgOperand(0, copy);
  call.addFnAttr(Attribute::get(call.getContext(), expanded_attribute));
  if (has_own_constructor(*call.getCalledFunction()))
    call.addFnAttr(Attribute::get(call.getContext(), hides_attribute));
  go_after(call, builder);
  const auto at = [&](Value* base, std::int64_t offset) {
    return builder.CreatePtrAdd(base, builder.getInt64(offset));
  };
  Value* size = builder.CreateLoad(builder.getInt64Ty(), at(&call, record_size_offset));
  Value* data = builder.CreateCall(library.support("note_allocation"),
                                   {builder.CreateLoad(builder.getPtrTy(), copy), size, &call});
  builder.CreateStore(data, mapping);
  // These words are the extents and strides.
  for (std::int64_t offset = 8; offset + 8 <= static_cast<std::int64_t>(bytes); offset += 8)
    builder.CreateStore(builder.CreateLoad(builder.getInt64Ty(), at(copy, offset)), at(mapping, offset));
}

/// Replaces a raw copy with a memmove. The last three arguments are the target, the source and the number of bytes, and
/// an execution space may come before them.
void expand_copy(CallBase& call) {
  IRBuilder<> builder(&call);
  const unsigned first = call.arg_size() - 3;
  builder.CreateMemMove(call.getArgOperand(first), Align(1), call.getArgOperand(first + 1), Align(1),
                        call.getArgOperand(first + 2));
  replace(call, nullptr);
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
  replace(call, call.getType()->isVoidTy() ? nullptr : old);
  return true;
}

}  // namespace

bool expand_kokkos(CallBase& call, const Library& library) {
  const Function* callee = call.getCalledFunction();
  if (!callee || !callee->getName().starts_with("_ZN") ||
      !callee->getName().drop_front(3).ltrim('K').starts_with("6Kokkos") || call.hasFnAttr(expanded_attribute))
    return false;
  const std::string name = demangled(callee->getName()).name;
  if (is_kokkos_allocation(name)) {
    expand_allocation(call, library);
    return true;
  }
  if (takes_handles(name) && library.describe(call).effects.fate == CallEffects::Fate::dropped) {
    isolate_handles(call, name);
    return true;
  }
  if (!StringRef(name).starts_with("Kokkos::Impl::hostspace_parallel_deepcopy")) return expand_atomic(call, name);
  expand_copy(call);
  return true;
}

}  // namespace ebb::compiler
