// The rule for a launch within a host function. The plugin instantiates it for each kernel that it may reach.
#pragma once

#include <ebb/detail/cuda/host_memory.hpp>
#include <ebb/detail/cuda/kernels.hpp>
#include <ebb/detail/rules/adaptor.hpp>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): CUDA's name
extern "C" cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, void* stream);

namespace ebb::detail {
namespace cuda {

/// Returns the configuration that the caller has put between <<< and >>>.
inline Launch pending_launch() {
  Launch shape(0, 0);
  __cudaPopCallConfiguration(&shape.grid, &shape.block, &shape.shared_bytes, static_cast<void*>(&shape.stream));
  return shape;
}

/// The shadow of an argument, as a kernel takes it. The shadow of a by-value argument is on the host, so it is copied
/// to the device and back.
class LentShadow {
 public:
  LentShadow(void* shadow, std::size_t value_bytes, const char* place)
      : shadow_(shadow), bytes_(shadow ? value_bytes : 0), place_(place) {
    if (bytes_ > 0) lent_ = allocate(bytes_, nullptr, place, "for an argument");
    lend();
  }

  [[nodiscard]] void* get() const { return lent_ ? lent_.get() : shadow_; }

  void lend() const {
    if (!lent_) return;
    check(cudaMemcpy(lent_.get(), shadow_, bytes_, cudaMemcpyHostToDevice), place_);
    finish_all_work();
  }

  void take_back() const {
    if (lent_) check(cudaMemcpy(shadow_, lent_.get(), bytes_, cudaMemcpyDeviceToHost), place_);
  }

  [[nodiscard]] bool is_lent() const { return lent_ != nullptr; }

 private:
  void* shadow_;
  std::size_t bytes_;
  const char* place_;
  Buffer lent_;
};

}  // namespace cuda

template <class Site, class... Parameters>
struct LaunchAdaptor {
  template <Mode TheMode>
  struct Started {
    std::array<cuda::LentShadow, sizeof...(Parameters)> lent;
    cuda::Launched<Site, TheMode, Parameters...> launched;
    Pullback pullback{&propagate, this};

    template <std::size_t... Index>
    Started(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows,
            std::index_sequence<Index...>)
        : lent{cuda::LentShadow(shadows[Index], std::is_pointer_v<Parameters> ? 0 : sizeof(Parameters), call.place)...},
          launched(cuda::pending_launch(), call.place, argument_at<Parameters>(arguments[Index])...,
                   lent[Index].get()...) {
      cuda::BusyDevices::add(cuda::current_device());
      // No stream orders the free of a lent shadow after the kernel, so the wait comes before anything that throws.
      const cudaError_t status = (lent[Index].is_lent() || ...) ? cuda::BusyDevices::wait() : cudaSuccess;
      (check_shadow<Parameters>(arena, call, Index, arguments[Index], shadows[Index]), ...);
      cuda::check(status, call.place);
    }

    /// Fails if the host keeps an argument's derivatives by address, or would have to, since a kernel cannot reach
    /// those.
    template <class Parameter>
    void check_shadow(Arena& arena, const ForeignCall& call, std::size_t index, const void* primal,
                      const void* shadow) {
      if (shadow || !primal || !contains(call.active & call.looked_up, index)) return;
      if (std::is_pointer_v<Parameter> && !contains(launched.launcher().written(), index) &&
          cuda::attributes_of(primal).type == cudaMemoryTypeDevice)
        return;
      arena.fail((call.place + (": derivatives pass through argument " + std::to_string(index) + " of '") + call.name +
                  "', which has no adjoint or tangent; pass one, or allocate the memory inside the function")
                     .c_str());
    }

    static void propagate(void* frame, Arena& /*arena*/) {
      Started& started = *static_cast<Started*>(frame);
      for (const cuda::LentShadow& shadow : started.lent) shadow.lend();
      started.launched.launcher().propagate();
      for (const cuda::LentShadow& shadow : started.lent) shadow.take_back();
    }
  };

  static void* jvp(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
    const Started<Mode::forward> started(arena, call, arguments, shadows, std::index_sequence_for<Parameters...>{});
    return nullptr;
  }

  static void* primal(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
    auto* started = cuda::keep(
        arena, new Started<Mode::split>(arena, call, arguments, shadows, std::index_sequence_for<Parameters...>{}));
    started->launched.launcher().leave_stream();
    return &started->pullback;
  }
};

}  // namespace ebb::detail
