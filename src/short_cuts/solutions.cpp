#include "short_cuts/solutions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include "ir/compatibility.hpp"
#include "short_cuts/arms.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// What the whole request does with one object.
struct Traffic {
  SmallVector<const Instruction*> readers;
  SmallVector<const Instruction*> active_writers;
  SmallSetVector<ObjectId, 2> copies;  ///< The objects to which its numbers are copied.
  bool goes_to_constant = false;
};

class Solutions {
 public:
  Solutions(const Loop& loop, ControlFlow& control, const Flow& flow) : loop_(loop), control_(control), flow_(flow) {
    flow.for_each_instruction([&](const Instruction& instruction) { note(instruction); });
  }

  bool is_written_by(StoreInst& store) {
    const auto steps_with_loop = [&](const SCEV* part) {
      return isa<SCEVAddRecExpr>(part) && cast<SCEVAddRecExpr>(part)->getLoop() == &loop_;
    };
    return flow_.contents(*store.getValueOperand()).find_number() &&
           !SCEVExprContains(control_.evolution().getSCEV(store.getPointerOperand()), steps_with_loop) &&
           any_of(objects_at(*store.getPointerOperand()), [&](ObjectId id) { return is_solution(id); });
  }

 private:
  [[nodiscard]] SmallVector<ObjectId> objects_at(const Value& address) const {
    return to_vector_of<ObjectId>(
        map_range(flow_.targets(address), [](const Target& target) { return target.object; }));
  }

  [[nodiscard]] SmallVector<ObjectId> sources_of(const Value& number) const {
    return isa<LoadInst>(number) ? objects_at(*cast<LoadInst>(number).getPointerOperand()) : SmallVector<ObjectId>();
  }

  void note_write(const Instruction& writer, const Value& address, ArrayRef<ObjectId> sources, bool is_active) {
    for (const ObjectId id : objects_at(address)) {
      if (is_active) traffic_[id].active_writers.push_back(&writer);
      for (const ObjectId source : sources) traffic_[source].copies.insert(id);
    }
  }

  void note(const Instruction& instruction) {
    for (const ObjectId id : sources_of(instruction)) traffic_[id].readers.push_back(&instruction);
    if (const auto* store = dyn_cast<StoreInst>(&instruction))
      note_write(*store, *store->getPointerOperand(), sources_of(*store->getValueOperand()),
                 flow_.contents(*store->getValueOperand()).find_number());
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Role role = call ? flow_.library().role(*call) : Role::inert;
    if (role == Role::copy) {
      const auto sources = objects_at(*call->getArgOperand(1));
      const auto may_be_active = [&](ObjectId id) {
        return flow_.memory()[id].received_number || flow_.memory()[id].home == Home::external;
      };
      note_write(*call, *call->getArgOperand(0), sources, any_of(sources, may_be_active));
      for (const ObjectId id : sources) traffic_[id].readers.push_back(call);
    } else if (is_contained({Role::routine, Role::separate, Role::message}, role)) {
      for (const Value* argument : call->args()) note_write(*call, *argument, {}, true);
    } else if (role == Role::constant && !call->arg_empty()) {
      for (const ObjectId id : sources_of(*call->getArgOperand(0))) traffic_[id].goes_to_constant = true;
    }
  }

  bool is_solution(ObjectId id) {
    const Object& object = flow_.memory()[id];
    if (!object.is_internal()) return false;
    // An outer loop would bring a later write back to the start, unless it allocates the array anew.
    const Loop* outer = loop_.getParentLoop();
    const bool is_fresh = !outer || outer->contains(cast<Instruction>(object.site));
    const auto is_inside = [&](const Instruction* any) { return loop_.contains(any); };
    const auto is_not_before = [&](const Instruction* any) {
      return is_inside(any) ||
             (is_fresh && any->getFunction() == &control_.function() && control_.follows(*any, loop_));
    };
    SmallSetVector<ObjectId, 4> copies;
    copies.insert(id);
    for (std::size_t next = 0; next < copies.size(); ++next) {
      const Traffic& traffic = traffic_[copies[next]];
      if (traffic.goes_to_constant) return false;
      copies.insert(traffic.copies.begin(), traffic.copies.end());
    }
    const Traffic& traffic = traffic_[id];
    return all_of(traffic.active_writers, is_not_before) && any_of(traffic.readers, is_inside) &&
           !all_of(traffic.readers, is_inside);
  }

  const Loop& loop_;
  ControlFlow& control_;
  const Flow& flow_;
  DenseMap<ObjectId, Traffic> traffic_;
};

}  // namespace

SmallVector<const StoreInst*> stores_to_solutions(const Loop& loop, ControlFlow& control, const Flow& flow) {
  Solutions solutions(loop, control, flow);
  SmallVector<const StoreInst*> stores;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block)
      if (auto* store = dyn_cast<StoreInst>(&instruction); store && solutions.is_written_by(*store))
        stores.push_back(store);
  return stores;
}

bool may_take_newtons_step(const Loop& loop, const Flow& flow) {
  SmallVector<const Instruction*> stores;
  SmallSetVector<const Instruction*, 8> divisors;
  const auto add = [&](const Value* value) {
    if (const auto* step = dyn_cast<Instruction>(value); step && loop.contains(step)) divisors.insert(step);
  };
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& step : *block) {
      const auto* call = dyn_cast<CallBase>(&step);
      if (call && is_contained({Role::body, Role::routine, Role::separate}, flow.library().role(*call))) return true;
      if (isa<StoreInst>(step)) stores.push_back(&step);
      if (step.getOpcode() == Instruction::FDiv) add(step.getOperand(1));
    }
  for (std::size_t next = 0; next < divisors.size(); ++next) {
    const Instruction& part = *divisors[next];
    if (!isa<LoadInst>(part)) for_each(part.operand_values(), add);
    if (isa<LoadInst>(part) &&
        any_of(stores, [&](const Instruction* store) { return may_share_bytes(*store, part, flow); }))
      return true;
  }
  return false;
}

}  // namespace ebb::compiler
