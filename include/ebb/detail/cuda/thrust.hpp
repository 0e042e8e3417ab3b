// Stand-ins for Thrust's algorithms whose kernels have no derivative. Thrust need not be included, so its functions are
// found by their arguments.
#pragma once

#include <ebb/detail/stand_ins/adaptor.hpp>

namespace ebb::detail {

struct AlwaysTrue {
  template <class T>
  __host__ __device__ bool operator()(const T& /*entry*/) const {
    return true;
  }
};

namespace launching_stand_ins {

/// Since CUDA 12.9, transform passes its arrays to its kernel in a union. transform_if still has a plain loop.
struct Transform {
  static constexpr const char* names = "thrust::cuda_cub::transform";

  template <class Original, class Policy, class Input, class Output, class Function>
  static Output call(Original /*original*/, Policy& policy, Input first, Input last, Output result, Function function) {
    return transform_if(policy, first, last, result, function, AlwaysTrue());
  }

  template <class Original, class Policy, class Input, class Other, class Output, class Function>
  static Output call(Original /*original*/, Policy& policy, Input first, Input last, Other other, Output result,
                     Function function) {
    const Input stencil = first;
    return transform_if(policy, first, last, other, stencil, result, function, AlwaysTrue());
  }
};

}  // namespace launching_stand_ins
}  // namespace ebb::detail
