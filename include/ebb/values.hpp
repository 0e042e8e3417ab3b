// Derivatives as values: `grad`, `value_and_grad`, and the `hessian` and `jacobian` of a function of objects.
#pragma once

#include <ebb/detail/objects/owned_numbers.hpp>
#include <ebb/matrices.hpp>
#include <ebb/zeros_like.hpp>
#include <tuple>

namespace ebb {

/// A Jacobian or a Hessian. An object's numbers count in the order of its members and elements.
class DerivativeMatrix {
 public:
  DerivativeMatrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), entries_(rows * columns) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }

  double operator()(std::size_t row, std::size_t column) const {
    if (row >= rows_ || column >= columns_)
      detail::fail("this entry lies outside the matrix; check rows() and columns()");
    return entries_[(row * columns_) + column];
  }

  /// Returns the entries, row by row.
  [[nodiscard]] const double* data() const { return entries_.data(); }
  [[nodiscard]] double* data() { return entries_.data(); }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::vector<double> entries_;
};

namespace detail {

/// The bytes that a function reaches through one parameter, which are none if it takes a value.
struct Reference {
  std::uintptr_t address;
  std::size_t bytes;
  bool is_writable;

  template <class Parameter, class T>
  static Reference to(const T* argument) {
    return {address_of(argument), std::is_reference_v<Parameter> ? sizeof(T) : 0,
            !std::is_const_v<std::remove_reference_t<Parameter>>};
  }
};

/// A matrix gives each parameter its own copy, so a write through one would not show in another.
inline void require_apart(std::initializer_list<Reference> all) {
  for (const Reference& a : all)
    for (const Reference& b : all)
      if (&a != &b && a.is_writable && overlap(a.address, a.bytes, b.address, b.bytes))
        fail(
            "this matrix copies its arguments, but two of them are one object that the function may write; take the "
            "matrix of a function that has one parameter for that object");
}

template <class F, class Signature, class Chosen>
struct AsValues {
  static_assert(sizeof(F) == 0,
                "a derivative that is a value takes positions, since its type depends on them: write ebb::wrt<0, 1>, "
                "or use ebb::gradient with names");
};

template <class F, class R, class... Parameters, std::size_t... Chosen>
struct AsValues<F, R(Parameters...), Positions<Chosen...>> {
  static_assert(sizeof...(Chosen) > 0 && ((Chosen < sizeof...(Parameters)) && ...),
                "ebb::wrt: the function has no argument at this position");

  static constexpr ArgumentSet chosen = ((ArgumentSet{1} << Chosen) | ... | 0);
  static_assert(__builtin_popcountll(chosen) == sizeof...(Chosen), "ebb::wrt: give each position once");

  template <std::size_t Index>
  using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
  template <std::size_t Index>
  using Object = std::decay_t<Parameter<Index>>;

  static_assert(((!std::is_pointer_v<Object<Chosen>> && !is_view<Object<Chosen>>()) && ...),
                "this derivative needs an argument that owns its numbers, and not a pointer, a C array or a view; take "
                "a container, or use ebb::gradient");
  static_assert(((shape_of<Object<Chosen>>() != Shape::passive) && ...),
                "this argument has no floating-point numbers; choose another with ebb::wrt");

  using Slopes = std::tuple<decltype(zeros_like(std::declval<const Object<Chosen>&>()))...>;
  using Slope = std::conditional_t<sizeof...(Chosen) == 1, std::tuple_element_t<0, Slopes>, Slopes>;
  using Grad = std::function<Slope(Parameters...)>;
  using ValueAndGrad = std::function<std::pair<std::decay_t<R>, Slope>(Parameters...)>;
  using Matrix = std::function<DerivativeMatrix(const std::decay_t<Parameters>&...)>;

  /// The callable, under a type from which the plugin can tell the chosen arguments.
  template <class Site>
  struct Forwarding {
    mutable F f;

    std::decay_t<R> operator()(Parameters... arguments) const {
      return call_written<Site>(f, std::forward<Parameters>(arguments)...);
    }
  };

  template <std::size_t Index>
  static AdjointOf<Parameter<Index>> adjoint_at([[maybe_unused]] Slopes& slopes) {
    if constexpr (contains(chosen, Index)) {
      constexpr std::size_t place = [] {
        std::size_t before = 0;
        static_cast<void>(((Chosen == Index || (++before, false)) || ...));
        return before;
      }();
      if constexpr (std::is_polymorphic_v<Object<Index>>)
        return std::get<place>(slopes).get();
      else
        return std::addressof(std::get<place>(slopes));
    } else {
      return nullptr;
    }
  }

  template <class Site, std::size_t... Index>
  static ValueAndGrad value_and_grad(F f, std::index_sequence<Index...>) {
    static_assert(std::is_floating_point_v<std::decay_t<R>>,
                  "ebb::grad needs a function that returns a floating-point number; use ebb::jacobian");
    return [g = Forwarding<Site>{std::move(f)}](Parameters... arguments) mutable {
      Slopes slopes{zeros_like(std::get<Chosen>(std::tie(arguments...)))...};
      const auto value =
          GradientCall<Forwarding<Site>, std::decay_t<R>(Parameters...)>::template entry<Around<Site, F, chosen>>(
              &g, std::forward<Parameters>(arguments)..., adjoint_at<Index>(slopes)...);
      if constexpr (sizeof...(Chosen) == 1)
        return std::pair(value, std::get<0>(std::move(slopes)));
      else
        return std::pair(value, std::move(slopes));
    };
  }

  template <class Site>
  static ValueAndGrad value_and_grad(F f) {
    return value_and_grad<Site>(std::move(f), std::index_sequence_for<Parameters...>{});
  }

  template <class Site>
  static Grad grad(F f) {
    return [both = value_and_grad<Site>(std::move(f))](Parameters... arguments) {
      return both(std::forward<Parameters>(arguments)...).second;
    };
  }

  /// The callable as a function of the chosen arguments' numbers. A matrix takes many calls, so each call gets its own
  /// copy of any argument that it could change.
  template <class Site>
  struct OnNumbers {
    template <std::size_t Index>
    using Held = std::conditional_t<!contains(chosen, Index) && std::is_same_v<Parameter<Index>, const Object<Index>&>,
                                    const Object<Index>&, Object<Index>>;

    mutable F f;
    std::tuple<const std::decay_t<Parameters>*...> given;
    std::size_t outputs = 1;

    template <std::size_t... Index>
    std::decay_t<R> call(const double* x, std::index_sequence<Index...>) const {
      static_assert(((!std::is_reference_v<Parameter<Index>> || !may_be_derived<Held<Index>>) && ...),
                    "this matrix copies its argument, which would slice an object of a derived class; take a final "
                    "class, or a function that builds the object from its numbers");
      std::tuple<Held<Index>...> arguments(*std::get<Index>(given)...);
      (for_each_owned_number(std::get<Chosen>(arguments),
                             [&](auto& number) { number = static_cast<std::decay_t<decltype(number)>>(*x++); }),
       ...);
      return call_written<Site>(f, std::forward<Parameters>(std::get<Index>(arguments))...);
    }

    [[nodiscard]] std::decay_t<R> call(const double* x) const {
      return call(x, std::index_sequence_for<Parameters...>{});
    }
    [[nodiscard]] std::vector<double> point() const {
      std::apply([](const auto*... argument) { require_apart({Reference::to<Parameters>(argument)...}); }, given);
      return owned_numbers(*std::get<Chosen>(given)...);
    }

    double operator()(const double* x) const { return call(x); }

    void operator()(const double* x, double* y) const {
      std::decay_t<R> result = call(x);
      std::size_t count = 0;
      for_each_owned_number(result, [&](auto number) {
        if (count++ < outputs) *y++ = static_cast<double>(number);
      });
      if (count != outputs) fail("the size of this function's result changed between calls at one point");
    }
  };

  template <class Site>
  static Matrix hessian(F f) {
    static_assert(std::is_floating_point_v<std::decay_t<R>>,
                  "ebb::hessian needs a function that returns a floating-point number");
    return [f = std::move(f)](const std::decay_t<Parameters>&... arguments) {
      const OnNumbers<Site> g{f, {std::addressof(arguments)...}};
      const std::vector<double> x = g.point();
      DerivativeMatrix matrix(x.size(), x.size());
      make_hessian<AroundAll<Site, F>>(g, x.size())(x.data(), matrix.data());
      return matrix;
    };
  }

  template <class Site>
  static Matrix jacobian(F f) {
    static_assert(!std::is_void_v<R>, "ebb::jacobian needs a function that returns its result, or else both sizes");
    return [f = std::move(f)](const std::decay_t<Parameters>&... arguments) {
      OnNumbers<Site> g{f, {std::addressof(arguments)...}};
      const std::vector<double> x = g.point();
      g.outputs = owned_numbers(g.call(x.data())).size();
      DerivativeMatrix matrix(g.outputs, x.size());
      make_jacobian<AroundAll<Site, F>>(g, x.size(), g.outputs)(x.data(), matrix.data());
      return matrix;
    };
  }
};

template <class Signature, class F, class Chosen>
using ValuesOf = AsValues<F, SignatureOf<Signature, F>, Chosen>;

/// A count as the second argument asks for the matrix of a flat array instead.
template <class Chosen>
using IfNoDimension = std::enable_if_t<!std::is_convertible_v<Chosen, Dimension>>;

}  // namespace detail

#define EBB_DETAIL_VALUE_REQUEST(name, Returned)                                        \
  template <class Signature = void, class F, class Chosen = detail::Positions<0>,       \
            class = detail::IfNoDimension<Chosen>, class Site = detail::Unresolved>     \
  EBB_DETAIL_MARK(request)                                                              \
  typename detail::ValuesOf<Signature, F, Chosen>::Returned name(F f, Chosen = {}) {    \
    if constexpr (std::is_same_v<Site, detail::Unresolved>) {                           \
      detail::unresolved<Site>(f);                                                      \
    } else {                                                                            \
      return detail::ValuesOf<Signature, F, Chosen>::template name<Site>(std::move(f)); \
    }                                                                                   \
  }

/// Each of these requests returns a function of f's own arguments. It differentiates in the first, or in those that
/// `ebb::wrt` gives. A gradient has the type of its argument, and several gradients come as a tuple.
EBB_DETAIL_VALUE_REQUEST(grad, Grad)
EBB_DETAIL_VALUE_REQUEST(value_and_grad, ValueAndGrad)
EBB_DETAIL_VALUE_REQUEST(hessian, Matrix)
EBB_DETAIL_VALUE_REQUEST(jacobian, Matrix)
#undef EBB_DETAIL_VALUE_REQUEST

}  // namespace ebb
