#include "extensions/cuda/shuffles.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/Regex.h>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned last_lane = 31;
constexpr unsigned segment_shift = 8;

}  // namespace

Value* own_lane(IRBuilderBase& builder) {
  return builder.CreateIntrinsic(builder.getInt32Ty(), Intrinsic::nvvm_read_ptx_sreg_laneid, {});
}

ShuffleSource source_of(ShuffleKind kind, Value* operand, Value* bounds, IRBuilderBase& builder) {
  Value* own = own_lane(builder);
  Value* segment_bits = builder.CreateAnd(builder.CreateLShr(bounds, segment_shift), last_lane);
  Value* inner_bits = builder.CreateXor(segment_bits, last_lane);
  Value* segment = builder.CreateAnd(own, segment_bits);
  Value* furthest = builder.CreateOr(segment, builder.CreateAnd(bounds, inner_bits));
  operand = builder.CreateAnd(operand, last_lane);
  const auto wanted_lane = [&] {
    if (kind == ShuffleKind::up) return builder.CreateSub(own, operand);
    if (kind == ShuffleKind::down) return builder.CreateAdd(own, operand);
    if (kind == ShuffleKind::butterfly) return builder.CreateXor(own, operand);
    return builder.CreateOr(segment, builder.CreateAnd(operand, inner_bits));
  };
  Value* wanted = wanted_lane();
  Value* is_in_range =
      builder.CreateICmp(kind == ShuffleKind::up ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLE, wanted, furthest);
  return {builder.CreateSelect(is_in_range, wanted, own), is_in_range};
}

Value* create_shuffle(Value* value, Value* lane, Value* mask, const Library& library, IRBuilderBase& builder) {
  Type* type = value->getType();
  if (type->isFloatingPointTy())
    return builder.CreateCall(library.support(type->isFloatTy() ? "shuffle_float" : "shuffle_double"),
                              {value, lane, mask});
  constexpr unsigned word_bits = 32;
  Value* result = ConstantInt::get(type, 0);
  for (unsigned shift = 0; shift < type->getIntegerBitWidth(); shift += word_bits) {
    Value* word = builder.CreateTrunc(builder.CreateLShr(value, shift), builder.getInt32Ty());
    word = builder.CreateIntrinsic(word->getType(), Intrinsic::nvvm_shfl_sync_idx_i32,
                                   {mask, word, lane, builder.getInt32(last_lane)});
    result = builder.CreateOr(builder.CreateShl(builder.CreateZExt(word, type), shift), result);
  }
  return result;
}

bool expand_cub_shuffle(CallBase& call, const Library& library) {
  // An inline namespace that names CUB's version may come before the function. Its template arguments are the width of
  // the logical warp and the type.
  static const Regex mangled("^_ZN3cub.*(9ShuffleUp|11ShuffleDown|12ShuffleIndex)ILi([0-9]+)E[fd]EET0_S[0-9]*_(i?ij)$");
  const StringRef name = call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
  SmallVector<StringRef> parts;
  unsigned width = 0;
  if (!name.starts_with("_ZN3cub") || !mangled.match(name, &parts) || parts[2].getAsInteger(10, width) ||
      !isPowerOf2_32(width) || width > last_lane + 1)
    return false;
  const ShuffleKind kind = parts[1].ends_with("Up")     ? ShuffleKind::up
                           : parts[1].ends_with("Down") ? ShuffleKind::down
                                                        : ShuffleKind::index;
  if ((kind == ShuffleKind::index) != (parts[3] == "ij")) return false;
  IRBuilder<> builder(&call);
  Value* furthest = kind == ShuffleKind::index ? builder.getInt32(last_lane) : call.getArgOperand(2);
  Value* bounds = builder.CreateOr(furthest, (last_lane + 1 - width) << segment_shift);
  Value* lane = source_of(kind, call.getArgOperand(1), bounds, builder).lane;
  replace(call, create_shuffle(call.getArgOperand(0), lane, call.getArgOperand(call.arg_size() - 1), library, builder));
  return true;
}

}  // namespace ebb::compiler
