// Finds the signature of any callable. A member function's object becomes the first parameter.
#pragma once

#include <ebb/detail/objects/shapes.hpp>

namespace ebb::detail {

template <class Function>
struct Plain;  // Strips a function type's qualifiers, or moves them to a member function's object.

// A variadic function gets no arguments for its `...`.
#define EBB_DETAIL_PLAIN(qualifiers, object)                     \
  template <class R, class... Parameters, bool NoExcept>         \
  struct Plain<R(Parameters...) qualifiers noexcept(NoExcept)> { \
    using type = R(Parameters...);                               \
    template <class Class>                                       \
    using WithObject = R(Class object, Parameters...);           \
  };                                                             \
  template <class R, class... Parameters, bool NoExcept>         \
  struct Plain<R(Parameters..., ...) qualifiers noexcept(NoExcept)> : Plain<R(Parameters...) qualifiers> {}
#define EBB_DETAIL_ALSO_VOLATILE(qualifiers, object) \
  EBB_DETAIL_PLAIN(qualifiers, object);              \
  EBB_DETAIL_PLAIN(volatile qualifiers, object)
EBB_DETAIL_ALSO_VOLATILE(, &);
EBB_DETAIL_ALSO_VOLATILE(&, &);
EBB_DETAIL_ALSO_VOLATILE(&&, &&);
EBB_DETAIL_ALSO_VOLATILE(const, const&);
EBB_DETAIL_ALSO_VOLATILE(const&, const&);
EBB_DETAIL_ALSO_VOLATILE(const&&, const&&);
#undef EBB_DETAIL_ALSO_VOLATILE
#undef EBB_DETAIL_PLAIN

template <class Member>
struct MemberFunction;
template <class Function, class Class>
struct MemberFunction<Function Class::*> {
  using Bare = typename Plain<Function>::type;
  using ObjectFirst = typename Plain<Function>::template WithObject<Class>;
};
template <class Function>
struct MemberFunction<Function*> {  // This is the case of a static call operator.
  using Bare = typename Plain<Function>::type;
};

template <class F>
using CallOperator = decltype(&F::operator());

template <class Chosen, class F>
constexpr auto* signature_pointer() {
  if constexpr (std::is_pointer_v<F>) {
    return static_cast<typename Plain<std::remove_pointer_t<F>>::type*>(nullptr);
  } else if constexpr (std::is_member_function_pointer_v<F>) {
    return static_cast<typename MemberFunction<F>::ObjectFirst*>(nullptr);
  } else if constexpr (!std::is_void_v<Chosen>) {
    return static_cast<typename Plain<Chosen>::type*>(nullptr);
  } else {
    static_assert(has<CallOperator, F>,
                  "this callable is generic or overloaded: choose a signature, as in ebb::gradient<double(double)>(f)");
    return static_cast<typename MemberFunction<CallOperator<F>>::Bare*>(nullptr);
  }
}

template <class Chosen, class F>
using SignatureOf = std::remove_pointer_t<decltype(signature_pointer<Chosen, F>())>;

}  // namespace ebb::detail
