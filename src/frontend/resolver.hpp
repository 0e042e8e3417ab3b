// Redirects each request to an instantiation that is keyed by its function and its subset.
//
//   gradient<double(double, double), Unresolved>(f, "b")   =>   gradient<double(double, double), Site<&f, 0b10>>(f,
//   "b") with_fields<Point, Use, Unresolved>(use)               =>   with_fields<Point, Use, Fields<true, Field<double,
//   0>, ...>>(use)
#pragma once

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/Sema.h>

#include "frontend/callable.hpp"

namespace ebb::compiler {

/// A request as the user wrote it.
struct CallSite {
  clang::QualType site;
  clang::QualType callable_type;
  Mode mode;
  clang::SourceLocation location;
  Callable callable;
};

/// One instantiation of a member template of a struct in ebb::detail::elementals.
struct Partial {
  std::string elemental;
  unsigned precision;
  clang::FunctionDecl* function;
};

class Resolver : public clang::DynamicRecursiveASTVisitor {
 public:
  explicit Resolver(clang::Sema& sema);

  bool TraverseDecl(clang::Decl* declaration) override;
  bool TraverseLambdaExpr(clang::LambdaExpr* lambda) override;
  bool VisitCallExpr(clang::CallExpr* call) override;
  bool VisitCXXConstructExpr(clang::CXXConstructExpr* construction) override;
  bool VisitCXXDefaultInitExpr(clang::CXXDefaultInitExpr* initialiser) override {
    return TraverseStmt(initialiser->getExpr());
  }

  /// Remembers a class that a polymorphic object may turn out to have.
  void note_class(const clang::TagDecl& tag);

  [[nodiscard]] llvm::ArrayRef<CallSite> sites() const { return sites_; }

  /// An elemental with no partials has one entry, whose function is null.
  [[nodiscard]] llvm::ArrayRef<Partial> partials() const { return partials_; }

 private:
  clang::QualType site_of(const clang::CallExpr& call, const clang::FunctionDecl& request);
  clang::QualType fields_of(clang::QualType type, clang::SourceLocation location);
  clang::QualType classes_from(clang::QualType base);
  clang::QualType specialise(llvm::StringRef name, llvm::ArrayRef<clang::TemplateArgument> arguments);
  clang::FunctionDecl* instantiate(clang::FunctionTemplateDecl* pattern,
                                   llvm::ArrayRef<clang::TemplateArgument> arguments, clang::SourceLocation location);
  void instantiate_partials(clang::SourceLocation location);

  clang::Sema& sema_;
  clang::ASTContext& context_;
  std::vector<CallSite> sites_;
  std::vector<Partial> partials_;
  llvm::SetVector<const clang::CXXRecordDecl*> concrete_classes_;
  llvm::DenseSet<const void*> seen_;
};

}  // namespace ebb::compiler
