// The plugin's entry point. It runs before Clang's code generator, and links in a pass of its pipeline.
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Sema/SemaConsumer.h>

#include <clang/Basic/TargetInfo.h>
#include "core/compatibility.hpp"
#include "frontend/clad_marks.hpp"
#include "frontend/launches.hpp"
#include "frontend/marks.hpp"
#include "frontend/private_module.hpp"
#include "frontend/report.hpp"
#include "frontend/text_file.hpp"
#include "pipeline/link.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

std::vector<llvm::Attribute::AttrKind> sanitizer_attributes(const SanitizerSet& sanitizers) {
  std::vector<llvm::Attribute::AttrKind> attributes;
  if (sanitizers.has(SanitizerKind::Address)) attributes.push_back(llvm::Attribute::SanitizeAddress);
  if (sanitizers.has(SanitizerKind::Memory)) attributes.push_back(llvm::Attribute::SanitizeMemory);
  if (sanitizers.has(SanitizerKind::Thread)) attributes.push_back(llvm::Attribute::SanitizeThread);
  return attributes;
}

class Consumer : public SemaConsumer {
 public:
  Consumer(CompilerInstance& compiler, Options options) : compiler_(compiler), options_(std::move(options)) {}

  void InitializeSema(Sema& sema) override { resolver_.emplace(sema); }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* declaration : group) resolve(declaration);
    record(&ASTConsumer::HandleTopLevelDecl, group);
    return true;
  }

  void HandleInlineFunctionDefinition(FunctionDecl* function) override {
    resolve(function);
    record(&ASTConsumer::HandleInlineFunctionDefinition, function);
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override {
    resolve(variable);
    record(&ASTConsumer::HandleCXXStaticMemberVarInstantiation, variable);
  }

  void HandleTagDeclDefinition(TagDecl* tag) override {
    if (resolver_) resolver_->note_class(*tag);
    record(&ASTConsumer::HandleTagDeclDefinition, tag);
  }

  void HandleTagDeclRequiredDefinition(const TagDecl* tag) override {
    record(&ASTConsumer::HandleTagDeclRequiredDefinition, tag);
  }
  void HandleVTable(CXXRecordDecl* type) override { record(&ASTConsumer::HandleVTable, type); }

  void HandleTranslationUnit(ASTContext&) override {
    if (!options_.text_file.empty()) return write_text();
    if (!uses_ebb_ || compiler_.getDiagnostics().hasErrorOccurred() ||
        compiler_.getFrontendOpts().ProgramAction == frontend::GeneratePCH)
      return;
    const Rules rules = instantiate_rules();
    if (compiler_.getDiagnostics().hasErrorOccurred()) return;
    auto parcel = std::make_shared<Parcel>();
    if (resolver_->needs_derivatives()) fill(*parcel, rules);
    compiler_.getCodeGenOpts().PassBuilderCallbacks.emplace_back(
        [parcel](llvm::PassBuilder& builder) { link_first(builder, parcel); });
  }

 private:
  template <class Result, class Argument>
  void record(Result (ASTConsumer::*handler)(Argument), Argument argument) {
    if (log_.listener) return static_cast<void>((log_.listener->*handler)(argument));
    log_.events.emplace_back([=](ASTConsumer& consumer) { (consumer.*handler)(argument); });
  }

  void resolve(Decl* declaration) {
    uses_ebb_ = uses_ebb_ || find_detail(declaration->getASTContext(), "Unresolved");
    if (uses_ebb_ && resolver_) resolver_->TraverseDecl(declaration);
  }

  /// The parser has finished, so nothing else would instantiate what the adaptors use.
  Rules instantiate_rules() {
    const bool is_for_clad = uses_clad(compiler_.getASTContext());
    if (resolver_->attachments().empty() && !compiler_.getLangOpts().CUDA && !is_for_clad) return {};
    Sema& sema = compiler_.getSema();
    const AtFileScope at_file_scope(sema);
    Rules rules = bind_rules(*resolver_, sema);
    bind_launches(*resolver_, sema, rules);
    do {
      sema.PerformPendingInstantiations();
    } while (sema.DefineUsedVTables());
    if (is_for_clad && resolver_->needs_derivatives()) apply_clad_marks(sema);
    return rules;
  }

  void write_text() {
    const Rules rules = uses_ebb_ && !compiler_.getDiagnostics().hasErrorOccurred() ? instantiate_rules() : Rules();
    const TextFile file(options_.text_file, compiler_);
    if (compiler_.getDiagnostics().hasErrorOccurred() || !file.may_be_written(uses_ebb_ && !resolver_->sites().empty()))
      return;
    llvm::LLVMContext context;
    Program program = generate_private_module(compiler_, log_, *resolver_, rules, context, true);
    if (!program.module || !file.may_be_written(!program.requests.empty())) return;
    const Outcome outcome = differentiate(program, options_);
    outcome.refusals.empty() ? file.write(outcome.text) : report(outcome.refusals, compiler_);
  }

  void fill(Parcel& parcel, const Rules& rules) {
    const bool is_for_device = compiler_.getTarget().getTriple().isNVPTX();
    if (is_for_device && !find_detail(compiler_.getASTContext(), "device_support")) return;
    llvm::LLVMContext context;
    Program program = generate_private_module(compiler_, log_, *resolver_, rules, context, false);
    if (!program.module || compiler_.getDiagnostics().hasErrorOccurred() ||
        (is_for_device && program.requests.empty() && !program.is_relocatable))
      return;
    if (is_for_device && !supports_cuda) return refuse_cuda(program, compiler_);
    parcel.identities = identities_of(*program.module);
    parcel.sanitizers = sanitizer_attributes(compiler_.getLangOpts().Sanitize);
    Outcome outcome = differentiate(program, options_);
    if (!outcome.refusals.empty()) return report(outcome.refusals, compiler_);
    parcel.derivatives = std::move(outcome.derivatives);
    CodeGenOptions& options = compiler_.getCodeGenOpts();
    parcel.is_for_device = is_for_device;
    for (const auto& library : options.LinkBitcodeFiles) parcel.device_libraries.push_back(library.Filename);
    pack(*program.module, options.getDebugInfo() > llvm::codegenoptions::LocTrackingOnly, parcel);
    options.EmitDeclMetadata = true;
  }

  CompilerInstance& compiler_;
  Options options_;
  std::optional<Resolver> resolver_;
  EventLog log_;
  bool uses_ebb_ = false;
};

class Action : public PluginASTAction {
 protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef) override {
    return std::make_unique<Consumer>(compiler, options_);
  }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    for (StringRef argument : arguments) {
      if (argument == "explain" || argument == "trap-nan") {
        (argument == "explain" ? options_.explains : options_.traps_nan) = true;
        continue;
      }
      if (argument != "emit-derivatives=" && argument.consume_front("emit-derivatives=")) {
        options_.text_file = argument;
        continue;
      }
      if (argument.consume_front("dump=") && llvm::is_contained({"prepare", "forward", "reverse", "lower"}, argument)) {
        options_.dump.push_back(argument.str());
        continue;
      }
      DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
      diagnostics.Report(
          diagnostics.getCustomDiagID(DiagnosticsEngine::Error,
                                      "Ebb has no option '%0'; it takes explain, trap-nan, emit-derivatives=FILE, and "
                                      "dump=prepare, forward, reverse or lower"))
          << argument;
    }
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

 private:
  Options options_;
};

const FrontendPluginRegistry::Add<Action> registration("ebb", "automatic differentiation");

}  // namespace
}  // namespace ebb::compiler
