// Marks that make derivatives part of a function's interface.
#pragma once

#include <ebb/detail/elementals.hpp>
#include <ebb/detail/plugin.hpp>
#include <ebb/detail/support.hpp>

#if defined(__CUDA__) && !defined(__NVCC__)
#include <ebb/detail/cuda/elementals.hpp>
#include <ebb/detail/cuda/sums.hpp>
#endif

/// On a declaration: every definition and override also exports its derivatives, so callers need no body.
#define EBB_DIFFERENTIABLE EBB_FORWARD_DIFFERENTIABLE EBB_REVERSE_DIFFERENTIABLE

/// The same, and second derivatives too.
#define EBB_TWICE_DIFFERENTIABLE EBB_DIFFERENTIABLE EBB_DETAIL_MARK(twice)

/// The same, for `jvp` alone.
#define EBB_FORWARD_DIFFERENTIABLE EBB_DETAIL_MARK(forward)

/// The same, for `gradient` and `split` alone.
#define EBB_REVERSE_DIFFERENTIABLE EBB_DETAIL_MARK(reverse)
