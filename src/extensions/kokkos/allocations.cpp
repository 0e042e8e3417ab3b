#include "extensions/kokkos/allocations.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Regex.h>

#include "extensions/kokkos/calls.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral constructor_attribute = "ebb-hides-constructor";
constexpr StringLiteral two_sided_attribute = "ebb-on-host-and-device";
constexpr StringLiteral unknown_attribute = "ebb-unknown-allocation";

/// A SharedAllocationRecord starts with a virtual table pointer, the address of its memory, and then the size.
/// <ebb/kokkos.hpp> checks this offset.
constexpr std::int64_t record_size_offset = 16;

void mark(CallBase& call, StringRef attribute) { call.addFnAttr(Attribute::get(call.getContext(), attribute)); }

/// Returns whether an instruction of an entry's constructor may allocate, or read an active number.
bool reaches_out(const Instruction& instruction) {
  if (const auto* call = dyn_cast<CallBase>(&instruction); call && !call->getIntrinsicID()) return true;
  return any_of(instruction.operand_values(), [](const Value* operand) {
    const auto* global = dyn_cast<GlobalVariable>(operand->stripInBoundsConstantOffsets());
    return global && !global->isConstant();
  });
}

/// Returns whether the allocator runs user code whose effects Ebb would have to see.
bool hides_constructor(Function& allocator) {
  const Regex libraries("^_ZN[VK]*[RO]?(6Kokkos|S[a-z]|9__gnu_cxx|5desul)");
  SetVector<Function*> reached;
  reached.insert(&allocator);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const StringRef name = reached[next]->getName();
    const bool is_users = name.starts_with("_ZN") && !libraries.match(name);
    for (Instruction& instruction : instructions(reached[next])) {
      if (is_users && reaches_out(instruction)) return true;
      for (Value* operand : instruction.operand_values())
        if (auto* function = dyn_cast<Function>(operand)) reached.insert(function);
    }
  }
  return false;
}

/// Returns whether an allocator of a mapping, or a member of a data handle, is for this memory space. The type of the
/// entries may name another space, so only the allocator's parameters and the handle's last argument count.
bool is_for_space(const Function& function, StringRef space) {
  const Demangled symbol = demangled(function.getName());
  const StringRef text =
      is_kokkos_allocator(symbol.name) ? StringRef(symbol.parameters) : StringRef(symbol.name).rsplit(',').second;
  return text.contains(("Kokkos::" + space).str());
}

/// The host never reads a view in device memory, and kernels tape what they read. So such a view need not be kept
/// alive.
Value* note_allocation(Value* entries, Value* record, const Function& maker, IRBuilderBase& builder,
                       const Library& library) {
  Value* size =
      builder.CreateLoad(builder.getInt64Ty(), builder.CreatePtrAdd(record, builder.getInt64(record_size_offset)));
  if (!library.support("note_device_allocation") || !is_for_space(maker, "CudaSpace"))
    return builder.CreateCall(library.support("note_allocation"), {entries, size, record});
  Value* noted = builder.CreateCall(library.support("note_device_allocation"), {entries, size});
  builder.CreateCall(library.support("note_device_fill"), {noted, builder.getInt32(0), size});
  return noted;
}

void expand_mapping(CallBase& call, const Library& library) {
  Value* mapping = call.getArgOperand(0);
  const std::uint64_t bytes = call.getCalledFunction()->getParamDereferenceableBytes(0);
  IRBuilder<> builder(&call);
  AllocaInst* copy =
      create_variable(*call.getFunction(), ArrayType::get(builder.getInt64Ty(), divideCeil(bytes, 8)), "mapping");
  builder.CreateMemSet(copy, builder.getInt8(0), bytes, Align(8));
  call.setArgOperand(0, copy);
  go_after(call, builder);
  const auto at = [&](Value* base, std::uint64_t offset) {
    return builder.CreatePtrAdd(base, builder.getInt64(offset));
  };
  builder.CreateStore(
      note_allocation(builder.CreateLoad(builder.getPtrTy(), copy), &call, *call.getCalledFunction(), builder, library),
      mapping);
  // These words are the extents and strides.
  for (std::uint64_t offset = 8; offset + 8 <= bytes; offset += 8)
    builder.CreateStore(builder.CreateLoad(builder.getInt64Ty(), at(copy, offset)), at(mapping, offset));
}

/// Returns whether the function is the constructor that makes a data handle from a record.
bool adopts_record(const Demangled& function) {
  return function.name.starts_with("Kokkos::Impl::ReferenceCountedDataHandle<") &&
         function.name.ends_with("::ReferenceCountedDataHandle") &&
         function.parameters == "(Kokkos::Impl::SharedAllocationRecord<void, void>*)";
}

Demangled callee_of(const Value& value) {
  const auto* call = dyn_cast<CallBase>(&value);
  return call && call->getCalledFunction() ? demangled(call->getCalledFunction()->getName()) : Demangled{};
}

void expand_entries(CallBase& call, const Library& library) {
  IRBuilder<> builder(&call);
  Value* record = call.getArgOperand(0);
  CallInst* entries = builder.CreateCall(call.getCalledFunction(), record);
  mark(*entries, expanded_attribute);
  Value* noted = note_allocation(entries, record, *call.getFunction(), builder, library);
  replace(as_plain_call(call), noted);
}

}  // namespace

bool expand_allocation(CallBase& call, const Demangled& callee, const Library& library) {
  const auto caller = [&] { return demangled(call.getFunction()->getName()); };
  if (callee.name == "Kokkos::Impl::SharedAllocationRecord<void, void>::data" && adopts_record(caller())) {
    expand_entries(call, library);
    return true;
  }
  if (is_kokkos_allocator(callee.name)) {
    const auto adopts = [](const User* user) { return adopts_record(callee_of(*user)); };
    if (hides_constructor(*call.getCalledFunction())) mark(call, constructor_attribute);
    if (is_for_space(*call.getCalledFunction(), "CudaUVMSpace") ||
        is_for_space(*call.getCalledFunction(), "CudaHostPinnedSpace"))
      mark(call, two_sided_attribute);
    if (callee.name.ends_with("::allocate_shared")) {
      expand_mapping(call, library);
    } else if (!call.hasOneUser() || !adopts(call.user_back())) {
      mark(call, unknown_attribute);
    }
  } else if (makes_record(callee.name)) {
    mark(call, unknown_attribute);
  } else if (adopts_record(callee) && !adopts_record(caller())) {
    // The constructor counts as an allocation, which is true only of a new record. A mark on its own call would be
    // lost when it is inlined, so a call that stays gets the mark.
    if (!is_kokkos_allocator(callee_of(*call.getArgOperand(1)).name)) {
      IRBuilder<> builder(&call);
      Value* record = call.getArgOperand(1);
      mark(*cast<CallBase>(note_allocation(record, record, *call.getCalledFunction(), builder, library)),
           unknown_attribute);
    }
  } else {
    return false;
  }
  mark(call, expanded_attribute);
  return true;
}

std::optional<Advice> allocation_fault(const CallBase& call) {
  if (call.hasFnAttr(unknown_attribute))
    return Advice{"cannot differentiate this Kokkos::View, because Ebb does not know how it is allocated",
                  "use a plain View of Kokkos 3.4 to 5.2, or make the view before the function and pass it in"};
  if (call.hasFnAttr(two_sided_attribute))
    return Advice{"cannot differentiate a new Kokkos::View in memory that the host and a device share",
                  "use Kokkos::CudaSpace with a mirror view, or make the view before the function and pass it in"};
  if (call.hasFnAttr(constructor_attribute))
    return Advice{
        "cannot differentiate a Kokkos::View whose entries have a constructor that calls other functions or reads "
        "global variables",
        "give the entries plain members, or make the view in a function marked EBB_CONSTANT"};
  return std::nullopt;
}

}  // namespace ebb::compiler
