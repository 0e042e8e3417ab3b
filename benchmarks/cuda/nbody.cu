// The gravitational acceleration of each body by all others, through tiles in shared memory. `w` is a body's mass.
#include "compare.hpp"

constexpr int block = 128;
constexpr float softening = 0.01F;

__device__ float3 offset_between(float4 from, float4 to) { return {to.x - from.x, to.y - from.y, to.z - from.z}; }
__device__ float dot(float3 a, float3 b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
__device__ float3 add_scaled(float3 sum, float scale, float3 v) {
  return {sum.x + (scale * v.x), sum.y + (scale * v.y), sum.z + (scale * v.z)};
}

__global__ void nbody(const float4* bodies, float3* accelerations, int n) {
  __shared__ float4 tile[block];
  const int t = threadIdx.x;
  const int i = (blockIdx.x * block) + t;
  const float4 own = i < n ? bodies[i] : float4{};
  float3 sum{};
  for (int start = 0; start < n; start += block) {
    tile[t] = start + t < n ? bodies[start + t] : float4{};
    __syncthreads();
    for (const float4 other : tile) {
      const float3 offset = offset_between(own, other);
      const float inverse = rsqrtf(dot(offset, offset) + softening);
      sum = add_scaled(sum, other.w * inverse * inverse * inverse, offset);
    }
    __syncthreads();
  }
  if (i < n) accelerations[i] = sum;
}

/// a = m s³ d, with s = (d·d + softening)^(-1/2)   ⇒   dm += s³ (da·d), dd += m s³ (da - 3 s² (da·d) d)
struct Pull {
  __device__ Pull(float4 pulled, float4 source, float3 seed) : offset(offset_between(pulled, source)) {
    const float inverse = rsqrtf(dot(offset, offset) + softening);
    const float square = inverse * inverse;
    const float cube = square * inverse;
    const float along = dot(seed, offset);
    strength = source.w * cube;
    dmass = cube * along;
    direction = add_scaled(seed, -3 * square * along, offset);
  }

  float3 offset;
  float strength;
  float dmass;
  float3 direction;  ///< Times the strength, it is the offset's adjoint.
};

__device__ void add_atomically(float4& sum, float3 position) {
  atomicAdd(&sum.x, position.x);
  atomicAdd(&sum.y, position.y);
  atomicAdd(&sum.z, position.z);
}

/// Each pair is computed twice, by a thread that stands for each of its bodies, so that the inner loops need no
/// atomics.
__global__ void nbody_by_hand(const float4* __restrict__ bodies, float3* __restrict__ accelerations, int n,
                              float4* __restrict__ dbodies, float3* __restrict__ daccelerations) {
  __shared__ float4 tile[block];
  __shared__ float4 pulled[block];
  __shared__ float3 seeds[block];
  const int t = threadIdx.x;
  const int i = (blockIdx.x * block) + t;
  const float4 own = pulled[t] = i < n ? bodies[i] : float4{};
  const float3 seed = seeds[t] = i < n ? daccelerations[i] : float3{};
  float3 sum{};
  float3 dposition{};
  for (int start = 0; start < n; start += block) {
    const float4 source = tile[t] = start + t < n ? bodies[start + t] : float4{};
    __syncthreads();
    for (const float4 other : tile) {
      const Pull pull(own, other, seed);
      sum = add_scaled(sum, pull.strength, pull.offset);
      dposition = add_scaled(dposition, -pull.strength, pull.direction);
    }
    float3 dsource{};
    float dmass = 0;
    for (int k = 0; k < block; ++k) {
      const Pull pull(pulled[k], source, seeds[k]);
      dsource = add_scaled(dsource, pull.strength, pull.direction);
      dmass += pull.dmass;
    }
    if (start + t < n) {
      add_atomically(dbodies[start + t], dsource);
      atomicAdd(&dbodies[start + t].w, dmass);
    }
    __syncthreads();
  }
  if (i >= n) return;
  accelerations[i] = sum;
  daccelerations[i] = {};
  add_atomically(dbodies[i], dposition);
}

int main(int count, char** arguments) {
  const Options options(count, arguments);
  const int n = options.is_small ? 150 : 1 << 16;
  const Operand<float, float4> bodies(n, /*seed=*/1);
  const Operand<float, float3> accelerations(n, /*seed=*/2);
  return compare<nbody, nbody_by_hand>("nbody", options, blocks_for(n, block), block, n, bodies, accelerations);
}
