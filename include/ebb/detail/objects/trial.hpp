// Prepares the arguments of the calls with which <ebb/check.hpp> compares a derivative with finite differences.
#pragma once

#include <ebb/adjoint.hpp>
#include <ebb/detail/objects/pairing.hpp>
#include <limits>

namespace ebb::detail {

struct Number {
  long double value;
  long double epsilon;  ///< The machine epsilon of the number's original type.
  std::size_t argument = 0;
  std::size_t entry = 0;
};
using Numbers = std::vector<Number>;

/// Returns an output's weight in the one sum by which outputs are compared. The first weight is 1, and all differ.
long double weight_of(std::size_t output);
long double weighted_sum(const Numbers& outputs);

template <class Use>
struct Enumeration : Visitor {
  const Use& use;
  Memo* buffer_sizes;
  std::size_t entry = 0;

  Enumeration(const Use& action, Memo* sizes) : use(action), buffer_sizes(sizes) {}

  template <class T>
  void number(T&, T& found) {
    use(found, entry++);
  }
  template <class T>
  std::size_t buffer_bytes(T* a, T* b, Disposal disposal) {
    return bytes_of_numbers(a, b, disposal, buffer_sizes);
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// Calls `use(number, its index)` on each number that a walk can reach. Copies of a hash table may differ in order, so
/// one object of the same shape, `order`, fixes the order for them all.
template <class T, class Use>
void enumerate_numbers(const T& order, const T& object, const Use& use, Memo* buffer_sizes = nullptr) {
  Enumeration<Use> visitor(use, buffer_sizes);
  walk_numbers(visitor, order, object);
}

template <class T>
void append_numbers(Numbers& numbers, const T& order, const T& object, std::size_t argument = 0,
                    Memo* buffer_sizes = nullptr) {
  const auto append = [&](auto number, std::size_t entry) {
    numbers.push_back({number, std::numeric_limits<decltype(number)>::epsilon(), argument, entry});
  };
  enumerate_numbers(order, object, append, buffer_sizes);
}

template <class T>
void set_weights(const T& order, T& object, std::size_t& seeded, Memo* buffer_sizes = nullptr) {
  enumerate_numbers(order, object, [&](auto& number, std::size_t) { number = weight_of(seeded++); }, buffer_sizes);
}

/// Restores the pointers and opaque members that zeros lack, from their model, so that the function can be called on
/// them.
struct Restoring : Visitor {
  static constexpr bool visits_numbers = false;
  std::vector<const void*> lent;  ///< The model's pointers, which the destructor of the zeros must not free.

  template <class T>
  std::size_t buffer_bytes(T* a, T* b, Disposal disposal) {
    return bytes_of_numbers(a, b, disposal, nullptr);
  }
  template <class T, class Own>
  bool pointer(T*& model, T*& zeros, Pointee<Own>&) {
    if (zeros) return zeros != model;
    if (model && Own::own != Disposal::none) lent.push_back(model);
    zeros = model;
    return false;
  }
  template <class T>
  void weak(T& model, T& zeros) {
    if (zeros.expired()) zeros = model;
  }
  template <class T>
  void opaque(T& model, T& zeros) {
    if constexpr (std::is_copy_assignable_v<T>) zeros = model;
  }
  template <class T>
  void mismatch(T&, T&) {}
};

struct TakingBack : Visitor {
  static constexpr bool visits_numbers = false;
  const std::vector<const void*>& lent;

  explicit TakingBack(const std::vector<const void*>& pointers) : lent(pointers) {}

  template <class T, class Own>
  bool pointer(T*&, T*& pointer, Pointee<Own>&) {
    if (std::binary_search(lent.begin(), lent.end(), static_cast<const void*>(pointer), std::less<>()))
      pointer = nullptr;
    return true;
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// A copy of the array that a pointer argument points to.
template <class T>
struct Elements : std::vector<T> {
  Elements(const T* first, std::size_t count) : std::vector<T>(first, first + count), original(first) {}
  template <class Range, class = decltype(std::size(std::declval<const Range&>()))>
  Elements(const Range& range) : Elements(std::data(range), std::size(range)) {}

  const T* original;  ///< The user's array, into which pointers between the elements still lead.
};

/// Describes one argument. `inputs` lists the numbers of all the named arguments.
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

/// A fresh copy of one argument with its tangent or adjoint, so that every call starts from the same state.
template <class Parameter, bool = has_known_numbers<TargetOf<Parameter>>()>
class Trial {
  static constexpr bool is_pointer = std::is_pointer_v<Parameter>;
  using Object = std::conditional_t<is_pointer, std::vector<TargetOf<Parameter>>, TargetOf<Parameter>>;

 public:
  using Given = std::conditional_t<is_pointer, const Elements<TargetOf<Parameter>>&, const Object&>;

  static void list(Position position, const Object& given) {
    if (position.is_named) append_numbers(*position.inputs, given, given, position.index);
  }

  Trial(Position position, Given given) : position_(position), given_(given), copies_(std::make_unique<Copies>(given)) {
    walk(copies_->restoring, given_, copies_->primal.get());
    if constexpr (is_pointer) {
      original_ = given.original;
      count_ = given.size();
    } else {
      original_ = std::addressof(given);
    }
    if (has_links(given_))
      for (Zeros<Object>* zeros : {&copies_->primal, &copies_->companion}) connect(original_, first_of(*zeros), count_);
    Numbers values;
    append_numbers(values, given_, given_);
    for (const Number& input : *position.inputs)
      if (input.argument == position.index) values[input.entry] = input;
    enumerate_numbers(given_, copies_->primal.get(),
                      [&](auto& number, std::size_t entry) { number = values[entry].value; });
  }

  void add_to(Linker& all) { all.add(original_, first_of(copies_->primal), count_); }

  /// Redirects pointers into other arguments to their copies. The function must see the perturbed values through such a
  /// pointer, whatever the adjoints say.
  void connect_to(Linker& all) {
    if (has_links(given_)) all.connect(original_, first_of(copies_->primal), count_, true);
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
      append_numbers(outputs, copies_->primal.get(), (tangents ? copies_->companion : copies_->primal).get(), 0,
                     buffer_sizes());
  }
  void seed_outputs(std::size_t& seeded) {
    if (is_output()) set_weights(copies_->primal.get(), copies_->companion.get(), seeded, buffer_sizes());
  }
  void append_adjoints(Numbers& gradient) {
    if (position_.is_named) append_numbers(gradient, given_, copies_->companion.get());
  }

 private:
  struct Copies {
    explicit Copies(const Object& model) : primal(model, &views), companion(model, &views) {}
    ~Copies() {
      std::sort(restoring.lent.begin(), restoring.lent.end(), std::less<>());
      TakingBack taking_back(restoring.lent);
      if (!restoring.lent.empty()) walk(taking_back, primal.get(), primal.get());
    }

    Restoring restoring;
    ViewStorage views;
    Zeros<Object> primal;
    Zeros<Object> companion;
  };

  static const TargetOf<Parameter>* first_of(Zeros<Object>& zeros) {
    if constexpr (is_pointer) {
      return zeros.get().data();
    } else {
      return std::addressof(zeros.get());
    }
  }

  Memo* buffer_sizes() { return &copies_->primal.shop().buffer_sizes; }

  /// An object that the function takes by value or moves from is not an output, but the memory behind a view is.
  [[nodiscard]] bool is_output() const {
    return position_.is_written && (is_pointer || std::is_lvalue_reference_v<Parameter> || !copies_->views.empty());
  }

  Position position_;
  const Object& given_;
  std::unique_ptr<Copies> copies_;
  const TargetOf<Parameter>* original_;
  std::size_t count_ = 1;
};

/// An argument with no numbers, or none that can be found, is passed on as it is.
template <class Parameter>
class Trial<Parameter, false> {
 public:
  using Given = Parameter;

  static void list(Position, const ObjectOf<Parameter>&) {}
  Trial(Position, ObjectOf<Parameter>& given) : given_(given) {}

  void add_to(Linker&) {}
  void connect_to(Linker&) {}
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
