// A routine is an operation on whole arrays whose first derivatives are written by hand, so that they can call a tuned
// library. Unlike a rule, it tells the plugin exactly which memory it reads and writes, so it hinders neither
// checkpoints nor the reversal of sums.
//
// A routine is a struct of sizes and options with these members. Each takes one argument for each array.
//
//   plain(pointers...)          Computes the values.
//   general(pointers...)        Computes them in differentiable loops. The plugin inlines it wherever the other
//                               members do not serve: for higher orders, lanes, patterns, threads and text.
//   forward(operands...)        Computes the values and their tangents.
//   primal(tape, operands...)   Computes the values, and returns a closure that takes the arrays' adjoints. Nothing
//                               destroys the closure, so what it keeps must come from the tape.
//
// An array that is read may lack a derivative. An array of numbers that is written always has one.
#pragma once

#include <array>
#include <cstddef>
#include <ebb/abi/arena.hpp>
#include <new>
#include <tuple>
#include <type_traits>
#include <vector>

namespace ebb::detail {

/// The entries of one array that a routine may touch. If `Entry` is const, the routine only reads them.
template <class Entry>
struct Entries {
  Entry* data;
  std::ptrdiff_t size;
};

template <class Entry>
struct Operand {
  Entry* data;
  std::remove_const_t<Entry>* derivative;
  bool survives;  ///< Set if the entries stay as the routine leaves them until its reverse sweep.
};

/// Presents the derivatives of one array contiguously. Those that the arena looks up by address pass through a buffer.
template <class Entry>
class Derivatives {
  using T = std::remove_const_t<Entry>;
  static constexpr bool is_written = !std::is_const_v<Entry>;

 public:
  Derivatives(Arena& arena, Entry* data, std::size_t bytes, void* shadow, bool may_be_looked_up)
      : arena_(arena),
        data_(data),
        shadow_(static_cast<T*>(shadow)),
        buffer_(!shadow && may_be_looked_up ? bytes / sizeof(T) : 0) {}

  T* get() { return buffer_.empty() ? shadow_ : buffer_.data(); }

  void load_tangents() {
    each([](T& own, T& slot) { own = slot; });
  }
  void store_tangents() {
    if (is_written) each([](T& own, T& slot) { slot = own; });
  }
  void take_adjoints() {
    if (is_written) each([](T& own, T& slot) { std::swap(own, slot); });
  }
  void add_adjoints() {
    each([](T& own, T& slot) { slot += own; });
  }

 private:
  template <class Use>
  void each(const Use& use) {
    for (std::size_t i = 0; i < buffer_.size(); ++i)
      use(buffer_[i], *static_cast<T*>(arena_.look_up(data_ + i, plane_of<T>)));
  }

  Arena& arena_;
  Entry* data_;
  T* shadow_;
  std::vector<T> buffer_;
};

/// Describes a routine to the plugin, which reads it as src/ir/routines.hpp says.
template <class General, class Forward, class Primal>
struct RoutineTable {
  General general;
  Forward forward;
  Primal primal;
  void (*propagate)(void*, Arena&);
  std::uint64_t codes;  ///< Four bits for each array: its Plane, which is `pointer` for integers, plus 8 if written.
};

template <class>
using BytesOf = std::size_t;
template <class>
using ShadowOf = void*;

template <class Routine, class Indices, class... Entry>
struct RoutineAdaptor;

/// Connects generated code to a routine. The parameters `looked_up` and `survivors` have one bit for each array.
template <class Routine, std::size_t... Position, class... Entry>
struct RoutineAdaptor<Routine, std::index_sequence<Position...>, Entry...> {
  static constexpr bool has_bit(unsigned set, std::size_t position) { return ((set >> position) & 1U) != 0; }

  /// The copy shows the optimiser that no store changes the sizes.
  static void general(const Routine& routine, Entry*... data) { Routine(routine).general(data...); }

  static void forward(const Routine& routine, Arena& arena, Entry*... data, BytesOf<Entry>... bytes,
                      ShadowOf<Entry>... shadows, unsigned looked_up) {
    std::tuple tangents{Derivatives<Entry>(arena, data, bytes, shadows, has_bit(looked_up, Position))...};
    (std::get<Position>(tangents).load_tangents(), ...);
    routine.forward(Operand<Entry>{data, std::get<Position>(tangents).get(), false}...);
    (std::get<Position>(tangents).store_tangents(), ...);
  }

  struct Frame {
    decltype(std::declval<const Routine&>().primal(std::declval<Arena&>(), Operand<Entry>()...)) closure;
    std::tuple<Entry*...> data;
    std::array<std::size_t, sizeof...(Entry)> bytes;
    std::array<void*, sizeof...(Entry)> shadows;
    unsigned looked_up;
  };

  /// Runs the primal half. An array whose adjoints are looked up has no derivative yet, so its operand gets the array's
  /// own address as a sign that it will have one.
  static void* primal(const Routine& routine, Arena& arena, Entry*... data, BytesOf<Entry>... bytes,
                      ShadowOf<Entry>... shadows, unsigned looked_up, unsigned survivors) {
    static_assert(std::is_trivially_destructible_v<Frame>);
    const auto closure = routine.primal(arena, Operand<Entry>{data,
                                                              !shadows && has_bit(looked_up, Position)
                                                                  ? const_cast<std::remove_const_t<Entry>*>(data)
                                                                  : static_cast<std::remove_const_t<Entry>*>(shadows),
                                                              has_bit(survivors, Position)}...);
    return ::new (arena.allocate_tape(sizeof(Frame))) Frame{closure, {data...}, {bytes...}, {shadows...}, looked_up};
  }

  static void propagate(void* kept, Arena& arena) {
    const Frame& frame = *static_cast<const Frame*>(kept);
    std::tuple adjoints{Derivatives<Entry>(arena, std::get<Position>(frame.data), frame.bytes[Position],
                                           frame.shadows[Position], has_bit(frame.looked_up, Position))...};
    (std::get<Position>(adjoints).take_adjoints(), ...);
    frame.closure(std::get<Position>(adjoints).get()...);
    (std::get<Position>(adjoints).add_adjoints(), ...);
  }

  static constexpr RoutineTable<decltype(&general), decltype(&forward), decltype(&primal)> table{
      &general, &forward, &primal, &propagate,
      (((static_cast<std::uint64_t>(plane_of<std::remove_const_t<Entry>>) | (std::is_const_v<Entry> ? 0U : 8U))
        << (4 * Position)) |
       ...)};
};

/// The plugin recognises a call of a routine by this function's name.
template <class Routine, class... Entry>
void enter_routine(const Routine& routine, const void* /*table*/, Entry*... data, BytesOf<Entry>... /*bytes*/) {
  routine.plain(data...);
}

template <class Routine, class... Entry>
void run_routine(const Routine& routine, Entries<Entry>... arrays) {
  enter_routine<Routine, Entry...>(routine,
                                   &RoutineAdaptor<Routine, std::index_sequence_for<Entry...>, Entry...>::table,
                                   arrays.data..., static_cast<std::size_t>(arrays.size) * sizeof(Entry)...);
}

}  // namespace ebb::detail
