#include "extensions/cuda/normal_form.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "extensions/cuda/assembly.hpp"
#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/objects.hpp"
#include "extensions/cuda/shuffles.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral expanded_attribute = "ebb-expanded";
constexpr StringLiteral kept_mark = "ebb.kept";
constexpr StringLiteral not_unrolled = "llvm.loop.unroll.disable";

void expand_allocation(CallBase& original, const Library& library) {
  CallBase& call = as_plain_call(original);
  IRBuilder<> builder(&call);
  Value* pointer = call.getArgOperand(0);
  AllocaInst* copy = create_variable(*call.getFunction(), builder.getPtrTy(), "allocated");
  builder.CreateStore(ConstantPointerNull::get(builder.getPtrTy()), copy);
  call.setArgOperand(0, copy);
  call.addFnAttr(Attribute::get(call.getContext(), expanded_attribute));
  builder.SetInsertPoint(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  Value* block = builder.CreateLoad(builder.getPtrTy(), copy);
  builder.CreateStore(builder.CreateCall(library.support("note_device_allocation"), {block, call.getArgOperand(1)}),
                      pointer);
}

/// Replaces a shuffle of a float or a double, because Clang's own version splits the number into integers.
bool expand_shuffle(CallBase& call, const Library& library) {
  const std::string function = demangled(call.getCalledFunction()->getName()).name;
  StringRef kind = function;
  if (!kind.consume_front("__") || !kind.consume_back("_sync")) return false;
  Function* source_of = library.support(("source_of_" + kind).str());
  if (!source_of) return false;
  IRBuilder<> builder(&call);
  Value* source = builder.CreateCall(source_of, {call.getArgOperand(2), call.getArgOperand(3)});
  replace(call, create_shuffle(call.getArgOperand(1), source, call.getArgOperand(0), library, builder));
  return true;
}

Value* as_bits(CallBase& call, StringRef name, IRBuilderBase& builder) {
  constexpr unsigned half = 32;
  const auto widened = [&](unsigned index) {
    return builder.CreateZExt(call.getArgOperand(index), builder.getInt64Ty());
  };
  if (name.contains("_as_")) return builder.CreateBitCast(call.getArgOperand(0), call.getType());
  if (name == "hiloint2double")
    return builder.CreateBitCast(builder.CreateOr(builder.CreateShl(widened(0), half), widened(1)), call.getType());
  if (name != "double2hiint" && name != "double2loint") return nullptr;
  Value* bits = builder.CreateBitCast(call.getArgOperand(0), builder.getInt64Ty());
  return builder.CreateTrunc(name == "double2hiint" ? builder.CreateLShr(bits, half) : bits, call.getType());
}

bool expand_libdevice(CallBase& call, StringRef name) {
  IRBuilder<> builder(&call);
  if (Value* bits = as_bits(call, name, builder)) {
    replace(call, bits);
  } else if (name == "double2float_rn") {
    replace(call, builder.CreateFPTrunc(call.getArgOperand(0), call.getType()));
  } else if (const auto [before, after] = name.split("sincos"); before != name) {
    for (const auto [index, part] : enumerate(std::array{"sin", "cos"}))
      builder.CreateStore(call_maths(builder, (before + part + after.rtrim('f')).str(), call.getArgOperand(0)),
                          call.getArgOperand(index + 1));
    replace(call, nullptr);
  } else if (name == "modf" || name == "modff") {
    Value* x = call.getArgOperand(0);
    Value* whole = call_maths(builder, "trunc", x);
    builder.CreateStore(whole, call.getArgOperand(1));
    replace(call, builder.CreateSelect(builder.CreateFCmpOEQ(x, whole),
                                       call_maths(builder, "copysign", {ConstantFP::get(x->getType(), 0), x}),
                                       builder.CreateFSub(x, whole)));
  } else {
    // Clang cannot tell that libdevice has no barriers, so it marks these calls as convergent.
    call.removeFnAttr(Attribute::Convergent);
    call.getCalledFunction()->setNotConvergent();
    call.addFnAttr(Attribute::WillReturn);
    if (none_of(call.args(), [](const Use& argument) { return argument->getType()->isPointerTy(); }))
      call.setDoesNotAccessMemory();
    return false;
  }
  return true;
}

bool reads_shared(const Instruction& instruction) {
  const auto* load = dyn_cast<LoadInst>(&instruction);
  return load && any_of(objects_at(load->getPointerOperand()), is_in_shared_memory);
}

bool has(const Loop& loop, function_ref<bool(const Instruction&)> is_wanted) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, is_wanted); });
}

/// Returns the call that stands in for a __shared__ variable. All dynamic arrays start at the same address, so they
/// share one call.
Value* stand_in(GlobalVariable& variable, Function& kernel) {
  IRBuilder<> builder(&kernel.getEntryBlock(), kernel.getEntryBlock().begin());
  Value* bytes =
      builder.getInt64(variable.isDeclaration() ? 0 : kernel.getDataLayout().getTypeAllocSize(variable.getValueType()));
  for (Instruction& instruction : kernel.getEntryBlock())
    if (auto* call = dyn_cast<CallInst>(&instruction);
        call && call->getCalledOperand()->getName() == shared_stand_in && call->getArgOperand(1) == bytes &&
        (variable.isDeclaration() || call->getArgOperand(0) == &variable))
      return call;
  CallInst* call = call_c(builder, shared_stand_in, builder.getPtrTy(), {&variable, bytes});
  call->addRetAttr(Attribute::NoAlias);
  call->addRetAttr(Attribute::NonNull);
  return call;
}

/// Makes one use of a pointer into shared memory use `generic` instead.
void make_generic(Use& use, Value& generic) {
  auto* user = cast<Instruction>(use.getUser());
  if (isa<AddrSpaceCastInst>(user) && user->getType() == generic.getType()) return replace(*user, &generic);
  if (isa<LoadInst, AtomicRMWInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) return use.set(&generic);
  Instruction* place = isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use)->getTerminator() : user;
  use.set(IRBuilder<>(place).CreateAddrSpaceCast(&generic, use->getType()));
}

}  // namespace

bool expand_cuda(CallBase& call, const Library& library) {
  StringRef name = call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
  if (!library.is_for_device()) {
    if (!is_cuda_allocation(name) || !library.support("note_device_allocation") || call.hasFnAttr(expanded_attribute))
      return false;
    expand_allocation(call, library);
    return true;
  }
  if (call.isInlineAsm()) return expand_assembly(call, library);
  if (expand_cub_shuffle(call, library)) return true;
  if (name.contains("__shfl") && (call.getType()->isFloatTy() || call.getType()->isDoubleTy()))
    return expand_shuffle(call, library);
  return name.consume_front("__nv_") && call.getCalledFunction()->isDeclaration() && expand_libdevice(call, name);
}

void keep_tile_loops(Function& kernel, const Library& library, function_ref<void()> optimise) {
  const auto is_barrier = [&](const Instruction& instruction) {
    return isa<CallBase>(instruction) && library.describe(cast<CallBase>(instruction)).sync == Sync::barrier;
  };
  const auto for_each_loop = [&](function_ref<void(Loop&)> visit) {
    const LoopInfo loops{DominatorTree(kernel)};
    for (Loop* loop : loops.getLoopsInPreorder()) visit(*loop);
  };
  for_each_loop([&](Loop& loop) {
    const Loop* parent = loop.getParentLoop();
    if (!parent || !has(*parent, is_barrier) || has(loop, is_barrier) || !has(loop, reads_shared) ||
        getBooleanLoopAttribute(&loop, not_unrolled))
      return;
    for (const StringRef mark : {kept_mark, not_unrolled}) addStringMetadataToLoop(&loop, mark.str().c_str(), 1);
  });
  optimise();
  for_each_loop([&](Loop& loop) {
    if (getBooleanLoopAttribute(&loop, kept_mark))
      loop.setLoopID(
          makePostTransformationMetadata(kernel.getContext(), loop.getLoopID(), {kept_mark, not_unrolled}, {}));
  });
}

void stand_in_for_shared(Function& kernel) {
  const auto uses_in_kernel = [&](Value& value) {
    SmallVector<Use*> uses;
    for (Use& use : value.uses())
      if (auto* user = dyn_cast<Instruction>(use.getUser());
          user && user->getFunction() == &kernel &&
          !(isa<CallInst>(user) && cast<CallInst>(user)->getCalledOperand()->getName() == shared_stand_in))
        uses.push_back(&use);
    return uses;
  };
  for (GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() != shared_space) continue;
    convertUsersOfConstantsToInstructions(&variable, &kernel, false);
    for (Use* use : uses_in_kernel(variable)) make_generic(*use, *stand_in(variable, kernel));
  }
}

}  // namespace ebb::compiler
