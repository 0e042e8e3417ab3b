#include "extensions/openmp/tasks.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "extensions/openmp/normal_form.hpp"
#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// These are the offsets of the fields of a kmp_task_t. The bounds belong to a `taskloop`, and both are inclusive.
constexpr std::int64_t shared_offset = 0;
constexpr std::int64_t routine_offset = 8;
constexpr std::int64_t lower_offset = 40;
constexpr std::int64_t upper_offset = 48;

constexpr std::uint64_t task_alignment = 64;

/// Set on the calls that take a task, once its allocation has made them unnecessary.
constexpr StringLiteral replaced_attribute = "ebb-replaced";

Value* field(Value* task, std::int64_t offset, IRBuilderBase& builder) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), task, offset);
}

Function* destructor_of(CallBase& allocation) {
  for (SmallVector<Value*> addresses{&allocation}; !addresses.empty();)
    for (User* user : addresses.pop_back_val()->users()) {
      if (isa<GetElementPtrInst>(user)) addresses.push_back(user);
      auto* stored = isa<StoreInst>(user) ? dyn_cast<Function>(user->getOperand(0)) : nullptr;
      if (stored && stored->getName().starts_with(".omp_task_destructor.")) return stored;
    }
  return nullptr;
}

/// Rewrites one call of `__kmpc_omp_task_alloc`, and the calls that take its result.
class Task {
 public:
  Task(CallBase& allocation, const Library& library)
      : allocation_(allocation),
        library_(library),
        builder_(allocation.getContext()),
        entry_(*cast<Function>(allocation.getArgOperand(5))),
        destructor_(destructor_of(allocation)),
        job_(create_job()) {}

  void run() {
    for (User* user : to_vector(allocation_.users()))
      if (auto* call = dyn_cast<CallBase>(user); call && expand(*call))
        call->addFnAttr(Attribute::get(call->getContext(), replaced_attribute));
    builder_.SetInsertPoint(&allocation_);
    replace(allocation_, allocate(nullptr));
  }

 private:
  /// An untied task runs in parts. Each part but the last asks for the next by clearing the task's routine.
  Function* create_job() {
    Function* job =
        create_like(entry_, FunctionType::get(builder_.getVoidTy(), builder_.getPtrTy(), false), "ebb.task");
    make_region(*job, "task");
    Value* task = job->getArg(0);
    const auto [start, part, end] = std::tuple(create_block(*job), create_block(*job), create_block(*job));
    builder_.SetInsertPoint(start);
    builder_.CreateBr(part);
    builder_.SetInsertPoint(part);
    builder_.CreateStore(builder_.getInt64(1), field(task, routine_offset, builder_));
    builder_.CreateCall(&entry_, {thread_number(builder_), task});
    const auto* flags = dyn_cast<ConstantInt>(allocation_.getArgOperand(2));
    Value* goes_on =
        flags && flags->getValue()[0]
            ? builder_.getFalse()
            : builder_.CreateIsNull(builder_.CreateLoad(builder_.getInt64Ty(), field(task, routine_offset, builder_)));
    builder_.CreateCondBr(goes_on, part, end);
    builder_.SetInsertPoint(end);
    destroy(task);
    builder_.CreateRetVoid();
    borrow_position(*job, entry_);
    return job;
  }

  static BasicBlock* create_block(Function& function) {
    return BasicBlock::Create(function.getContext(), "", &function);
  }

  Value* shared_of(Value* task) {
    return builder_.CreateLoad(builder_.getPtrTy(), field(task, shared_offset, builder_));
  }

  /// Returns a new task, which is a copy of `model` unless that is null.
  Value* allocate(Value* model) {
    Value* bytes = allocation_.getArgOperand(3);
    Value* shared_bytes = allocation_.getArgOperand(4);
    Value* task = call_c(builder_, "memalign", builder_.getPtrTy(), {builder_.getInt64(task_alignment), bytes});
    Value* shared = call_c(builder_, "malloc", builder_.getPtrTy(), shared_bytes);
    if (model) {
      builder_.CreateMemCpy(field(task, routine_offset, builder_), Align(8), field(model, routine_offset, builder_),
                            Align(8), builder_.CreateSub(bytes, builder_.getInt64(routine_offset)));
      builder_.CreateMemCpy(shared, Align(8), shared_of(model), Align(8), shared_bytes);
    }
    builder_.CreateStore(shared, field(task, shared_offset, builder_));
    return task;
  }

  void destroy(Value* task) {
    if (destructor_) builder_.CreateCall(destructor_, {thread_number(builder_), task});
    call_c(builder_, "free", builder_.getVoidTy(), shared_of(task));
    call_c(builder_, "free", builder_.getVoidTy(), task);
  }

  void start(Value* task, Value* is_deferred, Value* count = nullptr, Value* dependences = nullptr) {
    builder_.CreateCall(library_.support("before_task"),
                        {allocation_.getArgOperand(2), is_deferred, count ? count : builder_.getInt32(0),
                         dependences ? dependences : Constant::getNullValue(builder_.getPtrTy())});
    builder_.CreateCall(job_, task)->setDoesNotThrow();
    builder_.CreateCall(library_.support("after_task"));
  }

  /// Returns whether the call has become unnecessary.
  bool expand(CallBase& call) {
    const StringRef name = call.getCalledOperand()->getName();
    builder_.SetInsertPoint(&call);
    if (name == "__kmpc_omp_task") {
      start(&allocation_, builder_.getInt32(1));
    } else if (name == "__kmpc_omp_task_with_deps") {
      start(&allocation_, builder_.getInt32(1), call.getArgOperand(3), call.getArgOperand(4));
    } else if (name == "__kmpc_omp_task_begin_if0") {
      start(&allocation_, builder_.getInt32(0));
    } else if (name == "__kmpc_taskloop" || name == "__kmpc_taskloop_5") {
      expand_loop(call);
    } else {
      return name == "__kmpc_omp_task_complete_if0" || call.getCalledOperand() == &entry_;
    }
    return true;
  }

  /// Clang counts the iterations from zero in steps of one, and opens the task group itself.
  void expand_loop(CallBase& call) {
    Type* index = builder_.getInt64Ty();
    Value* one = builder_.getInt64(1);
    Value* count = builder_.CreateAdd(builder_.CreateLoad(index, field(&allocation_, upper_offset, builder_)), one);
    Value* tasks =
        builder_.CreateCall(library_.support("count_tasks"), {count, call.getArgOperand(8), call.getArgOperand(9)});
    Instruction* loop = SplitBlockAndInsertIfThen(builder_.CreateIsNotNull(tasks), &call, false);
    const auto [body, number] = SplitBlockAndInsertSimpleForLoop(tasks, loop->getIterator());
    builder_.SetInsertPoint(body);
    builder_.SetCurrentDebugLocation(call.getDebugLoc());
    // The first count % tasks chunks have one more iteration than the others.
    const auto start_of = [&](Value* chunk) {
      return builder_.CreateAdd(
          builder_.CreateMul(chunk, builder_.CreateUDiv(count, tasks)),
          builder_.CreateBinaryIntrinsic(Intrinsic::umin, chunk, builder_.CreateURem(count, tasks)));
    };
    Value* copy = allocate(&allocation_);
    Value* next = builder_.CreateAdd(number, one);
    builder_.CreateStore(start_of(number), field(copy, lower_offset, builder_));
    builder_.CreateStore(builder_.CreateSub(start_of(next), one), field(copy, upper_offset, builder_));
    if (auto* construct = dyn_cast<Function>(call.getArgOperand(call.arg_size() - 1)))
      builder_.CreateCall(construct, {copy, &allocation_,
                                      builder_.CreateZExt(builder_.CreateICmpEQ(next, tasks), builder_.getInt32Ty())});
    start(copy, call.getArgOperand(3));
    builder_.SetInsertPoint(&call);
    destroy(&allocation_);
  }

  CallBase& allocation_;
  const Library& library_;
  IRBuilder<> builder_;
  Function& entry_;
  Function* destructor_;
  Function* job_;
};

}  // namespace

bool normalise_task(CallBase& call, const Library& library) {
  const StringRef name = call.getCalledOperand()->getName();
  if (name == "__kmpc_omp_task_alloc" && isa<Function>(call.getArgOperand(5))) {
    Task(call, library).run();
    return true;
  }
  const bool is_replaced = call.hasFnAttr(replaced_attribute);
  const bool resumes = !is_replaced && name == "__kmpc_omp_task" && isa<LoadInst>(call.getArgOperand(2));
  if (IRBuilder<> builder(&call); resumes)
    builder.CreateStore(builder.getInt64(0), field(call.getArgOperand(2), routine_offset, builder));
  if (!is_replaced && !resumes) return false;
  replace(as_plain_call(call), call.getType()->isVoidTy() ? nullptr : Constant::getNullValue(call.getType()));
  return true;
}

}  // namespace ebb::compiler
