// Provides derivatives of CUDA kernels, of device functions, and of host functions that launch kernels.
#pragma once

#ifndef __CUDA__
#error "<ebb/cuda.hpp> needs a CUDA file that is compiled by ebb++"
#endif

#include <ebb/ebb.hpp>
