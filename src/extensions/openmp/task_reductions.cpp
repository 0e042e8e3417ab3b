#include "extensions/openmp/task_reductions.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The words of a kmp_taskred_input_t.
enum Input : std::uint8_t { variable, original, size, initialiser, finaliser, combiner, flags, input_words };

/// The copies lie this far apart at least, so that no two threads share a cache line.
constexpr std::uint64_t copy_alignment = 64;

/// Clang stores a flag only for a variable whose size is not known until a task runs.
bool has_flag(const Value& address) {
  return any_of(address.users(), [](const User* user) {
    return isa<StoreInst>(user) ? user->getOperand(0)->getType()->isIntegerTy(32)
                                : isa<GetElementPtrInst>(user) && has_flag(*user);
  });
}

/// Returns the calls that end the task group in which an instruction stands.
SmallVector<Instruction*> ends_of_group(Instruction& inside) {
  SmallVector<Instruction*> ends;
  DenseSet<const BasicBlock*> seen;
  for (SmallVector<std::pair<Instruction*, int>> pending{{&inside, 0}}; !pending.empty();) {
    auto [next, depth] = pending.pop_back_val();
    for (; !next->isTerminator() && depth >= 0; next = next->getNextNode()) {
      const StringRef name = isa<CallBase>(next) ? cast<CallBase>(next)->getCalledOperand()->getName() : "";
      depth += static_cast<int>(name == "__kmpc_taskgroup") - static_cast<int>(name == "__kmpc_end_taskgroup");
      if (depth < 0) ends.push_back(next);
    }
    for (BasicBlock* block : successors(next->getParent()))
      if (depth >= 0 && seen.insert(block).second) pending.emplace_back(&block->front(), depth);
  }
  return ends;
}

/// One variable of a reduction.
class Copies {
 public:
  /// Makes the copies before `start`.
  Copies(CallBase& start, unsigned number) : builder_(&start) {
    for (const unsigned word : seq<unsigned>(flags))
      input_[word] =
          builder_.CreateLoad(word == size ? static_cast<Type*>(builder_.getInt64Ty()) : builder_.getPtrTy(),
                              builder_.CreateConstInBoundsGEP1_32(builder_.getPtrTy(), start.getArgOperand(2),
                                                                  (number * input_words) + word));
    threads_ =
        builder_.CreateZExt(call_c(builder_, "omp_get_num_threads", builder_.getInt32Ty(), {}), builder_.getInt64Ty());
    stride_ =
        builder_.CreateAnd(builder_.CreateAdd(input_[size], builder_.getInt64(copy_alignment - 1)), -copy_alignment);
    first_ = call_c(builder_, "memalign", builder_.getPtrTy(),
                    {builder_.getInt64(copy_alignment), builder_.CreateMul(threads_, stride_)});
    call(input_[initialiser], {open_loop(start), input_[original]});
  }

  /// Returns the fields of a detail::ReductionCopies.
  [[nodiscard]] std::array<Value*, 4> description() const { return {input_[variable], first_, stride_, threads_}; }

  void combine(Instruction& before) {
    Value* copy = open_loop(before);
    call(input_[combiner], {input_[variable], copy});
    const DebugLoc place = builder_.getCurrentDebugLocation();
    builder_.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder_.CreateIsNotNull(input_[finaliser]), builder_.GetInsertPoint(), false));
    builder_.SetCurrentDebugLocation(place);
    call(input_[finaliser], copy);
    builder_.SetInsertPoint(&before);
    call_c(builder_, "free", builder_.getVoidTy(), first_);
  }

 private:
  /// Puts the builder in a new loop over the copies, and returns the current one.
  Value* open_loop(Instruction& before) {
    const DebugLoc place = builder_.getCurrentDebugLocation();
    const auto [body, thread] = SplitBlockAndInsertSimpleForLoop(threads_, before.getIterator());
    builder_.SetInsertPoint(body);
    builder_.SetCurrentDebugLocation(place);
    return builder_.CreateInBoundsPtrAdd(first_, builder_.CreateMul(thread, stride_));
  }

  void call(Value* function, ArrayRef<Value*> arguments) {
    const SmallVector<Type*> pointers(arguments.size(), builder_.getPtrTy());
    builder_.CreateCall(FunctionType::get(builder_.getVoidTy(), pointers, false), function, arguments)
        ->setDoesNotThrow();
  }

  IRBuilder<> builder_;
  std::array<Value*, flags> input_{};
  Value* threads_;
  Value* stride_;
  Value* first_;
};

void expand_start(CallBase& start) {
  const unsigned count = cast<ConstantInt>(start.getArgOperand(1))->getZExtValue();
  SmallVector<Instruction*> after_ends = ends_of_group(start);
  for (Instruction*& end : after_ends) end = end->getNextNode();
  SmallVector<Value*> words;
  for (const unsigned number : seq(count)) {
    Copies copies(start, number);
    append_range(words, copies.description());
    for (Instruction* after : after_ends) copies.combine(*after);
  }
  IRBuilder<> builder(&start);
  replace(start, create_array(words, builder));
}

}  // namespace

bool normalise_task_reduction(CallBase& call, const Library& library) {
  const StringRef name = call.getCalledOperand()->getName();
  if (name == "__kmpc_taskred_init" && !has_flag(*call.getArgOperand(2))) {
    expand_start(call);
    return true;
  }
  if (name != "__kmpc_task_reduction_get_th_data" || isa<Constant>(call.getArgOperand(1))) return false;
  IRBuilder<> builder(&call);
  Value* thread = call_c(builder, "omp_get_thread_num", builder.getInt32Ty(), {});
  replace(call, builder.CreateCall(library.support("reduction_copy"),
                                   {call.getArgOperand(1), call.getArgOperand(2), thread}));
  return true;
}

}  // namespace ebb::compiler
