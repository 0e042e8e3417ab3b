// What Ebb knows about CUDA's functions, on the device and on the host.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_cuda(const llvm::Function& function, const Library& library);

/// Whether it allocates as `cudaMalloc(&pointer, bytes)` does.
bool is_cuda_allocation(llvm::StringRef name);

/// The index of the threadIdx or blockIdx that a value reads, as in KernelNeeds.
std::optional<unsigned> coordinate_of(const llvm::Value& value);

/// Likewise, of the blockDim or gridDim.
std::optional<unsigned> extent_of(const llvm::Value& value);

inline constexpr unsigned thread_coordinates = 3;
inline constexpr unsigned shared_space = 3;
inline constexpr unsigned constant_space = 4;

/// (variable, bytes): stands for a kernel's `__shared__` variable until it has a shadow. Dynamic memory has no bytes.
inline constexpr llvm::StringLiteral shared_stand_in = "ebb.shared";

/// The stand-in's shadow, with the same arguments.
inline constexpr llvm::StringLiteral shared_shadow_stand_in = "ebb.shared.shadow";

}  // namespace ebb::compiler
