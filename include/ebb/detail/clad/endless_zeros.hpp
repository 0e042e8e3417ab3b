// Zeros for an array whose length nobody states.
#pragma once

#include <ebb/constant.hpp>

namespace ebb::detail {

/// The middle of a stretch of zeros that is as long as the machine's memory on each side.
EBB_CONSTANT void* borrow_zeros();

/// Sets the whole stretch to zero again.
void wipe_zeros(const void* middle);

EBB_CONSTANT void return_zeros(const void* middle, bool is_dirty) noexcept;

}  // namespace ebb::detail
