#include "frontend/forwarders.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ExprCXX.h>

using namespace clang;

namespace ebb::compiler {
namespace {

Expr* forwarded(ParmVarDecl& parameter, Sema& sema) {
  const QualType type = parameter.getType().getNonReferenceType();
  Expr* name = sema.BuildDeclRefExpr(&parameter, type, VK_LValue, parameter.getLocation());
  if (parameter.getType()->isLValueReferenceType()) return name;
  return ImplicitCastExpr::Create(sema.Context, type, CK_NoOp, name, nullptr, VK_XValue, {});
}

}  // namespace

void define_forwarder(FunctionDecl& function, FunctionDecl& callee, Sema& sema, Expr* last) {
  const SourceLocation location = function.getLocation();
  {
    const Sema::SynthesizedFunctionScope scope(sema, &function);
    SmallVector<Expr*> arguments;
    if (const auto* method = dyn_cast<CXXMethodDecl>(&function); method && method->isImplicitObjectMemberFunction())
      arguments.push_back(
          sema.CreateBuiltinUnaryOp(location, UO_Deref, sema.BuildCXXThisExpr(location, method->getThisType(), true))
              .get());
    for (ParmVarDecl* parameter : function.parameters()) arguments.push_back(forwarded(*parameter, sema));
    if (last) arguments.back() = last;
    const ExprResult call = sema.BuildCallExpr(
        nullptr, sema.BuildDeclRefExpr(&callee, callee.getType(), VK_LValue, location), location, arguments, location);
    const StmtResult body = call.isInvalid() ? StmtError() : sema.BuildReturnStmt(location, call.get());
    if (body.isInvalid()) return;
    function.setBody(CompoundStmt::Create(sema.Context, {body.get()}, {}, location, location));
  }
  function.markUsed(sema.Context);
  sema.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(&function));
}

FunctionDecl* use_member(QualType owner, StringRef name, SourceLocation location, Sema& sema) {
  if (!sema.isCompleteType(location, owner)) return nullptr;
  auto* member = owner->getAsCXXRecordDecl()->lookup(&sema.Context.Idents.get(name)).find_first<FunctionDecl>();
  if (member) sema.MarkFunctionReferenced(location, member);
  return member;
}

}  // namespace ebb::compiler
