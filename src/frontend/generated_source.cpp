#include "frontend/generated_source.hpp"

#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

namespace ebb::compiler {
namespace {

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

void declare_at_file_scope(NamedDecl& declaration, Sema& sema) {
  sema.Context.getTranslationUnitDecl()->addDecl(&declaration);
  sema.PushOnScopeChains(&declaration, sema.TUScope, /*AddToContext=*/false);
}

// A typedef at file scope cannot have a variable length, and a pointer to rows of unknown length is compatible.
std::string declare_alias(std::string name, QualType type, SourceLocation location, Sema& sema) {
  ASTContext& context = sema.Context;
  if (type->isVariablyModifiedType())
    type = context.getPointerType(context.getIncompleteArrayType(
        context.getAsArrayType(type->getPointeeType())->getElementType(), ArraySizeModifier::Normal, 0));
  declare_at_file_scope(
      *TypedefDecl::Create(context, context.getTranslationUnitDecl(), location, location, &context.Idents.get(name),
                           context.getTrivialTypeSourceInfo(type.getUnqualifiedType(), location)),
      sema);
  return name;
}

std::string qualified_name(const FunctionDecl& function) {
  PrintingPolicy policy = function.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name = "::";
  llvm::raw_string_ostream stream(name);
  function.printQualifiedName(stream, policy);
  return name;
}

std::string each(unsigned count, llvm::function_ref<std::string(unsigned)> text) {
  std::string list;
  for (const unsigned index : llvm::seq(count)) list += ", " + text(index);
  return list;
}

std::string without_comma(StringRef list) { return list.ltrim(", ").str(); }

std::string located(StringRef text, SourceLocation location, const SourceManager& sources) {
  if (text.empty()) return "";
  const PresumedLoc place = sources.getPresumedLoc(location);
  std::string whole;
  llvm::raw_string_ostream stream(whole);
  stream << "# " << place.getLine() << " \"";
  stream.write_escaped(place.getFilename()) << "\" 3\n" << text << "\n";
  return whole;
}

// The parser is still alive at the end of the file, and this is the only link to it that Clang offers.
Parser& parser_of(CompilerInstance& compiler) {
  return *static_cast<Parser*>(compiler.getPreprocessor().getCodeCompletionHandler());
}

void parse_after_end(const std::string& text, CompilerInstance& compiler, ASTConsumer& consumer) {
  Preprocessor& preprocessor = compiler.getPreprocessor();
  preprocessor.EnterSourceFile(
      compiler.getSourceManager().createFileID(
          llvm::MemoryBuffer::getMemBufferCopy(without_users_macros(preprocessor) + text, "<ebb>"), SrcMgr::C_System),
      nullptr, {});
  Parser& parser = parser_of(compiler);
  const llvm::SaveAndRestore in_file_scope(compiler.getSema().TUScope, parser.getCurScope());
  auto state = Sema::ModuleImportState::NotACXX20Module;
  for (parser.ConsumeAnyToken(); parser.getCurToken().isNot(tok::eof);) {
    Parser::DeclGroupPtrTy group;
    parser.ParseTopLevelDecl(group, state);
    if (group) consumer.HandleTopLevelDecl(group.get());
  }
}

}  // namespace ebb::compiler
