// Reads and writes the shadows of the numbers that a compiled derivative sends or receives.
//
// A datatype with floating-point numbers says where they are, and its derivative has one entry for each. A *raw*
// datatype has only bytes or integers, and each end knows only where its own buffer may hold numbers. So that the ends
// agree, its derivative has two entries for every four bytes: one for a float that starts there, and one for a double.
#pragma once

#include <ebb/abi/arena.hpp>

#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// A buffer of an announced call. A replay from a checkpoint may find it at another address.
struct Binding {
  char* primal;
  char* shadow;
  BufferFacts facts;
  BufferLayout layout;

  [[nodiscard]] bool has_shadows() const { return facts.planes != 0 && (shadow || facts.looks_up); }
  [[nodiscard]] bool knows_places() const { return layout.numbers && !(layout.is_ambiguous && shadow); }

  /// Returns whether a datatype may move numbers of this buffer that it does not list.
  [[nodiscard]] bool is_hidden_by(const Shape& shape) const {
    return shape.has_raw_bytes || ((shape.planes == 0 || shape.is_mixed) && layout.fills_words);
  }
};

struct TangentCall;

struct Bindings {
  Binding sent;
  Binding received;
  const char* place;
  std::shared_ptr<const TangentCall> tangents = nullptr;  ///< Set for a call of an inner forward derivative.
};

/// What precedes a call of an inner forward derivative; see inner_tangents.hpp.
struct TangentCall {
  Arena* arena;    ///< The inner derivative's.
  Bindings inner;  ///< The buffers, with the inner tangents as their shadows.
  Bindings outer;  ///< The inner tangents, with their shadows in the outer derivative.
};

/// Returns the length of the derivative of so many raw bytes.
constexpr std::size_t raw_length(std::size_t bytes) { return 2 * (bytes / sizeof(float)); }

/// The numbers that an exchange reads or writes.
struct Operand {
  Region region;                       ///< The region's base is unused, since the binding gives the address.
  std::shared_ptr<Bindings> bindings;  ///< Null if the call was not announced.
  bool is_in_receive_buffer = false;
  std::size_t bytes = SIZE_MAX;    ///< The number of bytes that were received.
  std::vector<std::size_t> parts;  ///< For a raw collective, the bytes that belong to each rank.

  [[nodiscard]] const Binding* binding() const {
    return bindings ? &(is_in_receive_buffer ? bindings->received : bindings->sent) : nullptr;
  }
  [[nodiscard]] bool is_raw() const { return region.shape->planes == 0 && !region.shape->is_mixed; }
  [[nodiscard]] bool has_shadows() const;
  [[nodiscard]] bool has_inner_tangents() const;
  [[nodiscard]] bool is_active() const { return has_shadows() || has_inner_tangents(); }

  /// Returns the number of entries in the derivative.
  [[nodiscard]] std::size_t length() const;

  /// Returns the derivative. `is_whole` is cleared if a number that has no entry in it has a nonzero shadow.
  Numbers read(Arena& arena, bool& is_whole, decltype(&read_number) read_one = read_number) const;

  /// Overwrites the shadows with `all`, or with zeros if `all` is empty.
  void write(Arena& arena, const Numbers& all, decltype(&write_number) write_one = write_number) const;
  void add(Arena& arena, const Numbers& amounts) const;
};

}  // namespace ebb::detail::mpi
