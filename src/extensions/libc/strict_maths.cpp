#include "extensions/libc/strict_maths.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "ir/call_graph.hpp"
#include "ir/functions.hpp"
#include "model/library.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral mode_setters[] = {"fesetround",        "fesetenv",       "feupdateenv",         "fesetmode",
                                          "llvm.set.rounding", "llvm.set.fpenv", "llvm.x86.sse.ldmxcsr"};

bool may_change_mode(const Program& program) {
  SmallVector<Function*> roots(program.targets.begin(), program.targets.end());
  for (const Request& request : program.requests) roots.push_back(request.thunk);
  return any_of(functions_named_by(roots),
                [](const Function* function) { return starts_with_any(function->getName(), mode_setters); });
}

bool rounds_to_integer_by_mode(const CallBase& call) {
  if (!call.isStrictFP() || !call.getCalledFunction() || !call.getCalledFunction()->isDeclaration()) return false;
  StringRef name = call.getCalledFunction()->getName();
  name.consume_front("llvm.experimental.constrained.");
  name = name.split('.').first;
  if (!name.consume_back("f")) name.consume_back("l");
  return is_contained({"rint", "nearbyint", "lrint", "llrint"}, name);
}

SmallVector<Value*> operands_of(const CallBase& call) {
  SmallVector<Value*> operands(call.args());
  erase_if(operands, IsaPred<MetadataAsValue>);
  return operands;
}

Value* plain_instruction(unsigned opcode, const ConstrainedFPIntrinsic& call, IRBuilderBase& builder) {
  Value* first = call.getArgOperand(0);
  if (const auto* comparison = dyn_cast<ConstrainedFPCmpIntrinsic>(&call))
    return builder.CreateFCmp(comparison->getPredicate(), first, call.getArgOperand(1));
  if (Instruction::isCast(opcode))
    return builder.CreateCast(static_cast<Instruction::CastOps>(opcode), first, call.getType());
  return builder.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), first, call.getArgOperand(1));
}

Value* plain_form(const ConstrainedFPIntrinsic& call, IRBuilderBase& builder) {
  switch (call.getIntrinsicID()) {
#define INSTRUCTION(Name, Operands, Rounds, Strict) \
  case Intrinsic::Strict:                           \
    return plain_instruction(Instruction::Name, call, builder);
#define FUNCTION(Name, Operands, Rounds, Strict) \
  case Intrinsic::Strict:                        \
    return builder.CreateIntrinsic(call.getType(), Intrinsic::Name, operands_of(call));
#include <llvm/IR/ConstrainedOps.def>
    default:
      llvm_unreachable("LLVM's table lists every constrained intrinsic");
  }
}

class Relaxer {
 public:
  explicit Relaxer(bool mode_changes) : mode_changes_(mode_changes) {}

  void relax(Function& function) {
    function.removeFnAttr(Attribute::StrictFP);
    // Partial derivatives must stay pure, so that they can be computed in either sweep.
    const bool is_users = !function.hasFnAttribute(system_attribute) && !is_ebbs_own(function);
    for (Instruction& instruction : make_early_inc_range(instructions(function)))
      if (auto* call = dyn_cast<CallBase>(&instruction)) relax(*call, mode_changes_ && is_users);
  }

 private:
  void relax(CallBase& call, bool keeps_rounding) {
    IRBuilder<> builder(&call);
    if (isa<CallInst>(call) && rounds_to_integer_by_mode(call)) return replace(call, strict_value(call, builder));
    const auto* strict = dyn_cast<ConstrainedFPIntrinsic>(&call);
    if (!strict) return call.removeFnAttr(Attribute::StrictFP);
    Value* value = plain_form(*strict, builder);
    const auto kind = kind_of(call.getType()->getScalarType());
    if (keeps_rounding && strict->getRoundingMode() == RoundingMode::Dynamic && kind)
      value = carry("carry", strict_value(call, builder), value, ConstantFP::get(call.getType(), 1), builder);
    replace(call, value);
  }

  /// Emits a call of a function that does only the strict operation, and has no derivative.
  Value* strict_value(const CallBase& call, IRBuilderBase& builder) {
    const SmallVector<Value*> operands = operands_of(call);
    // The function is cached by the modes and the callee, which fix the operation, and by the caller, which fixes the
    // target processor.
    SmallVector<const Value*> key(drop_begin(call.operand_values(), operands.size()));
    key.push_back(call.getFunction());
    Function*& function = strict_functions_[key];
    if (!function) {
      const auto types = map_to_vector(operands, [](const Value* operand) { return operand->getType(); });
      function = create_like(*call.getFunction(), FunctionType::get(call.getType(), types, false), "ebb.strict");
      function->addFnAttr(constant_attribute);
      for (const auto attribute :
           {Attribute::StrictFP, Attribute::NoInline, Attribute::NoUnwind, Attribute::WillReturn})
        function->addFnAttr(attribute);
      function->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
      IRBuilder<> inside(BasicBlock::Create(call.getContext(), "entry", function));
      Instruction* copy = inside.Insert(call.clone());
      copy->setDebugLoc({});
      for (Argument& parameter : function->args()) copy->setOperand(parameter.getArgNo(), &parameter);
      inside.CreateRet(copy);
    }
    return builder.CreateCall(function, operands);
  }

  bool mode_changes_;
  std::map<SmallVector<const Value*>, Function*> strict_functions_;
};

}  // namespace

void relax_strict_maths(Program& program) {
  SmallVector<Function*> strict;
  for (Function& function : *program.module)
    if (function.hasFnAttribute(Attribute::StrictFP) && !function.isIntrinsic()) strict.push_back(&function);
  if (strict.empty()) return;
  Relaxer relaxer(may_change_mode(program));
  for (Function* function : strict) relaxer.relax(*function);
}

}  // namespace ebb::compiler
