// What has a derivative on the host, but none on a device.
#pragma once

#include "analysis/activity.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

/// Recursion, foreign calls, and meetings of threads that cannot be reversed.
void check_device_calls(const Activity& activity, std::vector<Refusal>& refusals);

/// Memory whose shadow would need the heap, or a table.
void check_device_memory(const Activity& activity, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler
