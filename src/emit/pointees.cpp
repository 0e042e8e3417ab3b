#include "emit/pointees.hpp"

#include <llvm/IR/InstIterator.h>

#include "emit/addresses.hpp"
#include "emit/numbers.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns the C++ type in an access's alias tag, if that is a plain integer. The text must keep the exact type,
/// because GCC too assumes that two different integer types never alias.
StringRef tagged_integer(const Instruction& access) {
  const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
  const StringRef name = tag ? cast<MDString>(cast<MDNode>(tag->getOperand(1))->getOperand(0))->getString() : "";
  return is_contained({"short", "int", "long", "long long"}, name) ? name : "";
}

}  // namespace

Pointees::Pointees(const Unit& unit)
    : unit_(unit),
      layout_(unit.request.thunk->getDataLayout()),
      bytes_(scalar(*Type::getInt8Ty(unit.request.thunk->getContext()), "char")) {
  for (const Function* function : unit.functions)
    for (const Instruction& instruction : instructions(function)) join(instruction);
  // A pointer's type gives the types of the pointers that are loaded through it, so this runs to a fixed point.
  do {
    is_changed_ = false;
    for (const Function* function : unit.functions)
      for (const Instruction& instruction : instructions(function)) observe(instruction);
  } while (is_changed_);
}

const void* Pointees::leader(const void* key) const {
  const auto found = classes_.findLeader(key);
  return found == classes_.member_end() ? key : *found;
}

Qualified Pointees::of(const void* key) const {
  const Qualified guess = guesses_.lookup(leader(key)).pointee;
  const bool is_usable = guess.shape && (guess.shape->is_trivial || !on_stack_.contains(leader(key)));
  return {is_usable ? guess.shape : bytes_, guess.is_const};
}

std::optional<Qualified> Pointees::declared(const Value& pointer) const {
  if (const auto global = unit_.spellings.globals.find(dyn_cast<GlobalValue>(&pointer));
      global != unit_.spellings.globals.end())
    return global->second.type;
  const auto found = unit_.parameters.find(dyn_cast<Argument>(&pointer));
  if (found == unit_.parameters.end() || !pointer.getType()->isPointerTy()) return std::nullopt;
  static const Shape unknown;
  const SpelledParameter& parameter = found->second;
  if (!parameter.type.shape) return Qualified{&unknown};
  return parameter.is_by_address ? parameter.type : parameter.type.shape->element;
}

const Shape* Pointees::scalar(Type& type, StringRef name) {
  if (type.isFloatingPointTy()) name = floating_name(type);
  if (name.empty()) return nullptr;
  const Shape shape{type.isFloatingPointTy() ? Shape::Form::number : Shape::Form::signed_integer, name.str(),
                    static_cast<std::int64_t>(layout_.getTypeAllocSize(&type)), &type};
  return &scalars_.try_emplace(name, shape).first->second;
}

const Shape* Pointees::shape_of(Type* type) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  return type->isFloatingPointTy() ? scalar(*type) : unit_.spellings.classes.lookup(type);
}

void Pointees::join(const void* key, const Value& value) {
  if (value.getType()->isPointerTy() && !isa<ConstantData>(value)) classes_.unionSets(key, &value);
}

void Pointees::join(const Instruction& instruction) {
  const Operation operation = operation_of(instruction);
  const auto* call = dyn_cast<CallBase>(&instruction);
  const auto* step = dyn_cast<GetElementPtrInst>(&instruction);
  if (isa<PHINode, SelectInst>(instruction)) {
    for (const Value* operand : instruction.operand_values()) join(&instruction, *operand);
  } else if (step && step->getNumIndices() == 1 &&
             !(step->getSourceElementType()->isIntegerTy(8) && step->hasAllConstantIndices())) {
    join(step, *step->getPointerOperand());
  } else if (operation == Operation::read_slot || operation == Operation::write_slot) {
    join(&unit_.frames.field_of(*call),
         operation == Operation::read_slot ? cast<Value>(*call) : *call->getArgOperand(slot_value));
  } else if (operation == Operation::locate) {
    join(call, *call->getArgOperand(1));
  } else if (call && call->getCalledFunction() && !call->getCalledFunction()->isDeclaration() &&
             !unit_.library.is_support(*call->getCalledFunction())) {
    for (const auto [parameter, argument] : zip(call->getCalledFunction()->args(), call->args()))
      join(&parameter, *argument);
  }
}

void Pointees::suggest(const void* key, Qualified pointee, Evidence evidence) {
  Guess& guess = guesses_[leader(key)];
  guess.pointee.is_const |= pointee.is_const;
  while (pointee.shape && pointee.shape->form == Shape::Form::array) pointee.shape = pointee.shape->element.shape;
  const bool has_size = pointee.shape && (pointee.shape->size > 0 || evidence == Evidence::frame);
  if (!has_size || pointee.shape->name.empty() || pointee.shape->form == Shape::Form::pointer ||
      evidence <= guess.evidence)
    return;
  guess = {{pointee.shape, guess.pointee.is_const}, evidence};
  is_changed_ = true;
}

void Pointees::observe(const Instruction& instruction) {
  for (const Value* operand : instruction.operand_values())
    if (const auto pointee = declared(*operand)) suggest(operand, *pointee, Evidence::declaration);
  const Operation operation = operation_of(instruction);
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
    on_stack_.insert(leader(variable));
    suggest(variable, {shape_of(variable->getAllocatedType())}, Evidence::arithmetic);
  } else if (const auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
    const Shape* stride = shape_of(step->getSourceElementType());
    suggest(step->getPointerOperand(), {stride}, stride && stride->scalar ? Evidence::access : Evidence::arithmetic);
  } else if (const Value* address = getLoadStorePointerOperand(&instruction)) {
    observe_access(instruction, *address,
                   *(isa<LoadInst>(instruction) ? &instruction : instruction.getOperand(0))->getType());
  } else if (operation == Operation::accumulate) {
    observe_access(instruction, *instruction.getOperand(0), *instruction.getOperand(1)->getType());
  } else if (operation == Operation::read_slot || operation == Operation::write_slot) {
    suggest(instruction.getOperand(slot_frame), {unit_.frames.field_of(cast<CallBase>(instruction)).frame},
            Evidence::frame);
  } else if (const Shape* frame = unit_.frames.made_by(instruction)) {
    suggest(&instruction, {frame}, Evidence::frame);
  }
}

void Pointees::observe_access(const Instruction& access, const Value& address, Type& type) {
  const Value& located =
      operation_of(address) == Operation::locate ? *cast<CallBase>(address).getArgOperand(1) : address;
  const Location location = locate(located, layout_);
  if (isa<ConstantData>(location.base)) return;
  if (!type.isPointerTy()) {
    const Shape* shape = scalar(type, type.isIntegerTy() ? tagged_integer(access) : "");
    suggest(&located, {shape}, Evidence::access);
    return suggest(location.base, {shape}, Evidence::access_nearby);
  }
  const auto path = find_scalar(declared(*location.base).value_or(of(location.base)), location.bytes, type);
  if (!path || !isa<LoadInst>(access)) return;
  const Qualified element = path->type.shape->element;
  const bool is_vector = path->type.shape->form == Shape::Form::vector;
  suggest(&access, {element.shape, element.is_const || (is_vector && path->type.is_const)}, Evidence::declaration);
}

}  // namespace ebb::compiler
