// Walks the syntax tree as it is parsed, and redirects each call whose last template argument is `Unresolved`. A
// request goes to the instantiation for its *site*: its function, and the set of arguments that it names. The headers
// learn a class's fields and derived classes in the same way.
//
//   gradient<Signature, Unresolved>(f, "b")    =>   gradient<Signature, Site<&f, 0b10>>(f, "b")
//   with_fields<Point, Use, Unresolved>(use)   =>   with_fields<Point, Use, Fields<true, Field<double, 0>, ...>>(use)
#pragma once

#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Sema.h>

#include "frontend/callable.hpp"
#include "frontend/clad/requests.hpp"
#include "ir/compatibility.hpp"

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

/// One partial derivative at one precision. It instantiates a member template of a struct in ebb::detail::elementals.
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

/// Puts Sema into an evaluated context at file scope. The parser may be anywhere when the plugin instantiates a
/// template, even in an unevaluated operand.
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

/// Returns the template argument `&function`, or `nullptr` if `function` is null.
clang::TemplateArgument address_argument(const clang::ASTContext& context, const clang::FunctionDecl* function,
                                         bool is_member);

/// Returns the instance of a class template for these arguments.
clang::QualType instance_of(clang::ClassTemplateDecl& pattern, llvm::ArrayRef<clang::TemplateArgument> arguments);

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

  /// Visits the instances of generic lambdas that Clang announced to no consumer. That happens if Clang first needs one
  /// in an unevaluated operand, as under std::apply. Returns whether there were any, since they may cause more
  /// instantiations.
  bool visit_unannounced_lambdas();

  /// Resolves the requests that have waited for the names in a later definition. Call this at the end of the file.
  void resolve_postponed();

  void add(const CallSite& written, const CladRequest& request);

  /// Records the class if it is a union, a class of the user's, or a possible dynamic type of a polymorphic object.
  void note_class(const clang::TagDecl& tag);

  [[nodiscard]] llvm::ArrayRef<const clang::RecordDecl*> unions() const { return unions_; }
  [[nodiscard]] llvm::ArrayRef<const clang::CXXRecordDecl*> concrete_classes() const {
    return concrete_classes_.getArrayRef();
  }
  [[nodiscard]] llvm::ArrayRef<CallSite> sites() const { return sites_; }
  [[nodiscard]] const std::vector<CladRequest>& clad_requests() const { return clad_requests_; }
  [[nodiscard]] clang::ASTContext& context() const { return context_; }

  [[nodiscard]] llvm::ArrayRef<const clang::CXXRecordDecl*> users_classes() const { return users_classes_; }

  [[nodiscard]] const std::vector<Attachment>& attachments() const { return attachments_; }

  /// Returns whether the file has a request, or defines a function that exports its derivatives.
  [[nodiscard]] bool needs_derivatives() const { return !partials_.empty(); }

  /// Returns the instance, for these arguments, of a class template in ebb::detail.
  clang::QualType specialise(llvm::StringRef name, llvm::ArrayRef<clang::TemplateArgument> arguments);

  /// Returns the detail::Site of a function or a member function. `target` is null if the callable is not known.
  clang::QualType site_for(const clang::FunctionDecl* target, bool is_member, ArgumentSet named);

  /// Returns the definitions that export their derivatives.
  [[nodiscard]] llvm::ArrayRef<const clang::FunctionDecl*> marked() const { return marked_; }

  /// Each elemental also has one entry with a null function, so that an elemental with no partials is listed too.
  [[nodiscard]] llvm::ArrayRef<Partial> partials() const { return partials_; }

 private:
  clang::QualType site_of(const clang::CallExpr& call, const clang::FunctionDecl& request);
  bool postpone(clang::CallExpr& call, const clang::DeclRefExpr& reference);
  clang::QualType fields_of(clang::QualType type, clang::SourceLocation location);
  clang::QualType classes_from(clang::QualType base);
  clang::FunctionDecl* instantiate(clang::FunctionTemplateDecl* pattern,
                                   llvm::ArrayRef<clang::TemplateArgument> arguments, clang::SourceLocation location);
  void instantiate_partials(clang::SourceLocation location);
  void instantiate_partials(const clang::CXXRecordDecl& elemental, clang::SourceLocation location);

  clang::Sema& sema_;
  clang::ASTContext& context_;
  std::vector<CallSite> sites_;
  std::vector<CladRequest> clad_requests_;
  /// Each call with its unresolved callee. The call goes to a function without a body until the end of the file.
  std::vector<std::pair<clang::CallExpr*, clang::Expr*>> postponed_;
  bool may_postpone_;
  std::vector<const clang::FunctionDecl*> marked_;
  std::vector<Partial> partials_;
  std::vector<Attachment> attachments_;
  llvm::SetVector<const clang::CXXRecordDecl*> concrete_classes_;
  std::vector<const clang::CXXRecordDecl*> users_classes_;
  std::vector<const clang::RecordDecl*> unions_;
  llvm::SetVector<const clang::FunctionTemplateDecl*> generic_lambdas_;
  llvm::DenseSet<const void*> seen_;
};

}  // namespace ebb::compiler
