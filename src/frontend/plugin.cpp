// The plugin's entry point. It runs before Clang's code generator, in these steps:
//
//   1. While the file is parsed, it resolves requests (resolver.hpp) and records the parser's events.
//   2. At the end of the file, it binds rules, stand-ins and kernel launches.
//   3. It generates the private module (private_module.hpp), and keeps a copy for the link step (pipeline/store.hpp).
//   4. It runs the stages, if the file has requests or exports.
//   5. It adds a pass to Clang's pipeline, which puts the derivatives and that copy into the user's module.
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/arguments.hpp"
#include "frontend/clad/marks.hpp"
#include "frontend/clad/names.hpp"
#include "frontend/companions.hpp"
#include "frontend/declared.hpp"
#include "frontend/enzyme/drop_in.hpp"
#include "frontend/late_stand_ins.hpp"
#include "frontend/launches.hpp"
#include "frontend/marks.hpp"
#include "frontend/private_module.hpp"
#include "frontend/report.hpp"
#include "frontend/short_errors.hpp"
#include "frontend/storing.hpp"
#include "frontend/text_file.hpp"
#include "ir/compatibility.hpp"
#include "ir/program_file.hpp"
#include "pipeline/gaps.hpp"
#include "pipeline/link.hpp"
#include "pipeline/supervision.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

class Consumer : public SemaConsumer {
 public:
  Consumer(CompilerInstance& compiler, Arguments options) : compiler_(compiler), options_(std::move(options)) {
    options_.trace_granularity = compiler.getFrontendOpts().TimeTraceGranularity;
    // Only the link step makes the derivatives of a C file, so such a file may have to store its bodies regardless.
    may_store_ = can_store(compiler) && (!options_.omits_bodies || !compiler.getLangOpts().CPlusPlus);
    options_.may_wait = may_store_ || (compiler.getFrontendOpts().ProgramAction == frontend::ParseSyntaxOnly &&
                                       options_.text_file.empty() && !options_.omits_bodies);
    compiler.getCodeGenOpts().EmitDeclMetadata |= may_store_;
  }

  void InitializeSema(Sema& sema) override {
    shorten_errors(sema);
    resolver_.emplace(sema);
    handle_declared_derivatives(sema, companions_);
  }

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
  void CompleteTentativeDefinition(VarDecl* variable) override {
    record(&ASTConsumer::CompleteTentativeDefinition, variable);
  }

  void HandleVTable(CXXRecordDecl* type) override { record(&ASTConsumer::HandleVTable, type); }

  void HandleTranslationUnit(ASTContext&) override {
    enzyme_.define_calls(companions_);
    if (!options_.text_file.empty()) return write_text();
    if ((!uses_ebb_ && !may_store_) || compiler_.getDiagnostics().hasErrorOccurred() ||
        compiler_.getFrontendOpts().ProgramAction == frontend::GeneratePCH)
      return;
    const Rules rules = uses_ebb_ ? instantiate_rules() : Rules();
    if (compiler_.getDiagnostics().hasErrorOccurred()) return;
    auto parcel = std::make_shared<Parcel>();
    if (resolver_->needs_derivatives()) {
      fill(*parcel, rules);
    } else if (may_store_) {
      fill_for_link_step(*parcel, rules);
    }
    CodeGenOptions& options = compiler_.getCodeGenOpts();
    options.PassBuilderCallbacks.emplace_back(
        [parcel, link = options.DisableLLVMPasses ? link_before_writing : link_first](llvm::PassBuilder& builder) {
          link(builder, parcel);
        });
  }

 private:
  template <class Result, class Argument>
  void record(Result (ASTConsumer::*handler)(Argument), Argument argument) {
    if (log_.listener) return static_cast<void>((log_.listener->*handler)(argument));
    log_.events.emplace_back([=](ASTConsumer& consumer) { (consumer.*handler)(argument); });
  }

  void resolve(Decl* declaration) {
    enzyme_.redirect_calls(*declaration);
    uses_ebb_ = uses_ebb_ || find_detail(declaration->getASTContext(), "Unresolved");
    if (uses_ebb_ && resolver_) resolver_->TraverseDecl(declaration);
  }

  /// Runs `work`, which instantiates templates. The parser has finished, so Clang would not do that itself.
  void instantiate(llvm::function_ref<void(Sema&)> work) {
    Sema& sema = compiler_.getSema();
    const AtFileScope at_file_scope(sema);
    // Clang declares a built-in function in the file's scope on first use, but that scope ended with the parser.
    Scope file_scope(nullptr, Scope::DeclScope, sema.Diags);
    file_scope.setEntity(sema.Context.getTranslationUnitDecl());
    const llvm::SaveAndRestore in_file_scope(sema.TUScope, &file_scope);
    work(sema);
  }

  /// Binds the rules and instantiates what their adaptors use.
  Rules instantiate_rules() {
    instantiate([&](Sema&) { resolver_->resolve_postponed(); });
    // A file may have included the header of one request alone.
    if (resolver_->needs_derivatives() && !find_detail(compiler_.getASTContext(), "stand_ins"))
      include_stand_ins(compiler_, *this);
    Rules rules;
    instantiate([&](Sema& sema) {
      finish_instantiations(sema, false);
      if (uses_clad(sema.Context)) {
        finish_clad_names(*resolver_, sema);
        finish_instantiations(sema, false);
      }
      rules = bind_rules(*resolver_, sema);
      bind_launches(*resolver_, sema, rules, stand_ins_);
      finish_instantiations(sema, false);
      if (uses_clad(sema.Context) && (resolver_->needs_derivatives() || may_store_)) apply_clad_marks(sema);
    });
    return rules;
  }

  void finish_instantiations(Sema& sema, bool is_for_link_step) {
    do {
      sema.PerformPendingInstantiations();
    } while (sema.DefineUsedVTables() || resolver_->visit_unannounced_lambdas() ||
             ((is_for_link_step || resolver_->needs_derivatives()) && bind_stand_ins(*resolver_, sema, stand_ins_)));
  }

  /// The file has asked for no derivative, so a stand-in that does not compile must not stop the compilation. Its
  /// function is withheld instead, which is an error only if a derivative needs it.
  void add_late_stand_ins(ArrayRef<const FunctionDecl*> functions) {
    DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
    const bool was_silent = diagnostics.getSuppressAllDiagnostics();
    const DiagnosticErrorTrap errors(diagnostics);
    const std::size_t earlier_events = log_.events.size();
    diagnostics.setSuppressAllDiagnostics(true);
    if (!find_detail(compiler_.getASTContext(), "stand_ins")) include_stand_ins(compiler_, *this);
    if (!errors.hasErrorOccurred()) instantiate([&](Sema& sema) { finish_instantiations(sema, true); });
    diagnostics.setSuppressAllDiagnostics(was_silent);
    if (!errors.hasErrorOccurred()) return;
    log_.events.resize(earlier_events);
    stand_ins_.clear();
    for (const FunctionDecl* function : functions) stand_ins_[function] = {};
  }

  Outcome run_stages(Program& program) {
    return differentiate_under_watch(program, options_, [&](const Refusal& refusal) {
      report(refusal, compiler_);
      compiler_.getDiagnosticClient().finish();
    });
  }

  void fill_for_link_step(Parcel& parcel, const Rules& rules) {
    llvm::LLVMContext context;
    const auto generate = [&] {
      return generate_private_module(compiler_, log_, *resolver_, rules, stand_ins_, context, Purpose::link_step);
    };
    Program program = generate();
    if (!program.module || compiler_.getDiagnostics().hasErrorOccurred()) return;
    if (options_.omits_bodies && companions_.empty() && all_waiting(program).empty()) return;
    const auto functions = functions_with_stand_ins(compiler_.getASTContext(), *program.module);
    if (!compiler_.getLangOpts().CPlusPlus) {
      for (const FunctionDecl* function : functions)
        if (auto companion = use_in_cpp(*function)) companions_.push_back(std::move(*companion));
    } else if (!functions.empty()) {
      add_late_stand_ins(functions);
      program = generate();
      if (!program.module) return;
    }
    // The only requests of a C++ file that gets here are inside stand-ins, and wait for an outer request.
    const Outcome outcome{.waiting = compiler_.getLangOpts().CPlusPlus ? std::vector<Waiting>() : all_waiting(program)};
    parcel.identities = take_identities(*program.module);
    parcel.store = make_store(program, companions_, compiler_, options_);
    parcel.store->add_waiting(outcome);
  }

  void write_text() {
    const Rules rules = uses_ebb_ && !compiler_.getDiagnostics().hasErrorOccurred() ? instantiate_rules() : Rules();
    const TextFile file(options_.text_file, compiler_);
    if (compiler_.getDiagnostics().hasErrorOccurred() || !file.may_be_written(uses_ebb_ && !resolver_->sites().empty()))
      return;
    llvm::LLVMContext context;
    Program program = generate_private_module(compiler_, log_, *resolver_, rules, stand_ins_, context, Purpose::text);
    if (!program.module || !file.may_be_written(!program.requests.empty())) return;
    const Outcome outcome = run_stages(program);
    outcome.refusals.empty() ? file.write(outcome.text) : report(outcome.refusals, compiler_);
  }

  void fill(Parcel& parcel, const Rules& rules) {
    const bool is_for_device = compiler_.getTarget().getTriple().isNVPTX();
    if (is_for_device && !find_detail(compiler_.getASTContext(), "device_support")) return;
    llvm::LLVMContext context;
    Program program =
        generate_private_module(compiler_, log_, *resolver_, rules, stand_ins_, context, Purpose::derivatives);
    if (!program.module || compiler_.getDiagnostics().hasErrorOccurred() ||
        (is_for_device && program.requests.empty() && !program.is_relocatable))
      return;
    if (is_for_device && !supports_devices) return refuse_cuda(program, compiler_);
    parcel.identities = take_identities(*program.module);
    if (!options_.program_file.empty()) save(program);
    if (may_store_) parcel.store = make_store(program, companions_, compiler_, options_);
    parcel.sanitizers = sanitizer_attributes(compiler_);
    Outcome outcome = run_stages(program);
    if (!outcome.refusals.empty()) return report(outcome.refusals, compiler_);
    if (parcel.store) parcel.store->add_waiting(outcome);
    parcel.derivatives = std::move(outcome.derivatives);
    CodeGenOptions& options = compiler_.getCodeGenOpts();
    parcel.is_for_device = is_for_device;
    for (const auto& library : options.LinkBitcodeFiles) parcel.device_libraries.push_back(library.Filename);
    pack(*program.module, has_debug_info(compiler_), parcel);
    options.EmitDeclMetadata = true;
  }

  void save(Program& program) {
    llvm::Error error = llvm::writeToOutput(options_.program_file, [&](llvm::raw_ostream& stream) {
      write_program(program, stream);
      return llvm::Error::success();
    });
    DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
    if (error)
      diagnostics.Report(diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "Ebb cannot save the program: %0"))
          << toString(std::move(error));
  }

  CompilerInstance& compiler_;
  Arguments options_;
  std::optional<Resolver> resolver_;
  EnzymeDropIn enzyme_{compiler_};
  StandIns stand_ins_;
  EventLog log_;
  std::vector<StoredFile::Companion> companions_;
  bool uses_ebb_ = false;
  bool may_store_ = false;
};

class Action : public PluginASTAction {
 protected:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef) override {
    return std::make_unique<Consumer>(compiler, options_);
  }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    options_ = parse_arguments(arguments, compiler.getDiagnostics());
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

 private:
  Arguments options_;
};

const FrontendPluginRegistry::Add<Action> registration("ebb", "automatic differentiation");

}  // namespace
}  // namespace ebb::compiler
