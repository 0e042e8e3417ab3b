#include "model/library.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"
#include "model/own_runtime.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether an x86 intrinsic is piecewise constant, as rounding, comparisons and conversions to integers are.
bool is_step_function(StringRef name, const Function& intrinsic) {
  if (!name.starts_with("x86.") || !intrinsic.doesNotAccessMemory()) return false;
  const bool is_partial = name.ends_with(".ss") || name.ends_with(".sd");  // it passes on the other lanes
  const auto is_part = [&](StringRef part) { return name.contains(part); };
  if (any_of(ArrayRef<StringRef>{".round.", ".rndscale.", ".cmp."}, is_part)) return !is_partial;
  return intrinsic.getReturnType()->isIntOrIntVectorTy() &&
         any_of(ArrayRef<StringRef>{".cvt", ".vcvt", "comi", ".movmsk.", ".vtest"}, is_part) && !is_part("2ph");
}

/// Assembly with no instruction is a barrier for the optimiser. prepare has forwarded its tied operands.
bool is_empty_assembly(const CallBase& call) {
  SmallVector<StringRef> lines;
  StringRef(cast<InlineAsm>(call.getCalledOperand())->getAsmString()).split(lines, '\n');
  return all_of(lines, [](StringRef line) { return line.trim().empty() || line.trim().starts_with("#"); });
}

using Scope = CallEffects::Scope;

/// Returns how far the body of a function reads, or writes. The function's own variables do not count.
Scope scope_of_body(const Function& function, bool writes, unsigned depth = 0) {
  constexpr unsigned deepest_call = 4;
  if (function.isDeclaration() || function.isInterposable() || depth > deepest_call) return Scope::everything;
  const auto is_harmless = [&](const Instruction& instruction) {
    if (instruction.isLifetimeStartOrEnd() ||
        !(writes ? instruction.mayWriteToMemory() : instruction.mayReadFromMemory()))
      return true;
    if (const auto* call = dyn_cast<CallBase>(&instruction))
      return call->getCalledFunction() &&
             scope_of_body(*call->getCalledFunction(), writes, depth + 1) == Scope::nothing;
    const Value* address = getLoadStorePointerOperand(&instruction);
    return address && isa<AllocaInst>(getUnderlyingObject(address));
  };
  return all_of(instructions(function), is_harmless) ? Scope::nothing : Scope::everything;
}

/// Describes a function that is marked EBB_CONSTANT. The mark says that no derivative comes out of the function, but
/// says nothing about the memory that it touches. Only `call_passively` of detail/maths/formulas.hpp is known to keep
/// and store no pointer.
Callee describe_constant(const Function* function) {
  Callee callee{.role = Role::constant, .effects = {.fate = CallEffects::Fate::dropped, .reads_text = false}};
  if (!function) return callee;
  const Scope widest = is_ebbs_own(*function) ? Scope::arguments : Scope::everything;
  if (function->getName().starts_with("_ZN3ebb6detail14call_passivelyI")) {
    callee.effects.keeps_pointers = false;
    callee.effects.gives = CallEffects::Gives::nothing;
  }
  callee.effects.reads = std::min(widest, scope_of_body(*function, false));
  callee.effects.writes = std::min(widest, scope_of_body(*function, true));
  return callee;
}

/// Narrows a call's effects by its LLVM attributes and assembly constraints. The optimiser relies on those too, so a
/// program that breaks them is undefined.
void narrow_by_attributes(CallEffects& effects, const CallBase& call) {
  const MemoryEffects memory = call.getMemoryEffects();
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  const bool is_confined = call.getIntrinsicID() || memory.onlyAccessesArgPointees() ||
                           (assembly && !StringRef(assembly->getConstraintString()).contains("~{memory}"));
  const Scope widest = is_confined ? Scope::arguments : Scope::everything;
  effects.reads = std::min(effects.reads, memory.onlyWritesMemory() ? Scope::nothing : widest);
  effects.writes = std::min(effects.writes, memory.onlyReadsMemory() ? Scope::nothing : widest);
  if (!is_confined && effects.writes != Scope::nothing) return;
  effects.fate = std::min(effects.fate, CallEffects::Fate::results);
  effects.reads_text &= effects.reads != Scope::nothing && !(is_confined && (assembly || call.getIntrinsicID()));
}

}  // namespace

Library::Library(Program& program, Extensions extensions) : program_(program), extensions_(std::move(extensions)) {
  assert(extensions_.platform && "a derivative must run somewhere");
  for (LibraryModel& model : models()) model.start(program, *this);
}

std::optional<Callee> Library::ask_models(const Symbol& symbol) const {
  for (const LibraryModel& model : models())
    if (auto callee = model.describe(symbol, *this)) {
      assert((callee->role == Role::elemental) == (callee->partials != nullptr) && "only an elemental has partials");
      assert((callee->role == Role::message) == (callee->message && callee->messenger) && "a message needs its row");
      return callee;
    }
  return std::nullopt;
}

bool Library::has_model(const Function& function) const {
  return function.isIntrinsic() || is_ebbs_own(function) || ask_models(Symbol(function));
}

std::optional<Advice> Library::advise(const Function& function) const {
  if (const Attribute withheld = function.getFnAttribute(withheld_attribute); withheld.isValid()) {
    const auto [reason, remedy] = withheld.getValueAsString().split('\n');
    return Advice{reason, remedy};
  }
  for (const LibraryModel& model : models())
    if (const auto advice = model.advise(function)) return advice;
  return std::nullopt;
}

const Partials* Library::elemental(StringRef name) const {
  const auto found = program_.elementals.find(name);
  return found == program_.elementals.end() ? nullptr : &found->second;
}

const Layout* Library::buffer_layout(const CallBase& call, unsigned index) const {
  std::size_t number = 0;
  const StringRef text = call.getAttributes().getParamAttr(index, buffer_attribute).getValueAsString();
  return text.getAsInteger(10, number) ? nullptr : program_.buffer_layouts[number];
}

Function* Library::replacement(const CallBase& call) const {
  if (const Attribute stand_in = call.getFnAttr(stand_in_attribute); stand_in.isValid())
    return call.hasFnAttr(unruled_attribute) ? nullptr : program_.module->getFunction(stand_in.getValueAsString());
  Function* found =
      call.getCalledFunction() ? support(("replace_" + call.getCalledFunction()->getName()).str()) : nullptr;
  return found && found->getFunctionType() == call.getFunctionType() ? found : nullptr;
}

Callee Library::describe(const CallBase& call) const {
  Callee callee;
  if (const Function* function = call.getCalledFunction()) {
    const auto [entry, is_new] = known_.try_emplace(function->getName());
    if (is_new) entry->second = function->isIntrinsic() ? describe_intrinsic(*function) : describe(*function);
    callee = entry->second;
  } else if (call.isInlineAsm()) {
    callee.role = is_empty_assembly(call) ? Role::inert : Role::opaque;
  } else if (interface(call) && interface(call)->is_constant) {
    callee = describe_constant(nullptr);
  }
  if (callee.is_opaque()) narrow_by_attributes(callee.effects, call);
  return callee;
}

Callee Library::describe(const Function& function) const {
  if (function.hasFnAttribute(constant_attribute)) return describe_constant(&function);
  if (const Interface* called = adapted(function)) return {.role = Role::separate, .interface = called};
  if (const StringRef row = function.getFnAttribute(elemental_attribute).getValueAsString(); !row.empty())
    return {.role = Role::elemental, .partials = elemental(row), .is_masked = row == "masked"};
  if (function.hasFnAttribute(checked_attribute)) return {Role::identity};
  if (function.getName().starts_with("_ZN3ebb6detail13enter_routineI")) return {Role::routine};
  if (operation_named(function.getName()) == Operation::scale) return {Role::elemental, elemental("scale")};
  const Symbol symbol(function);
  if (const auto callee = describe_own_runtime(symbol.name)) return *callee;
  if (const auto callee = ask_models(symbol)) return *callee;
  // A function may be variadic only to lose in overload resolution.
  const bool reads_list = function.isVarArg() && any_of(instructions(function), IsaPred<VAStartInst>);
  const bool has_body = !function.isDeclaration() && !function.isInterposable() && !reads_list &&
                        !function.hasFnAttribute(withheld_attribute);
  return {has_body ? Role::body : Role::opaque};
}

Callee Library::describe_intrinsic(const Function& function) const {
  switch (function.getIntrinsicID()) {
    case Intrinsic::memcpy:
    case Intrinsic::memcpy_inline:
    case Intrinsic::memmove:
      return {Role::copy};
    case Intrinsic::memset:
    case Intrinsic::memset_inline:
      return {Role::fill};
    case Intrinsic::threadlocal_address:
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
    case Intrinsic::ptr_annotation:
    case Intrinsic::arithmetic_fence:
    case Intrinsic::canonicalize:
      return {Role::identity};
    case Intrinsic::assume:
    case Intrinsic::experimental_noalias_scope_decl:
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
    case Intrinsic::invariant_end:
    case Intrinsic::invariant_start:
    case Intrinsic::is_constant:
    case Intrinsic::is_fpclass:
    case Intrinsic::lifetime_end:
    case Intrinsic::lifetime_start:
    case Intrinsic::objectsize:
    case Intrinsic::prefetch:
    case Intrinsic::stackrestore:
    case Intrinsic::stacksave:
    case Intrinsic::trap:
    case Intrinsic::var_annotation:
      return {Role::inert};
    default:
      break;
  }
  const StringRef name = Intrinsic::getBaseName(function.getIntrinsicID()).drop_front(StringRef("llvm.").size());
  if (name == "fake.use" || is_step_function(name, function)) return {Role::inert};
  if (const auto callee = ask_models(Symbol(function))) return *callee;
  const Partials* partials = elemental(StringSwitch<StringRef>(name)
                                           .Cases({"maxnum", "maximum", "maximumnum"}, "fmax")
                                           .Cases({"minnum", "minimum", "minimumnum"}, "fmin")
                                           .Case("fmuladd", "fma")
                                           .Default(name));
  return {partials ? Role::elemental : Role::opaque, partials};
}

}  // namespace ebb::compiler
