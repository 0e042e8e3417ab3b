// Checks the arguments of a derivative call, and turns adjoints into shadows.
#pragma once

#include <array>
#include <ebb/adjoint.hpp>
#include <ebb/detail/pairing.hpp>

namespace ebb::detail {

/// What the plugin found out about a request.
struct Facts {
  ArgumentSet named;
  ArgumentSet written;
  ArgumentSet paired;
  const char* place;
};

/// The bytes of an argument and of its adjoint that are known to exist.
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
#pragma GCC unroll 8
  for (std::size_t i = 0; i < regions.size(); ++i) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < regions.size(); ++j) {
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

/// One argument with its adjoint or tangent, as the generated code takes them: by address.
template <class Parameter>
class Bound {
  using Object = std::remove_cv_t<ObjectOf<Parameter>>;
  static constexpr bool is_pointer = std::is_pointer_v<Parameter>;
  using Target = std::remove_cv_t<std::conditional_t<is_pointer, std::remove_pointer_t<Object>, Object>>;

  /// Whether the object can be walked. A class that others derive from may be larger than it says.
  static constexpr bool is_walkable = [] {
    if constexpr (is_pointer || !has<Size, Object>) {
      return false;
    } else {
      return !std::is_polymorphic_v<Object> || std::is_final_v<Object>;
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
    ShapeCheck check(subject_);
    if constexpr (!is_pointer && has<Size, Object>) {
      if (companion_) walk(check, *primal_, companion_object());
    } else if constexpr (is_pointer && has<Size, Target> && std::is_class_v<Target>) {
      // Only the first element is known to exist.
      if (companion_ && primal) walk(check, *primal, *static_cast<const Target*>(companion_));
    }
    if (paired_ && !is_walkable) {
      subject_.fail(
          "points to something that the function reshapes or that holds a node-based container, and its extent is not "
          "known; take it by reference to its own type, or pass nullptr for this adjoint");
    }
  }

  [[nodiscard]] const volatile void* primal() const { return primal_; }

  void* shadow() {
    if constexpr (is_pointer) return static_cast<void*>(&companion_);
    return paired_ ? nullptr : companion_;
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
    if constexpr (is_walkable && !std::is_arithmetic_v<Object>)
      if (paired_)
        pairings.add(std::make_unique<PairingOf<Object>>(subject_, *primal_, companion_object(), is_output()));
  }

  void load_tangent([[maybe_unused]] Arena& arena) {
    if constexpr (is_walkable)
      if (paired_)
        for_each_number(subject_, *primal_, companion_object(),
                        [&](auto& primal, auto& tangent) { looked_up(arena, &primal) = tangent; });
  }

  void store_tangent([[maybe_unused]] Arena& arena) {
    if constexpr (is_walkable) {
      if (!paired_ || !is_output()) return;
      Conform conform(subject_, false);
      walk(conform, *primal_, companion_object());
      for_each_number(subject_, *primal_, companion_object(),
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

  /// A by-value argument that cannot be copied is moved from, which makes it no output.
  [[nodiscard]] bool is_output() const {
    return written_ && (std::is_lvalue_reference_v<Parameter> ||
                        (!std::is_reference_v<Parameter> && std::is_copy_constructible_v<Object>));
  }

  [[nodiscard]] Object& companion_object() const { return *static_cast<Object*>(companion_); }

  Subject subject_;
  Object* primal_;
  void* companion_;
  bool written_;
  bool paired_;
};

}  // namespace ebb::detail
