// Manages the shadows of device memory that a host function allocates, copies and fills.
#pragma once

#include <algorithm>
#include <ebb/detail/cuda/memory.hpp>
#include <ebb/detail/generated/support.hpp>
#include <utility>
#include <vector>

namespace ebb::detail {
namespace cuda {

inline constexpr const char* in_host_function = "the derivative of a host function";

/// The devices on which work that uses shadows may be queued. Waiting for every device instead would create a context
/// on each.
class BusyDevices {
 public:
  static void add(int device) { bits() |= std::uint64_t{1} << device; }

  /// Waits for them and for the current device, and returns the first failure.
  static cudaError_t wait() {
    cudaError_t status = cudaDeviceSynchronize();
    std::uint64_t others = std::exchange(bits(), 0) & ~(std::uint64_t{1} << current_device());
    for (; others != 0 && status == cudaSuccess; others &= others - 1) {
      const OnDevice other(__builtin_ctzll(others));
      status = cudaDeviceSynchronize();
    }
    return status;
  }

 private:
  static std::uint64_t& bits() {
    thread_local std::uint64_t of_thread = 0;
    return of_thread;
  }
};

inline void finish_all_work() { check(BusyDevices::wait(), in_host_function); }

/// One end of a copy. If its shadow is on the device, the host works on a temporary copy of the shadow.
class Staged {
 public:
  Staged(const char* primal, char* shadow, std::size_t bytes)
      : is_on_device_(primal && attributes_of(primal).type == cudaMemoryTypeDevice), shadow_(shadow) {
    if (!shadow || attributes_of(shadow).type != cudaMemoryTypeDevice) return;
    copy_.resize(bytes);
    check(cudaMemcpy(copy_.data(), shadow, bytes, cudaMemcpyDeviceToHost), in_host_function);
  }

  /// Device memory with a null shadow has no derivatives, since no kernel could find those that the host keeps by
  /// address.
  [[nodiscard]] bool has_no_shadow() const { return is_on_device_ && !shadow_; }
  [[nodiscard]] char* shadow() { return copy_.empty() ? shadow_ : copy_.data(); }

  void write_back() const {
    if (!copy_.empty())
      check(cudaMemcpy(shadow_, copy_.data(), copy_.size(), cudaMemcpyHostToDevice), in_host_function);
  }

 private:
  bool is_on_device_;
  char* shadow_;
  std::vector<char> copy_;
};

/// Differentiates a copy of device memory on the host. `copy` is `copy_shadows` or `copy_adjoints_back`.
template <class Copy>
void copy_on_host(Copy* copy, Arena& arena, CopyPattern pattern, std::size_t bytes, const char* target,
                  char* target_shadow, const char* source, char* source_shadow) {
  for (const char* shadow : {target_shadow, source_shadow})
    if (const auto end = shadow ? attributes_of(shadow) : cudaPointerAttributes{}; end.type == cudaMemoryTypeDevice)
      BusyDevices::add(end.device);
  finish_all_work();
  Staged to(target, target_shadow, bytes);
  Staged from(source, source_shadow, bytes);
  pattern.look_up_source &= !from.has_no_shadow();
  const bool moves = (source_shadow || pattern.look_up_source) &&
                     std::any_of(pattern.runs, pattern.runs + pattern.leading + pattern.repeating,
                                 [](const Run& run) { return run.moved; });
  if (to.has_no_shadow() && pattern.look_up_target && moves)
    arena.fail(
        "cudaMemcpy puts derivatives into device memory that has no adjoint or tangent; pass one, or allocate the "
        "memory inside the function");
  if (to.has_no_shadow()) return;
  copy(arena, pattern, bytes, target, to.shadow(), source, from.shadow());
  from.write_back();
  to.write_back();
  finish_all_work();
}

}  // namespace cuda

namespace support {

/// Returns `data`, which CUDA has just allocated.
inline void* note_device_allocation(void* data, std::size_t /*bytes*/) noexcept { return data; }

/// Stands for the constants with which a library has just filled device memory, so that the reverse sweep clears their
/// adjoints. It takes the arguments of memset.
inline void note_device_fill(void* /*data*/, int /*byte*/, std::size_t /*bytes*/) noexcept {}

/// Returns zeroed memory of the same kind as `primal` and on its device, which lasts as long as the arena.
inline void* allocate_device_shadow(Arena& arena, const void* primal, std::size_t bytes) {
  if (!primal) return nullptr;
  const cudaPointerAttributes attributes = cuda::attributes_of(primal);
  const cudaMemoryType type = attributes.type;
  // cudaMallocAsync allocates on the device of its stream, which need not be the current one.
  const cuda::OnDevice owner(type == cudaMemoryTypeDevice ? attributes.device : cuda::current_device());
  void* shadow = nullptr;
  const auto allocate = [&] {
    if (type == cudaMemoryTypeHost) return cudaMallocHost(&shadow, bytes);
    return type == cudaMemoryTypeManaged ? cudaMallocManaged(&shadow, bytes) : cudaMalloc(&shadow, bytes);
  };
  if (const cudaError_t status = allocate(); status != cudaSuccess)
    cuda::fail_to_allocate(bytes, cuda::in_host_function, "to shadow an allocation", status);
  arena.own(shadow, [](void* block) {
    cuda::BusyDevices::wait();
    cuda::attributes_of(block).type == cudaMemoryTypeHost ? cudaFreeHost(block) : cudaFree(block);
  });
  cuda::check(cudaMemset(shadow, 0, bytes), cuda::in_host_function);
  cuda::finish_all_work();
  return shadow;
}

inline void copy_device_shadows(Arena& arena, const CopyPattern& pattern, std::size_t bytes, const char* target,
                                char* target_shadow, const char* source, char* source_shadow) {
  cuda::copy_on_host(copy_shadows, arena, pattern, bytes, target, target_shadow, source, source_shadow);
}

inline void copy_device_adjoints_back(Arena& arena, const CopyPattern& pattern, std::size_t bytes, const char* target,
                                      char* target_shadow, const char* source, char* source_shadow) {
  cuda::copy_on_host(copy_adjoints_back, arena, pattern, bytes, target, target_shadow, source, source_shadow);
}

}  // namespace support
}  // namespace ebb::detail
