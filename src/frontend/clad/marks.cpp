#include "frontend/clad/marks.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/clad/bodies.hpp"
#include "frontend/marks.hpp"
#include "frontend/report.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

constexpr llvm::StringLiteral clad_mark = "non_differentiable";

bool has_own_mark(const Decl& declaration) {
  return llvm::any_of(declaration.redecls(), [](const Decl* each) {
    return llvm::any_of(each->specific_attrs<AnnotateAttr>(),
                        [](const AnnotateAttr* mark) { return mark->getAnnotation() == clad_mark; });
  });
}

/// Returns whether a derivative can pass into or out of an object of this type. A marked class passes none.
bool holds_numbers(QualType type, llvm::SmallPtrSetImpl<const Type*>& seen) {
  const Type* bare = type->getBaseElementTypeUnsafe()->getCanonicalTypeUnqualified().getTypePtr();
  if (!seen.insert(bare).second) return false;
  if (bare->hasFloatingRepresentation()) return true;
  if (is_pointer_or_reference(QualType(bare, 0))) return holds_numbers(bare->getPointeeType(), seen);
  const CXXRecordDecl* record = bare->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || has_own_mark(*record)) return false;
  const auto carries = [&](QualType part) { return holds_numbers(part, seen); };
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  return llvm::any_of(record->fields(), [&](const FieldDecl* field) { return carries(field->getType()); }) ||
         llvm::any_of(record->bases(), [&](const CXXBaseSpecifier& base) { return carries(base.getType()); }) ||
         (instance && llvm::any_of(instance->getTemplateArgs().asArray(), [&](const TemplateArgument& argument) {
            return argument.getKind() == TemplateArgument::Type && carries(argument.getAsType());
          }));
}

/// Returns the operand that contains `part` or points to it, such as `s` for `s.x` and `p` for `p[i]`. It may be null.
Expr* holder_of(Expr& part) {
  if (auto* parentheses = dyn_cast<ParenExpr>(&part)) return parentheses->getSubExpr();
  if (auto* member = dyn_cast<MemberExpr>(&part))
    return isa<FieldDecl>(member->getMemberDecl()) ? member->getBase() : nullptr;
  if (auto* entry = dyn_cast<ArraySubscriptExpr>(&part)) return entry->getBase();
  if (auto* conversion = dyn_cast<ImplicitCastExpr>(&part))
    return conversion->isGLValue() || conversion->getType()->isPointerType() ? conversion->getSubExpr() : nullptr;
  if (auto* unary = dyn_cast<UnaryOperator>(&part))
    return unary->getOpcode() == UO_Deref || unary->isPrefix() ? unary->getSubExpr() : nullptr;
  auto* binary = dyn_cast<BinaryOperator>(&part);
  return binary && binary->isAssignmentOp() ? binary->getLHS() : nullptr;
}

const ValueDecl* marked_variable(const Stmt& mention) {
  const ValueDecl* named = nullptr;
  if (const auto* reference = dyn_cast<DeclRefExpr>(&mention)) named = reference->getDecl();
  if (const auto* member = dyn_cast<MemberExpr>(&mention)) named = member->getMemberDecl();
  return isa_and_nonnull<VarDecl, FieldDecl>(named) && is_non_differentiable(*named) ? named : nullptr;
}

class Marker {
 public:
  explicit Marker(Sema& sema) : sema_(sema), context_(sema.Context) {}

  void visit(FunctionDecl& function) {
    if (!is_non_differentiable(function))
      return rewrite_body(function, [&](Stmt*& statement, bool is_body) { rewrite(statement, is_body); });
    // A constructor or destructor is not made constant: it only moves numbers, and later reads drop their derivatives.
    if (!isa<CXXConstructorDecl, CXXDestructorDecl>(function) || !function.isDefined())
      function.addAttr(AnnotateAttr::CreateImplicit(context_, "ebb::constant", nullptr, 0));
  }

 private:
  /// Wraps each read of a marked number, and reports other uses of marked variables. `is_harmless` is set when the
  /// statement's value is only read as a number, written, or discarded.
  void rewrite(Stmt*& statement, bool is_harmless) {
    if (!statement || isa<UnaryExprOrTypeTraitExpr>(statement)) return;
    if (auto* lambda = dyn_cast<LambdaExpr>(statement)) {  // The body is rewritten as a function of its own.
      for (Expr*& capture : lambda->capture_inits())
        if (!capture || !marked_variable(*capture->IgnoreImplicit())) rewrite(reinterpret_cast<Stmt*&>(capture), false);
      return;
    }
    if (auto* initial = dyn_cast<CXXDefaultInitExpr>(statement)) return check_default(initial->getExpr());
    if (auto* initial = dyn_cast<CXXDefaultArgExpr>(statement)) return check_default(initial->getExpr());
    if (const ValueDecl* variable = marked_variable(*statement); variable && !is_harmless)
      escape(*statement, *variable);

    auto* expression = dyn_cast<Expr>(statement);
    auto* load = dyn_cast<ImplicitCastExpr>(statement);
    const auto* unary = dyn_cast<UnaryOperator>(statement);
    const bool reads = load ? load->getCastKind() == CK_LValueToRValue : unary && unary->isPostfix();
    const bool reads_number =
        reads && (expression->getType()->isRealFloatingType() || expression->getType()->isIntegralOrEnumerationType());
    const Expr* holder = expression ? holder_of(*expression) : nullptr;
    const auto* conversion = dyn_cast<CastExpr>(statement);
    const bool drops =
        isa<CompoundStmt, IfStmt, ForStmt, WhileStmt, DoStmt, CXXForRangeStmt, SwitchCase, LabelStmt>(statement) ||
        (conversion && llvm::is_contained({CK_ToVoid, CK_PointerToBoolean}, conversion->getCastKind()));
    for (Stmt*& child : statement->children())
      rewrite(child, reads_number || drops || (is_harmless && (child == holder || isa<FullExpr>(statement))));
    if (reads_number && expression->getType()->isRealFloatingType() && is_marked(cast<Expr>(*statement->child_begin())))
      statement = stop_derivative(*expression);
  }

  /// Reports a default value that reads a marked variable. All uses share its expression, so it cannot be replaced in
  /// one.
  void check_default(Stmt* value) {
    const Stmt* before = value;
    rewrite(value, false);
    if (value != before)
      report_error(context_, before->getBeginLoc(), "a non_differentiable variable cannot be a default value",
                   "put ebb::constant around it");
  }

  static bool is_marked(Expr* place) {
    for (; place; place = holder_of(*place))
      if (marked_variable(*place)) return true;
    return false;
  }

  Expr* stop_derivative(Expr& read) {
    for (NamedDecl* found :
         find_detail(context_, "Unresolved")->getDeclContext()->lookup(&context_.Idents.get("without_derivative"))) {
      auto* stop = cast<FunctionDecl>(found);
      if (!context_.hasSameUnqualifiedType(stop->getReturnType(), read.getType())) continue;
      stop->markUsed(context_);
      Expr* name = DeclRefExpr::Create(context_, {}, {}, stop, false, read.getExprLoc(), stop->getType(), VK_LValue);
      return CallExpr::Create(context_, sema_.DefaultFunctionArrayConversion(name, false).get(), {&read},
                              stop->getReturnType(), VK_PRValue, read.getEndLoc(), {});
    }
    report_error(context_, read.getExprLoc(), "a non_differentiable number must be a float, double or long double",
                 "change its type, or remove the mark");
    return &read;
  }

  void escape(const Stmt& mention, const ValueDecl& variable) {
    if (may_carry_derivative(variable.getType()) && reported_.insert(mention.getBeginLoc()).second)
      report_error(
          context_, mention.getBeginLoc(),
          "'" + variable.getNameAsString() +
              "' is marked non_differentiable, but a derivative could pass through this reference, pointer or copy",
          "read its numbers here by value, as in '+x' or 'p[i]', or mark its class instead");
  }

  Sema& sema_;
  ASTContext& context_;
  llvm::DenseSet<SourceLocation> reported_;
};

/// A marked clad::Tag<T> stands for a mark on T.
void mark_tagged_classes(ASTContext& context) {
  auto* tag = cast<ClassTemplateDecl>(find_in_clad(context, "Tag"));
  SmallVector<ClassTemplatePartialSpecializationDecl*> families;
  tag->getPartialSpecializations(families);
  for (const ClassTemplatePartialSpecializationDecl* family : families)
    if (has_own_mark(*family))
      report_error(context, family->getLocation(),
                   "cannot mark a family of classes non_differentiable through clad::Tag",
                   "use CLAD_NONDIFFERENTIABLE_TYPE on each instance");
  for (const ClassTemplateSpecializationDecl* instance : tag->specializations()) {
    if (!has_own_mark(*instance)) continue;
    if (CXXRecordDecl* record = instance->getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl()) {
      record->addAttr(AnnotateAttr::CreateImplicit(context, clad_mark, nullptr, 0));
    } else {
      report_error(context, instance->getLocation(), "only a class can be marked non_differentiable as a type",
                   "mark the variables instead");
    }
  }
}

}  // namespace

bool is_non_differentiable(const Decl& declaration) {
  const auto* owner = dyn_cast<CXXRecordDecl>(declaration.getDeclContext());
  return has_own_mark(declaration) || (owner && has_own_mark(*owner));
}

bool may_carry_derivative(QualType type) {
  llvm::SmallPtrSet<const Type*, 8> seen;
  return holds_numbers(type, seen);
}

void apply_clad_marks(Sema& sema) {
  mark_tagged_classes(sema.Context);
  Marker marker(sema);
  for_each_function(sema.Context, [&](FunctionDecl& function) { marker.visit(function); });
}

bool uses_clad(ASTContext& context) { return find_detail(context, "CladPullback") && find_in_clad(context, "Tag"); }

NamedDecl* find_in_clad(ASTContext& context, StringRef name) {
  const auto* clad = context.getTranslationUnitDecl()->lookup(&context.Idents.get("clad")).find_first<NamespaceDecl>();
  return clad ? clad->lookup(&context.Idents.get(name)).find_first<NamedDecl>() : nullptr;
}

}  // namespace ebb::compiler
