#include "forward/rounding.hpp"

#include "core/operations.hpp"
#include "core/refusal.hpp"
#include "core/remarks.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool is_returned(const Instruction& original, const Flow& flow) {
  return original.getFunction() == flow.request().thunk && any_of(original.users(), IsaPred<ReturnInst>);
}

}  // namespace

Value* watch_rounding(const Instruction& original, Value& value, Value& tangent, const Flow& flow,
                      IRBuilderBase& builder) {
  if (flow.request().carried != Carried::errors || isa<Constant>(tangent) || !value.getType()->isFloatingPointTy())
    return &tangent;
  const Library& library = flow.library();
  const auto* store = dyn_cast<StoreInst>(&original);
  const DILocalVariable* variable =
      store ? variable_behind(*store->getPointerOperand(), library) : variable_of(original, library);
  if (!variable && !store && !is_returned(original, flow)) return &tangent;
  const StringRef name = variable ? variable->getName() : store ? "(memory)" : "(result)";
  const std::string place =
      variable ? short_text({path_of(*variable->getScope()), variable->getLine()}) : flow.place_of(original);
  CallInst* watched = emit(builder, Operation::watch, tangent.getType(),
                           {&tangent, &value, builder.CreateGlobalString(name), builder.CreateGlobalString(place)});
  mark_linear(*watched);
  return watched;
}

}  // namespace ebb::compiler
