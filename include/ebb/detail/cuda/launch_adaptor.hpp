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

/// Reads a pointer from any kind of memory.
inline const void* pointer_at(const void* object, std::size_t offset, const char* place) {
  const void* pointer = nullptr;
  if (object)
    check(cudaMemcpy(static_cast<void*>(&pointer), static_cast<const char*>(object) + offset, sizeof pointer,
                     cudaMemcpyDefault),
          place);
  return pointer;
}

/// Fails if a pointer inside an argument leads to derivatives that the host keeps by address. The kernel would read
/// them as zeros. Device memory never has such derivatives, since neither a kernel nor a copy would store them.
inline void check_inner_pointers(Arena& arena, const ForeignCall& call, void* const* arguments, void* const* shadows) {
  if (call.looked_up_inside_count > 0) finish_all_work();
  for (std::size_t i = 0; i < call.looked_up_inside_count; ++i) {
    const auto [index, offset] = call.looked_up_inside[i];
    const void* pointer = pointer_at(arguments[index], offset, call.place);
    if (pointer && attributes_of(pointer).type != cudaMemoryTypeDevice &&
        !pointer_at(shadows[index], offset, call.place))
      arena.fail((call.place + (": derivatives pass through a pointer in argument " + std::to_string(index) + " of '") +
                  call.name +
                  "', whose memory has no adjoint or tangent; pass one, or allocate device memory inside the function")
                     .c_str());
  }
}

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
      cuda::check_inner_pointers(arena, call, arguments, shadows);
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
      const char* problem =
          std::is_class_v<Parameter>
              ? "', which holds a union, a node-based container or a pointer to memory of unknown type; give the "
                "kernel or its functor only numbers, "
                "typed pointers and views"
              : "', which has no adjoint or tangent; pass one, or allocate the memory inside the function";
      arena.fail((call.place + (": derivatives pass through argument " + std::to_string(index) + " of '") + call.name +
                  problem)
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
