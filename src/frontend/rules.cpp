#include "frontend/rules.hpp"

#include <llvm/ADT/StringExtras.h>

#include <cassert>

#include "frontend/clad/marks.hpp"
#include "frontend/clad/rules.hpp"
#include "frontend/report.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

std::string without_spaces(StringRef text) { return llvm::join(llvm::split(text, ' '), ""); }

/// Finds the functions that a qualified name refers to, searching every instance of each template in the name.
class NameSearch : public NamedFunctions {
 public:
  NameSearch(StringRef name, const DeclContext* scope) {
    if (name.consume_front("::")) scope = scope->getParentASTContext().getTranslationUnitDecl();
    for (; scope && !is_declared; scope = scope->getParent()) search(*scope->getRedeclContext(), name);
  }

 private:
  void search(const DeclContext& scope, StringRef name) {
    const auto [first, rest] = name.starts_with("operator") ? std::pair(name, StringRef()) : name.split("::");
    ASTContext& context = scope.getParentASTContext();
    DeclarationName wanted = &context.Idents.get(first);
    for (int kind = OO_None + 1; kind < NUM_OVERLOADED_OPERATORS; ++kind)
      if (const auto candidate = static_cast<OverloadedOperatorKind>(kind);
          first == std::string("operator") + getOperatorSpelling(candidate))
        wanted = context.DeclarationNames.getCXXOperatorName(candidate);
    for (NamedDecl* found : scope.lookup(wanted))
      rest.empty() ? add(*found->getUnderlyingDecl()) : enter(*found->getUnderlyingDecl(), rest);
    if (const auto* space = dyn_cast<NamespaceDecl>(&scope); space || scope.isTranslationUnit())
      for (const UsingDirectiveDecl* directive : scope.using_directives())
        if (const NamespaceDecl* used = directive->getNominatedNamespace(); visited_.insert({used, name.size()}).second)
          search(*used, name);
  }

  void enter(NamedDecl& scope, StringRef rest) {
    if (auto* pattern = dyn_cast<ClassTemplateDecl>(&scope)) {
      enter(*pattern->getTemplatedDecl(), rest);
      for (ClassTemplateSpecializationDecl* instance : pattern->specializations()) enter(*instance, rest);
    } else if (const auto* alias = dyn_cast<TypedefNameDecl>(&scope)) {
      if (CXXRecordDecl* record = alias->getUnderlyingType()->getAsCXXRecordDecl()) enter(*record, rest);
    } else if (const auto* context = dyn_cast<DeclContext>(&scope)) {
      search(*context, rest);
    }
  }

  void add(NamedDecl& found) {
    is_declared |= found.getAsFunction() != nullptr;
    if (auto* pattern = dyn_cast<FunctionTemplateDecl>(&found)) {
      for (FunctionDecl* instance : pattern->specializations()) add(*instance);
    } else if (auto* function = dyn_cast<FunctionDecl>(&found);
               function && !function->isTemplated() && !function->isInvalidDecl()) {
      // Overload resolution declares instances that nothing calls.
      if (function->isUsed() || !function->isTemplateInstantiation()) functions.insert(function->getCanonicalDecl());
    }
  }

  llvm::DenseSet<std::pair<const NamespaceDecl*, std::size_t>> visited_;
};

class Binder {
 public:
  Binder(Resolver& resolver, Sema& sema) : resolver_(resolver), sema_(sema), context_(sema.Context) {}

  void bind(const Attachment& attachment) {
    const NameSearch search(without_spaces(attachment.name), attachment.scope);
    if (!search.is_declared)
      return fail(attachment, "this rule matches no function: none is named '" + attachment.name + "'",
                  "write the function's name, qualified as needed and without template arguments");
    auto* rule =
        sema_.isCompleteType(attachment.location, attachment.rule) ? attachment.rule->getAsCXXRecordDecl() : nullptr;
    const auto offers = [&](StringRef half) { return rule && rule->hasMemberName(&context_.Idents.get(half)); };
    if (llvm::none_of(half_names, offers))
      return fail(attachment, "this rule has neither 'jvp' nor 'primal'",
                  "a rule is a class with one or both as static functions");
    std::array<bool, 2> is_matched{};
    for (FunctionDecl* function : search.functions) {
      // Another file may call the function, and the link step then needs the rule.
      if (function->isExternallyVisible() && !function->isInlined() && !function->isTemplateInstantiation())
        function->setIsUsed();
      for (const auto [index, half] : llvm::enumerate(half_names))
        is_matched[index] |= bind_half(attachment, *function, index);
    }
    for (const auto [half, matched] : llvm::zip_equal(half_names, is_matched))
      if (offers(half) && !matched && !search.functions.empty())
        fail(attachment,
             "this rule matches no function: its '" + half.str() + "' does not fit '" + attachment.name + "'",
             "it must be public and static, and take the arguments of " +
                 search.functions.front()->getQualifiedNameAsString() + ", of type '" +
                 search.functions.front()->getType().getAsString() +
                 "', then one pointer for each; an object comes first");
  }

  void bind(const CladRule& rule) {
    if (!bind_half(rule.attachment, *rule.function, rule.half))
      fail(rule.attachment, "cannot make a rule for '" + rule.attachment.name + "' from this custom derivative",
           "write an EBB_RULE instead");
  }

  Rules rules;

 private:
  CXXRecordDecl* adaptor_of(const Attachment& attachment, const FunctionDecl& function) {
    const auto* prototype = function.getType()->castAs<FunctionProtoType>();
    if (prototype->isVariadic() || function.getReturnType()->isUndeducedType()) return nullptr;
    SmallVector<TemplateArgument> parameters;
    for (const QualType type : parameter_types(function)) parameters.emplace_back(type);
    const QualType adaptor =
        resolver_.specialise("RuleAdaptor", {TemplateArgument(attachment.rule),
                                             TemplateArgument(function.getReturnType().getCanonicalType()),
                                             TemplateArgument::CreatePackCopy(context_, parameters)});
    return sema_.isCompleteType(attachment.location, adaptor) ? adaptor->getAsCXXRecordDecl() : nullptr;
  }

  bool bind_half(const Attachment& attachment, const FunctionDecl& function, std::size_t half) {
    assert(half < std::size(half_names) && "a rule has only a forward and a reverse half");
    CXXRecordDecl* adaptor = adaptor_of(attachment, function);
    const auto member = [&](const Twine& name) { return adaptor->lookup(&context_.Idents.get(name.str())); };
    const auto* fits = adaptor ? member("has_" + half_names[half]).find_first<EnumConstantDecl>() : nullptr;
    if (!fits || fits->getInitVal().isZero()) return false;
    auto* entry = member(half_names[half]).find_first<FunctionDecl>();
    const FunctionDecl* earlier = std::exchange(rules[&function][half], entry);
    if (earlier && earlier != entry)
      fail(attachment,
           "'" + function.getQualifiedNameAsString() + "' already has a rule with a '" + half_names[half].str() + "'",
           "remove one of the two");
    sema_.MarkFunctionReferenced(attachment.location, entry);
    const auto add = [&](RuleAdaptor index, StringRef name) {
      auto* other = member(name).find_first<FunctionDecl>();
      rules[&function][index] = other;
      sema_.MarkFunctionReferenced(attachment.location, other);
    };
    if (!function.isUsed()) return true;
    add(pattern_rule, "pattern");
    if (half == jvp_rule) add(nested_jvp_rule, "nested_jvp");
    if (half == primal_rule) add(nested_primal_rule, "nested_primal");
    if (half == primal_rule) add(nested_propagate_rule, "nested_propagate");
    return true;
  }

  void fail(const Attachment& attachment, const std::string& problem, const std::string& remedy) {
    report_error(context_, attachment.location, problem, remedy);
  }

  Resolver& resolver_;
  Sema& sema_;
  ASTContext& context_;
};

}  // namespace

NamedFunctions functions_named(StringRef name, const DeclContext* scope) { return NameSearch(name, scope); }

Rules bind_rules(Resolver& resolver, Sema& sema) {
  Binder binder(resolver, sema);
  for (const Attachment& attachment : std::vector(resolver.attachments())) binder.bind(attachment);
  if (uses_clad(sema.Context))
    for (const CladRule& rule : find_clad_rules(resolver, sema)) binder.bind(rule);
  return std::move(binder.rules);
}

}  // namespace ebb::compiler
