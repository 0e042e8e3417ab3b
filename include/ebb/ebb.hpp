// Ebb: automatic differentiation for C++. Compile with ebb++.
#pragma once

#include <ebb/adjoint.hpp>
#include <ebb/check.hpp>
#include <ebb/constant.hpp>
#include <ebb/differentiable.hpp>
#include <ebb/error.hpp>
#include <ebb/forward.hpp>
#include <ebb/gradient.hpp>
#include <ebb/implicit.hpp>
#include <ebb/lanes.hpp>
#include <ebb/matrices.hpp>
#include <ebb/memory.hpp>
#include <ebb/rounding.hpp>
#include <ebb/rule.hpp>
#include <ebb/sparse.hpp>
#include <ebb/split.hpp>
#include <ebb/values.hpp>
#include <ebb/zeros_like.hpp>

#if defined(__CUDA__) && !defined(__NVCC__)

#include <ebb/detail/cuda/in_thread.hpp>
#include <ebb/detail/cuda/launch_adaptor.hpp>
#include <ebb/detail/cuda/thrust.hpp>

#endif
