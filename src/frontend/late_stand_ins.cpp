#include "frontend/late_stand_ins.hpp"

#include <clang/AST/Mangle.h>
#include <clang/Parse/Parser.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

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

std::string without_users_macros(Preprocessor& preprocessor) {
  std::string text;
  for (const auto& entry : preprocessor.macros()) {
    const StringRef name = entry.first->getName();
    const MacroInfo* macro = preprocessor.getMacroInfo(entry.first);
    if (!macro || name.starts_with("_") || name.starts_with("EBB_")) continue;
    const SourceManager& sources = preprocessor.getSourceManager();
    if (!sources.isInSystemHeader(macro->getDefinitionLoc()) ||
        sources.getFileID(macro->getDefinitionLoc()) == preprocessor.getPredefinesFileID())
      text += "#undef " + name.str() + "\n";
  }
  return text;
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
  Preprocessor& preprocessor = compiler.getPreprocessor();
  const std::string text = without_users_macros(preprocessor) +
                           "#if __cplusplus >= 201703L && __has_include(<ebb/differentiable.hpp>)\n"
                           "#include <ebb/differentiable.hpp>\n#else\n#error\n#endif\n";
  preprocessor.EnterSourceFile(
      compiler.getSourceManager().createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, "<ebb>"), SrcMgr::C_System),
      nullptr, {});
  // The parser is still alive, and this is the only link to it that Clang offers.
  auto& parser = *static_cast<Parser*>(preprocessor.getCodeCompletionHandler());
  const llvm::SaveAndRestore in_file_scope(compiler.getSema().TUScope, parser.getCurScope());
  auto state = Sema::ModuleImportState::NotACXX20Module;
  for (parser.ConsumeAnyToken(); parser.getCurToken().isNot(tok::eof);) {
    Parser::DeclGroupPtrTy group;
    parser.ParseTopLevelDecl(group, state);
    if (group) consumer.HandleTopLevelDecl(group.get());
  }
}

}  // namespace ebb::compiler
