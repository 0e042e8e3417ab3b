#include "extensions/mpi/calls.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>

#include <ebb/abi/mpi_calls.hpp>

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
  const bool has_blocks = is_contained(
      {Pattern::gather, Pattern::scatter, Pattern::allgather, Pattern::alltoall, Pattern::reduce_scatter}, pattern);
  const auto buffer = [&](StringRef name, StringRef datatype, StringRef count) -> std::optional<MessageCall::Buffer> {
    const auto address = position(name, "buffer");
    if (!address) return std::nullopt;
    return {{*address, *position(datatype, "type"), has_blocks ? std::nullopt : position(count, "count")}};
  };
  MessageCall call{buffer("sent", "send_type", "send_count"), buffer("received", "receive_type", "receive_count"),
                   position("op")};
  for (const StringRef name : {"sent", "send_counts", "send_places", "receive_counts", "receive_places"})
    if (const auto index = position(name)) call.read_only.push_back(*index);
  call.is_persistent = timing == Timing::persistent;
  call.has_blocks = has_blocks;
  return call;
}

}  // namespace

const MessageCall* find_message_call(StringRef name) {
#define EBB_TRANSFER(Name, timing, pattern, ...) {"MPI_" #Name, parse(Timing::timing, Pattern::pattern, #__VA_ARGS__)},
#define EBB_START(Name) {"MPI_" #Name, {.starts = true}},
#define EBB_COMPLETION(Name) {"MPI_" #Name, {}},
  static const StringMap<MessageCall> all{EBB_MPI_TRANSFERS(EBB_TRANSFER) EBB_MPI_STARTS(EBB_START)
                                              EBB_MPI_COMPLETIONS(EBB_COMPLETION)};
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

std::optional<unsigned> fetched_datatype(StringRef name) {
#define EBB_FETCH(Name, position) .Case("MPI_" #Name, position)
  return StringSwitch<std::optional<unsigned>>(name) EBB_MPI_FETCHES(EBB_FETCH).Default(std::nullopt);
}

bool is_mpi_bookkeeping(StringRef name) {
#define EBB_PREFIX(Start) #Start,
  constexpr StringLiteral prefixes[] = {EBB_MPI_BOOKKEEPING(EBB_PREFIX)};
  return name.consume_front("MPI_") && any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

bool orders_shared_memory(StringRef name) {
  return name == "MPI_Barrier" || name == "MPI_Ibarrier" || name.starts_with("MPI_Win_");
}

}  // namespace ebb::compiler
