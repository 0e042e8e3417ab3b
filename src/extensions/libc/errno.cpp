#include "extensions/libc/errno.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Transforms/Utils/BuildLibCalls.h>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns whether a function is defined in another file and could read errno. The libraries that have models do not.
bool may_read_errno(const Function& function, const Library& library) {
  const auto is_opaque_call = [&](const User* user) {
    const auto* call = dyn_cast<CallBase>(user);
    if (!call || call->getCalledOperand() != &function) return false;
    const Callee callee = library.describe(*call);
    return callee.is_opaque() && callee.effects.reads == CallEffects::Scope::everything;
  };
  if (function.getName() == "perror") return true;
  return function.isDeclaration() && !is_ebbs_own(function) && !library.advise(function) &&
         !starts_with_any(function.getName(), {"__", "_ZS", "_ZNS", "_ZNKS"}) &&
         any_of(function.users(), is_opaque_call);
}

}  // namespace

bool is_errno_read(const Module& module, const Library& library) {
  if (module.getFunction("__errno_location")) return true;
  SetVector<const Value*> leading;
  for (const Function& function : module)
    if (may_read_errno(function, library)) leading.insert(&function);
  for (std::size_t next = 0; next < leading.size(); ++next) {
    if (any_of(library.program().requests, [&](const Request& request) { return request.thunk == leading[next]; }))
      return true;
    for (const User* user : leading[next]->users()) {
      const auto* instruction = dyn_cast<Instruction>(user);
      if (instruction && (!isa<CallBase>(user) || cast<CallBase>(user)->getCalledOperand() != leading[next]))
        return true;
      leading.insert(instruction ? instruction->getFunction() : user);
    }
  }
  return false;
}

void narrow_effects(CallInst& elemental, bool keeps_errno) {
  const StringRef name = elemental.getCalledFunction()->getName();
  const bool takes_pointer =
      any_of(elemental.args(), [](const Use& argument) { return argument->getType()->isPointerTy(); });
  if (takes_pointer || name.starts_with("lgamma")) return;
  if (keeps_errno) {  // The optimiser can still move loads of other memory past the call.
    const TargetLibraryInfoImpl table{Triple(elemental.getModule()->getTargetTriple())};
    inferNonMandatoryLibFuncAttrs(*elemental.getCalledFunction(), TargetLibraryInfo(table));
    return;
  }
  elemental.setDoesNotAccessMemory();
  elemental.addFnAttr(Attribute::WillReturn);
  if (name == "sqrt" || name == "sqrtf")  // As an instruction, it is no obstacle to vectorising.
    replace(elemental, IRBuilder<>(&elemental).CreateUnaryIntrinsic(Intrinsic::sqrt, elemental.getArgOperand(0)));
}

}  // namespace ebb::compiler
