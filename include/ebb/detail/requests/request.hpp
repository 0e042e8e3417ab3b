// The parts that all requests share: the names of arguments, and the object that holds a derivative. A *request* is a
// call such as `ebb::gradient(f)`, for which the plugin generates code.
#pragma once

#include <ebb/detail/requests/signature.hpp>
#include <ebb/detail/requests/thunk.hpp>

namespace ebb {

struct Launch;

namespace detail {

template <std::size_t... Index>
struct Positions {};

/// The arguments with respect to which a request differentiates. The plugin evaluates this at compile time.
struct Names {
  const char* text = nullptr;
  ArgumentSet positions = all_arguments;

  constexpr Names() = default;
  constexpr Names(const char* list) : text(list), positions(0) {}
  template <std::size_t... Index>
  constexpr Names(Positions<Index...>) : positions(((ArgumentSet{1} << Index) | ... | 0)) {
    static_assert(((Index < most_arguments) && ...), "ebb::wrt: the function has no argument at this position");
  }
};

/// Stands for the site of a request whose names may be those of a later definition. `List` is a hash of the names.
template <class Unnamed, unsigned long long List>
struct LaterSite {};

/// Restricts a request to function objects. Function pointers have their own overloads; see EBB_DETAIL_REQUEST.
template <class F>
using IfObject = std::enable_if_t<std::is_class_v<F>>;

/// A derivative: the callable, and the entry point that was generated for it.
template <class F, class Signature>
class Derivative;

template <class F, class R, class... Parameters>
class Derivative<F, R(Parameters...)> {
 public:
  using Entry = R(F*, Parameters...);

  Derivative(F f, Entry* entry) : f_(std::move(f)), entry_(entry) {}

  R operator()(Parameters... arguments) const {
    return entry_(std::addressof(f_), std::forward<Parameters>(arguments)...);
  }

 private:
  mutable F f_;
  Entry* entry_;
};

/// The derivative of a plain function, which converts to a plain function pointer too.
template <class F, class R, class... Parameters>
class Derivative<F*, R(Parameters...)> {
 public:
  using Entry = R(F**, Parameters...);
  using Pointer = R (*)(Parameters...);
  using Launcher = R(const Launch&, Parameters...);

  Derivative(F* f, Entry* entry, Pointer pointer) : f_(f), entry_(entry), pointer_(pointer) {}
  explicit Derivative(Launcher* launcher) : entry_(&not_callable), launcher_(launcher) {}

  // NOLINTNEXTLINE(performance-unnecessary-value-param): they are the function's own parameters
  R operator()(Parameters... arguments) const { return entry_(&f_, std::forward<Parameters>(arguments)...); }

  /// Launches the derivative of a kernel. The request must name a __global__ function.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): likewise
  R launch(const Launch& shape, Parameters... arguments) const {
    if (!launcher_) fail("launch needs the derivative of a __global__ function that the request names; call any other");
    return launcher_(shape, std::forward<Parameters>(arguments)...);
  }

  operator Pointer() const {
    if (launcher_) fail(is_kernel);
    if (!pointer_) fail("the derivative of a function pointer that is known only at run time is no plain function");
    return pointer_;
  }

  template <Entry* TheEntry>
  static R without_state(Parameters... arguments) {
    return TheEntry(nullptr, std::forward<Parameters>(arguments)...);
  }

 private:
  static constexpr const char* is_kernel = "the derivative of a kernel cannot be called; use its launch";

  // NOLINTNEXTLINE(performance-unnecessary-value-param): likewise
  static R not_callable(F**, Parameters...) { fail(is_kernel); }

  mutable F* f_ = nullptr;
  Entry* entry_;
  Pointer pointer_ = nullptr;
  Launcher* launcher_ = nullptr;
};

/// <ebb/cuda.hpp> specialises this template with a function `launch`.
template <class Site, Mode TheMode, class Kernel>
struct KernelCall {
  static_assert(sizeof(Site) == 0, "the derivative of a kernel needs <ebb/cuda.hpp>");
};

/// `Call<F, Signature>` has the derivative's `mode`, its `Signature` and its `entry<Site>`.
template <template <class, class> class Call, class Chosen, class F>
using DerivativeOf = Derivative<F, typename Call<F, SignatureOf<Chosen, F>>::Signature>;

template <template <class, class> class Call, class Chosen, class Site, class F>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved once the request is resolved
DerivativeOf<Call, Chosen, F> make_derivative([[maybe_unused]] F f) {
  using Made = DerivativeOf<Call, Chosen, F>;
  if constexpr (std::is_same_v<Site, Unresolved>) {
    unresolved<Site>();
  } else if constexpr (Site::is_kernel) {
    return Made(&KernelCall<Site, Call<F, SignatureOf<Chosen, F>>::mode, SignatureOf<Chosen, F>>::launch);
  } else {
    constexpr typename Made::Entry* entry = &Call<F, SignatureOf<Chosen, F>>::template entry<Site>;
    if constexpr (!std::is_pointer_v<F>) {
      return Made(std::move(f), entry);
    } else if constexpr (std::is_null_pointer_v<decltype(Site::target)>) {
      return Made(f, entry, nullptr);
    } else {
      return Made(f, entry, &Made::template without_state<entry>);
    }
  }
}

}  // namespace detail

/// Names arguments by position: `ebb::gradient(f, ebb::wrt<0, 2>)`. A member function's object is 0.
template <std::size_t... Index>
inline constexpr detail::Positions<Index...> wrt{};

}  // namespace ebb

// Defines the overloads of a request, which takes a function object, a function or a member function. The last two are
// overloads of their own so that `ebb::gradient<double(double)>(f)` can choose among the overloads of f. `target` is
// `__device__`, or empty for the host.
#define EBB_DETAIL_REQUEST(target, space, name, Returned, Call)                                                        \
  template <class Signature = void, class F, class = detail::IfObject<F>, class Site = detail::Unresolved>             \
  EBB_DETAIL_MARK(request)                                                                                             \
  target space::Returned<space::Call, Signature, F> name(F f, detail::Names = {}) {                                    \
    return space::Returned<space::Call, Signature, F>(                                                                 \
        space::make_derivative<space::Call, Signature, Site>(std::move(f)));                                           \
  }                                                                                                                    \
  template <class Signature, class Site = detail::Unresolved>                                                          \
  EBB_DETAIL_MARK(request)                                                                                             \
  target space::Returned<space::Call, void, Signature*> name(Signature* f, detail::Names = {}) {                       \
    return space::Returned<space::Call, void, Signature*>(space::make_derivative<space::Call, void, Site>(f));         \
  }                                                                                                                    \
  template <class Signature, class Class, class Site = detail::Unresolved>                                             \
  EBB_DETAIL_MARK(request)                                                                                             \
  target space::Returned<space::Call, void, Signature Class::*> name(Signature Class::* f, detail::Names = {}) {       \
    return space::Returned<space::Call, void, Signature Class::*>(space::make_derivative<space::Call, void, Site>(f)); \
  }
