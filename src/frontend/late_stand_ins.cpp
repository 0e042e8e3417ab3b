#include "frontend/late_stand_ins.hpp"

#include <clang/AST/Mangle.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/generated_source.hpp"
#include "frontend/layouts.hpp"
#include "frontend/stand_ins.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

// The build collects these from the stand-ins' own `names`.
constexpr const char* stand_in_names[] = {
#include <stand_in_names.inc>
};

/// A template such as `std::pow(double, int)` only passes plain numbers on to the C function of its name.
bool wraps_c_function(const FunctionDecl& function) {
  return function.getIdentifier() && function.getIdentifier()->getBuiltinID() != 0 &&
         llvm::all_of(function.parameters(), [](const ParmVarDecl* any) {
           return any->getType()->isBuiltinType() || any->getType()->isEnumeralType();
         });
}

}  // namespace

std::vector<const FunctionDecl*> functions_with_stand_ins(ASTContext& context, const llvm::Module& module) {
  ASTNameGenerator symbols(context);
  llvm::SetVector<const FunctionDecl*> used;
  for (const StringRef names : stand_in_names)
    for (const StringRef name : llvm::split(names.trim(), ' '))
      for (const FunctionDecl* function : library_functions(name, context))
        if (function->isUsed() && !wraps_c_function(*function) && module.getFunction(symbols.getName(function)))
          used.insert(function);

  Program scratch;
  Layouts layouts(context, scratch, false);
  const auto layout_of = [&](const ParmVarDecl* any) { return layouts.of(any->getType().getNonReferenceType()); };
  for (const FunctionDecl* function : used) llvm::for_each(function->parameters(), layout_of);
  layouts.finish();
  used.remove_if([&](const FunctionDecl* function) {
    return !function->param_empty() && llvm::none_of(function->parameters(), [&](const ParmVarDecl* parameter) {
      return layout_of(parameter)->reaches_numbers;
    });
  });
  return {used.begin(), used.end()};
}

void include_stand_ins(CompilerInstance& compiler, ASTConsumer& consumer) {
  parse_after_end(
      "#if __cplusplus >= 201703L && __has_include(<ebb/differentiable.hpp>)\n"
      "#include <ebb/differentiable.hpp>\n#else\n#error\n#endif\n",
      compiler, consumer);
}

}  // namespace ebb::compiler
