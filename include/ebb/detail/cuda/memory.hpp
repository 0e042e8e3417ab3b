// Allocates and inspects device memory from the host, and reports CUDA's errors.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <ebb/error.hpp>
#include <memory>
#include <string>

#if CUDART_VERSION < 12000
#error "Ebb needs CUDA 12.0 or later; name the folder of a newer toolkit with --cuda-path"
#endif

namespace ebb::detail::cuda {

[[noreturn]] inline void fail_at(const std::string& place, const std::string& problem) {
  fail((place + ": " + problem).c_str());
}

/// Clears CUDA's last error, since the user gets it from this exception.
[[noreturn]] inline void fail_at(const std::string& place, const std::string& problem, cudaError_t status) {
  cudaGetLastError();
  fail_at(place, problem + " (" + cudaGetErrorString(status) + ")");
}

inline void check(cudaError_t status, const std::string& place) {
  if (status != cudaSuccess) fail_at(place, "a call of CUDA failed", status);
}

inline cudaPointerAttributes attributes_of(const void* address) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, address);
  return attributes;
}

inline int current_device() {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

/// Makes a device the current one for as long as it lives.
class OnDevice {
 public:
  explicit OnDevice(int device) { cudaSetDevice(device); }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { cudaSetDevice(before_); }

 private:
  int before_ = current_device();
};

struct Allocation {
  std::uintptr_t start = 0;  ///< It is zero if the allocation is not known.
  std::size_t bytes = 0;

  [[nodiscard]] std::size_t offset_of(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start;
  }
  [[nodiscard]] bool may_be(const Allocation& other) const {
    return start == 0 || other.start == 0 || start == other.start;
  }
};

/// Returns the allocation that holds `address`. Only the driver knows that, and it is reached through CUDA's runtime so
/// that programs need not link to it.
inline Allocation allocation_of(const void* address) {
  using GetRange = int (*)(std::uintptr_t* start, std::size_t* bytes, std::uintptr_t address);
  static const auto get_range = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    // The function has had this signature since CUDA 3.2. A driver refuses any version that is newer than itself.
    constexpr unsigned version = 3020;
    cudaGetDriverEntryPointByVersion("cuMemGetAddressRange", &function, version, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint("cuMemGetAddressRange", &function, cudaEnableDefault);
#endif
    return reinterpret_cast<GetRange>(function);
  }();
  Allocation found;
  const bool is_known =
      get_range && get_range(&found.start, &found.bytes, reinterpret_cast<std::uintptr_t>(address)) == 0;
  return is_known ? found : Allocation();
}

struct FreeOnStream {
  cudaStream_t stream = nullptr;
  void operator()(char* block) const { cudaFreeAsync(block, stream); }
};

/// Device memory that is freed once the work already in its stream is done.
using Buffer = std::unique_ptr<char, FreeOnStream>;

/// Reports that the device is out of memory. `purpose` completes the phrase "the derivative needs so many bytes".
[[noreturn]] inline void fail_to_allocate(std::size_t bytes, const std::string& place, const std::string& purpose,
                                          cudaError_t status) {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  fail_at(place,
          "the device has " + std::to_string(free) + " bytes free, and the derivative needs " + std::to_string(bytes) +
              " " + purpose,
          status);
}

inline Buffer allocate(std::size_t bytes, cudaStream_t stream, const std::string& place, const std::string& purpose) {
  void* block = nullptr;
  if (const cudaError_t status = cudaMallocAsync(&block, bytes, stream); status != cudaSuccess)
    fail_to_allocate(bytes, place, purpose, status);
  return Buffer(static_cast<char*>(block), {stream});
}

}  // namespace ebb::detail::cuda
