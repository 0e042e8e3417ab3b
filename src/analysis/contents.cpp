#include "analysis/contents.hpp"

#include <llvm/ADT/STLExtras.h>

namespace ebb::compiler {
namespace {

/// After this much growth, a pointer is taken to advance without end.
constexpr unsigned growth_limit = 3;

const Lane* first_where(const Contents& contents, llvm::function_ref<bool(const Lane&)> matches) {
  const Lane* found = llvm::find_if(contents, matches);
  return found == contents.end() ? nullptr : found;
}

}  // namespace

bool Targets::merge(const Targets& other) {
  bool changed = false;
  for (const Target& added : other) {
    Target* place = llvm::partition_point(targets_, [&](const Target& target) { return target.object < added.object; });
    if (place == targets_.end() || place->object != added.object) {
      targets_.insert(place, {added.object, added.offsets});
      changed = true;
    } else if (const Offsets joined = place->offsets.join(added.offsets); !(joined == place->offsets)) {
      place->offsets = ++place->growth > growth_limit ? joined.widened() : joined;
      changed = true;
    }
  }
  return changed;
}

Targets Targets::shifted(const Offsets& by) const {
  Targets result = *this;
  for (Target& target : result.targets_) target.offsets = target.offsets + by;
  return result;
}

Targets Targets::anywhere(const Offsets& offsets) const {
  Targets result = *this;
  for (Target& target : result.targets_) target.offsets = offsets;
  return result;
}

bool Payload::merge(const Payload& other) {
  const bool is_new = (other.origins & ~origins) != 0 || (other.is_computed && !is_computed);
  origins |= other.origins;
  is_computed |= other.is_computed;
  return targets.merge(other.targets) || is_new;
}

bool Contents::add(std::int64_t offset, const Payload& payload) {
  Lane* place = llvm::partition_point(
      lanes_, [&](const Lane& lane) { return std::pair(lane.offset, lane.kind) < std::pair(offset, payload.kind); });
  if (place != lanes_.end() && place->offset == offset && place->kind == payload.kind) return place->merge(payload);
  lanes_.insert(place, {payload, offset});
  return true;
}

bool Contents::merge(const Contents& other) {
  bool changed = false;
  for (const Lane& lane : other) changed |= add(lane.offset, lane);
  return changed;
}

void Contents::scramble(std::int64_t begin, std::int64_t end, const Payload& source, const llvm::Instruction& cause,
                        bool computes) {
  for (std::int64_t offset = begin; offset < end; ++offset)
    add(offset, {Kind::bits, {}, source.origins, source.cause ? source.cause : &cause, source.is_computed || computes});
}

const Lane* Contents::find(std::int64_t offset, Kind kind) const {
  return first_where(*this, [&](const Lane& lane) { return lane.offset == offset && lane.kind == kind; });
}

const Lane* Contents::find(Kind kind) const {
  return first_where(*this, [&](const Lane& lane) { return lane.kind == kind; });
}

const Lane* Contents::find_number() const {
  return first_where(*this, [](const Lane& lane) { return is_number(lane.kind); });
}

}  // namespace ebb::compiler
