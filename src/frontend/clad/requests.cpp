#include "frontend/clad/requests.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/clad/marks.hpp"
#include "frontend/clad/names.hpp"
#include "frontend/marks.hpp"
#include "frontend/report.hpp"
#include "ir/compatibility.hpp"
#include "ir/symbols.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

const ClassTemplateSpecializationDecl* returned_instance(const FunctionDecl& request) {
  return dyn_cast_or_null<ClassTemplateSpecializationDecl>(request.getReturnType()->getAsCXXRecordDecl());
}

const FunctionDecl* target_of(const Expr& callable, const CXXRecordDecl* functor, const ASTContext& context) {
  if (functor) return call_operator(*functor, nullptr);
  if (const auto* named = dyn_cast<DeclRefExpr>(callable.IgnoreParenImpCasts());
      named && isa<FunctionDecl>(named->getDecl()))
    return cast<FunctionDecl>(named->getDecl());
  // The request takes a reference, so a pointer that is not a variable arrives as a temporary.
  const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(&callable);
  return constant_target(temporary ? *temporary->getSubExpr() : callable, context);
}

/// Follows pointer variables to their initialisers. They may have changed since, so the result serves only for names.
const FunctionDecl* first_target_of(const Expr& callable) {
  const Expr* inner = callable.IgnoreParenCasts();
  if (const auto* unary = dyn_cast<UnaryOperator>(inner)) return first_target_of(*unary->getSubExpr());
  const auto* name = dyn_cast<DeclRefExpr>(inner);
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (!variable) return name ? dyn_cast<FunctionDecl>(name->getDecl()) : nullptr;
  const Expr* initial = isa<ParmVarDecl>(variable) ? nullptr : variable->getAnyInitializer();
  // A variable may be initialised with itself.
  return initial && !SourceRange(initial->getSourceRange()).fullyContains(name->getSourceRange())
             ? first_target_of(*initial)
             : nullptr;
}

const CXXRecordDecl* functor_of(const CallExpr& call) {
  const QualType passed = call.getArg(0)->getType();
  return (passed->isPointerType() ? passed->getPointeeType() : passed)->getAsCXXRecordDecl();
}

/// Reads the order from the request's options, as detail::CladOptions does.
unsigned order_of(const FunctionDecl& request) {
  constexpr unsigned first_flag = 256;
  unsigned options = 0;
  for (const TemplateArgument& option : request.getTemplateSpecializationArgs()->get(0).pack_elements())
    options |= option.getAsIntegral().getZExtValue();
  return std::max(options % first_flag, 1U);
}

Mode mode_of(CladKind kind) {
  if (kind == CladKind::gradient || kind == CladKind::error || kind == CladKind::vector) return Mode::gradient;
  return kind == CladKind::jacobian ? Mode::split : Mode::forward;
}

/// Returns a problem and its remedy if this kind of request does not suit the function.
std::optional<std::pair<std::string, std::string>> misfit(CladKind kind, const FunctionProtoType& prototype,
                                                          const FunctionDecl* target) {
  const QualType result = prototype.getReturnType().getNonReferenceType();
  if (target && is_non_differentiable(*target))
    return {{"is marked non_differentiable", "remove the mark, or the request"}};
  if (target && target->hasAttr<CUDAGlobalAttr>() && kind != CladKind::gradient)
    return {{"is a kernel, for which Clad's interface has only clad::gradient", "use that, or ebb::jvp"}};
  if (result->isIntegralOrEnumerationType()) {
    if (result->isBuiltinType() && !result->isBooleanType() &&
        (kind == CladKind::forward || kind == CladKind::gradient))
      return std::nullopt;
    return {{"returns an integer, which has no derivative in this kind of request", "give it a floating-point result"}};
  }
  if (result->isVoidType() && kind != CladKind::gradient && kind != CladKind::error && kind != CladKind::jacobian)
    return {
        {"returns nothing", "for outputs that are written through parameters, use clad::jacobian or clad::gradient"}};
  if (!result->isVoidType() && !result->isRealFloatingType() && kind != CladKind::forward)
    return {{"does not return a floating-point number", "use clad::differentiate, or ebb::split"}};
  return std::nullopt;
}

std::string summary_of(CladKind kind, StringRef request, const CallSite& written, ArrayRef<CladInput> inputs,
                       ArgumentSet named) {
  std::vector<std::string> arguments;
  for (const auto [index, name] : llvm::enumerate(written.callable.parameters))
    arguments.push_back(name.empty() ? std::to_string(index) : name);
  const Mode outermost = kind == CladKind::hessian ? Mode::gradient : written.mode;
  const auto texts = llvm::map_to_vector(inputs, [](const CladInput& input) { return input.text; });
  return "clad::" + request.str() + "(" + written.callable.name + ", \"" + llvm::join(texts, ", ") +
         "\") is compiled as " +
         derivative_symbol(entry_names[static_cast<int>(outermost)], written.callable.name, named, arguments);
}

Expr* literal(StringRef text, SourceLocation location, Sema& sema) {
  const ASTContext& context = sema.Context;
  return sema
      .DefaultFunctionArrayConversion(
          StringLiteral::Create(context, text, StringLiteralKind::Ordinary, false,
                                context.getStringLiteralArrayType(context.CharTy, text.size()), location))
      .get();
}

}  // namespace

bool is_clad_request(const FunctionDecl& request) {
  const ClassTemplateSpecializationDecl* returned = returned_instance(request);
  return returned && returned->getSpecializedTemplate() == find_detail(request.getASTContext(), "CladFunction");
}

const FunctionDecl* clad_target(const CallExpr& call, const ASTContext& context) {
  return target_of(*call.getArg(0), functor_of(call), context);
}

QualType resolve_clad_request(CallExpr& call, Resolver& resolver, Sema& sema) {
  ASTContext& context = sema.Context;
  const FunctionDecl& function = *call.getDirectCallee();
  const TemplateArgumentList& key = returned_instance(function)->getTemplateArgs();
  CladRequest request{.kind = static_cast<CladKind>(key[0].getAsIntegral().getZExtValue()),
                      .order = order_of(function),
                      .target = clad_target(call, context),
                      .pointer = key[1].getAsType().getCanonicalType(),
                      .location = call.getExprLoc(),
                      .has_list = !call.getArg(1)->isDefaultArgument()};
  const CladKind kind = request.kind == CladKind::error ? CladKind::gradient : request.kind;
  const auto& prototype = *request.pointer->getPointeeType()->castAs<FunctionProtoType>();
  const FunctionDecl* model = request.target ? request.target : first_target_of(*call.getArg(0));
  if (model && !llvm::equal(model->getType()->castAs<FunctionProtoType>()->param_types(), prototype.param_types(),
                            [&](QualType a, QualType b) { return context.hasSameUnqualifiedType(a, b); })) {
    report_error(context, request.location,
                 "'" + model->getQualifiedNameAsString() + "' is cast to a pointer with other parameter types",
                 "pass it with its own type");
    return {};
  }
  Callable callable = describe_callable(request.pointer, model, nullptr);
  const bool is_lambda = functor_of(call) && functor_of(call)->isLambda();
  if (is_lambda) callable.name = "lambda";
  if (const auto found = misfit(request.kind, prototype, request.target)) {
    report_error(context, request.location, "'" + callable.name + "' " + found->first, found->second);
    return {};
  }

  SmallVector<QualType> types(prototype.param_types());
  const auto* member = request.pointer->getAs<MemberPointerType>();
  if (member)
    types.insert(types.begin(), context.getLValueReferenceType(tag_type(*member->getMostRecentCXXRecordDecl())));
  const Expr* list = request.has_list ? call.getArg(1) : nullptr;
  auto inputs = read_clad_inputs(list, kind, callable, types, (list ? list : &call)->getExprLoc(), context);
  if (!inputs) return {};
  request.inputs = std::move(*inputs);

  // Clad gives a member function's object an adjoint, whatever the list says.
  request.named = kind == CladKind::gradient && member && !is_lambda ? 1 : 0;
  const bool is_kernel = request.target && request.target->hasAttr<CUDAGlobalAttr>();
  for (const CladInput& input : request.inputs) {
    request.named |= ArgumentSet{1} << input.argument;
    if (input.is_part && is_kernel) {
      report_error(context, request.location,
                   "the gradient of a kernel takes whole parameters, but '" + input.text + "' is part of one",
                   "name the parameter, and read the entries that you need from its adjoint");
      return {};
    }
    if (list && input.type->isIntegerType() && (is_kernel || request.kind == CladKind::error)) {
      report_error(context, request.location,
                   "'" + input.text + "' is an integer, which has no derivative in this kind of request",
                   "give it a floating-point type, or name other inputs");
      return {};
    }
  }
  const CallSite written{resolver.site_for(request.target, member != nullptr, request.named),
                         request.pointer,
                         mode_of(kind),
                         request.location,
                         callable,
                         request.target};
  call.setArg(
      2, literal(summary_of(kind, function.getName(), written, request.inputs, request.named), request.location, sema));
  request.site = encode_clad_site(request, resolver);
  resolver.add(written, request);
  return request.site;
}

}  // namespace ebb::compiler
