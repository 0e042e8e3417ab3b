#include "frontend/private_module.hpp"

#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/TimeProfiler.h>

#include "frontend/describer.hpp"
#include "frontend/speller.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

CodeGenOptions fixed_options(const CodeGenOptions& users) {
  CodeGenOptions options = users;
  options.OptimizationLevel = 2;
  options.OptimizeSize = 0;
  options.UnrollLoops = true;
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

/// Gives each type's alias tag a root of its own, for -fno-strict-aliasing. LLVM lets types with different roots alias,
/// and Ebb can still read their names.
void hide_types_from_optimiser(llvm::Module& module) {
  llvm::MDBuilder metadata(module.getContext());
  const auto isolated = [&](const llvm::MDNode& tag) {  // A tag is {enclosing type, accessed type, offset}.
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

/// Drops debug lists that the verifier would walk again for each function. The user's module keeps them for the
/// debugger.
void drop_lists_of_declarations(llvm::Module& module) {
  for (llvm::DICompileUnit* unit : module.debug_compile_units()) {
    unit->replaceEnumTypes({});
    unit->replaceRetainedTypes({});
    unit->replaceImportedEntities({});
    unit->replaceGlobalVariables({});
  }
}

}  // namespace

Program generate_private_module(CompilerInstance& compiler, EventLog& log, const Resolver& resolver, const Rules& rules,
                                const StandIns& stand_ins, llvm::LLVMContext& context, Purpose purpose) {
  const llvm::TimeTraceScope time("Ebb private module");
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
  Describer describer(ast, *generator, resolver, rules, program, purpose != Purpose::link_step);
  if (purpose != Purpose::link_step) describer.demand_support();
  describer.demand_rules();
  demand_stand_ins(stand_ins, *generator);
  generator->HandleTranslationUnit(ast);
  if (!generator->GetModule()) return program;
  describer.describe();
  connect_stand_ins(stand_ins, rules, *generator);
  if (purpose == Purpose::text)
    program.spellings = std::make_unique<Spellings>(spell(ast, *generator, resolver, program));
  program.module = std::unique_ptr<llvm::Module>(generator->ReleaseModule());
  drop_lists_of_declarations(*program.module);
  if (compiler.getCodeGenOpts().RelaxedAliasing) hide_types_from_optimiser(*program.module);
  return program;
}

}  // namespace ebb::compiler
