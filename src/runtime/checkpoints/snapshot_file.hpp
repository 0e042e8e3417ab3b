// Chunks that lie in a temporary file of the folder that ebb::snapshot_folder names.
//
// The file is mapped into memory, so an undo log uses its chunks like any others. Once it has *paged out* a range, the
// system may write that to the disk, and it no longer counts as the process's memory.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/memory/chunk_pool.hpp"

namespace ebb::detail {

class SnapshotFile {
 public:
  /// Takes the calling thread's folder. The file is made when the first chunk is wanted.
  SnapshotFile();
  SnapshotFile(const SnapshotFile&) = delete;
  SnapshotFile& operator=(const SnapshotFile&) = delete;
  ~SnapshotFile();

  /// Returns null if there is no folder, or if there is a problem.
  Chunk* take();
  void give_back(Chunk* chunk) { chunk->previous = std::exchange(spare_, chunk); }

  static bool holds(const Chunk& chunk) { return chunk.pool == pool_number; }
  static void page_out(const char* begin, const char* end);

  [[nodiscard]] bool is_used() const { return !slabs_.empty(); }

  /// Says why the file could not grow. It is empty if the file could.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  static constexpr int pool_number = -2;

  void add_slab();

  std::string folder_;
  std::string problem_;
  int file_ = -1;
  std::vector<char*> slabs_;
  char* next_ = nullptr;  ///< The first chunk of the last slab that has never been used.
  Chunk* spare_ = nullptr;
};

}  // namespace ebb::detail
