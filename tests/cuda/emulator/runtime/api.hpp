// What every function of the stand-in for libcudart does.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>

namespace emulator {

inline std::mutex api_lock;
/// A kernel's failure, which every later call returns until the device is reset.
inline cudaError_t lasting_error = cudaSuccess;
inline thread_local cudaError_t last_error = cudaSuccess;

template <class Body>
cudaError_t api_call(const Body& body) {
  const std::scoped_lock guard(api_lock);
  const cudaError_t status = lasting_error != cudaSuccess ? lasting_error : body();
  if (status != cudaSuccess) last_error = status;
  return status;
}

/// Reports a stream that was destroyed or never made.
void check_stream(cudaStream_t stream);

/// All work is done at once, so a stream orders nothing more.
template <class Body>
cudaError_t api_call(cudaStream_t stream, const Body& body) {
  return api_call([&] {
    check_stream(stream);
    return body();
  });
}

inline cudaError_t succeed() { return cudaSuccess; }

template <class T, class Value>
cudaError_t answer(T* result, const Value& value) {
  if (!result) return cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

/// The address on the device of the variable that the host knows as `symbol`, or null.
void* device_variable(const void* symbol);

}  // namespace emulator
