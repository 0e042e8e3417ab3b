// Reverse mode by overloading: headers only, for any C++17 compiler. See docs/tape.md.
#pragma once

#include <ebb/detail/tape/kernel.hpp>
#include <ebb/detail/tape/preaccumulation.hpp>
#include <ebb/dual.hpp>

namespace ebb {

/// Derive from it, and hide what is to differ.
struct TapeOptions {
  using Value = double;  ///< Or float, long double, a Dual, or a BasicReal with other options.
  using Index = std::uint32_t;
  static constexpr int width = 1;                ///< How many directions an adjoint or a tangent has.
  static constexpr bool stores_primals = false;  ///< In place of partial derivatives. It allows `replay`.
  static constexpr bool reuses_indices = false;
};

struct TapeStatistics {
  std::size_t statements = 0;  ///< With inputs and outputs.
  std::size_t externals = 0;   ///< External functions, kernels, and the starts and ends of MPI calls.
  std::size_t indices = 0;
  std::size_t bytes = 0;  ///< Of all these, and of the adjoints.
};

/// Records the arithmetic of BasicReal<Options> on the thread that makes it, until a newer one is made there.
template <class Options>
class BasicTape {
  using Journal = detail::Journal<Options>;
  using Id = typename Journal::Id;
  using Line = detail::Line;

 public:
  using Real = BasicReal<Options>;
  using Value = typename Options::Value;
  using Adjoint = detail::AdjointIn<Options>;  ///< A Value, or a std::array of `width`.
  using Position = detail::TapePosition;

  /// Names an input or an output, whatever becomes of its variable.
  class Handle {
   public:
    Handle() = default;
    Handle(const Real& variable) : id_(detail::Inside::id(variable)) {}

   private:
    friend BasicTape;
    Id id_;
  };

  BasicTape() = default;

  /// Makes `x` independent of all that came before.
  Handle input(Real& x) { return add_end(x, journal_.close(journal_.cursor(), {}, journal_.indices.unused())); }

  /// Gives `y` an adjoint of its own, which its earlier copies do not share.
  Handle output(Real& y) {
    static_cast<void>(journal_.is_active(detail::Inside::id(y)));
    return add_end(y, Journal::Trailer::write_copy(journal_, y, journal_.indices.unused()));
  }

  /// The references hold until more is recorded.
  Adjoint& adjoint(Handle end, Line line = Line::here()) { return sweeps_.adjoints()[index_of_end(end, line)]; }
  Adjoint& tangent(Handle end, Line line = Line::here()) { return sweeps_.tangents()[index_of_end(end, line)]; }

  void clear_adjoints() { sweeps_.clear_adjoints(); }

  /// Consumes the outputs' adjoints, and adds to the inputs'. Two positions may come in either order.
  void reverse(Line line = Line::here()) { reverse(start(), position(), line); }
  void reverse(const Position& a, const Position& b, Line line = Line::here()) {
    const auto [from, to] = ordered(a, b, line);
    sweeps_.reverse(from, to, line);
  }

  /// Sets the outputs' tangents from the inputs'.
  void forward(Line line = Line::here()) { forward(start(), position(), line); }
  void forward(const Position& a, const Position& b, Line line = Line::here()) {
    const auto [from, to] = ordered(a, b, line);
    sweeps_.forward(from, to, line);
  }

  /// Computes all values again, from those given to `set_value`. Throws BranchChanged if that is not the same program.
  void replay(Line line = Line::here()) { replay(start(), position(), line); }
  void replay(const Position& a, const Position& b, Line line = Line::here()) {
    static_assert(Options::stores_primals, "replay needs a tape whose options have stores_primals");
    const auto [from, to] = ordered(a, b, line);
    sweeps_.replay(from, to);
  }

  void set_value(Handle input, const Value& value, Line line = Line::here()) {
    static_assert(Options::stores_primals, "set_value needs a tape whose options have stores_primals");
    sweeps_.replayed.set(index_of_end(input, line), value);
    sweeps_.is_outdated = true;
  }

  /// After a replay, variables still have their old values, and this has the new ones.
  [[nodiscard]] Value value(Handle end, Line line = Line::here()) const {
    static_assert(Options::stores_primals, "value needs a tape whose options have stores_primals");
    sweeps_.require_current(line);
    return sweeps_.replayed.values[index_of_end(end, line)];
  }

  void pause() { journal_.set_recording(false); }
  void resume() { journal_.set_recording(true); }
  [[nodiscard]] bool is_recording() const { return journal_.is_recording(); }

  [[nodiscard]] Position start() const { return journal_.start(); }
  [[nodiscard]] Position position() const { return journal_.position(); }

  /// Forgets everything, or all from a position on. Using a number from the forgotten part is an error.
  void reset() {
    sweeps_.restart();
    journal_.restart();
  }
  void reset(const Position& at, Line line = Line::here()) {
    require(at, line);
    sweeps_.drop_from(at, line);
    journal_.cut(at);
    journal_.indices.cut(at.count);
  }

  /// Replaces the statements since `from` with the Jacobian of `results`, which are numbers or ranges of them.
  /// It leaves them as they are if the tape stores primals, or if they include an external function.
  template <class... Results>
  void preaccumulate(detail::WithLine<Position> from, Results&&... results) {
    require(from.item, from.line);
    if constexpr (!Options::stores_primals) {
      if (journal_.has_entries_from(from.item)) return;
      std::vector<Real*> all;
      (detail::list_numbers(results, all), ...);
      preaccumulation_.run(journal_, sweeps_, from.item, all, from.line);
    }
  }

  /// Calls `function.primal(x, y)`, and keeps the function for its `reverse(dy, dx)` and `forward(dx, dy)`.
  /// `inputs` and `outputs` are numbers or ranges of them.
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

  /// It reads the whole tape.
  [[nodiscard]] TapeStatistics statistics() const {
    TapeStatistics total{0, 0, journal_.indices.count(), position().place + sweeps_.bytes()};
    const auto count_statement = [&](auto trailer, std::size_t, char*& cursor) {
      cursor -= trailer.bytes();
      ++total.statements;
    };
    journal_.walk_back(start(), position(), count_statement, [&](const detail::Entry<Options>& entry) {
      ++total.externals;
      total.bytes += entry.bytes();
    });
    return total;
  }

  /// Frees the memory that ended and reset tapes have left for later ones.
  static void release_memory() {
    detail::Spares<detail::Stream::Memory>::release();
    detail::Spares<detail::Pages<Adjoint>>::release();
  }

 private:
  Handle add_end(Real& variable, Id id) {
    sweeps_.ends.insert(id.index);
    if constexpr (Options::reuses_indices) journal_.indices.retain(id.index);
    if constexpr (Options::stores_primals) sweeps_.replayed.set(id.index, variable.value());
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
};

using Tape = BasicTape<TapeOptions>;
using Real = BasicReal<TapeOptions>;

}  // namespace ebb
