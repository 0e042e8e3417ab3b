#include "frontend/callable.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/report.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

class NameReader {
 public:
  NameReader(const Expr& names, const Callable& callable, ASTContext& context)
      : names_(names), callable_(callable), context_(context) {}

  std::optional<ArgumentSet> read() {
    Expr::EvalResult names;
    if (!names_.EvaluateAsRValue(names, context_) || !names.Val.isStruct()) return not_constant();
    if (const APValue& pointer = names.Val.getStructField(0); !pointer.isNullPointer()) {
      const auto text = text_of(pointer);
      return text ? read_list(*text) : not_constant();
    }
    const ArgumentSet positions = names.Val.getStructField(1).getInt().getZExtValue();
    if (positions == detail::all_arguments ||
        llvm::bit_width(positions) <= static_cast<int>(callable_.parameters.size()))
      return positions;
    return fail(
        "'" + callable_.name + "' has no argument at position " + std::to_string(llvm::bit_width(positions) - 1),
        "positions count from 0");
  }

 private:
  std::optional<ArgumentSet> read_list(StringRef text) {
    ArgumentSet named = 0;
    for (const StringRef entry : llvm::split(text, ',')) {
      const StringRef name = entry.trim();
      if (name.empty())
        return fail("the list of argument names has an empty entry",
                    "write names with commas between them, or leave the list out to name all");
      const auto found = llvm::find(callable_.parameters, name);
      if (found == callable_.parameters.end()) {
        const auto [problem, remedy] = unknown_argument(callable_, name, "use ebb::wrt<position>");
        return fail(problem, remedy);
      }
      named |= ArgumentSet{1} << (found - callable_.parameters.begin());
    }
    return named;
  }

  std::optional<ArgumentSet> not_constant() {
    return fail("the argument names of a request must be known at compile time", "use a string literal or ebb::wrt");
  }

  std::optional<ArgumentSet> fail(const std::string& problem, const std::string& remedy) {
    report_error(context_, names_.getExprLoc(), problem, remedy);
    return std::nullopt;
  }

  const Expr& names_;
  const Callable& callable_;
  ASTContext& context_;
};

}  // namespace

const FunctionDecl* call_operator(const CXXRecordDecl& record, const FunctionProtoType* chosen) {
  const FunctionDecl* best = nullptr;
  for (const NamedDecl* found : record.lookup(record.getASTContext().DeclarationNames.getCXXOperatorName(OO_Call))) {
    const FunctionDecl* candidate = found->getUnderlyingDecl()->getAsFunction();
    if (!candidate || (chosen && candidate->getNumParams() != chosen->getNumParams())) continue;
    const auto is_same = [&](QualType a, QualType b) { return record.getASTContext().hasSameType(a, b); };
    if (!best || (chosen && llvm::equal(candidate->getType()->castAs<FunctionProtoType>()->param_types(),
                                        chosen->param_types(), is_same)))
      best = candidate;
  }
  for (const CXXBaseSpecifier& base : record.bases())
    if (!best) best = call_operator(*base.getType()->getAsCXXRecordDecl(), chosen);
  return best;
}

std::optional<std::string> text_of(const APValue& pointer) {
  const auto* expression = pointer.getLValueBase().dyn_cast<const Expr*>();
  if (const auto* array = dyn_cast_or_null<VarDecl>(pointer.getLValueBase().dyn_cast<const ValueDecl*>());
      array && array->getType().isConstQualified())
    expression = array->getAnyInitializer();
  const auto* literal = expression ? dyn_cast<StringLiteral>(expression->IgnoreParenImpCasts()) : nullptr;
  if (!literal) return std::nullopt;
  return literal->getString().substr(pointer.getLValueOffset().getQuantity()).str();
}

const FunctionDecl* constant_target(const Expr& callable, const ASTContext& context) {
  Expr::EvalResult value;
  if (callable.getType()->isRecordType() || !callable.EvaluateAsRValue(value, context) || value.HasSideEffects)
    return nullptr;
  if (value.Val.isMemberPointer())
    return value.Val.getMemberPointerPath().empty() ? dyn_cast_or_null<FunctionDecl>(value.Val.getMemberPointerDecl())
                                                    : nullptr;
  return value.Val.isLValue() ? dyn_cast_or_null<FunctionDecl>(value.Val.getLValueBase().dyn_cast<const ValueDecl*>())
                              : nullptr;
}

std::pair<std::string, std::string> unknown_argument(const Callable& callable, StringRef name, StringRef otherwise) {
  const auto known =
      llvm::filter_to_vector(callable.parameters, [](const std::string& parameter) { return !parameter.empty(); });
  const std::string problem = "'" + callable.name + "' has no argument named '" + name.str() + "'";
  if (known.empty()) return {problem, "none of its arguments has a name here; " + otherwise.str()};
  const auto distance = [&](StringRef other) {
    return std::pair(name.edit_distance_insensitive(other), name.edit_distance(other));
  };
  const std::string& nearest =
      *llvm::min_element(known, [&](StringRef a, StringRef b) { return distance(a) < distance(b); });
  return {problem + "; did you mean '" + nearest + "'?", "its arguments are " + llvm::join(known, ", ")};
}

SmallVector<QualType> parameter_types(const FunctionDecl& function) {
  SmallVector<QualType> types;
  if (const auto* method = dyn_cast<CXXMethodDecl>(&function); method && method->isImplicitObjectMemberFunction())
    types.push_back(method->getFunctionObjectParameterReferenceType().getCanonicalType());
  for (const QualType type : function.getType()->castAs<FunctionProtoType>()->param_types())
    types.push_back(function.getASTContext().getCanonicalParamType(type));
  return types;
}

std::vector<std::string> parameter_names(const FunctionDecl& function) {
  std::vector<std::string> names(function.getNumParams());
  for (const FunctionDecl* declaration : function.redecls())
    for (const auto [name, parameter] : llvm::zip(names, declaration->parameters()))
      if (name.empty() || (declaration->isThisDeclarationADefinition() && !parameter->getName().empty()))
        name = parameter->getName();
  return names;
}

Callable describe_callable(QualType type, const FunctionDecl* target, const FunctionProtoType* chosen) {
  Callable callable{"function pointer", {}};
  if (target) {
    callable = {target->getQualifiedNameAsString(), parameter_names(*target)};
  } else if (const CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
    callable.name = record->isLambda() ? "lambda" : record->getQualifiedNameAsString();
    if (const FunctionDecl* function = call_operator(*record, chosen)) callable.parameters = parameter_names(*function);
    if (chosen) callable.parameters.resize(chosen->getNumParams());
  } else if (const auto* pointee = type->getPointeeType()->getAs<FunctionProtoType>()) {
    callable.parameters.resize(pointee->getNumParams());
  }
  if (type->isMemberFunctionPointerType()) callable.parameters.insert(callable.parameters.begin(), "this");
  return callable;
}

std::optional<std::string> listed_names(const Expr& names, const ASTContext& context) {
  Expr::EvalResult value;
  if (!names.EvaluateAsRValue(value, context)) return std::nullopt;
  const APValue& pointer =
      value.Val.isStruct() && value.Val.getStructNumFields() > 0 ? value.Val.getStructField(0) : value.Val;
  return pointer.isLValue() && !pointer.isNullPointer() ? text_of(pointer) : std::nullopt;
}

std::optional<ArgumentSet> named_arguments(const Expr& names, const Callable& callable, ASTContext& context) {
  return NameReader(names, callable, context).read();
}

}  // namespace ebb::compiler
