// Forks the team for a parallel region: plain, in forward mode, with fused sweeps, or as a primal and a propagate.
//
// A *share* is the function that does one thread's part of the region. Each thread tapes its share in its own arena.
// The reverse sweep forks a team of the same size, in which each thread propagates the frame of the same number.
#include <algorithm>
#include <ebb/abi/pattern.hpp>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/threads/openmp.hpp"
#include "runtime/threads/region.hpp"

namespace ebb::detail {
namespace {

/// Runs `work` on each thread of a new team. An exception ends the program, as it does in any region, because the other
/// threads may be waiting for this one.
template <class Work>
void fork(const Work& work) {
  const auto run = [&work, inheritance = Inheritance()] { inheritance.run(omp_get_thread_num(), work); };
  __kmpc_fork_call(
      &unknown_place, 1, [](int*, int*, void* given) noexcept { (*static_cast<decltype(run)*>(given))(); }, &run);
}

/// Calls each thread's share, and keeps the numbers that it returns.
class Shares {
 public:
  Shares(Share* share, void* pack, std::size_t count) : share_(share), pack_(pack), count_(count) {}

  /// Returns the frame of a primal.
  void* run(std::size_t number, Arena* arena, void* frame = nullptr) {
    std::vector<double> sums(count_);
    frame = share_(pack_, arena, frame, sums.data());
    if (count_ == 0) return frame;
    const std::lock_guard guard(lock_);
    results_.resize(std::max(results_.size(), number + 1));
    results_[number] = std::move(sums);
    return frame;
  }

  void add_up(double* sums) const {
    std::fill_n(sums, count_, 0);
    for (const std::vector<double>& result : results_)
      std::transform(result.begin(), result.end(), sums, sums, std::plus<>());
  }

  [[nodiscard]] std::uint64_t join(std::size_t index, Arena& arena) const {
    std::uint64_t all = 0;
    for (const std::vector<double>& result : results_) all = support::join_sets(arena, all, name_in(result[index]));
    return all;
  }

 private:
  Share* share_;
  void* pack_;
  std::size_t count_;
  SpinLock lock_;
  std::vector<std::vector<double>> results_;
};

/// Runs each thread's share with an arena.
void fork_with_arenas(Forked& forked, Shares& shares, OwnedRanges* fused = nullptr) {
  forked.team.level = omp_get_level() + 1;
  fork([&] {
    forked.run(omp_get_thread_num(), [&](Arena& own) {
      std::optional<PrivateBuffer::Use> buffer;
      if (fused) buffer.emplace(omp_get_num_threads() > 1, fused);
      void* frame = shares.run(omp_get_thread_num(), &own);
      if (!fused) return frame;
      __kmpc_barrier(&unknown_place, openmp_thread());
      PrivateBuffer::of_this_thread().flush_together();
      return frame;
    });
  });
  forked.close();
}

}  // namespace

void support::fork_plain(Share* share, void* pack, double* sums, std::size_t count) {
  Shares shares(share, pack, count);
  fork([&] { shares.run(omp_get_thread_num(), nullptr); });
  shares.add_up(sums);
}

void support::fork_forward(Share* share, void* pack, double* sums, std::size_t count, Arena& arena) {
  Shares shares(share, pack, count);
  Forked forked(arena, false);
  fork_with_arenas(forked, shares);
  shares.add_up(sums);
}

void support::fork_pattern(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, std::size_t names) {
  Shares shares(share, pack, count);
  Forked forked(arena, false);
  fork_with_arenas(forked, shares);
  shares.add_up(sums);
  for (std::size_t index = count - names; index < count; ++index) put_name(sums[index], shares.join(index, arena));
}

void support::fork_fused(Share* share, void* pack, double* sums, std::size_t count, Arena& arena) {
  Shares shares(share, pack, count);
  Forked forked(arena, false);
  fork_with_arenas(forked, shares, &forked.fresh_ranges());
  shares.add_up(sums);
}

void* support::fork_primal(Share* share, void* pack, double* sums, std::size_t count, Arena& arena,
                           unsigned is_serial) {
  Shares shares(share, pack, count);
  Forked forked(arena, true);
  fork_with_arenas(forked, shares);
  shares.add_up(sums);
  return forked.tape(is_serial != 0);
}

void support::fork_propagate(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, void* frame) {
  const Region& region = *static_cast<Region*>(frame);
  const int size = static_cast<int>(region.size);
  Shares shares(share, pack, count);
  Reversing reversing(arena, region);
  const auto propagate = [&](int number) {
    reversing.run(number, [&](Arena& own, void* its_frame) { shares.run(number, &own, its_frame); });
  };
  bool has_run = true;
  __kmpc_push_num_threads(&unknown_place, openmp_thread(), size);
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
  shares.add_up(sums);
}

std::size_t support::note_barrier(Arena& arena, const char* place) {
  if (Team::Member* member = Team::Member::current(); member && member->team.level == omp_get_level()) {
    member->team.synchronises = true;
    ++member->timeline.notes;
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
