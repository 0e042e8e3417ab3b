#include "forward/linearize.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Transforms/Utils/Local.h>

#include "analysis/byte_moves.hpp"
#include "core/functions.hpp"
#include "core/kokkos.hpp"
#include "core/operations.hpp"
#include "core/refusal.hpp"
#include "cuda/exports.hpp"
#include "cuda/meetings.hpp"
#include "cuda/uniform_loads.hpp"
#include "forward/foreign_calls.hpp"
#include "forward/messages.hpp"
#include "forward/patterns.hpp"
#include "forward/rounding.hpp"
#include "forward/shadow_memory.hpp"
#include "forward/tangents.hpp"
#include "parallel/forks.hpp"
#include "parallel/sharing.hpp"
#include "parallel/sync.hpp"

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
  Linearizer(const Activity& activity, const Sharing& sharing, const Linearization& all, LinearFunction& linear)
      : activity_(activity),
        sharing_(sharing),
        flow_(activity.flow()),
        all_(all),
        linear_(linear),
        builder_(linear.function->getContext()),
        scopes_(flow_.memory()),
        memory_(activity, builder_, *linear.arena(), scopes_) {}

  void run() {
    copy_original();
    bind_parameters();
    if (opens_log()) enter_messages(*linear_.arena(), flow_, builder_);
    const auto body = flow_.body(*linear_.original);
    const auto phis = make_filter_range(body, IsaPred<PHINode>);
    for (const Instruction* phi : phis) create_phis(cast<PHINode>(*phi));
    for (const Instruction* instruction : body) {
      visit(*instruction);
      for (const Slot& slot : isa<PHINode>(instruction) ? Slots() : activity_.slots(*instruction))
        if (shadows_.count({instruction, slot})) define(*instruction, slot, watched(*instruction, *instruction, slot));
    }
    for (const Instruction* phi : phis) complete_phis(cast<PHINode>(*phi));
    // No access is in the scopes that these declare, and they would count as effects.
    for (const Instruction* declaration : make_filter_range(body, IsaPred<NoAliasScopeDeclInst>))
      cast<Instruction>(primal(*declaration))->eraseFromParent();
    std::tie(linear_.tape_scope, linear_.other_scopes) = scopes_.attach(builder_.getContext());
    position_calls(*linear_.function);
    inherit_region(*linear_.original, *linear_.function);
    hoist_uniform_loads(*linear_.function);
    if (sharing_.takes_turns()) linear_.function->addFnAttr(turns_attribute);
    if (lanes() > 1) linear_.function->addFnAttr(lanes_attribute, std::to_string(lanes()));
  }

 private:
  [[nodiscard]] unsigned lanes() const { return flow_.request().lanes; }

  [[nodiscard]] bool opens_log() const {
    return linear_.original == flow_.request().thunk && !flow_.messages().empty();
  }

  void copy_original() {
    clone_body(*linear_.original, *linear_.function, clones_);
    linear_.arena()->setName("arena");
    for (const BasicBlock& block : *linear_.original) {
      linear_.origins[primal(block)] = &block;
      for (Instruction& clone : *cast<BasicBlock>(primal(block))) {  // Ebb's own scopes take their place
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

  /// The shadow of a value that `at` computes or stores.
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
    const Lane* lane = flow_.contents(original).find(slot.offset, slot.kind);
    return activity_.reach(lane ? lane->targets : Targets());
  }

  Shadow unpacked(const Value& original, Slot slot, Value* value) {
    if (is_number(slot.kind)) return {value};
    return {value, reach_of(original, slot).may_be_null ? builder_.CreateIsNotNull(value) : builder_.getTrue()};
  }

  Address address_of(const Value& pointer) {
    return {primal(pointer), shadow(pointer, {0, Kind::pointer}), flow_.targets(pointer),
            sharing_.contention(*current_, pointer)};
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
    if (const Grid* grid = sharing_.grid()) {
      if (linearize_meeting(original, clone, *linear_.arena(), *grid, builder_)) return;
    } else {
      linearize_sync(original, clone, *linear_.arena(), flow_, builder_);
    }
    if (const auto* load = dyn_cast<LoadInst>(&original)) return visit_load(*load, clone);
    if (const auto* store = dyn_cast<StoreInst>(&original)) return visit_store(*store, clone);
    if (is_atomic_sum(original)) return visit_atomic_sum(cast<AtomicRMWInst>(original));
    if (const auto* call = dyn_cast<CallBase>(&original); call && visit_call(*call, cast<CallBase>(clone))) return;
    for (const Slot& slot : activity_.slots(original)) define(original, slot, derive(original, clone, slot));
  }

  Shadow derive(const Instruction& original, Instruction& clone, Slot slot) {
    if (auto* local = dyn_cast<AllocaInst>(&clone)) {
      if (!activity_.owns_shadow(flow_.targets(original).begin()->object)) return {};
      const bool sweeps_together = linear_.original == flow_.request().thunk && flow_.request().mode == Mode::gradient;
      return {memory_.allocate_on_stack(*local, !sweeps_together), builder_.getTrue()};
    }
    if (auto* address = dyn_cast<GetElementPtrInst>(&clone)) {
      const Shadow base = shadow(*original.getOperand(0), slot);
      if (lanes() > 1) return displaced(base, emitGEPOffset(&builder_, clone.getDataLayout(), address, true));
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
        // An adjoint that was copied from its argument may still point into it. That means "none".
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
    if (sharing_.grid()) set_contention(clone, address.contention);
    for (const Slot& slot : activity_.stored_slots(store))
      memory_.store(address, slot, memory_.packed(watched(store, *store.getValueOperand(), slot)));
  }

  void visit_atomic_sum(const AtomicRMWInst& update) {
    for (const Slot& slot : activity_.slots(*update.getValOperand())) {
      Value* tangent = shadow(*update.getValOperand(), slot).value;
      memory_.add_atomically(address_of(*update.getPointerOperand()), slot,
                             update.getOperation() == AtomicRMWInst::FSub ? builder_.CreateFNeg(tangent) : tangent);
    }
  }

  /// Returns whether the call's result has been dealt with.
  bool visit_call(const CallBase& call, CallBase& clone) {
    if (flow_.has_known_targets(call)) guard_untried_target(call, clone);
    if (activity_.may_read_foreign_globals(call)) guard_globals(call, clone);
    switch (const Callee callee = flow_.library().describe(call); callee.role) {
      case Role::body:
        if (activity_.is_active(*call.getCalledFunction())) visit_active_call(call, clone);
        return true;
      case Role::elemental:
        if (callee.is_masked && !activity_.slots(*call.getArgOperand(1)).empty()) guard_mask(call, clone);
        return false;
      case Role::foreign:
        if (flow_.active_foreign_calls().contains(&call)) visit_foreign_call(call, clone);
        return true;
      case Role::message:
        if (flow_.messages().contains(&call)) visit_message(call, clone);
        return true;
      case Role::allocate:
        visit_allocation(call, clone, callee);
        return true;
      case Role::deallocate:
        if (!callee.is_on_device) memory_.free(address_of(*call.getArgOperand(0)));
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
        return callee.is_of_arena;  // what it returns lies in none of its arguments
    }
  }

  /// The analysis says that this call never runs, but a function pointer cast to another type would get here.
  /// So would a destructor whose virtual table has an alias in its place, which is harmless if it moves no number.
  void guard_untried_target(const CallBase& call, CallBase& clone) {
    const auto is_plain_destructor = [&](const Target& target) {
      const auto* callee = dyn_cast<Function>(flow_.memory()[target.object].site);
      return callee && (callee->getName().ends_with("D1Ev") || callee->getName().ends_with("D2Ev")) &&
             !activity_.moves_numbers(*callee);
    };
    const Targets& targets = flow_.targets(*call.getCalledOperand());
    if (!targets.empty() && all_of(targets, is_plain_destructor)) return;
    IRBuilder<> before(&clone);
    before.CreateCall(flow_.library().support("unknown_target"), {linear_.arena(), place_text(call, flow_, before)});
  }

  void guard_mask(const CallBase& call, CallBase& clone) {
    IRBuilder<> before(&clone);
    Value* slope = clone.getArgOperand(2);
    before
        .CreateCall(flow_.library().support("check_mask"),
                    {linear_.arena(), before.CreateFCmpUNO(slope, slope), place_text(call, flow_, before)})
        ->addParamAttr(1, Attribute::ZExt);
  }

  void guard_globals(const CallBase& call, CallBase& clone) {
    IRBuilder<> before(&clone);
    before.CreateCall(flow_.library().support("require_passive_globals"),
                      {linear_.arena(), place_text(call, flow_, before),
                       before.CreateGlobalString(readable_name(*call.getCalledFunction()))});
  }

  void visit_foreign_call(const CallBase& call, CallBase& clone) {
    builder_.SetInsertPoint(&clone);
    const auto shadows = map_to_vector(drop_begin(call.args()), [&](const Use& argument) {
      return memory_.packed(shadow(*argument, {0, Kind::pointer}));
    });
    if (flow_.request().is_on_device()) return call_device_export(clone, shadows, *linear_.arena(), flow_, builder_);
    linearize_foreign_call(call, clone, shadows, *linear_.arena(), activity_, builder_);
  }

  void visit_message(const CallBase& call, CallBase& clone) {
    const auto shadow_of = [&](const Value& buffer) { return memory_.packed(shadow(buffer, {0, Kind::pointer})); };
    linearize_message(call, clone, shadow_of, *linear_.arena(), activity_, builder_);
  }

  void visit_allocation(const CallBase& call, CallBase& clone, const Callee& allocator) {
    const ObjectId object = flow_.targets(call).begin()->object;
    if (allocator.is_freed_unseen && flow_.keeps_views()) keep_view(*clone.getArgOperand(2), *clone.getModule());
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
    // realloc copies all the usable bytes.
    if (Function* usable_size = usable_size_of(clone)) bytes = builder_.CreateCall(usable_size, &clone);
    if (activity_.owns_shadow(object))
      define(call, {0, Kind::pointer}, {memory_.allocate_on_heap(bytes), builder_.getTrue()});
    memory_.copy(address_of(call), nullptr, bytes, activity_.plan(call));
  }

  void keep_view(Value& record, Module& module) {
    builder_.CreateCall(module.getFunction(retain_view), &record);
    builder_.CreateCall(flow_.library().support("free_later"), {linear_.arena(), module.getFunction(release_view),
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
    if (sharing_.grid()) wait_for_others(*linear_.arena(), *sharing_.grid(), builder_);
    if (opens_log()) leave_messages(*linear_.arena(), flow_, builder_);
    if (linear_.result.empty()) return;
    Value* results =
        builder_.CreateInsertValue(PoisonValue::get(linear_.function->getReturnType()), clone.getOperand(0), 0);
    for (const auto [index, slot] : enumerate(linear_.result))
      results = builder_.CreateInsertValue(results, memory_.packed(shadow(*original.getOperand(0), slot)), index + 1);
    builder_.CreateRet(results);
    clone.eraseFromParent();
  }

  const Activity& activity_;
  const Sharing& sharing_;
  const Flow& flow_;
  const Linearization& all_;
  LinearFunction& linear_;
  IRBuilder<> builder_;
  AliasScopes scopes_;
  ShadowMemory memory_;
  ValueToValueMapTy clones_;
  std::map<std::pair<const Value*, Slot>, Shadow> shadows_;
  const Instruction* current_ = nullptr;
};

}  // namespace

Linearization linearize(const Activity& activity, const Sharing& sharing) {
  Linearization all;
  for (const Function* function : activity.flow().functions())
    if (activity.is_active(*function)) all.try_emplace(function, declare(*function, activity));

  for (const auto& [original, linear] : all) Linearizer(activity, sharing, all, *linear).run();
  return all;
}

}  // namespace ebb::compiler
