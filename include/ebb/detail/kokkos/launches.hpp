// The kernels and the memory with which derivatives run Kokkos's dispatches on a CUDA device.
//
// Kokkos's own kernels take their functors from constant memory, and combine their blocks' results behind fences, which
// have no reverse. So stand-ins launch these simple kernels, which are differentiated as a user's kernels are.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <ebb/ebb.hpp>

namespace ebb::detail::kokkos {

inline constexpr std::int64_t block_threads = 256;

template <class Space>
inline constexpr bool is_cuda = std::is_same_v<Space, Kokkos::Cuda>;

__host__ __device__ constexpr std::int64_t parts_of(std::int64_t count, std::int64_t part) {
  return (count + part - 1) / part;
}

/// Returns the stream of an execution space. It also selects the space's device, as each of Kokkos's dispatches does.
inline cudaStream_t enter(const Kokkos::Cuda& space) {
  KOKKOS_IMPL_CUDA_SAFE_CALL(cudaSetDevice(space.cuda_device()));
  return space.cuda_stream();
}

/// Carries work to a kernel bit for bit, as CUDA does. A functor's members may have constructors that only the host can
/// run, and a derivative's copy must not count as a reference to their views. The plugin knows this type by its name.
template <class Work>
union KernelArgument {
  __host__ __device__ explicit KernelArgument(const Work& original) {
    __builtin_memcpy(static_cast<void*>(&work), static_cast<const void*>(&original), sizeof work);
  }
  __host__ __device__ KernelArgument(const KernelArgument& other) : KernelArgument(other.work) {}
  KernelArgument& operator=(const KernelArgument&) = delete;
  __host__ __device__ ~KernelArgument() {}  // NOLINT(modernize-use-equals-default): a union's would be deleted.

  Work work;
};

template <class Work>
__global__ void each_thread(KernelArgument<Work> argument, std::int64_t count) {
  const std::int64_t thread = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (thread < count) argument.work(thread);
}

/// Calls `work(thread)` on `count` threads.
template <class Work>
void launch(cudaStream_t stream, std::int64_t count, const Work& work) {
  if (count <= 0) return;
  each_thread<<<parts_of(count, block_threads), block_threads, 0, stream>>>(KernelArgument(work), count);
  KOKKOS_IMPL_CUDA_SAFE_CALL(cudaGetLastError());
}

/// Device memory that the work on one stream may use for as long as this object lives.
template <class T>
class Temporary {
 public:
  Temporary(cudaStream_t stream, std::int64_t count) : stream_(stream) {
    void* block = nullptr;
    KOKKOS_IMPL_CUDA_SAFE_CALL(cudaMallocAsync(&block, (count > 0 ? count : 1) * sizeof(T), stream));
    data_ = static_cast<T*>(block);
  }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() { cudaFreeAsync(data_, stream_); }

  [[nodiscard]] T* data() const { return data_; }

 private:
  T* data_;
  cudaStream_t stream_;
};

/// Calls a functor with its policy's tag, if there is one.
template <class Tag, class Functor, class... Arguments>
__device__ void call_tagged(const Functor& functor, Arguments&&... arguments) {
  if constexpr (std::is_void_v<Tag>) {
    functor(static_cast<Arguments&&>(arguments)...);
  } else {
    functor(Tag(), static_cast<Arguments&&>(arguments)...);
  }
}

/// A functor and the iterations of its policy, which are numbered from zero to `count`.
template <class Policy, class Functor>
struct Loop;

template <class Functor, class... Traits>
struct Loop<Kokkos::RangePolicy<Traits...>, Functor> {
  using Policy = Kokkos::RangePolicy<Traits...>;
  using Index = typename Policy::member_type;

  Loop(const Policy& policy, const Functor& body)
      : functor(body), first(policy.begin()), count(policy.end() > first ? policy.end() - first : 0) {}

  template <class... Rest>
  __device__ void operator()(std::int64_t iteration, Rest&&... rest) const {
    call_tagged<typename Policy::work_tag>(functor, static_cast<Index>(first + iteration),
                                           static_cast<Rest&&>(rest)...);
  }

  Functor functor;
  Index first;
  std::int64_t count;
};

/// The first index changes fastest, as it does in the device's default layout.
template <class Functor, class... Traits>
struct Loop<Kokkos::MDRangePolicy<Traits...>, Functor> {
  using Policy = Kokkos::MDRangePolicy<Traits...>;
  using Index = typename Policy::index_type;
  static constexpr std::size_t rank = Policy::rank;

  Loop(const Policy& policy, const Functor& body) : functor(body) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      first[axis] = policy.m_lower[axis];
      extent[axis] = policy.m_upper[axis] > first[axis] ? policy.m_upper[axis] - first[axis] : 0;
      period[axis] = count;
      count *= extent[axis];
    }
  }

  template <class... Rest>
  __device__ void operator()(std::int64_t iteration, Rest&&... rest) const {
    call(std::make_index_sequence<rank>(), iteration, static_cast<Rest&&>(rest)...);
  }

  template <std::size_t... Axis, class... Rest>
  __device__ void call(std::index_sequence<Axis...>, std::int64_t iteration, Rest&&... rest) const {
    call_tagged<typename Policy::work_tag>(
        functor, static_cast<Index>(first[Axis] + (iteration / period[Axis] % extent[Axis]))...,
        static_cast<Rest&&>(rest)...);
  }

  Functor functor;
  std::int64_t first[rank];
  std::int64_t extent[rank];
  std::int64_t period[rank];
  std::int64_t count = 1;
};

template <class Policy>
inline constexpr bool is_loop = is_instance<Kokkos::RangePolicy, Policy> || is_instance<Kokkos::MDRangePolicy, Policy>;

template <class Policy>
using IfCudaLoop = std::enable_if_t<is_loop<Policy> && is_cuda<typename Policy::execution_space>>;

}  // namespace ebb::detail::kokkos

namespace ebb::detail::launching_stand_ins {

struct KokkosFor {
  static constexpr const char* names = "Kokkos::parallel_for";

  template <class Original, class Label, class Policy, class Functor>
  static kokkos::IfCudaLoop<Policy> call(Original /*original*/, const Label& /*label*/, const Policy& policy,
                                         const Functor& functor) {
    const kokkos::Loop<Policy, Functor> loop(policy, functor);
    kokkos::launch(kokkos::enter(policy.space()), loop.count, loop);
  }
};

}  // namespace ebb::detail::launching_stand_ins
