// Reverse mode by operator overloading. It is header-only, and works with any C++17 compiler. See docs/tape.md.
#pragma once

#include <ebb/detail/tape/kernel.hpp>
#include <ebb/detail/tape/preaccumulation.hpp>
#include <ebb/dual.hpp>

namespace ebb {

/// The default options of a tape. To change one, derive from this struct and declare that member again.
struct TapeOptions {
  using Value = double;  ///< It may also be float, long double, a Dual, or a BasicReal with other options.
  using Index = std::uint32_t;
  static constexpr int width = 1;  ///< The number of directions in an adjoint or a tangent.
  /// Stores values in place of partial derivatives, which allows `replay`.
  static constexpr bool stores_primals = false;
  static constexpr bool reuses_indices = false;
};

/// Records the arithmetic of BasicReal<Options> on the thread that creates it, until that thread creates a newer tape.
template <class Options>
class BasicTape {
  using Journal = detail::Journal<Options>;
  using Id = typename Journal::Id;
  using Line = detail::Line;

 public:
  using Real = BasicReal<Options>;
  using Value = typename Options::Value;
  using Adjoint = detail::AdjointIn<Options>;  ///< A Value, or a std::array of `width` Values.
  using Position = detail::TapePosition;

  /// Identifies an input or an output, even after its variable is overwritten or destroyed.
  class Handle {
   public:
    Handle() = default;
    Handle(const Real& variable) : id_(detail::Inside::id(variable)) {}

   private:
    friend BasicTape;
    Id id_;
  };

  BasicTape() = default;

  /// Makes `x` an input, which is independent of everything recorded before.
  Handle input(Real& x) {
    const Id id = journal_.close(journal_.cursor(), {}, journal_.indices.unused());
    if constexpr (Options::stores_primals) sweeps_.replayed.set(id.index, x.unwatched());
    return add_end(x, id);
  }

  /// Makes `y` an output, with an adjoint of its own that earlier copies of `y` do not share.
  Handle output(Real& y) {
    static_cast<void>(journal_.is_active(detail::Inside::id(y)));
    const Id id = Journal::Trailer::write_copy(journal_, y, journal_.indices.unused());
    if constexpr (Options::stores_primals)
      if (!sweeps_.replayed.has_moved) sweeps_.replayed.set(id.index, y.unwatched());
    return add_end(y, id);
  }

  /// Returns the adjoint of an input or an output. The reference, like that of `tangent`, is valid until more is
  /// recorded.
  Adjoint& adjoint(Handle end, Line line = Line::here()) { return sweeps_.adjoints()[index_of_end(end, line)]; }
  Adjoint& tangent(Handle end, Line line = Line::here()) { return sweeps_.tangents()[index_of_end(end, line)]; }

  void clear_adjoints() { sweeps_.clear_adjoints(); }

  /// Runs the reverse sweep, which consumes the outputs' adjoints and adds to the inputs'. Given two positions, in
  /// either order, it sweeps only the statements between them.
  void reverse(Line line = Line::here()) { reverse(start(), position(), line); }
  void reverse(const Position& a, const Position& b, Line line = Line::here()) {
    const auto [from, to] = ordered(a, b, line);
    sweeps_.reverse(from, to, line);
  }

  /// Runs the forward sweep, which sets the outputs' tangents from the inputs'.
  void forward(Line line = Line::here()) { forward(start(), position(), line); }
  void forward(const Position& a, const Position& b, Line line = Line::here()) {
    const auto [from, to] = ordered(a, b, line);
    sweeps_.forward(from, to, line);
  }

  /// Recomputes all values from the inputs given to `set_value`. It needs the option `stores_primals`, and throws
  /// BranchChanged if the program would have taken another path.
  void replay(Line line = Line::here()) { replay(start(), position(), line); }
  void replay(const Position& a, const Position& b, Line line = Line::here()) {
    static_assert(Options::stores_primals, "replay needs a tape whose options have stores_primals");
    const auto [from, to] = ordered(a, b, line);
    sweeps_.replay(from, to, [&](detail::Entry<Options>& entry) { entry.replay(sweeps_.replayed); });
  }

  /// Gives an input a new value for the next `replay`. It needs the option `stores_primals`.
  void set_value(Handle input, const Value& value, Line line = Line::here()) {
    static_assert(Options::stores_primals, "set_value needs a tape whose options have stores_primals");
    sweeps_.replayed.set(index_of_end(input, line), value);
    sweeps_.replayed.is_outdated = true;
  }

  /// Returns the value of an input or an output after a replay. The program's variables still have their old values.
  [[nodiscard]] Value value(Handle end, Line line = Line::here()) const {
    static_assert(Options::stores_primals, "value needs a tape whose options have stores_primals");
    sweeps_.require_current(line);
    return sweeps_.replayed.values[index_of_end(end, line)];
  }

  /// Stops recording until `resume` is called. The results of arithmetic in between have no derivative.
  void pause() { journal_.set_recording(false); }
  void resume() { journal_.set_recording(true); }
  [[nodiscard]] bool is_recording() const { return journal_.is_recording(); }

  /// `start` and `position` return the two ends of the recording so far, for partial sweeps and for `reset`.
  [[nodiscard]] Position start() const { return journal_.start(); }
  [[nodiscard]] Position position() const { return journal_.position(); }

  /// Discards the whole recording, or everything from a position on. Using a number from the discarded part is an
  /// error.
  void reset() {
    sweeps_.restart();
    journal_.restart();
  }
  void reset(const Position& at, Line line = Line::here()) {
    require(at, line);
    journal_.require_spare_stamp(line);
    sweeps_.drop_from(at, line);
    journal_.cut(at);
    journal_.indices.cut(at.count);
  }

  /// Replaces the statements since `from` with the Jacobian of `results`, which are numbers or ranges of them. It
  /// leaves the statements as they are if the tape stores primals, or if they include an external function.
  template <class... Results>
  void preaccumulate(detail::WithLine<Position> from, Results&&... results) {
    require(from.item, from.line);
    if constexpr (!Options::stores_primals) {
      if (journal_.has_entries_from(from.item)) return;
      journal_.require_spare_stamp(from.line);
      results_.clear();
      (detail::list_numbers(results, results_), ...);
      preaccumulation_.run(journal_, sweeps_, from.item, results_, from.line);
    }
  }

  /// Records a function with hand-written derivatives. It calls `function.primal(x, y)` now, and keeps the function so
  /// that the sweeps can call its `reverse(dy, dx)` and `forward(dx, dy)`. `inputs` and `outputs` are numbers or ranges
  /// of numbers.
  template <class Function, class Inputs, class Outputs>
  void external(Function function, const Inputs& inputs, Outputs&& outputs, Line line = Line::here()) {
    std::vector<const Real*> read;
    std::vector<Real*> written;
    detail::list_numbers(inputs, read);
    detail::list_numbers(outputs, written);
    detail::External<Options, Function>::run(journal_, std::move(function), read, written, line);
  }

  /// `tape.call(ebb::split(f))(arguments...)` calls f on the tape's numbers, as one external function.
  template <class Split>
  [[nodiscard]] auto call(Split split, Line line = Line::here()) {
    return [this, line,
            primal = detail::primal_of(std::move(split), detail::maths::Preference<1>{})](auto&&... arguments) {
      return detail::call_kernel(journal_, line, primal,
                                 detail::as_variable<Real>(std::forward<decltype(arguments)>(arguments))...);
    };
  }

  /// Returns the tape's counts and size. It reads the whole tape to find them.
  [[nodiscard]] TapeStatistics statistics() const {
    TapeStatistics total = journal_.statistics();
    total.bytes += sweeps_.bytes();
    return total;
  }

  /// Frees the memory that destroyed and reset tapes have left for reuse.
  static void release_memory() {
    detail::Spares<detail::Stream::Memory>::release();
    detail::Spares<detail::Pages<Adjoint>>::release();
  }

 private:
  Handle add_end(Real& variable, Id id) {
    sweeps_.ends.insert(id.index);
    journal_.indices.retain(id.index);
    detail::Inside::id(variable) = id;
    return variable;
  }

  [[nodiscard]] std::size_t index_of_end(Handle end, Line line) const {
    if (end.id_.index != 0 && !journal_.holds(end.id_))
      detail::raise("this number belongs to another tape, or to a part of this one that was reset", line);
    if (!sweeps_.ends.contains(end.id_.index))
      detail::raise(
          "this number was never recorded as an input or an output; call input or output on it, and keep the handle if "
          "the variable is overwritten",
          line);
    return end.id_.index;
  }

  void require(const Position& at, Line line) const {
    if (!journal_.holds(at))
      detail::raise("this position belongs to another tape, or to a part of this one that was reset", line);
  }

  [[nodiscard]] std::pair<Position, Position> ordered(const Position& a, const Position& b, Line line) const {
    require(a, line);
    require(b, line);
    return std::minmax(a, b);
  }

  Journal journal_;
  detail::Sweeps<Options> sweeps_{journal_};
  detail::Preaccumulation<Options> preaccumulation_;
  std::vector<Real*> results_;  ///< Is a member only so that `preaccumulate` allocates nothing.
};

/// The tape with the default options. It records the arithmetic of `Real`, which takes the place of `double`.
using Tape = BasicTape<TapeOptions>;
using Real = BasicReal<TapeOptions>;

}  // namespace ebb
