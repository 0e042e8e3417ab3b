#include "frontend/speller.hpp"

#include <clang/AST/RecordLayout.h>
#include <clang/CodeGen/CodeGenABITypes.h>

#include "frontend/marks.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

using Form = Shape::Form;

bool is_visible(const NamedDecl& declaration) {
  const auto* owner = dyn_cast<CXXRecordDecl>(declaration.getDeclContext());
  if (owner) return declaration.getAccess() == AS_public && is_visible(*owner);
  return !declaration.getParentFunctionOrMethod();
}

bool has_name(QualType type) {
  if (!type->getPointeeType().isNull()) return has_name(type->getPointeeType());
  const TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
  if (!tag) return true;
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag);
  if (!instance) return tag->hasNameForLinkage() && is_visible(*tag);
  return is_visible(*instance->getSpecializedTemplate()) &&
         llvm::all_of(instance->getTemplateArgs().asArray(), [](const TemplateArgument& argument) {
           return argument.getKind() != TemplateArgument::Type || has_name(argument.getAsType());
         });
}

class Speller {
 public:
  Speller(ASTContext& context, CodeGenerator& generator)
      : context_(context), generator_(generator), policy_(context.getPrintingPolicy()) {
    policy_.SuppressUnwrittenScope = true;
    policy_.SuppressTagKeyword = true;
  }

  void add_class(const CXXRecordDecl& record) {
    const QualType type = tag_type(record);
    spellings.classes[in_memory(type)] = of(type).shape;
  }

  void add_global(const llvm::GlobalVariable& global) {
    const auto* variable = dyn_cast_or_null<VarDecl>(generator_.GetDeclForMangledName(global.getName()));
    if (!variable || !is_visible(*variable) || variable->getType()->isReferenceType() || !variable->getIdentifier())
      return;
    SpelledGlobal& spelled = spellings.globals[&global] = {"::", of(variable->getType())};
    llvm::raw_string_ostream name(spelled.name);
    variable->getNameForDiagnostic(name, policy_, true);
  }

  /// The thunk is a member of Thunk<Site, mode, F, R, Parameters...>.
  void add_request(const Request& request) {
    const auto& thunk = cast<CXXMethodDecl>(*generator_.GetDeclForMangledName(request.thunk->getName()));
    const TemplateArgumentList& key = cast<ClassTemplateSpecializationDecl>(thunk.getParent())->getTemplateArgs();
    const QualType result = key[3].getAsType().getNonReferenceType();
    const CXXRecordDecl* functor = key[2].getAsType()->getAsCXXRecordDecl();
    SpelledRequest spelled{.callable = parameter(context_.getLValueReferenceType(key[2].getAsType()))};
    spelled.result = result->isVoidType() ? nullptr : of(result).shape;
    spelled.is_part_of_another = functor && StringRef(functor->getQualifiedNameAsString()).starts_with("ebb::detail::");
    for (const TemplateArgument& argument : key[4].pack_elements()) {
      spelled.parameters.push_back(parameter(argument.getAsType()));
      spelled.companions.push_back(parameter(companion_of(argument.getAsType(), request.mode)));
    }
    spellings.requests[request.thunk] = std::move(spelled);
  }

  Spellings spellings;

 private:
  llvm::Type* in_memory(QualType type) { return CodeGen::convertTypeForMemory(generator_.CGM(), type); }

  /// Computes the type that ebb::Adjoint gives, including the user's specialisations.
  QualType adjoint_of(QualType type) {
    type = type.getUnqualifiedType();
    if (type->isPointerType()) return context_.getPointerType(adjoint_of(type->getPointeeType()));
    auto* table = find_detail(context_, "Unresolved")
                      ->getDeclContext()
                      ->getParent()
                      ->lookup(&context_.Idents.get("Adjoint"))
                      .find_first<ClassTemplateDecl>();
    void* place = nullptr;
    const auto* row = table->findSpecialization(TemplateArgument(type), place);
    const auto* chosen = row ? row->lookup(&context_.Idents.get("type")).find_first<TypedefNameDecl>() : nullptr;
    return chosen ? chosen->getUnderlyingType().getCanonicalType() : type;
  }

  /// Computes the type of a parameter's tangent or adjoint. It must agree with detail::TangentOf and detail::AdjointOf.
  QualType companion_of(QualType type, Mode mode) {
    if (type->isPointerType()) return mode == Mode::forward ? type : adjoint_of(type);
    const QualType object = type.getNonReferenceType();
    if (mode != Mode::forward) return context_.getPointerType(adjoint_of(object));
    const bool is_written = type->isReferenceType() && !object.isConstQualified();
    return context_.getPointerType(is_written ? object : adjoint_of(object).withConst());
  }

  Declarator declarator(QualType type) {
    if (!has_name(type)) return {};
    std::string text;
    llvm::raw_string_ostream stream(text);
    type.print(stream, policy_, "\n");
    for (const auto& [clangs, ours] : {std::pair(" *", "*"), std::pair(" &", "&")})
      for (std::size_t at = 0; (at = text.find(clangs)) != std::string::npos;) text.replace(at, 2, ours);
    const auto [before, after] = StringRef(text).split('\n');
    return {before.rtrim().str(), after.str()};
  }

  SpelledParameter parameter(QualType type) {
    const Qualified object = of(type.getNonReferenceType());
    return {declarator(type), object, type->isReferenceType() || !object.shape->scalar};
  }

  Qualified of(QualType written) {
    Qualifiers qualifiers;
    const QualType type = context_.getUnqualifiedArrayType(written.getCanonicalType(), qualifiers).getCanonicalType();
    if (const Shape* known = known_.lookup(type.getTypePtr())) return {known, qualifiers.hasConst()};
    Shape& shape = spellings.shapes.emplace_back();
    known_[type.getTypePtr()] = &shape;
    if (const Declarator text = declarator(type); text.after.empty()) shape.name = text.before;
    shape.is_matrix = StringRef(shape.name).starts_with("Eigen::");
    if (!type->isIncompleteType() && !type->isFunctionType()) fill(shape, type);
    return {&shape, qualifiers.hasConst()};
  }

  void fill(Shape& shape, QualType type) {
    shape.size = context_.getTypeSizeInChars(type).getQuantity();
    shape.is_trivial = type.isTrivialType(context_);
    if (const ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
      shape.form = Form::array;
      shape.element = of(array->getElementType());
    } else if (const CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
      fill(shape, *record->getDefinition());
    } else if (type->isPointerType()) {
      shape.form = Form::pointer;
      shape.element = of(type->getPointeeType());
    } else if (type->isRealFloatingType()) {
      shape.form = Form::number;
    } else if (type->isEnumeralType()) {
      shape.form = Form::enumeration;
    } else if (type->isIntegerType()) {
      shape.form = type->isSignedIntegerType() ? Form::signed_integer : Form::unsigned_integer;
    }
    if (shape.form < Form::record) shape.scalar = in_memory(type);
  }

  void fill(Shape& shape, const CXXRecordDecl& record) {
    const auto* instance = record.isInStdNamespace() ? dyn_cast<ClassTemplateSpecializationDecl>(&record) : nullptr;
    if (!instance || !llvm::is_contained({"array", "vector"}, record.getName())) return add_members(shape, record, 0);
    const QualType element = instance->getTemplateArgs()[0].getAsType();
    const bool is_vector = record.getName() == "vector";
    constexpr std::int64_t three_pointers = 3 * sizeof(void*);
    if (is_vector && (element->isBooleanType() || shape.size != three_pointers)) return;
    shape.form = is_vector ? Form::vector : Form::array;
    shape.element = of(element);
  }

  void add_members(Shape& shape, const CXXRecordDecl& record, std::int64_t start) {
    if (record.isUnion() || record.isLambda()) return;
    const ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
    for (const FieldDecl* field : record.fields())
      if (field->getAccess() == AS_public && field->getIdentifier() && !field->getName().starts_with("_") &&
          !field->isBitField() && !field->getType()->isReferenceType())
        shape.members.push_back(
            {field->getName().str(),
             start +
                 context_.toCharUnitsFromBits(static_cast<std::int64_t>(context_.getFieldOffset(field))).getQuantity(),
             of(field->getType())});
    for (const CXXBaseSpecifier& base : record.bases()) {
      const CXXRecordDecl* inherited = base.getType()->getAsCXXRecordDecl();
      const std::size_t own = shape.members.size();
      if (base.isVirtual() || base.getAccessSpecifier() != AS_public) continue;
      add_members(shape, *inherited, start + layout.getBaseClassOffset(inherited).getQuantity());
      for (Shape::Member& member : llvm::drop_begin(shape.members, own))
        if (record.getNumBases() > 1 || !record.lookup(&context_.Idents.get(member.name)).empty())
          member.name.insert(0, inherited->getNameAsString() + "::");
    }
  }

  ASTContext& context_;
  CodeGenerator& generator_;
  PrintingPolicy policy_;
  llvm::DenseMap<const Type*, const Shape*> known_;
};

}  // namespace

Spellings spell(ASTContext& context, CodeGenerator& generator, const Resolver& resolver, const Program& program) {
  Speller speller(context, generator);
  for (const CXXRecordDecl* record : resolver.users_classes()) speller.add_class(*record);
  for (const llvm::GlobalVariable& global : generator.GetModule()->globals()) speller.add_global(global);
  for (const Request& request : program.requests) speller.add_request(request);
  return std::move(speller.spellings);
}

}  // namespace ebb::compiler
