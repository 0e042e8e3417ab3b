#include "prepare/simd.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

unsigned lanes_of(const Type* type) { return cast<FixedVectorType>(type)->getNumElements(); }

/// One instruction, named as in LLVM's intrinsics, with its operands in Intel's order.
class Expansion {
 public:
  Expansion(CallBase& call, StringRef operation, bool is_scalar, ArrayRef<Value*> operands)
      : builder_(&call), type_(call.getType()), operation_(operation), is_scalar_(is_scalar), operands_(operands) {}

  Value* run() {
    if (operation_ == "maskstore")
      return builder_.CreateMaskedStore(operands_[2], operands_[0], Align(1), signs_of(operands_[1]));
    if (!type_->isVectorTy()) return nullptr;
    if (operation_ == "maskload")
      return builder_.CreateMaskedLoad(type_, operands_[0], Align(1), signs_of(operands_[1]),
                                       Constant::getNullValue(type_));
    if (operation_ == "gather") return gather();
    if (operation_ == "blendv" || operation_ == "blendvps" || operation_ == "blendvpd")
      return builder_.CreateSelect(signs_of(operands_[2]), operands_[1], operands_[0]);
    const auto lane = StringSwitch<Value* (Expansion::*)(unsigned)>(operation_)
                          .Cases({"min", "max"}, &Expansion::extreme)
                          .Cases({"rcp", "rsqrt", "rcp14", "rsqrt14"}, &Expansion::reciprocal)
                          .Cases({"hadd", "hsub"}, &Expansion::horizontal)
                          .Cases({"addsub", "vfmaddsub"}, &Expansion::alternating)
                          .Cases({"vpermilvar", "permps", "permvar"}, &Expansion::permuted)
                          .Cases({"dp", "dpps", "dppd"}, &Expansion::dot_product)
                          .Cases({"cvtpd2ps", "cvt", "cvtsd2ss"}, &Expansion::narrowed)
                          .Case("fmadd231", &Expansion::fused)
                          .Default(nullptr);
    const auto is_mask = [](const Value* operand) {
      return operand->getType()->isIntegerTy(8) || operand->getType()->isIntegerTy(16);
    };
    const bool has_masked_lanes =
        lane != &Expansion::dot_product && any_of(operands_, [&](const Value* operand) {
          return is_mask(operand) && !(isa<Constant>(operand) && cast<Constant>(operand)->isAllOnesValue());
        });
    if (!lane || !type_->isFPOrFPVectorTy() || has_masked_lanes) return nullptr;
    return by_lane(type_, builder_,
                   [&](unsigned index) { return is_scalar_ && index > 0 ? at(0, index) : (this->*lane)(index); });
  }

 private:
  Value* at(unsigned operand, unsigned index) { return lane_of(operands_[operand], index, builder_); }
  Value* number(double value) { return ConstantFP::get(type_->getScalarType(), value); }

  /// Returns the number of lanes in 128 bits. Most instructions work on each such block separately.
  [[nodiscard]] unsigned block_lanes() const { return 128 / type_->getScalarSizeInBits(); }

  Value* signs_of(Value* mask) {
    Value* bits = builder_.CreateBitCast(mask, VectorType::getInteger(cast<VectorType>(mask->getType())));
    return builder_.CreateIsNeg(bits);
  }

  Value* gather() {
    const auto* scale = cast<ConstantInt>(operands_[4]);
    if (lanes_of(operands_[2]->getType()) < lanes_of(type_) || !operands_[3]->getType()->isVectorTy()) return nullptr;
    Value* addresses =
        by_lane(FixedVectorType::get(builder_.getPtrTy(), lanes_of(type_)), builder_, [&](unsigned index) {
          return builder_.CreateGEP(ArrayType::get(builder_.getInt8Ty(), scale->getZExtValue()), operands_[1],
                                    at(2, index));
        });
    Value* mask = operands_[3]->getType()->isIntOrIntVectorTy(1) ? operands_[3] : signs_of(operands_[3]);
    return builder_.CreateMaskedGather(type_, addresses, Align(1), mask, operands_[0]);
  }

  Value* extreme(unsigned index) {
    Value* a = at(0, index);
    Value* b = at(1, index);
    return builder_.CreateSelect(operation_ == "min" ? builder_.CreateFCmpOLT(a, b) : builder_.CreateFCmpOGT(a, b), a,
                                 b);
  }

  /// Computes the exact value, which is within the approximate instruction's stated error.
  Value* reciprocal(unsigned index) {
    Value* x = at(0, index);
    return builder_.CreateFDiv(number(1),
                               operation_.starts_with("rcp") ? x : builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, x));
  }

  Value* horizontal(unsigned index) {
    const unsigned within = 2 * (index % block_lanes());
    const unsigned first = (index / block_lanes() * block_lanes()) + (within % block_lanes());
    Value* a = at(within / block_lanes(), first);
    Value* b = at(within / block_lanes(), first + 1);
    return operation_ == "hadd" ? builder_.CreateFAdd(a, b) : builder_.CreateFSub(a, b);
  }

  Value* alternating(unsigned index) {
    const bool is_fused = operation_ != "addsub";
    Value* term = at(is_fused ? 2 : 1, index);
    if (index % 2 == 0) term = builder_.CreateFNeg(term);
    Value* first = at(0, index);
    return is_fused ? builder_.CreateIntrinsic(Intrinsic::fma, first->getType(), {first, at(1, index), term})
                    : builder_.CreateFAdd(first, term);
  }

  Value* fused(unsigned index) {
    Value* a = at(1, index);
    Value* b = at(2, index);
    return builder_.CreateIntrinsic(Intrinsic::fma, a->getType(), {a, b, at(0, index)});
  }

  Value* permuted(unsigned index) {
    const unsigned lanes = operation_ == "vpermilvar" ? block_lanes() : lanes_of(type_);
    Value* choice = builder_.CreateAnd(lanes == 2 ? builder_.CreateLShr(at(1, index), 1) : at(1, index), lanes - 1);
    return builder_.CreateExtractElement(operands_[0], builder_.CreateOr(choice, index / lanes * lanes));
  }

  Value* dot_product(unsigned index) {
    const std::uint64_t choice = cast<ConstantInt>(operands_[2])->getZExtValue();
    Value* sum = number(0);
    for (unsigned term = 0; term < block_lanes() && ((choice >> (index % block_lanes())) & 1) != 0; ++term) {
      const unsigned lane = (index / block_lanes() * block_lanes()) + term;
      Value* a = at(0, lane);
      if (((choice >> (4 + term)) & 1) != 0) sum = builder_.CreateFAdd(sum, builder_.CreateFMul(a, at(1, lane)));
    }
    return sum;
  }

  Value* narrowed(unsigned index) {
    const unsigned source = is_scalar_ ? 1 : 0;
    return index < lanes_of(operands_[source]->getType())
               ? builder_.CreateFPTrunc(at(source, index), type_->getScalarType())
               : number(0);
  }

  IRBuilder<> builder_;
  Type* type_;
  StringRef operation_;
  bool is_scalar_;
  ArrayRef<Value*> operands_;
};

/// "llvm.x86.sse2.min.pd" has the instruction set, then the operation, then its types.
Value* expand_intrinsic(CallBase& call) {
  StringRef name = call.getCalledFunction()->getName();
  if (!name.consume_front("llvm.x86.")) return nullptr;
  name = name.split('.').second;
  name.consume_front("mask.");
  const auto [operation, types] = name.split('.');
  if (operation == "cvt" && !types.starts_with("pd2.ps")) return nullptr;
  const bool is_scalar = is_contained({"ss", "sd"}, types.split('.').first) || operation == "cvtsd2ss";
  if (is_scalar && operation.ends_with("14")) return nullptr;
  return Expansion(call, operation, is_scalar, to_vector_of<Value*>(call.args())).run();
}

/// "vminpd $1, $2, $0" has its result last. With two operands, or in a fused multiply-add, the result is also the first
/// input.
Value* expand_assembly(CallBase& call) {
  const auto* assembly = cast<InlineAsm>(call.getCalledOperand());
  auto [operation, list] = StringRef(assembly->getAsmString()).split(' ');
  operation.consume_front("v");
  const auto constraints = assembly->ParseConstraints();
  if (!(operation.consume_back("ps") || operation.consume_back("pd")) ||
      !is_contained({"min", "max", "fmadd231"}, operation) || !call.getType()->isVectorTy())
    return nullptr;
  SmallVector<Value*> operands;
  for (StringRef text : split(list, ',')) {
    int number = 0;
    if (text = text.trim(); !text.consume_front("$") || text.getAsInteger(10, number)) return nullptr;
    if (number == 0) number = constraints.front().MatchingInput;
    if (number > 0) operands.insert(operands.begin(), call.getArgOperand(number - 1));
  }
  const bool is_plain = operands.size() == (operation == "fmadd231" ? 3 : 2) &&
                        all_of(operands, [&](const Value* operand) { return operand->getType() == call.getType(); });
  return is_plain ? Expansion(call, operation, false, operands).run() : nullptr;
}

}  // namespace

bool expand_simd(CallBase& call) {
  if (!isa<CallInst>(call) || call.isIndirectCall() || !(call.isInlineAsm() || call.getIntrinsicID())) return false;
  Value* value = call.isInlineAsm() ? expand_assembly(call) : expand_intrinsic(call);
  if (value) replace(call, call.getType()->isVoidTy() ? nullptr : value);
  return value != nullptr;
}

}  // namespace ebb::compiler
