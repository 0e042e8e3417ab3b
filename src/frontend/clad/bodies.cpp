#include "frontend/clad/bodies.hpp"

#include <clang/AST/ExprCXX.h>

#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

class FunctionWalk : public DynamicRecursiveASTVisitor {
 public:
  explicit FunctionWalk(llvm::function_ref<void(FunctionDecl&)> use) : use_(use) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool VisitFunctionDecl(FunctionDecl* function) override {
    if (!function->isTemplated() && !function->isDefaulted()) use_(*function);
    return true;
  }

  // The visitor skips a lambda's class, and with it the instances of a generic one.
  bool VisitLambdaExpr(LambdaExpr* lambda) override {
    if (FunctionTemplateDecl* pattern = lambda->getDependentCallOperator())
      for (FunctionDecl* instance : pattern->specializations()) TraverseDecl(instance);
    return lambda->isGenericLambda() || VisitFunctionDecl(lambda->getCallOperator());
  }

 private:
  llvm::function_ref<void(FunctionDecl&)> use_;
};

}  // namespace

void for_each_function(ASTContext& context, llvm::function_ref<void(FunctionDecl&)> use) {
  FunctionWalk(use).TraverseDecl(context.getTranslationUnitDecl());
}

void rewrite_body(FunctionDecl& function, llvm::function_ref<void(Stmt*&, bool)> rewrite) {
  if (!function.doesThisDeclarationHaveABody()) return;
  Stmt* body = function.getBody();
  rewrite(body, true);
  auto* constructor = dyn_cast<CXXConstructorDecl>(&function);
  if (!constructor) return;
  ASTContext& context = function.getASTContext();
  for (CXXCtorInitializer*& initialiser : constructor->inits()) {
    Stmt* value = initialiser->getInit();
    rewrite(value, false);
    if (value != initialiser->getInit() && initialiser->isMemberInitializer())
      initialiser =
          new (context) CXXCtorInitializer(context, initialiser->getMember(), initialiser->getMemberLocation(),
                                           initialiser->getLParenLoc(), cast<Expr>(value), initialiser->getRParenLoc());
  }
}

}  // namespace ebb::compiler
