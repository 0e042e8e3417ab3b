// Forks the team for a parallel region: plain, in forward mode, with fused sweeps, or as a primal and a propagate.
//
// A *share* is the function that does one thread's part of the region. Each thread tapes its share in its own arena.
// The reverse sweep forks a team of the same size, in which each thread propagates the frame of the same number.
#include <algorithm>
#include <ebb/abi/teams.hpp>
#include <ebb/memory.hpp>
#include <string>
#include <thread>
#include <vector>

#include "runtime/checkpoints/checkpoints.hpp"
#include "runtime/checks/overlaps.hpp"
#include "runtime/threads/crew.hpp"
#include "runtime/threads/private_buffer.hpp"
#include "runtime/threads/team.hpp"

// These functions of LLVM's OpenMP library are weak, because Ebb's runtime is built without that library, and a program
// with no region is linked without it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __kmpc_fork_call(const void* place, int count, void (*run)(int*, int*, void*), ...);
[[gnu::weak]] void __kmpc_push_num_threads(const void* place, int thread, int count);
[[gnu::weak]] void __kmpc_barrier(const void* place, int thread);
[[gnu::weak]] int __kmpc_global_thread_num(const void* place);
[[gnu::weak]] int omp_get_thread_num();
[[gnu::weak]] int omp_get_num_threads();
[[gnu::weak]] int omp_get_level();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ebb::detail {
namespace {

/// The ident_t, OpenMP's source location, that is passed to every call.
constexpr struct {
  int reserved;
  int flags;
  int more_reserved[2];
  const char* source;
} unknown_place{0, 2, {}, ";unknown;unknown;0;0;;"};

/// Runs `work` on each thread of a new team. An exception ends the program, as it does in any region, because the other
/// threads may be waiting for this one.
template <class Work>
void fork(const Work& work) {
  const auto run = [&work, sweeping = Checkpoints::sweeping_or_null()] {
    const Checkpoints::Guest guest(sweeping);
    const TeamPool pool(omp_get_thread_num());
    work();
  };
  __kmpc_fork_call(
      &unknown_place, 1, [](int*, int*, void* given) noexcept { (*static_cast<decltype(run)*>(given))(); }, &run);
}

/// Calls each thread's share, and keeps what it returns.
class Shares {
 public:
  Shares(Share* share, void* pack, std::size_t count) : share_(share), pack_(pack), count_(count) {}

  void run(std::size_t number, Arena* arena, void* frame = nullptr) {
    Result result{nullptr, std::vector<double>(count_)};
    result.frame = share_(pack_, arena, frame, result.sums.data());
    const std::lock_guard guard(lock_);
    results_.resize(std::max(results_.size(), number + 1));
    results_[number] = std::move(result);
  }

  void add_up(double* sums) const {
    std::fill_n(sums, count_, 0);
    for (const Result& result : results_)
      std::transform(result.sums.begin(), result.sums.end(), sums, sums, std::plus<>());
  }

  [[nodiscard]] std::size_t size() const { return results_.size(); }
  [[nodiscard]] void* frame(std::size_t number) const { return results_[number].frame; }

 private:
  struct Result {
    void* frame;
    std::vector<double> sums;
  };

  Share* share_;
  void* pack_;
  std::size_t count_;
  std::mutex lock_;
  std::vector<Result> results_;
};

/// The tape frame of a region. The pointers to its threads' frames follow it in memory.
struct Region {
  Crew* crew;
  std::size_t tickets;
  std::size_t size;
  bool is_serial;
  bool synchronises;

  void** frames() { return reinterpret_cast<void**>(this + 1); }
};

/// Lifts a thread's memory limit for a scope. The threads share their crew's allowance instead.
struct WithoutLimit {
  std::size_t usual = memory_limit(SIZE_MAX);
  ~WithoutLimit() { memory_limit(usual); }
};

/// Calls `work(number, arena)` on each thread. Returns the region's frame, without the frames of its threads.
template <class Work>
Region fork_with_arenas(Arena& arena, const Work& work) {
  Crew& crew = Crew::of(arena);
  const std::size_t before = crew.bytes();
  Team team(0, false, Team::current());
  team.level = omp_get_level() + 1;
  if (Team::current()) Team::current()->synchronises = true;
  SharedLedger ledger;
  crew.allow(arena);
  fork([&] {
    const Team::Member member(&team, false);
    const SharedLedger::Writer writer(ledger);
    const WithoutLimit unlimited;
    work(omp_get_thread_num(), &crew.member(omp_get_thread_num(), arena));
  });
  arena.count_elsewhere(crew.bytes() - before);
  crew.hand_in(arena);
  return {&crew, team.tickets, 0, false, team.synchronises || team.tickets != 0};
}

}  // namespace

void support::fork_plain(Share* share, void* pack, double* sums, std::size_t count) {
  Shares shares(share, pack, count);
  fork([&] { shares.run(omp_get_thread_num(), nullptr); });
  shares.add_up(sums);
}

void support::fork_forward(Share* share, void* pack, double* sums, std::size_t count, Arena& arena) {
  Shares shares(share, pack, count);
  fork_with_arenas(arena, [&](int number, Arena* own) { shares.run(number, own); });
  shares.add_up(sums);
}

void support::fork_fused(Share* share, void* pack, double* sums, std::size_t count, Arena& arena) {
  Shares shares(share, pack, count);
  OwnedRanges owned;
  fork_with_arenas(arena, [&](int number, Arena* own) {
    const PrivateBuffer::Use buffer(omp_get_num_threads() > 1, &owned);
    shares.run(number, own);
    __kmpc_barrier(&unknown_place, __kmpc_global_thread_num(&unknown_place));
    PrivateBuffer::of_this_thread().flush_together();
  });
  shares.add_up(sums);
}

void* support::fork_primal(Share* share, void* pack, double* sums, std::size_t count, Arena& arena,
                           unsigned takes_turns) {
  Shares shares(share, pack, count);
  Crew::of(arena).rewind_with(arena);
  Region head = fork_with_arenas(arena, [&](int number, Arena* own) { shares.run(number, own); });
  shares.add_up(sums);
  head.size = shares.size();
  head.is_serial = takes_turns != 0;
  auto* region = new (arena.allocate_tape(sizeof(Region) + (shares.size() * sizeof(void*)))) Region(head);
  for (std::size_t number = 0; number < shares.size(); ++number) region->frames()[number] = shares.frame(number);
  return region;
}

void support::fork_propagate(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, void* frame) {
  Region& region = *static_cast<Region*>(frame);
  const int size = static_cast<int>(region.size);
  Team* outer = Team::current();
  Team team(size, region.is_serial, outer);
  team.tickets = region.tickets;
  Shares shares(share, pack, count);
  OwnedRanges owned;
  const auto propagate = [&](int number) {
    const Team::Member member(&team, true);
    const PrivateBuffer::Use buffer(!region.is_serial && (size > 1 || outer),
                                    region.synchronises || outer ? nullptr : &owned);
    shares.run(number, &region.crew->member(number, arena), region.frames()[number]);
    if (outer) return;
    team.barrier();
    PrivateBuffer::of_this_thread().flush_together();
  };
  if (outer) outer->unlock_if_serial();
  PrivateBuffer::of_this_thread().flush_all();
  bool has_run = true;
  __kmpc_push_num_threads(&unknown_place, __kmpc_global_thread_num(&unknown_place), size);
  fork([&] {
    if (omp_get_num_threads() == size) return propagate(omp_get_thread_num());
    if (omp_get_thread_num() == 0) has_run = false;
  });
  if (!has_run) {  // OpenMP gave too few threads, as it may inside another region.
    std::vector<std::thread> threads;
    threads.reserve(size);
    for (int number = 0; number < size; ++number) threads.emplace_back(propagate, number);
    for (std::thread& thread : threads) thread.join();
  }
  if (outer) outer->lock_if_serial();
  region.crew->hand_in(arena);
  shares.add_up(sums);
}

std::size_t support::note_barrier(Arena& arena, const char* place) {
  if (Team* team = Team::current(); team && team->level == omp_get_level()) {
    team->synchronises = true;
    return 1;
  }
  if (omp_get_num_threads() > 1)
    arena.report(
        (place + std::string(": this construct belongs to a parallel region outside the derivative; differentiate "
                             "the function that opens the region"))
            .c_str());
  return 0;
}

}  // namespace ebb::detail
