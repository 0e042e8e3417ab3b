#include "frontend/clad/rules.hpp"

#include <clang/AST/Attr.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/clad/marks.hpp"
#include "frontend/clad/signatures.hpp"
#include "frontend/clad/wrappers.hpp"
#include "frontend/forwarders.hpp"
#include "frontend/marks.hpp"
#include "frontend/report.hpp"
#include "frontend/rules.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

constexpr llvm::StringLiteral suffixes[] = {"_pushforward", "_pullback", "_reverse_forw"};
constexpr llvm::StringLiteral late_reads_mark = "ebb::late_reads=";

/// Translates Clad's name for an operator, such as "operator_plus", into C++'s. Other names are unchanged.
std::string cpp_name(StringRef stem) {
  constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> operators[] = {
      {"plus", "+"},  {"minus", "-"},       {"star", "*"},         {"slash", "/"},       {"percent", "%"},
      {"caret", "^"}, {"plus_equal", "+="}, {"minus_equal", "-="}, {"star_equal", "*="}, {"slash_equal", "/="},
      {"equal", "="}, {"call", "()"},       {"subscript", "[]"}};
  for (const auto& [word, spelling] : operators)
    if (stem == "operator_" + word.str()) return "operator" + spelling.str();
  return stem.str();
}

/// Finds the member functions with a given name in every class. The name "constructor" finds those.
class MethodSearch : public DynamicRecursiveASTVisitor {
 public:
  MethodSearch(ASTContext& context, StringRef name) : name_(name) {
    ShouldVisitTemplateInstantiations = true;
    TraverseDecl(context.getTranslationUnitDecl());
  }

  bool VisitCXXMethodDecl(CXXMethodDecl* method) override {
    if (isa<CXXConstructorDecl>(method) ? name_ != "constructor" || method->isDefaulted() || method->isDeleted()
                                        : method->getNameAsString() != name_)
      return true;
    found.is_declared = true;
    if (!method->isTemplated() && (method->isUsed() || !method->isTemplateInstantiation()))
      found.functions.insert(method->getCanonicalDecl());
    return true;
  }

  NamedFunctions found;

 private:
  StringRef name_;
};

const NamedDecl* family_of(const CXXRecordDecl& record) {
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(&record))
    return instance->getSpecializedTemplate()->getCanonicalDecl();
  return record.getCanonicalDecl();
}

/// Returns false if a custom derivative is a template for a member of another class. That is not an error, because a
/// header may have such templates for classes that this file never uses.
bool is_meant_for(const NamedDecl& custom, const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  if (isa<CXXConstructorDecl>(function)) return !isa<FunctionTemplateDecl>(custom);
  if (!method || !isa<FunctionTemplateDecl>(custom) || custom.getAsFunction()->param_empty()) return true;
  const QualType object = custom.getAsFunction()->getParamDecl(0)->getType()->getPointeeType();
  const auto* spelled = object.isNull() ? nullptr : object.getCanonicalType()->getAs<TemplateSpecializationType>();
  const TemplateDecl* pattern = spelled ? spelled->getTemplateName().getAsTemplateDecl() : nullptr;
  return !pattern || pattern->getCanonicalDecl() == family_of(*method->getParent());
}

class RuleFinder {
 public:
  RuleFinder(Resolver& resolver, Sema& sema) : resolver_(resolver), sema_(sema), context_(sema.Context) {}

  /// Matches the custom derivatives in `space` with the functions in the namespace `path`.
  void search(const NamespaceDecl& space, const std::string& path) {
    llvm::MapVector<const IdentifierInfo*, SmallVector<NamedDecl*>> overloads;
    llvm::SetVector<const NamespaceDecl*> inner;
    for (const NamespaceDecl* part : space.redecls())
      for (Decl* declaration : part->decls()) {
        auto* named = dyn_cast<NamedDecl>(declaration);
        if (const auto* nested = dyn_cast<NamespaceDecl>(declaration)) inner.insert(nested->getFirstDecl());
        if (!named || !named->getIdentifier() || !named->getUnderlyingDecl()->getAsFunction()) continue;
        auto* first = cast<NamedDecl>(named->getUnderlyingDecl()->getCanonicalDecl());
        const auto* plain = dyn_cast<FunctionDecl>(first);
        if (auto& known = overloads[named->getIdentifier()];
            !llvm::is_contained(known, first) && !(plain && plain->getPrimaryTemplate()))
          known.push_back(first);
      }
    for (const auto& [name, candidates] : overloads)
      if (!candidates.empty()) match(name->getName(), candidates, path);
    for (const NamespaceDecl* nested : inner)
      search(*nested, nested->isAnonymousNamespace() || (path == "::" && nested->getName() == "overrides")
                          ? path
                          : path + nested->getName().str() + "::");
  }

  std::vector<CladRule> finish() {
    for (const auto& [function, customs] : chosen_) add_rules(*function, customs);
    call_wrappers(wrappers_, sema_);
    return std::move(rules_);
  }

 private:
  using Customs = std::array<FunctionDecl*, flavour_count>;

  NamedFunctions targets(StringRef stem, const std::string& path) {
    // The function may itself be a custom derivative, which a second derivative differentiates.
    if (stem.ends_with(suffixes[pushforward]) || stem.ends_with(suffixes[pullback]))
      return functions_named("::clad::custom_derivatives" + path + stem.str(), context_.getTranslationUnitDecl());
    if (path == "::class_functions::") return MethodSearch(context_, cpp_name(stem)).found;
    return functions_named(path + cpp_name(stem), context_.getTranslationUnitDecl());
  }

  void match(StringRef name, ArrayRef<NamedDecl*> candidates, const std::string& path) {
    const auto* suffix = llvm::find_if(suffixes, [&](StringRef each) { return name.ends_with(each); });
    if (suffix == std::end(suffixes)) return;
    const auto flavour = static_cast<Flavour>(suffix - suffixes);
    const StringRef stem = name.drop_back(suffix->size());
    // This one only makes Clad's adjoint object, and Ebb makes its own.
    if (stem == "constructor" && flavour == reverse_forw) return;
    const NamedFunctions found = targets(stem, path);
    if (!found.is_declared)
      return fail(*candidates.front(), "no function is named '" + stem.str() + "'",
                  "put it in namespaces named like those of its function, or for a member, in class_functions");
    llvm::SmallPtrSet<const Decl*, 4> used;
    SmallVector<const FunctionDecl*> unmatched;
    for (FunctionDecl* function : found.functions) {
      FunctionDecl* custom = function->getReturnType()->isUndeducedType() || function->isVariadic()
                                 ? nullptr
                                 : choose_custom(candidates, *function, flavour, sema_);
      // A template may accept the iterators of any library, and need not compile for them.
      if (custom && custom->getPrimaryTemplate() && !may_carry_derivative(function->getReturnType()) &&
          llvm::none_of(parameter_types(*function), may_carry_derivative))
        continue;
      if (!custom) {
        unmatched.push_back(function);
        continue;
      }
      chosen_[function][flavour] = custom;
      used.insert(custom->getPrimaryTemplate() ? custom->getPrimaryTemplate()->getCanonicalDecl()
                                               : static_cast<Decl*>(custom->getCanonicalDecl()));
    }
    for (const NamedDecl* candidate : candidates) {
      const auto* meant = llvm::find_if(unmatched, [&](const auto* each) { return is_meant_for(*candidate, *each); });
      if (used.contains(candidate) || meant == unmatched.end()) continue;
      if (stem == "constructor") {
        fail(*candidate, "it fits no constructor that the program has written",
             flavour == pushforward
                 ? "it must take a clad::Tag of the class, the constructor's parameters, and their tangents"
                 : "it must take the constructor's parameters, a pointer to the object's adjoint, and pointers to "
                   "theirs");
        continue;
      }
      const auto types = llvm::map_to_vector(expected_types(**meant, flavour), [&](QualType type) {
        return type.getAsString(context_.getPrintingPolicy());
      });
      constexpr llvm::StringLiteral results[] = {", and return a clad::ValueAndPushforward", "",
                                                 ", and return a clad::ValueAndAdjoint"};
      fail(*candidate, "it fits no function named '" + stem.str() + "'",
           "for '" + (*meant)->getQualifiedNameAsString() + "', it must take (" + llvm::join(types, ", ") + ")" +
               ((*meant)->getReturnType()->isVoidType() ? "" : results[flavour].str()));
    }
  }

  /// Returns whether the function can have these custom derivatives, and reports the reason if not.
  bool check(const FunctionDecl& function, const Customs& customs) {
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    if (customs[reverse_forw] && !customs[pullback] && !is_pointer_or_reference(function.getReturnType())) {
      fail(*customs[reverse_forw], "it has no pullback beside it", "add one, or remove it");
    } else if (customs[pullback] && !customs[reverse_forw] && method && method->isVirtual()) {
      fail(*customs[pullback], "'" + function.getQualifiedNameAsString() + "' is virtual",
           "add a _reverse_forw that calls it by its qualified name");
    } else if (customs[pullback] && state_of(*customs[pullback]) !=
                                        (customs[reverse_forw] ? state_of(*customs[reverse_forw]) : QualType())) {
      fail(*customs[pullback], "it and its _reverse_forw differ in their state",
           "give both the same clad::pullback_state");
    } else {
      return true;
    }
    return false;
  }

  /// Returns the function that takes the rules for `function`, or null if there are to be none.
  FunctionDecl* ruled_for(FunctionDecl& function, const Customs& customs) {
    // A _reverse_forw alone only says which address the function returns, which Ebb finds in its body.
    if (!customs[pushforward] && !customs[pullback]) return nullptr;
    if (!needs_wrapper(function)) return &function;
    const FunctionDecl& first = *(customs[pushforward] ? customs[pushforward] : customs[pullback]);
    const QualType wrapper = wrapper_of(function, resolver_);
    if (wrapper.isNull()) {
      fail(first,
           "'" + function.getQualifiedNameAsString() + "' returns a pointer or a reference, and may also change memory",
           "remove it, so that Ebb differentiates the body; or define the function here, and have it return *this or "
           "one of its parameters");
      return nullptr;
    }
    if (!function.isUsed()) return nullptr;
    wrappers_[&function] = use_member(wrapper, "call", first.getLocation(), sema_);
    return use_member(wrapper, "ruled", first.getLocation(), sema_);
  }

  void add_rules(FunctionDecl& function, const Customs& customs) {
    FunctionDecl* ruled = check(function, customs) ? ruled_for(function, customs) : nullptr;
    if (!ruled) return;
    const SmallVector<QualType> types = parameter_types(*ruled);
    const QualType result = ruled->getReturnType().getCanonicalType().getUnqualifiedType();
    detail::CladCallee kind = detail::CladCallee::function;
    if (parameter_types(function).size() > function.getNumParams())
      kind = isa<CXXConstructorDecl>(function) ? detail::CladCallee::constructor : detail::CladCallee::member;
    const TemplateArgument callee = integer_argument(context_, static_cast<unsigned>(kind),
                                                     tag_type(*cast<EnumDecl>(find_detail(context_, "CladCallee"))));
    const auto add = [&](StringRef rule, std::size_t half, const FunctionDecl& custom,
                         SmallVector<TemplateArgument> arguments) {
      arguments.emplace_back(result);
      arguments.push_back(TemplateArgument::CreatePackCopy(
          context_, llvm::map_to_vector(types, [](QualType type) { return TemplateArgument(type); })));
      rules_.push_back(
          {{function.getNameAsString(), resolver_.specialise(rule, arguments), nullptr, custom.getLocation()},
           ruled,
           half});
    };
    const auto address = [&](const FunctionDecl* each) { return address_argument(context_, each, false); };
    if (const FunctionDecl* custom = customs[pushforward])
      add("CladPushforward", 0, *custom, {address(custom), callee});
    if (const FunctionDecl* custom = customs[pullback]) {
      const QualType state = state_of(*custom);
      add("CladPullback", 1, *custom,
          {address_argument(context_, ruled, types.size() > ruled->getNumParams()), address(custom),
           address(customs[reverse_forw]),
           TemplateArgument(state.isNull() ? tag_type(*cast<TagDecl>(find_detail(context_, "NoState"))) : state),
           callee});
      ruled->addAttr(AnnotateAttr::CreateImplicit(
          context_, late_reads_mark.str() + std::to_string(borrowed_arguments(function, *custom)), nullptr, 0));
    } else if (result->isRealFloatingType() && !types.empty() && llvm::all_of(types, is_plain_number)) {
      add("CladTransposed", 1, *customs[pushforward], {address(customs[pushforward])});
    }
  }

  static bool is_plain_number(QualType type) {
    const QualType object = type.getNonReferenceType();
    return object->isBuiltinType() && object->isArithmeticType() &&
           (!type->isReferenceType() || object.isConstQualified());
  }

  void fail(const NamedDecl& custom, const std::string& reason, const std::string& remedy) {
    report_error(context_, custom.getLocation(),
                 "cannot use the custom derivative '" + custom.getNameAsString() + "': " + reason, remedy);
  }

  Resolver& resolver_;
  Sema& sema_;
  ASTContext& context_;
  llvm::MapVector<FunctionDecl*, Customs> chosen_;
  llvm::DenseMap<const FunctionDecl*, FunctionDecl*> wrappers_;
  std::vector<CladRule> rules_;
};

}  // namespace

std::vector<CladRule> find_clad_rules(Resolver& resolver, Sema& sema) {
  RuleFinder finder(resolver, sema);
  finder.search(*cast<NamespaceDecl>(find_in_clad(sema.Context, "custom_derivatives")), "::");
  return finder.finish();
}

ArgumentSet late_reads_of(const FunctionDecl& function) {
  ArgumentSet late = 0;
  for (const AnnotateAttr* mark : function.getCanonicalDecl()->specific_attrs<AnnotateAttr>())
    if (StringRef text = mark->getAnnotation(); text.consume_front(late_reads_mark)) text.getAsInteger(10, late);
  return late;
}

}  // namespace ebb::compiler
