// Records an external function, which supplies its own derivatives, as one entry on the tape.
#pragma once

#include <ebb/detail/tape/real.hpp>

namespace ebb {

/// Presents a pointer and a length as a range, for functions of the tape that take ranges of numbers.
template <class T>
class Span {
 public:
  Span(T* first, std::size_t size) : first_(first), size_(size) {}
  [[nodiscard]] T* begin() const { return first_; }
  [[nodiscard]] T* end() const { return first_ + size_; }

 private:
  T* first_;
  std::size_t size_;
};

namespace detail {

/// Appends the address of a number, or those of all the numbers in a range, which may be nested to any depth.
template <class Real, class Numbers>
void list_numbers(Numbers& numbers, std::vector<Real*>& addresses) {
  if constexpr (std::is_convertible_v<Numbers*, const Real*>) {
    addresses.push_back(&numbers);
  } else {
    for (auto&& element : numbers) detail::list_numbers(element, addresses);
  }
}

/// The numbers that an entry reads.
template <class Options>
class EntryInputs {
  using Value = typename Options::Value;

 public:
  void add(const Journal<Options>& journal, const BasicReal<Options>& x) {
    const bool is_active = journal.is_recording() && journal.is_active(Inside::id(x));
    indices.push_back(is_active ? index_of(x) : 0);
    if (Options::stores_primals) values_.push_back(x.unwatched());
    has_active |= is_active;
  }

  const std::vector<Value>& refreshed(const Replay<Value>& replay) {
    for (std::size_t i = 0; i < values_.size(); ++i) replay.refresh(indices[i], values_[i]);
    return values_;
  }

  [[nodiscard]] std::size_t bytes() const {
    return (indices.size() * sizeof(typename Options::Index)) + (values_.size() * sizeof(Value));
  }

  std::vector<typename Options::Index> indices;
  bool has_active = false;

 private:
  std::vector<Value> values_;
};

/// Makes `y` a result of the next entry.
template <class Options>
typename Options::Index add_result(Journal<Options>& journal, BasicReal<Options>& y) {
  Inside::id(y) = journal.add_result();
  return index_of(y);
}

template <class Function, class Value, class = void>
inline constexpr bool has_forward = false;
template <class Function, class Value>
inline constexpr bool has_forward<
    Function, Value,
    std::void_t<decltype(std::declval<Function&>().forward(std::declval<const Value*>(), std::declval<Value*>()))>> =
    true;

template <class Function, class = void>
inline constexpr bool has_bytes = false;
template <class Function>
inline constexpr bool has_bytes<Function, std::void_t<decltype(std::declval<const Function&>().bytes())>> = true;

template <class Options, class Function>
class External : public Entry<Options> {
  using Value = typename Options::Value;
  using Real = BasicReal<Options>;
  using Adjoint = AdjointIn<Options>;

 public:
  External(Function function, Line line) : function_(std::move(function)), line_(line) {}

  static void run(Journal<Options>& journal, Function function, const std::vector<const Real*>& inputs,
                  const std::vector<Real*>& outputs, Line line) {
    auto entry = std::make_unique<External>(std::move(function), line);
    std::vector<Value> x;
    for (const Real* input : inputs) {
      entry->inputs_.add(journal, *input);
      x.push_back(input->unwatched());
    }
    if (journal.replayed.has_moved) x = entry->inputs_.refreshed(journal.replayed);
    std::vector<Value> y(outputs.size());
    {
      const Pause pause(journal);
      entry->function_.primal(std::as_const(x).data(), y.data());
    }
    for (std::size_t i = 0; i < y.size(); ++i) *outputs[i] = y[i];
    if (!entry->inputs_.has_active) return;
    for (Real* output : outputs) entry->outputs_.push_back(add_result(journal, *output));
    journal.add(std::move(entry));
  }

  void reverse(Adjoint* adjoints) override {
    for (int lane = 0; lane < Options::width; ++lane) {
      std::vector<Value> dy(outputs_.size());
      for (std::size_t i = 0; i < dy.size(); ++i) dy[i] = std::exchange(maths::lane(adjoints[outputs_[i]], lane), {});
      std::vector<Value> dx(inputs_.indices.size());
      function_.reverse(std::as_const(dy).data(), dx.data());
      for (std::size_t i = 0; i < dx.size(); ++i) maths::lane(adjoints[inputs_.indices[i]], lane) += dx[i];
    }
  }

  void forward([[maybe_unused]] Adjoint* tangents) override {
    if constexpr (has_forward<Function, Value>) {
      for (int lane = 0; lane < Options::width; ++lane) {
        std::vector<Value> dx(inputs_.indices.size());
        for (std::size_t i = 0; i < dx.size(); ++i) dx[i] = maths::lane(tangents[inputs_.indices[i]], lane);
        std::vector<Value> dy(outputs_.size());
        function_.forward(std::as_const(dx).data(), dy.data());
        for (std::size_t i = 0; i < dy.size(); ++i) maths::lane(tangents[outputs_[i]], lane) = dy[i];
      }
    } else {
      raise("a forward sweep reached this external function; give it a member forward(dx, dy)", line_);
    }
  }

  void replay(Replay<Value>& replay) override {
    std::vector<Value> y(outputs_.size());
    function_.primal(inputs_.refreshed(replay).data(), y.data());
    for (std::size_t i = 0; i < y.size(); ++i) replay.set(outputs_[i], y[i]);
  }

  [[nodiscard]] std::size_t bytes() const override {
    const std::size_t own = sizeof *this + inputs_.bytes() + (outputs_.size() * sizeof(typename Options::Index));
    if constexpr (has_bytes<Function>) return own + function_.bytes();
    return own;
  }

 private:
  Function function_;
  Line line_;
  EntryInputs<Options> inputs_;
  std::vector<typename Options::Index> outputs_;
};

}  // namespace detail
}  // namespace ebb
