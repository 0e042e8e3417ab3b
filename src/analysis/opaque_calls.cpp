#include "analysis/opaque_calls.hpp"

#include "analysis/refuser.hpp"
#include "analysis/separate_calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Fate = CallEffects::Fate;

constexpr StringLiteral constant_remedy = "move it to a function marked EBB_CONSTANT if it needs no derivative";

class CallChecker : Refuser {
 public:
  CallChecker(const Activity& activity, std::vector<Refusal>& refusals)
      : Refuser(activity.flow(), refusals),
        activity_(activity),
        escapes_(activity.escapes()),
        usefulness_(activity.usefulness()),
        hands_out_numbers_(escapes_.has_kept_number() || memory_.wrote_global(true)) {}

  void run() {
    flow_.for_each_instruction([&](const Instruction& instruction) {
      if (const auto* call = dyn_cast<CallBase>(&instruction); call && !flow_.has_known_targets(*call)) check(*call);
    });
    for (const Span& read : usefulness_.reads()) check_read(read);
    check_outputs();
  }

 private:
  void check(const CallBase& call) {
    const Callee callee = flow_.library().describe(call);
    if (flow_.active_separate_calls().contains(&call)) {
      check_separate_call(call, *callee.interface);
    } else if (const Instruction* escape = escapes_.escape_before(call);
               callee.role == Role::separate && !rule_of(call, flow_) && escape && is_keeper(*escape)) {
      refuse_informed(*escape);
    }
    const bool is_integer_arithmetic =
        call.getIntrinsicID() && call.doesNotAccessMemory() && !call.getType()->isFPOrFPVectorTy();
    if (callee.is_opaque() && !is_integer_arithmetic) check_opaque_call(call, callee);
  }

  void check_separate_call(const CallBase& call, const Interface& interface) {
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

  void check_opaque_call(const CallBase& call, const Callee& callee) {
    // An indirect call is refused here so that it becomes a separately differentiated one. Its target may read what
    // another such call left in shared memory.
    if (memory_.effects().is_open && callee.role == Role::opaque && call.isIndirectCall() &&
        flow_.library().interface(call))
      return refuse_call(call, "", 0);
    const bool is_informed = escapes_.is_informed(call);
    // A stand-in lets a library write only scratch memory, or numbers whose derivatives it then sets itself.
    const bool is_of_stand_in = callee.role == Role::constant && !callee.effects.keeps_pointers;
    for (const Use& argument : call.args())
      for (const ObjectId id : callee.effects.writes_numbers && !is_of_stand_in ? written_through(call, argument, flow_)
                                                                                : SmallSetVector<ObjectId, 8>()) {
        const Origins held = escapes_.certain(escapes_.held(id, call));
        if ((held == 0 && !is_informed) || !is_wanted_after(id, call)) continue;
        if (held == 0) return refuse_informed(call);
        if (callee.role == Role::constant) return refuse_constant(call, held);
        if (callee.effects.keeps_pointers) return refuse_call(call, "the memory that it is given", held);
        return refuse(call, "cannot differentiate input that overwrites numbers which have derivatives",
                      "read into a variable or an array of its own, and assign from there",
                      "the memory that it is given", held);
      }
    const bool is_on_device = flow_.request().is_on_device();
    if (is_informed && (usefulness_.is_useful(call) || (is_on_device && !call.use_empty()))) refuse_informed(call);
    if (is_informed && may_alias_input(call)) refuse_informed(call);
  }

  /// Whether a useful number may be read through a returned address that lies in an argument of the request. The
  /// argument's derivatives could not be found from that address.
  [[nodiscard]] bool may_alias_input(const CallBase& call) const {
    const auto reaches_input = [&](const Use& argument) {
      return any_of(memory_.reachable(flow_.targets(*argument)), [&](ObjectId id) {
        return memory_[id].home == Home::external && (escapes_.held(id, call) & argument_origins) != 0;
      });
    };
    const auto is_of_unknown_memory = [&](const Span& read) {
      const Object& object = memory_[read.object];
      return object.layout == flow_.library().program().unknown_layout && (object.reached_from & argument_origins) == 0;
    };
    return flow_.may_return_address(call) && any_of(call.args(), reaches_input) &&
           any_of(usefulness_.reads(), is_of_unknown_memory);
  }

  [[nodiscard]] bool has_numbers(const Object& object) const {
    return object.is_internal() || any_of(object.cells, [](const Cell& cell) { return is_number(cell.kind); });
  }

  /// Whether what a call leaves in an object is an output, or goes into one.
  bool is_wanted_after(ObjectId id, const CallBase& call) {
    Origins outputs = memory_[id].reached_from;
    for (const auto [index, argument] : enumerate(flow_.request().arguments))
      if (argument.is_read_only) outputs &= ~origin_of_argument(index);
    if ((outputs & argument_origins) != 0 && has_numbers(memory_[id])) return true;
    return any_of(usefulness_.reads(), [&](const Span& read) {
      if (read.object != id) return false;
      const auto is_call = [&](const Instruction& any) { return &any == &call; };
      return after_calls_.try_emplace(&call, flow_, is_call).first->second.cause(*read.instruction) != nullptr;
    });
  }

  void check_read(const Span& read) {
    const Instruction& reader = *read.instruction;
    const Object& object = memory_[read.object];
    if (object.home == Home::library_owned) return check_text_read(reader);
    const Instruction* writer = escapes_.informed_writer_before(reader);
    if (writer && memory_.is_within_reach(object) && has_numbers(object) && !is_witnessed(read, *writer))
      refuse_informed(*writer);
  }

  /// Whether the witness would notice that `writer` changed what is read. The witness cannot notice a number that is
  /// written again with its old value, as a global often is. So it serves for globals only if the writer could know a
  /// number only through a pointer that it has kept.
  [[nodiscard]] bool is_witnessed(const Span& read, const Instruction& writer) const {
    const Instruction& reader = *read.instruction;
    if ((memory_[read.object].reached_from & environment) != 0 && hands_out_numbers_) return false;
    if (flow_.request().is_nested) return true;  // the outer derivative has the witness
    const bool is_seen =
        isa<LoadInst>(reader) || (isa<MemTransferInst>(reader) && activity_.traffic(reader).size() > 1);
    return is_seen && activity_.witnesses().can_see(reader) && activity_.witnesses().can_see(writer);
  }

  /// An informed call may replace an output after the function has written it.
  void check_outputs() {
    if (!escapes_.has_writers() || flow_.request().is_nested) return;
    const Witnesses& witnesses = activity_.witnesses();
    const Aftermath after_unwitnessed(flow_, [&](const Instruction& write) {
      const bool is_seen = witnesses.can_see(write) && (!isa<CallBase>(write) || isa<MemIntrinsic>(write));
      return !is_seen && escapes_.written(write, [&](ObjectId id) {
        return (memory_[id].reached_from & argument_origins) != 0 && memory_.is_within_reach(memory_[id]);
      }) != 0;
    });
    const bool has_idle_output = has_untouched_output();
    flow_.for_each_instruction([&](const Instruction& writer) {
      if (escapes_.is_writer(writer) && escapes_.is_informed(writer) &&
          (has_idle_output || after_unwitnessed.cause(writer)))
        refuse_informed(writer);
    });
  }

  /// Whether the function has a writable argument with numbers that it never touches. Other code may be meant to fill
  /// that argument.
  [[nodiscard]] bool has_untouched_output() const {
    Origins touched = 0;
    flow_.for_each_instruction([&](const Instruction& instruction) {
      if (isa<LoadInst>(instruction) && instruction.getType()->isPointerTy()) return;
      for (const Value* operand : instruction.operand_values())
        for (const Target& target : flow_.targets(*operand)) touched |= memory_[target.object].reached_from;
    });
    return !flow_.request().exported && any_of(enumerate(flow_.request().arguments), [&](const auto& entry) {
      const Request::Argument& argument = entry.value();
      return !argument.is_read_only && !argument.is_result && argument.layout->reaches_numbers &&
             (touched & origin_of_argument(entry.index())) == 0;
    });
  }

  void check_text_read(const Instruction& reader) {
    const Instruction* writer = escapes_.text_before(reader);
    if (!writer || !isa<LoadInst, MemTransferInst>(reader)) return;
    const Value& source = *reader.getOperand(isa<LoadInst>(reader) ? 0 : 1);
    if (const auto* giver = dyn_cast<CallBase>(source.stripInBoundsConstantOffsets());
        giver && flow_.library().describe(*giver).gives_integers)
      return;
    // A pointer beside a string may seem to lead to library-owned memory too, so only one that leads nowhere else
    // counts.
    const auto is_text = [&](const Target& target) { return memory_[target.object].home == Home::library_owned; };
    if (!all_of(flow_.targets(source), is_text)) return;
    Origins origins = 0;
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (!call || flow_.library().describe(*call).effects.fate != Fate::text) return;
      const Escapes::Text text = escapes_.text(*call);
      origins |= text.bytes | (reader.getType()->isFPOrFPVectorTy() ? text.characters : 0);
    });
    if (origins != 0) refuse_text(reader, origins);
  }

  /// Whether an escape is an opaque call that may keep the number for later calls.
  [[nodiscard]] bool is_keeper(const Instruction& escape) const {
    const auto* call = dyn_cast<CallBase>(&escape);
    const Callee callee = call ? flow_.library().describe(*call) : Callee{Role::inert};
    return callee.role == Role::opaque && callee.effects.fate == Fate::kept;
  }

  /// Refuses the place where the number leaves Ebb's sight, if that is a call. Otherwise it refuses the place that
  /// reads the number.
  void refuse_informed(const Instruction& informed) {
    const auto* call = dyn_cast<CallBase>(&informed);
    if (call && flow_.library().describe(*call).awaits_argument) call = nullptr;
    if (const Origins origins = call ? escapes_.passed(*call) : 0) return refuse_call(*call, "its argument", origins);
    if (const Origins origins = call ? escapes_.behind(*call) : 0)
      return refuse_call(*call, "the memory that it is given", origins);
    if (call && !flow_.library().describe(*call).effects.keeps_pointers)
      return refuse_text(*call, escapes_.origins(*escapes_.text_before(*call)));
    const Instruction& escape = *escapes_.escape_before(informed);
    if (is_keeper(escape) && !(call && call->isIndirectCall())) return refuse_informed(escape);
    const std::string subject = "what is written at " + flow_.place_of(escape) + ", which it can read,";
    if (call) return refuse_call(*call, subject, escapes_.origins(escape));
    refuse(
        informed,
        "cannot differentiate this wait: Ebb cannot follow derivatives into a thread that the function did not start",
        "start and join that thread in this function, and wait on a local variable", subject, escapes_.origins(escape));
  }

  void refuse_text(const Instruction& reader, Origins origins) {
    refuse(reader, "cannot differentiate reading numbers back from a string or a stream",
           "keep the numbers in a variable or a container, or wrap them in ebb::constant where they are written",
           "what was written", origins);
  }

  void refuse_constant(const CallBase& call, Origins origins) {
    refuse(call,
           "cannot differentiate the call to '" +
               (call.getCalledFunction() ? readable_name(*call.getCalledFunction())
                                         : flow_.library().interface(call)->name) +
               "': it is marked EBB_CONSTANT, but may overwrite numbers that have derivatives",
           "make that parameter const, or pass it a copy made with ebb::constant", "the memory that it is given",
           origins);
  }

  void refuse_call(const CallBase& call, StringRef subject, Origins origins) {
    const Function* callee = call.getCalledFunction();
    if (call.isInlineAsm())
      return refuse(call, "cannot differentiate inline assembly", "write it in C++, or " + constant_remedy.str(),
                    subject, origins);
    const auto* maker = dyn_cast<CallBase>(call.getCalledOperand());
    if (is_ebbs_own(*(maker ? *maker : call).getCalledOperand()))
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
    const bool is_whole = flow_.library().program().is_whole;
    if (const auto advice = callee->isIntrinsic() ? advice_without_rule : flow_.library().advise(*callee))
      return refuse(call, opening + advice->reason.str(), advice->remedy, subject, origins);
    if (flow_.request().is_on_device())
      return refuse(call, opening + "its body is not in this file",
                    "mark its declaration EBB_DIFFERENTIABLE, define it in a header, or mark it EBB_CONSTANT", subject,
                    origins);
    if (is_whole && !callee->isVarArg())
      return refuse(call, opening + "no file of this link has stored its body",
                    "compile its file with ebb++ or ebbcc, and link it unstripped; or give it a rule, or mark it "
                    "EBB_CONSTANT",
                    subject, origins);
    if (callee->hasFnAttribute(system_attribute) && !callee->isVarArg())
      return refuse(call, opening + "its body is not in this file",
                    "give it a rule, or call it from a function marked EBB_CONSTANT if it needs no derivative", subject,
                    origins);
    if (callee->isVarArg())
      return refuse(call, opening + "it takes a variable number of arguments",
                    "pass the numbers as ordinary parameters, or mark it EBB_CONSTANT", subject, origins);
    refuse(call,
           opening + (callee->isDeclaration() ? "its body is not in this file" : "the linker may replace its body"),
           "mark its declaration EBB_DIFFERENTIABLE, give it a rule, or mark it EBB_CONSTANT", subject, origins);
  }

  const Activity& activity_;
  const Escapes& escapes_;
  const Usefulness& usefulness_;
  bool hands_out_numbers_;
  std::map<const CallBase*, Aftermath> after_calls_;
};

}  // namespace

void check_opaque_calls(const Activity& activity, std::vector<Refusal>& refusals) {
  CallChecker(activity, refusals).run();
}

}  // namespace ebb::compiler
