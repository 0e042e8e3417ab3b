// Ebb's headers need C++17. Under an older standard they would give hundreds of errors, and so would the program after
// an #error. A missing file is the one error at which both GCC and Clang stop.
#pragma once

#if __cplusplus < 201703L
#include "Ebb needs C++17 or later: compile with -std=c++17"
#endif
