// Connects an argument with an adjoint that cannot serve as its shadow.
//
// A map's copy has another tree shape, and a vector that the function regrows has another buffer.
// Such an argument gets a null shadow, so its derivatives are looked up by address in the arena.
// A pairing carries them between the arena and the user's object, number by number.
#pragma once

#include <ebb/detail/arena.hpp>
#include <ebb/zeros_like.hpp>
#include <vector>

namespace ebb::detail {

/// Names an argument in an error.
struct Subject {
  const char* place;
  int argument;

  [[noreturn]] void fail(const char* problem) const { detail::fail(place, argument, problem); }
};

/// Requires the two objects to have one shape.
struct SameShape : Visitor {
  Subject subject;

  explicit SameShape(Subject named) : subject(named) {}

  template <class T>
  void mismatch(T&, T&) {
    subject.fail("and its adjoint have different sizes or keys; ebb::zeros_like makes an adjoint of the right shape");
  }
};

/// Requires that the walk misses no number.
struct EveryNumber : SameShape {
  using SameShape::SameShape;

  template <class T>
  void pointer(T*&, T*& b, std::optional<std::size_t> followed) {
    if (b && !followed && !std::is_integral_v<T>) hidden();
  }
  void hidden() {
    subject.fail(
        "is reshaped by the function, holds a node-based container or goes to a rule, and it also points to memory of "
        "unknown size or type; pass that memory as an argument of its own, or pass nullptr for this adjoint");
  }
};

/// Calls `use(a, b)` on each pair of numbers.
template <class Use>
struct EachNumber : EveryNumber {
  const Use& use;

  EachNumber(Subject named, const Use& action) : EveryNumber(named), use(action) {}

  template <class T>
  void number(T& a, T& b) {
    use(a, b);
  }
};

template <class T, class Use>
void for_each_number(Subject subject, const T& a, const T& b, const Use& use) {
  EachNumber<Use> visitor(subject, use);
  walk(visitor, a, b);
}

/// Replaces each part of the second object that differs in shape from the first with zeros.
struct Conform : Visitor {
  static constexpr bool visits_numbers = false;
  Subject subject;
  bool keeps_seeds;

  Conform(Subject named, bool must_keep_seeds) : subject(named), keeps_seeds(must_keep_seeds) {}

  template <class T>
  void mismatch(T& model, T& adjoint) {
    if (keeps_seeds)
      for_each_number(subject, adjoint, adjoint, [&](auto seed, auto) {
        if (seed != 0) subject.fail("is resized by the function, so its seeds have no place; use ebb::split");
      });
    if constexpr (std::is_move_assignable_v<T> && !is_eigen_view<T>) {
      adjoint = std::move(Zeros<T>(model).get());
    } else {
      subject.fail("is reshaped by the function, but its adjoint cannot be assigned");
    }
  }
};

/// An outer derivative knows this call. A virtual one would make it look everything up by address.
template <class T>
T& looked_up(Arena& arena, const T* address) {
  return *unseen::slot(arena, address, static_cast<T*>(nullptr));
}

struct AddressListing : EveryNumber {
  using EveryNumber::EveryNumber;
  std::vector<void*> addresses;

  template <class T>
  void number(T&, T& primal) {
    addresses.push_back(&primal);
  }
};

/// The shape of an object and the addresses of its numbers, which stay valid keys after it dies.
template <class T>
class Snapshot {
 public:
  Snapshot(Subject subject, const T& object) : Snapshot(subject, object, AddressListing(subject)) {}

  template <class Listing>
  Snapshot(Subject subject, const T& object, Listing listing) : subject_(subject), shape_(object, &views_) {
    walk(listing, shape_.get(), object);
    addresses_ = std::move(listing.addresses);
  }

  const T& shape() { return shape_.get(); }

  /// Calls `use(number of adjoint, address of the object's number)`.
  template <class Use>
  void for_each(const T& adjoint, const Use& use) {
    auto address = addresses_.begin();
    for_each_number(subject_, shape_.get(), adjoint,
                    [&](auto&, auto& number) { use(number, static_cast<decltype(&number)>(*address++)); });
  }

  void lend_shape(const T& adjoint, bool keeps_seeds = false) {
    Conform conform(subject_, keeps_seeds);
    walk(conform, shape_.get(), adjoint);
  }

 private:
  Subject subject_;
  ViewStorage views_;
  Zeros<T> shape_;
  std::vector<void*> addresses_;
};

/// The steps of one paired argument in reverse mode, in the order in which they happen.
class Pairing {
 public:
  virtual ~Pairing() = default;
  virtual void after_primal(bool keeps_seeds) = 0;
  virtual void before_propagate(Arena& arena) = 0;
  virtual void after_propagate(Arena& arena) = 0;

  std::unique_ptr<Pairing> next;
};

template <class T>
class PairingOf final : public Pairing {
 public:
  PairingOf(Subject subject, const T& primal, T& adjoint, bool is_output)
      : subject_(subject), primal_(&primal), adjoint_(&adjoint), is_output_(is_output), entry_(subject, primal) {}

  void after_primal(bool keeps_seeds) override {
    if (!is_output_) return;
    exit_.emplace(subject_, *primal_);
    Conform conform(subject_, keeps_seeds);
    walk(conform, *primal_, *adjoint_);
  }

  void before_propagate(Arena& arena) override {
    if (exit_)
      exit_->for_each(*adjoint_, [&](auto& seed, auto* key) { looked_up(arena, key) += std::exchange(seed, 0); });
  }

  void after_propagate(Arena& arena) override {
    if (is_output_) entry_.lend_shape(*adjoint_);
    entry_.for_each(*adjoint_, [&](auto& adjoint, auto* key) { adjoint += std::exchange(looked_up(arena, key), 0); });
  }

 private:
  Subject subject_;
  const T* primal_;
  T* adjoint_;
  bool is_output_;
  Snapshot<T> entry_;
  std::optional<Snapshot<T>> exit_;
};

/// All the paired arguments of one call.
class Pairings {
 public:
  void add(std::unique_ptr<Pairing> pairing) {
    pairing->next = std::move(first_);
    first_ = std::move(pairing);
  }

  template <class... Parameters, class... Arguments>
  void each(void (Pairing::*step)(Parameters...), Arguments&&... arguments) {
    for (Pairing* pairing = first_.get(); pairing; pairing = pairing->next.get()) (pairing->*step)(arguments...);
  }

 private:
  std::unique_ptr<Pairing> first_;
};

}  // namespace ebb::detail
