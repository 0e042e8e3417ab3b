#include "extensions/cuda/tape_room.hpp"

#include <llvm/IR/InstIterator.h>

#include <cassert>

#include "extensions/cuda/exports.hpp"
#include "extensions/cuda/lower.hpp"
#include "extensions/cuda/measure.hpp"
#include "ir/control_flow.hpp"
#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::uint64_t word = 8;
constexpr std::uint64_t short_tape = 1024;
constexpr std::uint64_t longest_unmeasured = 4096;
constexpr std::uint64_t longest_on_stack = 65536;

struct Bound {
  std::uint64_t bytes = 0;
  /// The last allocation that took more than all those before it together. A refusal points to it.
  const Instruction* largest = nullptr;
};

Bound bound_tape(Function& primal, const Library& library) {
  ControlFlow flow(primal);
  ScalarEvolution& evolution = flow.evolution();
  Bound bound;
  for (CallInst* call : tape_allocations(primal, library)) {
    const SCEV* size = evolution.getSCEV(call->getArgOperand(call->arg_size() - 1));
    if (const Loop* next = flow.loops().getLoopFor(call->getParent()->getSingleSuccessor());
        next && !next->contains(call))
      size = evolution.applyLoopGuards(size, next);
    std::uint64_t bytes = alignTo(evolution.getUnsignedRangeMax(size).getLimitedValue(Offsets::endless), word) +
                          overhead_of(*call, library);
    for (const Loop* loop = flow.loops().getLoopFor(call->getParent()); loop; loop = loop->getParentLoop()) {
      const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
      bytes = SaturatingMultiply<std::uint64_t>(bytes, trips == 0 ? Offsets::endless : trips);
    }
    if (bytes > bound.bytes) bound.largest = call;
    bound.bytes = SaturatingAdd(bound.bytes, bytes);
  }
  return bound;
}

SmallVector<CallInst*> calls_of(StringRef support, const Function& primal, const Library& library) {
  SmallVector<CallInst*> calls;
  for (User* user : library.support(support)->users())
    if (auto* call = cast<CallInst>(user); call->getFunction() == &primal) calls.push_back(call);
  return calls;
}

/// Finds room for the shadows of variables that outlive the primal. They lie within a contiguous tape, or beside a tape
/// that is interleaved with those of other threads.
void place_shadows(Function& primal, bool is_contiguous, const Library& library, detail::KernelNeeds& needs) {
  for (CallInst* call : calls_of("allocate_shadow", primal, library))
    if (is_contiguous) {
      IRBuilder<>(call).CreateCall(library.support("reserve"), to_vector_of<Value*>(call->args()));
    } else {
      needs.scratch_bytes += alignTo(cast<ConstantInt>(call->getArgOperand(1))->getZExtValue(), word);
    }
}

void put_on_stack(Function& primal, std::uint64_t bytes, const Library& library) {
  assert(bytes <= longest_on_stack && "a longer tape is refused or goes to global memory");
  assert(bytes % word == 0 && "bound_tape counts whole words");
  if (bytes == 0) return;
  AllocaInst* tape =
      create_variable(primal, ArrayType::get(Type::getInt64Ty(primal.getContext()), bytes / word), "tape");
  IRBuilder<>(tape->getNextNode()).CreateCall(library.support("use_own_tape"), {thread_of(primal), tape});
}

void check_each_allocation(Function& primal, const Library& library) {
  for (CallInst* call : tape_allocations(primal, library)) {
    IRBuilder<> builder(call);
    Value* bytes =
        builder.CreateAdd(call->getArgOperand(call->arg_size() - 1), builder.getInt64(overhead_of(*call, library)));
    builder.CreateCall(library.support("check_room"),
                       {thread_of(primal), bytes, device_place(*call, library, builder)});
  }
}

std::optional<Refusal> check_in_thread(const Bound& bound, const Request& request, const Library& library) {
  const std::vector<Place> places = bound.largest ? places_of(*bound.largest) : std::vector<Place>();
  if (bound.bytes > longest_on_stack)
    return Refusal{"cannot reverse this loop in one thread: its tape has no bound of " +
                       std::to_string(longest_on_stack) + " bytes or less at compile time",
                   "", "give the loop a constant limit, use ebb::jvp, or differentiate the whole kernel, with launch",
                   places, &request};
  if (request.mode == Mode::gradient || bound.bytes <= context_bytes(library)) return std::nullopt;
  return Refusal{"this context needs " + std::to_string(bound.bytes) + " bytes, and one in device code has " +
                     std::to_string(context_bytes(library)),
                 "",
                 "define EBB_DEVICE_CONTEXT_BYTES as that or more, before including Ebb",
                 {},
                 &request};
}

}  // namespace

TapeRoom find_tape_room(Function& primal, const Request& request, const Library& library, detail::KernelNeeds& needs) {
  const bool calls_exports = !calls_of("reserve", primal, library).empty();
  place_shadows(primal, calls_exports || !request.is_kernel(), library, needs);
  const Bound bound = bound_tape(primal, library);
  if (!request.is_kernel()) {
    if (auto refusal = check_in_thread(bound, request, library)) return {nullptr, std::move(refusal)};
    if (request.mode == Mode::gradient) put_on_stack(primal, bound.bytes, library);
    return {};
  }
  if (request.mode == Mode::gradient && bound.bytes <= short_tape) {
    put_on_stack(primal, bound.bytes, library);
    return {.is_on_stack = true};
  }
  if (bound.bytes <= longest_unmeasured) {
    needs.tape_bytes = bound.bytes;
    return {.must_be_contiguous = calls_exports};
  }
  const Measure measure = create_measure(primal, library);
  if (measure.obstacle)
    return {
        nullptr,
        Refusal{
            "cannot find the length of this kernel's tape: a loop depends on this call, which would have to run twice",
            "", "give the loop a constant limit, or define the function in this file", places_of(*measure.obstacle),
            &request}};
  needs.tape_size = measure.size;
  check_each_allocation(primal, library);
  return {.measure = measure.function, .must_be_contiguous = calls_exports};
}

}  // namespace ebb::compiler
