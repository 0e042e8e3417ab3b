// Lets a derivative take Kokkos views as arguments. The adjoint of a View is a View. See docs/kokkos.md.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <ebb/ebb.hpp>

// The plugin knows what the functions in Kokkos's library do by their names, and another version may change that.
#if (KOKKOS_VERSION < 30400 || KOKKOS_VERSION >= 50300) && !defined(EBB_ALLOW_UNKNOWN_KOKKOS)
#error "Ebb knows Kokkos 3.4 to 5.2: use one of those, or define EBB_ALLOW_UNKNOWN_KOKKOS and run ebb::check_gradient"
#endif

#if defined(KOKKOS_ENABLE_CUDA) && defined(__CUDA__) && !defined(__NVCC__) && KOKKOS_VERSION >= 40600
#define EBB_DETAIL_KOKKOS_KERNELS
// The plugin takes it that the host never reads a view in CudaSpace.
#ifdef KOKKOS_ENABLE_IMPL_CUDA_UNIFIED_MEMORY
#error "Ebb needs a Kokkos that is built without Kokkos_ENABLE_IMPL_CUDA_UNIFIED_MEMORY"
#endif
#include <ebb/detail/kokkos/copies.hpp>
#include <ebb/detail/kokkos/reductions.hpp>
#include <ebb/detail/kokkos/teams.hpp>
#endif

namespace ebb {

template <class Data, class... Properties>
struct Adjoint<Kokkos::View<Data, Properties...>> {
  using type = Kokkos::View<typename Kokkos::View<Data, Properties...>::non_const_data_type, Properties...>;
};

namespace detail {

#ifdef EBB_DETAIL_KOKKOS_KERNELS
inline constexpr bool has_kokkos_kernels = true;
#else
inline constexpr bool has_kokkos_kernels = false;
#endif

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

  using Entry = typename View::non_const_value_type;

  static constexpr bool is_on_host =
      Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename View::memory_space>::accessible;
  static_assert(
      is_on_host || has_kokkos_kernels,
      "Ebb differentiates views in device memory only on the CUDA back end of Kokkos 4.6 or later: copy this one "
      "to Kokkos::HostSpace, and dispatch on the host");
  static_assert(
      is_on_host || std::is_trivially_destructible_v<Entry>,
      "Ebb cannot differentiate a view in device memory whose entries have a destructor: give them plain members");

  [[noreturn]] static void refuse_entries() {
    fail(
        "the host would have to read a Kokkos::View in device memory, because it is an argument that is resized, "
        "assigned, "
        "given to a rule or checked, or whose derivatives are returned as values; pass a view in Kokkos::HostSpace, "
        "and copy "
        "it to the device inside the function");
  }

  /// Compares the strides as well as the extents, because an entry and its adjoint must lie at the same offset.
  static bool have_one_shape(const View& a, const View& b) {
    for (unsigned axis = 0; axis < unsigned{View::traits::rank}; ++axis)
      if (a.extent(axis) != b.extent(axis) || (a.extent(axis) > 1 && a.stride(axis) != b.stride(axis))) return false;
    return (a.data() == nullptr) == (b.data() == nullptr) || a.size() == 0;
  }

  /// Sets the floating-point numbers to zero, in a copy on the host.
  static void clear_on_device(const Owner& view) {
    const Kokkos::View<Entry*, typename View::memory_space, Kokkos::MemoryUnmanaged> entries(view.data(), view.span());
    const auto copy = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), entries);
    for (std::size_t i = 0; i < copy.size(); ++i) copy(i) = Zeros<Entry>(copy(i)).get();
    Kokkos::deep_copy(entries, copy);
  }

  static Owner owner_like(const View& model) {
    if (!model.data()) return {};
    Owner made("adjoint", model.layout());
    if (!have_one_shape(model, made))
      fail(
          "a Kokkos::View has padding between its rows, so Ebb cannot make another like it; pass a view without, or a "
          "subview of the whole view's adjoint");
    if constexpr (!std::is_floating_point_v<Entry>) {
      // The copy keeps the integers. On the host, the caller then sets the floating-point numbers to zero.
      Kokkos::deep_copy(made, model);
      if constexpr (!is_on_host && !std::is_integral_v<Entry>) clear_on_device(made);
    }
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
  if constexpr (detail::SharedArray<Kokkos::View<Data, Properties...>>::is_on_host) {
    detail::Workshop shop;
    detail::Zeroing zeroing(shop);
    detail::walk_elements(zeroing, model.data(), static_cast<decltype(model.data())>(made.data()),
                          made.data() ? made.span() : 0);
    shop.build_nodes();
  }
  if constexpr (Kokkos::View<Data, Properties...>::memory_traits::is_unmanaged) {
    return made;
  } else {
    return typename Adjoint<Kokkos::View<Data, Properties...>>::type(made);
  }
}

}  // namespace ebb
