#include "mpi/shared_shadows.hpp"

#include <algorithm>
#include <cmath>
#include <ebb/abi/windows.hpp>

#include "mpi/flight.hpp"
#include "mpi/shape.hpp"

namespace ebb::detail::mpi {
namespace {

/// A change travels as the three members of its place, and then the new value.
constexpr std::size_t change_length = 4;

bool is_unchanged(double before, double now) { return before == now || (std::isnan(before) && std::isnan(now)); }

}  // namespace

SharedShadows::Values SharedShadows::current(Arena& arena) const {
  struct Search {
    const RmaWindow& window;
    Plane plane;
    Values found;
  };
  const auto visit = [](void* context, const char* primal, const void* shadow) {
    auto& [window, plane, found] = *static_cast<Search*>(context);
    for (std::size_t segment = 0; segment < window.segments.size(); ++segment)
      if (const std::size_t offset = reinterpret_cast<std::uintptr_t>(primal) -
                                     reinterpret_cast<std::uintptr_t>(window.segments[segment].begin);
          offset < window.segments[segment].bytes)
        found[{segment, offset, plane}] = read_number(shadow, static_cast<Content>(plane));
  };
  Search search{*window_, {}, {}};
  for (const Plane plane : {Plane::single_precision, Plane::double_precision, Plane::extended_precision})
    for_each_looked_up(arena, search.plane = plane, visit, &search);
  return std::move(search.found);
}

Numbers SharedShadows::changes(Arena& arena) const {
  Values now = current(arena);
  for (const auto& entry : twin_) now.try_emplace(entry.first, 0);
  Numbers found;
  for (const auto& [place, value] : now)
    if (const auto before = twin_.find(place); !is_unchanged(before == twin_.end() ? 0 : before->second, value))
      found.insert(found.end(), {static_cast<double>(place.segment), static_cast<double>(place.offset),
                                 static_cast<double>(place.plane), value});
  return found;
}

void SharedShadows::set(Arena& arena, const Place& place, double value) const {
  write_number(arena.look_up(window_->segments[place.segment].begin + place.offset, place.plane),
               static_cast<Content>(place.plane), value);
}

bool SharedShadows::merge(Arena* arena) {
  const Communicator& comm = *window_->comm;
  const auto ranks = static_cast<std::size_t>(comm.size);
  Numbers own = arena ? changes(*arena) : Numbers();
  const Numbers lengths = Flight::run({Pattern::allgather, 0, {1, 1, {}}, {1, ranks, {}}},
                                      {arena ? static_cast<double>(own.size()) : -1}, comm);
  if (!arena || *std::min_element(lengths.begin(), lengths.end()) < 0) return false;
  const Route route{Pattern::allgather, 0, {own.size(), 1, {}}, Counts::of(lengths), true};
  if (route.received.total() == 0) return true;
  const Numbers all = Flight::run(route, std::move(own), comm);

  Values merged;
  for (auto next = all.begin(); next != all.end(); next += change_length) {
    const Place place{static_cast<std::size_t>(next[0]), static_cast<std::size_t>(next[1]),
                      static_cast<Plane>(static_cast<int>(next[2]))};
    if (const auto [entry, is_first] = merged.try_emplace(place, next[3]); !is_first)
      entry->second += std::isfinite(twin_[place]) ? next[3] - twin_[place] : next[3];
  }
  for (auto [place, value] : merged) {
    // The twin must be rounded as the shadow is, or every rank would seem to have changed it.
    if (place.plane == Plane::single_precision) value = static_cast<float>(value);
    set(*arena, place, value);
    twin_[place] = value;
  }
  return true;
}

void SharedShadows::clear(Arena& arena) {
  for (const auto& entry : current(arena)) set(arena, entry.first, 0);
  forget_twin();
}

}  // namespace ebb::detail::mpi
