// Where a datatype keeps its numbers, and where a call does.
#pragma once

#include <ebb/detail/mpi.hpp>
#include <optional>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

/// The first three are numbered like the planes.
enum class Content : std::uint8_t { single_precision, double_precision, extended_precision, number, other };

/// Neighbouring things of one kind.
struct Piece {
  MPI_Aint offset;
  std::size_t bytes;
  Content content;
  std::size_t stride;  ///< The bytes of one number, or 1.

  [[nodiscard]] std::size_t numbers() const { return content == Content::other ? 0 : bytes / stride; }
};

/// One element of a datatype.
struct Shape {
  std::vector<Piece> pieces;  ///< In the order in which they are sent.
  MPI_Aint extent = 0;
  std::size_t bytes = 0;
  std::size_t numbers = 0;
  std::uint8_t planes = 0;
  const NumberType* number_type = nullptr;  ///< If it has any, plain floating-point numbers count as `other`.
  bool has_raw_bytes = false;
  const char* problem = nullptr;  ///< Why it has no pieces, if it has numbers.

  /// The offset of the int in a pair for MPI_MINLOC.
  [[nodiscard]] std::optional<MPI_Aint> location() const;
  [[nodiscard]] const Taping* taping() const { return number_type ? number_type->taping : nullptr; }
};

/// An empty shape for MPI_DATATYPE_NULL.
std::shared_ptr<const Shape> shape_of(MPI_Datatype type);

/// Whether the program has asked for any of Ebb's datatypes.
bool has_number_datatypes();

/// One side of a call on this rank.
struct Region {
  struct Block {
    MPI_Aint offset;
    std::size_t count;
    bool is_kept = false;  ///< It arrives, but is not written: the rank's own block of a call in place.
  };

  char* base = nullptr;
  std::shared_ptr<const Shape> shape = shape_of(MPI_DATATYPE_NULL);
  std::vector<Block> blocks;

  static Region of(const void* buffer, int count, MPI_Datatype type) {
    return {static_cast<char*>(const_cast<void*>(buffer)), shape_of(type), {{0, static_cast<std::size_t>(count)}}};
  }

  [[nodiscard]] std::size_t elements() const;
  [[nodiscard]] std::size_t bytes() const { return elements() * shape->bytes; }
  [[nodiscard]] std::size_t numbers(std::size_t limit = SIZE_MAX) const;

  /// Calls `use(piece, is_kept)` for the first `limit` bytes, with offsets from the base.
  template <class Use>
  void for_each_piece(std::size_t limit, const Use& use) const {
    const bool is_dense = shape->pieces.size() == 1 && static_cast<MPI_Aint>(shape->bytes) == shape->extent;
    for (const Block& block : blocks)
      for (std::size_t element = 0; element < (is_dense ? 1 : block.count) && limit > 0; ++element)
        for (Piece piece : shape->pieces) {
          piece.offset += block.offset + (static_cast<MPI_Aint>(element) * shape->extent);
          piece.bytes = std::min(limit, piece.bytes * (is_dense ? block.count : 1));
          limit -= piece.bytes;
          if (piece.bytes > 0) use(piece, block.is_kept);
        }
  }

  /// Calls `use(offset, content, is_kept)`.
  template <class Use>
  void for_each_number(std::size_t limit, const Use& use) const {
    for_each_piece(limit, [&](const Piece& piece, bool is_kept) {
      for (std::size_t i = 0; i < piece.numbers(); ++i)
        use(piece.offset + static_cast<MPI_Aint>(i * piece.stride), piece.content, is_kept);
    });
  }
};

/// For a built-in number, which may be misaligned.
double read_number(const void* address, Content content);
void write_number(void* address, Content content, double value);

/// Zero for a receive that was cancelled.
std::size_t bytes_of(const MPI_Status& status);

}  // namespace ebb::detail::mpi
