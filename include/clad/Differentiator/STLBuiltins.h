// Clad needs this header for the standard containers. Ebb differentiates their own code.
#pragma once

#include <clad/Differentiator/Differentiator.h>

#include <array>
#include <memory>
#include <tuple>
#include <vector>
