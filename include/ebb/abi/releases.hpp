// Describes what a class's destructor does with its raw pointers. The plugin finds that out from the destructor's body.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ebb::detail {

enum class Disposal : std::uint8_t {
  none,
  used,     ///< The destructor dereferences the pointer without testing it for null.
  unknown,  ///< The destructor's body is in another file.
  handed,   ///< The destructor may free the pointer, in a way that says nothing about its size or its allocator.
  object,   ///< The destructor calls `delete`.
  array,    ///< The destructor calls `delete[]`.
  block,    ///< The destructor calls `free`.
};

constexpr bool is_buffer(Disposal disposal) { return disposal == Disposal::array || disposal == Disposal::block; }

/// `Own` applies to a pointer, or to each pointer in a container. `Inner` applies to the rows of a table.
template <Disposal Own = Disposal::none, Disposal Inner = Disposal::none>
struct Ownership {
  static constexpr Disposal own = Own;
  static constexpr Disposal inner = Inner;
};

/// Stands for a Field that the destructor touches. `Rows` is void, or the Field that counts the rows of a table.
template <class Plain, Disposal Own, Disposal Inner, class Rows>
struct OwnedField {};

namespace unseen {

/// Returns how many bytes the allocator gave to a buffer, which may be a few more than were asked for. Zero means that
/// the program has an allocator of its own.
std::size_t allocated_bytes(std::uintptr_t buffer, Disposal disposal) noexcept;

}  // namespace unseen
}  // namespace ebb::detail
