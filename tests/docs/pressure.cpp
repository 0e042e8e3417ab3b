// The other file of libraries.cpp.
#include <ebb/differentiable.hpp>

EBB_DIFFERENTIABLE double pressure(double density) { return density * density; }
