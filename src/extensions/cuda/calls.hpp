// What Ebb knows about CUDA's functions, on the device and on the host.
#pragma once

#include "ir/devices.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_cuda(const llvm::Function& function, const Library& library);

/// Returns whether the named function allocates as `cudaMalloc(&pointer, bytes)` does.
bool is_cuda_allocation(llvm::StringRef name);

/// Returns the *coordinate* that a value reads: 0 to 2 for threadIdx.x, y and z, and 3 to 5 for blockIdx. KernelNeeds
/// uses the same numbers.
std::optional<unsigned> coordinate_of(const llvm::Value& value);

/// Returns the coordinate whose extent a value reads: 0 to 2 for blockDim, and 3 to 5 for gridDim.
std::optional<unsigned> extent_of(const llvm::Value& value);

inline constexpr unsigned thread_coordinates = 3;

/// libdevice is CUDA's maths library for device code.
inline constexpr llvm::StringLiteral libdevice_prefix = "__nv_";

inline bool is_of_libdevice(const llvm::Function& function) { return function.getName().starts_with(libdevice_prefix); }

}  // namespace ebb::compiler
