#include "analysis/tagged_integers.hpp"

#include <set>

#include "analysis/byte_moves.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A constant with fewer bits is taken to be an integer, since as a number it would be denormal.
constexpr unsigned smallest_number_bits = 24;

/// The stores and copies that may write each object.
using Writers = DenseMap<ObjectId, SmallVector<const Instruction*>>;

const Targets& written_by(const Instruction& write, const Flow& flow) {
  return flow.targets(*write.getOperand(isa<MemTransferInst>(write) ? 0 : 1));
}

/// Follows one byte of a value back to where it was computed.
class Search {
 public:
  Search(const Flow& flow, const Writers& writes) : flow_(flow), writes_(writes) {}

  bool finds_integer(const Value& value, std::int64_t byte) {
    if (!seen_.emplace(&value, byte).second) return false;
    const auto is_small = [&](const APInt& bits) {
      return byte == 0 && !bits.isZero() && bits.getSignificantBits() < smallest_number_bits;
    };
    if (const auto* constant = dyn_cast<ConstantInt>(&value)) return is_small(constant->getValue());
    if (const auto* constant = dyn_cast<ConstantFP>(&value)) return is_small(constant->getValue().bitcastToAPInt());
    if (const auto* parameter = dyn_cast<Argument>(&value))
      return any_of(flow_.callers(*parameter->getParent()), [&](const CallBase* call) {
        return finds_integer(*call->getArgOperand(parameter->getArgNo()), byte);
      });
    const auto* instruction = dyn_cast<Instruction>(&value);
    return instruction && finds_integer_in(*instruction, byte);
  }

 private:
  bool finds_integer_in(const Instruction& instruction, std::int64_t byte) {
    const auto through = [&](const Value* source) { return finds_integer(*source, byte); };
    if (const auto* load = dyn_cast<LoadInst>(&instruction))
      return (Access(*load).is_integer && flow_.contents(*load).empty()) ||
             finds_integer_at(flow_.targets(*load->getPointerOperand()).shifted(Offsets::at(byte)));
    if (isa<PHINode, SelectInst>(instruction))
      return any_of(drop_begin(instruction.operand_values(), isa<SelectInst>(instruction) ? 1 : 0), through);
    if (const auto* call = dyn_cast<CallBase>(&instruction); call && flow_.library().role(*call) == Role::body)
      return any_of(flow_.body(*call->getCalledFunction()),
                    [&](const Instruction* exit) { return isa<ReturnInst>(exit) && through(exit->getOperand(0)); });
    const auto moves = byte_moves(instruction);
    if (!moves) return instruction.getType()->isIntegerTy() && flow_.contents(instruction).empty();
    return any_of(*moves, [&](const ByteMove& move) {
      const std::int64_t from = byte - move.to + move.from;
      return move.carries(from, from + 1) && finds_integer(*move.source, from);
    });
  }

  bool finds_integer_at(const Targets& address) {
    if (!places_.merge(address)) return false;
    return any_of(address, [&](const Target& place) {
      const Object& object = flow_.memory()[place.object];
      const auto writes = writes_.find(place.object);
      return (object.home == Home::constant &&
              isa<ConstantStruct>(cast<GlobalVariable>(object.site)->getInitializer())) ||
             (object.home == Home::external && object.layout->has_union) ||
             (writes != writes_.end() &&
              any_of(writes->second, [&](const Instruction* write) { return writes_integer(*write, place); }));
    });
  }

  bool writes_integer(const Instruction& write, const Target& place) {
    const auto* copy = dyn_cast<MemTransferInst>(&write);
    const Targets& targets = written_by(write, flow_);
    const Target* target = find_if(targets, [&](const Target& any) { return any.object == place.object; });
    const auto bytes = (place.offsets - target->offsets).within(0, copy ? length_of(*copy) : Access(write).size);
    if (!bytes) return false;
    if (copy) return finds_integer_at(flow_.targets(*copy->getRawSource()).shifted(*bytes));
    const Value& stored = *write.getOperand(0);
    return (Access(write).is_integer && flow_.contents(stored).empty()) || finds_integer(stored, bytes->first());
  }

  const Flow& flow_;
  const Writers& writes_;
  std::set<std::pair<const Value*, std::int64_t>> seen_;
  Targets places_;
};

/// Shifts and masks do not count. Bit tricks are made of them, and programs seldom apply them to a tagged integer.
bool computes_with_integers(const Instruction& instruction) {
  if (isa<SExtInst, SIToFPInst, UIToFPInst, MinMaxIntrinsic>(instruction)) return true;
  return isa<BinaryOperator>(instruction) && instruction.getType()->isIntegerTy() && !instruction.isShift() &&
         !instruction.isBitwiseLogicOp();
}

}  // namespace

SmallVector<Instruction*> find_tagged_integers(const Flow& flow) {
  Writers writes;
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (isa<StoreInst, MemTransferInst>(instruction))
      for (const Target& target : written_by(instruction, flow)) writes[target.object].push_back(&instruction);
  });
  const auto has_bits = [&](const Value* operand) {
    return any_of(flow.contents(*operand),
                  [](const Field& field) { return field.origins != 0 && field.kind != Kind::pointer; });
  };
  SmallVector<Instruction*> found;
  for (const Function* function : flow.functions())
    for (Instruction* instruction : flow.body(*function)) {
      if (instruction->hasMetadata(integer_metadata)) continue;
      SmallVector<const Value*> suspects;
      if (computes_with_integers(*instruction))
        copy_if(instruction->operand_values(), std::back_inserter(suspects), has_bits);
      if (isa<LoadInst>(instruction) && flow.contents(*instruction).find(Kind::bits)) suspects.push_back(instruction);
      const auto is_integer = [&](const Value* operand) { return Search(flow, writes).finds_integer(*operand, 0); };
      if (!suspects.empty() && all_of(suspects, is_integer)) found.push_back(instruction);
    }
  return found;
}

}  // namespace ebb::compiler
