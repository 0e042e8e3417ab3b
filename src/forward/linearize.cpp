#include "forward/linearize.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Transforms/Utils/Local.h>

#include "analysis/byte_moves.hpp"
#include "analysis/unread_stores.hpp"
#include "forward/guards.hpp"
#include "forward/linear_call.hpp"
#include "forward/overlaps.hpp"
#include "forward/patterns.hpp"
#include "forward/rounding.hpp"
#include "forward/separate_calls.hpp"
#include "forward/shadow_memory.hpp"
#include "forward/tangents.hpp"
#include "forward/witness.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

std::unique_ptr<LinearFunction> declare(const Function& original, const Activity& activity) {
  LLVMContext& context = original.getContext();
  auto linear = std::make_unique<LinearFunction>();
  linear->original = &original;
  const bool is_thunk = &original == activity.flow().request().thunk;
  SmallVector<Type*> parameters(original.getFunctionType()->params());
  parameters.append(is_thunk ? 2 : 1, PointerType::getUnqual(context));
  for (const Argument& parameter : original.args()) {
    // Each argument of a thunk has an adjoint, and its callable has none.
    const Slots of_thunk(parameter.getArgNo() > 0 ? 1 : 0, {0, Kind::pointer});
    for (const Slot& slot : linear->parameters.emplace_back(is_thunk ? of_thunk : activity.slots(parameter)))
      parameters.push_back(activity.flow().request().shadow_type(slot.kind));
  }
  linear->result = activity.slots(activity.flow().result(original));
  SmallVector<Type*> results{original.getReturnType()};
  for (const Slot& slot : linear->result) results.push_back(activity.flow().request().shadow_type(slot.kind));
  Type* result = linear->result.empty() ? results.front() : StructType::get(context, results);
  linear->function =
      create_like(original, FunctionType::get(result, parameters, false), original.getName() + ".forward");
  return linear;
}

class Linearizer {
 public:
  Linearizer(const Activity& activity, const Threads& threads, const Linearization& all, LinearFunction& linear)
      : activity_(activity),
        threads_(threads),
        flow_(activity.flow()),
        all_(all),
        linear_(linear),
        builder_(linear.function->getContext()),
        scopes_(flow_.memory()),
        memory_(activity, builder_, *linear.arena(), scopes_),
        witness_(activity, *linear.arena()) {}

  void run(const OutsideAccesses& outside) {
    if (linear_.original == flow_.request().thunk) unread_ = find_unread_stores(activity_);
    copy_original();
    bind_parameters();
    if (const MessagePassing* messenger = outermost_messenger()) messenger->enter(*linear_.arena(), flow_, builder_);
    const auto body = flow_.body(*linear_.original);
    const auto phis = make_filter_range(body, IsaPred<PHINode>);
    for (const Instruction* phi : phis) create_phis(cast<PHINode>(*phi));
    for (const Instruction* instruction : body) {
      visit(*instruction);
      for (const Slot& slot : isa<PHINode>(instruction) ? Slots() : activity_.slots(*instruction))
        if (shadows_.count({instruction, slot})) define(*instruction, slot, watched(*instruction, *instruction, slot));
    }
    for (const Instruction* phi : phis) complete_phis(cast<PHINode>(*phi));
    check_overlaps(linear_, outside, activity_,
                   {[&](const Value& value) { return primal(value); },
                    [&](const Value& pointer) { return shadow(pointer, {0, Kind::pointer}); }});
    // No access is left in the scopes that these intrinsics declare, and the intrinsics would count as side effects.
    for (const Instruction* declaration : make_filter_range(body, IsaPred<NoAliasScopeDeclInst>))
      cast<Instruction>(primal(*declaration))->eraseFromParent();
    if (!flow_.request().is_nested) drop_identities(body);
    std::tie(linear_.tape_scope, linear_.other_scopes) = scopes_.attach(builder_.getContext());
    witness_.finish(linear_.original == flow_.request().thunk);
    position_calls(*linear_.function);
    inherit_region(*linear_.original, *linear_.function);
    if (threads_.reverse_serially()) linear_.function->addFnAttr(serial_attribute);
    if (width() > 1) linear_.function->addFnAttr(width_attribute, std::to_string(width()));
  }

 private:
  [[nodiscard]] unsigned width() const { return flow_.request().width; }

  /// Returns the library that passes the derivative's messages, if this function is the thunk and there are any.
  [[nodiscard]] const MessagePassing* outermost_messenger() const {
    if (linear_.original != flow_.request().thunk || flow_.messages().empty()) return nullptr;
    return flow_.library().describe(*flow_.messages().front()).messenger;
  }

  /// The calls that only change a derivative have done their work. If they stayed, the tape would hold their results.
  void drop_identities(ArrayRef<Instruction*> body) {
    for (const Instruction* original : body)
      if (!identity_kind(*original).empty()) {
        auto& clone = cast<CallBase>(*primal(*original));
        linear_.origins.erase(&clone);
        replace(clone, clone.getArgOperand(0));
      }
  }

  void copy_original() {
    clone_body(*linear_.original, *linear_.function, clones_);
    linear_.arena()->setName("arena");
    for (const BasicBlock& block : *linear_.original) {
      linear_.origins[primal(block)] = &block;
      for (Instruction& clone : *cast<BasicBlock>(primal(block))) {  // Ebb's own scopes replace these.
        clone.setMetadata(LLVMContext::MD_alias_scope, nullptr);
        clone.setMetadata(LLVMContext::MD_noalias, nullptr);
        // LLVM would warn that it cannot vectorise the derivative of `omp simd`.
        if (MDNode* hints = clone.getMetadata(LLVMContext::MD_loop))
          clone.setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(
                                                      clone.getContext(), hints,
                                                      {"llvm.loop.vectorize.", "llvm.loop.parallel_accesses"}, {}));
      }
      for (const Instruction& instruction : block)
        if (isa<LoadInst, StoreInst, AtomicRMWInst, CallBase, AllocaInst>(instruction))
          linear_.origins[primal(instruction)] = &instruction;
    }
  }

  void bind_parameters() {
    builder_.SetInsertPoint(linear_.function->getEntryBlock().begin());
    std::size_t count = 0;
    for (const Slots& slots : linear_.parameters) count += slots.size();
    Argument* next = linear_.function->arg_end() - count;
    for (const auto [parameter, slots] : zip_equal(linear_.original->args(), linear_.parameters))
      for (const Slot& slot : slots) define(parameter, slot, unpacked(parameter, slot, next++));
  }

  Value* primal(const Value& original) const {
    Value* clone = clones_.lookup(&original);
    return clone ? clone : const_cast<Value*>(&original);
  }

  Shadow shadow(const Value& original, Slot slot) {
    if (const auto found = shadows_.find({&original, slot}); found != shadows_.end()) return found->second;
    return {Constant::getNullValue(flow_.request().shadow_type(slot.kind)),
            is_number(slot.kind) ? nullptr : builder_.getFalse()};
  }

  /// Returns the shadow of a value that `at` computes or stores, marked for ebb::estimate_error (rounding.hpp).
  Shadow watched(const Instruction& at, const Value& value, Slot slot) {
    const Shadow own = shadow(value, slot);
    return is_number(slot.kind) ? Shadow{watch_rounding(at, *primal(value), *own.value, flow_, builder_)} : own;
  }

  void define(const Value& original, Slot slot, Shadow shadow) {
    if (!shadow.value) return;
    if (!shadow.value->hasName() && !isa<Constant>(shadow.value))
      shadow.value->setName(is_number(slot.kind) ? "d_" + original.getName() : original.getName() + ".shadow");
    shadows_[{&original, slot}] = shadow;
  }

  [[nodiscard]] Reach reach_of(const Value& original, Slot slot) const {
    const Field* field = flow_.contents(original).find(slot.offset, slot.kind);
    return activity_.reach(field ? field->targets : Targets());
  }

  /// Undoes ShadowMemory::packed: a shadow pointer that may be absent is present if it is not null.
  Shadow unpacked(const Value& original, Slot slot, Value* value) {
    if (is_number(slot.kind)) return {value};
    return {value, reach_of(original, slot).may_be_null ? builder_.CreateIsNotNull(value) : builder_.getTrue()};
  }

  Address address_of(const Value& pointer) {
    return {primal(pointer), shadow(pointer, {0, Kind::pointer}), flow_.targets(pointer),
            threads_.contention(*current_, pointer)};
  }

  void create_phis(const PHINode& phi) {
    builder_.SetInsertPoint(cast<Instruction>(primal(phi)));
    for (const Slot& slot : activity_.slots(phi)) {
      Shadow merged{builder_.CreatePHI(flow_.request().shadow_type(slot.kind), phi.getNumIncomingValues())};
      if (!is_number(slot.kind)) merged.present = builder_.getTrue();
      if (!is_number(slot.kind) && reach_of(phi, slot).may_be_null)
        merged.present = builder_.CreatePHI(builder_.getInt1Ty(), phi.getNumIncomingValues());
      define(phi, slot, merged);
    }
  }

  void complete_phis(const PHINode& phi) {
    for (const Slot& slot : activity_.slots(phi))
      for (const Use& incoming : phi.incoming_values()) {
        const Shadow merged = shadow(phi, slot);
        auto* block = cast<BasicBlock>(primal(*phi.getIncomingBlock(incoming)));
        cast<PHINode>(merged.value)->addIncoming(shadow(*incoming, slot).value, block);
        if (auto* flag = dyn_cast_or_null<PHINode>(merged.present))
          flag->addIncoming(shadow(*incoming, slot).present, block);
      }
  }

  void visit(const Instruction& original) {
    current_ = &original;
    auto& clone = cast<Instruction>(*primal(original));
    if (isa<ReturnInst>(clone)) return visit_return(original, clone);
    if (isa<PHINode>(clone) || (clone.isTerminator() && !isa<InvokeInst>(clone))) return;
    const auto* invoke = dyn_cast<InvokeInst>(&clone);
    builder_.SetInsertPoint(invoke ? invoke->getNormalDest()->getFirstInsertionPt() : std::next(clone.getIterator()));
    builder_.SetCurrentDebugLocation(clone.getDebugLoc());
    if (threads_.linearize_sync(original, clone, *linear_.arena(), builder_)) return;
    const auto has_shadow = [&](const Value& pointer) { return shadow(pointer, {0, Kind::pointer}).present; };
    witness_.tell(original, clone, has_shadow, builder_);
    add_guards(original, clone, *linear_.arena(), activity_);
    if (const auto* load = dyn_cast<LoadInst>(&original)) return visit_load(*load, clone);
    if (const auto* store = dyn_cast<StoreInst>(&original)) return visit_store(*store, clone);
    if (is_atomic_sum(original)) return visit_atomic_sum(cast<AtomicRMWInst>(original));
    if (const auto* call = dyn_cast<CallBase>(&original); call && visit_call(*call, cast<CallBase>(clone))) return;
    for (const Slot& slot : activity_.slots(original)) define(original, slot, derive(original, clone, slot));
  }

  /// Computes one slot's shadow for an instruction that does not access memory. An empty result stands for zero.
  Shadow derive(const Instruction& original, Instruction& clone, Slot slot) {
    if (auto* local = dyn_cast<AllocaInst>(&clone)) {
      const ObjectId object = flow_.targets(original).begin()->object;
      if (!activity_.owns_shadow(object)) return {};
      const bool sweeps_together = linear_.original == flow_.request().thunk && flow_.request().mode == Mode::gradient;
      return {memory_.allocate_on_stack(*local, object, !sweeps_together), builder_.getTrue()};
    }
    if (auto* address = dyn_cast<GetElementPtrInst>(&clone)) {
      const Shadow base = shadow(*original.getOperand(0), slot);
      if (width() > 1) return displaced(base, emitGEPOffset(&builder_, clone.getDataLayout(), address, true));
      const GEPNoWrapFlags flags =
          base.present == builder_.getTrue() ? address->getNoWrapFlags() : GEPNoWrapFlags::none();
      return {builder_.CreateGEP(address->getSourceElementType(), base.value, to_vector_of<Value*>(address->indices()),
                                 "", flags),
              base.present};
    }
    if (isa<SelectInst>(original)) {
      const Shadow yes = shadow(*original.getOperand(1), slot);
      const Shadow no = shadow(*original.getOperand(2), slot);
      if (is_number(slot.kind) && flow_.request().carried == Carried::pattern && is_decided_by_numbers(original, flow_))
        return {join_patterns(yes.value, no.value, *linear_.arena(), flow_.library(), builder_)};
      Shadow chosen{builder_.CreateSelect(clone.getOperand(0), yes.value, no.value),
                    is_number(slot.kind) ? nullptr : builder_.getTrue()};
      if (chosen.present && reach_of(original, slot).may_be_null)
        chosen.present = yes.present == no.present
                             ? yes.present
                             : builder_.CreateSelect(clone.getOperand(0), yes.present, no.present);
      return chosen;
    }
    const auto moves = byte_moves(original);
    for (const ByteMove& move : moves.value_or(ByteMoves())) {
      const Slot source{slot.offset - move.to + move.from, slot.kind};
      if (move.carries(source.offset, source.offset + size_of(slot.kind)) && shadows_.count({move.source, source}))
        return shadow(*move.source, source);
    }
    if (!is_number(slot.kind)) return displaced(original, clone, slot);
    if (moves) return {};
    const auto tangents = map_to_vector(original.operands(), [&](const Use& operand) -> Value* {
      const auto kind = kind_of(operand->getType());
      Value* tangent = kind && is_number(*kind) ? shadow(*operand, {0, *kind}).value : nullptr;
      return isa_and_nonnull<Constant>(tangent) ? nullptr : tangent;
    });
    if (flow_.request().carried == Carried::pattern)
      return {pattern_of(clone, tangents, *linear_.arena(), flow_.library(), builder_)};
    return {tangent_of(clone, tangents, flow_.library(), builder_)};
  }

  Shadow displaced(Shadow base, Value* bytes) {
    return {builder_.CreatePtrAdd(base.value, memory_.stretched(bytes)), base.present};
  }

  /// Integer arithmetic moves a shadow by as much as it moves the primal.
  Shadow displaced(const Instruction& original, Instruction& clone, Slot slot) {
    if (!isa<BinaryOperator, CallBase>(original)) return {};
    const auto as_integer = [&](Value* value) { return builder_.CreateBitOrPointerCast(value, builder_.getInt64Ty()); };
    for (const Use& operand : original.operands())
      if (shadows_.count({operand, slot}))
        return displaced(shadow(*operand, slot), builder_.CreateSub(as_integer(&clone), as_integer(primal(*operand))));
    return {};
  }

  void visit_load(const LoadInst& load, Instruction& clone) {
    const Address address = address_of(*load.getPointerOperand());
    scopes_.record(clone, address.targets, false);
    for (const Slot& slot : activity_.slots(load)) {
      Shadow loaded = unpacked(load, slot, memory_.load(address, slot));
      if (!is_number(slot.kind) && reach_of(load, slot).may_be_users && flow_.request().mode != Mode::forward) {
        // An adjoint that the user copied from its argument may still point into that argument. Such a pointer counts
        // as having no shadow.
        Value* pointer = &clone;
        if (!clone.getType()->isPointerTy())
          pointer = builder_.CreateAlignedLoad(builder_.getPtrTy(),
                                               builder_.CreatePtrAdd(address.primal, builder_.getInt64(slot.offset)),
                                               shadow_alignment(builder_.getPtrTy(), builder_));
        loaded.present =
            builder_.CreateAnd(loaded.present, builder_.CreateICmpNE(loaded.value, builder_.CreateFreeze(pointer)));
      }
      define(load, slot, loaded);
    }
  }

  void visit_store(const StoreInst& store, Instruction& clone) {
    const Address address = address_of(*store.getPointerOperand());
    scopes_.record(clone, address.targets, false);
    if (flow_.request().is_on_device()) set_contention(clone, address.contention);
    for (const Slot& slot : activity_.stored_slots(store))
      if (!is_number(slot.kind) || !unread_.contains(&store))
        memory_.store(address, slot, memory_.packed(watched(store, *store.getValueOperand(), slot)));
  }

  void visit_atomic_sum(const AtomicRMWInst& update) {
    for (const Slot& slot : activity_.slots(*update.getValOperand())) {
      Value* tangent = shadow(*update.getValOperand(), slot).value;
      memory_.add_atomically(address_of(*update.getPointerOperand()), slot,
                             update.getOperation() == AtomicRMWInst::FSub ? builder_.CreateFNeg(tangent) : tangent);
    }
  }

  /// Returns false if the caller must still derive the shadows of the call's result.
  bool visit_call(const CallBase& call, CallBase& clone) {
    switch (const Callee callee = flow_.library().describe(call); callee.role) {
      case Role::body:
        if (activity_.is_active(*call.getCalledFunction())) visit_active_call(call, clone);
        return true;
      case Role::elemental:
        return false;
      case Role::separate:
        if (flow_.active_separate_calls().contains(&call)) visit_separate_call(call, clone);
        return true;
      case Role::message:
        if (flow_.messages().contains(&call)) callee.messenger->linearize(for_extension(call, clone));
        return true;
      case Role::routine:
        if (!activity_.traffic(call).empty()) visit_routine(call, clone);
        return true;
      case Role::allocate:
        visit_allocation(call, clone, callee);
        return true;
      case Role::deallocate:
        if (!callee.is_on_device) memory_.free(address_of(*call.getArgOperand(0)), *call.getFunction());
        return true;
      case Role::copy: {
        const Address source = address_of(*call.getArgOperand(1));
        memory_.copy(address_of(*call.getArgOperand(0)), &source, clone.getArgOperand(2), activity_.plan(call),
                     callee.is_on_device);
        return true;
      }
      case Role::fill:
        memory_.copy(address_of(*call.getArgOperand(0)), nullptr, clone.getArgOperand(2), activity_.plan(call),
                     callee.is_on_device);
        return true;
      case Role::shuffle:
        for (const Slot& slot : activity_.slots(call))
          if (Value* tangent = shadow(*call.getArgOperand(0), slot).value; !isa<Constant>(tangent))
            define(call, slot,
                   {emit(builder_, Operation::shuffle, tangent->getType(),
                         {tangent, clone.getArgOperand(1), clone.getArgOperand(2)})});
        return true;
      case Role::identity:
        for (const Slot& slot : activity_.slots(call)) define(call, slot, shadow(*call.getArgOperand(0), slot));
        return true;
      default:
        if (call.getCalledOperand()->getName().starts_with("_ZN3ebb6detail16derivative_orderI") &&
            !activity_.slots(*call.getArgOperand(0)).empty())
          count_order(clone);
        return callee.is_of_arena;  // Memory from the arena lies in none of the arguments.
    }
  }

  /// Counts this differentiation in the result of `derivative_order` (detail/maths/formulas.hpp). A sparsity pattern
  /// counts twice, because it also describes second derivatives.
  void count_order(CallBase& order) {
    Value* raised = builder_.CreateAdd(&order, builder_.getInt32(flow_.request().carried == Carried::pattern ? 2 : 1));
    order.replaceUsesWithIf(raised, [&](const Use& use) { return use.getUser() != raised; });
  }

  void visit_separate_call(const CallBase& call, CallBase& clone) {
    builder_.SetInsertPoint(&clone);
    const auto shadows =
        map_to_vector(drop_begin(call.args()), [&](const Use& argument) { return shadow_of_(*argument); });
    if (threads_.call_export(for_extension(call, clone), shadows)) return;
    linearize_separate_call(call, clone, shadows, *linear_.arena(), activity_, builder_);
  }

  /// Calls one of the functions of detail::RoutineAdaptor. The reverse stage fills in the last argument of `primal`.
  void visit_routine(const CallBase& call, CallBase& clone) {
    const bool reverses = flow_.request().mode != Mode::forward;
    builder_.SetInsertPoint(&clone);
    SmallVector<Value*> arguments(clone.args());
    arguments[1] = linear_.arena();
    unsigned looked_up = 0;
    for (const auto [index, array] : enumerate(arrays_of(call))) {
      const bool is_active = activity_.has_derivative(array);
      arguments.push_back(is_active ? memory_.packed(shadow(*array.address, {0, Kind::pointer}))
                                    : ConstantPointerNull::get(builder_.getPtrTy()));
      if (is_active && (array.is_written || activity_.reach(flow_.targets(*array.address)).looks_up))
        looked_up |= 1U << index;
    }
    arguments.push_back(builder_.getInt32(looked_up));
    if (reverses) arguments.push_back(builder_.getInt32(0));
    CallBase* made =
        call_instead(clone, part_of(call, reverses ? RoutinePart::primal : RoutinePart::forward), arguments, builder_);
    if (reverses)
      mark_linear(*emit(builder_, Operation::pullback, StructType::get(call.getContext()),
                        {&part_of(call, RoutinePart::propagate), made, linear_.arena()}));
    clone.eraseFromParent();
    clones_[&call] = made;
    linear_.origins[made] = &call;
  }

  LinearCall for_extension(const CallBase& call, CallBase& clone) {
    return {call, clone, *linear_.arena(), activity_, builder_, shadow_of_};
  }

  void visit_allocation(const CallBase& call, CallBase& clone, const Callee& allocator) {
    const ObjectId object = flow_.targets(call).begin()->object;
    if (flow_.retains(allocator)) retain(*clone.getArgOperand(2), *allocator.counting, *clone.getModule());
    if (!activity_.is_shadowed(object)) return;
    if (allocator.is_per_block || allocator.is_on_device) {
      if (activity_.owns_shadow(object))
        define(call, {0, Kind::pointer},
               {memory_.allocate_on_device(clone, allocator.is_per_block), builder_.getTrue()});
      return;
    }
    Value* bytes = clone.getArgOperand(allocator.size_argument);
    if (allocator.is_calloc()) bytes = builder_.CreateMul(bytes, clone.getArgOperand(1));
    if (!clone.hasRetAttr(Attribute::NonNull))
      bytes = builder_.CreateSelect(builder_.CreateIsNull(&clone), builder_.getInt64(0), bytes);
    // Resizing a block copies all its usable bytes.
    if (Function* usable_size = allocator.measure_in(*clone.getModule()))
      bytes = builder_.CreateCall(usable_size, &clone);
    if (memory_.can_reuse_shadow(object)) {
      CallInst* shadow = memory_.allocate_reusable(address_of(call), bytes);
      linear_.reusable_shadows.emplace_back(shadow, object);
      return define(call, {0, Kind::pointer}, {shadow, builder_.getTrue()});
    }
    if (activity_.owns_shadow(object))
      define(call, {0, Kind::pointer}, {memory_.allocate_on_heap(bytes), builder_.getTrue()});
    memory_.copy(address_of(call), nullptr, bytes, activity_.plan(call));
  }

  /// The reverse sweep may read the allocation, so the arena holds a reference to it.
  void retain(Value& record, const ReferenceCounting& counting, Module& module) {
    builder_.CreateCall(module.getFunction(counting.retain), &record);
    builder_.CreateCall(flow_.library().support("free_later"), {linear_.arena(), module.getFunction(counting.release),
                                                                &record, builder_.getInt64(0), builder_.getInt64(0)});
  }

  void visit_active_call(const CallBase& call, CallBase& clone) {
    const LinearFunction& callee = *all_.find(call.getCalledFunction())->second;
    builder_.SetInsertPoint(&clone);
    SmallVector<Value*> arguments(clone.args());
    arguments.push_back(linear_.arena());
    for (const auto [argument, slots] : zip_equal(call.args(), callee.parameters))
      for (const Slot& slot : slots) arguments.push_back(memory_.packed(shadow(*argument, slot)));
    CallBase* results = call_instead(clone, *callee.function, arguments, builder_);
    if (!clone.getType()->isVoidTy())
      clone.replaceAllUsesWith(callee.result.empty() ? results : builder_.CreateExtractValue(results, 0));
    for (const auto [index, slot] : enumerate(callee.result))
      define(call, slot, unpacked(call, slot, builder_.CreateExtractValue(results, index + 1)));
    if (!isa<InvokeInst>(clone)) builder_.SetInsertPoint(clone.getNextNode());
    clone.eraseFromParent();
  }

  void visit_return(const Instruction& original, Instruction& clone) {
    builder_.SetInsertPoint(&clone);
    memory_.leave_function();
    threads_.before_return(*linear_.arena(), builder_);
    if (const MessagePassing* messenger = outermost_messenger()) messenger->leave(*linear_.arena(), flow_, builder_);
    if (linear_.result.empty()) return;
    Value* results =
        builder_.CreateInsertValue(PoisonValue::get(linear_.function->getReturnType()), clone.getOperand(0), 0);
    for (const auto [index, slot] : enumerate(linear_.result))
      results = builder_.CreateInsertValue(results, memory_.packed(shadow(*original.getOperand(0), slot)), index + 1);
    builder_.CreateRet(results);
    clone.eraseFromParent();
  }

  const Activity& activity_;
  const Threads& threads_;
  const Flow& flow_;
  const Linearization& all_;
  LinearFunction& linear_;
  IRBuilder<> builder_;
  AliasScopes scopes_;
  ShadowMemory memory_;
  WitnessCalls witness_;
  ValueToValueMapTy clones_;
  std::map<std::pair<const Value*, Slot>, Shadow> shadows_;
  DenseSet<const Instruction*> unread_;
  const Instruction* current_ = nullptr;
  const std::function<Value*(const Value&)> shadow_of_ = [this](const Value& pointer) {
    return memory_.packed(shadow(pointer, {0, Kind::pointer}));
  };
};

}  // namespace

Linearization linearize(const Activity& activity, const Threads& threads) {
  Linearization all;
  for (const Function* function : activity.flow().functions())
    if (activity.is_active(*function)) all.try_emplace(function, declare(*function, activity));

  const OutsideAccesses outside = find_outside_accesses(activity);
  for (const auto& [original, linear] : all) Linearizer(activity, threads, all, *linear).run(outside);
  return all;
}

}  // namespace ebb::compiler
