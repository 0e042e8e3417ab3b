// Stand-ins for the parts of deep_copy that reach a CUDA device. Kokkos has a kernel for each rank, layout and width of
// index, and every one would be differentiated. These have one for each type of entry.
#pragma once

#include <ebb/detail/kokkos/launches.hpp>

namespace ebb::detail::kokkos {

template <class View>
inline constexpr bool is_on_device = std::is_same_v<typename View::memory_space, Kokkos::CudaSpace>;

template <class View>
inline constexpr bool device_reaches =
    Kokkos::SpaceAccessibility<Kokkos::Cuda, typename View::memory_space>::accessible;

/// The entries of a view of any rank and layout, numbered with the first index changing fastest.
template <class T>
struct Entries {
  static constexpr unsigned most_axes = 8;

  template <class View>
  explicit Entries(const View& view) : data(view.data()), rank(View::rank) {
    if constexpr (View::rank > 0)
      for (unsigned axis = 0; axis < rank; ++axis) {
        extent[axis] = view.extent(axis);
        stride[axis] = view.stride(axis);
      }
  }

  __device__ T& operator[](std::int64_t number) const {
    std::int64_t offset = 0;
    // A loop of fixed length needs no tape.
#pragma unroll
    for (unsigned axis = 0; axis < most_axes; ++axis)
      if (axis < rank) {
        offset += number % extent[axis] * stride[axis];
        number /= extent[axis];
      }
    return data[offset];
  }

  T* data;
  unsigned rank;
  std::int64_t extent[most_axes]{};
  std::int64_t stride[most_axes]{};
};

template <class To, class From>
struct CopyEntries {
  __device__ void operator()(std::int64_t number) const { target[number] = static_cast<To>(source[number]); }

  Entries<To> target;
  Entries<const From> source;
};

template <class T>
struct FillEntries {
  __device__ void operator()(std::int64_t number) const { target[number] = value; }

  Entries<T> target;
  T value;
};

template <class Target, class Source>
void copy_entries(const Kokkos::Cuda& space, const Target& target, const Source& source) {
  using To = typename Target::value_type;
  using From = typename Source::non_const_value_type;
  if constexpr (device_reaches<Target> && device_reaches<Source>) {
    launch(enter(space), target.size(), CopyEntries<To, From>{Entries<To>(target), Entries<const From>(source)});
  } else {
    Kokkos::Impl::throw_runtime_exception(
        "Kokkos::deep_copy between the host and a device needs contiguous views of the same layout");
  }
}

template <class View>
void fill_entries(const Kokkos::Cuda& space, const View& view, const typename View::value_type& value) {
  using T = typename View::value_type;
  if (view.data()) launch(enter(space), view.size(), FillEntries<T>{Entries<T>(view), value});
}

}  // namespace ebb::detail::kokkos

namespace ebb::detail::launching_stand_ins {

struct KokkosCopyBytes {
  static constexpr const char* names = "Kokkos::Impl::DeepCopyCuda Kokkos::Impl::DeepCopyAsyncCuda";

  template <class Original>
  static void call(Original /*original*/, void* target, const void* source, std::size_t bytes) {
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
    // The copy may return early, and a stream of the user's need not wait for it.
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaStreamSynchronize(nullptr));
  }

  template <class Original>
  static void call(Original /*original*/, const Kokkos::Cuda& space, void* target, const void* source,
                   std::size_t bytes) {
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, kokkos::enter(space)));
  }
};

/// deep_copy and resize call this function for views that are not one run of bytes.
struct KokkosCopyEntries {
  static constexpr const char* names = "Kokkos::Impl::view_copy";

  template <class Target, class Source>
  using IfOnDevice = std::enable_if_t<kokkos::is_on_device<Target> || kokkos::is_on_device<Source>>;

  template <class Original, class Target, class Source>
  static IfOnDevice<Target, Source> call(Original /*original*/, const Target& target, const Source& source) {
    kokkos::copy_entries(Kokkos::Cuda(), target, source);
  }

  template <class Original, class Target, class Source>
  static IfOnDevice<Target, Source> call(Original /*original*/, const Kokkos::Cuda& space, const Target& target,
                                         const Source& source) {
    kokkos::copy_entries(space, target, source);
  }
};

struct KokkosFill {
  static constexpr const char* names = "Kokkos::deep_copy";

  template <class View, class Value>
  using IfFill = std::enable_if_t<kokkos::is_on_device<View> && std::is_same_v<Value, typename View::value_type>>;

  template <class Original, class... Traits, class Value>
  static IfFill<Kokkos::View<Traits...>, Value> call(Original /*original*/, const Kokkos::View<Traits...>& view,
                                                     const Value& value, void* /*enabled*/ = nullptr) {
    Kokkos::fence();
    kokkos::fill_entries(Kokkos::Cuda(), view, value);
    Kokkos::fence();
  }

  template <class Original, class... Traits, class Value>
  static IfFill<Kokkos::View<Traits...>, Value> call(Original /*original*/, const Kokkos::Cuda& space,
                                                     const Kokkos::View<Traits...>& view, const Value& value,
                                                     void* /*enabled*/ = nullptr) {
    kokkos::fill_entries(space, view, value);
  }
};

}  // namespace ebb::detail::launching_stand_ins
