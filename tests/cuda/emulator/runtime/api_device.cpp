// libcudart: the devices and their errors.
#include <algorithm>
#include <array>
#include <map>

#include "api.hpp"
#include "memory.hpp"
#include "report.hpp"

namespace emulator {
namespace {

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* description;
};

// Programs print these, so they are worded as libcudart words them.
#define ERROR_TEXT(error, description) {error, #error, description}
constexpr ErrorText error_texts[] = {
    ERROR_TEXT(cudaSuccess, "no error"),
    ERROR_TEXT(cudaErrorInvalidValue, "invalid argument"),
    ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory"),
    ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR_TEXT(cudaErrorInvalidSymbol, "invalid device symbol"),
    ERROR_TEXT(cudaErrorInvalidDeviceFunction, "invalid device function"),
    ERROR_TEXT(cudaErrorInvalidDevice, "invalid device ordinal"),
    ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR_TEXT(cudaErrorNotReady, "device not ready"),
    ERROR_TEXT(cudaErrorAssert, "device-side assert triggered"),
    ERROR_TEXT(cudaErrorLaunchFailure, "unspecified launch failure"),
};
#undef ERROR_TEXT

ErrorText text_of(cudaError_t error) {
  for (const ErrorText& text : error_texts)
    if (text.error == error) return text;
  return {error, "unrecognized error code", "unrecognized error code"};
}

/// Those of an H100 whose host does not share its page tables.
int value_of(cudaDeviceAttr attribute) {
  static const std::map<cudaDeviceAttr, int> values = {
      {cudaDevAttrComputeCapabilityMajor, 9},
      {cudaDevAttrComputeCapabilityMinor, 0},
      {cudaDevAttrMultiProcessorCount, 132},
      {cudaDevAttrWarpSize, warp_size},
      {cudaDevAttrMaxThreadsPerBlock, most_threads_in_block},
      {cudaDevAttrMaxThreadsPerMultiProcessor, 2048},
      {cudaDevAttrMaxRegistersPerBlock, 65536},
      {cudaDevAttrMaxSharedMemoryPerBlock, default_shared_bytes},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, most_shared_bytes},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrPageableMemoryAccess, 0},
      {cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0},
  };
  if (!values.contains(attribute)) report("unknown device attribute ", attribute);
  return values.at(attribute);
}

template <class Body>
cudaError_t with_device(int device, const Body& body) {
  return api_call([&] { return device >= 0 && device < device_count ? body() : cudaErrorInvalidDevice; });
}

}  // namespace
}  // namespace emulator

using namespace emulator;

cudaError_t cudaPeekAtLastError() {
  return api_call([] { return last_error; });
}
cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}
const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, device_count); }
cudaError_t cudaGetDevice(int* device) { return answer(device, current_device); }
cudaError_t cudaSetDevice(int device) {
  return with_device(device, [&] { return answer(&current_device, device); });
}

cudaError_t cudaDeviceSynchronize() {
  return api_call([] {
    Streams::get().wait_for_device(current_device);
    return cudaSuccess;
  });
}

/// It resets both devices.
cudaError_t cudaDeviceReset() {
  const std::scoped_lock guard(api_lock);
  Streams::get().wait_for_all();
  Memory::get().remove_allocations();
  lasting_error = last_error = cudaSuccess;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return with_device(device, [&] { return answer(value, value_of(attribute)); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceProp found{.name = "Ebb's emulator"};
  found.totalGlobalMem = device_bytes;
  found.major = value_of(cudaDevAttrComputeCapabilityMajor);
  found.minor = value_of(cudaDevAttrComputeCapabilityMinor);
  found.multiProcessorCount = value_of(cudaDevAttrMultiProcessorCount);
  found.unifiedAddressing = value_of(cudaDevAttrUnifiedAddressing);
  found.warpSize = warp_size;
  found.maxThreadsPerBlock = most_threads_in_block;
  found.maxThreadsPerMultiProcessor = value_of(cudaDevAttrMaxThreadsPerMultiProcessor);
  found.maxBlocksPerMultiProcessor = 32;
  found.regsPerBlock = found.regsPerMultiprocessor = value_of(cudaDevAttrMaxRegistersPerBlock);
  std::ranges::copy(std::array{1024, 1024, 64}, found.maxThreadsDim);
  std::ranges::copy(std::array{INT32_MAX, UINT16_MAX, UINT16_MAX}, found.maxGridSize);
  found.sharedMemPerMultiprocessor = most_shared_bytes + 1024;
  found.sharedMemPerBlock = default_shared_bytes;
  found.sharedMemPerBlockOptin = most_shared_bytes;
  return with_device(device, [&] { return answer(properties, found); });
}
