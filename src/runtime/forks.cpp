// Runs a parallel region, its primal, and its reverse.
#include <algorithm>
#include <ebb/detail/teams.hpp>
#include <ebb/memory.hpp>
#include <string>
#include <thread>
#include <vector>

#include "runtime/checkpoints.hpp"
#include "runtime/crew.hpp"
#include "runtime/mirror.hpp"
#include "runtime/team.hpp"

// LLVM's OpenMP library. Ebb's runtime is built without it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void __kmpc_fork_call(const void* place, int count, void (*run)(int*, int*, void*), ...);
void __kmpc_push_num_threads(const void* place, int thread, int count);
void __kmpc_barrier(const void* place, int thread);
int __kmpc_global_thread_num(const void* place);
int omp_get_thread_num();
int omp_get_num_threads();
int omp_get_level();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ebb::detail {
namespace {

/// An ident_t.
constexpr struct {
  int reserved;
  int flags;
  int more_reserved[2];
  const char* source;
} unknown_place{0, 2, {}, ";unknown;unknown;0;0;;"};

/// An exception ends the program, as it does in any region: the other threads may be waiting for this one.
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

/// A region's frame, which its threads' frames follow.
struct Region {
  Crew* crew;
  std::size_t tickets;
  std::size_t size;
  bool takes_turns;
  bool has_meetings;

  void** frames() { return reinterpret_cast<void**>(this + 1); }
};

/// The first arena looks after the limit, between regions.
struct WithoutLimit {
  std::size_t usual = memory_limit(SIZE_MAX);
  ~WithoutLimit() { memory_limit(usual); }
};

/// Calls `work(number, arena)` on each thread. Returns the region's frame, without its threads'.
template <class Work>
Region fork_with_arenas(Arena& arena, const Work& work) {
  Crew& crew = Crew::of(arena);
  const std::size_t before = crew.bytes();
  Team team(0, false, Team::current());
  team.level = omp_get_level() + 1;
  if (Team::current()) Team::current()->has_meetings = true;
  fork([&] {
    const Team::Member member(&team, false);
    const WithoutLimit unlimited;
    work(omp_get_thread_num(), &crew.member(omp_get_thread_num(), arena));
  });
  arena.leave(crew.traces());
  arena.count_elsewhere(crew.bytes() - before);
  return {&crew, team.tickets, 0, false, team.has_meetings || team.tickets != 0};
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

void support::fork_joint(Share* share, void* pack, double* sums, std::size_t count, Arena& arena) {
  Shares shares(share, pack, count);
  Claims claims;
  fork_with_arenas(arena, [&](int number, Arena* own) {
    const Mirror::Use mirror(omp_get_num_threads() > 1, &claims);
    shares.run(number, own);
    __kmpc_barrier(&unknown_place, __kmpc_global_thread_num(&unknown_place));
    Mirror::of_this_thread().settle_together();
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
  head.takes_turns = takes_turns != 0;
  auto* region = new (arena.allocate(sizeof(Region) + (shares.size() * sizeof(void*)))) Region(head);
  for (std::size_t number = 0; number < shares.size(); ++number) region->frames()[number] = shares.frame(number);
  return region;
}

void support::fork_propagate(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, void* frame) {
  Region& region = *static_cast<Region*>(frame);
  const int size = static_cast<int>(region.size);
  Team* outer = Team::current();
  Team team(size, region.takes_turns, outer);
  team.tickets = region.tickets;
  Shares shares(share, pack, count);
  Claims claims;
  const auto propagate = [&](int number) {
    const Team::Member member(&team, true);
    const Mirror::Use mirror(!region.takes_turns && (size > 1 || outer),
                             region.has_meetings || outer ? nullptr : &claims);
    shares.run(number, &region.crew->member(number, arena), region.frames()[number]);
    if (outer) return;
    team.barrier();
    Mirror::of_this_thread().settle_together();
  };
  if (outer) outer->end_turn();
  Mirror::of_this_thread().settle_all();
  bool has_run = true;
  __kmpc_push_num_threads(&unknown_place, __kmpc_global_thread_num(&unknown_place), size);
  fork([&] {
    if (omp_get_num_threads() == size) return propagate(omp_get_thread_num());
    if (omp_get_thread_num() == 0) has_run = false;
  });
  if (!has_run) {  // OpenMP has fewer threads to give, as inside another region
    std::vector<std::thread> threads;
    threads.reserve(size);
    for (int number = 0; number < size; ++number) threads.emplace_back(propagate, number);
    for (std::thread& thread : threads) thread.join();
  }
  if (outer) outer->take_turn();
  shares.add_up(sums);
}

std::size_t support::note_barrier(Arena& arena, const char* place) {
  if (Team* team = Team::current(); team && team->level == omp_get_level()) {
    team->has_meetings = true;
    return 1;
  }
  if (omp_get_num_threads() > 1)
    arena.fail(
        (place + std::string(": this construct belongs to a parallel region outside the derivative; differentiate "
                             "the function that opens the region"))
            .c_str());
  return 0;
}

}  // namespace ebb::detail
