#include "reverse/traps.hpp"

using namespace llvm;

namespace ebb::compiler {

void trap_bad_adjoint(const Instruction& at, Value& given, Value& made, Value& arena, const Flow& flow,
                      IRBuilderBase& builder) {
  const auto is_bad = [&](Value& adjoint) {
    Value* flags = builder.createIsFPClass(&adjoint, fcNan | fcInf);
    return flags->getType()->isVectorTy() ? builder.CreateOrReduce(flags) : flags;
  };
  CallInst* check =
      builder.CreateCall(flow.library().support("check_adjoint"),
                         {&arena, is_bad(given), is_bad(made), builder.CreateGlobalString(flow.place_of(at))});
  for (const unsigned flag : {1, 2}) check->addParamAttr(flag, Attribute::ZExt);
}

}  // namespace ebb::compiler
