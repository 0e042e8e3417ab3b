// Bounds an index by the array member that it starts in.
//
//   struct { double values[2]; int order[2]; } s;
//   %p = getelementptr i32, ptr %s.order, i64 %i        bytes 16 or 20 of s, and so no part of a double
//
// Once an array has decayed to a pointer, the IR no longer shows its length, but the type of its object does.
// Neighbouring members of one scalar type count as one array, since programs do write `(&v.x)[i]` and `m[0][k]`.
#pragma once

#include <llvm/IR/Operator.h>

#include "analysis/memory.hpp"

namespace ebb::compiler {

/// Returns the struct of which an allocation holds one or more, if its size shows that. Otherwise it returns null.
llvm::StructType* allocated_struct(const llvm::Instruction& site);

/// Returns the offsets that a getelementptr may reach from the offsets `base` of an object.
Offsets indexed_offsets(const Object& object, const Offsets& base, const llvm::GEPOperator& address,
                        const llvm::DataLayout& layout);

/// Returns the offsets that a copy of numbers of one kind can fill. They are `start + offsets`, cut to the member array
/// in which the copy starts, if there is one.
Offsets within_member(const Object& object, const Offsets& start, const Offsets& offsets, Kind kind);

/// Returns the places of `address` at which `size` bytes fit. A vector or a copy that starts at an unknown index of a
/// member array of numbers also ends in that array. An access at an unknown byte of untyped memory is aligned.
Targets fitting(const Targets& address, std::int64_t size, std::int64_t alignment, const Memory& memory);

/// Whether a record at these offsets is a member of a larger object, with no such record on either side. A pointer to
/// the record then points to no array.
bool is_lone_member(const Object& object, const Offsets& offsets, const Layout& record);

/// Calls `use` with the offsets and the type of each number, integer and pointer in a type.
void for_each_scalar(llvm::Type* type, const llvm::DataLayout& layout, const Offsets& at,
                     llvm::function_ref<void(const Offsets&, llvm::Type*)> use);

}  // namespace ebb::compiler
