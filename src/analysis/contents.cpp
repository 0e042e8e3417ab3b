#include "analysis/contents.hpp"

#include <llvm/ADT/STLExtras.h>

#include <cassert>

namespace ebb::compiler {
namespace {

/// After this much growth, a pointer is taken to advance without end.
constexpr unsigned growth_limit = 3;

const Field* first_where(const Contents& contents, llvm::function_ref<bool(const Field&)> matches) {
  const Field* found = llvm::find_if(contents, matches);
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
  assert(kind == other.kind && "payloads of different kinds stay apart");
  const bool is_new = (other.origins & ~origins) != 0 || (other.is_computed && !is_computed);
  origins |= other.origins;
  is_computed |= other.is_computed;
  return targets.merge(other.targets) || is_new;
}

bool Contents::add(std::int64_t offset, const Payload& payload) {
  Field* place = llvm::partition_point(fields_, [&](const Field& field) {
    return std::pair(field.offset, field.kind) < std::pair(offset, payload.kind);
  });
  if (place != fields_.end() && place->offset == offset && place->kind == payload.kind) return place->merge(payload);
  fields_.insert(place, {payload, offset});
  return true;
}

bool Contents::merge(const Contents& other) {
  bool changed = false;
  for (const Field& field : other) changed |= add(field.offset, field);
  return changed;
}

void Contents::scramble(std::int64_t begin, std::int64_t end, const Payload& source, const llvm::Instruction& cause,
                        bool computes) {
  for (std::int64_t offset = begin; offset < end; ++offset)
    add(offset, {Kind::bits, {}, source.origins, source.cause ? source.cause : &cause, source.is_computed || computes});
}

const Field* Contents::find(std::int64_t offset, Kind kind) const {
  return first_where(*this, [&](const Field& field) { return field.offset == offset && field.kind == kind; });
}

const Field* Contents::find(Kind kind) const {
  return first_where(*this, [&](const Field& field) { return field.kind == kind; });
}

const Field* Contents::find_number() const {
  return first_where(*this, [](const Field& field) { return is_number(field.kind); });
}

Contents pointer_to(const Targets& targets) {
  Contents contents;
  if (!targets.empty()) contents.add(0, {Kind::pointer, targets});
  return contents;
}

}  // namespace ebb::compiler
