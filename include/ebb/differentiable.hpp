// Macros that make a function export its derivatives, so that other files and libraries can differentiate its calls.
#pragma once

#include <ebb/abi/plugin.hpp>
#include <ebb/detail/generated/support.hpp>
#include <ebb/detail/maths/elementals.hpp>

#if __has_cpp_attribute(ebb_plugin)
#include <ebb/detail/stand_ins/all.hpp>
#endif

#if defined(__CUDA__) && !defined(__NVCC__)
#include <ebb/detail/cuda/elementals.hpp>
#include <ebb/detail/cuda/groups.hpp>
#include <ebb/detail/cuda/sums.hpp>
#endif

/// Put this on a function's declaration. Every definition and override then exports its forward and reverse
/// derivatives, so callers can be differentiated without its body.
#define EBB_DIFFERENTIABLE EBB_FORWARD_DIFFERENTIABLE EBB_REVERSE_DIFFERENTIABLE

/// Exports second derivatives as well as the first derivatives that EBB_DIFFERENTIABLE exports.
#define EBB_TWICE_DIFFERENTIABLE EBB_DIFFERENTIABLE EBB_DETAIL_MARK(twice)

/// Works like EBB_DIFFERENTIABLE, but exports only the forward derivative, which `jvp` needs.
#define EBB_FORWARD_DIFFERENTIABLE EBB_DETAIL_MARK(forward)

/// Works like EBB_DIFFERENTIABLE, but exports only the reverse derivative, which `gradient` and `split` need.
#define EBB_REVERSE_DIFFERENTIABLE EBB_DETAIL_MARK(reverse)
