// Before:  %y = call float asm "{ .reg .pred p; shfl.sync.up.b32 $0|p, $1, $2, $3, $4; @p add.f32 $0, $0, $1; }"(...)
// After:   a call of llvm.nvvm.shfl.sync.up.i32p, and an addition that its predicate selects
//
// Every register holds plain bits, as on the device. Ebb's own translation keeps numbers whole, so each checks the
// other.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Regex.h>

#include "retarget.hpp"

using namespace llvm;

namespace emulator {
namespace {

class Interpreter {
 public:
  explicit Interpreter(CallInst& call) : call_(call), builder_(&call) {
    for (const Use& argument : call.args()) registers_["$" + utostr(argument.getOperandNo() + 1)] = bits_of(argument);
  }

  void run(StringRef text) {
    SmallVector<StringRef> statements;
    text.trim("{} \t\n").split(statements, ';', -1, false);
    for (const StringRef statement : statements) execute(statement.trim());
    call_.replaceAllUsesWith(builder_.CreateBitCast(read("$0"), call_.getType()));
    call_.eraseFromParent();
  }

 private:
  [[noreturn]] void fail(StringRef part) const {
    refuse("the emulator does not know '" + part + "' in the assembly at " + place_of(call_));
  }

  Value* bits_of(Value* value) {
    return builder_.CreateBitCast(value, builder_.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
  }

  Value* intrinsic(const Twine& name, Type* result, ArrayRef<Value*> arguments) {
    const auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
    return builder_.CreateCall(
        call_.getModule()->getOrInsertFunction(("llvm.nvvm." + name).str(), FunctionType::get(result, types, false)),
        arguments);
  }

  Value* read(StringRef name) {
    if (std::int64_t literal = 0; !name.getAsInteger(0, literal))
      return builder_.getInt32(static_cast<std::uint32_t>(literal));
    if (name == "%laneid") return intrinsic("read.ptx.sreg.laneid", builder_.getInt32Ty(), {});
    if (name.consume_front("%lanemask_")) return intrinsic("read.ptx.sreg.lanemask." + name, builder_.getInt32Ty(), {});
    if (!registers_.contains(name)) fail(name);
    return registers_[name];
  }

  void write(StringRef name, Value* bits) {
    if (guard_) bits = builder_.CreateSelect(guard_, bits, read(name));
    registers_[name] = bits;
  }

  void execute(StringRef statement) {
    SmallVector<StringRef> all;
    SplitString(statement, all, " \t\n,|{}");
    if (all.empty() || all[0] == ".reg") return;
    guard_ = all[0].starts_with("@") ? read(all[0].drop_front()) : nullptr;
    const StringRef opcode = all[guard_ ? 1 : 0];
    const auto operands = ArrayRef(all).drop_front(guard_ ? 2 : 1);
    if (opcode.starts_with("mov.") && operands.size() == 2) {
      write(operands[0], read(operands[1]));
    } else if (opcode == "mov.b64" && operands.size() == 3) {
      statement.ends_with("}") ? join(operands) : split(operands);
    } else if (is_contained<StringRef>({"add.u32", "add.s32", "add.u64", "add.s64"}, opcode)) {
      write(operands[0], builder_.CreateAdd(read(operands[1]), read(operands[2])));
    } else if (opcode == "add.f32" || opcode == "add.f64") {
      Type* type = opcode == "add.f32" ? builder_.getFloatTy() : builder_.getDoubleTy();
      const auto number = [&](StringRef name) { return builder_.CreateBitCast(read(name), type); };
      write(operands[0], bits_of(builder_.CreateFAdd(number(operands[1]), number(operands[2]))));
    } else if (opcode.starts_with("shfl.sync.") && !guard_) {
      shuffle(opcode.rsplit('.').first, operands);
    } else {
      fail(statement);
    }
  }

  void split(ArrayRef<StringRef> operands) {
    Value* whole = read(operands[2]);
    write(operands[0], builder_.CreateTrunc(whole, builder_.getInt32Ty()));
    write(operands[1], builder_.CreateTrunc(builder_.CreateLShr(whole, 32), builder_.getInt32Ty()));
  }

  void join(ArrayRef<StringRef> operands) {
    const auto widened = [&](StringRef name) { return builder_.CreateZExt(read(name), builder_.getInt64Ty()); };
    write(operands[0], builder_.CreateOr(widened(operands[1]), builder_.CreateShl(widened(operands[2]), 32)));
  }

  void shuffle(StringRef name, ArrayRef<StringRef> operands) {
    const auto inputs = operands.take_back(4);
    Value* pair = intrinsic(name + ".i32p", StructType::get(builder_.getInt32Ty(), builder_.getInt1Ty()),
                            {read(inputs[3]), read(inputs[0]), read(inputs[1]), read(inputs[2])});
    for (const auto [index, result] : enumerate(operands.drop_back(4)))
      write(result, builder_.CreateExtractValue(pair, index));
  }

  CallInst& call_;
  IRBuilder<> builder_;
  StringMap<Value*> registers_;
  Value* guard_ = nullptr;  ///< The predicate of the current statement, if it has one.
};

}  // namespace

void lower_lane_assembly(Function& function) {
  static const Regex in_registers("^=[rlfd](,[rlfdn])*$");
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const auto* assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    if (!assembly || !in_registers.match(assembly->getConstraintString())) continue;
    const StringRef text = assembly->getAsmString();
    if (text.contains("shfl.sync.") || text.contains("%lane")) Interpreter(*call).run(text);
  }
}

}  // namespace emulator
