#include "extensions/libstdcxx/zeroing.hpp"

#include "model/library.hpp"

using namespace llvm;

namespace ebb::compiler {

void shorten_zeroing(Module& module) {
  IRBuilder<> builder(module.getContext());
  const std::pair<StringRef, Type*> entries[] = {
      {"(double*,", builder.getDoubleTy()}, {"(float*,", builder.getFloatTy()}, {"(int*,", builder.getInt32Ty()}};
  for (Function& function : module) {
    if (function.isDeclaration() || !function.getName().starts_with("_ZSt25__uninitialized_default_nI")) continue;
    const std::string parameters = demangled(function.getName()).parameters;
    const auto* entry =
        find_if(entries, [&](const auto& each) { return StringRef(parameters).starts_with(each.first); });
    if (entry == std::end(entries) || !function.getArg(1)->getType()->isIntegerTy(64)) continue;
    function.dropAllReferences();
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", &function));
    Value* bytes = builder.CreateNSWMul(function.getArg(1),
                                        builder.getInt64(module.getDataLayout().getTypeAllocSize(entry->second)));
    builder.CreateMemSet(function.getArg(0), builder.getInt8(0), bytes, MaybeAlign());
    builder.CreateRet(builder.CreateInBoundsGEP(entry->second, function.getArg(0), function.getArg(1)));
  }
}

}  // namespace ebb::compiler
