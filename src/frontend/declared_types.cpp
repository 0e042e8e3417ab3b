#include "frontend/declared_types.hpp"

#include <llvm/ADT/StringExtras.h>

#include "frontend/report.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

QualType without_const(QualType type, ASTContext& context) {
  if (type->isPointerType()) return context.getPointerType(without_const(type->getPointeeType(), context));
  return context.getUnqualifiedArrayType(type);
}

/// These are detail::TangentOf and detail::AdjointOf.
QualType companion_of(QualType parameter, bool is_forward, ASTContext& context) {
  if (parameter->isPointerType())
    return is_forward ? parameter.getUnqualifiedType() : without_const(parameter, context);
  const QualType object = parameter.getNonReferenceType();
  if (is_forward && parameter->isReferenceType()) return context.getPointerType(object);
  return context.getPointerType(is_forward ? object.withConst() : without_const(object, context));
}

/// The lengths of variable arrays differ from one declaration to the next, and C does not compare them.
bool is_same(QualType a, QualType b, ASTContext& context) {
  return context.typesAreCompatible(a.getUnqualifiedType(), b.getUnqualifiedType());
}

/// A request may also take `void*`, and may differ in a `const` that hides no write of a number.
bool fits_loosely(QualType given, QualType wanted, bool is_forward, ASTContext& context) {
  if (given->isVoidPointerType()) return true;
  return is_same(without_const(given, context), without_const(wanted, context), context) &&
         (wanted->getPointeeType()->isIntegralOrEnumerationType() ||
          (is_forward && wanted->getPointeeType().isConstQualified()));
}

std::optional<std::string> unsupported(const FunctionDecl& target) {
  const auto* prototype = target.getType()->getAs<FunctionProtoType>();
  if (!prototype || prototype->isVariadic() || isa<CXXMethodDecl>(target) || !target.getIdentifier() ||
      target.isTemplateInstantiation() || target.getNumParams() > detail::most_arguments)
    return "declare it as a plain function with a fixed list of at most 60 parameters";
  if (!target.getReturnType()->isVoidType() && !target.getReturnType()->isRealFloatingType())
    return "wrap it in a function that returns a floating-point number, or that writes its results through pointers";
  for (const QualType type : prototype->param_types())
    if (const ArrayType* row = type->isPointerType() ? type->getPointeeType()->getAsArrayTypeUnsafe() : nullptr;
        type->isVariablyModifiedType() && (!row || row->getElementType()->isVariablyModifiedType()))
      return "wrap it in a function whose arrays have at most two dimensions of variable length";
  return std::nullopt;
}

/// Returns the types of the result and of the parameters.
std::pair<QualType, SmallVector<QualType>> signature_for(const Declaration& declared, ASTContext& context) {
  SmallVector<QualType> types;
  for (const ParmVarDecl* parameter : declared.target.parameters()) types.push_back(parameter->getType());
  if (declared.job == Declaration::Job::extents) {
    types.push_back(context.getPointerType(context.getSizeType()));
    return {context.VoidTy, types};
  }
  for (const ParmVarDecl* parameter : declared.target.parameters())
    types.push_back(companion_of(parameter->getType(), declared.is_forward(), context));
  const QualType value = declared.target.getReturnType();
  const bool is_pullback = declared.job == Declaration::Job::pullback_rule;
  if (declared.has_result() && declared.is_forward()) types.push_back(context.getPointerType(value));
  if (declared.has_result() && is_pullback) types.push_back(value);
  if (declared.job == Declaration::Job::primal) return {context.VoidPtrTy, types};
  return {is_pullback ? context.VoidTy : value, types};
}

}  // namespace

bool check_types(const Declaration& declared) {
  const FunctionDecl& function = declared.function;
  ASTContext& context = function.getASTContext();
  const std::string target = "'" + declared.target.getNameAsString() + "'";
  if (const auto remedy = unsupported(declared.target)) {
    report_error(context, function.getLocation(), "cannot declare a derivative of " + target, *remedy);
    return false;
  }
  const auto [result, wanted] = signature_for(declared, context);
  const auto fail = [&](SourceLocation location, const std::string& problem) {
    const auto spelled = llvm::map_range(wanted, [&](QualType type) {
      return (type->isPointerType() ? type.getUnqualifiedType() : type).getAsString(context.getPrintingPolicy());
    });
    report_error(context, location, problem,
                 "declare it as '" + result.getAsString() + " " + function.getNameAsString() + "(" +
                     llvm::join(llvm::to_vector(spelled), ", ") + ")'");
    return false;
  };
  if (function.getNumParams() != wanted.size() || function.isVariadic())
    return fail(function.getLocation(), "this derivative of " + target + " must have " + std::to_string(wanted.size()) +
                                            " parameters, and not " + std::to_string(function.getNumParams()));
  if (!is_same(function.getReturnType(), result, context))
    return fail(function.getLocation(), "this derivative of " + target + " has the wrong result type");
  for (const auto [index, parameter] : llvm::enumerate(function.parameters())) {
    const bool is_companion = index >= declared.count() && index < std::size_t{2} * declared.count();
    if (!is_same(parameter->getType(), wanted[index], context) &&
        !(is_companion && declared.is_request() &&
          fits_loosely(parameter->getType(), wanted[index], declared.is_forward(), context)))
      return fail(parameter->getLocation(), "this parameter does not fit the derivative of " + target);
  }
  return true;
}

}  // namespace ebb::compiler
