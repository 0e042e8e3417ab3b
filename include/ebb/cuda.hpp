// Derivatives of CUDA kernels, of functions within them, and of host functions that launch them.
#pragma once

#ifndef __CUDA__
#error "<ebb/cuda.hpp> needs a CUDA file that is compiled by ebb++"
#endif

#include <ebb/ebb.hpp>
