// libcudart: allocating, copying and asking about memory.
#include <cuda.h>

#include <cstring>

#include "api.hpp"
#include "memory.hpp"
#include "report.hpp"

namespace emulator {
namespace {

cudaError_t allocate(void** result, std::size_t bytes, Origin origin, cudaStream_t stream = nullptr) {
  return api_call(stream, [&] {
    if (!result) return cudaErrorInvalidValue;
    *result = bytes == 0 ? nullptr : Memory::get().allocate(bytes, origin);
    return *result || bytes == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t release(void* address, bool is_pinned, cudaStream_t stream = nullptr) {
  return api_call(stream, [&] {
    if (!address) return cudaSuccess;
    Region* region = Memory::get().find(address);
    if (!region || region->address != address || region->origin == Origin::variable ||
        (region->origin == Origin::pinned) != is_pinned)
      return cudaErrorInvalidValue;
    Memory::get().remove(*region);
    return cudaSuccess;
  });
}

/// Null if the bytes overrun their allocation, or are the host's when they must not be.
void* real_address(const void* address, std::size_t bytes, bool must_be_on_device) {
  if (const Region* region = Memory::get().find(address))
    return region->holds(address, bytes) ? region->content + region->offset_of(address) : nullptr;
  return must_be_on_device || Memory::get().is_device_address(address) ? nullptr : const_cast<void*>(address);
}

cudaError_t copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
  if (bytes == 0) return cudaSuccess;
  void* to = real_address(target, bytes, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  const void* from = real_address(source, bytes, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  if (!to || !from) return cudaErrorInvalidValue;
  std::memmove(to, from, bytes);
  return cudaSuccess;
}

template <class Body>
cudaError_t with_variable(const void* symbol, cudaStream_t stream, const Body& body) {
  return api_call(stream, [&] {
    const Region* region = Memory::get().find(device_variable(symbol));
    return region ? body(*region) : cudaErrorInvalidSymbol;
  });
}

CUresult get_address_range(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address) {
  const std::scoped_lock guard(api_lock);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers
  const Region* region = Memory::get().find(reinterpret_cast<const void*>(address));
  if (!region) return CUDA_ERROR_NOT_FOUND;
  if (start) *start = reinterpret_cast<CUdeviceptr>(region->address);
  if (bytes) *bytes = region->bytes;
  return CUDA_SUCCESS;
}

cudaError_t find_in_driver(const char* symbol, void** function, cudaDriverEntryPointQueryResult* outcome) {
  if (std::strcmp(symbol, "cuMemGetAddressRange") != 0) report("unknown driver function ", symbol);
  if (outcome) *outcome = cudaDriverEntryPointSuccess;
  return answer(function, reinterpret_cast<void*>(&get_address_range));
}

}  // namespace
}  // namespace emulator

using namespace emulator;

cudaError_t cudaMalloc(void** result, size_t bytes) { return allocate(result, bytes, Origin::device); }
cudaError_t cudaMallocAsync(void** result, size_t bytes, cudaStream_t stream) {
  return allocate(result, bytes, Origin::device, stream);
}
cudaError_t cudaMallocManaged(void** result, size_t bytes, unsigned /*flags*/) {
  return allocate(result, bytes, Origin::managed);
}
cudaError_t cudaMallocHost(void** result, size_t bytes) { return allocate(result, bytes, Origin::pinned); }
cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned /*flags*/) { return cudaMallocHost(result, bytes); }

cudaError_t cudaFree(void* address) { return release(address, false); }
cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) { return release(address, false, stream); }
cudaError_t cudaFreeHost(void* address) { return release(address, true); }

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api_call(stream, [&] { return copy(target, source, bytes, kind); });
}
cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(target, source, bytes, kind, nullptr);
}

cudaError_t cudaMemsetAsync(void* target, int byte, size_t bytes, cudaStream_t stream) {
  return api_call(stream, [&] {
    if (bytes == 0) return cudaSuccess;
    void* real = real_address(target, bytes, true);
    if (real) std::memset(real, byte, bytes);
    return real ? cudaSuccess : cudaErrorInvalidValue;
  });
}
cudaError_t cudaMemset(void* target, int byte, size_t bytes) { return cudaMemsetAsync(target, byte, bytes, nullptr); }

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return with_variable(symbol, stream, [&](const Region& variable) {
    return offset > variable.bytes ? cudaErrorInvalidValue : copy(variable.address + offset, source, bytes, kind);
  });
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, source, bytes, offset, kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return with_variable(symbol, stream, [&](const Region& variable) {
    return offset > variable.bytes ? cudaErrorInvalidValue : copy(target, variable.address + offset, bytes, kind);
  });
}
cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(target, symbol, bytes, offset, kind, nullptr);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return with_variable(symbol, nullptr, [&](const Region& variable) { return answer(address, variable.address); });
}
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return with_variable(symbol, nullptr, [&](const Region& variable) { return answer(bytes, variable.bytes); });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call([&] {
    if (free) *free = Memory::get().free_bytes();
    if (total) *total = device_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return api_call([&] {
    cudaPointerAttributes found{};
    found.device = cudaInvalidDeviceId;
    found.hostPointer = const_cast<void*>(address);
    if (const Region* region = Memory::get().find(address)) {
      found.device = 0;
      found.devicePointer = found.hostPointer;
      found.type = region->origin == Origin::pinned    ? cudaMemoryTypeHost
                   : region->origin == Origin::managed ? cudaMemoryTypeManaged
                                                       : cudaMemoryTypeDevice;
      if (found.type == cudaMemoryTypeDevice) found.hostPointer = nullptr;
    }
    return answer(attributes, found);
  });
}

#if CUDART_VERSION >= 12050
/// The driver is as old as a toolkit of this major version allows.
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* outcome) {
  constexpr unsigned driver_version = CUDART_VERSION / 1000 * 1000;
  return version > driver_version ? cudaErrorInvalidValue : find_in_driver(symbol, function, outcome);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* outcome) {
  return find_in_driver(symbol, function, outcome);
}
#endif
