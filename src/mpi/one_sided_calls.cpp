// The wrappers of the one-sided calls. Between fences, a derivative logs those that it can follow (one_sided.hpp). Any
// other call goes into its target's tally (side_window.hpp), unless it cannot affect a derivative.
#include "mpi/compiled.hpp"
#include "mpi/idling.hpp"
#include "mpi/uncovered.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

/// The far end of a one-sided call.
struct Reach {
  const char* name;
  MPI_Op op;  ///< It is MPI_NO_OP for a get, and null for a put.
  int target;
  MPI_Aint place;
  int count;
  MPI_Datatype type;
  MPI_Win window;
  bool fetches = false;
};

/// Returns nothing for a call that a fence need not log.
std::optional<RemoteAccess::Kind> kind_of_access(const Call& call, const Operand& here, const Log& log) {
  using Kind = RemoteAccess::Kind;
  const Shape& shape = *here.region.shape;
  const bool gets = call.op == MPI_NO_OP;
  if (here.region.bytes() == 0 || (gets && !here.bindings && log.trusts_opaque_code())) return std::nullopt;
  const bool is_followed = !shape.problem && !shape.has_raw_bytes && shape.numbers > 0;
  if (is_followed && gets && here.bindings) return Kind::get;
  if (is_followed && call.op == MPI_OP_NULL) return here.has_shadows() ? Kind::put : Kind::clear;
  if (is_followed && call.op == MPI_SUM) return here.has_shadows() ? std::optional(Kind::add) : std::nullopt;
  if (here.has_shadows() && !gets)
    refuse(call.name,
           "it has a derivative only for a datatype of floating-point numbers, and as an accumulation only by MPI_SUM; "
           "use those, or send the numbers in a message");
  if (here.has_shadows())
    refuse(call.name, "it fetches numbers as bytes or integers; describe them with MPI_Type_create_struct");
  return shape.numbers > 0 || shape.has_raw_bytes ? std::optional(Kind::unfollowed) : std::nullopt;
}

/// Returns whether the call now waits in the log for the closing fence.
bool log_access(const Reach& reach, const void* buffer, int count, MPI_Datatype type) {
  Log::note_interception();
  refuse_recorded(reach.name, type);
  Log* log = Log::live();
  if (!log || reach.target == MPI_PROC_NULL) return false;
  const std::shared_ptr<RmaWindow> window = find_window(reach.window);
  if (!window || !window->is_fenced) note_signal(reach.name);
  bool is_logged = false;
  log->guard(nullptr, [&] {
    Call call{reach.name};
    call.op = reach.op;
    Operand here = operand_of(call, Region::of(buffer, count, type), reach.fetches, reach.fetches);
    const auto kind = kind_of_access(call, here, *log);
    if (!kind) return;
    const bool is_static = window && !window->is_dynamic;
    if (is_static && log->windows()) {
      is_logged = log->windows()->add(
          window, {*kind, reach.target, reach.place, Region::of(nullptr, reach.count, reach.type), here}, reach.name);
    } else if (here.has_shadows()) {
      log->complain(nullptr, reach.name + (": " + std::string(is_static ? unfollowed_window
                                                                        : "Ebb cannot follow a dynamic window; make it "
                                                                          "with MPI_Win_create or MPI_Win_allocate")));
    }
  });
  return is_logged;
}

/// Adding a constant to a number leaves its derivative as it is, and code that is marked EBB_CONSTANT may read it.
bool is_harmless(const Reach& reach) {
  const Log* log = Log::live();
  const bool may_read = log && !log->announced() && log->trusts_opaque_code();
  if ((reach.op != MPI_SUM && reach.op != MPI_NO_OP) || (reach.fetches && !may_read)) return false;
  const auto shape = shape_of(reach.type);
  return shape->numbers > 0 && !shape->has_raw_bytes;
}

/// Makes the call. Only one that fetches can be part of a loop that waits.
template <class Run>
int access(const Reach& reach, bool is_logged, const Run& call) {
  const std::shared_ptr<RmaWindow> window = find_window(reach.window);
  if (!window) return call();
  const Poll poll;
  if (!reach.fetches) note_progress();
  const int result = window->side->stay_in(call);
  if (result != MPI_SUCCESS || reach.count <= 0) return result;
  MPI_Aint first = 0;
  MPI_Aint bytes = 0;
  MPI_Aint extent = 0;
  PMPI_Type_get_extent(reach.type, &first, &extent);
  PMPI_Type_get_true_extent(reach.type, &first, &bytes);
  const MPI_Aint rest = (reach.count - 1) * extent;
  window->side->count_bytes(bytes * reach.count);
  if (!is_logged && !is_harmless(reach))
    window->side->note(reach.target, reach.place, first + std::min<MPI_Aint>(rest, 0),
                       first + bytes + std::max<MPI_Aint>(rest, 0));
  return result;
}

/// Makes a call that never has a derivative.
template <class Run>
int access_uncovered(const Reach& reach, MPI_Datatype type, const Run& call) {
  refuse_recorded(reach.name, type);
  note_signal(reach.name);
  return access(reach, false, call);
}

/// Waiting for the request of a call that fetches shows that it has completed, so its note cannot wait for a flush.
int publish_at_once(int result, int target, MPI_Win handle) {
  if (const auto window = find_window(handle); window && result == MPI_SUCCESS) window->side->publish(target);
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

int MPI_Put(const void* sent, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win handle) {
  const Reach reach{"MPI_Put", MPI_OP_NULL, target, place, target_count, target_type, handle};
  return access(reach, log_access(reach, sent, count, type),
                [&] { return PMPI_Put(sent, count, type, target, place, target_count, target_type, handle); });
}

int MPI_Get(void* received, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win handle) {
  const Reach reach{"MPI_Get", MPI_NO_OP, target, place, target_count, target_type, handle, true};
  return access(reach, log_access(reach, received, count, type),
                [&] { return PMPI_Get(received, count, type, target, place, target_count, target_type, handle); });
}

int MPI_Accumulate(const void* sent, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
                   MPI_Datatype target_type, MPI_Op op, MPI_Win handle) {
  const Reach reach{"MPI_Accumulate", op, target, place, target_count, target_type, handle};
  return access(reach, log_access(reach, sent, count, type), [&] {
    return PMPI_Accumulate(sent, count, type, target, place, target_count, target_type, op, handle);
  });
}

int MPI_Rput(const void* sent, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
             MPI_Datatype target_type, MPI_Win handle, MPI_Request* request) {
  return access_uncovered({"MPI_Rput", MPI_OP_NULL, target, place, target_count, target_type, handle}, type, [&] {
    return PMPI_Rput(sent, count, type, target, place, target_count, target_type, handle, request);
  });
}

int MPI_Raccumulate(const void* sent, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
                    MPI_Datatype target_type, MPI_Op op, MPI_Win handle, MPI_Request* request) {
  return access_uncovered({"MPI_Raccumulate", op, target, place, target_count, target_type, handle}, type, [&] {
    return PMPI_Raccumulate(sent, count, type, target, place, target_count, target_type, op, handle, request);
  });
}

int MPI_Rget(void* received, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
             MPI_Datatype target_type, MPI_Win handle, MPI_Request* request) {
  const Reach reach{"MPI_Rget", MPI_NO_OP, target, place, target_count, target_type, handle, true};
  const auto call = [&] {
    return PMPI_Rget(received, count, type, target, place, target_count, target_type, handle, request);
  };
  return publish_at_once(access_uncovered(reach, type, call), target, handle);
}

int MPI_Get_accumulate(const void* sent, int count, MPI_Datatype type, void* received, int receive_count,
                       MPI_Datatype receive_type, int target, MPI_Aint place, int target_count,
                       MPI_Datatype target_type, MPI_Op op, MPI_Win handle) {
  const Reach reach{"MPI_Get_accumulate", op, target, place, target_count, target_type, handle, true};
  return access_uncovered(reach, receive_type, [&] {
    return PMPI_Get_accumulate(sent, count, type, received, receive_count, receive_type, target, place, target_count,
                               target_type, op, handle);
  });
}

int MPI_Rget_accumulate(const void* sent, int count, MPI_Datatype type, void* received, int receive_count,
                        MPI_Datatype receive_type, int target, MPI_Aint place, int target_count,
                        MPI_Datatype target_type, MPI_Op op, MPI_Win handle, MPI_Request* request) {
  const Reach reach{"MPI_Rget_accumulate", op, target, place, target_count, target_type, handle, true};
  const auto call = [&] {
    return PMPI_Rget_accumulate(sent, count, type, received, receive_count, receive_type, target, place, target_count,
                                target_type, op, handle, request);
  };
  return publish_at_once(access_uncovered(reach, receive_type, call), target, handle);
}

int MPI_Fetch_and_op(const void* sent, void* received, MPI_Datatype type, int target, MPI_Aint place, MPI_Op op,
                     MPI_Win handle) {
  return access_uncovered({"MPI_Fetch_and_op", op, target, place, 1, type, handle, true}, type,
                          [&] { return PMPI_Fetch_and_op(sent, received, type, target, place, op, handle); });
}

int MPI_Compare_and_swap(const void* sent, const void* expected, void* received, MPI_Datatype type, int target,
                         MPI_Aint place, MPI_Win handle) {
  return access_uncovered({"MPI_Compare_and_swap", MPI_REPLACE, target, place, 1, type, handle, true}, type,
                          [&] { return PMPI_Compare_and_swap(sent, expected, received, type, target, place, handle); });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
