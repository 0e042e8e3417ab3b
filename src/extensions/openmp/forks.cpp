#include "extensions/openmp/forks.hpp"

#include "extensions/openmp/normal_form.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Path = SmallVector<unsigned, 2>;

class Fork {
 public:
  Fork(Function& region, const Library& library, bool has_tasks)
      : region_(region),
        library_(library),
        has_tasks_(has_tasks),
        builder_(region.getContext()),
        pack_(StructType::get(region.getContext(), region.getFunctionType()->params())),
        half_(region.getFnAttribute(half_attribute).getValueAsString()),
        arena_(half_ == "propagate" ? 1 : region.getFnAttributeAsParsedInteger(region_attribute)) {
    find_results(region.getReturnType(), {});
    create_share();
  }

  void replace(CallBase& call) {
    builder_.SetInsertPoint(&call);
    Function& caller = *call.getFunction();
    AllocaInst* pack = create_variable(caller, pack_, "pack");
    for (const auto [index, argument] : enumerate(call.args()))
      builder_.CreateStore(argument, builder_.CreateStructGEP(pack_, pack, index));
    if (is_job(region_)) return start_job(call, *pack);
    AllocaInst* sums = create_variable(caller, ArrayType::get(builder_.getDoubleTy(), numbers_.size()), "sums");
    Value* frame = fork(call, {share_, pack, sums, builder_.getInt64(numbers_.size())});
    if (!call.getType()->isVoidTy()) {
      Value* all = PoisonValue::get(call.getType());
      for (const auto [index, path] : enumerate(numbers_)) {
        Value* sum = builder_.CreateLoad(builder_.getDoubleTy(), sum_at(sums, index));
        all = builder_.CreateInsertValue(
            all, convert(sum, ExtractValueInst::getIndexedType(call.getType(), path), path), path);
      }
      call.replaceAllUsesWith(half_ == "primal" ? builder_.CreateInsertValue(all, frame, frame_) : all);
    }
    call.eraseFromParent();
  }

 private:
  void find_results(Type* type, const Path& path) {
    if (type->isPointerTy()) frame_ = path;
    if (type->isFloatingPointTy()) numbers_.push_back(path);
    for (const auto [index, member] : enumerate(type->subtypes())) {
      Path longer = path;
      longer.push_back(index);
      find_results(member, longer);
    }
  }

  /// Whether a result is the name of a set of inputs. Such results follow the struct of the region's own sums.
  [[nodiscard]] bool is_name(const Path& path) const {
    return half_ == "pattern" && path.size() == 1 && region_.getReturnType()->getStructElementType(0)->isStructTy();
  }

  Value* convert(Value* number, Type* type, const Path& path) {
    if (!is_name(path)) return builder_.CreateFPCast(number, type);
    const auto bits_of = [&](const Type* real) { return builder_.getIntNTy(real->getPrimitiveSizeInBits()); };
    return builder_.CreateBitCast(
        builder_.CreateZExtOrTrunc(builder_.CreateBitCast(number, bits_of(number->getType())), bits_of(type)), type);
  }

  Value* fork(CallBase& call, SmallVector<Value*> arguments) {
    const bool is_plain = arena_ == call.arg_size();
    if (!is_plain) arguments.push_back(call.getArgOperand(arena_));
    if (half_ == "propagate") arguments.push_back(call.getArgOperand(0));
    if (half_ == "primal") arguments.push_back(builder_.getInt32(region_.hasFnAttribute(serial_attribute)));
    if (half_ == "pattern")
      arguments.push_back(builder_.getInt64(count_if(numbers_, [&](const Path& path) { return is_name(path); })));
    const StringRef family = is_root(&region_) ? "root_" : "fork_";
    const StringRef unreversed = is_plain ? "plain" : "forward";
    return call_instead(call, *library_.support((family + (half_.empty() ? unreversed : half_)).str()), arguments,
                        builder_);
  }

  /// The runtime keeps a job's frame and calls its propagate, so the caller's reverse sweep has nothing to do.
  void start_job(CallBase& call, AllocaInst& pack) {
    if (half_ != "propagate") {
      Module& module = *region_.getParent();
      Function* propagate = module.getFunction(region_.getFnAttribute(propagate_attribute).getValueAsString());
      builder_.CreateCall(
          library_.support(("start_" + runner_of(region_)).str()),
          {share_, &pack, builder_.getInt64(module.getDataLayout().getTypeAllocSize(pack_)),
           propagate ? Fork(*propagate, library_, has_tasks_).share_ : Constant::getNullValue(builder_.getPtrTy()),
           builder_.getInt32(arena_ < call.arg_size())});
    }
    compiler::replace(as_plain_call(call),
                      call.getType()->isVoidTy() ? nullptr : Constant::getNullValue(call.getType()));
  }

  Value* sum_at(Value* sums, unsigned index) {
    return builder_.CreateConstGEP1_32(builder_.getDoubleTy(), sums, index);
  }

  void create_share() {
    Type* pointer = builder_.getPtrTy();
    share_ = create_like(region_, FunctionType::get(pointer, SmallVector<Type*>(4, pointer), false),
                         region_.getName() + ".share");
    builder_.SetInsertPoint(BasicBlock::Create(region_.getContext(), "entry", share_));
    SmallVector<Value*> arguments;
    for (const auto [index, type] : enumerate(pack_->elements()))
      arguments.push_back(index == arena_
                              ? static_cast<Value*>(share_->getArg(1))
                              : builder_.CreateLoad(type, builder_.CreateStructGEP(pack_, share_->getArg(0), index)));
    if (half_ == "propagate") arguments[0] = share_->getArg(2);
    Value* returned = builder_.CreateCall(&region_, arguments);
    // The threads must run their last tasks while they still have their arenas.
    if (has_tasks_ && runner_of(region_).empty() && half_ != "propagate")
      call_c(builder_, "__kmpc_barrier", builder_.getVoidTy(),
             {Constant::getNullValue(pointer), thread_number(builder_)});
    for (const auto [index, path] : enumerate(numbers_))
      builder_.CreateStore(convert(builder_.CreateExtractValue(returned, path), builder_.getDoubleTy(), path),
                           sum_at(share_->getArg(3), index));
    builder_.CreateRet(half_ == "primal" ? builder_.CreateExtractValue(returned, frame_)
                                         : Constant::getNullValue(pointer));
  }

  Function& region_;
  const Library& library_;
  bool has_tasks_;
  IRBuilder<> builder_;
  StructType* pack_;
  StringRef half_;
  /// The index of the arena parameter, or the parameter count if the region has no derivative.
  std::uint64_t arena_;
  SmallVector<Path> numbers_;  ///< The positions of the numbers in the region's result.
  Path frame_;
  Function* share_ = nullptr;
};

}  // namespace

void fork_regions(Module& module, const Library& library) {
  // The calls are listed first, because each share has one more that must stay.
  SmallVector<std::pair<Function*, SmallVector<User*>>> regions;
  for (Function& function : module) {
    // The user's module numbers its outlined functions in its own way, so they must not be matched by name.
    if (function.hasLocalLinkage() && function.getName().contains(".omp")) function.setName("ebb.outlined");
    const bool is_plain_root = is_root(&function) && !function.hasFnAttribute(half_attribute);
    if (function.hasFnAttribute(region_attribute) && !function.use_empty() && !is_plain_root)
      regions.emplace_back(&function, function.users());
  }
  const bool has_tasks = any_of(make_first_range(regions), [](Function* any) { return runner_of(*any) == "task"; });
  for (const auto& [region, calls] : regions) {
    Fork fork(*region, library, has_tasks);
    for (User* call : calls) fork.replace(cast<CallBase>(*call));
  }
}

}  // namespace ebb::compiler
