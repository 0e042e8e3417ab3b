#include "frontend/enzyme/drop_in.hpp"

#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/enzyme/definition.hpp"
#include "frontend/enzyme/registrations.hpp"
#include "frontend/generated_source.hpp"
#include "frontend/report.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

bool is_enzymes(const IdentifierInfo* name) { return name && name->getName().starts_with("__enzyme_"); }

}  // namespace

class EnzymeDropIn::Visitor : public DynamicRecursiveASTVisitor {
 public:
  explicit Visitor(EnzymeDropIn& drop_in) : drop_in_(drop_in) {}

  // Each instance of a template comes to the consumer by itself.
  bool TraverseDecl(Decl* declaration) override {
    if (!declaration || declaration->isTemplated()) return true;
    const auto* variable = dyn_cast<VarDecl>(declaration);
    if (variable && is_enzymes(variable->getIdentifier()) && variable->hasInit())
      drop_in_.registrations_.push_back(variable);
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool TraverseLambdaExpr(LambdaExpr* lambda) override {
    return lambda->isGenericLambda() || DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
  }

  bool VisitCallExpr(CallExpr* call) override {
    const FunctionDecl* callee = call->getDirectCallee();
    if (!callee || !is_enzymes(callee->getIdentifier()) || call->isInstantiationDependent()) return true;
    if (const auto job = enzyme_job(callee->getName())) {
      drop_in_.redirect(*call, *job);
    } else if (!callee->isDefined()) {
      report_error(callee->getASTContext(), call->getExprLoc(), "Ebb does not have " + callee->getNameAsString(),
                   "use what docs/enzyme.md gives in its place");
    }
    return true;
  }

 private:
  EnzymeDropIn& drop_in_;
};

EnzymeDropIn::EnzymeDropIn(CompilerInstance& compiler) : compiler_(compiler) {
  compiler.getPreprocessor().setTokenWatcher([this](const Token& token) {
    is_used_ = is_used_ || (token.is(tok::identifier) && is_enzymes(token.getIdentifierInfo()));
  });
}

void EnzymeDropIn::redirect_calls(Decl& declaration) {
  if (is_used_ && !declaration.isInvalidDecl()) Visitor(*this).TraverseDecl(&declaration);
}

void EnzymeDropIn::redirect(CallExpr& call, EnzymeCall::Job job) {
  ASTContext& context = compiler_.getASTContext();
  const SourceLocation location = call.getExprLoc();
  const LangOptions& language = context.getLangOpts();
  if (language.CUDA || (language.CPlusPlus && !language.CPlusPlus17))
    return report_error(
        context, location,
        language.CUDA ? "Ebb does not take Enzyme's calls in a CUDA file" : "Ebb needs C++17 or later",
        language.CUDA ? "use ebb::gradient or ebb::jvp, from <ebb/cuda.hpp>" : "compile with -std=c++17");
  auto read = read_enzyme_call(call, job, context);
  if (!read) return;
  SmallVector<QualType> types;
  for (const Expr* operand : read->operands) types.push_back(context.getReferenceQualifiedType(operand));
  const QualType type = context.getFunctionType(call.getType().getUnqualifiedType(), types, {});
  auto* function = FunctionDecl::Create(context, context.getTranslationUnitDecl(), location, location,
                                        &context.Idents.get("ebb_enzyme_" + std::to_string(calls_.size())), type,
                                        context.getTrivialTypeSourceInfo(type, location), SC_Static);
  SmallVector<ParmVarDecl*> parameters;
  for (const auto [index, parameter] : llvm::enumerate(types)) {
    parameters.push_back(
        ParmVarDecl::Create(context, function, location, location, nullptr, parameter, nullptr, SC_None, nullptr));
    parameters.back()->setScopeInfo(0, index);
    call.setArg(index, read->operands[index]);
  }
  function->setParams(parameters);
  function->setIsUsed();
  call.shrinkNumArgs(types.size());
  Expr* name = DeclRefExpr::Create(context, {}, {}, function, false, location, type,
                                   language.CPlusPlus ? VK_LValue : VK_PRValue);
  call.setCallee(ImplicitCastExpr::Create(context, context.getPointerType(type), CK_FunctionToPointerDecay, name,
                                          nullptr, VK_PRValue, {}));
  calls_.emplace_back(std::move(*read), function);
}

void EnzymeDropIn::define_calls(std::vector<StoredFile::Companion>& companions) {
  Sema& sema = compiler_.getSema();
  if (!is_used_ || compiler_.getDiagnostics().hasErrorOccurred()) return;
  std::string text;
  {
    const llvm::SaveAndRestore in_file_scope(sema.TUScope, parser_of(compiler_).getCurScope());
    for (const VarDecl* registration : registrations_)
      text += located(honour_registration(*registration, companions), registration->getLocation(), sema.SourceMgr);
    for (const auto& [call, function] : calls_) {
      declare_at_file_scope(const_cast<FunctionDecl&>(*function), sema);
      text += located(define_enzyme_call(call, *function, sema), function->getLocation(), sema.SourceMgr);
    }
  }
  if (text.empty() || compiler_.getDiagnostics().hasErrorOccurred()) return;
  parse_after_end("#include <ebb/detail/enzyme/support.h>\n" + text, compiler_, compiler_.getASTConsumer());
}

}  // namespace ebb::compiler
