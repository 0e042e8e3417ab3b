// Finds the numbers in MPI's buffers. A Shape is the layout of a datatype, and a Region is a call's buffer of them.
#pragma once

#include <ebb/abi/mpi.hpp>
#include <optional>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

/// The first three values equal those of Plane. `number` is one of Ebb's own number types.
enum class Content : std::uint8_t { single_precision, double_precision, extended_precision, number, other };

/// A contiguous run of bytes with one kind of content.
struct Piece {
  MPI_Aint offset;
  std::size_t bytes;
  Content content;
  std::size_t stride;  ///< The size of one number, or 1 for other content.

  [[nodiscard]] std::size_t numbers() const { return content == Content::other ? 0 : bytes / stride; }
};

/// The layout of one element of a datatype.
struct Shape {
  std::vector<Piece> pieces;  ///< The pieces are in the order in which MPI sends them.
  MPI_Aint extent = 0;
  std::size_t bytes = 0;
  std::size_t numbers = 0;
  std::uint8_t planes = 0;
  /// The Ebb number type in the datatype, if any. Plain floating-point numbers then count as `other`.
  const NumberType* number_type = nullptr;
  bool has_raw_bytes = false;
  bool is_mixed = false;          ///< Set if it joins the blocks of a call that has a datatype for each.
  const char* problem = nullptr;  ///< Set to the reason if the datatype has numbers but cannot be decoded.

  void adopt_number_type(const NumberType* type);

  /// Adds one of the pieces to `numbers` and `planes`, once `number_type` is known. Returns how many numbers it has.
  std::size_t count_in(Piece& piece);

  /// Returns the offset of the int, if the datatype is a pair for MPI_MINLOC or MPI_MAXLOC.
  [[nodiscard]] std::optional<MPI_Aint> location() const;
  [[nodiscard]] const Taping* taping() const { return number_type ? number_type->taping : nullptr; }
};

/// Decodes a datatype, and caches the result. MPI_DATATYPE_NULL has an empty shape.
std::shared_ptr<const Shape> shape_of(MPI_Datatype type);

/// Commits one of Ebb's own datatypes, which lasts until `free_own_datatypes`. MPICH warns of any that are left.
void commit_own(MPI_Datatype& type);
void free_own_datatypes();

/// Whether the program has asked for any of Ebb's datatypes.
bool has_number_datatypes();

/// The memory that a call sends or receives on this rank.
struct Region {
  struct Block {
    MPI_Aint offset;
    std::size_t count;
    /// Set if the block arrives but is not written, like a rank's own block under MPI_IN_PLACE.
    bool is_kept = false;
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

  /// Calls `use(offset, content, is_kept)` for each number in the first `limit` bytes.
  template <class Use>
  void for_each_number(std::size_t limit, const Use& use) const {
    for_each_piece(limit, [&](const Piece& piece, bool is_kept) {
      for (std::size_t i = 0; i < piece.numbers(); ++i)
        use(piece.offset + static_cast<MPI_Aint>(i * piece.stride), piece.content, is_kept);
    });
  }
};

/// These read and write a float, a double or a long double, which may be misaligned.
double read_number(const void* address, Content content);
void write_number(void* address, Content content, double value);

/// Returns how many bytes a receive got, which is zero if it was cancelled.
std::size_t bytes_of(const MPI_Status& status);

}  // namespace ebb::detail::mpi
