#include "frontend/private_module.hpp"

#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/SaveAndRestore.h>

#include "core/compatibility.hpp"
#include "frontend/describer.hpp"
#include "frontend/speller.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

CodeGenOptions fixed_options(const CodeGenOptions& users) {
  CodeGenOptions options = users;
  options.OptimizationLevel = 2;
  options.OptimizeSize = 0;
  options.setInlining(CodeGenOptions::NormalInlining);
  options.DisableLifetimeMarkers = false;
  options.CXXCtorDtorAliases = false;
  options.RelaxedAliasing = false;
  options.DiscardValueNames = false;
  options.EmitDeclMetadata = true;
  options.setDebugInfo(llvm::codegenoptions::DebugInfoConstructor);
  options.setAssignmentTrackingMode(CodeGenOptions::AssignmentTrackingOpts::Disabled);
  options.DebugColumnInfo = true;
  if (users.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) options.DebugPrefixMap.clear();
  disable_profiles_and_stepping(options);
  options.ProfileInstrumentUsePath.clear();
  options.CoverageMapping = false;
  options.CoverageNotesFile.clear();
  options.CoverageDataFile.clear();
  options.InstrumentFunctions = false;
  options.WholeProgramVTables = false;
  return options;
}

/// Each type gets a root of its own. LLVM lets types with different roots alias, but keeps their names for Ebb.
void hide_types_from_optimiser(llvm::Module& module) {
  llvm::MDBuilder metadata(module.getContext());
  const auto isolated = [&](const llvm::MDNode& tag) {  // {enclosing type, accessed type, offset}
    const auto name =
        llvm::cast<llvm::MDString>(llvm::cast<llvm::MDNode>(tag.getOperand(1))->getOperand(0))->getString();
    llvm::MDNode* type = metadata.createTBAAScalarTypeNode(name, metadata.createTBAARoot(name));
    const bool is_member = tag.getOperand(0) != tag.getOperand(1);
    return metadata.createTBAAStructTagNode(is_member ? metadata.createTBAAStructTypeNode("class", {{type, 0}}) : type,
                                            type, 0);
  };
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::MDNode* tag = instruction.getMetadata(llvm::LLVMContext::MD_tbaa))
        instruction.setMetadata(llvm::LLVMContext::MD_tbaa, isolated(*tag));
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
    }
}

}  // namespace

Program generate_private_module(CompilerInstance& compiler, EventLog& log, const Resolver& resolver, const Rules& rules,
                                llvm::LLVMContext& context, bool is_for_text) {
  ASTContext& ast = compiler.getASTContext();
  const llvm::SaveAndRestore no_sanitizers(const_cast<LangOptions&>(ast.getLangOpts()).Sanitize, SanitizerSet());
  DiagnosticsEngine silent(compiler.getDiagnostics().getDiagnosticIDs(),
                           diagnostic_options(compiler.getDiagnosticOpts()), new IgnoringDiagConsumer);
  silent.setSourceManager(&compiler.getSourceManager());
  const CodeGenOptions options = fixed_options(compiler.getCodeGenOpts());
  const std::unique_ptr<CodeGenerator> generator(CreateLLVMCodeGen(silent, "ebb", &compiler.getVirtualFileSystem(),
                                                                   compiler.getHeaderSearchOpts(),
                                                                   compiler.getPreprocessorOpts(), options, context));
  generator->Initialize(ast);
  const llvm::SaveAndRestore<ASTConsumer*> listening(log.listener, generator.get());
  for (const auto& event : log.events) event(*generator);

  Program program;
  Describer describer(ast, *generator, resolver, rules, program);
  describer.demand();
  generator->HandleTranslationUnit(ast);
  if (!generator->GetModule()) return program;
  describer.describe();
  if (is_for_text) program.spellings = std::make_unique<Spellings>(spell(ast, *generator, resolver, program));
  program.module = std::unique_ptr<llvm::Module>(generator->ReleaseModule());
  if (compiler.getCodeGenOpts().RelaxedAliasing) hide_types_from_optimiser(*program.module);
  return program;
}

}  // namespace ebb::compiler
