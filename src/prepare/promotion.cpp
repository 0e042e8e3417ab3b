#include "prepare/promotion.hpp"

#include <llvm/Transforms/Utils/CallPromotionUtils.h>

#include "core/program.hpp"

using namespace llvm;

namespace ebb::compiler {

void promote(CallBase& call, Function& target) {
  const std::string tried = call.getFnAttr(tried_attribute).getValueAsString().str() + target.getName().str() + " ";
  promoteCallWithIfThenElse(call, &target).removeFnAttr(tried_attribute);
  call.addFnAttr(Attribute::get(call.getContext(), tried_attribute, tried));
}

}  // namespace ebb::compiler
