#include "analysis/flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Operator.h>

#include <llvm/Analysis/ValueTracking.h>

#include <cassert>

#include "analysis/member_arrays.hpp"
#include "ir/compatibility.hpp"
#include "ir/member_pointers.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {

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

}  // namespace ebb::compiler
