// The stand-in for libcudart answers as the real one does.
#include <cassert>
#include <cstdint>

#include "../../../support/expect.hpp"
#include "managed.hpp"

__global__ void __launch_bounds__(128) add_one(int* x) { x[threadIdx.x] += 1; }

__global__ void use_shared(int last, int* x) {
  __shared__ int fixed[256];
  extern __shared__ int dynamic[];
  fixed[*x] = dynamic[last] = 3;
  __syncthreads();
  *x = fixed[last % 2] + dynamic[last];
}

__global__ void insist(int value) { assert(value > static_cast<int>(threadIdx.x)); }

void test_copies() {
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  int* pinned = nullptr;
  int* x = nullptr;
  cudaMallocHost(&pinned, 4 * sizeof(int));
  cudaMallocAsync(&x, 4 * sizeof(int), stream);
  cudaEventRecord(start, stream);
  cudaMemsetAsync(x, 0, 4 * sizeof(int), stream);
  for (int i = 0; i < 300; ++i) add_one<<<1, 1 + (i % 2), 0, stream>>>(x);
  cudaMemcpyAsync(x + 3, x, sizeof(int), cudaMemcpyDeviceToDevice, stream);
  cudaMemcpyAsync(pinned, x, 4 * sizeof(int), cudaMemcpyDefault, stream);
  cudaEventRecord(end, stream);
  cudaFreeAsync(x, stream);
  check::that(finished() && pinned[0] == 300 && pinned[1] == 150 && pinned[2] == 0 && pinned[3] == 300, "the copies");
  float milliseconds = 0;
  check::that(cudaEventElapsedTime(&milliseconds, start, end) == cudaSuccess && milliseconds > 0, "time passes");
  check::that(cudaFreeHost(pinned) == cudaSuccess && cudaStreamDestroy(stream) == cudaSuccess, "clearing up");
}

__global__ void append(int* x, int digit) { *x = (*x * 10) + digit; }

void test_order() {
  cudaStream_t blocking = nullptr;
  cudaStream_t apart = nullptr;
  cudaEvent_t event = nullptr;
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  int* x = zeros<int>(1);
  append<<<1, 1, 0, blocking>>>(x, 1);
  append<<<1, 1>>>(x, 2);
  append<<<1, 1, 0, cudaStreamPerThread>>>(x, 3);
  cudaEventRecord(event, cudaStreamPerThread);
  cudaStreamWaitEvent(apart, event);
  cudaEventRecord(event, blocking);  // The stream still waits for the earlier record.
  append<<<1, 1, 0, apart>>>(x, 4);
  cudaStreamSynchronize(apart);
  check::that(*x == 1234, "the default stream and an event order other streams");

  append<<<1, 1, 0, apart>>>(x, 5);
  while (cudaStreamQuery(apart) == cudaErrorNotReady) continue;
  check::that(*x == 12345, "a query ends");
  append<<<1, 1, 0, apart>>>(x, 6);
  cudaStreamDestroy(apart);
  check::that(finished() && *x == 123456, "a destroyed stream finishes its work");
}

cudaMemoryType type_of(const void* address) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, address);
  return attributes.type;
}

void test_allocations() {
  char* block = nullptr;
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  check::that(cudaMalloc(&block, total + 1) == cudaErrorMemoryAllocation, "too large a request fails");
  check::that(cudaPeekAtLastError() == cudaErrorMemoryAllocation && cudaGetLastError() == cudaErrorMemoryAllocation &&
                  cudaGetLastError() == cudaSuccess,
              "an error is kept until it is taken");
  cudaMalloc(&block, 1024);
  check::that(type_of(block + 1023) == cudaMemoryTypeDevice && type_of(zeros<int>(1)) == cudaMemoryTypeManaged &&
                  type_of(&free) == cudaMemoryTypeUnregistered,
              "each pointer has its type");

  void* function = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion("cuMemGetAddressRange", &function, 3020, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint("cuMemGetAddressRange", &function, cudaEnableDefault);
#endif
  const auto get_range = reinterpret_cast<int (*)(char**, std::size_t*, const void*)>(function);
  char* start = nullptr;
  check::that(get_range(&start, &total, block + 100) == 0 && start == block && total == 1024, "the range is found");
  check::that(get_range(&start, &total, &free) != 0, "the host's memory has no range");
  check::that(cudaFree(block + 4) == cudaErrorInvalidValue && cudaFree(block) == cudaSuccess, "only a start is freed");
  cudaGetLastError();
}

void test_limits() {
  int* x = zeros<int>(256);
  use_shared<<<1, dim3(32, 33)>>>(0, x);
  check::that(!finished(), "a block has at most 1024 threads");
  add_one<<<0, 1>>>(x);
  check::that(!finished(), "a grid is not empty");
  add_one<<<1, 129>>>(x);
  check::that(!finished(), "launch bounds hold");
  use_shared<<<1, 1, 48 << 10>>>(0, x);
  check::that(!finished() && *x == 0, "much shared memory must be asked for");

  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, use_shared);
  check::that(attributes.sharedSizeBytes == 1024 && attributes.maxDynamicSharedSizeBytes == 47 << 10, "the attributes");
  int most = 0;
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  check::that(!finished(), "static shared memory counts too");
  most -= 1024;
  cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  use_shared<<<1, 1, most>>>((most / 4) - 2, x);
  check::that(finished() && *x == 6, "all shared memory can be had");
}

void test_assertions() {
  insist<<<2, 40>>>(40);
  check::that(finished(), "an assertion holds");
  insist<<<2, 40>>>(39);
  check::that(cudaDeviceSynchronize() == cudaErrorAssert, "an assertion fails");
  cudaGetLastError();
  check::that(cudaDeviceSynchronize() == cudaErrorAssert, "a kernel's failure lasts");
}

int main() {
  test_copies();
  test_order();
  test_allocations();
  test_limits();
  test_assertions();
  return check::failures;
}
