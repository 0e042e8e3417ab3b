// This header is empty. Clad needs it for the standard containers, but Ebb differentiates their own code.
#pragma once

#include <clad/Differentiator/Differentiator.h>

#include <array>
#include <memory>
#include <tuple>
#include <vector>
