// Defines the object that Clad's requests return. A function object is treated as its call operator, with the object
// saved.
#pragma once

#include <cstdio>
#include <ebb/detail/clad/calls.hpp>
#include <ebb/detail/clad/slots.hpp>

#if defined(__CUDA__) && !defined(__NVCC__)
#include <ebb/cuda.hpp>
#endif

namespace ebb::detail {

/// The class of a function object that is passed as F, by reference or by pointer.
template <class F>
using FunctorOf = std::remove_cv_t<std::remove_pointer_t<std::remove_reference_t<F>>>;

template <class F>
auto function_pointer_of([[maybe_unused]] F& f) {
  if constexpr (std::is_class_v<FunctorOf<F>>) {
    static_assert(has<CallOperator, FunctorOf<F>>,
                  "this function object needs exactly one call operator, which is no template; otherwise pass a "
                  "pointer to the member that you mean");
    return &FunctorOf<F>::operator();
  } else {
    return f;
  }
}

struct NoObject {};

template <class... T>
using FirstOf = std::tuple_element_t<0, std::tuple<T..., NoObject>>;

/// Calls a derivative with an argument list in Clad's style.
template <CladKind Kind, class F, class Signature = SignatureOf<void, F>>
struct CladCaller;

template <CladKind Kind, class F, class R, class... Parameters>
struct CladCaller<Kind, F, R(Parameters...)> {
  using Call = CladCallFor<Kind, 1, F, R(Parameters...)>;
  using Indices = std::index_sequence_for<Parameters...>;
  static constexpr bool has_object = std::is_member_function_pointer_v<F>;
  using Object = std::conditional_t<has_object, FirstOf<Parameters...>, NoObject&>;

  /// Calls `run` with the arguments and a full list of slots.
  template <class Run, class... Given>
  static auto call(const Run& run, [[maybe_unused]] ArgumentSet named, Parameters... arguments, Given&&... given) {
    if constexpr (Kind == CladKind::forward) {
      static_assert(sizeof...(Given) == 0, "a forward derivative takes only the function's own arguments");
      return run(std::forward<Parameters>(arguments)...);
    } else if constexpr (Kind == CladKind::hessian || Kind == CladKind::diagonal) {
      static_assert(sizeof...(Given) == 1, "a Hessian takes the function's arguments, then one array for its entries");
      run(std::forward<Parameters>(arguments)..., given...);
    } else if constexpr (Kind == CladKind::error) {
      static_assert(sizeof...(Given) > 0, "an error estimate takes the arguments, the adjoints, and then the total");
      estimate(std::make_index_sequence<sizeof...(Given) - 1>{}, run, named, std::forward<Parameters>(arguments)...,
               std::forward_as_tuple(std::forward<Given>(given)...));
    } else if constexpr (Kind == CladKind::gradient && sizeof...(Given) == sizeof...(Parameters)) {
      run(std::forward<Parameters>(arguments)..., checked_adjoint<AdjointOf<Parameters>>(given)...);
    } else {
      std::apply([&](auto... slot) { run(std::forward<Parameters>(arguments)..., slot...); }, slots(named, given...));
    }
  }

  template <class>
  using VoidPointer = void*;
  using Untyped = void(Parameters..., VoidPointer<Parameters>...);

  template <class Site>
  static void untyped(Parameters... arguments, VoidPointer<Parameters>... adjoints) {
    const std::array<void*, sizeof...(Parameters)> given{adjoints...};
    with_types<Site>(Indices{}, given.data(), std::forward<Parameters>(arguments)...);
  }

 private:
  template <class Site, std::size_t... Index>
  static void with_types(std::index_sequence<Index...>, [[maybe_unused]] void* const* given,
                         Parameters&&... arguments) {
    CladCall<Kind>::template Of<F, R(Parameters...)>::template entry<Site>(
        nullptr, std::forward<Parameters>(arguments)...,
        reinterpret_cast<AdjointOf<Parameters>>(contains(Site::named, Index)
                                                    ? given[count_in(Site::named & ((ArgumentSet{1} << Index) - 1))]
                                                    : nullptr)...);
  }

  /// Adds the rounding error to the last argument.
  template <std::size_t... Index, class Run, class Given>
  static void estimate(std::index_sequence<Index...>, const Run& run, ArgumentSet named, Parameters&&... arguments,
                       const Given& given) {
    const auto add_up = [&](auto&&... all) {
      std::get<sizeof...(Index)>(given) += run(std::forward<decltype(all)>(all)...);
    };
    CladCaller<CladKind::gradient, F>::call(add_up, named, std::forward<Parameters>(arguments)...,
                                            std::get<Index>(given)...);
  }

  template <class Slot, class Given>
  static Slot checked_adjoint(Given& given) {
    using Wanted = std::remove_pointer_t<Slot>;
    using Found = std::remove_volatile_t<std::remove_pointer_t<Given>>;
    if constexpr (std::is_pointer_v<Given> && std::is_class_v<Wanted> && std::is_class_v<Found> &&
                  !std::is_convertible_v<Found*, Slot>) {
      with_fields<Wanted>([](auto wanted) {
        with_fields<Found>([](auto found) {
          static_assert(std::is_same_v<decltype(wanted), decltype(found)> && !std::is_const_v<Found>,
                        "execute was given an adjoint of the wrong type; it must have the fields of its argument");
        });
      });
      return reinterpret_cast<Slot>(const_cast<Found*>(given));
    } else {
      static_assert(std::is_convertible_v<Given&, volatile Wanted*> || std::is_same_v<Found, void> ||
                        std::is_integral_v<Wanted> || std::is_enum_v<Wanted>,
                    "execute was given an adjoint of the wrong type; it must point to the type of its argument");
      return to_slot<Slot>(given);
    }
  }

  template <class... Given>
  static auto slots([[maybe_unused]] ArgumentSet named, Given&... given) {
    constexpr ArgumentSet all = (ArgumentSet{1} << sizeof...(Parameters)) - 1;
    constexpr ArgumentSet without_object = has_object ? all - 1 : all;
    if constexpr (Kind == CladKind::jacobian) {
      return fill_slots<typename Call::template Slot<Parameters>...>(Indices{}, Call::with_rows(Indices{}), all,
                                                                     given...);
    } else if constexpr (Kind == CladKind::vector) {
      return fill_slots<typename Call::template Slot<Parameters>...>(Indices{}, without_object, named, given...);
    } else {
      // The object's adjoint may be left out. A lambda has none, and so its object is not named.
      const bool starts_with_object =
          std::is_convertible_v<FirstOf<Given&...>, AdjointOf<Object>> && contains(named, 0);
      return fill_slots<AdjointOf<Parameters>...>(Indices{}, starts_with_object ? all : without_object, named,
                                                  given...);
    }
  }
};

/// A derivative with Clad's interface. `Owned` is the class of a temporary function object, which is stored here
/// because it would not outlive the request.
template <CladKind Kind, class F, class Owned>
class CladFunction {
  using Caller = CladCaller<Kind, F>;
  using Object = ObjectOf<typename Caller::Object>;
  using Made = Derivative<F, typename Caller::Call::Signature>;

 public:
  template <int Order, class Site, class Written>
  static CladFunction make(Written&& f, [[maybe_unused]] const char* summary) {
    if constexpr (std::is_same_v<Site, Unresolved>) {
      unresolved<Site>(f);
    } else {
      CladFunction made(make_derivative<CladCall<Kind, Order>::template Of, void, Site>(function_pointer_of(f)),
                        Site::named, summary);
      if constexpr (Kind == CladKind::gradient && !Caller::has_object && !Site::is_kernel)
        made.untyped_ = &Caller::template untyped<Site>;
      if constexpr (!std::is_same_v<Owned, NoObject>) {
        made.owned_.emplace(std::forward<Written>(f));
      } else if constexpr (Caller::has_object && std::is_class_v<FunctorOf<Written>>) {
        made.setObject(f);
      }
      return made;
    }
  }

  /// Calls the derivative. For a member function or a function object, the object may be passed first.
  template <class... Arguments>
  auto execute(Arguments&&... arguments) const {
    if constexpr (!Caller::has_object) {
      return Caller::call(derivative_, named_, std::forward<Arguments>(arguments)...);
    } else if constexpr (std::is_base_of_v<Object, std::remove_reference_t<FirstOf<Arguments...>>>) {
      return execute_on(std::forward<Arguments>(arguments)...);
    } else {
      return execute_on(saved_object(), std::forward<Arguments>(arguments)...);
    }
  }

  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return execute(std::forward<Arguments>(arguments)...);
  }

#if defined(__CUDA__) && !defined(__NVCC__)
  /// Launches the derivative of a kernel. The shared bytes and the stream may precede the arguments, both or neither.
  template <class... Arguments>
  void execute_kernel(dim3 grid, dim3 block, Arguments&&... arguments) const {
    if constexpr (std::is_same_v<std::decay_t<std::tuple_element_t<1, std::tuple<Arguments..., int, int>>>,
                                 cudaStream_t>) {
      launch(grid, block, std::forward<Arguments>(arguments)...);
    } else {
      launch(grid, block, 0, nullptr, std::forward<Arguments>(arguments)...);
    }
  }
#endif

  // NOLINTBEGIN(readability-identifier-naming): these are Clad's names
  void setObject(volatile Object* object) {
    owned_.reset();
    object_ = const_cast<Object*>(object);
  }
  void setObject(volatile Object& object) { setObject(std::addressof(object)); }
  void clearObject() { setObject(nullptr); }

  /// Returns the derivative as a plain function. A gradient takes the named arguments' adjoints first, as `void*`.
  [[nodiscard]] auto getFunctionPtr() const {
    static_assert(
        !Caller::has_object && Kind != CladKind::vector && Kind != CladKind::jacobian && Kind != CladKind::error,
        "Ebb has getFunctionPtr only for differentiate, gradient and hessian of a free function; call execute from a "
        "function of your own");
    const typename Made::Pointer pointer = derivative_;
    if constexpr (Kind == CladKind::gradient) {
      return untyped_;
    } else {
      return pointer;
    }
  }

  /// Returns a description of the request, with the symbol of the generated derivative.
  [[nodiscard]] const char* getCode() const { return summary_; }
  // NOLINTEND(readability-identifier-naming)

  void dump() const { std::puts(summary_); }

 private:
  CladFunction(Made derivative, ArgumentSet named, const char* summary)
      : derivative_(std::move(derivative)), named_(named), summary_(summary) {}

  [[nodiscard]] Object& saved_object() const {
    if constexpr (!std::is_same_v<Owned, NoObject>)
      if (owned_) return *owned_;
    if (!object_) fail("this derivative has no object; pass one as the first argument of execute, or call setObject");
    return *object_;
  }

  template <class... Arguments>
  auto execute_on(volatile Object& object, Arguments&&... arguments) const {
    return Caller::call(derivative_, named_, static_cast<typename Caller::Object>(const_cast<Object&>(object)),
                        std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  auto execute_on(volatile Object&& temporary, Arguments&&... arguments) const {
    return execute_on(temporary, std::forward<Arguments>(arguments)...);
  }

#if defined(__CUDA__) && !defined(__NVCC__)
  template <class... Arguments>
  void launch(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream, Arguments&&... arguments) const {
    const auto run = [&](auto&&... all) { derivative_.launch({grid, block, shared_bytes, stream}, all...); };
    Caller::call(run, named_, std::forward<Arguments>(arguments)...);
  }
#endif

  Made derivative_;
  ArgumentSet named_;
  const char* summary_;
  typename Caller::Untyped* untyped_ = nullptr;
  Object* object_ = nullptr;
  mutable std::optional<Owned> owned_;
};

/// The CladFunction for a callable whose type a forwarding reference deduces as F.
template <CladKind Kind, class F>
using CladFunctionOf = CladFunction<Kind, decltype(function_pointer_of(std::declval<F&>())),
                                    std::conditional_t<std::is_class_v<F>, std::remove_cv_t<F>, NoObject>>;

/// Supplies the body of a derivative that the program declares under Clad's name for it, such as `f_darg0`. `Given` are
/// the types of that declaration's parameters, with a member's object first.
template <CladKind Kind, int Order, class F, class Site, class R, class... Given>
struct CladByName {
  static R call(Given... given) {
    F f = Site::target;
    return static_cast<R>(
        CladFunction<Kind, F, NoObject>::template make<Order, Site>(f, "").execute(std::forward<Given>(given)...));
  }
};

}  // namespace ebb::detail
