#include "frontend/marks.hpp"

#include <clang/AST/Attr.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>

using namespace clang;

namespace ebb::compiler {
namespace {

struct Mark : ParsedAttrInfo {
  Mark() {
    // __has_cpp_attribute finds a plugin's attribute only if it has no scope.
    static constexpr Spelling spellings[] = {
        {ParsedAttr::AS_CXX11, "ebb_plugin"},   {ParsedAttr::AS_CXX11, "ebb::request"},
        {ParsedAttr::AS_CXX11, "ebb::reflect"}, {ParsedAttr::AS_CXX11, "ebb::derived"},
        {ParsedAttr::AS_CXX11, "ebb::rule"},    {ParsedAttr::AS_CXX11, "ebb::forward"},
        {ParsedAttr::AS_CXX11, "ebb::reverse"}, {ParsedAttr::AS_CXX11, "ebb::constant"},
        {ParsedAttr::AS_CXX11, "ebb::twice"},   {ParsedAttr::AS_GNU, "ebb_plugin"}};
    Spellings = spellings;
  }

  bool diagAppertainsToDecl(Sema& sema, const ParsedAttr& attribute, const Decl* declaration) const override {
    if (isa<FunctionDecl>(declaration)) return true;
    sema.Diag(attribute.getLoc(), sema.Diags.getCustomDiagID(DiagnosticsEngine::Error,
                                                             "this mark belongs on the declaration of a function"));
    return false;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& attribute) const override {
    declaration->addAttr(
        AnnotateAttr::Create(sema.Context, attribute.getNormalizedFullName(), nullptr, 0, attribute.getRange()));
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<Mark> registration("ebb", "Ebb's marks");

NamedDecl* find_in(const DeclContext* scope, ASTContext& context, StringRef name) {
  const auto found = scope ? scope->lookup(&context.Idents.get(name)) : DeclContext::lookup_result();
  return found.empty() ? nullptr : found.front();
}

}  // namespace

bool has_mark(const FunctionDecl& function, StringRef name) {
  return llvm::any_of(function.redecls(), [&](const FunctionDecl* declaration) {
    return llvm::any_of(declaration->specific_attrs<AnnotateAttr>(),
                        [&](const AnnotateAttr* mark) { return mark->getAnnotation() == name; });
  });
}

bool inherits_mark(const FunctionDecl& function, StringRef name) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return has_mark(function, name) ||
         (method && llvm::any_of(method->getCanonicalDecl()->overridden_methods(),
                                 [&](const CXXMethodDecl* overridden) { return inherits_mark(*overridden, name); }));
}

const FunctionDecl* function_in(const AnnotateAttr& mark) {
  if (mark.args_size() == 0) return nullptr;
  const Expr* argument = (*mark.args_begin())->IgnoreParenImpCasts();
  if (const auto* address = dyn_cast<UnaryOperator>(argument)) argument = address->getSubExpr();
  return dyn_cast_or_null<FunctionDecl>(argument->getReferencedDeclOfCallee());
}

NamedDecl* find_detail(ASTContext& context, StringRef name) {
  if (!context.getLangOpts().CPlusPlus) return nullptr;
  const DeclContext* scope = context.getTranslationUnitDecl();
  for (const StringRef step : {"ebb", "detail"}) scope = dyn_cast_or_null<NamespaceDecl>(find_in(scope, context, step));
  return find_in(scope, context, name);
}

}  // namespace ebb::compiler
