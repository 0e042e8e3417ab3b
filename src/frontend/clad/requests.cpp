#include "frontend/clad/requests.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/clad/inputs.hpp"
#include "frontend/clad/marks.hpp"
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

Mode mode_of(CladKind kind) {
  if (kind == CladKind::gradient || kind == CladKind::vector) return Mode::gradient;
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
  if (result->isIntegralOrEnumerationType())
    return {{"returns an integer, which has no derivative", "give it a floating-point result"}};
  if (result->isVoidType() && kind != CladKind::gradient && kind != CladKind::jacobian)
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

std::optional<CladRequest> resolve_clad_request(CallExpr& call, Resolver& resolver, Sema& sema) {
  ASTContext& context = sema.Context;
  const FunctionDecl& request = *call.getDirectCallee();
  const TemplateArgumentList& key = returned_instance(request)->getTemplateArgs();
  const auto asked = static_cast<CladKind>(key[0].getAsIntegral().getZExtValue());
  const CladKind kind = asked == CladKind::error ? CladKind::gradient : asked;
  const QualType pointer = key[1].getAsType();
  const auto& prototype = *pointer->getPointeeType()->castAs<FunctionProtoType>();

  const QualType passed = call.getArg(0)->getType();
  const CXXRecordDecl* functor = (passed->isPointerType() ? passed->getPointeeType() : passed)->getAsCXXRecordDecl();
  const FunctionDecl* target = target_of(*call.getArg(0), functor, context);
  Callable callable = describe_callable(pointer, target, nullptr);
  const bool is_lambda = functor && functor->isLambda();
  if (is_lambda) callable.name = "lambda";
  if (const auto found = misfit(kind, prototype, target)) {
    report_error(context, call.getExprLoc(), "'" + callable.name + "' " + found->first, found->second);
    return std::nullopt;
  }
  if (asked == CladKind::error && find_in_clad(context, "getErrorVal")) {
    report_error(context, call.getExprLoc(), "Ebb cannot use the error model in 'clad::getErrorVal'",
                 "remove it to get the first-order model, or take each variable's share from ebb::estimate_error");
    return std::nullopt;
  }

  SmallVector<QualType> types(prototype.param_types());
  const auto* member = pointer->getAs<MemberPointerType>();
  if (member)
    types.insert(types.begin(), context.getLValueReferenceType(tag_type(*member->getMostRecentCXXRecordDecl())));
  const Expr* list = call.getArg(1)->isDefaultArgument() ? nullptr : call.getArg(1);
  const auto inputs = read_clad_inputs(list, kind, callable, types, (list ? list : &call)->getExprLoc(), context);
  if (!inputs) return std::nullopt;

  // Clad gives a member function's object an adjoint, whatever the list says.
  ArgumentSet named = kind == CladKind::gradient && member && !is_lambda ? 1 : 0;
  SmallVector<TemplateArgument> each;
  for (const CladInput& input : *inputs) {
    named |= ArgumentSet{1} << input.argument;
    const auto size = [&](std::size_t value) { return integer_argument(context, value, context.getSizeType()); };
    if (input.is_part && target && target->hasAttr<CUDAGlobalAttr>()) {
      report_error(context, call.getExprLoc(),
                   "the gradient of a kernel takes whole parameters, but '" + input.text + "' is part of one",
                   "name the parameter, and read the entries that you need from its adjoint");
      return std::nullopt;
    }
    const QualType type =
        input.type->isReferenceType() ? context.getPointerType(input.type.getNonReferenceType()) : input.type;
    if (kind != CladKind::gradient || input.is_part)
      each.emplace_back(
          resolver.specialise("CladInput", {TemplateArgument(context.getUnqualifiedArrayType(type.getCanonicalType())),
                                            size(input.argument), size(input.offset), size(input.count)}));
  }
  const QualType site = resolver.site_for(target, member != nullptr, named);
  const CallSite written{site, pointer.getCanonicalType(), mode_of(kind), call.getExprLoc(), callable, target};
  call.setArg(2, literal(summary_of(kind, request.getName(), written, *inputs, named), call.getExprLoc(), sema));
  return CladRequest{written, resolver.specialise("CladSite", {TemplateArgument(site),
                                                               TemplateArgument::CreatePackCopy(context, each)})};
}

}  // namespace ebb::compiler
