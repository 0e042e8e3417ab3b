// What every function of the stand-in for libcudart does.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>

#include "streams.hpp"

namespace emulator {

inline std::mutex api_lock;
/// A kernel's failure, which every later call returns until the device is reset.
inline cudaError_t lasting_error = cudaSuccess;
inline thread_local cudaError_t last_error = cudaSuccess;

template <class Body>
cudaError_t api_call(const Body& body) {
  const std::scoped_lock guard(api_lock);
  cudaError_t status = lasting_error != cudaSuccess ? lasting_error : body();
  if (lasting_error != cudaSuccess) status = lasting_error;  // The body may have waited for a kernel that failed.
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

/// Gives `body` the stream that `handle` names.
template <class Body>
cudaError_t api_call(cudaStream_t handle, const Body& body) {
  return api_call([&] { return body(Streams::get().find(handle)); });
}

template <class T, class Value>
cudaError_t answer(T* result, const Value& value) {
  if (!result) return cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

/// The address on the device of the variable that the host knows as `symbol`, or null.
void* device_variable(const void* symbol);

}  // namespace emulator
