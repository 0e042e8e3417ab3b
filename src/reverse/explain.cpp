#include "reverse/explain.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>

#include "ir/operations.hpp"
#include "ir/refusal.hpp"
#include "storage/plan.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

std::string type_name(const Type& type) {
  if (type.isPointerTy()) return "pointer";
  if (type.isX86_FP80Ty()) return "long double";
  if (type.isIntegerTy()) return type.isIntegerTy(1) ? "bool" : "int" + utostr(type.getIntegerBitWidth());
  std::string name;
  raw_string_ostream(name) << type;
  return name;
}

std::string bytes_text(std::uint64_t bytes) { return utostr(bytes) + (bytes == 1 ? " byte" : " bytes"); }

std::string subject(const Value& value, const Library& library) {
  if (const DILocalVariable* variable = variable_of(value, library.program()))
    return "'" + variable->getName().str() + "'";
  if (const auto* load = dyn_cast<LoadInst>(&value)) {
    const DILocalVariable* array = variable_behind(*load->getPointerOperand(), library.program());
    return array ? "a value read from '" + array->getName().str() + "'" : "a value read from memory";
  }
  const auto* call = dyn_cast<CallBase>(&value);
  if (const Function* callee = call ? call->getCalledFunction() : nullptr;
      callee && operation_of(value) == Operation::none && !callee->getName().starts_with("ebb.") &&
      callee->getIntrinsicID() != Intrinsic::fmuladd) {
    const std::string name =
        callee->isIntrinsic() ? callee->getName().split('.').second.split('.').first.str() : readable_name(*callee);
    return "the result of '" + name + "'";
  }
  if (isa<CmpInst>(value)) return "a comparison";
  if (value.getType()->isPointerTy()) return "an address";
  return isa<PHINode>(value) && value.getType()->isIntegerTy() ? "a count or a choice" : "an intermediate value";
}

StringRef sum_text(Contention contention) {
  switch (contention) {
    case Contention::team:
      return "adds to an adjoint that other threads share: each has a private sum, with no atomic";
    case Contention::block:
      return "adds to an adjoint that the whole block shares: a sum over the block, then one atomic";
    case Contention::warp:
      return "adds to an adjoint that neighbouring threads share: a sum over them, then one atomic";
    case Contention::possible:
      return "adds to an adjoint atomically, unless it turns out to be on the thread's stack";
    default:
      return "adds to an adjoint atomically, since the address is not proved to be the thread's own";
  }
}

}  // namespace

void explain_tape(const Scope& scope, const Tape& tape, const Library& library, Remarks& remarks) {
  const auto place_of = [&](const Value* value) -> const Instruction& {
    return isa<Instruction>(value) ? cast<Instruction>(*value) : scope.primal->getEntryBlock().front();
  };
  for (const auto& [loop, reversed] : scope.loops) {
    if (is_detour(*loop)) continue;
    if (reversed.is_idle) remarks.add(*loop, "the iterations that change no derivative are left off the tape");
    const std::uint64_t bytes = tape.bytes_of(loop);
    remarks.add(*loop,
                bytes == 0 ? "the loop stores nothing" : "the loop stores " + bytes_text(bytes) + " an iteration");
  }
  for (const Value* value : tape.stored()) {
    const std::uint64_t bytes = scope.primal->getDataLayout().getTypeAllocSize(value->getType());
    const StringRef period = scope.level_of(*value) ? " an iteration" : " a call";
    remarks.add(place_of(value), "stores " + subject(*value, library) + " (" + type_name(*value->getType()) + ", " +
                                     bytes_text(bytes) + period + "), since " + reason_to_store(*value, scope));
  }
  for (const Instruction* value : tape.recomputed())
    if (value->getType()->isFloatingPointTy())
      remarks.add(*value, isa<LoadInst>(value) ? "reloads " + subject(*value, library) + ", since it is still in memory"
                                               : "recomputes " + subject(*value, library) + ", since that is cheaper");
}

void explain_updates(const Function& function, Remarks& remarks) {
  if (function.hasFnAttribute(serial_attribute) && function.hasFnAttribute(region_attribute))
    remarks.add(
        function.getEntryBlock().front(),
        "the threads run serially in reverse, for a raw copy, a separately differentiated call or a long double "
        "on shared memory");
  for (const Instruction& instruction : instructions(function)) {
    const Operation operation = operation_of(instruction);
    if (operation == Operation::add_shared) remarks.add(instruction, sum_text(contention_of(instruction)));
    const auto constant = [&](unsigned index) { return dyn_cast<ConstantInt>(instruction.getOperand(index)); };
    if (operation == Operation::locate && constant(0) && constant(0)->isZero() &&
        static_cast<Kind>(constant(4)->getZExtValue()) != Kind::pointer && looks_up(cast<CallBase>(instruction)))
      remarks.add(instruction, "looks up a derivative by address, since this memory has no shadow of its own shape");
  }
}

}  // namespace ebb::compiler
