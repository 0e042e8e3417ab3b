// One argument of one of the calls that compare a derivative with finite differences.
#pragma once

#include <ebb/adjoint.hpp>
#include <ebb/detail/pairing.hpp>
#include <limits>

namespace ebb::detail {

struct Number {
  long double value;
  long double epsilon;  ///< Of its own type.
  std::size_t argument = 0;
  std::size_t entry = 0;
};
using Numbers = std::vector<Number>;

/// The outputs are compared as one sum. The first has weight 1, and no two have the same.
long double weight_of(std::size_t output);
long double weighted_sum(const Numbers& outputs);

template <class Use>
struct Enumeration : Visitor {
  const Use& use;
  std::size_t entry = 0;
  template <class T>
  void number(T&, T& found) {
    use(found, entry++);
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// Calls `use(number, its index)` on each number that a walk can reach. Copies of a hash table may differ in order,
/// so `order` is one object of the same shape for them all.
template <class T, class Use>
void enumerate_numbers(const T& order, const T& object, const Use& use) {
  Enumeration<Use> visitor{{}, use};
  walk(visitor, order, object);
}

template <class T>
void append_numbers(Numbers& numbers, const T& order, const T& object, std::size_t argument = 0) {
  enumerate_numbers(order, object, [&](auto number, std::size_t entry) {
    numbers.push_back({number, std::numeric_limits<decltype(number)>::epsilon(), argument, entry});
  });
}

template <class T>
void set_weights(const T& order, T& object, std::size_t& seeded) {
  enumerate_numbers(order, object, [&](auto& number, std::size_t) { number = weight_of(seeded++); });
}

/// Gives zeros what their model has besides numbers, so that the function can be called with them.
struct Restoring : Visitor {
  static constexpr bool visits_numbers = false;
  template <class T>
  void pointer(T*& model, T*& zeros, std::optional<std::size_t>) {
    if (!zeros) zeros = model;
  }
  template <class T>
  void opaque(T& model, T& zeros) {
    if constexpr (std::is_copy_assignable_v<T>) zeros = model;
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// What a pointer points to, with its length.
template <class T>
struct Elements : std::vector<T> {
  Elements(const T* first, std::size_t count) : std::vector<T>(first, first + count) {}
  template <class Range, class = decltype(std::size(std::declval<const Range&>()))>
  Elements(const Range& range) : Elements(std::data(range), std::size(range)) {}
};

/// An argument's position, and the numbers of all the named ones.
struct Position {
  std::size_t index;
  bool is_named;
  bool is_written;
  Numbers* inputs;
};

template <class Parameter>
using TargetOf = std::remove_cv_t<
    std::conditional_t<std::is_pointer_v<Parameter>, std::remove_pointer_t<Parameter>, ObjectOf<Parameter>>>;

template <class T>
constexpr bool has_known_numbers() {
  if constexpr (has<Size, T>) {
    return shape_of<T>() != Shape::passive && shape_of<T>() != Shape::pointer &&
           (!std::is_polymorphic_v<T> || std::is_final_v<T>) && shape_of<T>() != Shape::erased;
  } else {
    return false;
  }
}

/// A fresh copy with its companion, so that every call starts from the same state.
template <class Parameter, bool = has_known_numbers<TargetOf<Parameter>>()>
class Trial {
  static constexpr bool is_pointer = std::is_pointer_v<Parameter>;
  using Object = std::conditional_t<is_pointer, std::vector<TargetOf<Parameter>>, TargetOf<Parameter>>;

 public:
  using Given = std::conditional_t<is_pointer, const Elements<TargetOf<Parameter>>&, const Object&>;

  static void list(Position position, const Object& given) {
    if (position.is_named) append_numbers(*position.inputs, given, given, position.index);
  }

  Trial(Position position, const Object& given)
      : position_(position), given_(given), copies_(std::make_unique<Copies>(given)) {
    Restoring restoring;
    walk(restoring, given, copies_->primal.get());
    Numbers values;
    append_numbers(values, given, given);
    for (const Number& input : *position.inputs)
      if (input.argument == position.index) values[input.entry] = input;
    enumerate_numbers(given_, copies_->primal.get(),
                      [&](auto& number, std::size_t entry) { number = values[entry].value; });
  }

  Parameter argument() {
    if constexpr (is_pointer) {
      return copies_->primal.get().data();
    } else {
      return static_cast<Parameter&&>(copies_->primal.get());
    }
  }

  template <class Pointer>
  Pointer companion() {
    if constexpr (is_pointer) {
      return copies_->companion.get().data();
    } else {
      return reinterpret_cast<Pointer>(std::addressof(copies_->companion.get()));
    }
  }

  void set_direction(const Number& input) {
    enumerate_numbers(given_, copies_->companion.get(), [&](auto& number, std::size_t entry) {
      number = input.argument == position_.index && input.entry == entry;
    });
  }

  void append_outputs(Numbers& outputs, bool tangents) {
    if (is_output())
      append_numbers(outputs, copies_->primal.get(), (tangents ? copies_->companion : copies_->primal).get());
  }
  void seed_outputs(std::size_t& seeded) {
    if (is_output()) set_weights(copies_->primal.get(), copies_->companion.get(), seeded);
  }
  void append_adjoints(Numbers& gradient) {
    if (position_.is_named) append_numbers(gradient, given_, copies_->companion.get());
  }

 private:
  struct Copies {
    explicit Copies(const Object& model) : primal(model, &views), companion(model, &views) {}
    ViewStorage views;
    Zeros<Object> primal;
    Zeros<Object> companion;
  };

  /// An object that the function gets by value or moves from is none, but what a view refers to is.
  [[nodiscard]] bool is_output() const {
    return position_.is_written && (is_pointer || std::is_lvalue_reference_v<Parameter> || !copies_->views.empty());
  }

  Position position_;
  const Object& given_;
  std::unique_ptr<Copies> copies_;
};

/// An argument with no numbers, or none that can be found, is passed on as it is.
template <class Parameter>
class Trial<Parameter, false> {
 public:
  using Given = Parameter;

  static void list(Position, const ObjectOf<Parameter>&) {}
  Trial(Position, ObjectOf<Parameter>& given) : given_(given) {}

  Parameter argument() { return given_; }
  template <class Pointer>
  Pointer companion() {
    return nullptr;
  }
  void set_direction(const Number&) {}
  void append_outputs(Numbers&, bool) {}
  void seed_outputs(std::size_t&) {}
  void append_adjoints(Numbers&) {}

 private:
  ObjectOf<Parameter>& given_;
};

}  // namespace ebb::detail
