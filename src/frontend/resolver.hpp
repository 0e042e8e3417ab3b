// Redirects each request to an instantiation that is keyed by its function and its subset.
//
//   gradient<Signature, Unresolved>(f, "b")    =>   gradient<Signature, Site<&f, 0b10>>(f, "b")
//   with_fields<Point, Use, Unresolved>(use)   =>   with_fields<Point, Use, Fields<true, Field<double, 0>, ...>>(use)
#pragma once

#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Sema.h>

#include "core/compatibility.hpp"
#include "frontend/callable.hpp"

namespace ebb::compiler {

/// A request as the user wrote it.
struct CallSite {
  clang::QualType site;
  clang::QualType callable_type;
  Mode mode;
  clang::SourceLocation location;
  Callable callable;
  const clang::FunctionDecl* target = nullptr;
};

/// One instantiation of a member template of a struct in ebb::detail::elementals.
struct Partial {
  std::string elemental;
  unsigned precision;
  clang::FunctionDecl* function;
};

/// An EBB_RULE as the user wrote it.
struct Attachment {
  std::string name;
  clang::QualType rule;
  const clang::DeclContext* scope;
  clang::SourceLocation location;
};

/// The parser may be anywhere when the plugin instantiates a template, even in an operand that is never evaluated.
class AtFileScope {
 public:
  explicit AtFileScope(clang::Sema& sema)
      : context_(sema, sema.Context.getTranslationUnitDecl()),
        evaluated_(sema, clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated) {}

 private:
  clang::Sema::ContextRAII context_;
  clang::EnterExpressionEvaluationContext evaluated_;
};

clang::TemplateArgument integer_argument(const clang::ASTContext& context, std::uint64_t value, clang::QualType type);

/// `&function`, or nullptr.
clang::TemplateArgument address_argument(const clang::ASTContext& context, const clang::FunctionDecl* function,
                                         bool is_member);

class Resolver : public clang::DynamicRecursiveASTVisitor {
 public:
  explicit Resolver(clang::Sema& sema);

  bool TraverseDecl(clang::Decl* declaration) override;
  bool TraverseLambdaExpr(clang::LambdaExpr* lambda) override;
  bool VisitCallExpr(clang::CallExpr* call) override;
  bool VisitFunctionDecl(clang::FunctionDecl* function) override;
  bool VisitStaticAssertDecl(clang::StaticAssertDecl* assertion) override;
  bool VisitCXXConstructExpr(clang::CXXConstructExpr* construction) override;
  bool VisitCXXDefaultInitExpr(clang::CXXDefaultInitExpr* initialiser) override {
    return TraverseStmt(initialiser->getExpr());
  }

  /// Remembers a union, or a class that a polymorphic object may turn out to have.
  void note_class(const clang::TagDecl& tag);

  [[nodiscard]] llvm::ArrayRef<const clang::RecordDecl*> unions() const { return unions_; }
  [[nodiscard]] llvm::ArrayRef<const clang::CXXRecordDecl*> concrete_classes() const {
    return concrete_classes_.getArrayRef();
  }
  [[nodiscard]] llvm::ArrayRef<CallSite> sites() const { return sites_; }

  [[nodiscard]] llvm::ArrayRef<const clang::CXXRecordDecl*> users_classes() const { return users_classes_; }

  [[nodiscard]] const std::vector<Attachment>& attachments() const { return attachments_; }

  /// Whether the file has a request, or defines a function that exports its derivatives.
  [[nodiscard]] bool needs_derivatives() const { return !partials_.empty(); }

  /// An instance of a class template of ebb::detail.
  clang::QualType specialise(llvm::StringRef name, llvm::ArrayRef<clang::TemplateArgument> arguments);

  /// The detail::Site of a function or a member function, or of a callable that is not known.
  clang::QualType site_for(const clang::FunctionDecl* target, bool is_member, ArgumentSet named);

  /// The definitions that export their derivatives.
  [[nodiscard]] llvm::ArrayRef<const clang::FunctionDecl*> marked() const { return marked_; }

  /// An elemental with no partials has one entry, whose function is null.
  [[nodiscard]] llvm::ArrayRef<Partial> partials() const { return partials_; }

 private:
  clang::QualType site_of(const clang::CallExpr& call, const clang::FunctionDecl& request);
  clang::QualType clad_site_of(clang::CallExpr& call);
  clang::QualType fields_of(clang::QualType type, clang::SourceLocation location);
  clang::QualType classes_from(clang::QualType base);
  clang::FunctionDecl* instantiate(clang::FunctionTemplateDecl* pattern,
                                   llvm::ArrayRef<clang::TemplateArgument> arguments, clang::SourceLocation location);
  void instantiate_partials(clang::SourceLocation location);
  void instantiate_partials(const clang::CXXRecordDecl& elemental, clang::SourceLocation location);

  clang::Sema& sema_;
  clang::ASTContext& context_;
  std::vector<CallSite> sites_;
  std::vector<const clang::FunctionDecl*> marked_;
  std::vector<Partial> partials_;
  std::vector<Attachment> attachments_;
  llvm::SetVector<const clang::CXXRecordDecl*> concrete_classes_;
  std::vector<const clang::CXXRecordDecl*> users_classes_;
  std::vector<const clang::RecordDecl*> unions_;
  llvm::DenseSet<const void*> seen_;
};

}  // namespace ebb::compiler
