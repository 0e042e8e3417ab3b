#include "short_cuts/judge.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include <cmath>

#include "short_cuts/sampler.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The distance h at which the arms are compared.
constexpr double probe = 0x1p-10;

bool is_about(double ratio, double expected) { return std::fabs(ratio - expected) < 0.02 * std::fabs(expected); }

}  // namespace

bool Judge::arms_agree(bool is_cache) const {
  return all_of(seq(2U), [&](unsigned seed) {
    return all_of(Sampler(test_, arms_, control_, 0, seed).results(is_cache),
                  [](const Sampler::Pair& pair) { return pair.agrees(); });
  });
}

bool Judge::have_other_slopes() const {
  // The ratio of the gaps is about 1/2 if the slopes differ, and at most about 1/4 if they agree.
  for (const auto [far, near] : zip_equal(gaps(probe), gaps(probe / 2)))
    if (std::fabs(near) > 0.3 * std::fabs(far)) return true;
  return false;
}

bool Judge::has_other_slope_in_limit() const {
  bool has_other = false;
  for (const auto [far, near, before] : zip_equal(gaps(probe), gaps(probe / 2), gaps(-probe))) {
    if (!(std::fabs(near) <= 0.6 * std::fabs(far))) return false;
    has_other |= is_about(near / far, 0.5) && is_about(before / far, -1);
  }
  return has_other;
}

SmallVector<double> Judge::gaps(double distance) const {
  return to_vector_of<double>(map_range(Sampler(test_, arms_, control_, distance, 0).results(false),
                                        [](const Sampler::Pair& pair) { return pair.difference(); }));
}

}  // namespace ebb::compiler
