// The wrappers of the calls that start, test, wait for and free requests, and of matching probes.
#include "mpi/requests.hpp"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "mpi/blocking.hpp"
#include "mpi/log.hpp"
#include "mpi/partners.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

using SharedTransfers = std::vector<std::shared_ptr<Transfer>>;

struct Tracked {
  std::shared_ptr<Transfer> transfer;
  const char* call;
  bool is_persistent;
  bool is_running;
  bool leaves_job;
  /// The call that is waiting for the request. MPI may give its handle to another thread before that call has finished.
  const void* waiter = nullptr;
};

/// This is a multimap because MPI may give one handle to all the requests that are complete from the start.
std::multimap<MPI_Request, Tracked>& tracked() {
  static auto& all = *new std::multimap<MPI_Request, Tracked>;
  return all;
}

std::atomic<bool> tracks_any{false};

std::map<MPI_Message, std::unique_ptr<Arrival>>& matched() {
  static auto& all = *new std::map<MPI_Message, std::unique_ptr<Arrival>>;
  return all;
}

template <class Use>
void for_each_tracked(MPI_Request request, const Use& use) {
  const auto guard = lock();
  for (auto [next, end] = tracked().equal_range(request); next != end;)
    next = use(next->second) ? std::next(next) : tracked().erase(next);
  tracks_any = !tracked().empty();
}

/// Returns a request that never completes. It stands in for a request that MPI could complete, but whose transfer is
/// not ready.
MPI_Request never_complete() {
  static MPI_Request request = [] {
    MPI_Request made = MPI_REQUEST_NULL;
    PMPI_Grequest_start([](void*, MPI_Status*) { return MPI_SUCCESS; }, [](void*) { return MPI_SUCCESS; },
                        [](void*, int) { return MPI_SUCCESS; }, nullptr, &made);
    return made;
  }();
  return request;
}

/// Finishes the transfers of the requests that one call of the MPI_Wait or MPI_Test families completes.
class Completion {
 public:
  Completion(int count, MPI_Request* requests, MPI_Status*& statuses, int status_count)
      : requests_(requests), count_(count) {
    Log::note_interception();
    if (!tracks_any) return;
    handles_.assign(requests, requests + count);
    // One status is ignored by the same constant as many are, in both libraries.
    if (statuses == MPI_STATUSES_IGNORE) statuses = (own_statuses_ = std::vector<MPI_Status>(status_count)).data();
    statuses_ = statuses;
    hand_on(nullptr, this);
  }
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;
  ~Completion() { hand_on(this, nullptr); }

  /// Runs a test, and hides from it each request whose transfer is not ready, so that finishing never blocks.
  template <class Test>
  int test(const Test& run) {
    const std::vector<std::size_t> hidden = unready();
    for (const std::size_t index : hidden) requests_[index] = never_complete();
    const int result = run();
    for (const std::size_t index : hidden) requests_[index] = handles_[index];
    return result;
  }

  /// Runs a test that the program may repeat.
  template <class Test>
  int poll(const Test& run) {
    const Poll poll;
    const int result = test(run);
    if (!is_within_job()) note_progress();
    return result;
  }

  /// Repeats a test until it sets its flag.
  template <class Test>
  int wait(const Test& run) {
    try {
      return repeat_test(run, [&] { return is_within_job(); });
    } catch (const Error&) {
      // The buffers are about to go.
      for (MPI_Request handle : handles_)
        for_each_tracked(handle, [&](const Tracked& entry) {
          if (entry.is_running && entry.transfer->is_receive()) PMPI_Cancel(&handle);
          return true;
        });
      throw;
    }
  }

  [[nodiscard]] std::vector<std::size_t> unready() const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < handles_.size(); ++index) {
      bool is_ready = true;
      for_each_tracked(handles_[index], [&](const Tracked& entry) {
        is_ready = is_ready && (entry.waiter != this || !entry.is_running || entry.transfer->is_ready());
        return true;
      });
      if (!is_ready) found.push_back(index);
    }
    return found;
  }

  /// Finishes `count` completed requests. The k-th status is that of request `indices[k]`, or without indices that of
  /// request k.
  int finish(int result, int count, const int* indices = nullptr) {
    SharedTransfers done;
    for (int k = 0; k < count && result == MPI_SUCCESS && !handles_.empty(); ++k)
      for_each_tracked(handles_[indices ? indices[k] : k], [&](Tracked& entry) {
        if (entry.waiter != this) return true;
        if (std::exchange(entry.is_running, false)) done.emplace_back(entry.transfer)->note(statuses_[k]);
        return entry.is_persistent;
      });
    if (!done.empty()) note_progress();
    for (const auto& transfer : done) transfer->finish();
    return result;
  }

 private:
  /// Returns whether each request has completed, or waits for a rank of this job.
  [[nodiscard]] bool is_within_job() const {
    return std::all_of(requests_, requests_ + count_, [](MPI_Request request) {
      if (request == MPI_REQUEST_NULL) return true;
      const auto guard = lock();
      const auto entry = tracked().find(request);
      if (entry != tracked().end() && !entry->second.leaves_job && entry->second.transfer->waits_for_ranks())
        return true;
      int is_done = 0;
      PMPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
      return is_done != 0;
    });
  }

  void hand_on(const void* from, const void* to) const {
    for (MPI_Request handle : handles_)
      for_each_tracked(handle, [&](Tracked& entry) {
        if (entry.waiter == from) entry.waiter = to;
        return true;
      });
  }

  MPI_Request* requests_;
  int count_;
  std::vector<MPI_Request> handles_;
  std::vector<MPI_Status> own_statuses_;
  MPI_Status* statuses_ = nullptr;
};

int how_many(int index) { return index == MPI_UNDEFINED ? 0 : 1; }

void note_match(MPI_Message message, MPI_Comm comm, const MPI_Status& status) {
  auto shadow = message == MPI_MESSAGE_NO_PROC ? nullptr : find_communicator(comm);
  if (!shadow) return;
  auto arrival = std::make_unique<Arrival>(std::move(shadow), status.MPI_SOURCE, status.MPI_TAG);
  arrival->status = status;
  PMPI_Status_set_cancelled(&*arrival->status, 0);  // MPICH's probes leave this flag as they find it.
  const auto guard = lock();
  matched()[message] = std::move(arrival);
}

int track_plain(int result, const char* name, MPI_Comm comm, const MPI_Request* request) {
  note_progress();
  if (const auto own = find_communicator(comm)) note_collective(*own);
  Call call{name, Timing::started};
  call.comm = comm;
  if (result == MPI_SUCCESS) track(*request, std::make_unique<PlainTransfer>(), call);
  return result;
}

}  // namespace

void track(MPI_Request request, std::unique_ptr<Transfer> transfer, const Call& call) {
  transfer->bind(request);
  const bool is_persistent = call.timing == Timing::persistent;
  const auto guard = lock();
  tracked().emplace(request,
                    Tracked{std::move(transfer), call.name, is_persistent, !is_persistent, leaves_job(call.comm)});
  tracks_any = true;
}

std::unique_ptr<Arrival> take_matched(MPI_Message message) {
  const auto guard = lock();
  auto node = matched().extract(message);
  return node ? std::move(node.mapped()) : nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  Completion completion(1, request, status, 1);
  return completion.finish(completion.wait([&](int* flag) { return PMPI_Test(request, flag, status); }), 1);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
  Completion completion(count, requests, statuses, count);
  return completion.finish(completion.wait([&](int* flag) { return PMPI_Testall(count, requests, flag, statuses); }),
                           count);
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  Completion completion(1, request, status, 1);
  const int result = completion.poll([&] { return PMPI_Test(request, flag, status); });
  return completion.finish(result, *flag != 0 ? 1 : 0);
}

int MPI_Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  Completion completion(1, &request, status, 1);
  const int result = completion.poll([&] { return PMPI_Request_get_status(request, flag, status); });
  return completion.finish(result, *flag != 0 ? 1 : 0);
}

int MPI_Testall(int count, MPI_Request requests[], int* flag, MPI_Status statuses[]) {
  Completion completion(count, requests, statuses, count);
  const int result = completion.poll([&] { return PMPI_Testall(count, requests, flag, statuses); });
  return completion.finish(result, *flag != 0 ? count : 0);
}

int MPI_Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status) {
  Completion completion(count, requests, status, 1);
  const int result = completion.poll([&] { return PMPI_Testany(count, requests, index, flag, status); });
  return completion.finish(result, how_many(*index), index);
}

int MPI_Testsome(int count, MPI_Request requests[], int* done, int indices[], MPI_Status statuses[]) {
  Completion completion(count, requests, statuses, count);
  const int result = completion.poll([&] { return PMPI_Testsome(count, requests, done, indices, statuses); });
  return completion.finish(result, how_many(*done) * *done, indices);
}

int MPI_Waitany(int count, MPI_Request requests[], int* index, MPI_Status* status) {
  Completion completion(count, requests, status, 1);
  const int result = completion.wait(
      [&](int* flag) { return completion.test([&] { return PMPI_Testany(count, requests, index, flag, status); }); });
  return completion.finish(result, how_many(*index), index);
}

int MPI_Waitsome(int count, MPI_Request requests[], int* done, int indices[], MPI_Status statuses[]) {
  Completion completion(count, requests, statuses, count);
  const int result = completion.wait([&](int* flag) {
    const int tested = completion.test([&] { return PMPI_Testsome(count, requests, done, indices, statuses); });
    *flag = *done;
    return tested;
  });
  return completion.finish(result, how_many(*done) * *done, indices);
}

int MPI_Start(MPI_Request* request) {
  Log::note_interception();
  note_signal("MPI_Start");
  note_progress();
  SharedTransfers transfers;
  if (tracks_any)
    for_each_tracked(*request, [&](Tracked& entry) {
      transfers.push_back(entry.transfer);
      return true;
    });
  for (const auto& transfer : transfers) transfer->start();
  MPI_Request before = *request;
  const int result = PMPI_Start(request);
  // Open MPI may replace a request whose last send is still under way.
  const auto guard = lock();
  for (const auto& transfer : transfers) {
    auto node = tracked().extract(before);
    node.key() = *request;
    node.mapped().is_running = true;
    tracked().insert(std::move(node));
    transfer->bind(*request);
  }
  return result;
}

int MPI_Startall(int count, MPI_Request requests[]) {
  Log::note_interception();
  for (int index = 0; index < count; ++index)
    if (const int result = MPI_Start(&requests[index]); result != MPI_SUCCESS) return result;
  return MPI_SUCCESS;
}

int MPI_Request_free(MPI_Request* request) {
  SharedTransfers sending;  // These are kept because MPI may still read their buffers.
  if (tracks_any)
    for_each_tracked(*request, [&](const Tracked& entry) {
      if (entry.is_running && !entry.transfer->abandon())
        refuse(entry.call, "its request is freed before it has completed; wait for it, after MPI_Cancel if need be");
      if (entry.is_running) sending.push_back(entry.transfer);
      return false;
    });
  if (sending.empty()) return PMPI_Request_free(request);
  Flight::keep_until_done(std::exchange(*request, MPI_REQUEST_NULL),
                          std::make_shared<SharedTransfers>(std::move(sending)));
  return MPI_SUCCESS;
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  note_signal("MPI_Ibarrier");
  return track_plain(PMPI_Ibarrier(comm, request), "MPI_Ibarrier", comm, request);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* copy, MPI_Request* request) {
  return track_plain(PMPI_Comm_idup(comm, copy, request), "MPI_Comm_idup", comm, request);
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  const int result =
      repeat_test([&](int* flag) { return PMPI_Improbe(source, tag, comm, flag, message, status); }, within(comm));
  if (result == MPI_SUCCESS) note_match(*message, comm, *status);
  return result;
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  const Poll poll;
  if (leaves_job(comm)) note_progress();
  const int result = PMPI_Improbe(source, tag, comm, flag, message, status);
  if (result == MPI_SUCCESS && *flag != 0) note_match(*message, comm, *status);
  return result;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
