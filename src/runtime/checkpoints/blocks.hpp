// Tracks the heap blocks that a checkpointed loop allocates and frees.
//
// A block is identified by its serial number, which is its position among the loop's allocations. A block that outlives
// a snapshot is kept, and a replay gets the same block again, because its shadow may hold adjoints from later steps.
// Replays take every other block from Ebb's own memory, so the program's allocator sees each call once.
//
// A *reusable* shadow is zero except while the reverse sweep is within its block's life (memory/spare_shadows.cpp).
// Once the block is freed, such a shadow is *spare*, and serves a later block.
#pragma once

#include <ebb/abi/loops.hpp>

#include "runtime/checkpoints/undo_log.hpp"

namespace ebb::detail {

class Blocks {
 public:
  explicit Blocks(std::pmr::memory_resource& memory)
      : memory_(memory),
        by_serial_(&memory),
        by_address_(&memory),
        spent_(&memory),
        spares_(&memory),
        older_(&memory) {}
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks();

  /// Returns the block with this serial number, and registers it if it is new. `programs` is the block that the
  /// program's allocator gave, or null in a replay.
  void* add(std::int64_t serial, void* programs, std::size_t bytes, std::size_t alignment);
  void* shadow_of(std::int64_t serial, std::size_t bytes, bool is_reusable);

  /// If no spare shadow suits this size, releases the next smaller one. No tape may refer to the spares.
  void drop_outgrown_spare(std::size_t bytes);

  /// Records that the program frees a block while `now` is the next serial number. A block numbered `recent` or later
  /// need not be kept. Returns true if the caller must skip the deallocation, which this class then makes later.
  bool free(const Release& release, std::int64_t recent, std::int64_t now);

  /// Records that a replay frees a block. If the replay is taping, the block's shadow lasts until the next `drop_from`.
  void free_again(void* block, std::int64_t recent, bool is_taping);

  /// Returns a block's size, or zero if the block was allocated before the loop.
  [[nodiscard]] std::size_t size_of(const void* block) const {
    const auto found = by_address_.find(block);
    return found == by_address_.end() ? 0 : found->second->second.primal.bytes;
  }

  /// Whether any block with a serial number from `first` up to `end` is still there.
  [[nodiscard]] bool holds_any(std::int64_t first, std::int64_t end) const {
    return by_serial_.lower_bound(first) != by_serial_.lower_bound(end);
  }

  /// Releases the blocks numbered `serial` or later.
  void drop_from(std::int64_t serial);

  /// Releases the blocks that were both allocated and freed between two serial numbers.
  void drop_between(std::int64_t first, std::int64_t end);

  /// Saves in `log` the blocks that the program still owns, and makes `log` ignore freed blocks and all shadows.
  void add_to_final(UndoLog& log) const;

  /// Returns the deferred deallocations of blocks that were allocated before the loop.
  std::pmr::vector<Release>& older() { return older_; }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t bytes_without_spares() const { return bytes_ - spare_bytes_; }

 private:
  struct Piece {
    char* memory = nullptr;
    std::size_t bytes = 0;
    std::size_t alignment = 0;  ///< Zero if the program's allocator gave the memory.
  };

  struct Block {
    Piece primal;
    Piece shadow;
    Release release{};  ///< The deferred deallocation, set when the program frees the block.
    std::int64_t freed_at = 0;
    bool is_reusable = false;
  };

  using BySerial = std::pmr::map<std::int64_t, Block>;
  using Spares = std::pmr::multimap<std::size_t, Piece>;

  Piece allocate(std::size_t bytes, std::size_t alignment);
  void give_back(const Piece& piece);
  BySerial::iterator drop(BySerial::iterator entry);
  void pass_on_shadow(Block& block);
  Spares::iterator spare_for(std::size_t bytes);
  Piece take_spare(Spares::iterator spare);

  std::pmr::memory_resource& memory_;
  BySerial by_serial_;
  std::pmr::map<const void*, BySerial::iterator> by_address_;
  std::pmr::vector<Piece> spent_;
  Spares spares_;
  std::pmr::vector<Release> older_;
  std::size_t bytes_ = 0;
  std::size_t spare_bytes_ = 0;
};

}  // namespace ebb::detail
