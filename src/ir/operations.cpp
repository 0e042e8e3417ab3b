#include "ir/operations.hpp"

#include "ir/devices.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral prefix = "ebb.op.";
constexpr StringLiteral names[] = {"none",         "scale",     "locate",     "sink",       "pullback",
                                   "write_slot",   "read_slot", "accumulate", "add_shared", "undo",
                                   "either_order", "flush",     "take",       "shuffle",    "unshuffle",
                                   "watch",        "make",      "has_thrown", "rethrow"};
constexpr StringLiteral contention_mark = "ebb.contention";
constexpr StringLiteral linear_mark = "ebb.linear";

}  // namespace

Operation operation_named(StringRef symbol) {
  if (!symbol.consume_front(prefix)) return Operation::none;
  return static_cast<Operation>(find(names, symbol.split(' ').first) - std::begin(names));
}

Operation operation_of(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  return call && call->getCalledFunction() ? operation_named(call->getCalledFunction()->getName()) : Operation::none;
}

CallInst* emit(IRBuilderBase& builder, Operation operation, Type* result, ArrayRef<Value*> arguments,
               const Twine& name) {
  auto* type =
      FunctionType::get(result, map_to_vector(arguments, [](Value* argument) { return argument->getType(); }), false);
  std::string symbol;
  raw_string_ostream(symbol) << prefix << names[static_cast<int>(operation)] << ' ' << *type;
  auto* function = cast<Function>(builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbol, type).getCallee());
  if (operation != Operation::rethrow) {
    function->setDoesNotThrow();
    function->setWillReturn();
  }
  if (is_contained({Operation::scale, Operation::locate, Operation::either_order}, operation))
    function->setDoesNotAccessMemory();
  return builder.CreateCall(function, arguments, result->isVoidTy() ? "" : name);
}

Value* adjoint_sum(Value* a, Value* b, IRBuilderBase& builder, const Twine& name) {
  FastMathFlags flags;
  flags.setAllowReassoc();
  flags.setAllowContract();
  flags.setNoSignedZeros();
  const IRBuilderBase::FastMathFlagGuard guard(builder);
  builder.setFastMathFlags(flags);
  return builder.CreateFAdd(a, b, name);
}

void position_calls(Function& function) {
  DISubprogram* scope = function.getSubprogram();
  for (Instruction& instruction : instructions(function))
    if (scope && isa<CallBase>(instruction) && !instruction.getDebugLoc())
      instruction.setDebugLoc(DILocation::get(function.getContext(), 0, 0, scope));
}

Align shadow_alignment(Type* type, const IRBuilderBase& builder) {
  const Module& module = *builder.GetInsertBlock()->getModule();
  return is_device_code(module) ? module.getDataLayout().getABITypeAlign(type) : Align(1);
}

void set_contention(Instruction& access, Contention contention) {
  if (contention == Contention::none) return;
  Constant* number = ConstantInt::get(Type::getInt8Ty(access.getContext()), static_cast<unsigned>(contention));
  access.setMetadata(contention_mark, MDNode::get(access.getContext(), ConstantAsMetadata::get(number)));
}

Contention contention_of(const Instruction& access) {
  const MDNode* mark = access.getMetadata(contention_mark);
  return mark ? static_cast<Contention>(mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue())
              : Contention::none;
}

void mark_linear(Instruction& instruction) {
  instruction.setMetadata(linear_mark, MDNode::get(instruction.getContext(), {}));
}

void unmark_linear(Instruction& instruction) { instruction.setMetadata(linear_mark, nullptr); }

bool is_marked_linear(const Instruction& instruction) { return instruction.hasMetadata(linear_mark); }

}  // namespace ebb::compiler
