// Includes CBLAS and Ebb together. This header is a convenience: Ebb differentiates BLAS calls without it too.
#pragma once

// ATLAS's header does not declare C linkage itself.
extern "C" {
#include <cblas.h>
}

#include <ebb/ebb.hpp>
