// What the two halves of a region share, whether OpenMP's threads run it or it is a root with threads of its own.
#pragma once

#include <ebb/memory.hpp>

#include "runtime/checkpoints/checkpoints.hpp"
#include "runtime/checks/overlaps.hpp"
#include "runtime/threads/crew.hpp"
#include "runtime/threads/private_buffer.hpp"
#include "runtime/threads/team.hpp"

namespace ebb::detail {

/// The tape frame of a region. The strands of its threads follow it in memory.
struct Region {
  Crew* crew;
  std::size_t tickets;
  std::size_t size;
  bool is_serial;
  bool synchronises;

  [[nodiscard]] const Strand& strand(std::size_t number) const {
    return reinterpret_cast<const Strand*>(this + 1)[number];
  }
};

/// Gives a thread what it needs of the thread that opened its region.
class Inheritance {
 public:
  template <class Work>
  void run(int number, const Work& work) const {
    const Checkpoints::Guest guest(sweeping_, number);
    const TeamPool pool(number);
    work();
  }

 private:
  Checkpoints* sweeping_ = Checkpoints::sweeping_or_null();
};

/// The state of a region while its derivative runs forwards.
class Forked {
 public:
  /// `is_taped` says that a reverse sweep will follow.
  Forked(Arena& first, bool is_taped);

  /// Calls `work(arena)` as thread `number`, which goes on from where that number's earlier work ended.
  template <class Work>
  void run(int number, const Work& work) {
    ThreadArena& arena = crew_.member(number, first_, traces_);
    Team::Member member(team, arena, false);
    const SharedLedger::Writer writer(ledger_);
    const WithoutLimit unlimited;
    Strand strand = arena.strand.value_or(Strand{});
    member.timeline = strand.timeline;
    if (void* frame = work(arena)) strand.frame = frame;
    arena.strand = {strand.frame, member.timeline};
  }

  /// Passes the threads' errors and sizes to the first arena, once they have all ended.
  void close();

  /// Returns the region's frame.
  Region* tape(bool is_serial);

  OwnedRanges& fresh_ranges() { return crew_.fresh_ranges(); }

  Team team{0, false, Team::current()};

 private:
  /// Lifts a thread's memory limit for a scope. The threads share their crew's allowance instead.
  struct WithoutLimit {
    std::size_t usual = memory_limit(SIZE_MAX);
    ~WithoutLimit() { memory_limit(usual); }
  };

  Arena& first_;
  Crew& crew_;
  std::size_t earlier_bytes_;
  std::uint8_t traces_ = first_.traces();
  SharedLedger ledger_;
};

/// The state of a region while its reverse sweep runs.
class Reversing {
 public:
  Reversing(Arena& first, const Region& region);
  Reversing(const Reversing&) = delete;
  Reversing& operator=(const Reversing&) = delete;
  ~Reversing();

  /// Reverses the strand of thread `number`. `propagate` takes the arena and the frame.
  template <class Propagate>
  void run(int number, const Propagate& propagate) {
    const Team::Member member(team_, region_.crew->member(number, first_, traces_), true);
    const PrivateBuffer::Use buffer(is_contended_, owned_);
    resume_in_reverse(region_.strand(number).timeline);
    propagate(member.arena, region_.strand(number).frame);
    if (outer_) return;
    if (!PrivateBuffer::of_this_thread().has_pending_sums()) return team_.arrive();
    team_.barrier();
    PrivateBuffer::of_this_thread().flush_together();
  }

 private:
  Arena& first_;
  const Region& region_;
  Team* outer_ = Team::current();
  std::uint8_t traces_ = first_.traces();
  bool is_contended_ = !region_.is_serial && (region_.size > 1 || outer_);
  OwnedRanges* owned_ = region_.synchronises || outer_ ? nullptr : &region_.crew->fresh_ranges();
  Team team_;
};

}  // namespace ebb::detail
