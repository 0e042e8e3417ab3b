#include "extensions/mpi/linearize.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include "analysis/aliasing.hpp"
#include "analysis/outside_accesses.hpp"
#include "extensions/mpi/buffers.hpp"
#include "extensions/mpi/second_order.hpp"
#include "forward/separate_calls.hpp"
#include "forward/shadow_memory.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Declares the function ebb_mpi_`name`, which src/mpi/log.cpp defines.
FunctionCallee declare(StringRef name, Type* result, ArrayRef<Value*> arguments, IRBuilderBase& builder) {
  const auto types = map_to_vector(arguments, [](const Value* argument) { return argument->getType(); });
  return builder.GetInsertBlock()->getModule()->getOrInsertFunction(("ebb_mpi_" + name).str(),
                                                                    FunctionType::get(result, types, false));
}

Value* call_library(StringRef name, Type* result, ArrayRef<Value*> arguments, IRBuilderBase& builder) {
  return builder.CreateCall(declare(name, result, arguments, builder), arguments);
}

void add_reverse(Value* mark, Value& arena, const Flow& flow, IRBuilderBase& builder) {
  if (flow.request().mode == Mode::forward) return;
  Value* reverse = declare("reverse", builder.getVoidTy(), {mark, &arena}, builder).getCallee();
  mark_linear(*emit(builder, Operation::pullback, StructType::get(builder.getContext()), {reverse, mark, &arena}));
}

/// Returns whether the user has marked as EBB_CONSTANT every call that could hide a message.
bool trusts_opaque_code(const Flow& flow) {
  bool trusts = flow.active_separate_calls().empty();
  flow.for_each_instruction([&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    trusts &= !call || !writes_everything(*call, flow) || flow.library().role(*call) == Role::constant;
  });
  return trusts;
}

/// Returns a constant mpi::BufferLayout.
Constant* layout_of(const LinearCall& message, const std::optional<MessageCall::Buffer>& buffer) {
  const Flow& flow = message.activity.flow();
  const RawUse use = buffer ? raw_use_of(message.original, *buffer, flow) : RawUse{};
  const CopyPlan plan =
      use.is_possible ? message.activity.numbers_from(*message.original.getArgOperand(buffer->address)) : CopyPlan();
  return ConstantStruct::getAnon({pattern_of_numbers(*message.clone.getModule(), plan, flow.request()),
                                  message.builder.getInt8(plan.is_ambiguous()),
                                  message.builder.getInt8(use.fills_words),
                                  message.builder.getInt8(use.is_unexpected)});
}

}  // namespace

void linearize_message(const LinearCall& message) {
  const auto& [call, clone, arena, activity, builder, shadow_of] = message;
  const Flow& flow = activity.flow();
  const MessageCall& row = *flow.library().describe(call).message;
  Value* mark = nullptr;
  {
    const IRBuilderBase::InsertPointGuard guard(builder);
    builder.SetInsertPoint(&clone);
    Value* null = ConstantPointerNull::get(builder.getPtrTy());
    SmallVector<Constant*> site{place_text(call, flow, builder)};  // The layout must match mpi::Site.
    SmallVector<Value*> arguments{&arena, null};
    for (const auto& buffer : {row.sent, row.received}) {
      const Value* address = buffer ? call.getArgOperand(buffer->address) : null;
      const std::uint8_t planes = activity.planes(*address);
      site.append({builder.getInt8(planes), builder.getInt8(activity.reach(flow.targets(*address)).looks_up)});
      arguments.append(
          {buffer ? clone.getArgOperand(buffer->address) : null, planes != 0 ? shadow_of(*address) : null});
    }
    site.append({builder.getInt8(true), layout_of(message, row.sent), layout_of(message, row.received)});
    Constant* facts = ConstantStruct::getAnon(site);
    arguments[1] =
        new GlobalVariable(*clone.getModule(), facts->getType(), true, GlobalValue::PrivateLinkage, facts, "ebb.site");
    if (flow.request().is_nested) return add_tangent_call(message, arguments);
    mark = call_library("announce", builder.getInt64Ty(), arguments, builder);
  }
  call_library("conclude", builder.getVoidTy(), &arena, builder);
  add_reverse(mark, arena, flow, builder);
}

void enter_messages(Value& arena, const Flow& flow, IRBuilderBase& builder) {
  if (flow.request().is_nested) return;  // The outer derivative has the log.
  Value* mode = builder.getInt32(static_cast<unsigned>(flow.request().mode));
  add_reverse(
      call_library("enter", builder.getInt64Ty(), {&arena, mode, builder.getInt32(trusts_opaque_code(flow))}, builder),
      arena, flow, builder);
  if (has_tangent_calls(flow)) call_library("second_order", builder.getVoidTy(), &arena, builder);
  if (flow.request().carried == Carried::pattern) call_library("pattern", builder.getVoidTy(), &arena, builder);
  if (follows_windows(flow)) call_library("follow_windows", builder.getVoidTy(), &arena, builder);
}

void leave_messages(Value& arena, const Flow& flow, IRBuilderBase& builder) {
  if (flow.request().is_nested) return;
  call_library("leave", builder.getVoidTy(), {&arena, builder.getInt32(flow.request().exported == nullptr)}, builder);
}

}  // namespace ebb::compiler
