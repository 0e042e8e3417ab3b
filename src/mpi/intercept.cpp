// Hands each MPI call that moves numbers to the engine that owns them. Ebb's taped number types go to the runtime tape,
// and plain floating-point numbers go to the compiled derivative that is running, if there is one.
#include <algorithm>
#include <ebb/error.hpp>

#include "mpi/blocking.hpp"
#include "mpi/compiled.hpp"
#include "mpi/log.hpp"
#include "mpi/requests.hpp"
#include "mpi/taped.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

using Transfers = std::vector<std::unique_ptr<Transfer>>;

void require_known(const Call& call, const Shape& shape) {
  if (shape.problem && (shape.number_type || Log::live())) refuse(call.name, shape.problem);
}

/// Returns whether a call's datatypes need decoding, which can take long.
bool may_have_derivative(const Call& call) {
  return Log::live() || has_number_datatypes() || call.timing == Timing::persistent;
}

void note_length_of_message(const Call& call) {
  MPI_Count each = 0;
  if (call.send_type != MPI_DATATYPE_NULL) PMPI_Type_size_x(call.send_type, &each);
  note_length(each * std::max(call.send_count, 0));
}

Transfers point_to_point(Call& call) {
  const auto region = [&](const void* buffer, int count, MPI_Datatype type) {
    Region made = may_have_derivative(call) ? Region::of(buffer, count, type) : Region();
    require_known(call, *made.shape);
    return made;
  };
  const bool sends = call.destination != MPI_PROC_NULL;
  const bool receives = call.matched ? *call.matched != MPI_MESSAGE_NO_PROC : call.source != MPI_PROC_NULL;
  if (sends) note_length_of_message(call);
  Region sent = sends ? region(call.sent, call.send_count, call.send_type) : Region();
  Region received = receives ? region(call.received, call.receive_count, call.receive_type) : Region();
  std::unique_ptr<Arrival> matched = call.matched ? take_matched(*call.matched) : nullptr;
  Transfers transfers;
  if (sent.shape->taping()) transfers.push_back(taped_send(call, sent));
  if (received.shape->taping())
    transfers.push_back(taped_receive(call, received, matched ? matched->comm : communicator_of(call.comm, call.name)));
  if (sends) transfers.push_back(compiled_send(call, std::move(sent)));
  if (receives) transfers.push_back(compiled_receive(call, std::move(received), std::move(matched)));
  return transfers;
}

void stay_out_of_agreement(const Call& call) {
  const auto comm = find_communicator(call.comm);
  if (!comm || comm->size == 1) return;
  Agreement agreement;
  agreement.propose(Agreement::Motion::plain, Agreement::Excuse::is_outside, comm);
  if (call.blocks()) wait_until([&] { return agreement.is_reached(); }, within(call.comm));
}

void check_on_intercommunicator(const Call& call) {
  const Bindings* bindings = Log::live() ? Log::live()->announced().get() : nullptr;
  std::vector<MPI_Datatype> types{call.send_type, call.receive_type};
  int peers = 0;
  if (call.is_mixed) PMPI_Comm_remote_size(call.comm, &peers);
  for (const MPI_Datatype* list : {call.send_types, call.receive_types}) types.insert(types.end(), list, list + peers);
  for (MPI_Datatype type : types)
    if (const auto shape = shape_of(type);
        shape->taping() || (shape->numbers > 0 && Log::live()) ||
        (bindings && bindings->sent.has_shadows() && bindings->sent.is_hidden_by(*shape)))
      communicator_for_collective(call);
}

std::unique_ptr<Transfer> collective(const Call& call) {
  int is_inter = 0;
  PMPI_Comm_test_inter(call.comm, &is_inter);
  if (is_inter != 0) {
    if (may_have_derivative(call)) check_on_intercommunicator(call);
    if (call.blocks()) wait_for_all(call.comm);
    return nullptr;
  }
  std::unique_ptr<Transfer> transfer;
  // A blocking call moves its data outside any poll, so only a non-blocking one needs its length noted.
  if (may_have_derivative(call) || !call.blocks()) {
    int rank = 0;
    int ranks = 0;
    PMPI_Comm_rank(call.comm, &rank);
    PMPI_Comm_size(call.comm, &ranks);
    Share share(call, rank, ranks);
    for (const Region* side : {&share.sent, &share.received}) require_known(call, *side->shape);
    if (!call.blocks()) note_length(std::max(share.sent.bytes(), share.received.bytes()));
    const NumberType* type = share.shape().number_type;
    if (!type && Log::live()) return compiled_collective(call, std::move(share));
    if (type) transfer = taped_collective(call, std::move(share));
    if (type && type->taping) return transfer;
  }
  stay_out_of_agreement(call);
  return transfer;
}

}  // namespace

int intercept(Call& call) {
  Log::note_interception();
  if (Log::live() && Log::live()->takes_tangent_call()) return MPI_SUCCESS;
  note_progress();
  if (call.buffer_is_shared) call.sent = call.received = call.buffer;
  if (call.type != MPI_DATATYPE_NULL) {
    call.send_count = call.receive_count = call.count;
    call.send_type = call.receive_type = call.type;
  }
  if (call.pattern != Pattern::message || call.destination != MPI_PROC_NULL) note_signal(call.name);
  Transfers transfers;
  if (call.pattern == Pattern::message) {
    transfers = point_to_point(call);
  } else {
    transfers.push_back(collective(call));
  }
  transfers.erase(std::remove(transfers.begin(), transfers.end(), nullptr), transfers.end());
  if (transfers.empty() && call.blocks()) return call.run(call);
  if (transfers.empty()) transfers.push_back(std::make_unique<PlainTransfer>());

  MPI_Status own_status{};
  if (call.status == MPI_STATUS_IGNORE) call.status = &own_status;
  for (const auto& transfer : transfers)
    if (call.timing != Timing::persistent) transfer->start();
  const int result = transfers.front()->run(call);
  if (result != MPI_SUCCESS) return result;
  for (auto& transfer : transfers)
    if (call.blocks()) {
      transfer->note(*call.status);
      transfer->finish();
    } else {
      track(*call.request, std::move(transfer), call);
    }
  return result;
}

void refuse(const char* call, const std::string& problem) { throw Error(call + (": " + problem)); }

std::unique_lock<std::recursive_mutex> lock() {
  static auto& mutex = *new std::recursive_mutex;
  return std::unique_lock(mutex);
}

bool is_finalized() {
  int has_ended = 0;
  PMPI_Finalized(&has_ended);
  return has_ended != 0;
}

}  // namespace ebb::detail::mpi
