#include "short_cuts/judge.hpp"

#include <cmath>

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The distance h at which the arms are compared.
constexpr double probe = 0x1p-13;

bool is_about(double ratio, double expected) { return std::fabs(ratio - expected) < 0.02 * std::fabs(expected); }

bool shrinks(const Sampler::Pair& far, const Sampler::Pair& near) {
  return std::fabs(near.difference()) <= 0.6 * std::fabs(far.difference());
}

}  // namespace

bool Judge::arms_agree(bool is_cache) const {
  return all_of(seq(2U), [&](unsigned seed) {
    return all_of(Sampler(point_, arms_, control_, {}, seed).results(is_cache),
                  [](const Sampler::Pair& pair) { return pair.agrees(); });
  });
}

bool Judge::have_other_slopes() const {
  // The ratio of the gaps is about 1/2 if the slopes differ, and at most about 1/4 if they agree.
  // A gap that does not change its sign with the displacement is a kink within one arm, and not a slope.
  for (const auto [far, near, behind] : zip_equal(pairs({probe}), pairs({probe / 2}), pairs({-probe})))
    if (std::fabs(near.difference()) > 0.3 * std::fabs(far.difference()) && behind.difference() * far.difference() < 0)
      return true;
  return false;
}

bool Judge::arms_converge() const {
  return all_of(zip_equal(pairs({probe}), pairs({probe / 2})),
                [](const auto& both) { return std::apply(shrinks, both); });
}

Judge::Removable Judge::removable(const Sequel* sequel) const {
  const auto at_point = pairs({}, sequel);
  if (none_of(at_point, [](const Sampler::Pair& pair) { return std::isnan(pair.general); })) return {};
  SmallSetVector<std::size_t, 8> found;
  bool loses_slope = false;
  for (const auto [point, far, near, behind, left, right] :
       zip_equal(at_point, pairs({probe}, sequel), pairs({probe / 2}, sequel), pairs({-probe}, sequel),
                 pairs({probe, -2}, sequel), pairs({probe, 2}, sequel))) {
    const double gap = far.difference();
    if (!std::isnan(point.general) || !shrinks(far, near)) continue;
    found.insert(point.index);
    // A gap that is linear in the displacement is a slope. Any other that is as large is a kink.
    loses_slope |= is_about(near.difference() / gap, 0.5) && is_about(behind.difference() / gap, -1) &&
                   is_about((left.difference() + right.difference()) / gap, 2);
  }
  return {to_vector_of<std::size_t>(found), loses_slope};
}

SmallVector<Sampler::Pair> Judge::pairs(Sampler::Displacement displacement, const Sequel* sequel) const {
  Sampler sampler(point_, arms_, control_, displacement, 0);
  return sequel ? sampler.results(*sequel) : sampler.results(false);
}

}  // namespace ebb::compiler
