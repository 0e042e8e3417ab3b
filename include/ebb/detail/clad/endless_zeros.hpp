// Provides zeros for an array of unknown length.
#pragma once

#include <ebb/constant.hpp>

namespace ebb::detail {

/// Returns the middle of a range of zeros that extends as far as the machine's memory size on each side.
EBB_CONSTANT void* borrow_zeros();

/// Sets the whole range to zero again.
void wipe_zeros(const void* middle);

EBB_CONSTANT void return_zeros(const void* middle, bool is_dirty) noexcept;

}  // namespace ebb::detail
