#include "frontend/clad/wrappers.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "frontend/clad/bodies.hpp"
#include "frontend/report.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

bool changes_nothing(const Stmt* statement, unsigned depth) {
  constexpr unsigned deepest = 8;
  if (!statement) return true;
  if (isa<CXXNewExpr, CXXDeleteExpr, AsmStmt, AtomicExpr>(statement)) return false;
  if (const auto* binary = dyn_cast<BinaryOperator>(statement); binary && binary->isAssignmentOp()) return false;
  if (const auto* unary = dyn_cast<UnaryOperator>(statement); unary && unary->isIncrementDecrementOp()) return false;
  if (isa<CXXThrowExpr>(statement)) return true;
  if (const auto* made = dyn_cast<CXXConstructExpr>(statement); made && !made->getConstructor()->isTrivial())
    return false;
  if (const auto* call = dyn_cast<CallExpr>(statement)) {
    const FunctionDecl* callee = call->getDirectCallee();
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
    if (!callee || (method && method->isVirtual())) return false;
    if (!callee->isNoReturn() && !callee->hasAttr<ConstAttr>() &&
        (depth == deepest || !callee->hasBody() || !changes_nothing(callee->getBody(), depth + 1)))
      return false;
  }
  return llvm::all_of(statement->children(), [&](const Stmt* child) { return changes_nothing(child, depth); });
}

/// Collects what each return statement gives: the position of a reference among `parameter_types`, or nothing.
void list_returned(const Stmt* statement, bool has_object, SmallVectorImpl<std::optional<unsigned>>& positions) {
  if (!statement || isa<LambdaExpr>(statement)) return;
  for (const Stmt* child : statement->children()) list_returned(child, has_object, positions);
  const auto* leaving = dyn_cast<ReturnStmt>(statement);
  if (!leaving) return;
  const Expr* value = leaving->getRetValue()->IgnoreParenImpCasts();
  const auto* unary = dyn_cast<UnaryOperator>(value);
  const auto* name = dyn_cast<DeclRefExpr>(value);
  const auto* parameter = name ? dyn_cast<ParmVarDecl>(name->getDecl()) : nullptr;
  if (unary && unary->getOpcode() == UO_Deref && isa<CXXThisExpr>(unary->getSubExpr()->IgnoreParenImpCasts())) {
    positions.emplace_back(0);
  } else if (parameter && parameter->getType()->isLValueReferenceType()) {
    positions.emplace_back(parameter->getFunctionScopeIndex() + (has_object ? 1 : 0));
  } else {
    positions.emplace_back();
  }
}

class CallRewriter {
 public:
  CallRewriter(const llvm::DenseMap<const FunctionDecl*, FunctionDecl*>& wrappers, Sema& sema)
      : wrappers_(wrappers), sema_(sema), context_(sema.Context) {}

  void rewrite(Stmt*& statement) {
    if (!statement) return;
    if (auto* lambda = dyn_cast<LambdaExpr>(statement)) {  // The body is rewritten as a function of its own.
      for (Expr*& capture : lambda->capture_inits()) rewrite(reinterpret_cast<Stmt*&>(capture));
      return;
    }
    if (auto* initial = dyn_cast<CXXDefaultInitExpr>(statement)) return rewrite_shared(initial->getExpr());
    if (auto* initial = dyn_cast<CXXDefaultArgExpr>(statement)) return rewrite_shared(initial->getExpr());
    for (Stmt*& child : statement->children()) rewrite(child);
    if (auto* call = dyn_cast<CallExpr>(statement); call && wrapper(call->getDirectCallee())) {
      SmallVector<Expr*> arguments(call->arguments());
      if (const auto* member = dyn_cast<CXXMemberCallExpr>(call))
        arguments.insert(arguments.begin(), object_of(*member));
      statement = call_of(*wrapper(call->getDirectCallee()), arguments, *call);
    } else if (auto* made = dyn_cast<CXXConstructExpr>(statement); made && wrapper(made->getConstructor())) {
      if (made->getConstructionKind() != CXXConstructionKind::Complete || made->getType()->isArrayType())
        return refuse(*made);
      statement = call_of(*wrapper(made->getConstructor()), SmallVector<Expr*>(made->arguments()), *made);
    }
  }

 private:
  FunctionDecl* wrapper(const FunctionDecl* callee) const {
    return callee ? wrappers_.lookup(callee->getCanonicalDecl()) : nullptr;
  }

  /// All uses of a default value share its expression, whose root cannot be replaced.
  void rewrite_shared(Expr* value) {
    Stmt* root = value;
    rewrite(root);
    if (root != value) refuse(*value);
  }

  Expr* object_of(const CXXMemberCallExpr& call) {
    Expr* object = call.getImplicitObjectArgument();
    if (!object->getType()->isPointerType()) return object;
    return UnaryOperator::Create(context_, object, UO_Deref, object->getType()->getPointeeType(), VK_LValue,
                                 OK_Ordinary, object->getExprLoc(), false, {});
  }

  Expr* call_of(FunctionDecl& callee, ArrayRef<Expr*> arguments, const Expr& old) {
    Expr* name = DeclRefExpr::Create(context_, {}, {}, &callee, false, old.getExprLoc(), callee.getType(), VK_LValue);
    return CallExpr::Create(context_, sema_.DefaultFunctionArrayConversion(name, false).get(), arguments, old.getType(),
                            old.getValueKind(), old.getEndLoc(), {});
  }

  void refuse(const Expr& use) {
    report_error(context_, use.getExprLoc(),
                 "cannot use a custom derivative for a base class, an array or a default value",
                 "remove the custom derivative, so that Ebb differentiates the body");
  }

  const llvm::DenseMap<const FunctionDecl*, FunctionDecl*>& wrappers_;
  Sema& sema_;
  ASTContext& context_;
};

bool is_in_ebb(const FunctionDecl& function) {
  const NamespaceDecl* outermost = nullptr;
  for (const DeclContext* scope = function.getDeclContext(); scope; scope = scope->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) outermost = space;
  return outermost && outermost->getName() == "ebb";
}

}  // namespace

bool needs_wrapper(const FunctionDecl& function) {
  return isa<CXXConstructorDecl>(function) || function.getBuiltinID() != 0 ||
         is_pointer_or_reference(function.getReturnType());
}

QualType wrapper_of(const FunctionDecl& function, Resolver& resolver) {
  ASTContext& context = function.getASTContext();
  SmallVector<QualType> types = parameter_types(function);
  const bool has_object = types.size() > function.getNumParams();
  const auto pack = [&](ArrayRef<QualType> each) {
    return TemplateArgument::CreatePackCopy(
        context, llvm::map_to_vector(each, [](QualType type) { return TemplateArgument(type); }));
  };
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
    return resolver.specialise("CladConstructorWrapper", {TemplateArgument(tag_type(*constructor->getParent())),
                                                          pack(ArrayRef(types).drop_front())});
  const TemplateArgument address = address_argument(context, &function, has_object);
  const TemplateArgument result(function.getReturnType().getCanonicalType());
  if (!is_pointer_or_reference(function.getReturnType()))
    return resolver.specialise("CladBuiltInWrapper", {address, result, pack(types)});
  if (!function.hasBody() || (has_object && cast<CXXMethodDecl>(function).isVirtual())) return {};
  if (changes_nothing(function.getBody(), 0))
    return resolver.specialise("CladAccessorWrapper", {address, result, pack(types)});
  SmallVector<std::optional<unsigned>> positions;
  list_returned(function.getBody(), has_object, positions);
  const std::optional<unsigned> position = positions.empty() ? std::nullopt : positions.front();
  if (!position || !llvm::all_equal(positions) || !function.getReturnType()->isLValueReferenceType()) return {};
  return resolver.specialise(
      "CladModifierWrapper",
      {address, integer_argument(context, *position, context.getSizeType()), result, pack(types)});
}

void call_wrappers(const llvm::DenseMap<const FunctionDecl*, FunctionDecl*>& wrappers, Sema& sema) {
  if (wrappers.empty()) return;
  CallRewriter rewriter(wrappers, sema);
  for_each_function(sema.Context, [&](FunctionDecl& function) {
    if (!is_in_ebb(function)) rewrite_body(function, [&](Stmt*& statement, bool) { rewriter.rewrite(statement); });
  });
}

}  // namespace ebb::compiler
