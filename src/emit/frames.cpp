#include "emit/frames.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "ir/operations.hpp"
#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

std::int64_t constant_at(const CallBase& call, unsigned index) {
  return cast<ConstantInt>(call.getArgOperand(index))->getSExtValue();
}

/// Recovers the number of frames from an allocation's size, which the tape computes as count * frame size.
Value* count_in(Value* bytes, const MDNode& frame) {
  const auto* total = dyn_cast<ConstantInt>(bytes);
  if (!total) return cast<BinaryOperator>(bytes)->getOperand(0);
  return ConstantInt::get(total->getType(),
                          total->getZExtValue() / mdconst::extract<ConstantInt>(frame.getOperand(0))->getZExtValue());
}

}  // namespace

std::size_t Frames::struct_for(const MDNode& frame) {
  const auto [entry, is_new] = struct_indices_.try_emplace(&frame, structs_.size());
  if (is_new) structs_.push_back({.name = prefix_ + "_frame" + std::to_string(structs_.size() + 1)});
  return entry->second;
}

std::size_t Frames::field_for(const MDNode& frame, std::int64_t slot, const Value& value) {
  const auto [entry, is_new] = field_indices_.try_emplace({&frame, slot}, fields_.size());
  if (!is_new) return entry->second;
  const Shape* owner = &structs_[struct_for(frame)];
  const std::string stem = stem_of(value);
  std::string name = stem;
  const auto is_taken = [&](const FrameField& other) { return other.frame == owner && other.name == name; };
  for (int number = 2; any_of(fields_, is_taken); ++number) name = stem + "_" + std::to_string(number);
  fields_.push_back({owner, name, value.getType()});
  return entry->second;
}

Value* Frames::make(const MDNode& frame, Value* count, IRBuilderBase& builder) {
  CallInst* made = emit(builder, Operation::make, builder.getPtrTy(), {builder.getInt64(struct_for(frame)), count},
                        "frame" + Twine(struct_for(frame) + 1) + ".var");
  made->addRetAttr(Attribute::NonNull);
  return made;
}

void Frames::gather(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function)))
    if (const MDNode* frame = instruction.getMetadata(frame_metadata)) {
      instruction.setMetadata(frame_metadata, nullptr);
      rewrite(cast<CallInst>(instruction), *frame);
    }
}

void Frames::rewrite(CallInst& call, const MDNode& frame) {
  IRBuilder<> builder(&call);
  if (const Operation operation = operation_of(call); operation != Operation::none) {
    const Value& value = operation == Operation::write_slot ? *call.getArgOperand(slot_value) : call;
    call.setArgOperand(slot_field, builder.getInt64(field_for(frame, constant_at(call, slot_field), value)));
    for (unsigned unused = slot_field + 1; unused < slot_index; ++unused)
      call.setArgOperand(unused, builder.getInt64(0));
    return;
  }
  const StringRef support = library_.support_name(*call.getCalledFunction());
  Value* result = nullptr;
  if (support.ends_with("_record")) {  // A loop of unknown length keeps a list, headed by the cursor's `next`.
    Value* head = builder.CreateConstGEP1_32(builder.getPtrTy(), call.getArgOperand(1), 1);
    Value* last = builder.CreateLoad(builder.getPtrTy(), head, "previous.");
    result = support == "next_record" ? make(frame, builder.getInt64(1), builder) : last;
    constexpr std::int64_t link_slot = INT32_MAX;
    Value* zero = builder.getInt64(0);
    SmallVector<Value*> link{result, builder.getInt64(field_for(frame, link_slot, *last)), zero, zero, zero};
    if (result != last) link.push_back(last);
    Value* access = result == last ? emit(builder, Operation::read_slot, builder.getPtrTy(), link, "frame.")
                                   : emit(builder, Operation::write_slot, builder.getVoidTy(), link);
    builder.CreateStore(result == last ? access : result, head);
  } else {
    result = make(frame, count_in(call.getArgOperand(1), frame), builder);
  }
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

bool Frames::prune(ArrayRef<Function*> functions) {
  std::vector<SmallVector<CallInst*>> reads(fields_.size());
  std::vector<SmallVector<CallInst*>> writes(fields_.size());
  SmallVector<Instruction*> dead;
  for (Function* function : functions)
    for (Instruction& instruction : instructions(function)) {
      const Operation operation = operation_of(instruction);
      if (is_contained({Operation::read_slot, Operation::make}, operation) && instruction.use_empty()) {
        dead.push_back(&instruction);
      } else if (operation == Operation::read_slot || operation == Operation::write_slot) {
        auto& access = cast<CallInst>(instruction);
        (operation == Operation::read_slot ? reads : writes)[constant_at(access, slot_field)].push_back(&access);
      }
    }
  for (auto [field, its_reads, its_writes] : zip_equal(fields_, reads, writes)) {
    Value* first = its_writes.empty() ? nullptr : its_writes.front()->getArgOperand(slot_value);
    const bool is_constant = isa_and_nonnull<Constant>(first) && all_of(its_writes, [&](const CallInst* write) {
                               return write->getArgOperand(slot_value) == first;
                             });
    field.is_read = !its_reads.empty() && !is_constant;
    if (field.is_read) continue;
    for (CallInst* read : its_reads) read->replaceAllUsesWith(first);
    append_range(dead, its_reads);
    append_range(dead, its_writes);
  }
  for (Instruction* instruction : dead) instruction->eraseFromParent();
  return !dead.empty();
}

const FrameField& Frames::field_of(const CallBase& access) const {
  assert((operation_of(access) == Operation::read_slot || operation_of(access) == Operation::write_slot) &&
         "only a slot has a field");
  return fields_[constant_at(access, slot_field)];
}

const Shape* Frames::made_by(const Value& value) const {
  return operation_of(value) == Operation::make ? &structs_[constant_at(cast<CallBase>(value), 0)] : nullptr;
}

}  // namespace ebb::compiler
