#include "frontend/layouts.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/SetVector.h>

#include "frontend/report.hpp"
#include "ir/layouts.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// An array of classes is listed element by element up to this length.
constexpr std::int64_t longest_listed_array = 16;

// These limit the number of fields, which grows exponentially when types nest several copies of other types.
constexpr std::int64_t most_listed_fields = 16384;
constexpr std::int64_t most_fields = 250000;

using FieldCounts = llvm::DenseMap<const RecordDecl*, std::int64_t>;

bool is_listed(std::int64_t length, std::int64_t fields_of_element) {
  return length <= longest_listed_array && length * fields_of_element <= most_listed_fields;
}

/// Returns how many entries the type's layout needs. A record's count stops just past `most_fields`.
std::int64_t count_fields(QualType type, const ASTContext& context, FieldCounts& known) {
  if (const ConstantArrayType* array = context.getAsConstantArrayType(type)) {
    const auto length = static_cast<std::int64_t>(array->getZExtSize());
    const std::int64_t each = count_fields(array->getElementType(), context, known);
    return !array->getElementType()->isScalarType() && is_listed(length, each) ? length * each : each;
  }
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record) return 1;
  if (const auto found = known.find(record); found != known.end()) return found->second;
  std::int64_t count = 0;
  for (const FieldDecl* field : record->fields()) count += count_fields(field->getType(), context, known);
  if (const auto* derived = dyn_cast<CXXRecordDecl>(record); derived && derived->hasDefinition())
    for (const CXXBaseSpecifier& base : derived->bases()) count += count_fields(base.getType(), context, known);
  return known[record] = std::min(count, most_fields + 1);
}

std::int64_t count_fields(QualType type, const ASTContext& context) {
  FieldCounts known;
  return count_fields(type, context, known);
}

bool is_standard(const RecordDecl& record, ArrayRef<StringRef> names) {
  return record.getIdentifier() && llvm::is_contained(names, record.getName()) &&
         StringRef(record.getQualifiedNameAsString()).starts_with("std::");
}

/// Recognises strings, streams and Kokkos's reference counts, whose pointers never lead to a floating-point number.
bool is_text(const RecordDecl& record) {
  const bool has_characters =
      record.isInStdNamespace() && !record.lookup(&record.getASTContext().Idents.get("traits_type")).empty();
  const bool is_kokkos_handle = record.getIdentifier() &&
                                llvm::is_contained({"SharedAllocationTracker", "HostSharedPtr"}, record.getName()) &&
                                StringRef(record.getQualifiedNameAsString()).starts_with("Kokkos::");
  return has_characters || is_kokkos_handle || is_standard(record, {"ios_base", "locale"}) ||
         (record.getIdentifier() && record.getName() == "_IO_FILE");
}

/// Recognises the union that carries a functor of Kokkos to a kernel. It always holds its one member.
bool is_kernel_argument(const RecordDecl& record) {
  return record.getQualifiedNameAsString() == "ebb::detail::kokkos::KernelArgument";
}

/// Recognises C's idiom for a header with data behind it: a last member that is an array of one element, or of none.
bool has_trailing_array(const RecordDecl& record) {
  const auto* type = dyn_cast<CXXRecordDecl>(&record);
  if ((type && !type->isCLike()) || record.isUnion() || std::distance(record.field_begin(), record.field_end()) < 2)
    return false;
  const FieldDecl* last = llvm::to_vector(record.fields()).back();
  const ConstantArrayType* array = record.getASTContext().getAsConstantArrayType(last->getType());
  return array && array->getZExtSize() <= 1;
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

Layouts::Layouts(const ASTContext& context, Program& program, bool reports_errors)
    : context_(context), program_(program), reports_errors_(reports_errors) {
  program.unknown_layout = &program.layouts.emplace_back(Layout{.is_open = true});
  passive_ = &program.layouts.emplace_back(Layout{.size = 1, .has_integers = true});
}

const Layout* Layouts::of(QualType type) {
  const QualType element = context_.getBaseElementType(type.getCanonicalType());
  const RecordDecl* record = element->isIncompleteType() ? nullptr : element->getAsRecordDecl();
  const auto* in_cpp = dyn_cast_or_null<CXXRecordDecl>(record);
  if (element->isFunctionType() || (record && is_text(*record))) return passive_;
  const bool is_bytes = element->isStdByteType() || element->isSpecificBuiltinType(BuiltinType::UChar);
  // An empty class other than a lambda may be the base through which a derived object is reached.
  if (element->isIncompleteType() || element->isSizelessType() || is_bytes || (record && record->isInvalidDecl()) ||
      (in_cpp && in_cpp->isEmpty() && !in_cpp->isLambda()))
    return program_.unknown_layout;
  if (const Layout* known = known_.lookup(element.getTypePtr())) return known;
  if (record && count_fields(element, context_) > most_fields) {
    if (reports_errors_)
      report_error(context_, record->getLocation(),
                   "'" + record->getNameAsString() +
                       "' is too large for Ebb: with its members' members, it has more than " +
                       std::to_string(most_fields) + " fields",
                   "make members of the same type into an array");
    return known_[element.getTypePtr()] = program_.unknown_layout;
  }
  Layout& layout = program_.layouts.emplace_back();
  known_[element.getTypePtr()] = &layout;
  if (record) layout.name = record->getName();
  layout.size = context_.getTypeSizeInChars(element).getQuantity();
  layout.is_open = in_cpp && in_cpp->isPolymorphic() && !in_cpp->isEffectivelyFinal();
  layout.is_record = record != nullptr;
  if (record && has_trailing_array(*record)) layout.is_open = true;
  if (element->isCharType()) layout.bytes.emplace_back();
  layout.has_destructor = in_cpp && !in_cpp->hasTrivialDestructor();
  unfinished_.insert(&layout);
  add(element, Offsets(), layout);
  unfinished_.erase(&layout);
  return &layout;
}

void Layouts::open(QualType type) {
  const Layout* opened = of(type);
  for (Layout& layout : program_.layouts)
    if (&layout == opened && layout.is_record) layout.is_open = layout.is_head = true;
}

void Layouts::add(QualType type, const Offsets& at, Layout& layout) {
  type = type.getCanonicalType().getAtomicUnqualifiedType();
  const auto add_elements = [&](QualType element, std::int64_t count) {
    const std::int64_t stride = context_.getTypeSizeInChars(element).getQuantity();
    if (element->isScalarType() || !is_listed(count, count_fields(element, context_)))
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
    if (const QualType element = context_.getBaseElementType(type); element->isRealFloatingType())
      add(element, at + Offsets::from(0, context_.getTypeSizeInChars(element).getQuantity()), layout);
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
  layout.has_union |= record.isUnion() && !is_text(record) && !is_kernel_argument(record);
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
    const bool has_characters =
        field->getType()->isConstantArrayType() && (element->isCharType() || element->isStdByteType());
    if (const std::int64_t count = has_characters ? context_.getTypeSizeInChars(field->getType()).getQuantity() : 0;
        !is_buffer && count >= size_of(Kind::double_precision))
      layout.bytes.push_back(place + Offsets::range(0, count - 1, 1));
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

void Layouts::finish() { summarise(program_.layouts); }

}  // namespace ebb::compiler
