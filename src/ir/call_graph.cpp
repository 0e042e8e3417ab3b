#include "ir/call_graph.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace ebb::compiler {

void add_named(User& user, SetVector<Constant*>& named) {
  for (Value* operand : user.operand_values())
    if (auto* constant = dyn_cast<Constant>(operand); constant && !isa<ConstantData>(constant)) named.insert(constant);
}

SetVector<Constant*> named_by(ArrayRef<Function*> roots, function_ref<bool(const Function&)> enters) {
  SetVector<Constant*> named(roots.begin(), roots.end());
  for (std::size_t next = 0; next < named.size(); ++next) {
    auto* function = dyn_cast<Function>(named[next]);
    if (!function) add_named(*named[next], named);
    if (!function || !enters(*function)) continue;
    for (Instruction& instruction : instructions(function)) add_named(instruction, named);
  }
  return named;
}

SmallVector<Function*> functions_named_by(ArrayRef<Function*> roots) {
  SmallVector<Function*> functions;
  for (Constant* constant : named_by(roots))
    if (auto* function = dyn_cast<Function>(constant)) functions.push_back(function);
  return functions;
}

SetVector<const Function*> called_by(const Function& root) {
  SetVector<const Function*> called;
  const auto add_callees = [&](const Function& caller) {
    for (const Instruction& instruction : instructions(caller))
      if (const auto* call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction())
        called.insert(call->getCalledFunction());
  };
  add_callees(root);
  for (std::size_t next = 0; next < called.size();) add_callees(*called[next++]);
  return called;
}

}  // namespace ebb::compiler
