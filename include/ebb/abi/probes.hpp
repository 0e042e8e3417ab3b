// What the plugin and the runtime agree on for the slopes at a short cut; see src/short_cuts/probes.hpp.
#pragma once

#include <cstddef>

namespace ebb::detail {

inline constexpr std::size_t most_probed_results = 16;

namespace support {

/// Estimates slopes from a function's values beside a point. `general(context, step, results)` gives the results at a
/// distance `step` from `point`, and returns whether it could. `results` holds those at the point itself. Each becomes
/// the slope there, or NaN if it has none. `epsilon` is the precision of the function.
void slopes_beside(bool (*general)(const void*, double, double*), const void* context, double point, double epsilon,
                   double* results, std::size_t count) noexcept;

}  // namespace support
}  // namespace ebb::detail
