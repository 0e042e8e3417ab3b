#include "frontend/clad/signatures.hpp"

#include <clang/Sema/Overload.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <cassert>

#include "frontend/clad/marks.hpp"
#include "frontend/resolver.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

QualType without_const(QualType type, const ASTContext& context) {
  return type->isPointerType() ? context.getPointerType(without_const(type->getPointeeType(), context))
                               : type.getUnqualifiedType();
}

/// Strips all references, pointers and qualifiers from a type.
QualType core_of(QualType type) {
  while (is_pointer_or_reference(type)) type = type->getPointeeType();
  return type.getCanonicalType().getUnqualifiedType();
}

/// Returns whether keeping a copy of this type would still depend on the original's memory. A class with a
/// user-provided copy constructor is taken to copy deeply, as Clad requires.
bool borrows_memory(QualType type) {
  if (is_pointer_or_reference(type)) return !type->isFunctionPointerType();
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record) return false;
  if (!record->hasDefinition() || record->isPolymorphic()) return true;
  for (const CXXConstructorDecl* constructor : record->ctors()) {
    if (!constructor->isCopyConstructor()) continue;
    if (constructor->isDeleted() || constructor->getAccess() != AS_public) return true;
    if (!constructor->isUserProvided()) continue;
    const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
    const bool has_entries = instance && instance->getTemplateArgs()[0].getKind() == TemplateArgument::Type;
    return has_entries && borrows_memory(instance->getTemplateArgs()[0].getAsType());
  }
  if (record->hasUserDeclaredMoveOperation() && !record->hasUserDeclaredCopyConstructor()) return true;
  return llvm::any_of(record->fields(), [](const FieldDecl* field) { return borrows_memory(field->getType()); }) ||
         llvm::any_of(record->bases(), [](const CXXBaseSpecifier& base) { return borrows_memory(base.getType()); });
}

/// Returns clad::Tag<record>.
QualType tag_of(const CXXRecordDecl& record) {
  return instance_of(*cast<ClassTemplateDecl>(find_in_clad(record.getASTContext(), "Tag")),
                     TemplateArgument(tag_type(record)));
}

bool has_fitting_result(const FunctionDecl& custom, QualType result, Flavour flavour) {
  if (flavour == pullback || result->isVoidType()) return true;
  const auto* pair = dyn_cast_or_null<ClassTemplateSpecializationDecl>(custom.getReturnType()->getAsCXXRecordDecl());
  return pair && pair->getName() == (flavour == pushforward ? "ValueAndPushforward" : "ValueAndAdjoint");
}

FunctionDecl* choose_taking(ArrayRef<QualType> types, ArrayRef<NamedDecl*> candidates, const FunctionDecl& function,
                            Flavour flavour, Sema& sema) {
  assert(!candidates.empty() && "the first candidate supplies the location");
  const SourceLocation location = candidates.front()->getLocation();
  const auto arguments = llvm::map_to_vector(types, [&](QualType type) -> Expr* {
    return new (sema.Context)
        OpaqueValueExpr(location, type.getNonReferenceType(), type->isRValueReferenceType() ? VK_XValue : VK_LValue);
  });
  UnresolvedSet<4> names;
  for (NamedDecl* candidate : candidates) names.addDecl(candidate);
  OverloadCandidateSet overloads(location, OverloadCandidateSet::CSK_Normal);
  sema.AddFunctionCandidates(names, arguments, overloads);
  OverloadCandidateSet::iterator best = nullptr;
  if (overloads.BestViableFunction(sema, location, best) != OR_Success) return nullptr;
  FunctionDecl* custom = best->Function;
  if (custom->getReturnType()->isUndeducedType() && sema.DeduceReturnType(custom, location)) return nullptr;
  const auto is_alike = [](const ParmVarDecl* parameter, QualType expected) {
    const QualType a = core_of(parameter->getType());
    const QualType b = core_of(expected);
    return a == b || (a->isIntegerType() && b->isIntegerType());
  };
  return llvm::equal(custom->parameters(), types, is_alike) &&
                 has_fitting_result(*custom, function.getReturnType(), flavour)
             ? custom
             : nullptr;
}

}  // namespace

SmallVector<QualType> expected_types(const FunctionDecl& function, Flavour flavour) {
  const ASTContext& context = function.getASTContext();
  SmallVector<QualType> types = parameter_types(function);
  if (types.size() > function.getNumParams()) types.front() = context.getPointerType(types.front()->getPointeeType());
  const bool is_constructor = isa<CXXConstructorDecl>(function);
  const SmallVector<QualType> primals(llvm::drop_begin(types, is_constructor ? 1 : 0));
  const QualType result = function.getReturnType();
  if (is_constructor && flavour == pullback) {
    std::rotate(types.begin(), types.begin() + 1, types.end());
  } else if (is_constructor) {
    types.front() = tag_of(*cast<CXXConstructorDecl>(function).getParent());
  } else if (flavour == pullback && !result->isVoidType() && !is_pointer_or_reference(result)) {
    types.push_back(result.getUnqualifiedType());
  }
  for (const QualType type : primals) {
    const QualType own = without_const(type.getNonReferenceType(), context);
    if (flavour == pullback) {
      types.push_back(type->isPointerType() ? own : context.getPointerType(own));
    } else {
      types.push_back(type->isRValueReferenceType() ? context.getRValueReferenceType(own) : own);
    }
  }
  return types;
}

QualType state_of(const FunctionDecl& custom) {
  const QualType last = custom.param_empty() ? QualType() : custom.parameters().back()->getType().getNonReferenceType();
  const CXXRecordDecl* record = last.isNull() || last->isDependentType() ? nullptr : last->getAsCXXRecordDecl();
  return record && record->getName() == "pullback_state" ? tag_type(*record) : QualType();
}

FunctionDecl* choose_custom(ArrayRef<NamedDecl*> candidates, const FunctionDecl& function, Flavour flavour,
                            Sema& sema) {
  SmallVector<QualType> types = expected_types(function, flavour);
  if (FunctionDecl* custom = choose_taking(types, candidates, function, flavour, sema)) return custom;
  types.emplace_back();
  for (const NamedDecl* candidate : candidates) {
    types.back() = flavour == pushforward ? QualType() : state_of(*candidate->getAsFunction());
    if (FunctionDecl* custom =
            types.back().isNull() ? nullptr : choose_taking(types, candidates, function, flavour, sema))
      return custom;
  }
  return nullptr;
}

ArgumentSet borrowed_arguments(const FunctionDecl& function, const FunctionDecl& custom) {
  const FunctionDecl* pattern = custom.getTemplateInstantiationPattern();
  const FunctionDecl* definition = (pattern ? pattern : &custom)->getDefinition();
  const bool knows_uses = definition && llvm::none_of(definition->parameters(), [](const ParmVarDecl* parameter) {
                            return parameter->isParameterPack();
                          });
  ArgumentSet borrowed = 0;
  const SmallVector<QualType> types = parameter_types(function);
  for (const auto [index, type] :
       llvm::enumerate(ArrayRef(types).drop_front(isa<CXXConstructorDecl>(function) ? 1 : 0))) {
    const QualType object = type.getNonReferenceType();
    if ((!knows_uses || definition->getParamDecl(index)->isReferenced()) &&
        (object->isArrayType() || borrows_memory(object)))
      borrowed |= ArgumentSet{1} << index;
  }
  return borrowed;
}

}  // namespace ebb::compiler
