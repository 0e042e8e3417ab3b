// The transfer functions of the points-to analysis (flow.hpp): what each instruction gives, and what it does to memory.
#include "analysis/flow.hpp"

#include <llvm/IR/Operator.h>

#include <llvm/Analysis/ValueTracking.h>

#include "analysis/byte_moves.hpp"
#include "analysis/routines.hpp"
#include "analysis/separate_calls.hpp"
#include "ir/compatibility.hpp"
#include "ir/member_pointers.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns the contents of a value of this type in which each pointer points to `targets`.
Contents pointers_in(Type* type, const DataLayout& layout, const Targets& targets) {
  auto* record = dyn_cast<StructType>(type);
  if (!record) return type->isPointerTy() ? pointer_to(targets) : Contents();
  Contents contents;
  for (const auto [index, member] : enumerate(record->elements()))
    for (const Field& field : pointers_in(member, layout, targets))
      contents.add(static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(index)) + field.offset,
                   field);
  return contents;
}

}  // namespace

void Flow::describe_constant(const Constant& constant) {
  if (contents_.count(&constant)) return;
  Targets all = memory_.address_of(constant);
  if (isa<ConstantAggregate>(constant))
    for (const Use& part : constant.operands()) all.merge(memory_.address_of(*cast<Constant>(part)));
  const DataLayout& layout = request_.thunk->getDataLayout();
  // A pointer to a member function is a pair of integers, of which the first is the function's address.
  const Constant& first = isa<ConstantStruct>(constant) ? *constant.getAggregateElement(0U) : constant;
  Contents& known = contents_[&constant] = pointers_in(constant.getType(), layout, all);
  if (first.getType()->isIntegerTy(64)) known.merge(pointer_to(memory_.address_of(first)));
}

/// Applies an instruction's effect to memory, and returns what its result may hold.
Contents Flow::transfer(const Instruction& instruction) {
  const auto operand = [&](unsigned index) -> const Value& { return *instruction.getOperand(index); };
  if (is_of_plain_member_call(instruction) && !request_.is_text)
    return isa<LoadInst>(instruction) ? Contents() : contents(operand(0));
  Contents merged;
  switch (instruction.getOpcode()) {
    case Instruction::Alloca:
      return pointer_to(memory_.allocation(instruction));
    case Instruction::GetElementPtr:
      return pointer_to(memory_.index(targets(operand(0)), cast<GEPOperator>(instruction)));
    case Instruction::Load:
      return memory_.load(accessed(instruction, 0), Access(instruction));
    case Instruction::Store:
      memory_.store(accessed(instruction, 1), Access(instruction), contents(operand(0)));
      return {};
    case Instruction::AtomicCmpXchg:
    case Instruction::AtomicRMW:
      memory_.hand_over(targets(operand(0)), 0);
      if (is_atomic_sum(instruction)) {
        memory_.overwrite(targets(operand(0)), 0);
        for (const Field& field : contents(operand(1))) memory_.add(targets(operand(0)), Offsets(), field);
      }
      memory_.hand_over(targets(operand(instruction.getNumOperands() - 1)), environment);
      return pointers_in(instruction.getType(), instruction.getDataLayout(), memory_.unknown());
    case Instruction::LandingPad:
      return pointer_to(memory_.text());
    case Instruction::PHI:
    case Instruction::Select:
      for (const Use& choice : drop_begin(instruction.operands(), isa<SelectInst>(instruction) ? 1 : 0))
        merged.merge(contents(*choice));
      return merged;
    case Instruction::Ret: {
      Reached& function = functions_[instruction.getFunction()];
      if (instruction.getNumOperands() > 0 && function.result.merge(contents(operand(0))))
        for (const CallBase* caller : function.callers) revisit(*caller);
      return {};
    }
    case Instruction::Call:
    case Instruction::CallBr:
    case Instruction::Invoke:
      return transfer_call(cast<CallBase>(instruction));
    case Instruction::FCmp:
    case Instruction::FPToSI:
    case Instruction::FPToUI:
    case Instruction::ICmp:
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      return {};

    default:
      return instruction.getType()->isFPOrFPVectorTy() && !byte_moves(instruction) ? arithmetic(instruction)
                                                                                   : rearranged(instruction);
  }
}

Contents Flow::transfer_call(const CallBase& call) {
  const Role role = library_.role(call);
  switch (role) {
    case Role::body:
      for (const Argument& parameter : call.getCalledFunction()->args())
        update(parameter, contents(*call.getArgOperand(parameter.getArgNo())));
      return result(*call.getCalledFunction());
    case Role::elemental:
      for (const Use& argument : call.args()) memory_.hand_over(targets(*argument), 0);
      return library_.describe(call).partials->front().empty() ? Contents() : arithmetic(call);
    case Role::allocate:
      if (const Callee callee = library_.describe(call); callee.is_of_arena || (callee.counting && !retains(callee)))
        memory_.hand_over(memory_.allocation(call), 0);
      return pointer_to(memory_.allocation(call));
    case Role::table:
      return transfer_table(call);

    case Role::copy:
      memory_.copy(accessed(call, 0), accessed(call, 1), length_of(call), call);
      return {};
    case Role::fill:
      memory_.overwrite(targets(*call.getArgOperand(0)), length_of(call));
      return {};
    case Role::separate:
      if (transfer_separate_call(call, *this, memory_)) active_separate_calls_.insert(&call);
      return {};
    case Role::routine:
      transfer_routine(call, *this, memory_);
      return {};
    case Role::message:
      if (library_.describe(call).messenger->transfer(call, *this, memory_)) messages_.insert(&call);
      return {};
    case Role::exception:
      return pointers_in(call.getType(), call.getDataLayout(),
                         memory_.exception(call.getCalledFunction()->getName().contains("allocate")));
    case Role::identity:
    case Role::shuffle:
      return contents(*call.getArgOperand(0));
    case Role::deallocate:
    case Role::inert:
      return {};
    case Role::relink: {
      Targets nodes;
      for (const Use& argument : call.args()) nodes.merge(targets(*argument));
      const Callee callee = library_.describe(call);
      return pointers_in(call.getType(), call.getDataLayout(),
                         memory_.relink(nodes, callee.links, callee.writes_links, call));
    }
    default:
      if (has_known_targets(call)) return {};
      if (library_.describe(call).is_of_arena) return transfer_arena_call(call);
      if (call.getIntrinsicID() && call.doesNotAccessMemory() && !call.getType()->isFPOrFPVectorTy())
        return rearranged(call);
      return transfer_opaque_call(call, library_.describe(call));
  }
}

bool Flow::may_return_address(const CallBase& call) const {
  const auto is_address = [&](const Type* type) {
    return type->isPointerTy() || (has_plain_addresses_ && type->isIntegerTy(8 * size_of(Kind::pointer)));
  };
  return library_.describe(call).effects.gives == CallEffects::Gives::anything && !call.use_empty() &&
         (is_address(call.getType()) || any_of(call.getType()->subtypes(), is_address));
}

Contents Flow::transfer_opaque_call(const CallBase& call, const Callee& callee) {
  using Gives = CallEffects::Gives;
  const CallEffects& effects = callee.effects;
  const bool writes = effects.writes != CallEffects::Scope::nothing;
  const Payload given{Kind::pointer, effects.gives == Gives::anything ? memory_.unknown() : memory_.text()};
  const std::int64_t pointer_size = size_of(Kind::pointer);
  for (const Use& argument : call.args()) {
    const unsigned index = argument.getOperandNo();
    if (!writes || (callee.role == Role::constant && call.onlyReadsMemory(index))) {
      // Even a call that only reads may return a pointer into its argument.
      for (const Field& field : may_return_address(call) ? contents(*argument) : Contents())
        memory_.hand_over(field.targets, environment);
      continue;
    }
    Type* returned = call.getParamStructRetType(index);
    // The call's own attribute may have the size of an enclosing object, from before it was inlined.
    const Function* function = call.getCalledFunction();
    // Only the first argument can be under construction. The others already have their pointers to library-owned
    // memory.
    const auto declared =
        static_cast<std::int64_t>(function && index == 0 ? function->getParamDereferenceableBytes(index) : 0);
    const std::int64_t extent = returned ? bytes_of(returned, call.getDataLayout()) : declared;
    for (const Field& field : contents(*argument)) {
      memory_.hand_over(field.targets, effects.keeps_pointers ? environment : 0);
      for (const Target& target : field.targets) {
        if (!memory_[target.object].is_internal() || effects.gives == Gives::nothing) continue;
        const Targets address(target.object, target.offsets);
        if (effects.keeps_pointers) {
          memory_.add(address, Offsets::multiples_of(pointer_size), given);
        } else if (extent >= pointer_size) {
          memory_.add(address, Offsets::range(0, ((extent / pointer_size) - 1) * pointer_size, pointer_size), given);
        }
      }
    }
  }
  Targets returned = given.targets;
  if (effects.gives == Gives::argument) {
    returned = targets(*call.getArgOperand(0)).shifted(Offsets::multiples_of(pointer_size));
  } else if (effects.gives == Gives::scratch) {
    returned = memory_.scratch();
  } else if (effects.gives <= Gives::text && !call.arg_empty() && call.getRetDereferenceableBytes() > 1) {
    returned = targets(*call.getArgOperand(0));  // a << b << c
  }
  return pointers_in(call.getType(), call.getDataLayout(), returned);
}

Contents Flow::transfer_table(const CallBase& call) {
  // Separately differentiated code may use the same table.
  memory_.watch(memory_.unknown().begin()->object, call);
  Targets slots = memory_.table(*call.getCalledFunction());
  if (memory_.effects().is_open) slots.merge(memory_.unknown());
  return pointer_to(slots);
}

/// An arena frees the memory that it is given to own, and all that can be reached from there.
Contents Flow::transfer_arena_call(const CallBase& call) {
  if (!call.arg_empty()) memory_.hand_over(targets(*call.getArgOperand(0)), 0);
  for (const Use& argument : drop_begin(call.args(), call.arg_empty() ? 0 : 1))
    for (const ObjectId id : memory_.reachable(call.getType()->isVoidTy() ? targets(*argument) : Targets())) {
      memory_.watch(id, call);
      if (memory_[id].home == Home::heap) memory_.hand_over(Targets(id), 0);
    }
  return pointers_in(call.getType(), call.getDataLayout(), memory_.unknown());
}

/// The result of floating-point arithmetic is active if an operand is.
Contents Flow::arithmetic(const Instruction& instruction) const {
  Type* type = instruction.getType();
  const auto kind = kind_of(type->isStructTy() ? type->getStructElementType(0) : type);
  Contents result;
  for (const Use& operand : instruction.operands()) {
    const auto operand_kind = kind_of(operand->getType());
    const Field* field = operand_kind && is_number(*operand_kind) ? contents(*operand).find(0, *operand_kind) : nullptr;
    if (field && kind) result.add(0, {*kind, {}, field->origins});
  }
  return result;
}

/// Follows fields through an integer, vector or aggregate instruction. A number that does not arrive whole leaves bits.
Contents Flow::rearranged(const Instruction& instruction) const {
  Contents result;
  if (none_of(instruction.operands(), [&](const Use& operand) { return !contents(*operand).empty(); })) return result;
  const auto moves = byte_moves(instruction);
  if (!moves) {
    const std::int64_t size = bytes_of(instruction.getType(), instruction.getDataLayout());
    for (const Use& operand : instruction.operands())
      for (const Field& field : contents(*operand))
        if (field.kind != Kind::pointer && (field.is_computed || !instruction.hasMetadata(integer_metadata)))
          result.scramble(0, size, field, instruction, true);
  }
  for (const ByteMove& move : moves.value_or(ByteMoves()))
    for (const Field& field : contents(*move.source)) {
      const std::int64_t shift = move.to - move.from;
      if (move.carries(field.offset, field.end())) {
        result.add(field.offset + shift, field);
      } else if (field.kind != Kind::pointer) {
        result.scramble(std::max(field.offset, move.from) + shift, std::min(field.end(), move.from + move.size) + shift,
                        field, instruction, !move.is_exact);
      }
    }
  result.merge(pointer_to(as_address(instruction)));
  return result;
}

/// Integer arithmetic on an address gives an address in the same object.
Targets Flow::as_address(const Instruction& instruction) const {
  const bool masks =
      isa<IntrinsicInst>(instruction) && cast<IntrinsicInst>(instruction).getIntrinsicID() == Intrinsic::ptrmask;
  if (!masks && !(isa<BinaryOperator>(instruction) && instruction.getType()->isIntegerTy(64))) return {};
  const Value& left = *instruction.getOperand(0);
  const Value& right = *instruction.getOperand(1);
  const DataLayout& layout = instruction.getDataLayout();
  Targets result;
  switch (masks ? Instruction::And : instruction.getOpcode()) {
    case Instruction::Add:
      result = targets(left).shifted(integer_values(right, layout));
      result.merge(targets(right).shifted(integer_values(left, layout)));
      return result;
    case Instruction::Sub:
      if (isa<PtrToIntOperator>(right) || !targets(right).empty()) return {};
      return targets(left).shifted(Offsets() - integer_values(right, layout));
    case Instruction::And:
      if (const auto* mask = dyn_cast<ConstantInt>(&right);
          mask && !mask->isNegative() && mask->getValue().getActiveBits() < 32)
        return {};
      [[fallthrough]];
    case Instruction::Mul:
    case Instruction::Shl: {
      const bool is_aligned = integer_values(right, layout).join(Offsets::multiples_of(8)).period() == 8 ||
                              instruction.getOpcode() == Instruction::Shl;
      return targets(left).anywhere(Offsets::multiples_of(is_aligned ? 8 : 1));
    }
    case Instruction::LShr:
    case Instruction::Or:
    case Instruction::UDiv:
    case Instruction::Xor:
      result = targets(left);
      result.merge(targets(right));
      return result.anywhere(Offsets::multiples_of(1));
    default:
      return {};
  }
}

}  // namespace ebb::compiler
