#include "forward/shadow_memory.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/CFG.h>

#include <cassert>
#include <ebb/abi/loops.hpp>

#include "ir/devices.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Larger shadows are kept off the stack, because a shadow must not overflow a stack in which its primal fits.
constexpr std::uint64_t largest_stack_shadow = 4096;

/// Consecutive entries of one kind in a copy, as in detail::Run.
struct Run {
  CopyPlan::Entry first;
  std::int64_t count;
};

/// Returns the runs of either the numbers or the pointers.
std::vector<Run> runs_of(const CopyPlan& plan, bool numbers) {
  std::vector<Run> runs;
  for (const CopyPlan::Entry& entry : plan.entries) {
    if (is_number(entry.kind) != numbers) continue;
    const Run* last = runs.empty() ? nullptr : &runs.back();
    const bool continues = last && last->first.kind == entry.kind && last->first.moved == entry.moved &&
                           last->first.offset + (last->count * stride_of(entry.kind)) == entry.offset &&
                           (last->first.offset < plan.repeats_from) == (entry.offset < plan.repeats_from);
    if (continues) {
      ++runs.back().count;
    } else {
      runs.push_back({entry, 1});
    }
  }
  return runs;
}

/// Windows (abi/windows.hpp) need an arena of this release, and give addresses that an outer derivative could not keep.
bool uses_windows(const Request& request) { return request.has_own_arena() && request.width == 1; }

Constant* make_pattern(Module& module, ArrayRef<Run> runs, const CopyPlan& plan, bool looks_up_target,
                       bool looks_up_source, const Request& request) {
  assert(!runs.empty() && "the first run gives the rows their type");
  IRBuilder<> constants(module.getContext());
  const auto make_global = [&](Constant* value) {
    return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value, "ebb.pattern");
  };
  const auto rows = map_to_vector(runs, [&](const Run& run) {
    return ConstantStruct::getAnon({constants.getInt64(run.first.offset), constants.getInt64(run.count),
                                    constants.getInt8(static_cast<std::uint8_t>(run.first.kind)),
                                    constants.getInt8(run.first.moved)});
  });
  const std::size_t leading = count_if(runs, [&](const Run& run) { return run.first.offset < plan.repeats_from; });
  return make_global(ConstantStruct::getAnon(
      {make_global(ConstantArray::get(ArrayType::get(rows.front()->getType(), rows.size()), rows)),
       constants.getInt64(leading), constants.getInt64(runs.size() - leading), constants.getInt64(plan.period),
       constants.getInt8(looks_up_target), constants.getInt8(looks_up_source), constants.getInt8(request.width),
       constants.getInt8(uses_windows(request))}));
}

/// Returns how far past a word an object must start, for its widest slots to be aligned. The optimiser may cut a
/// variable out of the middle of a struct, and a device takes every slot of a shadow to be aligned.
std::int64_t skew_of(const Object& object) {
  const auto widest =
      max_element(object.cells, [](const Cell& a, const Cell& b) { return size_of(a.kind) < size_of(b.kind); });
  return widest == object.cells.end() ? 0 : -widest->offsets.first() & (size_of(widest->kind) - 1);
}

void mark_access(Instruction& access, const Address& address) {
  mark_linear(access);
  set_contention(access, address.contention);
}

}  // namespace

Constant* pattern_of_numbers(Module& module, const CopyPlan& plan, const Request& request) {
  const std::vector<Run> runs = runs_of(plan, true);
  return runs.empty() ? ConstantPointerNull::get(PointerType::getUnqual(module.getContext()))
                      : make_pattern(module, runs, plan, false, false, request);
}

CallInst* ShadowMemory::call_support(StringRef name, ArrayRef<Value*> arguments) {
  SmallVector<Value*> all{&arena_};
  append_range(all, arguments);
  return builder_.CreateCall(activity_.flow().library().support(name), all);
}

Value* ShadowMemory::allocate_on_stack(AllocaInst& primal, ObjectId id, bool outlives_function) {
  if (const std::int64_t skew = request().is_on_device() ? skew_of(activity_.flow().memory()[id]) : 0; skew != 0)
    return allocate_skewed(primal, skew, outlives_function);
  const std::uint64_t element = primal.getDataLayout().getTypeAllocSize(primal.getAllocatedType());
  Value* bytes = builder_.CreateMul(builder_.CreateZExtOrTrunc(primal.getArraySize(), builder_.getInt64Ty()),
                                    builder_.getInt64(element * request().width));
  const bool is_large = !request().is_on_device() && primal.isStaticAlloca() &&
                        cast<ConstantInt>(bytes)->getZExtValue() > largest_stack_shadow;
  if (!primal.isStaticAlloca() && request().is_final_on_host()) return allocate_variable_length(primal, bytes);
  if (reverses() && (outlives_function || is_large || !primal.isStaticAlloca())) {
    CallInst* shadow = call_support("allocate_shadow", bytes);
    if (outlives_function && request().is_final_on_host()) freed_on_return_.push_back(shadow);
    return shadow;
  }
  if (is_large) return freed_on_return_.emplace_back(call_support("allocate_heap_shadow", bytes));
  auto* shadow = cast<AllocaInst>(builder_.Insert(primal.clone()));
  if (request().width > 1) shadow->setAllocatedType(ArrayType::get(primal.getAllocatedType(), request().width));
  builder_.CreateMemSet(shadow, builder_.getInt8(0), bytes, primal.getAlign());
  return shadow;
}

Value* ShadowMemory::allocate_skewed(AllocaInst& primal, std::int64_t skew, bool outlives_function) {
  const std::uint64_t bytes = skew + primal.getAllocationSize(primal.getDataLayout())->getFixedValue();
  Value* room = nullptr;
  if (reverses() && outlives_function) {
    room = call_support("allocate_shadow", builder_.getInt64(bytes));
  } else {
    room = builder_.CreateAlloca(ArrayType::get(builder_.getInt64Ty(), divideCeil(bytes, sizeof(std::int64_t))));
    builder_.CreateMemSet(room, builder_.getInt8(0), bytes, Align(alignof(std::int64_t)));
  }
  return builder_.CreatePtrAdd(room, builder_.getInt64(skew));
}

/// Allocates the shadow of an array of variable length, which may turn out to be large at run time. The shadow is
/// released when a later array takes the primal's place on the stack.
Value* ShadowMemory::allocate_variable_length(AllocaInst& primal, Value* bytes) {
  PointerType* pointer = builder_.getPtrTy();
  Constant* null = ConstantPointerNull::get(pointer);
  const auto create = [&](const char* name) {
    AllocaInst* variable = create_variable(*primal.getFunction(), pointer, name);
    IRBuilder<>(variable->getNextNode()).CreateStore(null, variable);
    return variable;
  };
  AllocaInst* last_primal = create("last");
  Value* last_shadow = last_shadows_.emplace_back(create("last.shadow"));
  Value* end = builder_.CreateGEP(primal.getAllocatedType(), &primal, primal.getArraySize());
  Value* is_replaced = builder_.CreateICmpUGT(end, builder_.CreateLoad(pointer, last_primal));
  release(builder_.CreateSelect(is_replaced, builder_.CreateLoad(pointer, last_shadow), null));
  Value* shadow = reverses() ? call_support("allocate_shadow", bytes)
                             : call_support("allocate_large_shadow", {bytes, builder_.getInt64(largest_stack_shadow)});
  builder_.CreateStore(&primal, last_primal);
  builder_.CreateStore(shadow, last_shadow);
  if (reverses()) return shadow;
  Value* is_small = builder_.CreateIsNull(shadow);
  Value* small_bytes = builder_.CreateSelect(is_small, bytes, builder_.getInt64(0));
  AllocaInst* small = builder_.CreateAlloca(builder_.getInt8Ty(), small_bytes);
  small->setAlignment(primal.getAlign());
  builder_.CreateMemSet(small, builder_.getInt8(0), small_bytes, primal.getAlign());
  return builder_.CreateSelect(is_small, small, shadow);
}

Value* ShadowMemory::allocate_on_heap(Value* bytes) {
  return call_support(reverses() ? "allocate_block_shadow" : "allocate_heap_shadow", stretched(bytes));
}

bool ShadowMemory::can_reuse_shadow(ObjectId id) const {
  const Flow& flow = activity_.flow();
  const Object& object = flow.memory()[id];
  if (!reverses() || !request().has_own_arena() || request().width > 1 || !activity_.owns_shadow(id) ||
      object.home != Home::heap || object.is_exposed ||
      any_of(object.cells, [](const Cell& cell) { return cell.kind == Kind::pointer; }))
    return false;
  const auto& site = cast<CallBase>(*object.site);
  // The spares have no lock, and a message's adjoint may arrive at any time.
  const auto is_in_block = [&](const Value* address) {
    return any_of(flow.targets(*address), [&](const Target& target) { return target.object == id; });
  };
  if (flow.in_regions().contains(site.getFunction()) ||
      any_of(flow.messages(), [&](const CallBase* message) { return any_of(message->args(), is_in_block); }))
    return false;
  const auto* bytes = dyn_cast<ConstantInt>(site.getArgOperand(flow.library().describe(site).size_argument));
  const auto is_self = [&](const BasicBlock* next) { return isPotentiallyReachable(next, site.getParent()); };
  return (!bytes || bytes->getZExtValue() >= detail::smallest_spare_shadow) &&
         (site.getFunction() != request().thunk || any_of(successors(site.getParent()), is_self));
}

/// The fill makes the reverse sweep leave the shadow zero, even if the program reads an entry that it never wrote.
CallInst* ShadowMemory::allocate_reusable(const Address& block, Value* bytes) {
  CallInst* shadow = call_support("allocate_reusable_shadow", bytes);
  const CopyPlan everything{.entries = {{{0, Kind::single_precision}, false}},
                            .period = size_of(Kind::single_precision)};
  copy({block.primal, {shadow, builder_.getTrue()}, block.targets}, nullptr, bytes, everything);
  return shadow;
}

Value* ShadowMemory::allocate_on_device(CallBase& primal, bool is_per_block) {
  if (!is_per_block) return call_support("allocate_device_shadow", {&primal, primal.getArgOperand(1)});
  return builder_.CreateCall(primal.getModule()->getOrInsertFunction(shared_shadow_stand_in, primal.getFunctionType()),
                             to_vector_of<Value*>(primal.args()));
}

void ShadowMemory::free(const Address& address, const Function& original) {
  const bool has_shadow =
      any_of(address.targets, [&](const Target& target) { return activity_.owns_shadow(target.object); });
  if (!has_shadow || activity_.reach(address.targets).may_be_users || (reverses() && !request().is_final_on_host()))
    return;
  Value* shadow = builder_.CreateSelect(builder_.CreateIsNull(address.primal), address.primal, packed(address.shadow));
  release(shadow);
  if (!activity_.flow().in_regions().contains(&original) &&
      any_of(address.targets, [&](const Target& target) { return can_reuse_shadow(target.object); }))
    call_support("reuse_shadow", shadow);
}

/// Reverse mode needs a shadow after its primal is gone, unless the tape has been dropped.
void ShadowMemory::release(Value* shadow) { call_support(reverses() ? "drop_shadow" : "free_heap_shadow", shadow); }

void ShadowMemory::leave_function() {
  for (Value* shadow : freed_on_return_) release(shadow);
  for (Value* last : last_shadows_) release(builder_.CreateLoad(builder_.getPtrTy(), last));
}

Value* ShadowMemory::stretched(Value* bytes) {
  return request().width == 1 ? bytes : builder_.CreateMul(bytes, ConstantInt::get(bytes->getType(), request().width));
}

Value* ShadowMemory::packed(Shadow shadow) {
  if (!shadow.present || shadow.present == builder_.getTrue()) return shadow.value;
  return builder_.CreateSelect(shadow.present, shadow.value, ConstantPointerNull::get(builder_.getPtrTy()));
}

/// Returns the address of a slot's shadow. If the shadow may be absent, a `locate` operation supplies a fallback: zeros
/// to read, a place whose contents are discarded, or a look-up by address.
Value* ShadowMemory::locate(const Address& address, Slot slot, bool writes) {
  const auto at_slot = [&](Value* pointer, unsigned stretch) {
    return slot.offset == 0 ? pointer : builder_.CreatePtrAdd(pointer, builder_.getInt64(slot.offset * stretch));
  };
  const Reach reach = activity_.reach(address.targets);
  if (!reach.may_be_null) return at_slot(address.shadow.value, request().width);
  Fallback fallback = writes || (reverses() && is_number(slot.kind)) ? Fallback::discard : Fallback::zeros;
  const bool is_on_device = request().is_on_device();
  if (reach.looks_up && (writes || !is_on_device))
    fallback = uses_windows(request()) ? Fallback::window : Fallback::look_up;
  Value* key = reach.looks_up && !is_on_device ? at_slot(address.primal, 1) : PoisonValue::get(builder_.getPtrTy());
  return emit(
      builder_, Operation::locate, builder_.getPtrTy(),
      {address.shadow.present, at_slot(address.shadow.value, request().width), key, &arena_,
       builder_.getInt8(static_cast<std::uint8_t>(slot.kind)), builder_.getInt8(static_cast<std::uint8_t>(fallback))});
}

Value* ShadowMemory::load(const Address& address, Slot slot) {
  Type* type = request().shadow_type(slot.kind);
  LoadInst* load = builder_.CreateAlignedLoad(type, locate(address, slot, false), shadow_alignment(type, builder_));
  if (is_number(slot.kind)) mark_access(*load, address);
  scopes_.record(*load, address.targets, true);
  return load;
}

void ShadowMemory::store(const Address& address, Slot slot, Value* value) {
  StoreInst* store =
      builder_.CreateAlignedStore(value, locate(address, slot, true), shadow_alignment(value->getType(), builder_));
  if (is_number(slot.kind)) mark_access(*store, address);
  scopes_.record(*store, address.targets, true);
}

void ShadowMemory::add_atomically(const Address& address, Slot slot, Value* value) {
  mark_access(*builder_.CreateAtomicRMW(AtomicRMWInst::FAdd, locate(address, slot, true), value, std::nullopt,
                                        AtomicOrdering::Monotonic),
              address);
}

void ShadowMemory::copy(const Address& target, const Address* source, Value* bytes, const CopyPlan& plan,
                        bool may_be_on_device) {
  if (!isa<Constant>(bytes) || !plan.is_short() || may_be_on_device) {
    for (const bool numbers : {false, true})
      copy_by_pattern(target, source, bytes, plan, numbers, may_be_on_device ? "copy_device_shadows" : "copy_shadows");
    return;
  }
  // All loads come first, because the two ends may overlap.
  const auto values = map_to_vector(plan.entries, [&](const CopyPlan::Entry& entry) -> Value* {
    return source && entry.moved ? load(*source, entry) : Constant::getNullValue(request().shadow_type(entry.kind));
  });
  for (const auto [entry, value] : zip_equal(plan.entries, values)) store(target, entry, value);
}

/// Copies either the numbers or the shadow pointers. They need separate calls, because reverse mode moves shadow
/// pointers in the forward sweep and adjoints in the reverse sweep.
void ShadowMemory::copy_by_pattern(const Address& target, const Address* source, Value* bytes, const CopyPlan& plan,
                                   bool numbers, StringRef support) {
  const std::vector<Run> runs = runs_of(plan, numbers);
  if (runs.empty()) return;
  Constant* pattern =
      make_pattern(*builder_.GetInsertBlock()->getModule(), runs, plan, activity_.reach(target.targets).looks_up,
                   source && activity_.reach(source->targets).looks_up, request());
  Value* null = ConstantPointerNull::get(builder_.getPtrTy());
  CallInst* call = call_support(
      support, {pattern, builder_.CreateZExtOrTrunc(bytes, builder_.getInt64Ty()), target.primal, packed(target.shadow),
                source ? source->primal : null, source ? packed(source->shadow) : null});
  if (numbers) mark_access(*call, target);
}

}  // namespace ebb::compiler
