#include "mpi/inner_tangents.hpp"

#include <algorithm>
#include <ebb/detail/generated/nested.hpp>

namespace ebb::detail::mpi {

InnerTangents::InnerTangents(const Operand& operand, Arena& outer, bool is_written) : length_(operand.length()) {
  if (!operand.has_inner_tangents()) return;
  const TangentCall& call = *operand.bindings->tangents;
  const Binding& inner = operand.is_in_receive_buffer ? call.inner.received : call.inner.sent;
  const Binding& of_inner = operand.is_in_receive_buffer ? call.outer.received : call.outer.sent;
  std::size_t next = 0;
  operand.region.for_each_number(operand.bytes, [&](MPI_Aint offset, Content content, bool is_kept) {
    const std::size_t entry = next++;
    const auto plane = static_cast<Plane>(content);
    const auto has = [&](const Binding& any) {
      return any.has_shadows() && ((any.facts.planes >> static_cast<unsigned>(plane)) & 1U) != 0;
    };
    if (is_kept || !has(inner)) return;
    void* tangent = inner.shadow ? inner.shadow + offset : call.arena->look_up(inner.primal + offset, plane);
    // A slot that the inner derivative has not used is zero, and any outer shadow at its address is out of date.
    if (!inner.shadow) {
      bool& is_used = unseen::is_used(*call.arena, tangent, plane);
      is_used |= is_written;
      if (!is_used) return;
    }
    void* shadow = nullptr;
    if (has(of_inner))
      shadow = inner.shadow && of_inner.shadow ? of_inner.shadow + offset : outer.look_up(tangent, plane);
    places_.push_back({entry, content, tangent, shadow});
  });
}

Numbers InnerTangents::read(void* Place::* which) const {
  Numbers all(length_);
  for (const Place& place : places_)
    if (place.*which) all[place.entry] = read_number(place.*which, place.content);
  return all;
}

void InnerTangents::write(void* Place::* which, const Numbers& all) const {
  for (const Place& place : places_)
    if (place.*which) write_number(place.*which, place.content, all.empty() ? 0 : all[place.entry]);
}

void InnerTangents::add_to_shadows(Numbers amounts) const {
  const Numbers old = shadows();
  std::transform(old.begin(), old.end(), amounts.begin(), amounts.begin(), std::plus<>());
  set_shadows(amounts);
}

Numbers interleave(const std::vector<Numbers>& lanes) {
  Numbers all(lanes.size() * lanes.front().size());
  for (std::size_t index = 0; index < all.size(); ++index)
    all[index] = lanes[index % lanes.size()][index / lanes.size()];
  return all;
}

std::vector<Numbers> split_lanes(const Numbers& all, std::size_t count) {
  std::vector<Numbers> lanes(count, Numbers(all.size() / count));
  for (std::size_t index = 0; index < all.size(); ++index) lanes[index % count][index / count] = all[index];
  return lanes;
}

}  // namespace ebb::detail::mpi
