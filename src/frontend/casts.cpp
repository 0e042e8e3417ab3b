#include "frontend/casts.hpp"

#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// Returns the type that an expression points to, or its own type if it is not a pointer.
QualType object_of(const Expr& expression) {
  const QualType type = expression.getType();
  return type->isPointerType() ? type->getPointeeType() : type;
}

class HeadFinder : public ConstDynamicRecursiveASTVisitor {
 public:
  explicit HeadFinder(Layouts& layouts) : layouts_(layouts) {}

  bool VisitExplicitCastExpr(const ExplicitCastExpr* cast) override {
    if (cast->isInstantiationDependent() ||
        !llvm::is_contained({CK_BaseToDerived, CK_BitCast, CK_LValueBitCast}, cast->getCastKind()))
      return true;
    const Expr& source = *cast->getSubExpr()->IgnoreParenCasts();
    const QualType head = object_of(source);
    const QualType whole = object_of(*cast);
    if (!head->isRecordType() || head->isIncompleteType() || whole->isIncompleteType() || whole->isFunctionType())
      return true;
    const ASTContext& context = layouts_.context();
    const auto* sum = dyn_cast<BinaryOperator>(&source);
    const auto* count =
        sum && sum->getOpcode() == BO_Add ? dyn_cast<IntegerLiteral>(sum->getRHS()->IgnoreImpCasts()) : nullptr;
    if ((count && count->getValue().isOne()) ||
        (whole->isRecordType() && context.getTypeSize(whole) > context.getTypeSize(head)))
      layouts_.open(head);
    return true;
  }

 private:
  Layouts& layouts_;
};

}  // namespace

void open_heads(const FunctionDecl& function, Layouts& layouts) { HeadFinder(layouts).TraverseDecl(&function); }

}  // namespace ebb::compiler
