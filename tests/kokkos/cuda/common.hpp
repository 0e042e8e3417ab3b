// What the tests of Kokkos's CUDA back end share.
#pragma once

#include "../../support/kernels.hpp"
#include "../common.hpp"

// Kokkos's library launches two kernels when it starts. The emulator cannot run their machine code, so it gets these
// under the same names.
namespace Kokkos::Impl {
namespace {
[[maybe_unused]] __global__ void query_cuda_kernel_arch(int* architecture) { *architecture = 900; }
}  // namespace
}  // namespace Kokkos::Impl

namespace desul {
namespace {
[[maybe_unused]] __global__ void init_lock_arrays_cuda_kernel() {}
}  // namespace
}  // namespace desul
