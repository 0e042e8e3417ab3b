#include "prepare/promotion.hpp"

#include <llvm/Transforms/Utils/CallPromotionUtils.h>

#include <cassert>

#include "ir/program.hpp"

using namespace llvm;

namespace ebb::compiler {

CallBase& promote(CallBase& call, Function& target) {
  assert(!call.getCalledFunction() && "only an indirect call has targets to try");
  const std::string tried = call.getFnAttr(tried_attribute).getValueAsString().str() + target.getName().str() + " ";
  CallBase& direct = promoteCallWithIfThenElse(call, &target);
  direct.removeFnAttr(tried_attribute);
  call.addFnAttr(Attribute::get(call.getContext(), tried_attribute, tried));
  return direct;
}

}  // namespace ebb::compiler
