#include "lower/environment.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

#include "ir/call_graph.hpp"
#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "tune/inlining.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// The mask bits in the control words of the SSE and x87 units. All of them are set while no exception traps.
constexpr unsigned sse_masks = 0x1f80;
constexpr unsigned x87_masks = 0x3f;

AttributeList passing_of(const Function& function) {
  return function.getAttributes().removeFnAttributes(function.getContext());
}

/// AddressSanitizer would take an access to an empty struct at the end of a pack for an overflow.
bool has_bytes(const Type& type) { return !type.isVoidTy() && !type.isEmptyTy(); }

/// A *pack* is a struct that holds a function's arguments, followed by its result.
StructType* pack_type(const Function& function) {
  SmallVector<Type*> fields(function.getFunctionType()->params());
  if (!function.getReturnType()->isVoidTy()) fields.push_back(function.getReturnType());
  return StructType::get(function.getContext(), fields);
}

/// Whether a function's result, which may be null, is a NaN or an infinity.
Value* is_bad(Value* result, IRBuilderBase& builder) {
  return result && result->getType()->isFloatingPointTy() ? builder.createIsFPClass(result, fcNan | fcInf)
                                                          : builder.getFalse();
}

/// Creates a detail::PackedCall, which calls `function` with a pack and returns whether the result is NaN or infinite.
Function* create_packed_call(Function& function) {
  IRBuilder<> builder(function.getContext());
  StructType* pack = pack_type(function);
  Function* packed = create_like(function, FunctionType::get(builder.getInt32Ty(), builder.getPtrTy(), false),
                                 function.getName() + ".packed");
  builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "entry", packed));
  const auto field = [&](unsigned index) { return builder.CreateStructGEP(pack, packed->getArg(0), index); };
  SmallVector<Value*> arguments;
  for (const Argument& parameter : function.args())
    arguments.push_back(builder.CreateLoad(parameter.getType(), field(parameter.getArgNo())));
  CallInst* result = builder.CreateCall(&function, arguments);
  result->setAttributes(passing_of(function));
  result->addFnAttr(Attribute::NoInline);
  if (has_bytes(*result->getType())) builder.CreateStore(result, field(function.arg_size()));
  builder.CreateRet(builder.CreateZExt(is_bad(result, builder), builder.getInt32Ty()));
  return packed;
}

/// Creates the function that packs the arguments and calls `runner`. It is separate from `function`, whose type it has,
/// so that the pack takes no room in that function's frame.
Function* create_detour(Function& function, Function& runner, StringRef place) {
  Function* detour = create_like(function, function.getFunctionType(), function.getName() + ".detour");
  detour->addFnAttr(Attribute::NoInline);
  detour->addFnAttr(Attribute::Cold);
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "entry", detour));
  StructType* type = pack_type(function);
  Value* pack = builder.CreateAlloca(type);
  for (Argument& argument : detour->args())
    builder.CreateStore(&argument, builder.CreateStructGEP(type, pack, argument.getArgNo()));
  SmallVector<Value*> arguments{create_packed_call(function), pack};
  if (!place.empty()) arguments.push_back(builder.CreateGlobalString(place));
  builder.CreateCall(&runner, arguments);
  Type* result = function.getReturnType();
  if (has_bytes(*result)) {
    builder.CreateRet(builder.CreateLoad(result, builder.CreateStructGEP(type, pack, function.arg_size())));
  } else {
    builder.CreateRet(result->isVoidTy() ? nullptr : Constant::getNullValue(result));
  }
  return detour;
}

/// Passes zero for an unused parameter. An unused arena must not escape, or the caller would have to construct it.
Value* passed_on(Argument& parameter) {
  const bool is_plain = !parameter.getParent()->getAttributes().hasParamAttrs(parameter.getArgNo());
  if (is_plain && parameter.use_empty()) return Constant::getNullValue(parameter.getType());
  return &parameter;
}

void divert(Function& function, function_ref<Value*(IRBuilderBase&)> test, Function& runner, StringRef place = "") {
  Function* detour = create_detour(function, runner, place);
  BasicBlock& entry = function.getEntryBlock();
  const auto is_variable = [](const Instruction& instruction) {
    return isa<AllocaInst>(instruction) && cast<AllocaInst>(instruction).isStaticAlloca();
  };
  const auto variables =
      filter_to_vector(make_pointer_range(entry), [&](Instruction* any) { return is_variable(*any); });
  BasicBlock* usual = entry.splitBasicBlock(entry.begin(), "usual");
  for (Instruction* variable : variables) variable->moveBefore(entry, entry.getTerminator()->getIterator());
  entry.getTerminator()->eraseFromParent();

  IRBuilder<> builder(&entry);
  BasicBlock* diverted = BasicBlock::Create(function.getContext(), "diverted", &function);
  builder.CreateCondBr(test(builder), diverted, usual, MDBuilder(function.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(diverted);
  CallInst* result = builder.CreateCall(detour, map_to_vector(function.args(), passed_on));
  builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
  function.removeFnAttr(Attribute::Memory);
  position_calls(function);
}

SmallVector<Function*> local_functions_in(Function& function) {
  SetVector<Constant*> named;
  for (Instruction& instruction : instructions(function)) add_named(instruction, named);
  SmallVector<Function*> functions;
  for (Constant* constant : named)
    if (auto* callee = dyn_cast<Function>(constant); callee && callee->hasLocalLinkage()) functions.push_back(callee);
  return functions;
}

/// Returns the targets of the back edges of a depth-first search. Every cycle of calls contains one of them.
SetVector<Function*> heads_of_cycles(ArrayRef<Function*> roots) {
  SetVector<Function*> heads;
  DenseMap<Function*, bool> is_open;
  SmallVector<std::pair<Function*, SmallVector<Function*>>> path{{nullptr, SmallVector<Function*>(roots)}};
  while (!path.empty()) {
    if (path.back().second.empty()) {
      if (Function* done = path.pop_back_val().first) is_open[done] = false;
      continue;
    }
    Function* next = path.back().second.pop_back_val();
    const auto [entry, is_new] = is_open.try_emplace(next, true);
    if (is_new) path.emplace_back(next, local_functions_in(*next));
    if (!is_new && entry->second) heads.insert(next);
  }
  return heads;
}

/// Whether a call's partial derivatives are finite wherever the call itself raises no exception.
bool is_harmless(const CallBase& call, const Library& library) {
  constexpr StringLiteral smooth[] = {"sin", "cos", "exp", "tanh", "fabs", "fma", "fmax", "fmin"};
  const Callee callee = library.describe(call);
  if (callee.role != Role::elemental) return isa<IntrinsicInst>(call);
  return any_of(smooth, [&](StringRef name) { return callee.partials == library.elemental(name); });
}

/// Whether a partial derivative may trap where the function does not. A quotient's partial divides by the same number
/// as the quotient, so it counts only if a branch or a select may leave the quotient unused.
bool may_trap(const Function& thunk, const Library& library) {
  bool divides = false;
  bool chooses = thunk.size() > 1;
  for (const Instruction& instruction : instructions(thunk)) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if ((call && !is_harmless(*call, library)) || instruction.getOpcode() == Instruction::FRem) return true;
    divides |= instruction.getOpcode() == Instruction::FDiv;
    chooses |= isa<SelectInst>(instruction);
  }
  return divides && chooses;
}

/// Tests whether any trap is enabled. Reading MXCSR takes longer than a short derivative, so for such a derivative the
/// test reads the x87 control word, which is quick and which `feenableexcept` also sets.
Value* has_traps(Function& entry, bool is_short, IRBuilderBase& builder) {
  Type* type = is_short ? builder.getInt16Ty() : builder.getInt32Ty();
  Value* word = create_variable(entry, type, "control");
  FunctionType* reading = FunctionType::get(builder.getVoidTy(), word->getType(), false);
  CallInst* read =
      builder.CreateCall(InlineAsm::get(reading, is_short ? "fnstcw $0" : "stmxcsr $0", "=*m", true), word);
  read->setDoesNotThrow();
  read->addParamAttr(0, Attribute::get(entry.getContext(), Attribute::ElementType, type));
  Value* masks = ConstantInt::get(type, is_short ? x87_masks : sse_masks);
  return builder.CreateICmpNE(builder.CreateAnd(builder.CreateLoad(type, word), masks), masks);
}

/// Turns the traps off in place, and restores them at each exit. A detour would add a second call of the function, and
/// LLVM would then neither inline it nor learn which adjoints are null.
void hold_traps_in(Function& entry, bool tests_value, const Library& library) {
  IRBuilder<> builder(&entry.getEntryBlock(), entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  CallInst* held = builder.CreateCall(library.support("hold_traps_if"), has_traps(entry, false, builder));
  held->addParamAttr(0, Attribute::ZExt);
  if (!entry.hasPersonalityFn() && !entry.doesNotThrow())
    entry.setPersonalityFn(
        cast<Constant>(entry.getParent()
                           ->getOrInsertFunction("__gxx_personality_v0", FunctionType::get(builder.getInt32Ty(), true))
                           .getCallee()));
  EscapeEnumerator exits(entry, "release");
  while (IRBuilder<>* at = exits.Next()) {
    const auto* exit = dyn_cast<ReturnInst>(&*at->GetInsertPoint());
    at->CreateCall(library.support("release_traps_if"),
                   {held, is_bad(exit && tests_value ? exit->getReturnValue() : nullptr, *at)})
        ->addParamAttr(1, Attribute::ZExt);
  }
  entry.removeFnAttr(Attribute::Memory);
  position_calls(entry);
}

}  // namespace

void guard_stack(ArrayRef<Function*> generated, const Library& library) {
  if (library.is_for_device()) return;
  for (Function* function : heads_of_cycles(generated)) {
    if (function->isVarArg()) continue;
    const DISubprogram* source = function->getSubprogram();
    const std::string place =
        source ? (sys::path::filename(source->getFilename()) + ":" + Twine(source->getLine())).str() : "a derivative";
    divert(
        *function,
        [&](IRBuilderBase& builder) {
          return builder.CreateCall(library.support("lacks_stack_at"), builder.CreateStackSave());
        },
        *library.support("call_on_fresh_stack"), place);
  }
}

void guard_traps(Function& entry, const Function& thunk, const Library& library) {
  if (library.is_for_device() || thunk.hasFnAttribute(masks_traps_tag) || !may_trap(thunk, library)) return;
  // The optimiser could move a short derivative's arithmetic past the calls that hold the traps, so it takes a detour.
  if (!is_small_and_straight(entry)) return hold_traps_in(entry, !thunk.hasFnAttribute(ignores_value_tag), library);
  divert(
      entry, [&](IRBuilderBase& builder) { return has_traps(entry, true, builder); },
      *library.support("call_without_traps"));
}

}  // namespace ebb::compiler
