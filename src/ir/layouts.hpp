// The properties of a layout that depend on the layouts to which it points.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

/// Sets `reaches_numbers`, `reaches_bytes` and `is_regular`. The layouts must point only to each other.
void summarise(std::deque<Layout>& layouts);

}  // namespace ebb::compiler
