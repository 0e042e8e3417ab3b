#include "extensions/cuda/assembly.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

#include "extensions/cuda/shuffles.hpp"
#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral output = "$0";
constexpr unsigned word_bits = 32;

/// What a register holds.
struct Content {
  enum class Part : std::uint8_t { whole, low_half, high_half };

  Value* value = nullptr;  ///< It is null if the register has not been written.
  Part part = Part::whole;
};

/// Each member that translates a statement returns whether it understood the statement.
class Translation {
 public:
  Translation(CallBase& call, const Library& library) : library_(library), builder_(&call) {
    registers_[output] = {};
    for (const Use& argument : call.args()) inputs_["$" + utostr(argument.getOperandNo() + 1)] = argument;
  }

  /// Returns the value of the output, or null if the text is not understood.
  Value* translate(StringRef text) {
    text = text.trim();
    // Without braces, other assembly could use the registers that this text declares.
    const bool has_scope = text.starts_with("{") && text.ends_with("}");
    SmallVector<StringRef> statements;
    (has_scope ? text.drop_front().drop_back() : text).split(statements, ';');
    for (StringRef statement : statements) {
      statement = statement.trim();
      if (!statement.empty() && !(statement.starts_with(".reg") ? has_scope && declare(statement) : run(statement)))
        return nullptr;
    }
    return read(output);
  }

 private:
  using Operands = ArrayRef<StringRef>;
  using Part = Content::Part;

  bool declare(StringRef statement) {
    SmallVector<StringRef> words;
    SplitString(statement, words, " \t\n,");
    return words.size() > 2 && all_of(drop_begin(words, 2), [&](StringRef name) {
             return all_of(name, isAlnum) && registers_.try_emplace(name).second;
           });
  }

  bool run(StringRef statement) {
    Value* guard = nullptr;
    if (statement.consume_front("@")) {
      const auto [name, rest] = getToken(statement);
      guard = read(name, builder_.getInt1Ty());
      if (!guard) return false;
      statement = rest;
    }
    auto [opcode, rest] = getToken(statement);
    SmallVector<StringRef> operands;
    SplitString(rest, operands, " \t\n,|{}");
    if (opcode.consume_front("add.")) return !rest.contains('{') && add(type_named(opcode), operands, guard);
    if (guard) return false;
    if (opcode.consume_front("shfl.sync.")) return opcode.consume_back(".b32") && shuffle(opcode, operands);
    if (opcode == "mov.b64" && operands.size() == 3)
      return rest.trim().starts_with("{") ? split(operands) : join(operands);
    return opcode.consume_front("mov.") && move(type_named(opcode), operands);
  }

  Type* type_named(StringRef name) {
    return StringSwitch<Type*>(name)
        .Case("f32", builder_.getFloatTy())
        .Case("f64", builder_.getDoubleTy())
        .Cases({"b32", "u32", "s32"}, builder_.getInt32Ty())
        .Cases({"b64", "u64", "s64"}, builder_.getInt64Ty())
        .Default(nullptr);
  }

  /// Returns null unless the operand is a whole value, and of `type` if that is given. A literal needs the type.
  Value* read(StringRef name, Type* type = nullptr) {
    if (std::int64_t literal = 0; type && type->isIntegerTy() && !name.getAsInteger(0, literal))
      return ConstantInt::get(type, APInt(64, literal, true).trunc(type->getIntegerBitWidth()));
    const Content content = name == "%laneid" ? Content{own_lane(builder_)} : content_of(name);
    const bool fits = content.value && content.part == Part::whole && (!type || content.value->getType() == type);
    return fits ? content.value : nullptr;
  }

  [[nodiscard]] Content content_of(StringRef name) const {
    return inputs_.contains(name) ? Content{inputs_.lookup(name)} : registers_.lookup(name);
  }

  bool write(StringRef name, Content content) {
    if (!registers_.contains(name)) return false;
    registers_[name] = content;
    return true;
  }

  static bool has_bits(const Value* value, unsigned bits) {
    return value && value->getType()->getPrimitiveSizeInBits() == bits;
  }

  bool move(Type* type, Operands operands) {
    Value* value = type && operands.size() == 2 ? read(operands[1]) : nullptr;
    return value && has_bits(value, type->getPrimitiveSizeInBits()) && write(operands[0], {value});
  }

  bool split(Operands operands) {
    Value* value = read(operands[2]);
    return has_bits(value, 2 * word_bits) && write(operands[0], {value, Part::low_half}) &&
           write(operands[1], {value, Part::high_half});
  }

  bool join(Operands operands) {
    const Content low = content_of(operands[1]);
    const Content high = content_of(operands[2]);
    return low.part == Part::low_half && high.part == Part::high_half && low.value == high.value &&
           write(operands[0], {low.value});
  }

  bool add(Type* type, Operands operands, Value* guard) {
    if (!type || operands.size() != 3) return false;
    Value* left = read(operands[1], type);
    Value* right = read(operands[2], type);
    Value* before = guard ? read(operands[0], type) : nullptr;
    if (!left || !right || (guard && !before)) return false;
    Value* sum = type->isIntegerTy() ? builder_.CreateAdd(left, right) : builder_.CreateFAdd(left, right);
    return write(operands[0], {guard ? builder_.CreateSelect(guard, sum, before) : sum});
  }

  /// The operands are the result, optionally a predicate, and then the value, the distance, the bounds and the mask.
  bool shuffle(StringRef direction, Operands operands) {
    const auto kind = StringSwitch<std::optional<ShuffleKind>>(direction)
                          .Case("up", ShuffleKind::up)
                          .Case("down", ShuffleKind::down)
                          .Case("bfly", ShuffleKind::butterfly)
                          .Case("idx", ShuffleKind::index)
                          .Default(std::nullopt);
    constexpr std::size_t given = 4;
    if (!kind || (operands.size() != given + 1 && operands.size() != given + 2)) return false;
    const Operands inputs = operands.take_back(given);
    const Content content = content_of(inputs[0]);
    Type* word = builder_.getInt32Ty();
    const std::array values{content.value, read(inputs[1], word), read(inputs[2], word), read(inputs[3], word)};
    if (is_contained(values, nullptr) || (content.part == Part::whole && !has_bits(content.value, word_bits)))
      return false;
    // The shuffle of one half has already moved the other.
    if (content.part == Part::whole || last_.kind != *kind || last_.inputs != values) {
      const ShuffleSource source = source_of(*kind, values[1], values[2], builder_);
      last_ = {*kind, values, create_shuffle(content.value, source.lane, values[3], library_, builder_),
               source.is_in_range};
    }
    return write(operands[0], {last_.result, content.part}) &&
           (operands.size() == given + 1 || write(operands[1], {last_.is_in_range}));
  }

  struct Shuffle {
    ShuffleKind kind;
    std::array<Value*, 4> inputs;
    Value* result;
    Value* is_in_range;
  };

  const Library& library_;
  IRBuilder<> builder_;
  StringMap<Value*> inputs_;
  StringMap<Content> registers_;  ///< The output, and those that the text declares.
  Shuffle last_{};
};

/// Returns whether the assembly only loads one, two or four values through the read-only cache.
bool is_cached_load(const CallBase& call, const InlineAsm& assembly) {
  static const Regex text(R"(^ld\.global\.nc(\.v[24])?\.[uf](32|64) (\$0, \[\$1|\{\$0, \$1\}, \[\$2|)"
                          R"(\{\$0, \$1, \$2, \$3\}, \[\$4)\];$)");
  static const Regex constraints("^(=[rlfd],)+l$");
  SmallVector<StringRef> parts;
  if (!text.match(assembly.getAsmString(), &parts) || !constraints.match(assembly.getConstraintString())) return false;
  const ArrayRef<Type*> several = call.getType()->subtypes();
  const auto has_width = [&](const Type* type) { return utostr(type->getPrimitiveSizeInBits()) == parts[2]; };
  return call.getArgOperand(0)->getType()->isPointerTy() &&
         (several.empty() ? has_width(call.getType()) : all_of(several, has_width));
}

/// A plain load gives the same values, since the kernel must not write what it reads through that cache.
Value* plain_load(CallBase& call) {
  IRBuilder<> builder(&call);
  Value* address = call.getArgOperand(0);
  auto* several = dyn_cast<StructType>(call.getType());
  if (!several) return builder.CreateLoad(call.getType(), address);
  Value* all = PoisonValue::get(several);
  for (const auto [index, type] : enumerate(several->elements())) {
    Value* field = builder.CreateLoad(type, builder.CreateStructGEP(several, address, index));
    all = builder.CreateInsertValue(all, field, index);
  }
  return all;
}

}  // namespace

bool expand_assembly(CallBase& call, const Library& library) {
  if (!isa<CallInst>(call)) return false;
  const auto& assembly = cast<InlineAsm>(*call.getCalledOperand());
  if (is_cached_load(call, assembly)) {
    replace(call, plain_load(call));
    return true;
  }
  // There must be one output, and no tied operand, operand in memory or clobber.
  static const Regex in_registers("^=[rlfd](,[rlfdn])*$");
  const auto is_scalar = [](const Value* value) {
    const Type* type = value->getType();
    return type->isIntegerTy(word_bits) || type->isIntegerTy(2 * word_bits) || type->isFloatTy() || type->isDoubleTy();
  };
  if (!in_registers.match(assembly.getConstraintString()) || !all_of(call.args(), is_scalar)) return false;
  const Instruction* before = call.getPrevNode();
  Value* result = Translation(call, library).translate(assembly.getAsmString());
  if (result && result->getType() == call.getType()) {
    replace(call, result);
    return true;
  }
  while (call.getPrevNode() != before) call.getPrevNode()->eraseFromParent();
  return false;
}

}  // namespace ebb::compiler
