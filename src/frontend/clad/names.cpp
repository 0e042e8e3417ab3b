#include "frontend/clad/names.hpp"

#include <clang/AST/Attr.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "frontend/clad/marks.hpp"
#include "frontend/forwarders.hpp"
#include "frontend/marks.hpp"
#include "frontend/report.hpp"
#include "frontend/rules.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

constexpr llvm::StringLiteral in_use_mark = "ebb::replacement";

bool has_object(const FunctionDecl& function) { return parameter_types(function).size() > function.getNumParams(); }

std::string stem_of(const FunctionDecl& function) {
  return function.getOverloadedOperator() == OO_Call ? "operator_call" : function.getNameAsString();
}

std::string slope_name(const FunctionDecl& function, const CladInput& input, unsigned order) {
  const std::string entry = StringRef(input.text).split('[').second.split(']').first.trim().str();
  return stem_of(function) + "_d" + (order > 1 ? std::to_string(order) : "") + "arg" +
         std::to_string(static_cast<int>(input.argument) - has_object(function)) + (entry.empty() ? "" : "_" + entry);
}

std::string name_of(const CladRequest& request) {
  const FunctionDecl& function = *request.target;
  if (request.kind == CladKind::forward) return slope_name(function, request.inputs.front(), request.order);
  constexpr llvm::StringLiteral kinds[] = {"", "_dvec", "_grad", "_hessian", "_hessian_diagonal", "_jac", "_grad"};
  std::string name = stem_of(function) + kinds[static_cast<int>(request.kind)].str();
  const ArgumentSet named = request.named >> (has_object(function) ? 1U : 0U);
  if (request.has_list && static_cast<unsigned>(llvm::popcount(named)) != function.getNumParams())
    for (const unsigned index : llvm::seq(function.getNumParams()))
      if (detail::contains(named, index)) name += "_" + std::to_string(index);
  return name;
}

/// Returns whether a function has the parameters of the request's derivative: its target's, and then pointers.
bool has_parameters_of(const FunctionDecl& derivative, const CladRequest& request) {
  const FunctionDecl& target = *request.target;
  const unsigned count = target.getNumParams();
  if (derivative.getNumParams() < count || derivative.isTemplated()) return false;
  const auto is_same = [&](const ParmVarDecl* a, const ParmVarDecl* b) {
    return target.getASTContext().hasSameUnqualifiedType(a->getType(), b->getType());
  };
  if (!llvm::equal(derivative.parameters().take_front(count), target.parameters(), is_same)) return false;
  const unsigned more = derivative.getNumParams() - count;
  const auto named = static_cast<unsigned>(llvm::popcount(request.named));
  switch (request.kind) {
    case CladKind::forward:
      return more == 0;
    case CladKind::hessian:
    case CladKind::diagonal:
      return more == 1;
    case CladKind::jacobian:
      return more > 0;
    case CladKind::error:
      return more == named + 1;
    default:  // A member's derivative may leave out the adjoint of its object.
      return more == named || (has_object(target) && more + 1 == named);
  }
}

/// Returns the functions with this name in the namespace where Clad looks for the target's custom derivatives.
llvm::SetVector<FunctionDecl*> customs_named(const std::string& name, const FunctionDecl& target) {
  std::string path;
  for (const DeclContext* scope = target.getDeclContext(); scope; scope = scope->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(scope); space && !space->isAnonymousNamespace())
      path.insert(0, space->getName().str() + "::");
  if (isa<CXXMethodDecl>(target)) path = "class_functions::";
  // A replacement of a replacement stands beside it.
  if (!StringRef(path).starts_with("clad::custom_derivatives::")) path.insert(0, "clad::custom_derivatives::");
  return functions_named("::" + path + name, target.getASTContext().getTranslationUnitDecl()).functions;
}

const FunctionDecl* use_replacement(const CladRequest& request) {
  if (!request.target || has_object(*request.target) || request.target->hasAttr<CUDAGlobalAttr>() ||
      (request.kind == CladKind::jacobian && request.has_list))
    return nullptr;
  for (FunctionDecl* custom : customs_named(name_of(request), *request.target))
    if (has_parameters_of(*custom, request)) {
      custom->addAttr(AnnotateAttr::CreateImplicit(custom->getASTContext(), in_use_mark, nullptr, 0));
      return custom;
    }
  return nullptr;
}

/// Returns the requests from which Clad builds this one, or itself with a lower order: one slope for each input.
std::optional<CladRequest> slope_request(const CladRequest& request, const CladInput& input) {
  const bool has_slopes = request.kind == CladKind::forward
                              ? request.order > 1
                              : llvm::is_contained({CladKind::hessian, CladKind::diagonal}, request.kind);
  if (!request.target || !has_slopes || input.count != 1) return std::nullopt;
  CladRequest slope = request;
  slope.kind = CladKind::forward;
  slope.order = 1;
  slope.inputs = {input};
  return slope;
}

/// Returns the site for differentiating the replacement of an input's slope, or void.
QualType slope_site(const CladRequest& request, const CladInput& input, Resolver& resolver, ASTContext& context) {
  const std::optional<CladRequest> slope = slope_request(request, input);
  CladRequest outer = request;
  outer.target = slope ? use_replacement(*slope) : nullptr;
  if (!outer.target) return context.VoidTy;
  if (request.kind == CladKind::forward) {
    --outer.order;
  } else {
    outer.kind = CladKind::gradient;
  }
  return encode_clad_site(outer, resolver);
}

const FunctionDecl* error_model(ASTContext& context) {
  return dyn_cast_or_null<FunctionDecl>(find_in_clad(context, "getErrorVal"));
}

void report_unused_replacements(const CladRequest& request, ASTContext& context) {
  const auto check = [&](const std::string& name) {
    for (const FunctionDecl* custom : customs_named(name, *request.target))
      if (!has_mark(*custom, in_use_mark) && (has_parameters_of(*custom, request) || has_object(*request.target) ||
                                              customs_named(name, *request.target).size() == 1))
        report_error(context, custom->getLocation(),
                     "cannot use the custom derivative '" + name + "' in the place of a whole derivative",
                     "declare it before the request, for a free function, with that function's parameters and then the "
                     "adjoints; or write it as a _pushforward or a _pullback");
  };
  check(name_of(request));
  for (const CladInput& input : request.inputs)
    if (const auto slope = slope_request(request, input)) check(name_of(*slope));
}

void define_by_name(const CladRequest& request, Resolver& resolver, Sema& sema) {
  ASTContext& context = sema.Context;
  const DeclContext* scope = request.target->getDeclContext()->getRedeclContext();
  for (NamedDecl* found : scope->lookup(&context.Idents.get(name_of(request)))) {
    auto* declared = dyn_cast<FunctionDecl>(found);
    if (!declared || declared->isDefined() || declared->isPureVirtual() || !has_parameters_of(*declared, request) ||
        has_object(*declared) != has_object(*request.target))
      continue;
    const auto given =
        llvm::map_to_vector(parameter_types(*declared), [](QualType type) { return TemplateArgument(type); });
    const QualType owner = resolver.specialise(
        "CladByName", {integer_argument(context, static_cast<unsigned>(request.kind),
                                        tag_type(*cast<EnumDecl>(find_detail(context, "CladKind")))),
                       integer_argument(context, request.order, context.IntTy), TemplateArgument(request.pointer),
                       TemplateArgument(request.site), TemplateArgument(declared->getReturnType().getCanonicalType()),
                       TemplateArgument::CreatePackCopy(context, given)});
    FunctionDecl* call = use_member(owner, "call", request.location, sema);
    if (!call) continue;
    auto* method = dyn_cast<CXXMethodDecl>(declared);
    if (method && method->isVirtual()) {
      // The file that defines a class's key function must also have its virtual table.
      if (context.getCurrentKeyFunction(method->getParent()) == method)
        sema.MarkVTableUsed(request.location, method->getParent(), true);
    } else {
      // Several files may make the same request, and one that makes none may call the derivative.
      declared->setImplicitlyInline();
      declared->addAttr(UsedAttr::CreateImplicit(context));
    }
    define_forwarder(*declared, *call, sema);
  }
}

}  // namespace

QualType encode_clad_site(const CladRequest& request, Resolver& resolver) {
  ASTContext& context = resolver.context();
  const auto size = [&](std::size_t value) { return integer_argument(context, value, context.getSizeType()); };
  const bool takes_whole_arguments = request.kind == CladKind::gradient || request.kind == CladKind::error;
  SmallVector<TemplateArgument> each;
  for (const CladInput& input : request.inputs) {
    if (takes_whole_arguments && !input.is_part) continue;
    QualType type =
        input.type->isReferenceType() ? context.getPointerType(input.type.getNonReferenceType()) : input.type;
    if (request.kind == CladKind::forward && type->isIntegerType()) type = context.DoubleTy;
    each.emplace_back(resolver.specialise(
        "CladInput", {TemplateArgument(context.getUnqualifiedArrayType(type.getCanonicalType())), size(input.argument),
                      size(input.offset), size(input.count), size(input.pointer),
                      TemplateArgument(slope_site(request, input, resolver, context))}));
  }
  const FunctionDecl* custom = request.kind == CladKind::error ? error_model(context) : use_replacement(request);
  const QualType site = resolver.site_for(request.target, request.pointer->isMemberPointerType(), request.named);
  return resolver.specialise(
      "CladSite", {TemplateArgument(site), address_argument(context, custom, false),
                   integer_argument(context, request.has_list || request.kind == CladKind::forward, context.BoolTy),
                   TemplateArgument::CreatePackCopy(context, each)});
}

void finish_clad_names(Resolver& resolver, Sema& sema) {
  ASTContext& context = sema.Context;
  for (CladRequest request : std::vector(resolver.clad_requests())) {
    if (request.kind == CladKind::error && find_in_clad(context, "getErrorVal") &&
        (!error_model(context) || encode_clad_site(request, resolver) != request.site))
      report_error(
          context, request.location, "cannot use the error model in 'clad::getErrorVal'",
          "declare it before this request, as double getErrorVal(double adjoint, double value, const char* name)");
    if (!request.target || request.target->hasAttr<CUDAGlobalAttr>() || context.getLangOpts().CUDAIsDevice) continue;
    if (request.kind != CladKind::error) report_unused_replacements(request, context);
    define_by_name(request, resolver, sema);
    while (--request.order > 0) {  // Clad makes the lower orders on the way.
      request.site = encode_clad_site(request, resolver);
      define_by_name(request, resolver, sema);
    }
  }
}

}  // namespace ebb::compiler
