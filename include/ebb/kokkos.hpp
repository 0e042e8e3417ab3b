// Lets a derivative take Kokkos views as arguments. The adjoint of a View is a View. See docs/kokkos.md.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <ebb/ebb.hpp>

// The plugin knows what the functions in Kokkos's library do by their names, and another version may change that.
#if (KOKKOS_VERSION < 30400 || KOKKOS_VERSION >= 50300) && !defined(EBB_ALLOW_UNKNOWN_KOKKOS)
#error "Ebb knows Kokkos 3.4 to 5.2: use one of those, or define EBB_ALLOW_UNKNOWN_KOKKOS and run ebb::check_gradient"
#endif

namespace ebb {

template <class Data, class... Properties>
struct Adjoint<Kokkos::View<Data, Properties...>> {
  using type = Kokkos::View<typename Kokkos::View<Data, Properties...>::non_const_data_type, Properties...>;
};

namespace detail {

/// The plugin reads the size of a new view from this place in its record.
struct KokkosRecord : Kokkos::Impl::SharedAllocationRecord<void, void> {
  static void check() {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
    static_assert(offsetof(KokkosRecord, m_alloc_size) == 2 * sizeof(void*),
                  "Ebb does not know how this version of Kokkos allocates a view: use Kokkos 3.4 to 5.2");
#pragma GCC diagnostic pop
  }
};

template <class Data, class... Properties>
struct SharedArray<Kokkos::View<Data, Properties...>> {
  using View = Kokkos::View<Data, Properties...>;
  using Owner =
      Kokkos::View<typename View::non_const_data_type, typename View::array_layout, typename View::device_type>;

  static_assert(
      Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename View::memory_space>::accessible,
      "Ebb differentiates views in host memory only: copy this one to Kokkos::HostSpace, and dispatch on the host");

  /// Compares the strides as well as the extents, because an entry and its adjoint must lie at the same offset.
  static bool have_one_shape(const View& a, const View& b) {
    for (unsigned axis = 0; axis < unsigned{View::traits::rank}; ++axis)
      if (a.extent(axis) != b.extent(axis) || (a.extent(axis) > 1 && a.stride(axis) != b.stride(axis))) return false;
    return (a.data() == nullptr) == (b.data() == nullptr) || a.size() == 0;
  }

  static Owner owner_like(const View& model) {
    if (!model.data()) return {};
    Owner made("adjoint", model.layout());
    if (!have_one_shape(model, made))
      fail(
          "a Kokkos::View has padding between its rows, so Ebb cannot make another like it; pass a view without, or a "
          "subview of the whole view's adjoint");
    // The copy keeps the integers. The caller then sets the floating-point numbers to zero.
    if constexpr (!std::is_floating_point_v<typename View::value_type>) Kokkos::deep_copy(made, model);
    return made;
  }

  static View zeros(const View& model) {
    if (View::memory_traits::is_unmanaged && model.data())
      fail(
          "an unmanaged Kokkos::View cannot own its adjoint; call ebb::zeros_like on it alone, and make a view of "
          "that");
    return owner_like(model);
  }
};

}  // namespace detail

/// Returns a writable view of the same shape as `model`, which owns its zeros. If `model` is unmanaged, make an
/// unmanaged adjoint from the result.
template <class Data, class... Properties>
auto zeros_like(const Kokkos::View<Data, Properties...>& model) {
  using Owner = typename detail::SharedArray<Kokkos::View<Data, Properties...>>::Owner;
  const Owner made = detail::SharedArray<Kokkos::View<Data, Properties...>>::owner_like(model);
  detail::Workshop shop;
  detail::Zeroing zeroing(shop);
  detail::walk_elements(zeroing, model.data(), static_cast<decltype(model.data())>(made.data()),
                        made.data() ? made.span() : 0);
  shop.build_nodes();
  if constexpr (Kokkos::View<Data, Properties...>::memory_traits::is_unmanaged) {
    return made;
  } else {
    return typename Adjoint<Kokkos::View<Data, Properties...>>::type(made);
  }
}

}  // namespace ebb
