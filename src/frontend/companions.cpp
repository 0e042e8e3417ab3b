#include "frontend/companions.hpp"

#include <llvm/ADT/StringExtras.h>

using namespace clang;

namespace ebb::compiler {
namespace {

std::optional<std::string> spelling_of(QualType type, const ASTContext& context, bool allows_handles) {
  type = type.getCanonicalType();
  const auto around = [&](StringRef before, QualType inner, const Twine& after) -> std::optional<std::string> {
    const auto text = spelling_of(inner, context, allows_handles);
    return text ? std::optional((before + *text + after).str()) : std::nullopt;
  };
  if (const ConstantArrayType* array = context.getAsConstantArrayType(type))
    return around("std::enable_if_t<true, ", array->getElementType(), "[" + Twine(array->getZExtSize()) + "]>");
  if (type.isConstQualified()) return around("", type.getUnqualifiedType(), " const");
  if (const auto* listed = dyn_cast_or_null<EnumDecl>(type->getAsTagDecl()))
    return around("", listed->getIntegerType(), "");
  if (type->isBooleanType()) return "bool";
  if (type->isBuiltinType()) return type.getUnqualifiedType().getAsString();
  if (!type->isPointerType()) return std::nullopt;
  const RecordDecl* handle = type->getPointeeType()->getAsRecordDecl();
  if (handle && handle->getIdentifier() && allows_handles) return ("struct " + handle->getName() + "*").str();
  return around("", type->getPointeeType(), "*");
}

}  // namespace

std::optional<std::string> declare_in_cpp(const FunctionDecl& function, bool allows_handles) {
  const FunctionDecl& latest = *function.getMostRecentDecl();
  const auto* prototype = latest.getType()->getAs<FunctionProtoType>();
  if (!prototype || prototype->isVariadic()) return std::nullopt;
  SmallVector<QualType> types{prototype->getReturnType()};
  llvm::append_range(types, prototype->param_types());
  std::vector<std::string> spellings;
  for (const QualType type : types) {
    const auto spelling = spelling_of(type.getUnqualifiedType(), function.getASTContext(), allows_handles);
    if (!spelling) return std::nullopt;
    spellings.push_back(*spelling);
  }
  return ("extern \"C\" " + spellings.front() + " " + function.getName() + "(" +
          llvm::join(llvm::drop_begin(spellings), ", ") + ");\n")
      .str();
}

std::optional<StoredFile::Companion> use_in_cpp(const FunctionDecl& function) {
  const std::string name = function.getNameAsString();
  const auto declaration = declare_in_cpp(function, true);
  if (!declaration) return std::nullopt;
  return StoredFile::Companion{name, *declaration + "inline auto* uses_" + name + " = &" + name + ";\n"};
}

}  // namespace ebb::compiler
