#include "extensions/mpi/second_order.hpp"

#include "analysis/refuser.hpp"
#include "extensions/mpi/buffers.hpp"
#include "extensions/mpi/calls.hpp"
#include "ir/operations.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct SecondOrderChecker : Refuser {
  SecondOrderChecker(const Activity& of, std::vector<Refusal>& refusals) : Refuser(of.flow(), refusals), activity(of) {}

  void run() {
    const Request& request = flow_.request();
    const bool is_outer = has_tangent_calls(flow_);
    if (!is_outer && !request.is_nested) return;
    for (const CallBase* call : flow_.messages()) {
      const StringRef name = call->getCalledOperand()->getName();
      const MessageCall& row = *flow_.library().describe(*call).message;
      const std::string opening = "cannot take a second derivative of '" + name.str() + "'";
      if (is_outer && request.is_nested)
        return refuse(*call, "cannot take a third derivative of a call of MPI", "use differences of the Hessian");
      if ((request.is_nested && request.mode != Mode::forward) || request.exported)
        return refuse(*call, opening + " in an inner gradient or an exported derivative",
                      "use ebb::hvp or ebb::hessian, and compile all the function's files with Ebb");
      if ((row.starts && orders_shared_memory(name)) || ((row.sent || row.received) && !is_transfer(name)))
        refuse(*call, opening, "use messages and collectives without packing");
      if (flow_.in_regions().contains(call->getFunction()))
        refuse(*call, opening + " among several threads", "make the call outside any parallel region");
      for (const auto& buffer : {row.sent, row.received})
        if (request.is_nested && buffer && !has_plain_numbers(*call, *buffer))
          refuse(*call, opening + ", whose buffer has numbers as bytes or of several types",
                 "send each type of number under its own datatype, such as MPI_DOUBLE");
    }
  }

  [[nodiscard]] bool has_plain_numbers(const CallBase& call, const MessageCall::Buffer& buffer) const {
    const Value& address = *call.getArgOperand(buffer.address);
    const std::uint8_t planes = activity.planes(address);
    return planes == 0 || (!raw_use_of(call, buffer, flow_).is_certain &&
                           (has_single_bit(planes) || !activity.reach(flow_.targets(address)).looks_up));
  }

  const Activity& activity;
};

}  // namespace

void add_tangent_call(const LinearCall& message, ArrayRef<Value*> announcement) {
  const auto& [call, clone, arena, activity, builder, shadow_of] = message;
  const MessageCall& row = *activity.flow().library().describe(call).message;
  if (!row.sent && !row.received) return;
  SmallVector<Value*> arguments(clone.args());
  for (const auto& [buffer, position] : {std::pair(row.sent, 2), {row.received, 4}}) {
    if (!buffer) continue;
    const Value& address = *call.getArgOperand(buffer->address);
    Value*& tangents = arguments[buffer->address] = announcement[position + 1];
    // The outer analysis must see that the tangents may lie in the inner derivative's table.
    if (const unsigned planes = activity.planes(address);
        planes != 0 && activity.reach(activity.flow().targets(address)).looks_up)
      tangents =
          emit(builder, Operation::locate, builder.getPtrTy(),
               {builder.CreateIsNotNull(tangents), tangents, announcement[position], &arena,
                builder.getInt8(countr_zero(planes)), builder.getInt8(static_cast<std::uint8_t>(Fallback::look_up))});
  }
  call_c(builder, tangent_marker, builder.getVoidTy(), announcement);
  CallInst* added = builder.CreateCall(clone.getFunctionType(), clone.getCalledOperand(), arguments);
  added->setAttributes(clone.getAttributes());
  added->setDoesNotThrow();
}

bool has_tangent_calls(const Flow& flow) {
  bool has = false;
  flow.for_each_instruction([&](const Instruction& instruction) {
    has |= isa<CallBase>(instruction) && cast<CallBase>(instruction).getCalledOperand()->getName() == tangent_marker;
  });
  return has;
}

void check_second_order(const Activity& activity, std::vector<Refusal>& refusals) {
  if (!activity.flow().messages().empty()) SecondOrderChecker(activity, refusals).run();
}

}  // namespace ebb::compiler
