// The kernels that wrap generated code, and their launch from the host.
#pragma once

#include <ebb/detail/cuda/launcher.hpp>
#include <ebb/split.hpp>
#include <tuple>

namespace ebb::detail {
namespace cuda {

/// Calls a generated function with the thunk's arguments, the arena, and a shadow for each argument.
template <class Returned, class... Addresses>
[[gnu::always_inline]] __device__ inline Returned call(void* function, Addresses... addresses) {
  return reinterpret_cast<Returned (*)(std::conditional_t<true, const volatile void*, Addresses>...)>(function)(
      addresses...);
}

/// Returns an argument's shadow as the generated code takes it. An array's shadow is reached through a pointer, as the
/// array is.
template <class Parameter, class Companion>
__device__ const volatile void* shadow_of(Companion& companion) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return &companion;
  } else {
    return companion;
  }
}

template <class Parameter>
using Erased = std::conditional_t<true, void*, Parameter>;

template <class Site, Mode TheMode, class... Parameters>
using KernelThunk = Thunk<Site, TheMode, void (*)(Parameters...), void, Parameters...>;

__device__ inline Thread open(const Workspace& workspace) {
  const std::size_t block = blockIdx.x + (gridDim.x * (blockIdx.y + (std::size_t{gridDim.y} * blockIdx.z)));
  const std::size_t rank = (block * round_up(block_size(), warp_size)) + thread_rank();
  return {workspace.tape + ((rank - lane()) * workspace.tape_bytes) + (lane() * word),
          0,
          workspace.tape_bytes,
          warp_size,
          workspace.scratch + (rank * workspace.scratch_bytes),
          workspace.shared_bytes};
}

/// Runs a kernel's derivative. Both halves of `split` are this one kernel, so that a taped address in shared memory
/// stays valid. Its registers are limited to what `MostThreads` threads can have, unless that is zero.
template <class Site, Mode TheMode, unsigned MostThreads, class... Parameters>
__global__ __launch_bounds__(MostThreads) void derivative(Workspace workspace, Parameters... arguments,
                                                          Erased<Parameters>... companions) {
  using Request = KernelThunk<Site, TheMode, Parameters...>;
  Thread thread = open(workspace);
  if constexpr (TheMode != Mode::split) {
    call<void>(Request::template generated<Part::entry>(), nullptr, __builtin_addressof(arguments)..., &thread, nullptr,
               shadow_of<Parameters>(companions)...);
  } else {
    auto& frame = *reinterpret_cast<void**>(thread.allocate(word));
    auto& window = *reinterpret_cast<void**>(thread.allocate(word));
    if (workspace.propagates) {
      if (window != __cvta_shared_to_generic(word)) stop("propagate", "the driver has moved shared memory");
      call<void>(Request::template generated<Part::propagate>(), frame, &thread);
    } else {
      window = __cvta_shared_to_generic(word);
      frame = call<void*>(Request::template generated<Part::entry>(), nullptr, __builtin_addressof(arguments)...,
                          &thread, nullptr, shadow_of<Parameters>(companions)...);
    }
  }
}

template <class Site, Mode TheMode, class... Parameters>
__global__ __launch_bounds__(largest_block) void measure(Workspace workspace, Parameters... arguments,
                                                         Erased<Parameters>... companions) {
  Thread thread{workspace.tape, 0, workspace.tape_bytes};
  call<void>(KernelThunk<Site, TheMode, Parameters...>::template generated<Part::measure>(), nullptr,
             __builtin_addressof(arguments)..., &thread, nullptr, shadow_of<Parameters>(companions)...);
  if (thread.used > 0) atomicMax(reinterpret_cast<unsigned long long*>(workspace.tape), thread.used);
}

template <class Site, Mode TheMode, class... Parameters>
__global__ __launch_bounds__(1) void describe(KernelNeeds* needs) {
  *needs =
      *static_cast<const KernelNeeds*>(KernelThunk<Site, TheMode, Parameters...>::template generated<Part::needs>());
}

template <class Parameter>
Argument argument_of(Parameter& value, const volatile void* companion) {
  using Target = std::remove_cv_t<std::remove_pointer_t<Parameter>>;
  Argument argument{std::addressof(value), sizeof value, 0, Argument::Kind::passive, const_cast<void*>(companion)};
  if constexpr (std::is_pointer_v<Parameter> && !std::is_function_v<Target>) {
    argument.kind = Argument::Kind::pointer;
    if constexpr (has<Size, Target>) argument.element_bytes = sizeof(Target);
  } else if constexpr (std::is_floating_point_v<Parameter> || std::is_class_v<Parameter> ||
                       std::is_union_v<Parameter>) {
    argument.kind = Argument::Kind::value;
  }
  if constexpr (std::is_integral_v<Target> || std::is_enum_v<Target>) {
    argument.companion = nullptr;
    argument.element_bytes = 0;
  }
  return argument;
}

/// One launch, with its own copy of the arguments.
template <class Site, Mode TheMode, class... Parameters>
class Launched {
 public:
  Launched(const Launch& shape, const std::string& place, Parameters... arguments, Erased<Parameters>... companions)
      : arguments_(std::move(arguments)...),
        launcher_(
            kernels(), shape,
            std::apply([&](Parameters&... kept) { return std::vector<Argument>{argument_of(kept, companions)...}; },
                       arguments_),
            place) {
    launcher_.start();
  }

  Launcher& launcher() { return launcher_; }

 private:
  template <RunsOn Where>
  static Version version() {
    using Here = DeviceSite<Site, Where>;
    Version made{reinterpret_cast<const void*>(&derivative<Here, TheMode, largest_block, Parameters...>),
                 reinterpret_cast<const void*>(&derivative<Here, TheMode, 0, Parameters...>), nullptr,
                 reinterpret_cast<const void*>(&describe<Here, TheMode, Parameters...>)};
    if constexpr (TheMode != Mode::forward)
      made.measure = reinterpret_cast<const void*>(&measure<Here, TheMode, Parameters...>);
    return made;
  }

  static Kernels& kernels() {
    if constexpr (TheMode == Mode::forward) {
      static Kernels one{TheMode, Site::named, version<RunsOn::kernel>(), {}};
      return one;
    } else {
      static Kernels both{TheMode, Site::named, version<RunsOn::kernel>(), version<RunsOn::kernel_apart>()};
      return both;
    }
  }

  std::tuple<Parameters...> arguments_;
  Launcher launcher_;
};

inline std::string place_of(const Launch& shape) { return shape.file + (":" + std::to_string(shape.line)); }

template <class Companion>
void* erased(Companion* companion) {
  return const_cast<void*>(reinterpret_cast<const volatile void*>(companion));
}

template <class Kept>
Kept* keep(Arena& arena, Kept* kept) {
  arena.own(kept, [](void* object) { delete static_cast<Kept*>(object); });
  return kept;
}

}  // namespace cuda

template <class Site, Mode TheMode, class... Parameters>
struct KernelCall<Site, TheMode, void(Parameters...)> {
  using Launched = cuda::Launched<Site, TheMode, Parameters...>;
  using Returned = std::conditional_t<TheMode == Mode::split, Context<void>, void>;

  static Returned launch(
      const Launch& shape, Parameters... arguments,
      std::conditional_t<TheMode == Mode::forward, TangentOf<Parameters>, AdjointOf<Parameters>>... companions) {
    if constexpr (TheMode != Mode::split) {
      const Launched launched(shape, cuda::place_of(shape), std::move(arguments)..., cuda::erased(companions)...);
    } else {
      Context<void> context;
      auto* launched = cuda::keep(context.arena_, new Launched(shape, cuda::place_of(shape), std::move(arguments)...,
                                                               cuda::erased(companions)...));
      launched->launcher().leave_stream();
      context.arena_.count_on_device(launched->launcher().bytes());
      context.frame_ = &launched->launcher();
      context.propagate_ = [](void* launcher, Arena*) { static_cast<cuda::Launcher*>(launcher)->propagate(); };
      return context;
    }
  }
};

}  // namespace ebb::detail
