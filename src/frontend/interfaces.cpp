#include "frontend/interfaces.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/CodeGenABITypes.h>

#include "frontend/callable.hpp"
#include "frontend/marks.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

using Writes = Interface::Writes;

bool is_address(QualType type) { return type->isPointerType() || type->isReferenceType(); }

/// Returns what can be written through a const object. A container passes its constness on to its elements. Any other
/// class with a pointer is treated as a handle, like a span, whose pointee stays writable.
Writes writes_through(QualType type, const ASTContext& context, llvm::SmallPtrSetImpl<const Type*>& entered) {
  type = context.getBaseElementType(type.getCanonicalType());
  if (is_address(type)) {
    const QualType pointee = context.getBaseElementType(type->getPointeeType());
    return pointee.isConstQualified() || pointee->isFunctionType() ? Writes::nothing : Writes::through_pointers;
  }
  const RecordDecl* record = type->isIncompleteType() ? nullptr : type->getAsRecordDecl();
  if (!record) return Writes::nothing;
  const auto* in_cpp = dyn_cast<CXXRecordDecl>(record);
  if (in_cpp && in_cpp->hasMutableFields()) return Writes::anything;
  Writes most = Writes::nothing;
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  const auto has = [&](StringRef name) { return instance->hasMemberName(&context.Idents.get(name)); };
  if (instance && !instance->hasTrivialDestructor() && (has("allocator_type") || has("resize"))) {
    for (const TemplateArgument& element : instance->getTemplateArgs().asArray())
      if (element.getKind() == TemplateArgument::Type && entered.insert(element.getAsType().getTypePtr()).second &&
          writes_through(element.getAsType(), context, entered) != Writes::nothing)
        most = Writes::through_pointers;
    return most;
  }
  if (in_cpp)
    for (const CXXBaseSpecifier& base : in_cpp->bases())
      most = std::max(most, writes_through(base.getType(), context, entered));
  for (const FieldDecl* field : record->fields())
    most = std::max(most, writes_through(field->getType(), context, entered));
  return most;
}

Writes writes_through(QualType type, const ASTContext& context) {
  llvm::SmallPtrSet<const Type*, 4> entered;
  return writes_through(type, context, entered);
}

/// A virtual function has one family for each original declaration that it overrides. The family is the symbol of that
/// declaration, which is the same in all files.
void add_roots(const CXXMethodDecl& method, CodeGenerator& generator, std::vector<std::string>& families) {
  const auto* destructor = dyn_cast<CXXDestructorDecl>(&method);
  if (method.size_overridden_methods() == 0)
    families.push_back(
        generator.GetMangledName(destructor ? GlobalDecl(destructor, Dtor_Deleting) : GlobalDecl(&method)).str());
  for (const CXXMethodDecl* overridden : method.overridden_methods()) add_roots(*overridden, generator, families);
}

/// Appends the IR types in which a parameter travels, and returns whether Ebb knows that way of passing.
bool arrange(const CodeGen::ABIArgInfo& passing, bool is_address, Interface::Parameter& parameter,
             SmallVectorImpl<llvm::Type*>& types, llvm::LLVMContext& context) {
  parameter.first_piece = types.size();
  if (passing.isIgnore()) {
    parameter.image = llvm::StructType::get(context);
    parameter.pieces = 0;
  } else if (passing.isIndirect() || is_address) {
    types.push_back(llvm::PointerType::getUnqual(context));
  } else if (passing.isDirect() || passing.isExtend()) {
    parameter.image = passing.getCoerceToType();
    parameter.image_offset = passing.getDirectOffset();
    const bool is_flattened = parameter.image->isStructTy() && passing.isDirect() && passing.getCanBeFlattened();
    llvm::append_range(types, is_flattened ? parameter.image->subtypes() : ArrayRef(parameter.image));
    parameter.pieces = types.size() - parameter.first_piece;
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool is_read_only(QualType parameter, const ASTContext& context) {
  if (!is_address(parameter)) return writes_through(parameter, context) == Writes::nothing;
  const QualType pointee = parameter->getPointeeType();
  return context.getBaseElementType(pointee).isConstQualified() && writes_through(pointee, context) == Writes::nothing;
}

Declared Declared::of(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return {function.getType()->getAs<FunctionProtoType>(),
          method && method->isImplicitObjectMemberFunction() ? method->getParent() : nullptr, &function};
}

Interface::Parameter Interfaces::describe_address(QualType type) {
  const QualType pointee = type->getPointeeType();
  const bool is_const = layouts_.context().getBaseElementType(pointee).isConstQualified();
  return {.layout = layouts_.of(pointee),
          .writes = is_const ? writes_through(pointee, layouts_.context()) : Writes::anything,
          .is_array = type->isPointerType() || pointee->isArrayType()};
}

Interface::Parameter Interfaces::describe_value(QualType type) {
  const ASTContext& context = layouts_.context();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return {.layout = (record && record->isEmpty()) || type->isIntegralOrEnumerationType() ? layouts_.passive()
                                                                                         : layouts_.of(type),
          .writes = record && !record->canPassInRegisters() ? Writes::anything : writes_through(type, context),
          .size = context.getTypeSizeInChars(type).getQuantity(),
          .alignment = context.getTypeAlignInChars(type).getQuantity()};
}

std::optional<Interface> Interfaces::describe(const Declared& declared, llvm::FunctionType* type) {
  const FunctionProtoType* prototype = declared.type;
  const auto is_unsized = [](QualType any) { return any->isIncompleteType() && !any->isVoidType(); };
  if (!prototype || prototype->isVariadic() || prototype->getNumParams() >= detail::most_arguments ||
      is_unsized(prototype->getReturnType()) || llvm::any_of(prototype->param_types(), is_unsized))
    return std::nullopt;
  const ASTContext& context = layouts_.context();
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(declared.function);
  const auto canonical = context.getCanonicalType(QualType(prototype, 0)).getAs<FunctionProtoType>();
  const CodeGen::CGFunctionInfo& abi =
      declared.owner ? CodeGen::arrangeCXXMethodType(generator_.CGM(), declared.owner, prototype, method)
                     : CodeGen::arrangeFreeFunctionType(generator_.CGM(), canonical);

  Interface interface{.has_result = !prototype->getReturnType()->isVoidType(), .type = type};
  SmallVector<QualType> types(prototype->param_types());
  std::vector<std::string> names = declared.function ? parameter_names(*declared.function) : std::vector<std::string>();
  names.resize(types.size());
  if (declared.owner) {
    const QualType object = tag_type(*declared.owner);
    types.insert(types.begin(), context.getLValueReferenceType(prototype->isConst() ? object.withConst() : object));
    names.insert(names.begin(), "this");
  }
  const bool is_kernel = declared.function && declared.function->hasAttr<CUDAGlobalAttr>();
  llvm::LLVMContext& llvm_context = type->getContext();
  SmallVector<llvm::Type*> pieces(abi.getReturnInfo().isIndirect() ? 1 : 0, llvm::PointerType::getUnqual(llvm_context));
  for (const auto [parameter_type, name, passed] : llvm::zip_equal(types, names, abi.arguments())) {
    Interface::Parameter& parameter = interface.parameters.emplace_back(
        is_address(parameter_type) ? describe_address(parameter_type) : describe_value(parameter_type));
    // A kernel works on its own copy of an argument, whatever the class's copy constructor.
    if (is_kernel && !is_address(parameter_type))
      parameter.writes = std::min(parameter.writes, Writes::through_pointers);
    parameter.name = name.empty() ? std::to_string(interface.parameters.size() - 1) : name;
    if (!arrange(passed.info, is_address(parameter_type), parameter, pieces, llvm_context)) return std::nullopt;
  }
  llvm::Type* returned = llvm::Type::getVoidTy(llvm_context);
  if (interface.has_result) {
    const QualType result = prototype->getReturnType();
    const QualType held = result->isReferenceType() ? context.getPointerType(result->getPointeeType()) : result;
    Interface::Parameter room = describe_value(held);
    room.name = "result";
    room.writes = Writes::anything;
    SmallVector<llvm::Type*> unused;
    if (!arrange(abi.getReturnInfo(), false, room, unused, llvm_context)) return std::nullopt;
    if (room.image && room.pieces > 0) returned = room.image;
    interface.parameters.push_back(std::move(room));
  }
  if (type != llvm::FunctionType::get(returned, pieces, false)) return std::nullopt;

  if (method && method->isVirtual()) add_roots(*method->getCanonicalDecl(), generator_, interface.families);
  if (!declared.function) return interface;
  const PresumedLoc place = context.getSourceManager().getPresumedLoc(declared.function->getLocation());
  if (place.isValid()) interface.place = {place.getFilename(), place.getLine(), place.getColumn()};
  interface.name = declared.function->isExternC() ? declared.function->getNameAsString()
                                                  : declared.function->getQualifiedNameAsString();
  interface.is_destructor = isa<CXXDestructorDecl>(declared.function);
  interface.is_constant = inherits_mark(*declared.function, "ebb::constant");
  interface.is_marked = {inherits_mark(*declared.function, "ebb::forward"),
                         inherits_mark(*declared.function, "ebb::reverse")};
  return interface;
}

llvm::Attribute Interfaces::add(Interface interface) {
  llvm::LLVMContext& context = interface.type->getContext();
  program_.interfaces.push_back(std::move(interface));
  return llvm::Attribute::get(context, interface_attribute, std::to_string(program_.interfaces.size() - 1));
}

std::string pointer_family(const Declared& declared, const llvm::FunctionType& type) {
  std::string family = declared.owner ? "member " : "";
  llvm::raw_string_ostream(family) << type;
  return family;
}

}  // namespace ebb::compiler
