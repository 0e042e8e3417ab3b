// The state behind one of the drop-in's tapes: a journal with CoDiPack's conventions, and sweeps over it that work on
// any vector. As in CoDiPack, tangents and adjoints share one vector, and the program is in charge of its contents.
#pragma once

#include <ebb/detail/codi/access.hpp>
#include <ebb/detail/codi/threads.hpp>
#include <ebb/detail/tape/preaccumulation.hpp>
#include <map>

namespace codi::detail {

/// The options of a tape. `Tape` only tells apart types that must not share their global tape.
template <class Real, bool StoresPrimals, bool ReusesIndices, bool IsShared, class Tape>
struct Options {
  using Value = Real;
  using Index = unsigned;
  static constexpr int width = 1;
  static constexpr bool stores_primals = StoresPrimals;
  static constexpr bool reuses_indices = ReusesIndices;
};

/// Takes the place of OnThread, since all threads record on one global tape.
template <class Journal>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it has no state
struct Global {
  static inline Journal* recorder = nullptr;

  static Journal* current() { return recorder; }
  static Journal* earlier() { return nullptr; }
  template <class Test>
  static bool any(const Test&) {
    return false;
  }
  void join() {}
  void leave() {}
};

}  // namespace codi::detail

template <class Real, bool StoresPrimals, bool ReusesIndices, bool IsShared, class Tape>
struct ebb::detail::Conventions<codi::detail::Options<Real, StoresPrimals, ReusesIndices, IsShared, Tape>> {
  using Home = codi::detail::Global<Journal<codi::detail::Options<Real, StoresPrimals, ReusesIndices, IsShared, Tape>>>;
  using Item = codi::detail::Step<Real>;
  using Switch = std::conditional_t<IsShared, codi::detail::SharedSwitch, detail::Switch>;
  using Turn = std::conditional_t<IsShared, codi::detail::SharedTurn, std::tuple<>>;
  static constexpr bool shares_indices = false;
  // With reused indices, numbers stay active across a reset, so only one from a swapped tape would be forgotten.
  static constexpr bool forgets_old_numbers = !ReusesIndices;
  static constexpr const char* stale_number =
      "this number belongs to another tape, or to a part of this one that was reset or preaccumulated; call "
      "registerInput or deactivateValue on it, or add it to the outputs of the preaccumulation";
};

namespace codi::detail {

using ebb::detail::Inside;
using Position = ebb::detail::TapePosition;

template <class Options>
class Recording {
 public:
  using Real = typename Options::Value;
  using Journal = ebb::detail::Journal<Options>;
  using Trailer = typename Journal::Trailer;
  static constexpr bool reuses = Options::reuses_indices;

  /// Presents `Vector`, which is a pointer or a reference, to an external function.
  template <class Vector>
  class Access : public VectorAccessInterface<Real, int> {
    using Gradient = std::decay_t<decltype(std::declval<Vector>()[0])>;
    static_assert(std::is_same_v<GradientTraits::Real<Gradient>, Real>,
                  "Ebb needs adjoints that have the number's value type, or are a Direction of that type");

   public:
    Access(Recording& recording, Vector vector, Sweep sweep) : recording_(recording), vector_(vector), sweep_(sweep) {}

    [[nodiscard]] std::size_t getVectorSize() const override { return GradientTraits::dim<Gradient>(); }

    /// Statements hold their own operands, so an external function's own copies are valid until a primal evaluation.
    bool hasPrimals() override { return sweep_ == Sweep::primal || (this->met && !this->met->empty()); }

    Real getPrimal(const int& id) override {
      if constexpr (Options::stores_primals) {
        if (sweep_ == Sweep::primal) return meet(id, recording_.primal(id, true, {}));
        return this->met && this->met->count(id) != 0 ? this->met->at(id) : recording_.primal(id, false, {});
      }
      return Real();
    }

    void setPrimal(const int& id, const Real& value) override {
      if (sweep_ == Sweep::primal && id != 0)
        recording_.journal.replayed.set(recording_.checked(id, {}), meet(id, value));
    }

    void refresh(int id, Real& value) override {
      recording_.journal.replayed.refresh(static_cast<unsigned>(id), value);
    }
    void diverge() override { recording_.journal.replayed.diverge({}); }

   private:
    Real meet(int id, const Real& value) {
      if (this->met) this->met->emplace(id, value);
      return value;
    }

    Real& at(int id, std::size_t direction) override {
      return GradientTraits::at(vector_[recording_.checked(id, {})], direction);
    }

    Recording& recording_;
    Vector vector_;
    Sweep sweep_;
  };

  Recording() { journal.set_recording(false); }

  [[nodiscard]] unsigned checked(int id, Line line) const {
    if (static_cast<unsigned>(id) > journal.indices.count())
      raise("the tape has not given out this identifier; call getIdentifier() again after a reset", line);
    return id;
  }

  /// Returns the position in this recording that `at` means. The start of any recording is valid.
  [[nodiscard]] Position checked(const Position& at, Line line) const {
    if (at == journal.start()) return journal.start();
    if (!journal.holds(at)) raise("this position belongs to another tape, or to a part that was reset", line);
    return at;
  }

  [[nodiscard]] std::pair<Position, Position> checked(const Position& first, const Position& last, Line line) const {
    if (last < first)
      raise("these positions are in the wrong order; only a forward or primal evaluation takes the earlier one first",
            line);
    require_whole_statements(line);
    journal.stream().require_whole(line);
    return {checked(first, line), checked(last, line)};
  }

  template <class Vector>
  void reverse(const Position& first, const Position& last, Vector vector, Line line) {
    using Gradient = std::decay_t<decltype(vector[0])>;
    const auto [from, to] = checked(first, last, line);
    require_sweepable(line);
    Access<Vector> access(*this, vector, Sweep::reverse);
    journal.walk_back(from, to, Pull<Vector, Gradient>{vector},
                      [&](Step<Real>& step) { step.run(Sweep::reverse, access); });
  }

  /// A forward sweep also follows any new primal values.
  template <class Vector>
  void forward(const Position& first, const Position& last, Vector vector, Line line) {
    using Gradient = std::decay_t<decltype(vector[0])>;
    const auto [from, to] = checked(first, last, line);
    if constexpr (Options::stores_primals)
      if (needs_replay()) replay(from, to, line);
    Access<Vector> access(*this, vector, Sweep::forward);
    const auto push = [&](Trailer trailer, std::size_t result, char* cursor) {
      if (trailer.is_input() || !trailer.has_result()) return;
      Gradient sum{};
      trailer.for_each_argument(cursor, [&](std::size_t index, const auto& partial) {
        if (index != 0) add_scaled(sum, partial, vector[index]);
      });
      vector[result] = sum;
    };
    journal.walk(from, to, push, [&](Step<Real>& step) { step.run(Sweep::forward, access); });
  }

  void replay(const Position& first, const Position& last, Line line) {
    const auto [from, to] = checked(first, last, line);
    static_cast<void>(needs_replay());
    std::map<unsigned, Real> no_adjoints;
    Access<std::map<unsigned, Real>&> access(*this, no_adjoints, Sweep::primal);
    sweeps.replay(from, to, [&](Step<Real>& step) { step.run(Sweep::primal, access); });
  }

  /// Returns a value on a tape that stores primals. A reused index means one value only while a replay passes it.
  Real& primal(int id, bool is_replaying, Line line) {
    const unsigned index = checked(id, line);
    if (!journal.replayed.known.contains(index) || (reuses && !is_replaying && !sweeps.ends.contains(index)))
      raise("the tape keeps primal values only for active inputs and outputs; register this number, or store its value",
            line);
    return journal.replayed.values[index];
  }

  /// Returns a reference through which the program may change a value, and remembers the value to find out if it does.
  Real& lend_primal(int id, Line line) {
    Real& value = primal(id, false, line);
    lent_.emplace(id, ebb::detail::peek<Bytes>(reinterpret_cast<const char*>(&value)));
    return value;
  }

  /// Starts a manual statement, and returns its result. `add_argument` then fills in its arguments.
  typename Journal::Id start_statement(const Real& value, std::size_t arguments, Line line) {
    require_whole_statements(line);
    if (arguments == 0) return {};
    if constexpr (Options::stores_primals) {
      const auto id = journal.add_result();
      auto statement = std::make_unique<ManualStatement<Real>>(id.index, line);
      manual_ = statement.get();
      journal.add(std::move(statement));
      journal.replayed.set(id.index, value);
      missing_ = arguments;
      return id;
    } else {
      if (arguments > Trailer::most_arguments) raise("a statement has at most 255 arguments; split it into sums", line);
      typename Trailer::template Writer<Journal> writer{journal};
      manual_ = writer.cursor;
      for (std::size_t i = 0; i < arguments; ++i) writer.add(0, Real());
      const auto id = writer.close(journal.indices.fresh());
      missing_ = arguments;
      return id;
    }
  }

  void add_argument(int id, const Real& partial, Line line) {
    if (missing_ == 0) raise("this is more arguments than storeManual announced", line);
    const unsigned index = maths::is_zero(partial) ? 0 : checked(id, line);
    --missing_;
    if constexpr (Options::stores_primals) {
      manual_->arguments.emplace_back(index, partial);
    } else {
      ebb::detail::put(manual_, index);
      ebb::detail::put(manual_, index == 0 ? Real() : partial);
    }
  }

  void require_sweepable(Line line) {
    static_cast<void>(checked(journal.start(), journal.position(), line));
    if (needs_replay()) raise("a primal value has changed; call evaluatePrimal() first", line);
  }

  void require_whole_statements(Line line) const {
    if (missing_ != 0) raise("a manual statement lacks arguments; push as many as storeManual announced", line);
  }

  void cut(const Position& at, Line line) {
    journal.require_spare_stamp(line);
    static_cast<void>(needs_replay());
    missing_ = 0;
    sweeps.drop_from(at, line);
    journal.cut(at);
    journal.indices.cut(at.count);
  }

  /// Empties the tape. With reused indices, the numbers that exist keep theirs.
  void clear() {
    missing_ = 0;
    lent_.clear();
    if constexpr (reuses) sweeps.ends.for_each([&](std::size_t index) { journal.indices.release(index); });
    sweeps.restart();
    if constexpr (reuses) {
      if (journal.has_spare_stamp()) {
        journal.cut(journal.start());
        journal.indices.cut(0);
        journal.indices.undrop_all();
        journal.replayed = {};
        return;
      }
    }
    journal.restart();
  }

  Journal journal;
  ebb::detail::Sweeps<Options> sweeps{journal};  ///< It tracks the inputs and outputs, and replays.

 private:
  using Bytes = std::array<char, sizeof(Real)>;

  template <class Vector, class Gradient>
  struct Pull {
    Vector vector;

    EBB_DETAIL_INLINE void operator()(Trailer trailer, std::size_t result, char*& cursor) const {
      if (EBB_DETAIL_RARELY(trailer.is_input())) return;
      if (!trailer.has_result() || EBB_DETAIL_RARELY(maths::is_zero(vector[result]))) {
        cursor -= trailer.bytes();
        return;
      }
      const Gradient adjoint = std::exchange(vector[result], Gradient());
      trailer.for_each_argument(cursor, [&](std::size_t index, const auto& partial) {
        // Neither factor is zero, except in an argument with the index zero, whose adjoint nobody reads.
        if constexpr (std::is_floating_point_v<Gradient> && std::is_same_v<decltype(partial), const Gradient&>) {
          vector[index] += partial * adjoint;
        } else {
          add_scaled(vector[index], partial, adjoint);
        }
      });
    }
  };

  /// Changes nothing unless a value is on loan, so threads may sweep at the same time.
  bool needs_replay() {
    auto& replayed = journal.replayed;
    if (lent_.empty()) return replayed.is_outdated;
    for (const auto& [index, before] : std::exchange(lent_, {}))
      replayed.is_outdated |=
          before != ebb::detail::peek<Bytes>(reinterpret_cast<const char*>(&replayed.values[index]));
    return replayed.is_outdated;
  }

  std::map<unsigned, Bytes> lent_;
  std::conditional_t<Options::stores_primals, ManualStatement<Real>*, char*> manual_ = nullptr;
  std::size_t missing_ = 0;  ///< The arguments that the last manual statement still lacks.
};

}  // namespace codi::detail
