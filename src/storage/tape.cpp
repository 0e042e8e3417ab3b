#include "storage/tape.hpp"

#include <llvm/IR/InlineAsm.h>

#include <cassert>
#include <map>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "storage/plan.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The fields of detail::Cursor.
enum CursorField : std::uint8_t { segment_begin, next_record, cursor_fields = 3 };

Value* cursor_field(AllocaInst* cursor, CursorField field, IRBuilderBase& builder) {
  return builder.CreateConstGEP2_32(cursor->getAllocatedType(), cursor, 0, field);
}

AllocaInst* create_cursor(Function& function) {
  return create_variable(function, ArrayType::get(PointerType::getUnqual(function.getContext()), cursor_fields),
                         "cursor");
}

/// Returns the number of entries in each of a loop's arrays. A long array is padded so that doubles fill whole cache
/// lines, which keeps the next array aligned too.
Value* array_length(Value* last, const Scope& scope, IRBuilderBase& builder) {
  if (!scope.is_final_on_host()) return builder.CreateAdd(last, builder.getInt64(1));
  constexpr std::uint64_t per_line = 8;
  constexpr std::uint64_t long_array = 64;
  Value* padded = builder.CreateSelect(builder.CreateICmpULT(last, builder.getInt64(long_array)), last,
                                       builder.CreateOr(last, per_line - 1));
  return builder.CreateAdd(padded, builder.getInt64(1));
}

/// Returns the loop in which each run of `loop` goes on in the segment that the run before it left. That is never one
/// of the scope's outermost loops, whose steps may be taped apart from each other.
const Loop& sharing_segments(const Loop& loop, const Scope& scope) {
  const Loop* around = &loop;
  while (scope.is_final_on_host() && around->getParentLoop() != scope.loop &&
         around->getParentLoop()->getParentLoop() != scope.loop)
    around = around->getParentLoop();
  return *around;
}

}  // namespace

Tape::Tape(const Scope& scope, const Library& library, std::pair<MDNode*, MDNode*> aliasing)
    : scope_(scope), library_(library), aliasing_(aliasing), keeps_registers_(scope.keeps_registers()) {
  frames_[scope.loop];
  for (const auto& entry : scope.loops) frames_[entry.first];

  // Wide values go first, so that every array is aligned.
  const SetVector<Value*> chosen = choose_stored(scope);
  std::multimap<std::uint64_t, Value*, std::greater<>> by_size;
  for (Value* value : chosen) by_size.emplace(scope.primal->getDataLayout().getTypeAllocSize(value->getType()), value);
  const auto stored = make_second_range(by_size);
  for (Value* value : stored) stored_[value] = add_entry(scope.level_of(*value), value->getType(), value->getName());
  for (const auto& [loop, reversed] : reverse(scope.loops)) add_loop_entries(*loop, reversed);

  IRBuilder<> constants(scope.primal->getContext());
  for (Frame& frame : make_second_range(frames_))
    if (scope.is_text)
      frame.label =
          MDNode::getDistinct(constants.getContext(), ConstantAsMetadata::get(constants.getInt64(frame.bytes)));

  if (!keeps_registers_) open_record();
  for (const auto& [loop, reversed] : scope.loops) open_frame(*loop, reversed);
  for (const auto& [loop, reversed] : scope.loops) close_frame(*loop, reversed);
  for (Value* value : stored) store(*value, *stored_[value]);
}

void Tape::open_record() {
  Frame& top = frames_.front().second;
  BasicBlock* first = scope_.loop ? scope_.loop->getHeader() : &scope_.primal->getEntryBlock();
  IRBuilder<> builder(first, first->getFirstInsertionPt());
  Value* base = ConstantPointerNull::get(builder.getPtrTy());
  if (top.bytes > 0)
    base = apart(top, builder.CreateCall(library_.support("allocate"),
                                         {scope_.primal_arena, builder.getInt64(top.bytes)}, "frame"));
  top.reverse = top.forward = {base, builder.getInt64(1), builder.getInt64(0)};
  if (!scope_.is_fused()) {
    top.reverse.base = scope_.propagate->getArg(0);
    return;
  }
  // The barrier keeps the optimiser from putting the values back into registers.
  builder.SetInsertPoint((scope_.loop ? scope_.loop->getLoopLatch() : scope_.flow.blocks().back())->getTerminator());
  builder.CreateCall(
      InlineAsm::get(FunctionType::get(builder.getVoidTy(), base->getType(), false), "", "r,~{memory}", true), base);
}

const Tape::Entry* Tape::add_entry(Loop* level, Type* type, const Twine& name) {
  Frame& frame = frames_[level];
  LLVMContext& context = type->getContext();
  if (level == scope_.loop && keeps_registers_)
    return &entries_.emplace_back(
        Entry{&frame, type, name.str(), 0, nullptr, create_variable(*scope_.primal, type, name)});
  if (scope_.is_on_device()) frame.bytes = alignTo(frame.bytes, scope_.primal->getDataLayout().getABITypeAlign(type));
  const auto number = static_cast<std::int64_t>(entries_.size());
  entries_.push_back({&frame, type, name.str(), frame.bytes,
                      ConstantInt::getSigned(Type::getInt64Ty(context), scope_.loop ? ~number : number), nullptr});
  frame.bytes += scope_.primal->getDataLayout().getTypeAllocSize(type);
  if (scope_.is_nested) frame.bytes = alignTo(frame.bytes, sizeof(double));
  return &entries_.back();
}

void Tape::add_loop_entries(Loop& loop, const ReversedLoop& reversed) {
  Frame& frame = frames_[&loop];
  IRBuilder<> types(loop.getHeader()->getContext());
  Loop* parent = loop.getParentLoop();
  if (frame.bytes > 0) frame.address = add_entry(parent, types.getPtrTy(), "frame");
  if (frame.bytes > 0 && reversed.has_records()) frame.end = add_entry(parent, types.getPtrTy(), "end");
  if (!reversed.last) frame.last = add_entry(parent, types.getInt64Ty(), "last");
  if (reversed.exits.size() > 1)
    frame.exit = add_entry(parent, isUInt<8>(reversed.exits.size()) ? types.getInt8Ty() : types.getInt32Ty(), "exit");
}

void Tape::open_frame(Loop& loop, const ReversedLoop& reversed) {
  Frame& frame = frames_[&loop];
  if (frame.bytes == 0) return;
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  Value* bytes = builder.getInt64(frame.bytes);
  if (!reversed.has_records()) {
    Value* count = array_length(reversed.last, scope_, builder);
    Value* base = apart(frame, builder.CreateCall(library_.support("allocate_arrays"),
                                                  {scope_.primal_arena, builder.CreateMul(count, bytes)}, "frame"));
    frame.forward = {base, count, reversed.counter};
    return write(*frame.address, base, builder);
  }
  AllocaInst* cursor = create_cursor(*scope_.primal);
  builder.SetInsertPoint(sharing_segments(loop, scope_).getLoopPreheader()->getTerminator());
  builder.CreateStore(Constant::getNullValue(cursor->getAllocatedType()), cursor);
  builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
  CallInst* record =
      builder.CreateCall(library_.support("next_record"), {scope_.primal_arena, cursor, bytes}, "record");
  record->setMetadata(frame_metadata, frame.label);
  frame.forward = {record, builder.getInt64(1), builder.getInt64(0), cursor};
}

void Tape::close_frame(Loop& loop, const ReversedLoop& reversed) {
  const Frame& frame = frames_[&loop];
  for (const auto [index, edge] : enumerate(reversed.exits)) {
    IRBuilder<> builder(edge.second, edge.second->getFirstInsertionPt());
    if (frame.exit) write(*frame.exit, ConstantInt::get(frame.exit->type, index), builder);
    if (frame.last) write(*frame.last, reversed.counter, builder);
    if (!frame.end) continue;
    write(*frame.address,
          builder.CreateLoad(builder.getPtrTy(), cursor_field(frame.forward.cursor, segment_begin, builder)), builder);
    write(*frame.end, builder.CreateLoad(builder.getPtrTy(), cursor_field(frame.forward.cursor, next_record, builder)),
          builder);
  }
}

void Tape::store(Value& value, const Entry& entry) {
  if (!entry.variable) in_memory_.push_back(&value);
  auto* instruction = dyn_cast<Instruction>(&value);
  BasicBlock::iterator place =
      instruction ? *instruction->getInsertionPointAfterDef() : scope_.primal->getEntryBlock().begin();
  // A parameter or a phi is defined before the record or variable that receives it, so the store must wait for that.
  for (Value* room : {entry.frame->forward.base, static_cast<Value*>(entry.variable)})
    if (auto* later = dyn_cast_or_null<Instruction>(room); later && isa<Argument, PHINode>(value) &&
                                                           later->getParent() == place->getParent() &&
                                                           !later->comesBefore(&*place))
      place = std::next(later->getIterator());
  IRBuilder<> builder(place->getParent(), place);
  write(entry, &value, builder);
}

/// Labels an access to the tape with its frame, and tells LLVM that it aliases no other memory.
CallInst* Tape::apart(const Frame& frame, CallInst* access) const {
  access->setMetadata(frame_metadata, frame.label);
  access->setMetadata(LLVMContext::MD_alias_scope, aliasing_.first);
  access->setMetadata(LLVMContext::MD_noalias, aliasing_.second);
  return access;
}

Value* Tape::field(const Entry& entry, const Position& at, IRBuilderBase& builder) {
  return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), entry.frame->bytes), at.base,
                           {at.index, builder.getInt64(entry.offset)});
}

void Tape::write(const Entry& entry, Value* value, IRBuilderBase& builder) {
  const Position& at = entry.frame->forward;
  if (entry.variable) {
    builder.CreateStore(value, entry.variable);
  } else if (scope_.is_nested) {
    builder.CreateAlignedStore(value, field(entry, at, builder), Align(1));
  } else {
    apart(*entry.frame, emit(builder, Operation::write_slot, builder.getVoidTy(),
                             {at.base, entry.identity, builder.getInt64(entry.offset), at.count, at.index, value}));
  }
}

Value* Tape::read(const Entry& entry, IRBuilderBase& builder) {
  if (entry.variable) return builder.CreateLoad(entry.type, entry.variable, entry.name);
  const Position& at = entry.frame->reverse;
  if (scope_.is_nested) return builder.CreateAlignedLoad(entry.type, field(entry, at, builder), Align(1), entry.name);
  return apart(*entry.frame,
               emit(builder, Operation::read_slot, entry.type,
                    {at.base, entry.identity, builder.getInt64(entry.offset), at.count, at.index}, entry.name));
}

Tape::LoopEnd Tape::enter(Loop& loop, BasicBlock& preheader) {
  assert(scope_.loops.contains(&loop) && "only a reversed loop has a frame");
  Frame& frame = frames_[&loop];
  frame.reverse_preheader = &preheader;
  IRBuilder<> builder(preheader.getTerminator());
  Value* last = frame.last ? read(*frame.last, builder)
                           : get(*scope_.loops.find(&loop)->second.last, loop.getParentLoop(), builder);
  if (frame.end) {
    frame.reverse = {nullptr, builder.getInt64(1), builder.getInt64(0), create_cursor(*scope_.propagate)};
    builder.CreateStore(read(*frame.address, builder), cursor_field(frame.reverse.cursor, segment_begin, builder));
    builder.CreateStore(read(*frame.end, builder), cursor_field(frame.reverse.cursor, next_record, builder));
  } else if (frame.address) {
    frame.reverse = {read(*frame.address, builder), array_length(last, scope_, builder)};
  }
  return {last, frame.exit ? read(*frame.exit, builder) : nullptr};
}

void Tape::begin_iteration(Loop& loop, Value* index, IRBuilderBase& builder) {
  assert(frames_.find(&loop)->second.reverse_preheader && "enter() must come first");
  Frame& frame = frames_[&loop];
  known_[{nullptr, scope_.loops.find(&loop)->second.counter}] = index;
  if (frame.end) {
    const bool is_time_loop = scope_.loops.find(&loop)->second.is_time_loop;
    CallInst* record =
        builder.CreateCall(library_.support(is_time_loop ? "previous_step" : "previous_record"),
                           {scope_.propagate_arena, frame.reverse.cursor, builder.getInt64(frame.bytes)}, "record");
    record->setMetadata(frame_metadata, frame.label);
    frame.reverse.base = record;
  } else {
    frame.reverse.index = index;
  }
}

Value* Tape::get(Value& value, Loop* level, IRBuilderBase& builder) {
  if (&value == scope_.primal_arena) return scope_.propagate_arena;
  if (scope_.has(value)) return lookup_or(known_, {nullptr, &value}, &value);
  // What does not change in a loop is fetched before its reverse starts.
  if (level != scope_.level_of(value)) {
    assert(level && "in closed form, a value is used only within the loop that computes it");
    IRBuilder<> before(frames_[level].reverse_preheader->getTerminator());
    return get(value, level->getParentLoop(), before);
  }
  const std::pair<const BasicBlock*, const Value*> key{builder.GetInsertBlock(), &value};
  if (Value* known = known_.lookup(key)) return known;
  const Entry* entry = stored_.lookup(&value);
  Value* result = entry ? read(*entry, builder) : recompute(cast<Instruction>(value), level, builder);
  return known_[key] = result;
}

Value* Tape::recompute(Instruction& instruction, Loop* level, IRBuilderBase& builder) {
  if (Value* formula = scope_.formulas.lookup(&instruction)) return get(*formula, level, builder);
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) scope_.reloads(*load);
  recomputed_.insert(&instruction);
  Instruction* copy = instruction.clone();
  for (Use& operand : copy->operands()) operand.set(get(*operand, level, builder));
  builder.Insert(copy, instruction.getName())->setDebugLoc(instruction.getDebugLoc());
  return copy;
}

}  // namespace ebb::compiler
