#include "analysis/refusals.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/bit.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstVisitor.h>

#include "analysis/byte_moves.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral bits_remedy =
    "use the <cmath> function that does the same (fabs, copysign, frexp, ldexp), or wrap the number in ebb::constant "
    "if "
    "it needs no derivative";
constexpr StringLiteral constant_remedy = "move it to a function marked EBB_CONSTANT if it needs no derivative";

class Checker {
 public:
  explicit Checker(const Activity& activity) : activity_(activity), flow_(activity.flow()), memory_(flow_.memory()) {}

  std::vector<Refusal> run() {
    flow_.for_each_instruction([&](const Instruction& instruction) { check(instruction); });
    if (has_way_back_)
      for (const auto& [call, origins] : leaks_) refuse_call(*call, "its argument", origins);
    for (const Instruction* instruction : activity_.untyped())
      refuse(*instruction, "cannot differentiate this raw copy: the type of the argument's memory is not known here",
             "declare the parameter with the type of what it points to, or copy element by element");
    for (Function* function : flow_.functions())
      if (activity_.is_active(*function)) check_control_flow(*function);
    return std::move(refusals_);
  }

 private:
  void check(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Role role = call ? flow_.library().role(*call) : Role::inert;
    if (role == Role::opaque && call->getIntrinsicID() && call->doesNotAccessMemory() &&
        !call->getType()->isFPOrFPVectorTy())
      return;
    if (call && flow_.has_known_targets(*call)) return;
    if (role == Role::opaque || role == Role::constant) return check_unseen_call(*call, role);
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) return check_load(*load);
    if (const auto* store = dyn_cast<StoreInst>(&instruction)) return check_store(*store);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return check_atomic(instruction);
    if (isa<ReturnInst>(instruction) && instruction.getFunction() == flow_.request().thunk)
      return refuse_bits_in(instruction);
    if (role == Role::copy) return check_copy(*call);
    const bool computes =
        role == Role::elemental || (!call && !isa<PHINode, SelectInst>(instruction) && !byte_moves(instruction));
    if (computes && (instruction.getType()->isFPOrFPVectorTy() || instruction.getType()->isStructTy()))
      check_arithmetic(instruction);
    if (isa<SelectInst>(instruction) && instruction.getOperand(0)->getType()->isVectorTy())
      check_arithmetic(instruction);
  }

  void check_arithmetic(const Instruction& instruction) {
    refuse_bits_in(instruction);
    const bool is_supported = instruction.getType()->isStructTy() || kind_of(instruction.getType());
    if (is_supported && !isa<ExtractElementInst, SIToFPInst, UIToFPInst>(instruction)) return;
    for (const Use& operand : instruction.operands())
      if (const Lane* lane = flow_.contents(*operand).find_number()) {
        if (isa<SIToFPInst, UIToFPInst>(instruction)) return refuse_bits(instruction, lane->origins);
        return refuse(instruction, "cannot differentiate arithmetic in this type", "use float, double or long double",
                      "its operand", lane->origins);
      }
  }

  void refuse_bits_in(const Instruction& instruction) {
    for (const Use& operand : instruction.operands())
      if (const Lane* lane = flow_.contents(*operand).find(Kind::bits); lane && lane->origins != 0)
        refuse_bits(*lane->cause, lane->origins);
  }

  void refuse_bits(const Instruction& cause, Groups origins) {
    refuse(cause, "cannot differentiate integer arithmetic on the bits of a floating-point number", bits_remedy,
           "the number", origins);
  }

  void check_load(const LoadInst& load) {
    const Access access(load);
    if (const Lane* lane = flow_.contents(*load.getPointerOperand()).find(Kind::bits);
        lane && flow_.targets(*load.getPointerOperand()).empty())
      refuse(*lane->cause, "cannot follow a pointer that is copied byte by byte",
             "copy it with memcpy or an assignment");
    for (const Target& target : flow_.targets(*load.getPointerOperand())) {
      const Object& object = memory_[target.object];
      has_way_back_ |=
          access.element && is_number(*access.element) && (object.groups & environment) != 0 && object.site;
      for (const Cell& cell : Memory::seen_in(object, access).is_integer ? ArrayRef(object.cells) : ArrayRef<Cell>())
        if (is_number(cell.kind) && memory_.is_live(object, cell) && is_pun(access, target, cell))
          refuse_bits(load, cell.origins);
    }
  }

  /// An integer load may seem to overlap a number only because their offsets are not known exactly.
  [[nodiscard]] bool is_pun(const Access& access, const Target& target, const Cell& cell) const {
    const Object& object = memory_[target.object];
    if (!may_overlap(target.offsets, access.size, cell.offsets, size_of(cell.kind))) return false;
    if (!object.holds_integers) return true;
    const bool is_masked = any_of(access.instruction.users(),
                                  [](const User* user) { return cast<Instruction>(user)->isBitwiseLogicOp(); });
    return access.size == size_of(cell.kind) && !(object.layout && object.layout->is_open) &&
           (is_masked || target.offsets == cell.offsets);
  }

  void check_store(const StoreInst& store) {
    const Access access(store);
    check_target(store, *store.getPointerOperand());
    if (access.declared && is_number(*access.declared)) refuse_bits_in(store);
    for (const Target& target : flow_.targets(*store.getPointerOperand())) {
      const Object& object = memory_[target.object];
      const bool goes_byte_by_byte =
          access.is_raw() && access.size == 1 && (target.offsets.period() == 1 || target.offsets.step() == 1);
      const bool is_disguised = access.is_integer && !isa<Constant>(store.getValueOperand()) &&
                                object.home == Home::external && !object.layout->has_integers;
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

  void check_copy(const CallBase& copy) {
    check_target(copy, *copy.getArgOperand(0));
    const auto holds_only_numbers = [&](const Target& target) {
      const Layout* layout = memory_[target.object].layout;
      return layout && !layout->has_integers && layout->reaches_numbers;
    };
    if (none_of(flow_.targets(*copy.getArgOperand(0)), holds_only_numbers)) return;
    for (const Target& source : flow_.targets(*copy.getArgOperand(1)))
      for (const Cell& cell : memory_[source.object].cells)
        if (cell.kind == Kind::bits && cell.origins != 0) refuse_bits(*cell.cause, cell.origins);
  }

  void check_target(const Instruction& instruction, const Value& address) {
    const auto is_text = [&](const Target& target) {
      return memory_[target.object].home == Home::text && memory_[target.object].received_number;
    };
    const auto traffic = activity_.traffic(instruction);
    const bool moves_numbers = isa<StoreInst>(instruction)
                                   ? flow_.contents(*instruction.getOperand(0)).find_number() != nullptr
                                   : traffic.size() > 1;
    if (moves_numbers && any_of(flow_.targets(address), is_text))
      refuse(instruction, "cannot differentiate a number that is kept in a string, a stream or an exception",
             "keep it in a variable or a container, or wrap it in ebb::constant");
  }

  void check_atomic(const Instruction& instruction) {
    const Value& value = *instruction.getOperand(instruction.getNumOperands() - 1);
    const bool may_be_number = value.getType()->isFloatingPointTy() || isa<AtomicCmpXchgInst>(instruction);
    const bool reaches = (may_be_number && value.getType()->getPrimitiveSizeInBits() >= 32 &&
                          numbers_behind(*instruction.getOperand(0), false) != 0) ||
                         numbers_behind(value, true) != 0;
    if (flow_.contents(value).find_number() || reaches)
      refuse(instruction, "cannot differentiate an atomic operation", "use a plain variable");
  }

  /// What the active numbers that a value's pointers lead to depend on.
  Groups numbers_behind(const Value& value, bool transitively, bool* reaches_code = nullptr) const {
    SmallSetVector<ObjectId, 8> reached;
    for (const Lane& lane : flow_.contents(value))
      for (const Target& target : lane.targets) reached.insert(target.object);
    Groups origins = 0;
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const Object& object = memory_[reached[next]];
      if (reaches_code) *reaches_code |= object.home == Home::code;
      if (object.received_number) origins |= object.groups | environment;
      for (const Cell& cell : object.cells) {
        if (is_number(cell.kind) && (!cell.is_declared || (object.groups & memory_.effects().named) != 0))
          origins |= cell.origins;
        for (const Target& target : transitively ? cell.targets : Targets()) reached.insert(target.object);
      }
    }
    return origins;
  }

  void check_unseen_call(const CallBase& call, Role role) {
    // A struct of floats may come back in an integer, but then that integer is not marked noundef.
    const bool returns_number =
        !call.use_empty() &&
        !(call.getType()->isIntegerTy() && (call.hasRetAttr(Attribute::NoUndef) || call.getType()->isIntegerTy(1)));
    bool gives_back = returns_number;
    bool calls_back = !call.getCalledFunction() && !call.isInlineAsm();
    Groups given = 0;
    for (const Use& argument : call.args()) {
      const bool may_write = argument->getType()->isPointerTy() && !call.onlyReadsMemory() &&
                             !call.onlyReadsMemory(argument.getOperandNo());
      const Groups behind = numbers_behind(*argument, true, &calls_back);
      if (behind != 0 && may_write)
        return role == Role::constant ? refuse_constant(call, behind)
                                      : refuse_call(call, "the memory that it is given", behind);
      gives_back |= may_write && any_of(flow_.targets(*argument), [&](const Target& target) {
                      return memory_[target.object].home != Home::constant;
                    });
      given |= behind;
      for (const Lane& lane : flow_.contents(*argument)) given |= lane.kind == Kind::pointer ? 0 : lane.origins;
    }
    if (role == Role::constant) return;
    if (given != 0 && (gives_back || call.isInlineAsm() || call.getIntrinsicID()))
      return refuse_call(call, "its argument", given);
    if (given != 0 && !call.onlyReadsMemory()) leaks_.emplace_back(&call, given);  // it may keep the number for later
    const bool is_system = call.getIntrinsicID() || call.isInlineAsm() || call.hasFnAttr(system_attribute);
    has_way_back_ |= gives_back && !is_system;
    if ((memory_.effects().dirty & environment) == 0 || call.doesNotAccessMemory()) return;
    if (calls_back || (!is_system && wrote_global()))
      refuse_call(call, "a global or captured variable that it can read", environment);
  }

  [[nodiscard]] bool wrote_global() const {
    for (ObjectId id = 0; id < memory_.size(); ++id)
      if (memory_[id].received_number && memory_[id].is_shared() && isa_and_nonnull<GlobalVariable>(memory_[id].site))
        return true;
    return false;
  }

  void refuse_constant(const CallBase& call, Groups origins) {
    refuse(call,
           "cannot differentiate the call to '" + readable_name(*call.getCalledFunction()) +
               "': it is marked EBB_CONSTANT, but may overwrite numbers that have derivatives",
           "make that parameter const, or pass it a copy made with ebb::constant", "the memory that it is given",
           origins);
  }

  void refuse_call(const CallBase& call, StringRef subject, Groups origins) {
    const Function* callee = call.getCalledFunction();
    if (call.isInlineAsm())
      return refuse(call, "cannot differentiate inline assembly", "write it in C++, or " + constant_remedy.str(),
                    subject, origins);
    const auto* maker = dyn_cast<CallBase>(call.getCalledOperand());
    if (const StringRef name = (maker ? *maker : call).getCalledOperand()->getName();
        name == "ebb_generated" || name.starts_with("_ZN3ebb6detail"))
      return refuse(call, "cannot differentiate a derivative", "ask for first derivatives only", subject, origins);
    if (!callee) {
      return refuse(call, "cannot differentiate this virtual or indirect call: its target is known only at run time",
                    "call the function directly, or pass it as a lambda or a template argument", subject, origins);
    }
    const std::string opening = "cannot differentiate the call to '" + readable_name(*callee) + "': ";
    if (callee->isIntrinsic())
      return refuse(call, opening + "Ebb has no rule for it",
                    "use plain arithmetic and <cmath>, or " + constant_remedy.str(), subject, origins);
    if (callee->isVarArg())
      return refuse(call, opening + "it takes a variable number of arguments",
                    "pass the numbers as ordinary parameters, or mark it EBB_CONSTANT", subject, origins);
    refuse(call,
           opening + (callee->isDeclaration() ? "its body is not in this file" : "the linker may replace its body"),
           "define it in this file or in a header, or mark its declaration EBB_CONSTANT if it has no derivative",
           subject, origins);
  }

  void check_control_flow(Function& function) {
    const bool reverses = flow_.request().mode != Mode::forward;
    const BlockSet returning = returning_blocks(function);
    for (const Instruction* instruction : flow_.body(function)) {
      const auto* call = dyn_cast<CallBase>(instruction);
      if (isa<IndirectBrInst, CallBrInst>(instruction))
        return refuse(*instruction, "cannot differentiate a computed goto", "use a switch");
      if (call && call->hasFnAttr(Attribute::ReturnsTwice))
        refuse(*call, "cannot differentiate code that calls setjmp", "use an early return");
      const auto* invoke = dyn_cast<InvokeInst>(instruction);
      if (reverses && invoke && returning.contains(invoke->getUnwindDest()) &&
          flow_.library().role(*invoke) == Role::body && activity_.is_active(*invoke->getCalledFunction()))
        refuse(*invoke,
               "cannot reverse the call to '" + readable_name(*invoke->getCalledFunction()) +
                   "': an exception from it can be caught here",
               "catch the exception outside the differentiated function");
    }
    const DominatorTree dominators(function);
    ReversePostOrderTraversal<const Function*> order(&function);
    if (reverses && containsIrreducibleCFG<const BasicBlock*>(order, LoopInfo(dominators)))
      refuse(*function.getEntryBlock().getTerminator(), "cannot reverse a loop that is entered by an exception",
             "move the try block out of the loop");
  }

  void refuse(const Instruction& at, const std::string& problem, StringRef remedy, StringRef subject = "",
              Groups origins = 0) {
    if (!refused_.insert(&at).second) return;
    Refusal refusal{problem, "", remedy.str(), places_of(at), &flow_.request()};
    const auto index = static_cast<std::size_t>(countr_zero(origins >> 1));
    if (index < flow_.request().arguments.size()) {
      refusal.detail = subject.str() + " depends on '" + flow_.request().arguments[index].name + "'";
    } else if (origins != 0) {
      refusal.detail = subject.str() + " depends on an argument";
    }
    // The first caller of a function was reached before it, so this ends at the thunk.
    for (const Function* function = at.getFunction(); function != flow_.request().thunk;
         function = flow_.callers(*function).front()->getFunction())
      append_range(refusal.places, places_of(*flow_.callers(*function).front()));
    refusals_.push_back(std::move(refusal));
  }

  const Activity& activity_;
  const Flow& flow_;
  const Memory& memory_;
  std::vector<Refusal> refusals_;
  DenseSet<const Instruction*> refused_;
  std::vector<std::pair<const CallBase*, Groups>> leaks_;
  bool has_way_back_ = false;  ///< Whether a number that an unseen function kept could come back.
};

}  // namespace

std::vector<Refusal> find_refusals(const Activity& activity) { return Checker(activity).run(); }

}  // namespace ebb::compiler
