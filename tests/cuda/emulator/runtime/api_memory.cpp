// libcudart: allocating, copying and asking about memory.
#include <cuda.h>

#include <cstring>
#include <optional>

#include "api.hpp"
#include "memory.hpp"
#include "report.hpp"

namespace emulator {
namespace {

/// Returns null if there is no room. Queued frees may make room, as they do for a GPU's pool.
Region* new_region(std::size_t bytes, Origin origin, int device) {
  if (bytes > Memory::get().free_bytes()) Streams::get().wait_for_all();
  Region* region = Memory::get().find(Memory::get().allocate(bytes, origin));
  if (region) region->device = device;
  return region;
}

/// Without a stream, the memory can be used at once.
cudaError_t allocate(void** result, std::size_t bytes, Origin origin, Stream* stream = nullptr) {
  if (!result) return cudaErrorInvalidValue;
  *result = nullptr;
  if (bytes == 0) return cudaSuccess;
  Region* region = new_region(bytes, origin, stream ? stream->device : current_device);
  if (!region) return cudaErrorMemoryAllocation;
  *result = region->address;
  if (!stream) return cudaSuccess;
  region->is_stream_ordered = region->is_awaited = true;
  Streams::get().submit(*stream, [region] { region->is_awaited = false; });
  return cudaSuccess;
}

void remove(Region& region) {
  if (region.is_awaited) report(region.name, " is freed before its stream has allocated it");
  Memory::get().remove(region);
}

/// Without a stream, it waits for the memory's device, unless the memory came from cudaMallocAsync.
cudaError_t release(void* address, bool is_pinned, Stream* stream = nullptr) {
  if (!address) return cudaSuccess;
  Region* region = Memory::get().find(address);
  if (!region || region->address != address || region->origin == Origin::variable || region->is_released ||
      (region->origin == Origin::pinned) != is_pinned)
    return cudaErrorInvalidValue;
  region->is_released = true;
  if (stream) {
    Streams::get().submit(*stream, [region] { remove(*region); });
  } else {
    if (!region->is_stream_ordered) Streams::get().wait_for_device(region->device);
    remove(*region);
  }
  return cudaSuccess;
}

/// The bytes that a copy or a fill reads or writes.
class Span {
 public:
  Span(const void* address, std::size_t bytes) : address_(address), bytes_(bytes) {
    const Region* region = Memory::get().find(address);
    if (region) origin_ = region->origin;
    is_valid_ = region ? region->holds(address, bytes) : address && !Memory::get().is_device_address(address);
  }

  [[nodiscard]] bool is_valid(bool must_be_on_device) const {
    return is_valid_ && !(must_be_on_device && is_pageable());
  }
  [[nodiscard]] bool is_pageable() const { return !origin_; }
  [[nodiscard]] bool is_pinned() const { return origin_ == Origin::pinned; }
  [[nodiscard]] bool is_on_device() const { return origin_ == Origin::device || origin_ == Origin::variable; }

  /// Returns where the bytes really are, now that the stream has reached the work.
  [[nodiscard]] void* content() const {
    if (is_pageable()) return const_cast<void*>(address_);
    const Region* region = Memory::get().find(address_);
    if (!region || !region->holds(address_, bytes_)) report("a copy or a fill runs after its memory was freed");
    if (region->is_awaited) report("a copy or a fill runs before the stream has allocated ", region->name);
    return region->content + region->offset_of(address_);
  }

 private:
  const void* address_;
  std::size_t bytes_;
  std::optional<Origin> origin_;
  bool is_valid_;
};

enum class Form { synchronous, asynchronous };

/// The host waits only where CUDA promises that it does. Even cudaMemcpy may return before it has written to a device.
cudaError_t copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind, Stream& stream, Form form) {
  if (bytes == 0) return cudaSuccess;
  const Span to(target, bytes);
  const Span from(source, bytes);
  if (!to.is_valid(kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) ||
      !from.is_valid(kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice))
    return cudaErrorInvalidValue;
  Streams& streams = Streams::get();
  const auto is_on_host = [](const Span& span) { return span.is_pageable() || span.is_pinned(); };
  const bool waits = (is_on_host(to) && is_on_host(from)) ||
                     (form == Form::synchronous && !(to.is_on_device() && (from.is_on_device() || from.is_pageable())));
  if (from.is_pageable() && !waits) {
    if (form == Form::synchronous) streams.wait(streams.end_of(stream));
    const char* first = static_cast<const char*>(source);
    streams.submit(stream, [to, staged = std::vector(first, first + bytes)] {
      std::memcpy(to.content(), staged.data(), staged.size());
    });
  } else {
    const Milestone done = streams.submit(stream, [=] { std::memmove(to.content(), from.content(), bytes); });
    if (waits) streams.wait(done);
  }
  return cudaSuccess;
}

/// Even cudaMemset waits only if the memory is the host's.
cudaError_t fill(void* target, int byte, std::size_t bytes, Stream& stream, Form form) {
  if (bytes == 0) return cudaSuccess;
  const Span span(target, bytes);
  if (!span.is_valid(true)) return cudaErrorInvalidValue;
  const Milestone done = Streams::get().submit(stream, [=] { std::memset(span.content(), byte, bytes); });
  if (form == Form::synchronous && span.is_pinned()) Streams::get().wait(done);
  return cudaSuccess;
}

template <class Body>
cudaError_t with_variable(const void* symbol, cudaStream_t handle, const Body& body) {
  return api_call(handle, [&](Stream& stream) {
    const Region* region = Memory::get().find(device_variable(symbol));
    return region ? body(*region, stream) : cudaErrorInvalidSymbol;
  });
}

cudaError_t copy_to_symbol(const void* symbol, const void* source, std::size_t bytes, std::size_t offset,
                           cudaMemcpyKind kind, cudaStream_t handle, Form form) {
  return with_variable(symbol, handle, [&](const Region& variable, Stream& stream) {
    if (offset > variable.bytes) return cudaErrorInvalidValue;
    return copy(variable.address + offset, source, bytes, kind, stream, form);
  });
}

cudaError_t copy_from_symbol(void* target, const void* symbol, std::size_t bytes, std::size_t offset,
                             cudaMemcpyKind kind, cudaStream_t handle, Form form) {
  return with_variable(symbol, handle, [&](const Region& variable, Stream& stream) {
    if (offset > variable.bytes) return cudaErrorInvalidValue;
    return copy(target, variable.address + offset, bytes, kind, stream, form);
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

cudaError_t cudaMalloc(void** result, size_t bytes) {
  return api_call([&] { return allocate(result, bytes, Origin::device); });
}
cudaError_t cudaMallocAsync(void** result, size_t bytes, cudaStream_t handle) {
  return api_call(handle, [&](Stream& stream) { return allocate(result, bytes, Origin::device, &stream); });
}
cudaError_t cudaMallocManaged(void** result, size_t bytes, unsigned /*flags*/) {
  return api_call([&] { return allocate(result, bytes, Origin::managed); });
}
cudaError_t cudaMallocHost(void** result, size_t bytes) {
  return api_call([&] { return allocate(result, bytes, Origin::pinned); });
}
cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned /*flags*/) { return cudaMallocHost(result, bytes); }

cudaError_t cudaFree(void* address) {
  return api_call([&] { return release(address, false); });
}
cudaError_t cudaFreeAsync(void* address, cudaStream_t handle) {
  return api_call(handle, [&](Stream& stream) { return release(address, false, &stream); });
}
cudaError_t cudaFreeHost(void* address) {
  return api_call([&] { return release(address, true); });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, cudaStream_t handle) {
  return api_call(handle,
                  [&](Stream& stream) { return copy(target, source, bytes, kind, stream, Form::asynchronous); });
}
cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return api_call(nullptr,
                  [&](Stream& stream) { return copy(target, source, bytes, kind, stream, Form::synchronous); });
}

cudaError_t cudaMemsetAsync(void* target, int byte, size_t bytes, cudaStream_t handle) {
  return api_call(handle, [&](Stream& stream) { return fill(target, byte, bytes, stream, Form::asynchronous); });
}
cudaError_t cudaMemset(void* target, int byte, size_t bytes) {
  return api_call(nullptr, [&](Stream& stream) { return fill(target, byte, bytes, stream, Form::synchronous); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t handle) {
  return copy_to_symbol(symbol, source, bytes, offset, kind, handle, Form::asynchronous);
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_to_symbol(symbol, source, bytes, offset, kind, nullptr, Form::synchronous);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t handle) {
  return copy_from_symbol(target, symbol, bytes, offset, kind, handle, Form::asynchronous);
}
cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copy_from_symbol(target, symbol, bytes, offset, kind, nullptr, Form::synchronous);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return with_variable(symbol, nullptr,
                       [&](const Region& variable, Stream&) { return answer(address, variable.address); });
}
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return with_variable(symbol, nullptr, [&](const Region& variable, Stream&) { return answer(bytes, variable.bytes); });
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
      found.device = region->origin == Origin::variable ? current_device : region->device;
      if (region->origin != Origin::device || region->device == current_device) found.devicePointer = found.hostPointer;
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

/// A prefetch has no effect on what a program computes.
#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void* /*block*/, size_t /*bytes*/, cudaMemLocation /*to*/, unsigned /*flags*/,
                                 cudaStream_t /*handle*/) {
#else
cudaError_t cudaMemPrefetchAsync(const void* /*block*/, size_t /*bytes*/, int /*device*/, cudaStream_t /*handle*/) {
#endif
  return cudaSuccess;
}
