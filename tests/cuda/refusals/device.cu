// also: use atomicAdd, and leave its result unused
// also: define EBB_DEVICE_CONTEXT_BYTES as that or more
// also: shuffle or reduce each float or double on its own
#include <cub/warp/warp_reduce.cuh>
#include <ebb/cuda.hpp>

namespace {

__device__ double total;

__device__ double factorial(double x, int n) { return n == 0 ? 1 : x * factorial(x - 1, n - 1); }

EBB_CONSTANT __device__ double waits(double x) {
  __syncthreads();
  return x;
}

__global__ void fence(double* x) {
  x[0] *= x[1];
  __threadfence();  // error: cannot reverse this way of ordering threads
}

__global__ void named_barrier(double* x) {
  x[0] *= x[1];
  __barrier_sync(1);  // error: cannot reverse this way of ordering threads
}

__global__ void assembly(double* x) {
  x[0] *= x[1];
  asm volatile("bar.sync 0;");  // error: cannot reverse this way of ordering threads
}

__global__ void fetches(double* x) { x[1] = atomicAdd(x, x[2]); }  // error: cannot differentiate an atomic operation

__global__ void in_step(double* x) {
  volatile double* v = x;
  v[threadIdx.x] = 1;  // error: cannot reverse a volatile access
}

__global__ void heap(double* x) {
  auto* work = static_cast<double*>(malloc(blockDim.x * sizeof(double)));  // error: the device's heap
  work[threadIdx.x] = x[0];
  x[1] = work[threadIdx.y];
  free(work);
}

__global__ void global(double* x) { total = x[0]; }  // error: a write to a __device__

__global__ void hidden_barrier(double* x) { x[0] *= waits(x[1]); }  // error: but uses a barrier

__global__ void recursion(double* x) {
  x[0] = factorial(x[0], static_cast<int>(threadIdx.x));  // error: the recursive function
}

__global__ void no_rule(double* x) { x[0] = cyl_bessel_i0(x[0]); }  // error: Ebb has no rule for it

__global__ void in_halves(double* x) {
  x[0] = __hiloint2double(__double2hiint(x[1]) + 1, 0);  // error: integer arithmetic on the bits
}

__global__ void from_integer(double* x) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is the fault
  x[0] = *reinterpret_cast<double*>(static_cast<std::size_t>(threadIdx.x) * 8);  // error: made from an integer
}

struct Two {
  double a, b;
};

__global__ void reduces_struct(double* x) {
  __shared__ cub::WarpReduce<Two>::TempStorage room;
  const auto add = [](Two p, Two q) { return Two{p.a + q.a, p.b + q.b}; };
  x[0] = cub::WarpReduce<Two>(room).Reduce({x[0], x[1]}, add).a;  // error: a shuffle that moves the bits of a number
}

// Only the low half of the result comes from the other lane.
__global__ void shuffles_half(double* x) {
  asm("{ .reg .u32 a, b; mov.b64 {a, b}, %1;"  // error: cannot differentiate inline assembly
      "shfl.sync.up.b32 a, a, 1, 0, -1; mov.b64 %0, {a, b}; }"
      : "=d"(x[0])
      : "d"(x[1]));
}

__device__ double unbounded(double x, int n) {
  for (int i = 0; i < n; ++i) x = sin(x);  // error: its tape has no bound
  return x;
}

__device__ double lengthy(double x) {
  for (int i = 0; i < 1000; ++i) x = sin(x);
  return x;
}

__device__ double with_barrier(double x) {
  __syncthreads();  // error: a barrier in a function that one thread differentiates
  return x * x;
}

}  // namespace

__host__ __device__ double elsewhere(double x);

struct Rule {
  static ebb::ValueAndTangent<double> jvp(double x, const double* dx) { return {elsewhere(x), *dx}; }
};
EBB_RULE(elsewhere, Rule);

__device__ double unmarked(double x);

__global__ void calls_out(double* x) {
  x[0] = elsewhere(x[0]);  // error: cannot use a rule in device code
}

__global__ void calls_unmarked(double* x) {
  x[0] = unmarked(x[0]);  // error: its body is not in this file
}

__global__ void in_thread(double* x, int n) {
  ebb::gradient(unbounded)(x[0], n, x + 1, nullptr);
  ebb::gradient(with_barrier)(x[0], x + 1);
  ebb::split(lengthy).primal(x[0], x + 1).context.propagate(1);  // error: this context needs 8024 bytes
}

template <auto... Kernel>
void launch_all(double* x) {
  (ebb::gradient(Kernel).launch({1, 1}, x, x), ...);
}

void requests(double* x) {
  launch_all<fence, named_barrier, assembly, fetches, in_step, heap, global, hidden_barrier, recursion, no_rule,
             in_halves, from_integer, reduces_struct, shuffles_half, calls_out, calls_unmarked>(x);
}
