#include "frontend/clad/rules.hpp"

#include <clang/AST/Attr.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <cassert>

#include "frontend/clad/marks.hpp"
#include "frontend/clad/signatures.hpp"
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

/// Finds the member functions with a given name in every class.
class MethodSearch : public DynamicRecursiveASTVisitor {
 public:
  MethodSearch(ASTContext& context, StringRef name) : name_(name) {
    ShouldVisitTemplateInstantiations = true;
    TraverseDecl(context.getTranslationUnitDecl());
  }

  bool VisitCXXMethodDecl(CXXMethodDecl* method) override {
    if (method->getNameAsString() != name_) return true;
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
      search(*nested, nested->isAnonymousNamespace() ? path : path + nested->getName().str() + "::");
  }

  std::vector<CladRule> finish() {
    for (const auto& [function, customs] : chosen_) add_rules(*function, customs);
    return std::move(rules_);
  }

 private:
  using Customs = std::array<FunctionDecl*, flavour_count>;

  NamedFunctions targets(StringRef stem, const std::string& path) {
    if (path == "::class_functions::") return MethodSearch(context_, cpp_name(stem)).found;
    return functions_named(path + cpp_name(stem), context_.getTranslationUnitDecl());
  }

  void match(StringRef name, ArrayRef<NamedDecl*> candidates, const std::string& path) {
    const auto* suffix = llvm::find_if(suffixes, [&](StringRef each) { return name.ends_with(each); });
    if (suffix == std::end(suffixes)) return check_helper(name, *candidates.front(), path);
    const auto flavour = static_cast<Flavour>(suffix - suffixes);
    const StringRef stem = name.drop_back(suffix->size());
    if (stem == "constructor")
      return fail(*candidates.front(), "a constructor cannot have one",
                  "remove it, so that Ebb differentiates the constructor's body");
    const NamedFunctions found = targets(stem, path);
    if (!found.is_declared)
      return fail(*candidates.front(), "no function is named '" + stem.str() + "'",
                  "put it in namespaces named like those of its function, or for a member, in class_functions");
    llvm::SmallPtrSet<const Decl*, 4> used;
    for (FunctionDecl* function : found.functions) {
      FunctionDecl* custom = function->getReturnType()->isUndeducedType() || function->isVariadic()
                                 ? nullptr
                                 : choose_custom(candidates, *function, flavour, sema_);
      if (!custom) continue;
      chosen_[function][flavour] = custom;
      used.insert(custom->getPrimaryTemplate() ? custom->getPrimaryTemplate()->getCanonicalDecl()
                                               : static_cast<Decl*>(custom->getCanonicalDecl()));
    }
    for (const NamedDecl* candidate : candidates) {
      const auto* meant =
          llvm::find_if(found.functions, [&](const auto* each) { return is_meant_for(*candidate, *each); });
      if (used.contains(candidate) || meant == found.functions.end()) continue;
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

  /// Reports a function whose name Clad would take as a replacement of a whole derivative, which Ebb does not support.
  void check_helper(StringRef name, const NamedDecl& helper, const std::string& path) {
    SmallVector<StringRef> parts;
    if (llvm::Regex("^(.+)_(d[0-9]*arg[0-9]+|grad|hessian|hessian_diagonal|jac|dvec)(_[0-9]+)*$").match(name, &parts) &&
        targets(parts[1], path).is_declared)
      fail(helper, "it replaces a whole derivative", "write it as a _pushforward or a _pullback");
  }

  /// Returns whether the function can have these custom derivatives, and reports the reason if not.
  bool check(const FunctionDecl& function, const Customs& customs) {
    assert(llvm::any_of(customs, [](const FunctionDecl* custom) { return custom; }) &&
           "a function is recorded only with a custom derivative");
    const FunctionDecl& first = **llvm::find_if(customs, [](const FunctionDecl* custom) { return custom; });
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    const std::string name = "'" + function.getQualifiedNameAsString() + "'";
    if (is_pointer_or_reference(function.getReturnType())) {
      fail(first, name + " returns a pointer or a reference",
           "remove it; Ebb follows those through the function's body");
    } else if (function.getBuiltinID() != 0) {
      fail(first, name + " is built into the compiler",
           "call a function of your own around it, and give that one the custom derivative");
    } else if (customs[reverse_forw] && !customs[pullback]) {
      fail(*customs[reverse_forw], "it has no pullback beside it", "add one, or remove it");
    } else if (customs[pullback] && !customs[reverse_forw] && method && method->isVirtual()) {
      fail(*customs[pullback], name + " is virtual", "add a _reverse_forw that calls it by its qualified name");
    } else {
      return true;
    }
    return false;
  }

  void add_rules(FunctionDecl& function, const Customs& customs) {
    if (!check(function, customs)) return;
    const SmallVector<QualType> types = parameter_types(function);
    const TemplateArgument has_object =
        integer_argument(context_, types.size() > function.getNumParams(), context_.BoolTy);
    const auto add = [&](StringRef rule, std::size_t half, const FunctionDecl& custom,
                         SmallVector<TemplateArgument> arguments) {
      arguments.emplace_back(function.getReturnType().getCanonicalType().getUnqualifiedType());
      arguments.push_back(TemplateArgument::CreatePackCopy(
          context_, llvm::map_to_vector(types, [](QualType type) { return TemplateArgument(type); })));
      rules_.push_back(
          {{function.getNameAsString(), resolver_.specialise(rule, arguments), nullptr, custom.getLocation()},
           &function,
           half});
    };
    const auto address = [&](const FunctionDecl* each) { return address_argument(context_, each, false); };
    if (const FunctionDecl* custom = customs[pushforward])
      add("CladPushforward", 0, *custom, {address(custom), has_object});
    if (const FunctionDecl* custom = customs[pullback]) {
      add("CladPullback", 1, *custom,
          {address_argument(context_, &function, types.size() > function.getNumParams()), address(custom),
           address(customs[reverse_forw]), has_object});
      function.addAttr(AnnotateAttr::CreateImplicit(
          context_, late_reads_mark.str() + std::to_string(borrowed_arguments(function, *custom)), nullptr, 0));
    } else if (function.getReturnType()->isRealFloatingType() && !types.empty() &&
               llvm::all_of(types, is_plain_number)) {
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
