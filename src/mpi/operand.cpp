#include "mpi/operand.hpp"

#include <algorithm>
#include <ebb/detail/generated/support.hpp>

namespace ebb::detail::mpi {
namespace {

/// Stands for the entry of a number that has none.
constexpr std::size_t no_entry = SIZE_MAX;

/// Stands for the entry of a number that a message cuts, and whose shadow may end with the message.
constexpr std::size_t unreadable = SIZE_MAX - 1;

/// Calls `use(offset, plane)` for each of the pattern's numbers that starts in [begin, end), until it returns true.
template <class Use>
bool any_number(const CopyPattern& pattern, MPI_Aint begin, MPI_Aint end, const Use& use) {
  const auto visit = [&](const Run* runs, std::int64_t count, MPI_Aint shift) {
    return std::any_of(runs, runs + count, [&](const Run& run) {
      const auto size = static_cast<MPI_Aint>(size_of(run.plane));
      const MPI_Aint first = run.offset + shift;
      for (MPI_Aint index = std::max<MPI_Aint>(begin - first + size - 1, 0) / size;
           index < run.count && first + (index * size) < end; ++index)
        if (use(first + (index * size), run.plane)) return true;
      return false;
    });
  };
  if (visit(pattern.runs, pattern.leading, 0)) return true;
  if (pattern.repeating == 0) return false;
  const Run* repeating = pattern.runs + pattern.leading;
  for (MPI_Aint shift = std::max<MPI_Aint>(((begin - repeating->offset) / pattern.period) - 1, 0) * pattern.period;
       repeating->offset + shift < end; shift += pattern.period)
    if (visit(repeating, pattern.repeating, shift)) return true;
  return false;
}

/// Calls `use(entry, offset, plane)` for each number that the buffer may hold where the datatype has none, until it
/// returns true.
template <class Use>
bool any_hidden_number(const Operand& operand, const Use& use) {
  const Binding& binding = *operand.binding();
  if (!binding.knows_places() || !binding.is_hidden_by(*operand.region.shape)) return false;
  auto next_part = operand.parts.begin();
  std::size_t part_bytes = operand.parts.empty() ? SIZE_MAX : 0;
  std::size_t position = 0;  // It counts from the start of the part.
  std::size_t first_entry = 0;
  bool is_found = false;
  operand.region.for_each_piece(operand.bytes, [&](Piece piece, bool is_kept) {
    while (piece.content == Content::other && piece.bytes > 0 && !is_found) {
      for (; position == part_bytes; position = 0) first_entry += raw_length(std::exchange(part_bytes, *next_part++));
      const std::size_t bytes = std::min(piece.bytes, part_bytes - position);
      const MPI_Aint end = piece.offset + static_cast<MPI_Aint>(bytes);
      is_found = !is_kept && any_number(*binding.layout.numbers, piece.offset, end, [&](MPI_Aint offset, Plane plane) {
        const bool is_cut = offset + static_cast<MPI_Aint>(size_of(plane)) > end;
        if (is_cut && binding.shadow) return use(unreadable, offset, plane);
        const std::size_t start = position + (offset - piece.offset);
        const bool fits =
            operand.is_raw() && !is_cut && start % sizeof(float) == 0 && plane != Plane::extended_precision;
        return use(fits ? first_entry + raw_length(start) + static_cast<std::size_t>(plane) : no_entry, offset, plane);
      });
      position += bytes;
      piece = {end, piece.bytes - bytes, piece.content, piece.stride};
    }
  });
  return is_found;
}

/// A look-up would pin the shadow, and the arrays beside the buffer could then not get windows. But the threads of a
/// region may share a request, and a window belongs to one thread.
void* passing_shadow(Arena& arena, const char* number, Plane plane) {
  if (typeid(arena) != typeid(Arena)) return arena.look_up(number, plane);
  return support::through_window(arena, number, static_cast<std::size_t>(plane) * windows_per_plane);
}

/// Calls `use(entry, shadow, content)` for each number that has a shadow.
template <class Use>
void for_each_shadow(const Operand& operand, Arena& arena, const Use& use) {
  if (!operand.has_shadows()) return;
  const Binding& binding = *operand.binding();
  const auto visit = [&](std::size_t entry, MPI_Aint offset, Plane plane) {
    use(entry, binding.shadow ? binding.shadow + offset : passing_shadow(arena, binding.primal + offset, plane),
        static_cast<Content>(plane));
    return false;
  };
  std::size_t entry = 0;
  operand.region.for_each_number(operand.bytes, [&](MPI_Aint offset, Content content, bool is_kept) {
    if (!is_kept && ((binding.facts.planes >> static_cast<unsigned>(content)) & 1U) != 0)
      visit(entry, offset, static_cast<Plane>(content));
    ++entry;
  });
  any_hidden_number(operand, visit);
}

}  // namespace

bool Operand::has_shadows() const {
  if (!bindings || !binding()->has_shadows() || region.shape->number_type) return false;
  const auto is_inside = [&](std::size_t entry, MPI_Aint offset, Plane plane) {
    return entry != no_entry || offset + size_of(plane) <= std::min(bytes, region.bytes());
  };
  return (binding()->facts.planes & region.shape->planes) != 0 || any_hidden_number(*this, is_inside);
}

bool Operand::has_inner_tangents() const {
  if (!bindings || !bindings->tangents) return false;
  const Bindings& inner = bindings->tangents->inner;
  return region.shape->planes != 0 && (is_in_receive_buffer ? inner.received : inner.sent).has_shadows();
}

std::size_t Operand::length() const {
  if (!is_raw()) return region.numbers(bytes);
  std::size_t total = parts.empty() ? raw_length(std::min(bytes, region.bytes())) : 0;
  for (const std::size_t part : parts) total += raw_length(part);
  return total;
}

Numbers Operand::read(Arena& arena, bool& is_whole, decltype(&read_number) read_one) const {
  Numbers all(length());
  for_each_shadow(*this, arena, [&](std::size_t entry, void* shadow, Content content) {
    if (entry < unreadable) {
      all[entry] = read_one(shadow, content);
    } else if (entry == unreadable || read_one(shadow, content) != 0) {
      is_whole = false;
    }
  });
  return all;
}

void Operand::write(Arena& arena, const Numbers& all, decltype(&write_number) write_one) const {
  for_each_shadow(*this, arena, [&](std::size_t entry, void* shadow, Content content) {
    if (entry != unreadable) write_one(shadow, content, entry < all.size() ? all[entry] : 0);
  });
}

void Operand::add(Arena& arena, const Numbers& amounts) const {
  for_each_shadow(*this, arena, [&](std::size_t entry, void* shadow, Content content) {
    if (entry < unreadable) write_number(shadow, content, read_number(shadow, content) + amounts[entry]);
  });
}

}  // namespace ebb::detail::mpi
