// Turns the tape's frames into structs. A *frame* holds what one call or one loop iteration stores for the reverse
// sweep, and each stored value has a *slot* in it.
//
//   %frame = allocate_arrays(%arena, %count * 12)            struct Step1 { double cos_x; int k; };
//   write_slot(%frame, 0, 0, %count, %i, %cos_x)       =>    frame = tape.make<Step1>(count);
//                                                            frame[i].cos_x = cos_x;
//
// Afterwards each slot's number is the index of its field, and each allocation is a call of `make`.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

struct FrameField {
  const Shape* frame;
  std::string name;
  llvm::Type* type;
  bool is_read = false;
};

class Frames {
 public:
  /// The structs' names start with `prefix`.
  Frames(const Library& library, std::string prefix) : library_(library), prefix_(std::move(prefix)) {}

  /// Rewrites the function's frames and slots, and records their structs and fields.
  void gather(llvm::Function& function);

  /// Drops the slots that nothing reads, and those that always hold one constant. Returns whether there were any.
  bool prune(llvm::ArrayRef<llvm::Function*> functions);

  /// Returns the field that a `read_slot` or `write_slot` accesses.
  [[nodiscard]] const FrameField& field_of(const llvm::CallBase& access) const;

  /// Returns the struct that a `make` operation allocates, or null for any other value.
  [[nodiscard]] const Shape* made_by(const llvm::Value& value) const;

  [[nodiscard]] bool has(const Shape& shape) const {
    return llvm::is_contained(llvm::make_pointer_range(structs_), &shape);
  }

  [[nodiscard]] const std::deque<Shape>& structs() const { return structs_; }
  [[nodiscard]] const std::deque<FrameField>& fields() const { return fields_; }

 private:
  std::size_t struct_for(const llvm::MDNode& frame);
  std::size_t field_for(const llvm::MDNode& frame, std::int64_t slot, const llvm::Value& value);
  llvm::Value* make(const llvm::MDNode& frame, llvm::Value* count, llvm::IRBuilderBase& builder);
  void rewrite(llvm::CallInst& call, const llvm::MDNode& frame);

  const Library& library_;
  std::string prefix_;
  std::deque<Shape> structs_;
  std::deque<FrameField> fields_;
  llvm::DenseMap<const llvm::MDNode*, std::size_t> struct_indices_;
  llvm::DenseMap<std::pair<const llvm::MDNode*, std::int64_t>, std::size_t> field_indices_;
};

/// The positions of the operands of `write_slot` and `read_slot` that still have a meaning after `Frames::gather`.
enum SlotOperand : std::uint8_t { slot_frame, slot_field, slot_index = 4, slot_value };

}  // namespace ebb::compiler
