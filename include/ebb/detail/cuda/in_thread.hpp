// Defines `gradient`, `jvp` and `split` for device code. They overload the host's requests, and need no runtime.
#pragma once

#include <ebb/detail/cuda/kernels.hpp>
#include <ebb/forward.hpp>

namespace ebb {
namespace detail::cuda {

template <class F, class Signature>
class InThread;

template <class F, class R, class... Parameters>
class InThread<F, R(Parameters...)> {
 public:
  using Entry = R(F*, Parameters...);

  __device__ InThread(F f, Entry* entry) : f_(std::move(f)), entry_(entry) {}

  // NOLINTNEXTLINE(performance-unnecessary-value-param): they are the function's own parameters
  __device__ R operator()(Parameters... arguments) const {
    return entry_(__builtin_addressof(f_), std::forward<Parameters>(arguments)...);
  }

  /// A lambda counts as device code too, so one that launches a derivative must compile there. This function never
  /// runs.
  std::conditional_t<std::is_void_v<R>, void, ebb::Context<void>> launch(const Launch& shape,
                                                                         Parameters... arguments) const;

 private:
  mutable F f_;
  Entry* entry_;
};

/// Room for a result, or for its shadow.
template <class T>
struct Room {
  static_assert(std::is_trivially_destructible_v<T>, "in device code, Ebb needs a result that has no destructor");

  __device__ T& get() { return *reinterpret_cast<T*>(bytes); }

  alignas(T) char bytes[sizeof(T)] = {};
};

template <>
struct Room<void> {};

/// Calls `use(offset, number)` for each of an object's floating-point members.
template <class T, class Use>
__device__ void for_each_member(const Use& use, std::size_t offset = 0);

template <class Use, bool Memberwise, class... T, std::size_t... Offset>
__device__ void for_each_field(Fields<Memberwise, Field<T, Offset>...>*, [[maybe_unused]] const Use& use,
                               [[maybe_unused]] std::size_t offset) {
  (for_each_member<T>(use, offset + Offset), ...);
}

template <class T, class Use, class Found = Unresolved>
EBB_DETAIL_MARK(reflect)
__device__ void for_each_reflected(const Use& use, std::size_t offset) {
  if constexpr (std::is_same_v<Found, Unresolved>) {
    unresolved<Found>();
  } else {
    for_each_field(static_cast<Found*>(nullptr), use, offset);
  }
}

template <class T, class Use>
__device__ void for_each_member([[maybe_unused]] const Use& use, [[maybe_unused]] std::size_t offset) {
  static_assert(!std::is_pointer_v<T> && !std::is_union_v<T>,
                "in device code, Ebb needs a result with no pointer or union");
  if constexpr (std::is_floating_point_v<T>) {
    use(offset, T{});
  } else if constexpr (std::is_array_v<T>) {
    using Element = std::remove_extent_t<T>;
    for (std::size_t i = 0; i < std::extent_v<T>; ++i) for_each_member<Element>(use, offset + (i * sizeof(Element)));
  } else if constexpr (std::is_class_v<T>) {
    for_each_reflected<T>(use, offset);
  }
}

/// Calls `combine(a, b)` for each number a in `to` and the corresponding number b in `from`.
template <class T, class Combine>
__device__ void zip_numbers(T& to, const T& from, const Combine& combine) {
  for_each_member<T>([&](std::size_t offset, auto number) {
    using Number = decltype(number);
    combine(*reinterpret_cast<Number*>(reinterpret_cast<char*>(&to) + offset),
            *reinterpret_cast<const Number*>(reinterpret_cast<const char*>(&from) + offset));
  });
}

template <class Site, Mode TheMode, class F, class R, class... Parameters>
using ThreadThunk = Thunk<DeviceSite<Site, RunsOn::thread>, TheMode, F, R, Parameters...>;

template <class F, class Signature>
struct GradientCall;

template <class F, class R, class... Parameters>
struct GradientCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::gradient;
  using Signature = ValueOf<R>(Parameters..., AdjointOf<Parameters>...);

  template <class Site>
  __device__ static ValueOf<R> entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    static_assert(std::is_floating_point_v<ValueOf<R>> || std::is_void_v<R>,
                  "ebb::gradient needs a function that returns a floating-point number or void; use ebb::split");
    Thread thread;
    return call<ValueOf<R>>(ThreadThunk<Site, mode, F, R, Parameters...>::template generated<Part::entry>(), f,
                            __builtin_addressof(arguments)..., &thread, nullptr, shadow_of<Parameters>(adjoints)...);
  }
};

template <class F, class Signature>
struct JvpCall;

template <class F, class R, class... Parameters>
struct JvpCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::forward;
  using Value = ValueOf<R>;
  using Returned = std::conditional_t<std::is_void_v<Value>, void, ValueAndTangent<Value>>;
  using Signature = Returned(Parameters..., TangentOf<Parameters>...);

  template <class Site>
  __device__ static Returned entry(F* f, Parameters... arguments, TangentOf<Parameters>... tangents) {
    void* derivative = ThreadThunk<Site, mode, F, R, Parameters...>::template generated<Part::entry>();
    Thread thread;
    if constexpr (std::is_void_v<Value>) {
      call<void>(derivative, f, __builtin_addressof(arguments)..., &thread, nullptr,
                 shadow_of<Parameters>(tangents)...);
    } else {
      Room<Value> value;
      Room<Value> shadow;
      call<void>(derivative, f, __builtin_addressof(arguments)..., &value, &thread, nullptr,
                 shadow_of<Parameters>(tangents)..., &shadow);
      Returned both{value.get(), value.get()};
      zip_numbers(both.tangent, shadow.get(), [](auto& to, auto from) { to = from; });
      return both;
    }
  }
};

/// The device's counterpart of ebb::Context. The tape lies within the object and points into it, so it cannot move.
template <class R>
class Context {
 public:
  /// `record(thread, the result's shadow)` runs the primal half, and returns its frame.
  template <class Record>
  __device__ Context(void* reverse, const Record& record) : propagate_(reverse) {
    thread_.tape = tape_;
    frame_ = record(&thread_, &shadow_);
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() = default;

  [[nodiscard]] __device__ std::size_t bytes() const { return thread_.used; }

  template <class Seed = R>
  __device__ void propagate(const std::enable_if_t<!std::is_void_v<Seed>, Seed>& seed) {
    zip_numbers(shadow_.get(), seed, [](auto& to, auto from) { to += from; });
    call<void>(propagate_, frame_, &thread_);
  }

  template <class Seed = R, class = std::enable_if_t<std::is_void_v<Seed>>>
  __device__ void propagate() {
    call<void>(propagate_, frame_, &thread_);
  }

 private:
  alignas(word) char tape_[EBB_DEVICE_CONTEXT_BYTES];
  Room<R> shadow_;
  Thread thread_;
  void* frame_;
  void* propagate_;
};

template <class T>
struct ValueAndContext {
  template <class Record>
  __device__ ValueAndContext(void* reverse, const Record& record)
      : value(), context(reverse, [&](Thread* thread, void* shadow) { return record(&value, thread, shadow); }) {}

  T value;
  Context<T> context;
};

template <class F, class Signature>
struct SplitCall;

template <class F, class R, class... Parameters>
struct SplitCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::split;
  using Returned = std::conditional_t<std::is_void_v<R>, Context<void>, ValueAndContext<ValueOf<R>>>;
  using Signature = Returned(Parameters..., AdjointOf<Parameters>...);

  template <class Site>
  __device__ static Returned entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    using Request = ThreadThunk<Site, mode, F, R, Parameters...>;
    void* primal = Request::template generated<Part::entry>();
    if constexpr (std::is_void_v<R>) {
      return {Request::template generated<Part::propagate>(), [&](Thread* thread, void*) {
                return call<void*>(primal, f, __builtin_addressof(arguments)..., thread, nullptr,
                                   shadow_of<Parameters>(adjoints)...);
              }};
    } else {
      return {Request::template generated<Part::propagate>(), [&](void* value, Thread* thread, void* shadow) {
                return call<void*>(primal, f, __builtin_addressof(arguments)..., value, thread, nullptr,
                                   shadow_of<Parameters>(adjoints)..., shadow);
              }};
    }
  }
};

template <template <class, class> class Call, class Chosen, class F>
using DerivativeOf = InThread<F, typename Call<F, SignatureOf<Chosen, F>>::Signature>;

template <template <class, class> class Call, class Chosen, class F>
struct SplitOf {
  __device__ explicit SplitOf(DerivativeOf<Call, Chosen, F> first_half) : primal(std::move(first_half)) {}

  DerivativeOf<Call, Chosen, F> primal;
};

template <class Site, Mode TheMode, class Kernel>
inline constexpr auto launcher_of = &KernelCall<Site, TheMode, Kernel>::launch;

template <template <class, class> class Call, class Chosen, class Site, class F>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved once the request is resolved
__device__ DerivativeOf<Call, Chosen, F> make_derivative([[maybe_unused]] F f) {
  if constexpr (std::is_same_v<Site, Unresolved>) {
    unresolved<Site>();
  } else if constexpr (Site::is_kernel) {
    // The host's compilation instantiates these kernels, so the device's compilation must too.
    [[maybe_unused]] constexpr auto launch =
        launcher_of<Site, Call<F, SignatureOf<Chosen, F>>::mode, SignatureOf<Chosen, F>>;
    stop("a request", "the derivative of a kernel is launched from the host");
  } else {
    return {std::move(f), &Call<F, SignatureOf<Chosen, F>>::template entry<Site>};
  }
}

}  // namespace detail::cuda

EBB_DETAIL_REQUEST(__device__, detail::cuda, gradient, DerivativeOf, GradientCall)
EBB_DETAIL_REQUEST(__device__, detail::cuda, jvp, DerivativeOf, JvpCall)
EBB_DETAIL_REQUEST(__device__, detail::cuda, split, SplitOf, SplitCall)

}  // namespace ebb
