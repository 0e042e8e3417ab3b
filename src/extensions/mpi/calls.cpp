#include "extensions/mpi/calls.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>

#include <ebb/abi/mpi_calls.hpp>

#include "model/symbol.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using detail::mpi::Pattern;
using detail::mpi::Timing;

MessageCall parse(Timing timing, Pattern pattern, StringRef list) {
  SmallVector<StringRef> names;
  list.split(names, ',');
  const auto position = [&](StringRef name, StringRef other = "") -> std::optional<unsigned> {
    const auto* found = find_if(names, [&](StringRef any) { return any.trim() == name || any.trim() == other; });
    return found == names.end() ? std::nullopt : std::optional<unsigned>(found - names.begin());
  };
  const bool has_blocks =
      (pattern >= Pattern::gather && pattern < Pattern::reduce) || pattern == Pattern::reduce_scatter;
  const auto buffer = [&](StringRef name, StringRef datatype, StringRef count) -> std::optional<MessageCall::Buffer> {
    const auto address = position(name, "buffer");
    if (!address) return std::nullopt;
    // An array of datatypes is like a datatype that is not a constant.
    const auto each = position((datatype + "s").str());
    return {
        {*address, each ? *each : *position(datatype, "type"), has_blocks ? std::nullopt : position(count, "count")}};
  };
  MessageCall call{buffer("sent", "send_type", "send_count"), buffer("received", "receive_type", "receive_count"),
                   position("op")};
  if (const auto packed = position("packed")) (call.sent ? call.received : call.sent) = {*packed, *packed};
  if (const auto exposed = position("exposed")) call.received = {*exposed, *position("window")};
  for (const StringRef name : {"sent", "send_counts", "send_places", "send_offsets", "send_types", "receive_counts",
                               "receive_places", "receive_offsets", "receive_types"})
    if (const auto index = position(name)) call.read_only.push_back(*index);
  call.is_persistent = timing == Timing::persistent;
  call.has_blocks = has_blocks;
  call.starts = position("promises").has_value();  // A fence lets any window be written.
  return call;
}

bool is_mpi_bookkeeping(StringRef name) {
#define EBB_PREFIX(Start) #Start,
  constexpr StringLiteral prefixes[] = {EBB_MPI_BOOKKEEPING(EBB_PREFIX)};
  return name.consume_front("MPI_") && any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

}  // namespace

const MessageCall* find_message_call(StringRef name) {
#define EBB_TRANSFER(Name, timing, pattern, ...) {"MPI_" #Name, parse(Timing::timing, Pattern::pattern, #__VA_ARGS__)},
#define EBB_START(Name) {"MPI_" #Name, {.starts = true}},
#define EBB_COMPLETION(Name) {"MPI_" #Name, {}},
#define EBB_OTHER(Name, ...) EBB_TRANSFER(Name, blocking, message, __VA_ARGS__)
  static const StringMap<MessageCall> all{EBB_MPI_TRANSFERS(EBB_TRANSFER) EBB_MPI_STARTS(EBB_START) EBB_MPI_COMPLETIONS(
      EBB_COMPLETION) EBB_COMPLETION(Barrier) EBB_MPI_LOCAL_CALLS(EBB_OTHER) EBB_MPI_WINDOW_CALLS(EBB_OTHER)};
  static const MessageCall note = parse(Timing::blocking, Pattern::message, "sent, send_type");
  if (name == argument_note) return &note;
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

bool is_transfer(StringRef name) {
#define EBB_NAME(Name, ...) #Name,
  return name.consume_front("MPI_") && is_contained(ArrayRef<StringRef>{EBB_MPI_TRANSFERS(EBB_NAME)}, name);
}

std::optional<unsigned> fetched_datatype(StringRef name) {
#define EBB_FETCH(Name, position) .Case("MPI_" #Name, position)
  return StringSwitch<std::optional<unsigned>>(name) EBB_MPI_FETCHES(EBB_FETCH).Default(std::nullopt);
}

bool orders_shared_memory(StringRef name) {
  return name == "MPI_Barrier" || name == "MPI_Ibarrier" || name.starts_with("MPI_Win_");
}

bool exposes_buffer(const CallBase& call) { return call.getCalledOperand()->getName() == "MPI_Win_create"; }

std::optional<CallEffects> effects_of_mpi(StringRef name) {
  if (is_mpi_bookkeeping(name)) return CallEffects::bookkeeping();
  // A non-blocking write keeps its pointer, but only to read through it before the program may change the numbers.
  if (starts_with_any(name, {"MPI_File_write", "MPI_File_iwrite"})) return CallEffects::output();
  if (name.starts_with("MPI_File_read") && !name.ends_with("_begin") && !name.ends_with("_end"))
    return CallEffects::input();
  if (!starts_with_any(name, {"MPI_Win_allocate", "MPI_Win_shared_query"})) return std::nullopt;
  CallEffects effects = CallEffects::bookkeeping(CallEffects::Gives::anything);
  effects.keeps_pointers = true;
  return effects;
}

}  // namespace ebb::compiler
