#include "analysis/print.hpp"

#include <llvm/IR/ModuleSlotTracker.h>

#include "analysis/independence.hpp"
#include "analysis/replay.hpp"
#include "analysis/sync.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The words are in the order of the enumeration.
template <class Enumeration>
StringRef word_for(Enumeration value, ArrayRef<StringRef> words) {
  return words[static_cast<std::size_t>(value)];
}

StringRef name_of(Kind kind) { return word_for(kind, {"float", "double", "long double", "pointer", "bits"}); }

void print_offsets(const Offsets& offsets, raw_ostream& stream) {
  stream << " at " << offsets.first();
  if (offsets.step() != 0) stream << " to " << offsets.last() << " by " << offsets.step();
  if (offsets.period() != 0) stream << " + " << offsets.period() << "k";
}

void print_payload(const Payload& payload, raw_ostream& stream) {
  stream << name_of(payload.kind);
  for (const Target& target : payload.targets) {
    stream << (&target == payload.targets.begin() ? " to #" : " or #") << target.object;
    print_offsets(target.offsets, stream);
  }
}

void print_object(ObjectId id, const Memory& memory, const Flow& flow, raw_ostream& stream) {
  constexpr const char* homes[] = {"stack", "heap",          "external",  "constant",
                                   "code",  "library-owned", "exception", "table"};
  const Object& object = memory[id];
  stream << '#' << id << ' ' << homes[static_cast<int>(object.home)];
  if (const auto* site = dyn_cast_or_null<Instruction>(object.site)) stream << ", " << flow.place_of(*site);
  if (object.site && object.site->hasName()) stream << ", " << object.site->getName();
  if ((object.reached_from & environment) != 0) stream << ", environment";
  for (const auto [index, argument] : enumerate(flow.request().arguments))
    if ((object.reached_from & origin_of_argument(index)) != 0) stream << ", argument " << argument.name;
  if (object.layout) stream << ", " << object.layout->size << (object.layout->is_open ? " bytes or more" : " bytes");
  for (const Cell& cell : object.cells) {
    if (!memory.is_live(object, cell)) continue;
    print_offsets(cell.offsets, stream << "\n ");
    print_payload(cell, stream << (cell.is_declared ? ": declared " : ": "));
  }
  stream << '\n';
}

/// Prints each parameter and instruction. `annotate` writes its notes after `note()`.
void print_code(const Flow& flow, raw_ostream& stream,
                function_ref<void(const Value&, function_ref<raw_ostream&()> note)> annotate) {
  ModuleSlotTracker slots(flow.request().thunk->getParent(), false);
  const auto print_value = [&](const Value& value) {
    value.print(stream, slots);
    annotate(value, [&]() -> raw_ostream& { return stream << "    ; "; });
    stream << '\n';
  };
  for (const Function* function : flow.functions()) {
    stream << "\n; in " << function->getName() << '\n';
    slots.incorporateFunction(*function);
    for (const Argument& parameter : function->args()) print_value(parameter);
    for (const Instruction* instruction : flow.body(*function)) print_value(*instruction);
  }
}

void print_effects(const CallEffects& effects, raw_ostream& stream) {
  const auto scope = [](CallEffects::Scope of) { return word_for(of, {"nothing", "arguments", "everything"}); };
  stream << "reads " << scope(effects.reads) << ", writes " << scope(effects.writes) << ", fate "
         << word_for(effects.fate, {"dropped", "text", "results", "kept"}) << ", gives "
         << word_for(effects.gives, {"nothing", "text", "argument", "scratch", "anything"});
  for (const auto& [holds, name] : {std::pair(effects.writes_numbers, "writes_numbers"),
                                    {effects.keeps_pointers, "keeps_pointers"},
                                    {effects.reads_text, "reads_text"},
                                    {effects.may_free, "may_free"},
                                    {effects.is_repeatable, "is_repeatable"}})
    if (holds) stream << ", " << name;
}

void print_calls(const Activity& activity, raw_ostream& stream) {
  const Flow& flow = activity.flow();
  print_code(flow, stream, [&](const Value& value, auto note) {
    const auto* call = dyn_cast<CallBase>(&value);
    if (!call) return;
    const Callee callee = flow.library().describe(*call);
    note() << word_for(callee.role,
                       {"body", "opaque", "constant", "separate", "elemental", "allocate", "deallocate", "copy", "fill",
                        "shuffle", "identity", "exception", "inert", "relink", "table", "message", "routine"});
    if (callee.is_opaque()) print_effects(callee.effects, note());
    if (const Sync sync = sync_of(*call, flow); sync != Sync::none)
      note() << word_for(sync,
                         {"", "barrier", "warp barrier", "acquires", "releases", "may synchronise", "unsupported"});
  });
}

void print_points_to(const Activity& activity, raw_ostream& stream) {
  const Flow& flow = activity.flow();
  for (const ObjectId id : seq<ObjectId>(flow.memory().size())) print_object(id, flow.memory(), flow, stream);
  print_code(flow, stream, [&](const Value& value, auto note) {
    for (const Field& field : flow.contents(value)) print_payload(field, note() << field.offset << ": ");
  });
}

void print_activity(const Activity& activity, raw_ostream& stream) {
  const Flow& flow = activity.flow();
  for (const ObjectId id : seq<ObjectId>(flow.memory().size())) {
    if (!activity.is_shadowed(id)) continue;
    const char* shadow = activity.reach(Targets(id)).looks_up ? "looked up by address" : "the user's";
    stream << "; shadow: " << (activity.owns_shadow(id) ? "allocated beside" : shadow) << '\n';
    print_object(id, flow.memory(), flow, stream);
  }
  print_code(flow, stream, [&](const Value& value, auto note) {
    for (const Slot& slot : activity.slots(value))
      note() << (is_number(slot.kind) ? "tangent" : "shadow") << " at " << slot.offset;
  });
}

void print_usefulness(const Activity& activity, raw_ostream& stream) {
  print_code(activity.flow(), stream, [&](const Value& value, auto note) {
    if (activity.usefulness().is_converted(value))
      note() << (activity.usefulness().is_useful(value) ? "useful" : "converted");
  });
}

void print_escapes(const Activity& activity, raw_ostream& stream) {
  print_code(activity.flow(), stream, [&](const Value& value, auto note) {
    const auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction) return;
    if (activity.escapes().is_informed(*instruction)) note() << "informed";
    if (activity.escapes().is_writer(*instruction)) note() << "may write shared memory";
    if (activity.witnesses().is_needed() && activity.witnesses().is_told_of(*instruction)) note() << "witnessed";
  });
}

void print_overwrites(const Activity& activity, raw_ostream& stream) {
  const Flow& flow = activity.flow();
  ControlFlow thunk(*flow.request().thunk);
  Overwrites overwrites(flow, thunk, contract_of(flow.request()));
  print_code(flow, stream, [&](const Value& value, auto note) {
    if (const auto* load = dyn_cast<LoadInst>(&value))
      note() << (overwrites.survives(*load, nullptr) ? "survives" : "may be overwritten");
  });
}

/// Covers the independence of iterations and replays, for the outermost loops of the thunk.
void print_loops(const Activity& activity, raw_ostream& stream) {
  const Flow& flow = activity.flow();
  ControlFlow thunk(*flow.request().thunk);
  const RootSites root_sites(flow, thunk.function());
  Independence independence(activity, thunk);
  Overwrites overwrites(flow, thunk, contract_of(flow.request()));
  for (const Loop* loop : thunk.loops().getLoopsInPreorder()) {
    if (!loop->isOutermost() || !thunk.returns(loop->getHeader())) continue;
    stream << "the loop at " << flow.place_of(*loop->getLoopLatch()->getTerminator()) << ": memory "
           << (independence.has_independent_terms(*loop) ? "allows" : "forbids") << " reversal term by term; ";
    const Replay replay = analyse_replay(*loop, activity, thunk, root_sites, overwrites);
    replay.obstacle ? stream << "no replay, for " << replay.reason << '\n' : stream << "it can be replayed\n";
  }
}

constexpr std::pair<StringLiteral, void (*)(const Activity&, raw_ostream&)> printers[] = {
    {"calls", print_calls},           {"points-to", print_points_to}, {"activity", print_activity},
    {"usefulness", print_usefulness}, {"escapes", print_escapes},     {"overwrites", print_overwrites},
    {"loops", print_loops},
};

}  // namespace

SmallVector<StringRef> printable_analyses() { return to_vector_of<StringRef>(make_first_range(printers)); }

void print_analysis(StringRef name, const Activity& activity, raw_ostream& stream) {
  const auto* printer = find_if(printers, [&](const auto& row) { return row.first == name; });
  assert(printer != std::end(printers) && "the options accept only the names of printers");
  stream << "; " << name << " of " << activity.flow().request().title() << '\n';
  printer->second(activity, stream);
}

}  // namespace ebb::compiler
