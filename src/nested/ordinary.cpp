#include "nested/ordinary.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/operations.hpp"
#include "lower/lower.hpp"
#include "model/own_runtime.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

std::uint64_t field(const Constant& record, unsigned index) {
  return cast<ConstantInt>(record.getAggregateElement(index))->getZExtValue();
}

/// Replaces a copy of shadows with one call for each run of its pattern. The numbered fields are those of
/// detail::CopyPattern and detail::Run.
void expand_copy(CallBase& copy, bool backwards, Function* copy_run) {
  const Constant& pattern = *cast<GlobalVariable>(copy.getArgOperand(1))->getInitializer();
  const Constant& runs = *cast<GlobalVariable>(pattern.getAggregateElement(0U))->getInitializer();
  const std::uint64_t leading = field(pattern, 1);
  IRBuilder<> builder(&copy);
  Value* none = ConstantPointerNull::get(builder.getPtrTy());
  for (const unsigned index : seq<unsigned>(leading + field(pattern, 2))) {
    const Constant& run = *runs.getAggregateElement(index);
    const bool is_moved = field(run, 3) != 0;
    builder.CreateCall(
        copy_run,
        {copy.getArgOperand(0), run.getAggregateElement(2), builder.getInt1(backwards), run.getAggregateElement(0U),
         run.getAggregateElement(1), builder.getInt64(index < leading ? 0 : field(pattern, 3)), copy.getArgOperand(2),
         copy.getArgOperand(3), copy.getArgOperand(4), builder.getInt1(field(pattern, 4) != 0), copy.getArgOperand(5),
         is_moved ? copy.getArgOperand(6) : none, builder.getInt1(is_moved && field(pattern, 5) != 0)});
  }
  copy.eraseFromParent();
}

SmallVector<CallBase*> support_calls(Function& function, const Library& library) {
  SmallVector<CallBase*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallBase>(&instruction);
        call && call->getCalledFunction() && library.is_support(*call->getCalledFunction()))
      calls.push_back(call);
  return calls;
}

}  // namespace

void make_ordinary(Function& function, bool has_teams, const Library& library, Preparer& preparer) {
  const auto stand_in_for = [&](StringRef name) {
    Function* in_team = has_teams ? library.support((nested_prefix + name + "_in_team").str()) : nullptr;
    return in_team ? in_team : library.support((nested_prefix + name).str());
  };
  // The arena of a region's derivative is now a parameter like any other, which all the threads get.
  if (function.hasFnAttribute(region_attribute)) make_region(function);
  function.removeFnAttr(half_attribute);
  function.removeFnAttr(serial_attribute);
  lower_nested(function, library);
  thaw_slopes(function);
  for (Instruction& instruction : instructions(function)) unmark_linear(instruction);
  for (CallBase* call : support_calls(function, library)) {
    const StringRef name = library.support_name(*call->getCalledFunction());
    if (name == "copy_shadows" || name == "copy_adjoints_back") {
      expand_copy(*call, name != "copy_shadows", stand_in_for("copy_run"));
    } else if (Function* stand_in = stand_in_for(name)) {
      call->setCalledFunction(stand_in);
    }
  }
  // Inlining gives each call its own copy of the support function, and so its own objects in the analysis.
  const SmallVector<CallBase*> calls = support_calls(function, library);
  for (CallBase* call : reverse(calls)) {
    if (call->getCalledFunction()->isDeclaration()) continue;
    preparer.flatten(*call->getCalledFunction());
    InlineFunctionInfo info;
    InlineFunction(*call, info);
  }
}

}  // namespace ebb::compiler
