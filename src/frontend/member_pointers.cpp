#include "frontend/member_pointers.hpp"

#include <clang/AST/ExprCXX.h>

#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

class MemberPointerFinder : public ConstDynamicRecursiveASTVisitor {
 public:
  MemberPointerFinder() { ShouldVisitTemplateInstantiations = true; }

  bool VisitUnaryOperator(const UnaryOperator* operation) override {
    const auto* name = dyn_cast<DeclRefExpr>(operation->getSubExpr());
    if (const auto* method = name ? dyn_cast<CXXMethodDecl>(name->getDecl()) : nullptr)
      note(operation->getType(), !method->isVirtual());
    return true;
  }

  bool VisitCastExpr(const CastExpr* cast) override {
    if (llvm::is_contained({CK_BaseToDerivedMemberPointer, CK_DerivedToBaseMemberPointer, CK_ReinterpretMemberPointer},
                           cast->getCastKind()))
      note(cast->getType(), false);
    return true;
  }

  llvm::DenseMap<const CXXRecordDecl*, bool> plain;

 private:
  void note(QualType type, bool is_plain) {
    if (type.isNull() || type->isDependentType() || !type->isMemberFunctionPointerType()) return;
    const CXXRecordDecl* owner = type->castAs<MemberPointerType>()->getMostRecentCXXRecordDecl();
    plain.try_emplace(owner->getCanonicalDecl(), true).first->second &= is_plain;
  }
};

}  // namespace

bool MemberPointers::are_plain(const CXXRecordDecl& owner) {
  if (!plain_) {
    MemberPointerFinder finder;
    finder.TraverseDecl(owner.getASTContext().getTranslationUnitDecl());
    plain_ = std::move(finder.plain);
  }
  return plain_->lookup(owner.getCanonicalDecl());
}

}  // namespace ebb::compiler
