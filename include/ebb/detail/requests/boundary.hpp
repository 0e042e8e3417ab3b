// Checks the arguments of a derivative call, and turns adjoints into shadows.
#pragma once

#include <array>
#include <ebb/adjoint.hpp>
#include <ebb/detail/objects/keyed_pairing.hpp>

namespace ebb::detail {

/// What the plugin found out about a request. `Part`, in abi/plugin.hpp, explains the fields.
struct Facts {
  ArgumentSet named;
  ArgumentSet written;
  ArgumentSet paired;
  const char* place;
  ArgumentSet single = 0;
  ArgumentSet alone = 0;
};

/// The bytes of an argument and of its *companion* that are known to exist. An argument's companion is its tangent or
/// its adjoint.
struct Region {
  std::uintptr_t primal = 0;
  std::uintptr_t companion = 0;
  std::size_t bytes = 0;

  Region() = default;
  Region(const volatile void* of_primal, const volatile void* of_companion, std::size_t size)
      : primal(reinterpret_cast<std::uintptr_t>(of_primal)),
        companion(reinterpret_cast<std::uintptr_t>(of_companion)),
        bytes(size) {}
};

inline bool overlap(std::uintptr_t a, std::size_t a_bytes, std::uintptr_t b, std::size_t b_bytes) {
  return a && b && a_bytes && b_bytes && a < b + b_bytes && b < a + a_bytes;
}

template <class Regions>
[[gnu::always_inline]] inline void check_overlaps(const Facts& facts, Mode mode, const Regions& regions) {
  const std::size_t count = regions.size();
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < count; ++j) {
      const Region &a = regions[i], &b = regions[j];
      const Subject subject{facts.place, static_cast<int>(i)};
      const bool written = contains(facts.written, i) || contains(facts.written, j);
      if ((written || mode != Mode::forward) && overlap(a.companion, a.bytes, b.primal, b.bytes))
        subject.fail("has an adjoint or tangent that overlaps an argument; give it storage of its own");
      if (i == j || !written || !overlap(a.primal, a.bytes, b.primal, b.bytes)) continue;
      const bool alike =
          a.companion && b.companion ? a.companion - b.companion == a.primal - b.primal : a.companion == b.companion;
      if (!alike || !contains(facts.named | facts.written, i))
        subject.fail("overlaps another, and one is written; name both, and pass adjoints that overlap in the same way");
    }
  }
}

struct ShapeCheck : SameShape {
  static constexpr bool visits_numbers = false;
  using SameShape::SameShape;
};

template <class T>
void check_companion(Subject subject, const T& primal, const T& companion, bool is_shadow) {
  ShapeCheck check(subject);
  walk(check, primal, companion);
  if (is_shadow && !has_same_links(primal, companion))
    subject.fail(
        "holds a pointer into itself, but its adjoint's does not lead to the same place in the adjoint; initialise the "
        "adjoint with ebb::zeros_like and do not copy it, or set that pointer yourself");
}

/// Binds one argument to its adjoint or tangent, in the form that the generated code takes: by address.
template <class Parameter>
class Bound {
  using Object = std::remove_cv_t<ObjectOf<Parameter>>;
  static constexpr bool is_pointer = std::is_pointer_v<Parameter>;
  using Target = std::remove_cv_t<std::conditional_t<is_pointer, std::remove_pointer_t<Object>, Object>>;

  /// Whether the object can be walked. An object of a polymorphic class may be larger than its static type.
  static constexpr bool is_walkable = [] {
    if constexpr (!has<Size, Target> || (is_pointer && !std::is_class_v<Target>)) {
      return false;
    } else {
      return !may_be_derived<Target>;
    }
  }();

 public:
  template <class Companion>
  Bound(const Facts& facts, std::size_t index, const Object& primal, Companion* companion)
      : subject_{facts.place, static_cast<int>(index)},
        primal_(const_cast<Object*>(std::addressof(primal))),
        companion_(contains(facts.named | facts.written, index) ? erased(companion) : nullptr),
        written_(contains(facts.written, index)),
        paired_(companion_ && contains(facts.paired, index)) {
    if constexpr (!is_pointer && has<Size, Object>) {
      if constexpr (is_map_of_numbers<Object>)
        goes_by_key_ = paired_ && contains(facts.alone, index) && is_worth_keys(primal, companion_object());
      if (companion_ && !goes_by_key_) check_companion(subject_, *primal_, companion_object(), !paired_);
    } else if constexpr (is_pointer && has<Size, Target> && std::is_class_v<Target>) {
      // Only the first element is known to exist.
      if (companion_ && primal)
        check_companion<Target>(subject_, *primal, *static_cast<const Target*>(companion_), !paired_);
    }
    if (paired_ && (!is_walkable || (is_pointer && !(primal_object() && contains(facts.single, index))))) {
      subject_.fail(
          "points to an array or a base class that the function reshapes or that holds a node-based container, and its "
          "extent is not known; take it by reference to its own type, or pass nullptr for this adjoint");
    }
  }

  [[nodiscard]] const volatile void* primal() const { return primal_; }

  void* shadow() {
    shadow_ = paired_ ? nullptr : companion_;
    return is_pointer ? static_cast<void*>(&shadow_) : shadow_;
  }

  [[nodiscard]] Region region() const {
    if constexpr (!has<Size, Target> || std::is_integral_v<Target> || std::is_enum_v<Target>) {
      return {};
    } else if constexpr (is_pointer) {
      return {*primal_, companion_, sizeof(Target)};
    } else if constexpr (has<DataAndSize, Object>) {
      if constexpr (std::is_floating_point_v<std::remove_pointer_t<decltype(primal_->data())>>)
        return {primal_->data(), companion_ ? companion_object().data() : nullptr,
                static_cast<std::size_t>(primal_->size()) * sizeof *primal_->data()};
      return {};
    } else if constexpr (std::is_reference_v<Parameter>) {
      return {primal_, companion_, sizeof(Object)};
    } else {
      return {};
    }
  }

  void pair_adjoint([[maybe_unused]] Pairings& pairings) {
    if constexpr (is_walkable && !std::is_arithmetic_v<Object>) {
      if (!paired_) return;
      if constexpr (is_map_of_numbers<Object>)
        if (goes_by_key_)
          return pairings.add(std::make_unique<KeyedPairing<Object>>(subject_, *primal_, companion_object()));
      if constexpr (std::is_destructible_v<Target>) {
        pairings.add(std::make_unique<PairingOf<Target>>(subject_, *primal_object(), companion_object(), is_output()));
      } else {
        fail(
            "the function reshapes an argument whose class has no public destructor, so Ebb cannot keep its shape; "
            "pass a null adjoint for it");
      }
    }
  }

  void load_tangent([[maybe_unused]] Arena& arena) {
    if constexpr (is_walkable)
      if (paired_)
        for_each_number(subject_, *primal_object(), companion_object(),
                        [&](auto& primal, auto& tangent) { looked_up(arena, &primal) = tangent; });
  }

  void store_tangent([[maybe_unused]] Arena& arena) {
    if constexpr (is_walkable) {
      if (!paired_ || !is_output()) return;
      conform(subject_, *primal_object(), companion_object(), false);
      for_each_number(subject_, *primal_object(), companion_object(),
                      [&](auto& primal, auto& tangent) { tangent = looked_up(arena, &primal); });
    }
  }

 private:
  template <class Companion>
  static void* erased(Companion* companion) {
    if constexpr (std::is_function_v<Companion>) {
      return nullptr;
    } else {
      return const_cast<void*>(static_cast<const volatile void*>(companion));
    }
  }

  /// A by-value argument that cannot be copied is moved from, so it is not an output.
  [[nodiscard]] bool is_output() const {
    return written_ && (is_pointer || std::is_lvalue_reference_v<Parameter> ||
                        (!std::is_reference_v<Parameter> && std::is_copy_constructible_v<Object>));
  }

  /// Returns the address of the argument, or of the first object that it points to.
  [[nodiscard]] auto* primal_object() const {
    if constexpr (is_pointer) {
      return *primal_;
    } else {
      return primal_;
    }
  }

  [[nodiscard]] auto& companion_object() const { return *static_cast<Target*>(companion_); }

  Subject subject_;
  Object* primal_;
  void* companion_;
  void* shadow_ = nullptr;
  bool written_;
  bool paired_;
  bool goes_by_key_ = false;
};

}  // namespace ebb::detail
