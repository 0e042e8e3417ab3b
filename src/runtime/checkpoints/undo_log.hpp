// A log of what memory held before it was first written. A snapshot uses one, and so costs only the bytes that change.
//
// A log has *met* a byte once it has saved or ignored that byte. It never saves a byte that it has already met.
#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <vector>

#include "runtime/checkpoints/snapshot_file.hpp"

namespace ebb::detail {

class UndoLog {
 public:
  UndoLog(std::pmr::memory_resource& memory, SnapshotFile& file) : file_(file), known_(&memory), images_(&memory) {}
  UndoLog(const UndoLog&) = delete;
  UndoLog& operator=(const UndoLog&) = delete;
  ~UndoLog();

  /// Saves those bytes of the range that the log has not met yet.
  void save(char* begin, std::size_t bytes) { save(begin, bytes, begin); }

  /// Counts a range as met, without saving it.
  void ignore(char* begin, std::size_t bytes) { save(begin, bytes, nullptr); }

  /// Undoes `ignore`, for memory that is gone.
  void forget(char* begin, std::size_t bytes);

  /// Saves the present content of every range that `other` has saved.
  void save_like(const UndoLog& other);

  /// Merges in a log that began when this log ended.
  void append(const UndoLog& later);

  /// Returns whether this log has met every byte that `other` has saved.
  [[nodiscard]] bool includes(const UndoLog& other) const;

  void restore() const;

  /// Returns a range that the log has met, and that contains the range of the last `save` or `ignore`.
  [[nodiscard]] std::pair<char*, char*> recent() const { return recent_; }

  /// Returns the last range that the log has met and that starts at or before an address, or an empty one.
  [[nodiscard]] std::pair<char*, char*> met_around(char* address) const;

  /// Returns the memory that the log takes, which excludes what it has paged out.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Image {
    char* place;
    char* content;
    std::uint32_t bytes;
    bool is_filed;
  };

  using Ranges = std::pmr::map<char*, char*>;

  void save(char* begin, std::size_t bytes, const char* content);
  void add_image(char* place, std::size_t bytes, const char* content);
  [[nodiscard]] bool has_met(char* begin, char* end) const { return met_around(begin).second >= end; }
  void add_chunk(std::size_t bytes);
  template <class Use>
  void read_images(const Use& use) const;

  SnapshotFile& file_;
  Ranges known_;  ///< Maps the start of each range that was met to its end. No two ranges touch.
  std::pair<char*, char*> recent_;
  std::pmr::vector<Image> images_;
  Chunk* chunk_ = nullptr;
  char* next_ = nullptr;
  std::size_t saved_ = 0;
};

}  // namespace ebb::detail
