// Defines the object that Clad's requests return. A function object is treated as its call operator, with the object
// saved.
#pragma once

#include <cfloat>
#include <cstdio>
#include <ebb/detail/clad/forward.hpp>
#include <ebb/detail/clad/parts.hpp>
#include <ebb/detail/clad/reverse.hpp>
#include <ebb/detail/clad/slots.hpp>
#include <ebb/rounding.hpp>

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

template <CladKind Kind, int Order, class F, class Signature>
struct CladCallFor {
  using type = std::tuple_element_t<
      static_cast<std::size_t>(Kind),
      std::tuple<typename CladForward<Order>::template Call<F, Signature>, CladVectorCall<F, Signature>,
                 CladGradientCall<GradientCall, Carried::number, F, Signature>, CladHessian<false>::Call<F, Signature>,
                 CladHessian<true>::Call<F, Signature>, CladJacobianCall<F, Signature>,
                 CladGradientCall<ErrorCall, Carried::errors, F, Signature>>>;
};

template <CladKind Kind, int Order = 1>
struct CladCall {
  template <class F, class Signature>
  struct Of : CladCallFor<Kind, Order, F, Signature>::type {};
};

struct NoObject {};

template <class... T>
using FirstOf = std::tuple_element_t<0, std::tuple<T..., NoObject>>;

/// Calls a derivative with an argument list in Clad's style.
template <CladKind Kind, class F, class Signature = SignatureOf<void, F>>
struct CladCaller;

template <CladKind Kind, class F, class R, class... Parameters>
struct CladCaller<Kind, F, R(Parameters...)> {
  using Call = typename CladCallFor<Kind, 1, F, R(Parameters...)>::type;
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

 private:
  /// Adds the rounding error to the last argument. Clad's error model takes every variable to be a float.
  template <std::size_t... Index, class Run, class Given>
  static void estimate(std::index_sequence<Index...>, const Run& run, ArgumentSet named, Parameters&&... arguments,
                       const Given& given) {
    const auto add_up = [&](auto&&... all) {
      for (const VariableError& variable : run(std::forward<decltype(all)>(all)...).variables)
        std::get<sizeof...(Index)>(given) += variable.sensitivity * FLT_EPSILON;
    };
    CladCaller<CladKind::gradient, F>::call(add_up, named, std::forward<Parameters>(arguments)...,
                                            std::get<Index>(given)...);
  }

  template <class Slot, class Given>
  static Slot checked_adjoint(Given& given) {
    static_assert(std::is_convertible_v<Given&, Slot> || std::is_integral_v<std::remove_pointer_t<Slot>> ||
                      std::is_enum_v<std::remove_pointer_t<Slot>>,
                  "execute was given an adjoint of the wrong type; it must point to the type of its argument");
    return to_slot<Slot>(given);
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
  void setObject(Object* object) {
    owned_.reset();
    object_ = object;
  }
  void setObject(Object& object) { setObject(std::addressof(object)); }
  void clearObject() { setObject(nullptr); }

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
  auto execute_on(Object& object, Arguments&&... arguments) const {
    return Caller::call(derivative_, named_, static_cast<typename Caller::Object>(object),
                        std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments>
  auto execute_on(std::remove_const_t<Object>&& temporary, Arguments&&... arguments) const {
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
  Object* object_ = nullptr;
  mutable std::optional<Owned> owned_;
};

/// The CladFunction for a callable whose type a forwarding reference deduces as F.
template <CladKind Kind, class F>
using CladFunctionOf = CladFunction<Kind, decltype(function_pointer_of(std::declval<F&>())),
                                    std::conditional_t<std::is_class_v<F>, std::remove_cv_t<F>, NoObject>>;

}  // namespace ebb::detail
