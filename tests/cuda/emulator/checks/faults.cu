// Programs that are broken on purpose. The argument names one; faults.sh looks for what its comment announces.
#include <cstdio>
#include <map>
#include <string>

#include "managed.hpp"

constexpr int threads = 64;

// missing_barrier: race at byte .* of the shared variable 'missing_barrier.*tile'.*in the kernel missing_barrier
__global__ void missing_barrier(double* x) {
  __shared__ double tile[threads];
  tile[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = tile[(threadIdx.x + 1) % threads];
}

// early_overwrite: race at byte .* of the shared variable
__global__ void early_overwrite(double* x) {
  __shared__ double tile[threads];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  tile[threadIdx.x] += tile[0];
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x];
}

// warp_barrier_for_block: race at byte .* of an allocation
__global__ void warp_barrier_for_block(double* x) {
  x[threadIdx.x] = -1;
  __syncwarp();
  x[threads + threadIdx.x] = x[threadIdx.x ^ 32];
}

// shuffle_for_barrier: race at byte .* of an allocation
__global__ void shuffle_for_barrier(double* x) {
  x[threadIdx.x] = -1;
  x[threads + threadIdx.x] = x[__shfl_xor_sync(~0U, threadIdx.x, 1)];
}

// missing_atomic: race at byte 0 .* of this block.*in the kernel missing_atomic
__global__ void missing_atomic(double* x) { *x += 1; }

// blocks_collide: race at byte 0 .* of another block
__global__ void blocks_collide(double* x) {
  __syncthreads();
  if (threadIdx.x == 0) *x += 1;
  __syncthreads();
}

// half_atomic: race at byte 0 .*atomic
__global__ void half_atomic(double* x) {
  if (threadIdx.x == 9) x[1] = *x;
  atomicAdd(x, 1);
}

// different_values: race at byte 0 .* this write and the write
__global__ void different_values(double* x) { *x = threadIdx.x == 40 ? 1 : 2; }

// divergent_barrier: different aligned barriers.*in the kernel divergent_barrier
__global__ void divergent_barrier(double* x) {
  if (threadIdx.x < 5) {
    __syncthreads();
    atomicAdd(x, 1);
  } else {
    x[threadIdx.x] = 0;
    __syncthreads();
  }
}

// deadlock: deadlock.*63 threads, from 0, wait for barrier 0.*1 threads, from 3, wait for the lanes 0xffffffff
__global__ void deadlock(double* /*x*/) {
  if (threadIdx.x == 3) __syncwarp();
  __syncthreads();
}

// outside_own_mask: lane 31 is not in its own mask
__global__ void outside_own_mask(double* /*x*/) { __syncwarp(~0U >> 1); }

// past_the_end: out-of-bounds write of 8 bytes at byte 1024 of an allocation of 1024 bytes
__global__ void past_the_end(double* x) { x[threads + threadIdx.x + 1] = 0; }

// past_shared: out-of-bounds write of 8 bytes at byte 512 of dynamic shared memory of 512 bytes
__global__ void past_shared(double* /*x*/) {
  extern __shared__ double dynamic[];
  dynamic[threadIdx.x + 1] = 0;
}

// misaligned: misaligned write of 8 bytes at byte 4 of
__global__ void misaligned(double* x) { *reinterpret_cast<double*>(reinterpret_cast<char*>(x) + 4) = 0; }

// atomic_on_stack: atomic on the thread's own stack
__global__ void atomic_on_stack(double* x) {
  double own = 0;
  atomicAdd(x[1] > 0 ? &own : x, 1);
}

// host_pointer: out-of-bounds read .* the host's memory
// freed: out-of-bounds read .* freed
__global__ void look(const double* x) { printf("%g", *x); }

// host_access: host code touched device memory, at byte 8 of an allocation of 16 bytes
// dead_stream: a stream that was destroyed
void misuse_on_host(const std::string& name) {
  double on_host = 0;
  double* on_device = nullptr;
  cudaMalloc(&on_device, 2 * sizeof(double));
  if (name == "host_pointer") look<<<1, 1>>>(&on_host);
  if (name == "host_access") std::printf("%g", on_device[1]);
  cudaFree(on_device);
  if (name == "freed") look<<<1, 1>>>(on_device);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  if (name == "dead_stream") cudaStreamSynchronize(stream);
}

// undefined_values: ^-?nan in shared memory, -?nan in global memory, -?nan from lane 5, 100% of 4294967296 $
__global__ void undefined_values(const double* fresh) {
  __shared__ volatile double tile[2];
  const double absent = __shfl_sync(1, 1.0, 5);
  printf("%.1f in %s memory, %g in global memory, %g from lane %d, 100%% of %lld\n", tile[1], "shared", *fresh, absent,
         5, 1LL << 32);
}

// trap: ^cudaErrorLaunchFailure, then cudaSuccess $
__global__ void trap() {
  __syncthreads();
  if (threadIdx.x == 7) __trap();
  __syncthreads();
}

__global__ void count_converged(int* counts) { atomicAdd(counts + (__activemask() == ~0U ? 0 : 1), 1); }

/// What a program must not rely on.
void show_what_is_open(const std::string& name) {
  if (name == "undefined_values") {
    double* fresh = nullptr;
    cudaMalloc(&fresh, sizeof(double));
    undefined_values<<<1, 1>>>(fresh);
  } else if (name == "trap") {
    trap<<<1, threads>>>();
    const cudaError_t failure = cudaDeviceSynchronize();
    cudaDeviceReset();
    count_converged<<<1, threads>>>(zeros<int>(2));
    std::printf("%s, then %s\n", cudaGetErrorName(failure), cudaGetErrorName(cudaDeviceSynchronize()));
  } else if (name == "active_masks") {
    int* counts = zeros<int>(2);
    count_converged<<<20, threads>>>(counts);
    cudaDeviceSynchronize();
    std::printf("%s whole warps, %s parts\n", counts[0] > 0 ? "some" : "no", counts[1] > 0 ? "some" : "no");
  }
}

__global__ void set_one(double* x) { *x = 1; }

// early_read: ^read 0 $
// waits_for_other_device: ^read 0 $
// other_device: write of another device's memory, at byte 0
// The schedule decides whether the other cases fail, so faults.sh names their seeds.
void forget_to_wait(const std::string& name) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  double* x = zeros<double>(1);
  double on_host = 0;
  if (name == "early_read" || name == "waits_for_other_device") {
    set_one<<<1, 1>>>(x);
    cudaSetDevice(1);
    if (name == "waits_for_other_device") cudaDeviceSynchronize();
    std::printf("read %g\n", *x);
  } else if (name == "other_device") {
    cudaMalloc(&x, sizeof *x);
    cudaSetDevice(1);
    set_one<<<1, 1>>>(x);
  } else if (name == "early_copy") {
    set_one<<<1, 1, 0, stream>>>(x);
    cudaMemcpy(&on_host, x, sizeof *x, cudaMemcpyDeviceToHost);
    std::printf("read %g\n", on_host);
  } else if (name == "late_upload") {
    cudaMalloc(&x, sizeof *x);
    cudaMemcpy(x, &on_host, sizeof *x, cudaMemcpyHostToDevice);
    look<<<1, 1, 0, stream>>>(x);
  } else if (name == "early_use") {
    cudaMallocAsync(&x, sizeof *x, nullptr);
    set_one<<<1, 1, 0, stream>>>(x);
  } else if (name == "early_free") {
    cudaMallocAsync(&x, sizeof *x, stream);
    cudaStreamSynchronize(stream);
    set_one<<<1, 1, 0, stream>>>(x);
    cudaFreeAsync(x, nullptr);
  }
  cudaStreamSynchronize(stream);
}

#define NAMED(kernel) {#kernel, kernel}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const std::string name = arguments[1];
  const std::map<std::string, void (*)(double*)> kernels = {NAMED(missing_barrier),
                                                            NAMED(early_overwrite),
                                                            NAMED(warp_barrier_for_block),
                                                            NAMED(shuffle_for_barrier),
                                                            NAMED(missing_atomic),
                                                            NAMED(blocks_collide),
                                                            NAMED(half_atomic),
                                                            NAMED(different_values),
                                                            NAMED(divergent_barrier),
                                                            NAMED(deadlock),
                                                            NAMED(outside_own_mask),
                                                            NAMED(past_the_end),
                                                            NAMED(past_shared),
                                                            NAMED(misaligned),
                                                            NAMED(atomic_on_stack)};
  if (const auto found = kernels.find(name); found != kernels.end()) {
    auto* x = managed<double>(2 * threads, [](int i) { return i + 3; });
    found->second<<<name == "blocks_collide" ? 2 : 1, threads, threads * sizeof(double)>>>(x);
  }
  misuse_on_host(name);
  show_what_is_open(name);
  forget_to_wait(name);
}
