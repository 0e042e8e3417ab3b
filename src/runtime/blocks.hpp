// The heap blocks of a checkpointed loop.
//
// A block is known by its serial number, its place among the loop's allocations. One that outlives a snapshot is
// kept, and a replay gets it again, because its shadow may hold adjoints from later steps. Replays take any other
// from Ebb's own memory, so the program's allocator sees each call once.
#pragma once

#include <ebb/detail/loops.hpp>

#include "runtime/undo_log.hpp"

namespace ebb::detail {

class Blocks {
 public:
  explicit Blocks(std::pmr::memory_resource& memory)
      : memory_(memory), by_serial_(&memory), by_address_(&memory), spent_(&memory), older_(&memory) {}
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks();

  /// `programs` is null in a replay.
  void* add(std::int64_t serial, void* programs, std::size_t bytes, std::size_t alignment);
  void* shadow_of(std::int64_t serial, std::size_t bytes);

  /// The program frees a block while `now` is the next serial number. One from `recent` on need not be kept.
  /// Returns whether the call is to be left out.
  bool free(const Release& release, std::int64_t recent, std::int64_t now);

  /// A replay frees a block. If it is taping, the shadow lasts until the next `drop_from`.
  void free_again(void* block, std::int64_t recent, bool is_taping);

  /// Zero for a block from before the loop.
  [[nodiscard]] std::size_t size_of(const void* block) const {
    const auto found = by_address_.find(block);
    return found == by_address_.end() ? 0 : found->second->second.primal.bytes;
  }

  /// Gives up the blocks from a serial number on.
  void drop_from(std::int64_t serial);

  /// Gives up those that were both made and freed between two serial numbers.
  void drop_between(std::int64_t first, std::int64_t end);

  /// Saves the blocks that the program still owns, and has the log ignore the others.
  void add_to_final(UndoLog& log) const;

  /// The frees of blocks from before the loop.
  std::pmr::vector<Release>& older() { return older_; }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Piece {
    char* memory = nullptr;
    std::size_t bytes = 0;
    std::size_t alignment = 0;  ///< Zero if it is the program's.
  };

  struct Block {
    Piece primal;
    Piece shadow;
    Release release{};  ///< Once the program has freed it.
    std::int64_t freed_at = 0;
  };

  using BySerial = std::pmr::map<std::int64_t, Block>;

  Piece allocate(std::size_t bytes, std::size_t alignment);
  void give_back(const Piece& piece);
  BySerial::iterator drop(BySerial::iterator entry);

  std::pmr::memory_resource& memory_;
  BySerial by_serial_;
  std::pmr::map<const void*, BySerial::iterator> by_address_;
  std::pmr::vector<Piece> spent_;
  std::pmr::vector<Release> older_;
  std::size_t bytes_ = 0;
};

}  // namespace ebb::detail
