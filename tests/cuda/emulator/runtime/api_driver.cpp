// libcuda: the contexts, through which Kokkos learns the device of a stream. Each device has one.
#include <cuda.h>

#include "api.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's headers declare it
struct CUctx_st {};

using namespace emulator;

namespace {

CUctx_st contexts[device_count];

CUresult as_result(cudaError_t status) { return status == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

}  // namespace

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return as_result(api_call(handle, [&](Stream& stream) { return answer(context, &contexts[stream.device]); }));
}

CUresult cuCtxPushCurrent(CUcontext context) { return as_result(cudaSetDevice(static_cast<int>(context - contexts))); }
CUresult cuCtxGetDevice(CUdevice* device) { return as_result(cudaGetDevice(device)); }
