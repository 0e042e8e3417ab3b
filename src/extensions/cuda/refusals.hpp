// Refuses code that has a derivative on the host, but none on a device.
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Refuses recursion, rules, indirect calls, pointers made from integers, and synchronisation that cannot be reversed.
void check_device_calls(const Activity& activity, std::vector<Refusal>& refusals);

/// Refuses memory whose shadow would need the heap or a table, and volatile or atomic accesses that cannot be reversed.
void check_device_memory(const Activity& activity, std::vector<Refusal>& refusals);

/// Refuses a host function's launch of a library's kernel whose arguments can have no shadows on the device.
void check_launches(const Activity& activity, std::vector<Refusal>& refusals);

/// Rewords the refusals of integer shuffles that carry a number's bits, which would otherwise name an intrinsic.
void explain_shuffles(std::vector<Refusal>& refusals);

/// Rewords the refusals of inline assembly that is an atomic operation, as all of Kokkos's are.
void explain_atomics(std::vector<Refusal>& refusals);

}  // namespace ebb::compiler
