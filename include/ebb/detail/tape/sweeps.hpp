// Reverse, forward and primal sweeps over a journal, and the vectors that they work on.
#pragma once

#include <ebb/detail/tape/journal.hpp>

namespace ebb {

/// A replay throws this if a comparison, or a value that the program read, differs from the recorded one.
class BranchChanged : public Error {
 public:
  using Error::Error;
};

namespace detail {

template <class Options>
class Sweeps {
  using Value = typename Options::Value;
  using Adjoint = AdjointIn<Options>;
  using Trailer = typename Journal<Options>::Trailer;
  static constexpr bool reuses = Options::reuses_indices;

 public:
  explicit Sweeps(Journal<Options>& journal)
      : replayed(journal.replayed), journal_(journal), adjoints_(Spares<Pages<Adjoint>>::take()) {}
  Sweeps(const Sweeps&) = delete;
  Sweeps& operator=(const Sweeps&) = delete;

  ~Sweeps() {
    clear_adjoints();
    Spares<Pages<Adjoint>>::give(std::move(adjoints_));
  }

  Adjoint* adjoints() { return grown(adjoints_); }
  Adjoint* tangents() { return grown(tangents_); }

  [[nodiscard]] std::size_t bytes() const {
    return ((journal_.indices.count() + std::size_t{1} + tangents_.size()) * sizeof(Adjoint)) +
           (replayed.values.size() * sizeof(Value));
  }

  /// Zeroes all adjoints. After a sweep to the start, only those of inputs and outputs can be non-zero.
  void clear_adjoints() {
    const std::size_t used = std::min<std::size_t>(adjoints_.size(), journal_.indices.count() + std::size_t{1});
    if (std::exchange(is_midway_, false)) std::fill_n(adjoints_.begin(), used, Adjoint{});
    ends.for_each([&](std::size_t index) {
      if (index < used) adjoints_[index] = {};
    });
    waiting_.clear();
  }

  void restart() {
    clear_adjoints();
    tangents_.clear();
    ends = {};
    forwarded_from_ = SIZE_MAX;
  }

  /// Clears all state that belongs to the statements from `at` on, before they are cut.
  void drop_from(const TapePosition& at, Line line) {
    if constexpr (reuses) {
      require_none_waiting(at, line);
      const auto drop_result = [&](Trailer trailer, std::size_t result, char*& cursor) {
        cursor -= trailer.bytes();
        if (trailer.has_result()) drop(result);
      };
      journal_.walk_back(at, journal_.position(), drop_result, [](auto&) {});
    } else {
      ends.erase_above(at.count);
      replayed.known.erase_above(at.count);
      tangents_.resize(std::min(tangents_.size(), at.count + 1));
      const std::size_t used = std::min<std::size_t>(adjoints_.size(), journal_.indices.count() + std::size_t{1});
      for (std::size_t index = at.count + 1; index < used; ++index) adjoints_[index] = {};
    }
  }

  /// Clears the state of a reused index whose statement is about to be cut.
  void drop(std::size_t index) {
    journal_.indices.drop(index);
    if (ends.contains(index)) {
      journal_.indices.release(index);
      ends.erase(index);
    }
    if constexpr (Options::stores_primals) replayed.known.erase(index);
    if (index < adjoints_.size()) adjoints_[index] = {};
    if (index < tangents_.size()) tangents_[index] = {};
  }

  void reverse(const TapePosition& from, TapePosition to, Line line) {
    require_current(line);
    require_none_waiting(to, line);
    const Pause pause(journal_);
    const bool is_whole = from == journal_.start() && (to == journal_.position() || !is_midway_);
    is_midway_ = true;
    for (; !waiting_.empty() && from < waiting_.back().at; waiting_.pop_back()) {
      reverse_part(waiting_.back().at, to);
      to = waiting_.back().at;
      for (const auto& [index, adjoint] : waiting_.back().adjoints) add(adjoints_[index], maths::Unit{}, adjoint);
    }
    reverse_part(from, to);
    if (reuses && !(from == journal_.start())) set_aside(from);
    is_midway_ = !is_whole;
  }

  void forward(const TapePosition& from, const TapePosition& to, Line line) {
    require_current(line);
    const Pause pause(journal_);
    Adjoint* all = tangents();
    if (reuses && from.place <= forwarded_from_) {
      for (std::size_t index = 0; index < tangents_.size(); ++index)
        if (!ends.contains(index)) all[index] = {};
    } else if (reuses && !(from == forwarded_to_)) {
      raise("with reused indices, a forward sweep must start where the last one ended, or no later than any began",
            line);
    }
    forwarded_from_ = std::min(forwarded_from_, from.place);
    forwarded_to_ = to;
    // y = f(a, b)   =>   dy = df/da da + df/db db
    const auto push = [all](Trailer trailer, std::size_t result, char* cursor) {
      if (trailer.is_input() || !trailer.has_result()) return;
      Adjoint sum{};
      trailer.for_each_argument(cursor, [&](std::size_t index, const auto& partial) {
        if (!maths::is_zero(all[index])) add(sum, partial, all[index]);
      });
      all[result] = sum;
    };
    journal_.walk(from, to, push, [all](Entry<Options>& entry) { entry.forward(all); });
  }

  /// A replay runs to its end even after a branch has changed, because other MPI ranks may be waiting for its messages.
  template <class OnEntry>
  void replay(const TapePosition& from, const TapePosition& to, const OnEntry& on_entry) {
    const Pause pause(journal_);
    if (reuses && !(from == replayed_to_)) {
      IndexSet(replayed.known).for_each([&](std::size_t index) {
        if (!ends.contains(index)) replayed.known.erase(index);
      });
    }
    replayed.is_outdated = true;
    replayed.has_diverged = false;
    if (!(from == std::exchange(replayed_to_, to)) || from == journal_.start()) replayed.changed_reading.reset();
    bool is_stale = false;  // Set if something was recorded after the program read a value that has changed.
    const auto evaluate = [&](Trailer trailer, std::size_t result, char* cursor) {
      is_stale |=
          replayed.changed_reading && !replayed.has_diverged && !trailer.is_input() && !trailer.kind->is_reading;
      if (trailer.is_input()) return;
      const Value value = trailer.kind->replay(cursor - trailer.bytes(), replayed);
      if (trailer.has_result()) replayed.set(result, value);
    };
    journal_.walk(from, to, evaluate, [&](auto& entry) {
      is_stale |= replayed.changed_reading && !replayed.has_diverged;
      on_entry(entry);
    });
    if (is_stale)
      raise<BranchChanged>(
          "a number that was taken off the tape, by value() or a cast, is different at the new point, and what was "
          "recorded later may depend on it; compute with the number itself, or if it is only for show, take it during "
          "a pause",
          *replayed.changed_reading);
    if (replayed.has_diverged) {
      const std::string subject =
          replayed.divergence.file ? "this test" : "a conversion to an integer, or a location from MPI,";
      raise<BranchChanged>(
          (subject + " comes out differently at the new point; reset the tape and record again").c_str(),
          replayed.divergence);
    }
    replayed.is_outdated = false;
    replayed.has_moved = !reuses || to == journal_.position();  // Later statements may reuse the indices.
  }

  void require_current(Line line) const {
    if (replayed.is_outdated)
      raise("the tape's values are out of date; call replay(), or reset it and record again", line);
  }

  void require_none_waiting(const TapePosition& after, Line line) const {
    if (!waiting_.empty() && after < waiting_.back().at)
      raise("an earlier reverse sweep stopped further on, and left adjoints there; go on from there, or clear them",
            line);
  }

  IndexSet ends;  ///< The indices of the inputs and outputs, which are called *ends*.
  Replay<Value>& replayed;

 private:
  /// Adjoints that a partial reverse sweep left at a position. Later on the tape, their indices may mean other values.
  struct Waiting {
    TapePosition at;
    std::vector<std::pair<std::size_t, Adjoint>> adjoints;
  };

  Adjoint* grown(Pages<Adjoint>& all) const {
    if (EBB_DETAIL_RARELY(all.size() <= journal_.indices.count()))
      all.resize(journal_.indices.count() + std::size_t{1});
    return all.data();
  }

  /// Adds `partial * factor` to `sum`. Neither is wholly zero, so a single built-in number needs no guard.
  template <class Partial>
  EBB_DETAIL_INLINE static void add(Adjoint& sum, const Partial& partial, const Adjoint& factor) {
    if constexpr (std::is_floating_point_v<Adjoint> && std::is_floating_point_v<Partial>) {
      const Adjoint amount = partial * factor;  // Not fused, so a chain of sums does not wait for the products.
      sum += amount;
    } else {
      for (int index = 0; index < Options::width; ++index)
        maths::lane(sum, index) += maths::scale(maths::lane(factor, index), partial);
    }
  }

  // y = f(a, b)   =>   da += df/da dy, db += df/db dy, dy = 0
  struct Pull {
    Adjoint* all;

    EBB_DETAIL_INLINE void operator()(Trailer trailer, std::size_t result, char*& cursor) const {
      if (EBB_DETAIL_RARELY(trailer.is_input())) return;
      if (!trailer.has_result() || EBB_DETAIL_RARELY(maths::is_zero(all[result]))) {
        cursor -= trailer.bytes();
        return;
      }
      const Adjoint adjoint = std::exchange(all[result], {});
      trailer.for_each_argument(cursor,
                                [&](std::size_t index, const auto& partial) { add(all[index], partial, adjoint); });
    }
  };

  void reverse_part(const TapePosition& from, const TapePosition& to) {
    Adjoint* all = adjoints();
    journal_.walk_back(from, to, Pull{all}, [all](Entry<Options>& entry) { entry.reverse(all); });
    all[0] = {};
  }

  void set_aside(const TapePosition& at) {
    if (waiting_.empty() || waiting_.back().at < at) waiting_.push_back({at, {}});
    auto& aside = waiting_.back().adjoints;
    for (const auto& [index, adjoint] : std::exchange(aside, {})) add(adjoints_[index], maths::Unit{}, adjoint);
    for (std::size_t index = 1; index <= journal_.indices.count(); ++index)
      if (!maths::is_zero(adjoints_[index]) && !ends.contains(index))
        aside.emplace_back(index, std::exchange(adjoints_[index], {}));
    if (aside.empty()) waiting_.pop_back();
  }

  Journal<Options>& journal_;
  Pages<Adjoint> adjoints_;
  Pages<Adjoint> tangents_;
  std::vector<Waiting> waiting_;
  bool is_midway_ = false;
  std::size_t forwarded_from_ = SIZE_MAX;
  TapePosition forwarded_to_{};
  TapePosition replayed_to_{};
};

}  // namespace detail
}  // namespace ebb
