// Copies derivatives in and out for an argument whose adjoint cannot serve as its shadow. Identifiers call such an
// argument *paired*.
//
// For example, a map's copy has another tree shape, and a vector that the function regrows has another buffer. Such an
// argument gets a null shadow, so its derivatives are looked up by address in the arena. A Pairing copies them between
// the arena and the user's object, number by number.
#pragma once

#include <ebb/abi/arena.hpp>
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

/// Requires that the walk misses no number, except those behind a raw pointer.
struct EveryNumber : SameShape {
  Memo* buffer_sizes = nullptr;  ///< The sizes of the first object's buffers, if that object is a Zeros.

  using SameShape::SameShape;

  template <class T>
  std::size_t buffer_bytes(T* a, T* b, Disposal disposal) {
    return bytes_of_numbers(a, b, disposal, buffer_sizes);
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

template <class T>
void require_every_number(Subject subject, const T& object) {
  if (points_outside(object)) EveryNumber(subject).hidden();
}

template <class T, class Use>
void for_each_number(Subject subject, const T& a, const T& b, const Use& use, Memo* buffer_sizes = nullptr) {
  require_every_number(subject, b);
  EachNumber<Use> visitor(subject, use);
  visitor.buffer_sizes = buffer_sizes;
  walk_numbers(visitor, a, b);
}

/// Replaces each part of the second object that differs in shape from the first with zeros.
struct Conform : Visitor {
  static constexpr bool visits_numbers = false;
  Subject subject;
  bool keeps_seeds;
  bool has_replaced = false;

  Conform(Subject named, bool must_keep_seeds) : subject(named), keeps_seeds(must_keep_seeds) {}

  template <class T>
  void mismatch(T& model, T& adjoint) {
    if (keeps_seeds)
      for_each_number(subject, adjoint, adjoint, [&](auto seed, auto) {
        if (seed != 0) subject.fail("is resized by the function, so its seeds have no place; use ebb::split");
      });
    if constexpr (std::is_move_assignable_v<T> && std::is_destructible_v<T> && !is_eigen_view<T>) {
      Zeros<T> zeros(model);
      adjoint = std::move(zeros.get());
      separate(zeros.get(), adjoint, zeros.shop());
      has_replaced = true;
    } else {
      subject.fail("is reshaped by the function, but its adjoint cannot be assigned");
    }
  }
};

template <class T>
void conform(Subject subject, const T& model, const T& adjoint, bool keeps_seeds) {
  Conform visitor(subject, keeps_seeds);
  walk(visitor, model, adjoint);
  if (visitor.has_replaced && has_links(model)) connect(std::addressof(model), std::addressof(adjoint), 1);
}

/// Returns the derivative that the arena keeps for `address`. It calls `unseen::slot`, which an outer derivative knows;
/// a virtual call would make that derivative look everything up by address.
template <class T>
T& looked_up(Arena& arena, const T* address) {
  return *unseen::slot(arena, address, static_cast<T*>(nullptr));
}

/// A number of a snapshot, and the address that it stands for.
struct Listed {
  std::uintptr_t number;
  void* address;
};

struct AddressListing : EveryNumber {
  using EveryNumber::EveryNumber;
  std::vector<Listed> addresses;

  template <class T>
  void number(T& zero, T& primal) {
    addresses.push_back({address_of(&zero), &primal});
  }
};

/// Keeps the shape of an object and the addresses of its numbers, which stay valid as keys after the object dies.
template <class T>
class Snapshot {
 public:
  Snapshot(Subject subject, const T& object) : Snapshot(subject, object, AddressListing(subject)) {}

  template <class Listing>
  Snapshot(Subject subject, const T& object, Listing listing) : subject_(subject), shape_(object, &views_) {
    listing.buffer_sizes = &shape_.shop().buffer_sizes;
    walk_numbers(listing, shape_.get(), object);
    addresses_ = std::move(listing.addresses);
  }

  const T& shape() { return shape_.get(); }

  /// Calls `use(number of adjoint, address of the object's number)`.
  template <class Use>
  void for_each(const T& adjoint, const Use& use) {
    auto next = addresses_.begin();
    const auto visit = [&](auto& zero, auto& number) {
      // The adjoint lacks the numbers behind its null pointers.
      while (next != addresses_.end() && next->number != address_of(&zero)) ++next;
      if (next == addresses_.end()) SameShape(subject_).mismatch(zero, number);
      use(number, static_cast<decltype(&number)>(next++->address));
    };
    for_each_number(subject_, shape_.get(), adjoint, visit, &shape_.shop().buffer_sizes);
  }

  void lend_shape(const T& adjoint, bool keeps_seeds = false) { conform(subject_, shape_.get(), adjoint, keeps_seeds); }

 private:
  Subject subject_;
  ViewStorage views_;
  Zeros<T> shape_;
  std::vector<Listed> addresses_;
};

/// Copies one argument's adjoints in and out in reverse mode. The steps are declared in the order in which they happen.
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
      : subject_(subject), primal_(&primal), adjoint_(&adjoint), is_output_(is_output), entry_(subject, primal) {
    require_every_number(subject, adjoint);
  }

  void after_primal(bool keeps_seeds) override {
    if (!is_output_) return;
    exit_.emplace(subject_, *primal_);
    conform(subject_, *primal_, *adjoint_, keeps_seeds);
  }

  void before_propagate(Arena& arena) override {
    if (!exit_) return;
    // A look-up would pin the shadow, which could then not join those of its neighbours.
    exit_->for_each(*adjoint_, [&](auto& seed, auto* key) {
      if (seed != 0) looked_up(arena, key) += std::exchange(seed, 0);
    });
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

/// Lists the Pairing of each argument of one call that is copied in and out.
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
