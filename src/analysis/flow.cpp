#include "analysis/flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Operator.h>

#include <llvm/Analysis/ValueTracking.h>

#include <cassert>

#include "analysis/byte_moves.hpp"
#include "analysis/member_arrays.hpp"
#include "analysis/routines.hpp"
#include "analysis/separate_calls.hpp"
#include "ir/compatibility.hpp"
#include "ir/member_pointers.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

Contents pointer_to(const Targets& targets) {
  Contents contents;
  if (!targets.empty()) contents.add(0, {Kind::pointer, targets});
  return contents;
}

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

std::int64_t length_of(const CallBase& call) {
  assert(call.arg_size() >= 3 && "the third argument of a copy or a fill is its length");
  const auto* length = dyn_cast<ConstantInt>(call.getArgOperand(2));
  return length ? static_cast<std::int64_t>(length->getLimitedValue(Offsets::endless)) : Offsets::endless;
}

Flow::Flow(const Library& library, const Request& request, bool is_coarse)
    : library_(library),
      request_(request),
      memory_(library.program(), request, is_coarse, [this](const Instruction& reader) { revisit(reader); }) {
  assert(request.thunk->arg_size() > request.arguments.size() && "a thunk takes the callable and each argument");
  if (const bool catches = reach_functions(false); catches) reach_functions(true);
  for_each_instruction([&](const Instruction& instruction) {
    numbers_[&instruction] = numbered_.size();
    numbered_.push_back(&instruction);
  });
  find_regions();
  find_retained();
  pending_.resize(numbered_.size(), true);
  for (const Instruction* instruction : numbered_) {
    const auto* call = dyn_cast<CallBase>(instruction);
    for (const Use& operand : call ? call->args() : instruction->operands())
      if (const auto* constant = dyn_cast<Constant>(operand); constant && !isa<ConstantData>(constant))
        describe_constant(*constant);
  }
  contents_[request.thunk->getArg(0)] = pointer_to(memory_.external(environment, *request.callable));
  for (const auto [index, argument] : enumerate(request.arguments))
    contents_[request.thunk->getArg(index + 1)] =
        pointer_to(memory_.external(origin_of_argument(index), *argument.layout).shifted(Offsets::at(argument.offset)));
  if ((request.exported && !request.is_on_device()) || is_coarse) memory_.open();
  memory_.limit_guesses(kinds_in_use());
  solve();
  // A pointer made from an integer that came from no pointer may lead anywhere outside.
  for (const Instruction* instruction : numbered_)
    if (isa<IntToPtrInst>(instruction) && contents(*instruction).empty()) {
      update(*instruction, pointer_to(memory_.unknown()));
      has_plain_addresses_ = true;
    }
  for (const Instruction* instruction : numbered_)
    if (has_plain_addresses_ && isa<CallBase>(instruction)) revisit(*instruction);
  solve();
  for (const Instruction* instruction : numbered_) {
    const auto* call = dyn_cast<CallBase>(instruction);
    const MessageCall* row = call ? library_.describe(*call).message : nullptr;
    if (row && !row->sent && !row->received && !messages_.empty()) messages_.insert(call);
    if (const Function* region = called_region(*instruction))
      for (const Argument& parameter : region->args())
        for (const Field& field : contents(parameter)) insert_all(given_, memory_.reachable(field.targets));
  }
}

/// Lists the reachable functions and their bodies. Returns whether an exception can be caught, in which case the code
/// that throws it matters too.
bool Flow::reach_functions(bool with_exceptions) {
  functions_.clear();
  order_ = {request_.thunk};
  functions_.try_emplace(request_.thunk);
  bool catches = false;
  for (std::size_t next = 0; next < order_.size(); ++next) {
    Function* function = order_[next];
    const BlockSet returning = returning_blocks(*function);
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(function)) {
      if (!with_exceptions && !returning.contains(block)) continue;
      catches |= block->isEHPad();
      for (Instruction& instruction : *block) {
        functions_[function].body.push_back(&instruction);
        const auto* call = dyn_cast<CallBase>(&instruction);
        if (!call || library_.role(*call) != Role::body) continue;
        const auto [callee, is_new] = functions_.try_emplace(call->getCalledFunction());
        callee->second.callers.push_back(call);
        if (is_new) order_.push_back(call->getCalledFunction());
      }
    }
  }
  return catches;
}

/// Returns one bit for each Kind of number that the code uses. A number of another kind could only be copied from one
/// place of unknown type to another, and such a copy is refused.
unsigned Flow::kinds_in_use() const {
  unsigned kinds = 0;
  const auto add = [&](std::optional<Kind> kind) {
    kinds |= kind && is_number(*kind) ? 1U << static_cast<int>(*kind) : 0;
  };
  for (const Instruction* instruction : numbered_) {
    const auto* call = dyn_cast<CallBase>(instruction);
    if (call && is_contained({Role::separate, Role::message, Role::routine}, library_.role(*call))) return ~0U;
    for (const Value* operand : instruction->operand_values()) add(kind_of(operand->getType()->getScalarType()));
  }
  for (const ObjectId id : seq<ObjectId>(memory_.size()))
    for (const Cell& cell : memory_[id].cells) add(cell.is_guess ? std::nullopt : std::optional(cell.kind));
  return kinds == 0 ? ~0U : kinds;
}

void Flow::find_regions() {
  for (const Function* function : order_)
    if (function->hasFnAttribute(region_attribute)) in_regions_.insert(function);
  outside_regions_.insert(request_.thunk);
  for (auto* functions : {&in_regions_, &outside_regions_})
    for (std::size_t next = 0; next < functions->size(); ++next)
      for (const Instruction* instruction : body(*(*functions)[next]))
        if (const auto* call = dyn_cast<CallBase>(instruction);
            call && library_.role(*call) == Role::body && !called_region(*call))
          functions->insert(call->getCalledFunction());
  has_teams_ = !in_regions_.empty() || any_of(numbered_, [&](const Instruction* instruction) {
    return isa<CallBase>(instruction) && library_.describe(*cast<CallBase>(instruction)).needs_team;
  });
}

/// Finds the reference-counting libraries whose allocations the derivative keeps alive. It can hold a reference until
/// after the reverse sweep only if that sweep follows at once, and the code does not finalise the library.
void Flow::find_retained() {
  if (request_.mode != Mode::gradient) return;
  SmallPtrSet<const Value*, 16> called;
  for (const Instruction* instruction : numbered_)
    if (const auto* call = dyn_cast<CallBase>(instruction); call && called.insert(call->getCalledOperand()).second)
      if (const ReferenceCounting* counting = library_.describe(*call).counting) retained_.insert(counting);
  const Module& module = *request_.thunk->getParent();
  retained_.remove_if([&](const ReferenceCounting* counting) {
    return !module.getFunction(counting->retain) || called.contains(module.getFunction(counting->finalize));
  });
}

bool Flow::is_threads_own(ObjectId id) const {
  const Object& object = memory_[id];
  return object.is_internal() && !object.is_shared() && !given_.contains(id) &&
         !outside_regions_.contains(cast<Instruction>(object.site)->getFunction());
}

bool Flow::is_kernel_array(ObjectId id) const {
  const Object& object = memory_[id];
  if (!request_.is_kernel() || object.home != Home::external || (object.reached_from & ~argument_origins) != 0)
    return false;
  const Request::Argument& argument = request_.arguments[countr_zero(object.reached_from) - 1];
  return argument.is_pointer &&
         any_of(argument.layout->members,
                [&](const Layout::Member& member) { return member.pointee == object.layout; }) &&
         none_of(object.cells, [](const Cell& cell) { return cell.kind == Kind::pointer; });
}

bool Flow::are_apart(ObjectId a, ObjectId b) const {
  return request_.runs_on == RunsOn::kernel_apart && a != b && is_kernel_array(a) && is_kernel_array(b);
}

bool Flow::is_in_parameter(const Value& address) const {
  const auto* parameter = dyn_cast<Argument>(getUnderlyingObject(&address));
  return request_.is_kernel() && parameter && parameter->getParent() == request_.thunk;
}

void Flow::for_each_instruction(function_ref<void(const Instruction&)> visit) const {
  for (const Function* function : order_)
    for (const Instruction* instruction : body(*function)) visit(*instruction);
}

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

const Contents& Flow::contents(const Value& value) const {
  static const Contents nothing;
  const auto found = contents_.find(&value);
  return found == contents_.end() ? nothing : found->second;
}

const Targets& Flow::targets(const Value& pointer) const {
  static const Targets nowhere;
  const Field* field = contents(pointer).find(0, Kind::pointer);
  return field ? field->targets : nowhere;
}

Targets Flow::accessed(const Instruction& instruction, unsigned address) const {
  assert((isa<LoadInst, StoreInst, CallBase>(instruction)) && "only a load, a store, a copy or a fill has an extent");
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Align alignment = call ? call->getParamAlign(address).valueOrOne() : getLoadStoreAlignment(&instruction);
  return fitting(targets(*instruction.getOperand(address)), call ? length_of(*call) : Access(instruction).size,
                 static_cast<std::int64_t>(alignment.value()), memory_);
}

void Flow::solve() {
  assert(pending_.size() == numbered_.size() && "the worklist has one bit for each instruction");
  const auto has_stopped = [&] { return memory_.has_pool() && !request_.is_on_device(); };
  while (pending_.any() && !has_stopped())
    for (int next = pending_.find_first(); next >= 0 && !has_stopped(); next = pending_.find_next(next)) {
      pending_.reset(next);
      update(*numbered_[next], transfer(*numbered_[next]));
    }
}

void Flow::revisit(const Instruction& instruction) {
  if (const auto number = numbers_.find(&instruction); number != numbers_.end()) pending_.set(number->second);
}

void Flow::update(const Value& value, const Contents& added) {
  if (added.empty() || !contents_[&value].merge(Contents(added))) return;
  for (const User* user : value.users()) revisit(*cast<Instruction>(user));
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

std::string Flow::place_of(const Instruction& instruction) const {
  const std::vector<Place> places = places_of(instruction);
  const auto own = find_if(places, [&](const Place& place) { return library_.is_users_file(place.file); });
  return short_text(own == places.end() ? request_.place : *own);
}

bool Flow::has_known_targets(const CallBase& call) const {
  // An imprecise offset into a virtual table also yields its type information, which is never called.
  return call.isIndirectCall() && all_of(targets(*call.getCalledOperand()), [&](const Target& target) {
           const Object& object = memory_[target.object];
           return object.home == Home::code ? isa<Function>(object.site)
                                            : object.is_internal() || object.home == Home::constant;
         });
}

SmallVector<std::pair<CallBase*, Function*>> Flow::untried_targets() const {
  SmallVector<std::pair<CallBase*, Function*>> untried;
  for (const Function* function : order_)
    for (Instruction* instruction : body(*function)) {
      auto* call = dyn_cast<CallBase>(instruction);
      if (!call || !has_known_targets(*call)) continue;
      const auto tried = split(call->getFnAttr(tried_attribute).getValueAsString(), ' ');
      for (const Target& target : targets(*call->getCalledOperand())) {
        auto* callee = dyn_cast<Function>(const_cast<Value*>(memory_[target.object].site));
        if (callee && callee->getFunctionType() == call->getFunctionType() && !is_contained(tried, callee->getName()))
          untried.emplace_back(call, callee);
      }
    }
  return untried;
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
