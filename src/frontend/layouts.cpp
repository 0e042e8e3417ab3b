#include "frontend/layouts.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/SetVector.h>

using namespace clang;

namespace ebb::compiler {
namespace {

/// An array of classes is listed element by element up to this length.
constexpr std::int64_t longest_listed_array = 16;

bool is_standard(const RecordDecl& record, ArrayRef<StringRef> names) {
  return record.getIdentifier() && llvm::is_contained(names, record.getName()) &&
         StringRef(record.getQualifiedNameAsString()).starts_with("std::");
}

/// Strings, streams and Kokkos's reference counts, whose pointers never lead to a number.
bool is_text(const RecordDecl& record) {
  const bool has_characters =
      !record.lookup(&record.getASTContext().Idents.get("traits_type")).empty() && record.isInStdNamespace();
  const bool is_kokkos_handle = record.getIdentifier() && record.getName() == "SharedAllocationTracker" &&
                                StringRef(record.getQualifiedNameAsString()).starts_with("Kokkos::");
  return has_characters || is_kokkos_handle || is_standard(record, {"ios_base", "locale"}) ||
         (record.getIdentifier() && record.getName() == "_IO_FILE");
}

bool reaches(const Layout& layout, llvm::function_ref<bool(const Layout&)> matches) {
  llvm::SmallSetVector<const Layout*, 8> reached;
  reached.insert(&layout);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (matches(*reached[next])) return true;
    for (const Layout::Member& member : reached[next]->members)
      if (member.pointee) reached.insert(member.pointee);
  }
  return false;
}

}  // namespace

Layouts::Layouts(const ASTContext& context, Program& program) : context_(context), program_(program) {
  program.unknown_layout = &program.layouts.emplace_back(Layout{.is_open = true});
  passive_ = &program.layouts.emplace_back(Layout{.size = 1, .has_integers = true});
}

const Layout* Layouts::of(QualType type) {
  const QualType element = context_.getBaseElementType(type.getCanonicalType());
  const CXXRecordDecl* record = element->isIncompleteType() ? nullptr : element->getAsCXXRecordDecl();
  if (element->isFunctionType() || (record && is_text(*record))) return passive_;
  const bool is_bytes = element->isStdByteType() || element->isSpecificBuiltinType(BuiltinType::UChar);
  // An empty class with no call operator may be the base through which a derived one is reached.
  if (element->isIncompleteType() || is_bytes ||
      (record && (record->isInvalidDecl() || (record->isEmpty() && !record->isLambda()))))
    return program_.unknown_layout;
  if (const Layout* known = known_.lookup(element.getTypePtr())) return known;
  Layout& layout = program_.layouts.emplace_back();
  known_[element.getTypePtr()] = &layout;
  layout.size = context_.getTypeSizeInChars(element).getQuantity();
  layout.is_open = record && record->isPolymorphic() && !record->isEffectivelyFinal();
  layout.has_destructor = record && !record->hasTrivialDestructor();
  unfinished_.insert(&layout);
  add(element, Offsets(), layout);
  unfinished_.erase(&layout);
  return &layout;
}

void Layouts::add(QualType type, const Offsets& at, Layout& layout) {
  type = type.getCanonicalType().getAtomicUnqualifiedType();
  const auto add_elements = [&](QualType element, std::int64_t count) {
    const std::int64_t stride = context_.getTypeSizeInChars(element).getQuantity();
    if (element->isScalarType() || count > longest_listed_array)
      return add(element, at + Offsets::range(0, (count - 1) * stride, stride), layout);
    for (std::int64_t index = 0; index < count; ++index) add(element, at + Offsets::at(index * stride), layout);
  };
  if (const ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    if (!array->isZeroSize()) add_elements(array->getElementType(), static_cast<std::int64_t>(array->getZExtSize()));
  } else if (const auto* complex = type->getAs<ComplexType>()) {
    add_elements(complex->getElementType(), 2);
  } else if (const auto* vector = type->getAs<VectorType>()) {
    add_elements(vector->getElementType(), vector->getNumElements());
  } else if (type->isIncompleteArrayType()) {
    layout.is_open = true;
  } else if (const RecordDecl* record = type->getAsRecordDecl()) {
    add_record(*record, at, layout, true);
  } else if (type->isPointerType() || type->isReferenceType()) {
    layout.members.push_back(
        {at, Kind::pointer, of(type->getPointeeType()), type->getPointeeType().isConstQualified()});
  } else if (type == context_.FloatTy || type == context_.DoubleTy || type == context_.LongDoubleTy) {
    const Kind wide = type == context_.DoubleTy ? Kind::double_precision : Kind::extended_precision;
    layout.members.push_back({at, type == context_.FloatTy ? Kind::single_precision : wide, nullptr});
  } else {
    layout.has_integers = true;
  }
}

void Layouts::add_unknown(std::int64_t bytes, const Offsets& at, Layout& layout) {
  layout.has_union = layout.has_integers = true;
  for (const Kind kind : {Kind::single_precision, Kind::double_precision, Kind::pointer})
    if (const std::int64_t size = size_of(kind); bytes >= size)
      layout.members.push_back(
          {at + Offsets::range(0, ((bytes / size) - 1) * size, size), kind, program_.unknown_layout});
}

void Layouts::add_record(const RecordDecl& record, const Offsets& at, Layout& layout, bool is_whole) {
  const ASTRecordLayout& places = context_.getASTRecordLayout(&record);
  const bool has_nodes = is_standard(record, {"deque", "list", "forward_list", "_Rb_tree", "_Hashtable"});
  layout.has_union |= record.isUnion();
  if (is_text(record) || has_nodes) {
    const bool is_active = has_nodes && holds_numbers(record);
    layout.has_nodes |= is_active;
    layout.has_integers = true;
    const std::int64_t size = size_of(Kind::pointer);
    if (const std::int64_t count = places.getDataSize().getQuantity() / size; count > 0)
      layout.members.push_back({at + Offsets::range(0, (count - 1) * size, size), Kind::pointer,
                                is_active ? program_.unknown_layout : passive_});
    return;
  }
  if (const auto* type = dyn_cast<CXXRecordDecl>(&record)) {
    if (places.hasOwnVFPtr()) layout.members.push_back({at, Kind::pointer, passive_});
    for (const CXXBaseSpecifier& specifier : type->bases())
      if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); !specifier.isVirtual())
        add_record(*base, at + Offsets::at(places.getBaseClassOffset(base).getQuantity()), layout, false);
    for (const CXXBaseSpecifier& specifier : type->vbases())
      if (const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl(); is_whole)
        add_record(*base, at + Offsets::at(places.getVBaseClassOffset(base).getQuantity()), layout, false);
  }
  const std::size_t earlier = layout.members.size();
  for (const FieldDecl* field : record.fields()) {
    const Offsets place =
        at + Offsets::at(
                 context_.toCharUnitsFromBits(static_cast<std::int64_t>(places.getFieldOffset(field->getFieldIndex())))
                     .getQuantity());
    const QualType element = context_.getBaseElementType(field->getType());
    const bool is_buffer = field->getType()->isConstantArrayType() &&
                           (element->isCharType() || element->isStdByteType()) &&
                           (record.isUnion() || field->hasAttr<AlignedAttr>());
    const auto is_active = [&](const Layout::Member& member) { return member.pointee != passive_; };
    // libstdc++ puts the tag after the storage.
    if (is_standard(record, {"_Optional_payload_base", "_Variant_storage"}) && field->getType()->isIntegerType() &&
        llvm::any_of(llvm::drop_begin(layout.members, earlier), is_active))
      layout.tags.push_back(place);
    if (is_buffer) {
      add_unknown(context_.getTypeSizeInChars(field->getType()).getQuantity(), place, layout);
    } else {
      add(field->getType(), place, layout);
    }
  }
}

/// The first two template arguments of each node-based container include its value type.
bool Layouts::holds_numbers(const RecordDecl& container) {
  const auto arguments = cast<ClassTemplateSpecializationDecl>(container).getTemplateArgs().asArray().take_front(2);
  return llvm::any_of(arguments, [&](const TemplateArgument& argument) {
    const CXXRecordDecl* record = argument.getAsType()->getAsCXXRecordDecl();
    return !(record && record->hasDefinition() && record->isEmpty()) && reaches_numbers(*of(argument.getAsType()));
  });
}

bool Layouts::reaches_numbers(const Layout& layout) const {
  return reaches(layout, [&](const Layout& part) {
    return part.is_open || unfinished_.contains(&part) ||
           llvm::any_of(part.members, [](const Layout::Member& member) { return is_number(member.kind); });
  });
}

void Layouts::finish() {
  for (Layout& layout : program_.layouts) {
    layout.reaches_numbers = reaches_numbers(layout);
    layout.is_regular =
        !reaches(layout, [](const Layout& part) { return part.is_open || part.has_union || part.has_nodes; });
  }
}

}  // namespace ebb::compiler
