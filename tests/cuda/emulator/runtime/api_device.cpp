// libcudart: the device, its errors, streams and events.
#include <chrono>
#include <cstring>
#include <optional>
#include <set>
#include <utility>

#include "api.hpp"
#include "memory.hpp"
#include "report.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA's headers declare these
struct CUstream_st {};
struct CUevent_st {
  std::optional<std::chrono::steady_clock::time_point> recorded;
};
// NOLINTEND(readability-identifier-naming)

namespace emulator {
namespace {

std::set<cudaStream_t>& streams() {
  static auto* alive = new std::set<cudaStream_t>{nullptr, cudaStreamLegacy, cudaStreamPerThread};
  return *alive;
}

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
  return api_call([&] { return device == 0 ? body() : cudaErrorInvalidDevice; });
}

template <class Body>
cudaError_t with_event(cudaEvent_t event, cudaStream_t stream, const Body& body) {
  return api_call(stream, [&] { return event ? body() : cudaErrorInvalidResourceHandle; });
}

}  // namespace

void check_stream(cudaStream_t stream) {
  if (!streams().contains(stream)) report("the program uses a stream that was destroyed or never created");
}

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

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return with_device(device, succeed); }
cudaError_t cudaDeviceSynchronize() { return api_call(succeed); }

cudaError_t cudaDeviceReset() {
  const std::scoped_lock guard(api_lock);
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
  found.warpSize = warp_size;
  found.maxThreadsPerBlock = most_threads_in_block;
  found.sharedMemPerBlock = default_shared_bytes;
  found.sharedMemPerBlockOptin = most_shared_bytes;
  return with_device(device, [&] { return answer(properties, found); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return api_call([&] { return answer(stream, *streams().insert(new CUstream_st).first); });
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return api_call(stream, succeed); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return api_call(stream, succeed); }

/// The object stays, so that no later stream has its address.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call(stream, [&] {
    if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return cudaErrorInvalidResourceHandle;
    streams().erase(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return with_event(event, stream, succeed);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return api_call([&] { return answer(event, new CUevent_st); });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return with_event(event, nullptr, succeed); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return with_event(event, nullptr, succeed); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return with_event(event, stream, [&] { return answer(&event->recorded, std::chrono::steady_clock::now()); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call([&] {
    if (!start || !end || !start->recorded || !end->recorded) return cudaErrorInvalidResourceHandle;
    return answer(milliseconds, std::chrono::duration<float, std::milli>(*end->recorded - *start->recorded).count());
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return with_event(event, nullptr, [&] {
    delete event;
    return cudaSuccess;
  });
}
