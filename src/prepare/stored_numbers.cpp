#include "prepare/stored_numbers.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "ir/compatibility.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// prepare gives no value a name that starts with an underscore, so this variable names nothing.
constexpr StringLiteral variable_name = "_ebb_stored";

void note(StoreInst& store, DIBuilder& builder) {
  const DILocation* place = store.getDebugLoc();
  Value* number = store.getValueOperand();
  DIType* type = builder.createBasicType("number", store.getDataLayout().getTypeAllocSizeInBits(number->getType()),
                                         dwarf::DW_ATE_float);
  DILocalVariable* variable = builder.createAutoVariable(place->getScope(), variable_name, place->getFile(),
                                                         place->getLine(), type, false, DINode::FlagArtificial);
  store.getParent()->insertDbgRecordBefore(
      DbgVariableRecord::createDbgVariableRecord(number, variable, builder.createExpression(), place),
      store.getIterator());
}

}  // namespace

void note_stored_numbers(Program& program) {
  if (none_of(program.requests, [](const Request& request) { return request.carried == Carried::errors; })) return;
  DIBuilder builder(*program.module);
  for (Function& function : *program.module) {
    if (!function.getSubprogram() || !program.users_files.contains(path_of(*function.getSubprogram()))) continue;
    for (Instruction& instruction : instructions(function))
      if (auto* store = dyn_cast<StoreInst>(&instruction);
          store && store->getDebugLoc() && store->getValueOperand()->getType()->isFloatingPointTy() &&
          !isa<AllocaInst>(store->getPointerOperand()))  // a variable has records of its own
        note(*store, builder);
  }
}

bool was_stored(const Value& number) {
  SmallVector<DbgVariableRecord*> records;
  findDbgUsers(const_cast<Value*>(&number), records);
  return any_of(records,
                [](const DbgVariableRecord* record) { return record->getVariable()->getName() == variable_name; });
}

}  // namespace ebb::compiler
