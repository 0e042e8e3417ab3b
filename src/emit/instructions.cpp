#include "emit/instructions.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "emit/cleanups.hpp"
#include "emit/integers.hpp"
#include "ir/operations.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

bool is_in_cycle(const Instruction& instruction) {
  return any_of(successors(instruction.getParent()),
                [&](const BasicBlock* block) { return is_contained(depth_first(block), instruction.getParent()); });
}

}  // namespace

Statement InstructionWriter::assign(const Value& target, const Expression& source) {
  const Expression own = values_.value(target);
  Expression fit = source;
  if (own.pointee.shape) fit = pointer_to(own.pointee, source);
  if (target.getType()->isIntegerTy() && (!isPowerOf2_32(bits_of(target)) || bits_of(target) < 8))
    fit = own.sign == Sign::as_unsigned ? as_unsigned(source, bits_of(target)) : as_signed(source, bits_of(target));
  return {.text = assignment(own.text, fit)};
}

void InstructionWriter::add(const Instruction& instruction, Block& block) {
  if (locals_.variables().is_folded(instruction) || isa<PHINode, BranchInst>(instruction)) return;
  locals_.set_current(instruction);
  const std::size_t before = block.size();
  const Operation operation = operation_of(instruction);
  const auto* call = dyn_cast<CallInst>(&instruction);
  const StringRef support =
      call && call->getCalledFunction() ? locals_.unit().library.support_name(*call->getCalledFunction()) : "";
  if (const auto* write = dyn_cast<StoreInst>(&instruction); write && write->isSimple()) {
    add_store(*write->getPointerOperand(), *write->getValueOperand(), false, block);
  } else if (write && !write->isAtomic()) {
    const Value& stored = *write->getValueOperand();
    block.push_back(
        {.text = accesses_.volatile_at(*write, stored).text + " = " + values_.fitted(stored, &stored).text});
  } else if (operation == Operation::accumulate) {
    add_store(*call->getArgOperand(0), *call->getArgOperand(1), true, block);
  } else if (operation == Operation::write_slot) {
    block.push_back(
        {.text = accesses_.slot(*call) + " = " +
                 values_.fitted(*call->getArgOperand(slot_value), &locals_.unit().frames.field_of(*call)).text});
  } else if (const auto* array = dyn_cast<AllocaInst>(&instruction)) {
    add_array(*array, block);
  } else if (support == "copy_shadows" || support == "copy_adjoints_back") {
    calls_.add_copy(*call, support != "copy_shadows", block);
  } else if (match(&instruction, m_Intrinsic<Intrinsic::sideeffect>())) {
    block.push_back(
        {Statement::Kind::comment, is_in_cycle(instruction) ? "The reverse of this term" : "The reverse sweep"});
  } else if (const auto* exit = dyn_cast<ReturnInst>(&instruction)) {
    const bool has_value = locals_.type_name(*locals_.function().getReturnType(), nullptr) != "void";
    block.push_back({Statement::Kind::leaves,
                     has_value ? "return " + values_.fitted(*exit->getReturnValue(), nullptr).text : "return"});
  } else if (isa<UnreachableInst>(instruction)) {
    if (block.empty() || block.back().kind != Statement::Kind::leaves)
      block.push_back({Statement::Kind::leaves, "__builtin_unreachable()"});
  } else if (const Expression result = values_.compute(instruction);
             instruction.use_empty() || instruction.getType()->isEmptyTy()) {
    block.push_back({call && call->doesNotReturn() ? Statement::Kind::leaves : Statement::Kind::plain, result.text});
  } else {
    const std::size_t variable = locals_.declare(instruction, result.sign, better_stem(instruction));
    block.push_back(assign(instruction, result));
    if (locals_.variables().is_pure(instruction)) block.back().defines = variable;
  }
  if (call && call->hasFnAttr(watched_attribute))
    block.back() = {.text = "try { " + block.back().text + "; } catch (...) { " + thrown_mark() +
                            " = std::current_exception(); }"};
  for (Statement& added : drop_begin(block, before)) added.place = place_of(instruction);
}

/// A store to a shadow that may be absent goes inside an `if`. Consecutive stores with one condition share that `if`.
void InstructionWriter::add_store(const Value& address, const Value& stored, bool adds, Block& block) {
  const CallBase* shadow = optional_shadow(address);
  if (!shadow) return block.push_back({.text = accesses_.store(address, stored, adds)});
  const Value& present = *shadow->getArgOperand(0);
  if (match(&present, m_Zero())) return;
  if (block.empty() || block.back().kind != Statement::Kind::branch || guard_ != &present)
    block.push_back({Statement::Kind::branch, values_.condition(present).text});
  guard_ = &present;
  block.back().body.push_back(
      {.text = accesses_.store(*shadow->getArgOperand(1), stored, adds), .place = place_of(locals_.current())});
}

/// Declares a stack array. An array that has no fixed place in the stack frame is allocated on the tape instead.
void InstructionWriter::add_array(const AllocaInst& array, Block& block) {
  if (!array.isStaticAlloca()) {
    const std::uint64_t entry = locals_.function().getDataLayout().getTypeAllocSize(array.getAllocatedType());
    const Expression bytes =
        binary(cast_to("size_t", values_.value(*array.getArraySize())), "*", {std::to_string(entry)});
    return block.push_back(assign(array, untyped(call(tape_mark() + ".zeros", bytes))));
  }
  locals_.declare_array(array);
  // The array must outlive every pointer to it, so this mention keeps its declaration from sinking into an inner block.
  block.push_back({Statement::Kind::declaration, locals_.mark(array)});
}

/// Phis are assigned in parallel, so each copy waits for the copies that read its target. A temporary breaks a cycle.
Block InstructionWriter::copies(const BasicBlock& from, const BasicBlock& to) {
  locals_.set_current(*from.getTerminator());
  std::vector<std::pair<const PHINode*, Expression>> waiting;
  for (const PHINode& phi : to.phis()) {
    const Value& source = *phi.getIncomingValueForBlock(&from);
    const bool is_needed = !isa<UndefValue>(source) || from.getSingleSuccessor() == &to;
    if (is_needed && values_.value(source).text != locals_.mark(phi)) waiting.emplace_back(&phi, values_.value(source));
  }
  Block block;
  while (!waiting.empty()) {
    const auto is_free = [&](const auto& copy) {
      return none_of(waiting, [&](const auto& other) { return other.second.text == locals_.mark(*copy.first); });
    };
    const auto next = find_if(waiting, is_free);
    if (next == waiting.end()) {
      Expression& source = waiting.front().second;
      const std::string saved = std::exchange(source.text, locals_.declare_copy_of(source.text));
      block.push_back({.text = source.text + " = " + saved});
      continue;
    }
    block.push_back(assign(*next->first, next->second));
    waiting.erase(next);
  }
  return block;
}

/// Suggests a name from the instruction's context: `mass` for a load of `p->mass`, or `has_p` for `p != nullptr`.
std::string InstructionWriter::better_stem(const Instruction& instruction) {
  if (const auto* read = dyn_cast<LoadInst>(&instruction)) return accesses_.member_name(*read);
  const auto* test =
      dyn_cast<ICmpInst>(instruction.getOpcode() == Instruction::And ? instruction.getOperand(0) : &instruction);
  if (!test || test->getPredicate() != CmpInst::ICMP_NE || !isa<ConstantPointerNull>(test->getOperand(1)) ||
      isa<Constant>(test->getOperand(0)) || locals_.variables().is_folded(*test->getOperand(0)))
    return "";
  const std::size_t tested = locals_.declare(*test->getOperand(0), Sign::as_signed);
  return "has_" + locals_.declared()[tested].stem;
}

/// An instruction with no line of the user's takes the line of a folded operand.
std::string InstructionWriter::place_of(const Instruction& instruction) const {
  std::string place = place_of(instruction.getDebugLoc());
  for (const Value* operand : instruction.operand_values())
    if (place.empty() && locals_.variables().is_folded(*operand)) place = place_of(cast<Instruction>(*operand));
  return place;
}

std::string InstructionWriter::place_of(const DILocation* at) const {
  const std::vector<Place> places = places_of(at);
  const auto own =
      find_if(places, [&](const Place& place) { return locals_.unit().library.is_users_file(place.file); });
  return own == places.end() ? "" : comment_for(short_text(*own));
}

}  // namespace ebb::compiler
