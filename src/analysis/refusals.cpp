#include "analysis/refusals.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>

#include "analysis/byte_moves.hpp"
#include "analysis/distances.hpp"
#include "analysis/late_reads.hpp"
#include "analysis/opaque_calls.hpp"
#include "analysis/refuser.hpp"
#include "analysis/rule_globals.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral bits_remedy =
    "use the <cmath> function that does the same (fabs, copysign, frexp, ldexp), or wrap the number in ebb::constant "
    "if it needs no derivative";

class Checker : Refuser {
 public:
  Checker(const Activity& activity, std::vector<Refusal>& refusals)
      : Refuser(activity.flow(), refusals), activity_(activity), usefulness_(activity.usefulness()) {}

  void run() {
    flow_.for_each_instruction([&](const Instruction& instruction) { check(instruction); });

    for (const Instruction* instruction : activity_.untyped())
      refuse(*instruction, "cannot differentiate this raw copy: the type of the argument's memory is not known here",
             "declare the parameter with the type of what it points to, or copy element by element");
    for (Function* function : flow_.functions())
      if (activity_.is_active(*function)) check_control_flow(*function);
  }

 private:
  void check(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Role role = call ? flow_.library().role(*call) : Role::inert;

    if (const auto* load = dyn_cast<LoadInst>(&instruction)) return check_load(*load);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && !is_atomic_sum(instruction))
      return check_atomic(instruction);
    if (role == Role::copy || role == Role::fill || role == Role::allocate) check_length(*call);
    if (!usefulness_.is_useful(instruction)) return;
    if (const auto* store = dyn_cast<StoreInst>(&instruction)) return check_store(*store);
    if (is_atomic_sum(instruction)) return refuse_bits_in(instruction);
    if (isa<ReturnInst>(instruction) && instruction.getFunction() == flow_.request().thunk)
      return refuse_bits_in(instruction);
    if (role == Role::copy) return check_copy(*call);
    if (role == Role::elemental && flow_.library().describe(*call).is_masked) check_masked(*call);
    const bool computes =
        role == Role::elemental || (!call && !isa<PHINode, SelectInst>(instruction) && !byte_moves(instruction));
    if (computes && (instruction.getType()->isFPOrFPVectorTy() || instruction.getType()->isStructTy()))
      check_arithmetic(instruction);
    if (isa<SelectInst>(instruction) && instruction.getOperand(0)->getType()->isVectorTy())
      check_arithmetic(instruction);
  }

  void check_arithmetic(const Instruction& instruction) {
    const auto is_computed = [](const Field& field) { return field.is_computed; };
    if (instruction.hasMetadata(integer_metadata) && none_of(flow_.contents(*instruction.getOperand(0)), is_computed))
      return;
    refuse_bits_in(instruction);
    const bool is_supported = instruction.getType()->isStructTy() || kind_of(instruction.getType());
    if (is_supported && !isa<ExtractElementInst, SIToFPInst, UIToFPInst>(instruction)) return;
    for (const Use& operand : instruction.operands())
      if (const Field* field = flow_.contents(*operand).find_number()) {
        if (isa<SIToFPInst, UIToFPInst>(instruction)) return refuse_bits(instruction, field->origins);
        return refuse(instruction, "cannot differentiate arithmetic in this type", "use float, double or long double",
                      "its operand", field->origins);
      }
  }

  /// The masked bits may have come from numbers of another type.
  void check_masked(const CallBase& call) {
    const Contents& masked = flow_.contents(*call.getArgOperand(1));
    if (const Field* field = masked.find_number(); field && !masked.find(0, *kind_of(call.getType())))
      refuse_bits(call, field->origins);
  }

  void refuse_bits_in(const Instruction& instruction) {
    for (const Use& operand : instruction.operands())
      if (const Field* field = flow_.contents(*operand).find(Kind::bits); field && field->origins != 0)
        refuse_bits(*field);
  }

  void refuse_bits(const Payload& bits) {
    if (bits.is_computed || !isa<LoadInst, MemTransferInst>(bits.cause)) return refuse_bits(*bits.cause, bits.origins);
    refuse(*bits.cause, "cannot differentiate a floating-point number that is read in parts, as bytes or integers",
           "move whole numbers with an assignment or memcpy; to work on one, " + bits_remedy.str(), "the number",
           bits.origins);
  }

  void refuse_bits(const Instruction& cause, Origins origins) {
    refuse(cause, "cannot differentiate integer arithmetic on the bits of a floating-point number", bits_remedy,
           "the number", origins);
  }

  void check_load(const LoadInst& load) {
    const Access access(load);
    if (const Field* field = flow_.contents(*load.getPointerOperand()).find(Kind::bits);
        field && flow_.targets(*load.getPointerOperand()).empty())
      refuse(*field->cause, "cannot follow a pointer that is copied byte by byte",
             "copy it with memcpy or an assignment");
    if (!usefulness_.is_converted(load)) return;
    Origins origins = 0;
    for (const Target& target : flow_.targets(*load.getPointerOperand())) {
      const Object& object = memory_[target.object];
      for (const Cell& cell : Memory::seen_in(object, access).is_integer ? ArrayRef(object.cells) : ArrayRef<Cell>())
        if (is_number(cell.kind) && memory_.is_live(object, cell) && is_pun(access, target, cell))
          origins |= cell.origins;
    }
    if (origins != 0 && !may_be_in_untyped_memory(access)) refuse_bits(load, origins);
  }

  /// Whether an integer access may lie where the analysis has lost track of types. There it is taken to be an integer.
  [[nodiscard]] bool may_be_in_untyped_memory(const Access& access) const {
    return (access.is_member || memory_.is_coarse()) &&
           any_of(flow_.targets(*getLoadStorePointerOperand(&access.instruction)), [&](const Target& target) {
             return memory_[target.object].layout && memory_[target.object].layout->is_open;
           });
  }

  /// Whether an integer load reads a number's bits. It may seem to overlap a number only because their offsets are not
  /// known exactly.
  [[nodiscard]] bool is_pun(const Access& access, const Target& target, const Cell& cell) const {
    const Object& object = memory_[target.object];
    if (!may_overlap(target.offsets, access.size, cell.offsets, size_of(cell.kind))) return false;
    if (!object.holds_integers) return true;
    const bool is_masked = any_of(access.instruction.users(),
                                  [](const User* user) { return cast<Instruction>(user)->isBitwiseLogicOp(); });
    const bool may_be_tagged = access.is_member || (object.layout && object.layout->has_union);
    return access.size == size_of(cell.kind) && !(object.layout && object.layout->is_open) &&
           (is_masked || (target.offsets == cell.offsets && !may_be_tagged));
  }

  /// Whether a store is part of a loop that copies memory of unknown type byte by byte. The cells cannot show whether
  /// those bytes belong to numbers.
  [[nodiscard]] bool copies_byte_in_loop(const StoreInst& store) const {
    const auto* load = dyn_cast<LoadInst>(store.getValueOperand());
    const auto is_any_byte = [&](const Target& target) {
      const Layout* layout = memory_[target.object].layout;
      return layout && layout->is_open && target.offsets.period() == 1;
    };
    const auto* address = load ? dyn_cast<GetElementPtrInst>(load->getPointerOperand()) : nullptr;
    const bool steps_by_bytes =
        load && (isa<PHINode>(load->getPointerOperand()) ||
                 (address && address->getSourceElementType()->isIntegerTy(8) && !address->hasAllConstantIndices()));
    return steps_by_bytes && Access(*load).size == 1 && Access(*load).is_raw() &&
           any_of(flow_.targets(*load->getPointerOperand()), is_any_byte);
  }

  void check_store(const StoreInst& store) {
    const Access access(store);
    check_target(store, *store.getPointerOperand());
    if (access.declared && is_number(*access.declared)) refuse_bits_in(store);
    if (memory_.is_coarse() && copies_byte_in_loop(store) && memory_.effects().dirty != 0)
      refuse(store, "cannot differentiate a copy, byte by byte, of memory that may hold numbers",
             "use memcpy or an assignment");
    for (const Target& target : flow_.targets(*store.getPointerOperand())) {
      const Object& object = memory_[target.object];
      const bool goes_byte_by_byte =
          access.is_raw() && access.size == 1 && (target.offsets.period() == 1 || target.offsets.step() == 1);
      const bool is_disguised = access.is_integer && !isa<Constant>(store.getValueOperand()) &&
                                object.home == Home::external && !object.layout->has_integers &&
                                !may_be_in_untyped_memory(access);
      for (const Cell& cell : object.cells) {
        const bool is_guess = cell.is_declared && object.layout && object.layout->is_open;
        if (!is_number(cell.kind) || is_guess || !memory_.is_live(object, cell) ||
            !may_overlap(target.offsets, access.size, cell.offsets, size_of(cell.kind)))
          continue;
        if (cell.is_declared) refuse_bits_in(store);
        if (goes_byte_by_byte || is_disguised)
          refuse(store, "cannot differentiate a write to the bytes of a floating-point number",
                 "use memset, memcpy or an assignment of numbers");
      }
    }
  }

  void check_length(const CallBase& call) {
    if (activity_.plan(call).is_too_long)
      refuse(call,
             "cannot differentiate a copy of an object that has more than " + std::to_string(CopyPlan::most_entries) +
                 " numbers and pointers beside other members",
             "keep its large arrays in a std::vector, or copy them one by one");
  }

  void check_copy(const CallBase& copy) {
    check_target(copy, *copy.getArgOperand(0));
    const auto holds_only_numbers = [&](const Target& target) {
      const Layout* layout = memory_[target.object].layout;
      return layout && !layout->has_integers && layout->reaches_numbers;
    };
    if (none_of(flow_.targets(*copy.getArgOperand(0)), holds_only_numbers)) return;
    for (const Target& source : flow_.targets(*copy.getArgOperand(1)))
      for (const Cell& cell : memory_[source.object].cells)
        if (cell.kind == Kind::bits && cell.origins != 0) refuse_bits(cell);
  }

  void check_target(const Instruction& instruction, const Value& address) {
    const auto is_text = [&](const Target& target) {
      return memory_[target.object].home == Home::library_owned && memory_[target.object].received_number;
    };
    const auto traffic = activity_.traffic(instruction);
    const bool moves_numbers = isa<StoreInst>(instruction)
                                   ? flow_.contents(*instruction.getOperand(0)).find_number() != nullptr
                                   : traffic.size() > 1;
    if (moves_numbers && any_of(flow_.targets(address), is_text))
      refuse(instruction, "cannot differentiate a number that is kept in a string or a stream",
             "keep it in a variable or a container, or wrap it in ebb::constant");
  }

  void check_atomic(const Instruction& instruction) {
    const Value& value = *instruction.getOperand(instruction.getNumOperands() - 1);
    const bool may_be_number = value.getType()->isFloatingPointTy() || isa<AtomicCmpXchgInst>(instruction);
    const std::int64_t size = bytes_of(value.getType(), instruction.getDataLayout());
    const auto holds_number = [&](const Target& target) {
      const Object& object = memory_[target.object];
      return any_of(object.cells, [&](const Cell& cell) {
        const bool is_guess =
            cell.is_declared && object.layout && object.layout->is_open && size < size_of(Kind::double_precision);
        return is_number(cell.kind) && size_of(cell.kind) <= size && !is_guess && memory_.is_live(object, cell) &&
               may_overlap(target.offsets, size, cell.offsets, size);
      });
    };
    const bool reaches = (may_be_number && any_of(flow_.targets(*instruction.getOperand(0)), holds_number)) ||
                         numbers_behind(value) != 0;
    if (flow_.contents(value).find_number() || reaches)
      refuse(instruction, "cannot differentiate an atomic operation",
             flow_.request().is_on_device() ? "use atomicAdd, and leave its result unused" : "use a plain variable");
  }

  void check_control_flow(Function& function) {
    const bool reverses = flow_.request().mode != Mode::forward;
    for (const Instruction* instruction : flow_.body(function)) {
      const auto* call = dyn_cast<CallBase>(instruction);
      if (isa<IndirectBrInst, CallBrInst>(instruction))
        return refuse(*instruction, "cannot differentiate a computed goto", "use a switch");
      if (call && call->hasFnAttr(Attribute::ReturnsTwice))
        refuse(*call, "cannot differentiate code that calls setjmp", "use an early return");
    }
    const DominatorTree dominators(function);
    ReversePostOrderTraversal<const Function*> order(&function);
    if (reverses && containsIrreducibleCFG<const BasicBlock*>(order, LoopInfo(dominators)))
      refuse(*function.getEntryBlock().getTerminator(), "cannot reverse a loop that is entered by an exception",
             "move the try block out of the loop");
  }

  const Activity& activity_;
  const Usefulness& usefulness_;
};

}  // namespace

std::vector<Refusal> find_refusals(const Activity& activity) {
  std::vector<Refusal> refusals;
  const Library& library = activity.flow().library();
  library.platform().check_constructs(activity, refusals);
  if (!refusals.empty()) return refusals;  // the analysis knows nothing of what such a construct does
  check_opaque_calls(activity, refusals);
  check_rule_globals(activity, refusals);
  check_distances(activity.flow(), refusals);
  check_late_reads(activity.flow(), refusals);
  for (const LibraryModel& model : library.models()) model.check(activity, refusals);
  Checker(activity, refusals).run();
  if (refusals.empty()) library.platform().check_memory(activity, refusals);
  return refusals;
}

}  // namespace ebb::compiler
