// Vector modes: several directions or seeds at once, in SIMD lanes, with the primal computed once.
#pragma once

#include <array>
#include <ebb/detail/requests/request.hpp>
#include <vector>

namespace ebb {

/// The `Count` tangents or adjoints of one number.
template <class T, std::size_t Count>
using Lanes = std::array<T, Count>;

/// The result of a `vector_jvp` call: the function's value and its derivative in each direction.
template <class T, std::size_t Count>
struct ValueAndLanes {
  T value;
  Lanes<T, Count> tangent;
};

namespace detail {

inline constexpr std::size_t most_lanes = 16;

/// `type` is `T` with Lanes in place of each number, or void if `T` holds anything but numbers.
template <class T, std::size_t Count>
struct Stretched : std::conditional<std::is_floating_point_v<T>, Lanes<T, Count>, void> {};

template <class T, std::size_t Count>
using StretchedOf = typename Stretched<std::remove_cv_t<T>, Count>::type;

template <class T, std::size_t Size, std::size_t Count>
struct Stretched<std::array<T, Size>, Count>
    : std::conditional<std::is_void_v<StretchedOf<T, Count>>, void, std::array<StretchedOf<T, Count>, Size>> {};

template <class T>
inline constexpr bool is_vector_of_numbers = false;
template <class T>
inline constexpr bool is_vector_of_numbers<std::vector<T>> = std::is_floating_point_v<T>;

/// Binds one argument to its tangents or adjoints (its `Companion`), in the form that the generated code takes.
template <class Parameter, std::size_t Count, Mode TheMode>
class LaneBound {
  using Object = std::remove_cv_t<ObjectOf<Parameter>>;
  static constexpr bool is_pointer = std::is_pointer_v<Parameter>;
  using Target = std::conditional_t<is_pointer, std::remove_pointer_t<Object>, std::remove_reference_t<Parameter>>;

  static auto* lanes_pointer() {
    if constexpr (is_vector_of_numbers<Object>) {
      return static_cast<std::vector<Lanes<typename Object::value_type, Count>>*>(nullptr);
    } else {
      return static_cast<StretchedOf<Target, Count>*>(nullptr);
    }
  }

  using Own = std::remove_pointer_t<decltype(lanes_pointer())>;
  static constexpr bool is_read_only =
      TheMode == Mode::forward && (std::is_const_v<Target> || !(is_pointer || std::is_reference_v<Parameter>));

 public:
  using Companion =
      std::conditional_t<std::is_void_v<Own>, std::nullptr_t, std::conditional_t<is_read_only, const Own*, Own*>>;

  LaneBound(const Facts& facts, std::size_t index, const Object& primal, [[maybe_unused]] Companion companion)
      : primal_(std::addressof(primal)) {
    if constexpr (!std::is_void_v<Own>) {
      if (!companion || !contains(facts.named | facts.written, index)) return;
      const Subject subject{facts.place, static_cast<int>(index)};
      if (contains(facts.paired, index)) subject.fail("is resized, which vector modes do not allow; size it first");
      lanes_ = const_cast<Own*>(companion);
      if constexpr (is_vector_of_numbers<Object>) {
        if (companion->size() != primal.size()) subject.fail("has another size than its lanes");
        // A std::vector is three pointers: to its first entry, past its last, and past its capacity. In the shadow,
        // each offset is multiplied by Count.
        pointers_[0] = lanes_->data();
        pointers_[Count] = lanes_->data() + primal.size();
        pointers_[2 * Count] = pointers_[Count];
      }
    }
  }

  [[nodiscard]] const volatile void* primal() const { return primal_; }

  void* shadow() {
    if constexpr (is_pointer) return static_cast<void*>(&lanes_);
    if constexpr (is_vector_of_numbers<Object>) return lanes_ ? static_cast<void*>(pointers_.data()) : nullptr;
    return lanes_;
  }

  [[nodiscard]] Region region() const {
    if constexpr (std::is_void_v<Own> || !(is_pointer || std::is_reference_v<Parameter>)) {
      return {};
    } else if constexpr (is_pointer) {
      return {*primal_, lanes_, sizeof(Target)};
    } else {
      return {primal_, lanes_, sizeof(Object)};
    }
  }

 private:
  const Object* primal_;
  Own* lanes_ = nullptr;
  std::array<void*, is_vector_of_numbers<Object> ? 3 * Count : 0> pointers_{};
};

template <std::size_t Count, Mode TheMode>
struct InLanes {
  static_assert(Count >= 2 && Count <= most_lanes && (Count & (Count - 1)) == 0, "Ebb takes 2, 4, 8 or 16 lanes");

  template <class Parameter>
  using Companion = typename LaneBound<Parameter, Count, TheMode>::Companion;

  template <class Site, class F, class... Parameters, std::size_t... Index>
  static void run(std::index_sequence<Index...>, F* f, ObjectOf<Parameters>&... arguments,
                  Companion<Parameters>... companions) {
    using Request = Thunk<Carrying<Site, Carried::lanes, Count>, TheMode, F, void, Parameters...>;
    Arena arena;
    Pairings none;
    [&](auto... bounds) {
      Request::template run<void>(arena, &none, f, bounds...);
    }(LaneBound<Parameters, Count, TheMode>(Request::facts(), Index, arguments, companions)...);
  }

  template <class F, class Signature>
  struct Call;

  template <class F, class... Parameters>
  struct Call<F, void(Parameters...)> {
    using Signature = void(Parameters..., Companion<Parameters>...);

    template <class Site>
    static void entry(F* f, Parameters... arguments, Companion<Parameters>... companions) {
      run<Site, F, Parameters...>(std::index_sequence_for<Parameters...>{}, f, arguments..., companions...);
    }
  };

  /// A function that returns a number is wrapped to write it to one more parameter, whose lanes receive the tangents or
  /// hold the seeds.
  template <class F, class R, class... Parameters>
  struct Call<F, R(Parameters...)> {
    using Value = ValueOf<R>;
    static_assert(std::is_floating_point_v<Value>,
                  "Ebb's vector modes need a function that returns a floating-point number or void");
    using Signature = std::conditional_t<TheMode == Mode::forward,
                                         ValueAndLanes<Value, Count>(Parameters..., Companion<Parameters>...),
                                         Value(Parameters..., Companion<Parameters>..., const Lanes<Value, Count>&)>;

    template <class Site>
    struct Writing {
      F* f;

      void operator()(Parameters... arguments, Value& result) const {
        result = call_written<Site>(*f, std::forward<Parameters>(arguments)...);
      }
    };

    template <class Site>
    static ValueAndLanes<Value, Count> with_result(F* f, ObjectOf<Parameters>&... arguments,
                                                   Companion<Parameters>... companions, Lanes<Value, Count> seeds) {
      Writing<Site> writing{f};
      ValueAndLanes<Value, Count> result{0, seeds};
      run<Around<Site, F, Site::named>, Writing<Site>, Parameters..., Value&>(
          std::index_sequence_for<Parameters..., Value>{}, &writing, arguments..., result.value, companions...,
          &result.tangent);
      return result;
    }

    template <class Site>
    static ValueAndLanes<Value, Count> entry(F* f, Parameters... arguments, Companion<Parameters>... tangents) {
      return with_result<Site>(f, arguments..., tangents..., {});
    }

    template <class Site>
    static Value entry(F* f, Parameters... arguments, Companion<Parameters>... adjoints,
                       const Lanes<Value, Count>& seeds) {
      return with_result<Site>(f, arguments..., adjoints..., seeds).value;
    }
  };
};

}  // namespace detail

/// `vector_jvp<count>(f, names)(arguments..., tangents...)` is `jvp` with Lanes in place of each tangent's numbers. The
/// count is 2, 4, 8 or 16, and f must return a floating-point number or void.
template <std::size_t Count, class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::DerivativeOf<detail::InLanes<Count, detail::Mode::forward>::template Call, void, F> vector_jvp(
    F f, detail::Names = {}) {
  return detail::make_derivative<detail::InLanes<Count, detail::Mode::forward>::template Call, void, Site>(
      std::move(f));
}

/// `vector_gradient<count>(f, names)(arguments..., adjoints..., seeds)` is `gradient` with Lanes in place of each
/// adjoint's numbers. The count is 2, 4, 8 or 16. A void function has no `seeds` argument: its seeds are the adjoints
/// of its outputs.
template <std::size_t Count, class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::DerivativeOf<detail::InLanes<Count, detail::Mode::gradient>::template Call, void, F> vector_gradient(
    F f, detail::Names = {}) {
  return detail::make_derivative<detail::InLanes<Count, detail::Mode::gradient>::template Call, void, Site>(
      std::move(f));
}

}  // namespace ebb
