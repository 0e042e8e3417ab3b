#include "analysis/flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Operator.h>

#include <llvm/Analysis/ValueTracking.h>
#include "analysis/byte_moves.hpp"
#include "analysis/foreign_calls.hpp"
#include "analysis/messages.hpp"
#include "core/compatibility.hpp"
#include "core/kokkos.hpp"
#include "core/refusal.hpp"
#include "parallel/sharing.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

Contents pointer_to(const Targets& targets) {
  Contents contents;
  if (!targets.empty()) contents.add(0, {Kind::pointer, targets});
  return contents;
}

/// Each pointer in a value of this type points to `targets`.
Contents pointers_in(Type* type, const DataLayout& layout, const Targets& targets) {
  auto* record = dyn_cast<StructType>(type);
  if (!record) return type->isPointerTy() ? pointer_to(targets) : Contents();
  Contents contents;
  for (const auto [index, member] : enumerate(record->elements()))
    for (const Lane& lane : pointers_in(member, layout, targets))
      contents.add(static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(index)) + lane.offset,
                   lane);
  return contents;
}

Groups named_groups(const Request& request) { return (request.named << 1) & argument_groups; }

}  // namespace

std::int64_t length_of(const CallBase& call) {
  const auto* length = dyn_cast<ConstantInt>(call.getArgOperand(2));
  return length ? static_cast<std::int64_t>(length->getLimitedValue(Offsets::endless)) : Offsets::endless;
}

Flow::Flow(const Program& program, const Library& library, const Request& request)
    : library_(library),
      request_(request),
      memory_(program, named_groups(request), [this](const Instruction& reader) { revisit(reader); }) {
  if (const bool catches = reach_functions(false); catches) reach_functions(true);
  for_each_instruction([&](const Instruction& instruction) {
    numbers_[&instruction] = numbered_.size();
    numbered_.push_back(&instruction);
  });
  find_regions();
  keeps_views_ = request.mode == Mode::gradient && program.module->getFunction(retain_view) &&
                 none_of(numbered_, [](const Instruction* call) {
                   return isa<CallBase>(call) && cast<CallBase>(call)->getCalledOperand()->getName() == finalize_kokkos;
                 });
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
        pointer_to(memory_.external(group_of_argument(index), *argument.layout).shifted(Offsets::at(argument.offset)));
  if (request.exported && !request.is_on_device()) memory_.open();
  solve();
  // A pointer made from an integer that came from no pointer may lead anywhere outside.
  for (const Instruction* instruction : numbered_)
    if (isa<IntToPtrInst>(instruction) && contents(*instruction).empty())
      update(*instruction, pointer_to(memory_.unknown()));
  solve();
  for (const Instruction* instruction : numbered_) {
    const auto* call = dyn_cast<CallBase>(instruction);
    const MessageCall* row = call ? library_.describe(*call).message : nullptr;
    if (row && !row->sent && !row->received && !messages_.empty()) messages_.insert(call);
    if (const Function* region = called_region(*instruction))
      for (const Argument& parameter : region->args())
        for (const Lane& lane : contents(parameter)) insert_all(given_, memory_.reachable(lane.targets));
  }
}

/// Returns whether an exception can be caught, in which case the code that throws it matters too.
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
  uses_openmp_ = !in_regions_.empty() || any_of(numbered_, [](const Instruction* instruction) {
    return isa<CallBase>(instruction) && family_of(*cast<CallBase>(instruction)->getCalledOperand()) == Family::openmp;
  });
}

bool Flow::is_threads_own(ObjectId id) const {
  const Object& object = memory_[id];
  return object.is_internal() && !object.is_shared() && !given_.contains(id) &&
         !outside_regions_.contains(cast<Instruction>(object.site)->getFunction());
}

bool Flow::is_kernel_array(ObjectId id) const {
  const Object& object = memory_[id];
  if (!request_.is_kernel() || object.home != Home::external || (object.groups & ~argument_groups) != 0) return false;
  const Request::Argument& argument = request_.arguments[countr_zero(object.groups) - 1];
  return argument.is_pointer &&
         any_of(argument.layout->members,
                [&](const Layout::Member& member) { return member.pointee == object.layout; }) &&
         none_of(object.cells, [](const Cell& cell) { return cell.kind == Kind::pointer; });
}

bool Flow::are_apart(ObjectId a, ObjectId b) const {
  return request_.venue == Venue::kernel_apart && a != b && is_kernel_array(a) && is_kernel_array(b);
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
  contents_[&constant] =
      constant.getType()->isIntegerTy(64) ? pointer_to(all) : pointers_in(constant.getType(), layout, all);
}

const Contents& Flow::contents(const Value& value) const {
  static const Contents nothing;
  const auto found = contents_.find(&value);
  return found == contents_.end() ? nothing : found->second;
}

const Targets& Flow::targets(const Value& pointer) const {
  static const Targets nowhere;
  const Lane* lane = contents(pointer).find(0, Kind::pointer);
  return lane ? lane->targets : nowhere;
}

void Flow::solve() {
  while (pending_.any())
    for (int next = pending_.find_first(); next >= 0; next = pending_.find_next(next)) {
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

Contents Flow::transfer(const Instruction& instruction) {
  const auto operand = [&](unsigned index) -> const Value& { return *instruction.getOperand(index); };
  Contents merged;
  switch (instruction.getOpcode()) {
    case Instruction::Alloca:
      return pointer_to(memory_.allocation(instruction));
    case Instruction::GetElementPtr:
      return pointer_to(
          targets(operand(0)).shifted(added_offsets(cast<GEPOperator>(instruction), instruction.getDataLayout())));
    case Instruction::Load:
      return memory_.load(targets(operand(0)), Access(instruction));
    case Instruction::Store:
      memory_.store(targets(operand(1)), Access(instruction), contents(operand(0)));
      return {};
    case Instruction::AtomicCmpXchg:
    case Instruction::AtomicRMW:
      memory_.hand_over(targets(operand(0)), 0);
      if (is_atomic_sum(instruction)) {
        memory_.overwrite(targets(operand(0)), 0);
        for (const Lane& lane : contents(operand(1))) memory_.add(targets(operand(0)), Offsets(), lane);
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
      if (const Callee callee = library_.describe(call);
          callee.is_of_arena || (callee.is_freed_unseen && !keeps_views_))
        memory_.hand_over(memory_.allocation(call), 0);
      return pointer_to(memory_.allocation(call));
    case Role::table:
      return transfer_table(call);

    case Role::copy:
      memory_.copy(targets(*call.getArgOperand(0)), targets(*call.getArgOperand(1)), length_of(call), call);
      return {};
    case Role::fill:
      memory_.overwrite(targets(*call.getArgOperand(0)), length_of(call));
      return {};
    case Role::foreign:
      if (transfer_foreign_call(call, *this, memory_)) active_foreign_calls_.insert(&call);
      return {};
    case Role::message:
      if (transfer_message(call, *this, memory_)) messages_.insert(&call);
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
      return transfer_unseen_call(call, role);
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

Contents Flow::transfer_unseen_call(const CallBase& call, Role role) {
  const bool gives_text = role == Role::text && !library_.describe(call).leads_to_scratch;
  const Payload foreign{Kind::pointer, gives_text ? memory_.text() : memory_.unknown()};
  const std::int64_t pointer_size = size_of(Kind::pointer);
  for (const Use& argument : call.args()) {
    const unsigned index = argument.getOperandNo();
    Type* returned = call.getParamStructRetType(index);
    // The call's own attribute may have the size of an enclosing object, from before it was inlined.
    const Function* callee = call.getCalledFunction();
    const auto declared = static_cast<std::int64_t>(callee ? callee->getParamDereferenceableBytes(index) : 0);
    const std::int64_t extent = returned ? bytes_of(returned, call.getDataLayout()) : declared;
    for (const Lane& lane : contents(*argument)) {
      if (role == Role::constant && call.onlyReadsMemory(index)) continue;
      memory_.hand_over(lane.targets, role == Role::text ? 0 : environment);
      for (const Target& target : lane.targets) {
        if (!memory_[target.object].is_internal()) continue;
        const Targets address(target.object, target.offsets);
        if (role != Role::text) {
          memory_.add(address, Offsets::multiples_of(pointer_size), foreign);
        } else if (extent >= pointer_size) {
          memory_.add(address, Offsets::range(0, ((extent / pointer_size) - 1) * pointer_size, pointer_size), foreign);
        }
      }
    }
  }
  Targets returned = foreign.targets;
  if (gives_text && !call.arg_empty() && call.getRetDereferenceableBytes() > 1)
    returned = targets(*call.getArgOperand(0));  // a << b << c
  return pointers_in(call.getType(), call.getDataLayout(), returned);
}

Contents Flow::transfer_table(const CallBase& call) {
  // Derivatives that were generated apart may use the same table.
  memory_.watch(memory_.unknown().begin()->object, call);
  Targets slots = memory_.table(*call.getCalledFunction());
  if (memory_.effects().is_open) slots.merge(memory_.unknown());
  return pointer_to(slots);
}

/// An arena frees what it is given to own, with all that leads on from there.
Contents Flow::transfer_arena_call(const CallBase& call) {
  memory_.hand_over(targets(*call.getArgOperand(0)), 0);
  for (const Use& argument : drop_begin(call.args()))
    for (const ObjectId id : memory_.reachable(call.getType()->isVoidTy() ? targets(*argument) : Targets())) {
      memory_.watch(id, call);
      if (memory_[id].home == Home::heap) memory_.hand_over(Targets(id), 0);
    }
  return pointers_in(call.getType(), call.getDataLayout(), memory_.unknown());
}

Contents Flow::arithmetic(const Instruction& instruction) const {
  Type* type = instruction.getType();
  const auto kind = kind_of(type->isStructTy() ? type->getStructElementType(0) : type);
  Contents result;
  for (const Use& operand : instruction.operands()) {
    const auto operand_kind = kind_of(operand->getType());
    const Lane* lane = operand_kind && is_number(*operand_kind) ? contents(*operand).find(0, *operand_kind) : nullptr;
    if (lane && kind) result.add(0, {*kind, {}, lane->origins});
  }
  return result;
}

Contents Flow::rearranged(const Instruction& instruction) const {
  Contents result;
  if (none_of(instruction.operands(), [&](const Use& operand) { return !contents(*operand).empty(); })) return result;
  const auto moves = byte_moves(instruction);
  if (!moves) {
    const std::int64_t size = bytes_of(instruction.getType(), instruction.getDataLayout());
    for (const Use& operand : instruction.operands())
      for (const Lane& lane : contents(*operand))
        if (lane.kind != Kind::pointer && (lane.is_computed || !instruction.hasMetadata(integer_metadata)))
          result.scramble(0, size, lane, instruction, true);
  }
  for (const ByteMove& move : moves.value_or(ByteMoves()))
    for (const Lane& lane : contents(*move.source)) {
      const std::int64_t shift = move.to - move.from;
      if (move.carries(lane.offset, lane.end())) {
        result.add(lane.offset + shift, lane);
      } else if (lane.kind != Kind::pointer) {
        result.scramble(std::max(lane.offset, move.from) + shift, std::min(lane.end(), move.from + move.size) + shift,
                        lane, instruction, !move.is_exact);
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
