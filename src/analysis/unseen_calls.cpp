#include "analysis/unseen_calls.hpp"

#include "analysis/foreign_calls.hpp"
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
    if (flow_.active_foreign_calls().contains(call)) check_foreign_call(*call, *callee.interface);
    if (call->hasFnAttr(hides_attribute))
      refuse(*call, "cannot differentiate a Kokkos::View whose entries have a constructor that calls other functions",
             "give the entries plain members, or make the view in a function marked EBB_CONSTANT");
    if (callee.parses) text_readers_.push_back(call);
    if (callee.role == Role::copy) note_read(*call, *call->getArgOperand(1));
    if (callee.role == Role::text && !callee.is_sink) note_text(*call);
    const bool is_integer_arithmetic =
        call->getIntrinsicID() && call->doesNotAccessMemory() && !call->getType()->isFPOrFPVectorTy();
    if ((callee.role == Role::opaque && !is_integer_arithmetic) || callee.role == Role::constant)
      check_unseen_call(*call, callee.role);
  }

  void check_foreign_call(const CallBase& call, const Interface& interface) {
    const auto* target = dyn_cast<Function>(call.getArgOperand(0));
    const std::size_t half = half_of(flow_.request().mode);
    if (!target || !target->isDeclaration() || rule_of(call, flow_) || interface.is_marked[half]) return;
    const std::string opening = "cannot differentiate the call to '" + readable_name(*target) + "' in " +
                                (half == 0 ? "forward" : "reverse") + " mode: ";
    if (interface.has_rule())
      return refuse(call, opening + "its body is not in this file, and its rule is for the other mode",
                    std::string("give the rule a function '") + (half == 0 ? "jvp" : "primal") + "' that fits it");
    refuse(call, opening + "it is marked for the other mode only", "mark its declaration EBB_DIFFERENTIABLE");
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
    const auto is_terminal = [&](const Target& target) {
      const Value* site = memory_[target.object].site;
      return site && is_standard_stream(*site);
    };
    if (call.arg_empty() || any_of(flow_.targets(*call.getArgOperand(0)), is_terminal)) return;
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
    bool gives_back = may_return_number(call) || (flow_.request().is_on_device() && !call.use_empty());
    bool calls_back = !call.getCalledFunction() && !call.isInlineAsm();
    Groups given = 0;
    for (const Use& argument : call.args()) {
      const bool writes = may_write(call, argument, flow_);
      const Groups behind = numbers_behind(*argument, true, &calls_back);
      if (behind != 0 && writes)
        return role == Role::constant ? refuse_constant(call, behind)
                                      : refuse_call(call, "the memory that it is given", behind);
      gives_back |= writes;
      given |= behind;
      for (const Lane& lane : flow_.contents(*argument)) given |= lane.kind == Kind::pointer ? 0 : lane.origins;
    }
    if (role == Role::constant) return;
    // What only a foreign call could have made active is checked at run time.
    if (memory_.effects().is_open && (memory_.effects().dirty & environment) == 0)
      given &= (memory_.effects().named | memory_.effects().dirty) & argument_groups;
    if (memory_.effects().is_open && call.isIndirectCall() && flow_.library().interface(call))
      return refuse_call(call, "", 0);
    if (given != 0 && (gives_back || call.isInlineAsm() || call.getIntrinsicID()))
      return refuse_call(call, "its argument", given);
    if (given != 0 && !call.onlyReadsMemory()) leaks_.emplace_back(&call, given);  // it may keep the number for later
    const bool is_system = call.getIntrinsicID() || call.isInlineAsm() || call.hasFnAttr(system_attribute);
    has_way_back_ |= gives_back && !is_system;
    if ((memory_.effects().dirty & environment) == 0 || call.doesNotAccessMemory()) return;
    if (calls_back || (!is_system && memory_.wrote_global()))
      refuse_call(call, "a global or captured variable that it can read", environment);
  }

  void refuse_constant(const CallBase& call, Groups origins) {
    refuse(call,
           "cannot differentiate the call to '" +
               (call.getCalledFunction() ? readable_name(*call.getCalledFunction())
                                         : flow_.library().interface(call)->name) +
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
    if (family_of(*(maker ? *maker : call).getCalledOperand()) == Family::ebb)
      return refuse(call, "cannot differentiate this part of Ebb",
                    "call it outside the derivative, or mark the function around it EBB_CONSTANT", subject, origins);
    if (!callee) {
      return refuse(call,
                    "cannot differentiate this virtual or indirect call: its target is known only at run time, and its "
                    "type is not clear",
                    "give the call a statement of its own, outside any macro, and parameters that are not variadic",
                    subject, origins);
    }
    const std::string opening = "cannot differentiate the call to '" + readable_name(*callee) + "': ";
    if (callee->isIntrinsic() || family_of(*callee) == Family::libdevice)
      return refuse(call, opening + "Ebb has no rule for it",
                    "use plain arithmetic and <cmath>, or " + constant_remedy.str(), subject, origins);
    if (family_of(*callee) == Family::mpi)
      return refuse(call, opening + "Ebb has no derivative for this MPI function",
                    "use the calls that docs/mpi.md lists (and offsetof for MPI_Get_address), or give it a copy made "
                    "with ebb::constant",
                    subject, origins);
    if (family_of(*callee) == Family::cuda)
      return refuse(
          call, opening + "Ebb has no derivative for this CUDA function",
          "launch kernels by name with <<<...>>>, and move numbers with cudaMemcpy; Kokkos::Cuda is not covered",
          subject, origins);
    if (flow_.request().is_on_device())
      return refuse(call, opening + "its body is not in this file",
                    "mark its declaration EBB_DIFFERENTIABLE, define it in a header, or mark it EBB_CONSTANT", subject,
                    origins);
    if (family_of(*callee) == Family::threads)
      return refuse(call, opening + "Ebb cannot follow derivatives into a thread",
                    "use OpenMP, or call the derivative from each thread", subject, origins);
    if (callee->isVarArg())
      return refuse(call, opening + "it takes a variable number of arguments",
                    "pass the numbers as ordinary parameters, or mark it EBB_CONSTANT", subject, origins);
    refuse(call,
           opening + (callee->isDeclaration() ? "its body is not in this file" : "the linker may replace its body"),
           "mark its declaration EBB_DIFFERENTIABLE, give it a rule, or mark it EBB_CONSTANT", subject, origins);
  }

  std::vector<std::pair<const CallBase*, Groups>> leaks_;
  bool has_way_back_ = false;  ///< Whether a number that an unseen function kept could come back.
  Groups written_as_text_ = 0;
  Groups written_as_bytes_ = 0;
  std::vector<const Instruction*> text_readers_;
};

}  // namespace

bool may_return_number(const CallBase& call) {
  // A struct of floats may come back in an integer, but then that integer is not marked noundef.
  return !call.use_empty() &&
         !(call.getType()->isIntegerTy() && (call.hasRetAttr(Attribute::NoUndef) || call.getType()->isIntegerTy(1)));
}

bool may_write(const CallBase& call, const Use& argument, const Flow& flow) {
  return argument->getType()->isPointerTy() && !call.onlyReadsMemory() &&
         !call.onlyReadsMemory(argument.getOperandNo()) && any_of(flow.targets(*argument), [&](const Target& target) {
           return flow.memory()[target.object].home != Home::constant;
         });
}

void check_unseen_calls(const Flow& flow, std::vector<Refusal>& refusals) { CallChecker(flow, refusals).run(); }

}  // namespace ebb::compiler
