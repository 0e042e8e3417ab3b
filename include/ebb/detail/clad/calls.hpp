// Picks the code behind each kind of request in Clad's style.
#pragma once

#include <ebb/detail/clad/errors.hpp>
#include <ebb/detail/clad/hessian.hpp>
#include <ebb/detail/clad/reverse.hpp>

namespace ebb::detail {

template <CladKind Kind, int Order, class F, class Signature>
using CladCallFor = std::tuple_element_t<
    static_cast<std::size_t>(Kind),
    std::tuple<typename CladForward<Order>::template Call<F, Signature>, CladVectorCall<F, Signature>,
               CladGradientCall<F, Signature>, CladHessian<false>::Call<F, Signature>,
               CladHessian<true>::Call<F, Signature>, CladJacobianCall<F, Signature>, CladErrorCall<F, Signature>>>;

template <CladKind Kind, int Order = 1>
struct CladCall {
  template <class F, class Signature, class Full = typename CladCallFor<Kind, Order, F, Signature>::Signature>
  struct With;

  template <class F, class Plain, class R, class... All>
  struct With<F, Plain, R(All...)> : CladCallFor<Kind, Order, F, Plain> {
    template <class Site>
    static R entry([[maybe_unused]] F* f, All... all) {
      if constexpr (Site::has_custom && Kind != CladKind::error) {
        return call_custom<Site, R>(static_cast<Plain*>(nullptr), std::forward<All>(all)...);
      } else {
        return CladCallFor<Kind, Order, F, Plain>::template entry<Site>(f, std::forward<All>(all)...);
      }
    }
  };

  template <class F, class Signature>
  using Of = With<F, Signature>;
};

}  // namespace ebb::detail
