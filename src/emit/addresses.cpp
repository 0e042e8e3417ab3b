#include "emit/addresses.hpp"

#include <llvm/IR/GetElementPtrTypeIterator.h>

#include <cassert>

#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Divides `bytes` by the entry size. It returns the quotient as an index, and leaves the remainder in `bytes`.
Displacement take_entries(Displacement& bytes, std::int64_t size, bool only_subscripts) {
  assert(size > 0 && "an empty type cannot be indexed");
  Displacement index{divideFloorSigned(bytes.offset, size)};
  bytes.offset -= index.offset * size;
  erase_if(bytes.terms, [&](const Term& term) {
    if (term.scale % size != 0 || (only_subscripts && !term.is_subscript)) return false;
    index.terms.push_back({term.index, term.scale / size, false});
    return true;
  });
  return index;
}

void add_term(Displacement& bytes, const Value* index, std::int64_t scale, bool is_subscript) {
  if (const auto* constant = dyn_cast<ConstantInt>(index)) {
    bytes.offset += constant->getSExtValue() * scale;
  } else if (scale != 0) {
    bytes.terms.push_back({index, scale, is_subscript});
  }
}

}  // namespace

bool is_folded_address(const Value& value) {
  return isa<GEPOperator>(value) &&
         (isa<Constant>(value) || (!is_variable(value) && none_of(value.users(), IsaPred<PHINode>)));
}

Location locate(const Value& address, const DataLayout& layout, bool is_being_defined) {
  if (!is_being_defined && !is_folded_address(address)) return {&address};
  const auto& step = cast<GEPOperator>(address);
  Location location = locate(*step.getPointerOperand(), layout);
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    if (StructType* record = index.getStructTypeOrNull()) {
      location.bytes.offset += static_cast<std::int64_t>(
          layout.getStructLayout(record)->getElementOffset(cast<ConstantInt>(index.getOperand())->getZExtValue()));
    } else {
      add_term(location.bytes, index.getOperand(), static_cast<std::int64_t>(index.getSequentialElementStride(layout)),
               index != gep_type_begin(step));
    }
  }
  return location;
}

std::optional<Path> find_path(Qualified pointee, Displacement bytes, function_ref<bool(const Shape&)> wanted) {
  if (pointee.shape->size == 0) return std::nullopt;
  Path path{{{"", take_entries(bytes, pointee.shape->size, false)}}, pointee};
  for (;;) {
    const Shape& shape = *path.type.shape;
    path.rest = bytes.offset;
    if (bytes.terms.empty() && (bytes.offset == 0 || shape.form == Shape::Form::vector) && wanted(shape)) return path;
    const auto member = find_if(shape.members, [&](const Shape::Member& each) {
      return each.offset <= bytes.offset && bytes.offset < each.offset + each.type.shape->size;
    });
    Qualified part = shape.element;
    if (shape.form == Shape::Form::array && part.shape->size > 0) {
      path.steps.push_back({"", take_entries(bytes, part.shape->size, true)});
    } else if (member != shape.members.end()) {
      path.steps.push_back({member->name});
      bytes.offset -= member->offset;
      part = member->type;
    } else {
      return std::nullopt;
    }
    path.type = {part.shape, part.is_const || path.type.is_const};
  }
}

std::optional<Path> find_scalar(Qualified pointee, const Displacement& bytes, const Type& type) {
  const std::optional<Path> path = find_path(pointee, bytes, [&](const Shape& shape) {
    return shape.scalar == &type || (shape.form == Shape::Form::vector && type.isPointerTy());
  });
  return path && path->rest <= static_cast<std::int64_t>(sizeof(void*)) ? path : std::nullopt;
}

}  // namespace ebb::compiler
