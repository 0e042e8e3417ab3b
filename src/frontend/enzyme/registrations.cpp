#include "frontend/enzyme/registrations.hpp"

#include <clang/Sema/ParsedAttr.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/FormatVariadic.h>

#include "frontend/companions.hpp"
#include "frontend/enzyme/call.hpp"
#include "frontend/generated_source.hpp"
#include "frontend/report.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// A variable that holds only integers has no derivative anyway.
void make_inactive(Decl& declaration, SourceLocation location) {
  ASTContext& context = declaration.getASTContext();
  if (isa<FunctionDecl>(declaration))
    return declaration.addAttr(AnnotateAttr::CreateImplicit(context, "ebb::constant", nullptr, 0));
  const auto* variable = dyn_cast<VarDecl>(&declaration);
  if (!variable || !variable->getType()->getBaseElementTypeUnsafe()->isIntegralOrEnumerationType())
    report_error(context, location, "Ebb can make only a function or an integer inactive",
                 "remove this mark, and read the numbers through ebb_constant, from <ebb/ebb.h>");
}

struct InactiveAttribute : ParsedAttrInfo {
  InactiveAttribute() {
    static constexpr Spelling spellings[] = {{ParsedAttr::AS_GNU, "enzyme_inactive"},
                                             {ParsedAttr::AS_C23, "enzyme_inactive"},
                                             {ParsedAttr::AS_CXX11, "enzyme_inactive"},
                                             {ParsedAttr::AS_CXX11, "enzyme::inactive"}};
    Spellings = spellings;
  }

  AttrHandling handleDeclAttribute(Sema& /*sema*/, Decl* declaration, const ParsedAttr& attribute) const override {
    make_inactive(*declaration, attribute.getLoc());
    return AttributeApplied;
  }
};

/// Clang would only warn of an unknown attribute, and the function's body would then be differentiated.
struct LikeAttribute : ParsedAttrInfo {
  LikeAttribute() {
    static constexpr Spelling spellings[] = {{ParsedAttr::AS_GNU, "enzyme_function_like"},
                                             {ParsedAttr::AS_C23, "enzyme_function_like"},
                                             {ParsedAttr::AS_CXX11, "enzyme_function_like"},
                                             {ParsedAttr::AS_CXX11, "enzyme::function_like"}};
    Spellings = spellings;
    OptArgs = 1;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* /*declaration*/, const ParsedAttr& attribute) const override {
    report_error(sema.Context, attribute.getLoc(), "Ebb does not give one function the derivative of another",
                 "remove this attribute, and register a derivative or write a rule");
    return AttributeNotApplied;
  }
};

const ParsedAttrInfoRegistry::Add<InactiveAttribute> inactive_attribute("enzyme_inactive",
                                                                        "Enzyme's mark of a constant");
const ParsedAttrInfoRegistry::Add<LikeAttribute> like_attribute("enzyme_function_like", "Enzyme's mark of a likeness");

SmallVector<const Expr*> entries_of(const VarDecl& registration) {
  const Expr* initialiser = registration.getInit()->IgnoreImplicit();
  if (const auto* list = dyn_cast<InitListExpr>(initialiser)) return SmallVector<const Expr*>(list->inits());
  return {initialiser};
}

Decl* pointee_of(const Expr& entry) {
  const Expr* bare = entry.IgnoreParenCasts();
  if (const auto* address = dyn_cast<UnaryOperator>(bare)) bare = address->getSubExpr();
  return const_cast<Expr*>(bare)->getReferencedDeclOfCallee();
}

/// The rule is a class of <ebb/detail/enzyme/rules.hpp>, whose arguments are the function and its derivatives.
std::string add_rule(const VarDecl& registration, StringRef rule, std::size_t count,
                     std::vector<StoredFile::Companion>& companions) {
  const ASTContext& context = registration.getASTContext();
  const bool is_cpp = context.getLangOpts().CPlusPlus;
  const auto fail = [&](const std::string& problem, const std::string& remedy) {
    report_error(context, registration.getLocation(), problem, remedy);
    return "";
  };
  std::vector<std::string> names;
  std::string declarations;
  for (const Expr* entry : entries_of(registration)) {
    const FunctionDecl* function = constant_function(*entry, context);
    if (!function) break;
    names.push_back(is_cpp ? qualified_name(*function) : function->getNameAsString());
    if (function->isTemplateInstantiation() ||
        !function->getDeclContext()->lookup(function->getDeclName()).isSingleResult())
      return fail("cannot register '" + names.back() + "', which is overloaded or a template",
                  "write this rule with EBB_RULE");
    if (is_cpp) continue;
    const auto in_cpp = declare_in_cpp(*function, false);
    if (!in_cpp || !function->isExternallyVisible())
      return fail("in C, '" + names.back() + "' cannot be registered if it is static, or takes or returns a struct",
                  "remove 'static', and move this registration to a C++ file of the same program");
    declarations += *in_cpp;
  }
  if (names.size() != count)
    return fail("this registration does not list " + std::to_string(count) + " functions",
                "list the function, and then its derivatives");
  std::string text = llvm::formatv("static_assert(::ebb::detail::attach<::ebb::detail::{0}<&{1}>>(\"{2}\"));", rule,
                                   llvm::join(names, ", &"), names.front());
  if (is_cpp) return text;
  companions.push_back({names.front(), declarations + text + "\n"});
  return "";
}

}  // namespace

std::string honour_registration(const VarDecl& registration, std::vector<StoredFile::Companion>& companions) {
  const StringRef name = registration.getName();
  if (name.starts_with("__enzyme_register_gradient")) return add_rule(registration, "EnzymeGradient", 3, companions);
  if (name.starts_with("__enzyme_register_derivative"))
    return add_rule(registration, "EnzymeDerivative", 2, companions);
  Decl* const pointee = pointee_of(*entries_of(registration).front());
  if (pointee && (name.starts_with("__enzyme_inactivefn") || name.starts_with("__enzyme_inactive_global"))) {
    make_inactive(*pointee, registration.getLocation());
  } else if (!name.starts_with("__enzyme_allocation_like") && !name.starts_with("__enzyme_nofree")) {
    // Those two only describe what Ebb finds in the function's body.
    report_error(registration.getASTContext(), registration.getLocation(), "Ebb cannot honour " + name.str(),
                 "use what docs/enzyme.md gives in its place");
  }
  return "";
}

}  // namespace ebb::compiler
