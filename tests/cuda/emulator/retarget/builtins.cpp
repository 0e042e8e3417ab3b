// Before:  %y = call float @llvm.nvvm.shfl.sync.down.f32(i32 %mask, float %x, i32 1, i32 31)
// After:   %r = call i64 @emulator_warp(i32 shuffle_down, i32 %mask, i64 <the bits of %x>, i32 1, i32 31, i32 <place>)
//          %y = <the low half of %r, as a float>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Regex.h>

#include <optional>

#include "retarget.hpp"

using namespace llvm;

namespace emulator {
namespace {

template <class Meaning>
using Names = std::initializer_list<std::pair<StringRef, Meaning>>;

// clang-format off
const Names<Register> registers = {
    {"tid.x", Register::thread_x},   {"tid.y", Register::thread_y},   {"tid.z", Register::thread_z},
    {"ntid.x", Register::threads_x}, {"ntid.y", Register::threads_y}, {"ntid.z", Register::threads_z},
    {"ctaid.x", Register::block_x},  {"ctaid.y", Register::block_y},  {"ctaid.z", Register::block_z},
    {"nctaid.x", Register::blocks_x}, {"nctaid.y", Register::blocks_y}, {"nctaid.z", Register::blocks_z},
    {"laneid", Register::lane}, {"warpid", Register::warp}, {"warpsize", Register::lanes_in_warp},
    {"lanemask.eq", Register::lane_bit}, {"lanemask.lt", Register::lanes_below}, {"lanemask.le", Register::lanes_up_to},
    {"lanemask.ge", Register::lanes_from}, {"lanemask.gt", Register::lanes_above},
    {"dynamic_smem_size", Register::dynamic_shared_bytes},
    {"clock", Register::clock}, {"clock64", Register::clock}, {"globaltimer", Register::clock}};

const Names<Barrier> barriers = {
    {"sync", Barrier::wait}, {"red.popc", Barrier::count}, {"red.and", Barrier::all}, {"red.or", Barrier::any}};

const Names<WarpOperation> warp_operations = {
    {"bar.warp.sync", WarpOperation::barrier}, {"activemask", WarpOperation::active_mask},
    {"shfl.sync.idx", WarpOperation::shuffle_index}, {"shfl.sync.up", WarpOperation::shuffle_up},
    {"shfl.sync.down", WarpOperation::shuffle_down}, {"shfl.sync.bfly", WarpOperation::shuffle_xor},
    {"vote.ballot.sync", WarpOperation::ballot}, {"vote.all.sync", WarpOperation::all},
    {"vote.any.sync", WarpOperation::any}, {"vote.uni.sync", WarpOperation::uniform},
    {"match.any.sync", WarpOperation::match_any}, {"match.all.sync", WarpOperation::match_all},
    {"redux.sync.add", WarpOperation::sum}, {"redux.sync.min", WarpOperation::min},
    {"redux.sync.max", WarpOperation::max}, {"redux.sync.umin", WarpOperation::unsigned_min},
    {"redux.sync.umax", WarpOperation::unsigned_max}, {"redux.sync.and", WarpOperation::bits_and},
    {"redux.sync.or", WarpOperation::bits_or}, {"redux.sync.xor", WarpOperation::bits_xor}};

const Names<Space> spaces = {
    {"global", Space::global}, {"shared", Space::shared}, {"const", Space::constant}, {"local", Space::local}};

const Names<AtomicRMWInst::BinOp> scoped_atomics = {
    {"add.gen.f", AtomicRMWInst::FAdd}, {"add.gen.i", AtomicRMWInst::Add}, {"exch.gen.i", AtomicRMWInst::Xchg},
    {"min.gen.i", AtomicRMWInst::Min}, {"max.gen.i", AtomicRMWInst::Max}, {"inc.gen.i", AtomicRMWInst::UIncWrap},
    {"dec.gen.i", AtomicRMWInst::UDecWrap}, {"and.gen.i", AtomicRMWInst::And}, {"or.gen.i", AtomicRMWInst::Or},
    {"xor.gen.i", AtomicRMWInst::Xor}};
// clang-format on

/// Takes the matching words off the front of `name`.
template <class Meaning>
std::optional<Meaning> consume(StringRef& name, const Names<Meaning>& names) {
  for (const auto& [words, meaning] : names)
    if (StringRef rest = name; rest.consume_front(words) && (rest.empty() || rest.starts_with("."))) {
      name = rest;
      return meaning;
    }
  return std::nullopt;
}

class Lowering {
 public:
  Lowering(CallInst& call, Places& places) : call_(call), places_(places), builder_(&call) {}

  /// Returns whether the call is known.
  bool lower_intrinsic(StringRef name) {
    if (name.consume_front("read.ptx.sreg.")) {
      const auto which = consume(name, registers);
      return which && replace(call_runtime(builder_, "register", builder_.getInt64Ty(), {code_of(builder_, *which)}));
    }
    if (name.consume_front("barrier.cta.")) {
      const auto kind = consume(name, barriers);
      const bool is_aligned = name.consume_front(".aligned");
      return kind && name == ".all" && replace(barrier(*kind, is_aligned, operand(0), operand(1)));
    }
    if (name.consume_front("isspacep.")) {
      const auto space = consume(name, spaces);
      return space && name.empty() &&
             replace(call_runtime(builder_, "is_in", builder_.getInt32Ty(), {code_of(builder_, *space), operand(0)}));
    }
    if (name.consume_front("atomic.")) return lower_scoped_atomic(name);
    if (name.starts_with("membar.") || name == "nanosleep") return replace(nullptr);
    const bool has_mask_last = name.starts_with("redux.");
    const auto operation = consume(name, warp_operations);
    return operation && replace(warp(*operation, operand(has_mask_last ? 1 : 0), operand(has_mask_last ? 0 : 1)));
  }

  bool lower_assembly(StringRef text) {
    static const Regex count(
        R"(^\{ *\.reg \.pred ([a-z]+); *setp\.ne\.u32 \1, \$1, 0; *barrier\.red\.popc\.u32 \$0, 0, \1; *\}$)");
    text = text.trim();
    if (count.match(text)) return replace(barrier(Barrier::count, false, builder_.getInt32(0), operand(0)));
    if (text.starts_with("ld.global.nc.") && text.count(';') == 1 && operand(0)->getType()->isPointerTy()) {
      // The device needs the address of a vector to be a multiple of its whole size.
      const Align whole(call_.getDataLayout().getTypeAllocSize(call_.getType()));
      call_.replaceAllUsesWith(builder_.CreateAlignedLoad(call_.getType(), operand(0), whole));
      call_.eraseFromParent();
      return true;
    }
    const bool is_hint = is_contained({"", "nanosleep.u32 $0;", "prefetch.global.L2 [$0];"}, text);
    return call_.getType()->isVoidTy() && is_hint && replace(nullptr);
  }

  bool lower_external(const Function& callee) {
    const StringRef name = callee.getName();
    Type* result = call_.getType();
    if (name == "vprintf") return replace(call_runtime(builder_, "vprintf", result, {operand(0), operand(1)}));
    if (name == "__assertfail")
      return replace(call_runtime(builder_, "assertfail", result, {operand(0), operand(1), operand(2), operand(3)}));
    if (name == "llvm.trap" || name == "llvm.debugtrap" || name == "llvm.ubsantrap")
      return replace(call_runtime(builder_, "trap", result, {}));
    if (StringRef rest = name; rest.consume_front("llvm.nvvm.")) return lower_intrinsic(rest);
    // The runtime defines libdevice. These intrinsics would reach memory behind the runtime's back.
    return name.starts_with("__nv_") || (callee.isIntrinsic() && !name.starts_with("llvm.masked."));
  }

 private:
  /// Zero if the call has no such operand.
  Value* operand(unsigned index) {
    return index < call_.arg_size() ? call_.getArgOperand(index) : builder_.getInt32(0);
  }

  Value* bits_of(Value* value, Type* wanted) {
    Type* as_integer = builder_.getIntNTy(value->getType()->getPrimitiveSizeInBits());
    return builder_.CreateZExt(builder_.CreateBitCast(value, as_integer), wanted);
  }

  Value* from_bits(Value* bits, Type* wanted) {
    if (auto* pair = dyn_cast<StructType>(wanted)) {
      Value* first = builder_.CreateInsertValue(PoisonValue::get(pair), from_bits(bits, pair->getElementType(0)), 0);
      return builder_.CreateInsertValue(first, from_bits(builder_.CreateLShr(bits, 32), pair->getElementType(1)), 1);
    }
    if (bits->getType() == wanted) return bits;
    return builder_.CreateBitCast(builder_.CreateTrunc(bits, builder_.getIntNTy(wanted->getPrimitiveSizeInBits())),
                                  wanted);
  }

  bool replace(Value* bits) {
    if (!call_.getType()->isVoidTy()) call_.replaceAllUsesWith(from_bits(bits, call_.getType()));
    call_.eraseFromParent();
    return true;
  }

  Value* barrier(Barrier kind, bool is_aligned, Value* id, Value* vote) {
    return call_runtime(builder_, "barrier", builder_.getInt32Ty(),
                        {code_of(builder_, kind), builder_.getInt32(is_aligned), id,
                         bits_of(vote, builder_.getInt32Ty()), places_.add(call_)});
  }

  Value* warp(WarpOperation operation, Value* mask, Value* value) {
    return call_runtime(builder_, "warp", builder_.getInt64Ty(),
                        {code_of(builder_, operation), mask, bits_of(value, builder_.getInt64Ty()), operand(2),
                         operand(3), places_.add(call_)});
  }

  bool lower_scoped_atomic(StringRef name) {
    constexpr auto order = AtomicOrdering::Monotonic;
    if (name.starts_with("cas.gen.i.")) {
      Value* outcome = builder_.CreateAtomicCmpXchg(operand(0), operand(1), operand(2), {}, order, order);
      return replace(builder_.CreateExtractValue(outcome, 0));
    }
    const auto operation = consume(name, scoped_atomics);
    return operation && replace(builder_.CreateAtomicRMW(*operation, operand(0), operand(1), {}, order));
  }

  CallInst& call_;
  Places& places_;
  IRBuilder<> builder_;
};

}  // namespace

void lower_builtins(Function& function, Places& places) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call) continue;
    if (const auto* assembly = dyn_cast<InlineAsm>(call->getCalledOperand())) {
      if (!Lowering(*call, places).lower_assembly(assembly->getAsmString()))
        refuse("the emulator does not know the assembly '" + assembly->getAsmString() + "' at " + place_of(*call));
    } else if (const auto* callee = dyn_cast<Function>(call->getCalledOperand()); callee && callee->isDeclaration()) {
      if (!Lowering(*call, places).lower_external(*callee))
        refuse("the emulator does not know '" + demangle(callee->getName()) + "' at " + place_of(*call));
    }
  }
}

}  // namespace emulator
