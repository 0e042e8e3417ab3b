// Runs a parallel region, its primal, and its reverse.
#include <ebb/detail/teams.hpp>
#include <ebb/memory.hpp>
#include <string>
#include <thread>
#include <vector>

#include "runtime/chunk_pool.hpp"
#include "runtime/crew.hpp"
#include "runtime/mirror.hpp"
#include "runtime/team.hpp"

// LLVM's OpenMP library. Ebb's runtime is built without it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void __kmpc_fork_call(const void* place, int count, void (*run)(int*, int*, void*), ...);
void __kmpc_push_num_threads(const void* place, int thread, int count);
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
  __kmpc_fork_call(
      &unknown_place, 1, [](int*, int*, void* given) noexcept { (*static_cast<const Work*>(given))(); }, &work);
}

/// A region's frame, which its threads' frames follow.
struct Region {
  Crew* crew;
  std::size_t tickets;
  std::size_t size;
  bool takes_turns;

  void** frames() { return reinterpret_cast<void**>(this + 1); }
};

/// The first arena looks after the limit, between regions.
struct WithoutLimit {
  std::size_t usual = memory_limit(SIZE_MAX);
  ~WithoutLimit() { memory_limit(usual); }
};

}  // namespace

void support::fork_plain(Share* share, void* pack) {
  fork([&] { share(pack, nullptr, nullptr, nullptr); });
}

void* support::fork_primal(Arena& arena, Share* share, void* pack, unsigned reverses, unsigned takes_turns) {
  Crew& crew = Crew::of(arena);
  Team team(0, false, Team::current());
  team.level = omp_get_level() + 1;
  std::mutex lock;
  std::vector<void*> frames;
  fork([&] {
    const Team::Member member(&team, false);
    const CommonPool pool;
    const WithoutLimit unlimited;
    void* frame = share(pack, &crew.member(omp_get_thread_num(), arena), nullptr, nullptr);
    const std::lock_guard guard(lock);
    frames.resize(omp_get_num_threads());
    frames[omp_get_thread_num()] = frame;
  });
  crew.report_to(arena);
  if (reverses == 0) return nullptr;
  auto* region = new (arena.allocate(sizeof(Region) + (frames.size() * sizeof(void*))))
      Region{&crew, team.tickets, frames.size(), takes_turns != 0};
  std::copy(frames.begin(), frames.end(), region->frames());
  return region;
}

void support::fork_propagate(void* frame, Arena& arena, Share* share, void* pack, double* sums, std::size_t count) {
  Region& region = *static_cast<Region*>(frame);
  const int size = static_cast<int>(region.size);
  Team* outer = Team::current();
  Team team(size, region.takes_turns, outer);
  team.tickets = region.tickets;
  std::vector<double> adjoints(region.size * count);
  const auto propagate = [&](int number) {
    const Team::Member member(&team, true);
    const CommonPool pool;
    share(pack, &region.crew->member(number, arena), region.frames()[number], adjoints.data() + (number * count));
    if (outer) return Mirror::of_this_thread().settle_all();
    team.barrier();
    Mirror::of_this_thread().settle_together();
  };
  Mirror::of_this_thread().settle_all();
  if (outer) outer->end_turn();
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
  std::fill_n(sums, count, 0);
  for (std::size_t index = 0; index < adjoints.size(); ++index) sums[index % count] += adjoints[index];
}

std::size_t support::note_barrier(Arena& arena, const char* place) {
  if (Team::current() && Team::current()->level == omp_get_level()) return 1;
  if (omp_get_num_threads() > 1)
    arena.fail(
        (place + std::string(": this construct belongs to a parallel region outside the derivative; differentiate "
                             "the function that opens the region"))
            .c_str());
  return 0;
}

}  // namespace ebb::detail
