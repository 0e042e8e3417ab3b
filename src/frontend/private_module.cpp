#include "frontend/private_module.hpp"

#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/layouts.hpp"
#include "frontend/marks.hpp"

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
  options.DebugKeyInstructions = false;
  if (users.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) options.DebugPrefixMap.clear();
  options.setProfileInstr(llvm::driver::ProfileInstrKind::ProfileNone);
  options.setProfileUse(llvm::driver::ProfileInstrKind::ProfileNone);
  options.ProfileInstrumentUsePath.clear();
  options.CoverageMapping = false;
  options.CoverageNotesFile.clear();
  options.CoverageDataFile.clear();
  options.InstrumentFunctions = false;
  options.WholeProgramVTables = false;
  return options;
}

void hide_types_from_optimiser(llvm::Module& module) {
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::MDNode* tag = instruction.getMetadata(llvm::LLVMContext::MD_tbaa))
        instruction.setMetadata(type_metadata, tag);
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
    }
}

class Describer {
 public:
  Describer(ASTContext& context, CodeGenerator& generator, const Resolver& resolver, Program& program)
      : context_(context), generator_(generator), resolver_(resolver), program_(program), layouts_(context, program) {}

  /// Nothing in the file calls the partials and the support functions, so they are asked for.
  void demand() {
    for (const Partial& partial : resolver_.partials()) {
      Partials& table = program_.elementals[partial.elemental];
      if (partial.function) table[partial.precision].push_back(function_for(*partial.function));
    }
    for (const Decl* declaration : cast<NamespaceDecl>(find_detail(context_, "support"))->decls())
      if (const auto* function = dyn_cast<FunctionDecl>(declaration))
        program_.support[function->getName()] = function_for(*function);
  }

  void describe() {
    llvm::Module& module = *generator_.GetModule();
    for (llvm::Function& function : module)
      if (const auto* declaration =
              dyn_cast_or_null<FunctionDecl>(generator_.GetDeclForMangledName(function.getName())))
        describe_function(function, *declaration);
    for (const llvm::GlobalVariable& global : module.globals())
      if (const auto* variable = dyn_cast_or_null<VarDecl>(declaration_of(global)))
        program_.global_layouts[&global] = layout_of_variable(variable->getType());
    llvm::SmallPtrSet<const llvm::Value*, 8> thunks;
    for (llvm::Function& function : module)
      for (llvm::Instruction& instruction : llvm::instructions(function))
        if (auto* call = dyn_cast<llvm::CallBase>(&instruction);
            call && call->getCalledOperand()->getName() == "ebb_generated" &&
            thunks.insert(call->getArgOperand(0)).second)
          describe_request(*call);
    layouts_.finish();
  }

 private:
  llvm::Function* function_for(const FunctionDecl& function) {
    return cast<llvm::Function>(generator_.GetAddrOfGlobal(GlobalDecl(&function), false));
  }

  const Layout* layout_of_variable(QualType type) {
    return layouts_.of(type->isReferenceType() ? context_.getPointerType(type.getNonReferenceType()) : type);
  }

  const Decl* declaration_of(const llvm::GlobalVariable& global) {
    return global.isConstant() && global.hasInitializer() ? nullptr
                                                          : generator_.GetDeclForMangledName(global.getName());
  }

  void describe_function(llvm::Function& function, const FunctionDecl& declaration) {
    if (context_.getSourceManager().isInSystemHeader(declaration.getFirstDecl()->getLocation()) ||
        declaration.isImplicit())
      function.addFnAttr(system_attribute);
    if (!has_mark(declaration, "ebb::constant")) return;
    function.addFnAttr(constant_attribute);
    // Pointers and references keep their order among the parameters, whatever the calling convention adds.
    SmallVector<bool> is_const;
    if (const auto* method = dyn_cast<CXXMethodDecl>(&declaration); method && method->isImplicitObjectMemberFunction())
      is_const.push_back(method->isConst());
    for (const ParmVarDecl* parameter : declaration.parameters())
      if (const QualType type = parameter->getType(); type->isPointerType() || type->isReferenceType())
        is_const.push_back(type->getPointeeType().isConstQualified());
    const auto pointers =
        llvm::filter_to_vector(llvm::make_pointer_range(function.args()), [](const llvm::Argument* argument) {
          return argument->getType()->isPointerTy() && !argument->hasStructRetAttr() && !argument->hasByValAttr();
        });
    for (const auto [argument, is_read_only] : llvm::zip(pointers, is_const))
      if (is_read_only && pointers.size() == is_const.size()) argument->addAttr(llvm::Attribute::ReadOnly);
  }

  void describe_request(const llvm::CallBase& marker) {
    const auto constant = [&](unsigned index) {
      return cast<llvm::ConstantInt>(marker.getArgOperand(index))->getZExtValue();
    };
    Request request{cast<llvm::Function>(marker.getArgOperand(0)), static_cast<Mode>(constant(1)), constant(2)};
    const auto& thunk = cast<CXXMethodDecl>(*generator_.GetDeclForMangledName(request.thunk->getName()));
    const TemplateArgumentList& key = cast<ClassTemplateSpecializationDecl>(thunk.getParent())->getTemplateArgs();
    const auto* site = llvm::find_if(resolver_.sites(), [&](const CallSite& candidate) {
      return candidate.mode == request.mode && candidate.site == key[0].getAsType() &&
             candidate.callable_type == key[2].getAsType();
    });
    const CallSite written = site == resolver_.sites().end()
                                 ? CallSite{.location = thunk.getPointOfInstantiation(), .callable = {"function", {}}}
                                 : *site;
    const PresumedLoc place = context_.getSourceManager().getPresumedLoc(written.location);
    request.function_name = written.callable.name;
    request.place = {place.getFilename(), place.getLine(), place.getColumn()};
    request.callable = layouts_.of(thunk.getParamDecl(0)->getType()->getPointeeType());
    for (const auto [index, parameter] : llvm::enumerate(thunk.parameters().drop_front())) {
      const bool has_name = index < written.callable.parameters.size() && !written.callable.parameters[index].empty();
      request.arguments.push_back({has_name ? written.callable.parameters[index] : std::to_string(index),
                                   layouts_.of(parameter->getType()->getPointeeType())});
    }
    program_.requests.push_back(std::move(request));
  }

  ASTContext& context_;
  CodeGenerator& generator_;
  const Resolver& resolver_;
  Program& program_;
  Layouts layouts_;
};

}  // namespace

Program generate_private_module(CompilerInstance& compiler, EventLog& log, const Resolver& resolver,
                                llvm::LLVMContext& context) {
  ASTContext& ast = compiler.getASTContext();
  const llvm::SaveAndRestore no_sanitizers(const_cast<LangOptions&>(ast.getLangOpts()).Sanitize, SanitizerSet());
  DiagnosticsEngine silent(compiler.getDiagnostics().getDiagnosticIDs(), compiler.getDiagnosticOpts(),
                           new IgnoringDiagConsumer);
  silent.setSourceManager(&compiler.getSourceManager());
  const CodeGenOptions options = fixed_options(compiler.getCodeGenOpts());
  const std::unique_ptr<CodeGenerator> generator =
      CreateLLVMCodeGen(silent, "ebb", compiler.getVirtualFileSystemPtr(), compiler.getHeaderSearchOpts(),
                        compiler.getPreprocessorOpts(), options, context);
  generator->Initialize(ast);
  const llvm::SaveAndRestore<ASTConsumer*> listening(log.listener, generator.get());
  for (const auto& event : log.events) event(*generator);

  Program program;
  Describer describer(ast, *generator, resolver, program);
  describer.demand();
  generator->HandleTranslationUnit(ast);
  if (!generator->GetModule()) return program;
  describer.describe();
  program.module = generator->ReleaseModule();
  if (compiler.getCodeGenOpts().RelaxedAliasing) hide_types_from_optimiser(*program.module);
  return program;
}

}  // namespace ebb::compiler
