#include "analysis/unseen_calls.hpp"

#include "analysis/refuser.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral constant_remedy = "move it to a function marked EBB_CONSTANT if it needs no derivative";

class CallChecker : Refuser {
 public:
  CallChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void run() {
    flow_.for_each_instruction([&](const Instruction& instruction) { check(instruction); });
    if (has_way_back_)
      for (const auto& [call, origins] : leaks_) refuse_call(*call, "its argument", origins);
    for (const Instruction* reader : text_readers_)
      if (const Groups origins =
              isa<MemTransferInst>(reader) ? written_as_bytes_ : written_as_text_ | written_as_bytes_;
          origins != 0)
        refuse(*reader, "cannot differentiate reading numbers back from a string or a stream",
               "keep the numbers in a variable or a container, or wrap them in ebb::constant where they are written",
               "what was written", origins);
  }

 private:
  void check(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction); load && load->getType()->isFPOrFPVectorTy())
      note_read(*load, *load->getPointerOperand());
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call || flow_.has_known_targets(*call)) return;
    const Callee callee = flow_.library().describe(*call);
    if (callee.parses) text_readers_.push_back(call);
    if (callee.role == Role::copy) note_read(*call, *call->getArgOperand(1));
    if (callee.role == Role::text && !callee.is_sink) note_text(*call);
    const bool is_integer_arithmetic =
        call->getIntrinsicID() && call->doesNotAccessMemory() && !call->getType()->isFPOrFPVectorTy();
    if ((callee.role == Role::opaque && !is_integer_arithmetic) || callee.role == Role::constant)
      check_unseen_call(*call, callee.role);
  }

  void note_read(const Instruction& reader, const Value& address) {
    const Targets& targets = flow_.targets(address);
    for (const Target& target : targets)
      has_way_back_ |= (memory_[target.object].groups & environment) != 0 && memory_[target.object].site;
    // A pointer beside a string may seem to lead to text too, so only one that leads nowhere else counts.
    const auto is_text = [&](const Target& target) { return memory_[target.object].home == Home::text; };
    if (!targets.empty() && all_of(targets, is_text)) text_readers_.push_back(&reader);
  }

  void note_text(const CallBase& call) {
    const auto is_standard_stream = [&](const Target& target) {
      const Value* site = memory_[target.object].site;
      return site && is_contained({"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "stdout", "stderr"}, site->getName());
    };
    if (call.arg_empty() || any_of(flow_.targets(*call.getArgOperand(0)), is_standard_stream)) return;
    for (const Use& argument : call.args()) {
      if (const Lane* lane = flow_.contents(*argument).find_number()) written_as_text_ |= lane->origins;
      for (const Target& target :
           call.getParamDereferenceableBytes(argument.getOperandNo()) > 0 ? Targets() : flow_.targets(*argument))
        for (const Cell& cell : memory_[target.object].cells)
          if (is_number(cell.kind) && memory_[target.object].home != Home::text &&
              memory_.is_live(memory_[target.object], cell) && may_overlap(target.offsets, 1, cell.offsets, 1))
            written_as_bytes_ |= cell.origins;
    }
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

  std::vector<std::pair<const CallBase*, Groups>> leaks_;
  bool has_way_back_ = false;  ///< Whether a number that an unseen function kept could come back.
  Groups written_as_text_ = 0;
  Groups written_as_bytes_ = 0;
  std::vector<const Instruction*> text_readers_;
};

}  // namespace

void check_unseen_calls(const Flow& flow, std::vector<Refusal>& refusals) { CallChecker(flow, refusals).run(); }

}  // namespace ebb::compiler
