// What some memory held before it was first written. A snapshot is one of these, so it costs only what changes.
#pragma once

#include <cstddef>
#include <map>
#include <memory_resource>
#include <vector>

#include "runtime/chunk_pool.hpp"

namespace ebb::detail {

class UndoLog {
 public:
  explicit UndoLog(std::pmr::memory_resource& memory) : known_(&memory), images_(&memory) {}
  UndoLog(const UndoLog&) = delete;
  UndoLog& operator=(const UndoLog&) = delete;
  ~UndoLog();

  /// Saves the bytes of the range that it has not met yet.
  void save(char* begin, std::size_t bytes) { save(begin, bytes, begin); }

  /// Counts a range as met, without saving it.
  void ignore(char* begin, std::size_t bytes) { save(begin, bytes, nullptr); }

  /// Undoes `ignore`, for memory that is gone.
  void forget(char* begin, std::size_t bytes);

  /// Saves the present content of all that `other` has saved.
  void save_like(const UndoLog& other);

  /// Takes over from a log that began when this one ended.
  void append(const UndoLog& later);

  /// Whether this one has met all that `other` has saved.
  [[nodiscard]] bool includes(const UndoLog& other) const;

  void restore() const;

  /// A range that it has met, around the last one given.
  [[nodiscard]] std::pair<char*, char*> recent() const { return recent_; }

  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Image {
    char* place;
    char* content;
    std::size_t bytes;
  };

  using Ranges = std::pmr::map<char*, char*>;

  void save(char* begin, std::size_t bytes, const char* content);
  void add_image(char* place, std::size_t bytes, const char* content);
  [[nodiscard]] bool has_met(char* begin, char* end) const;

  Ranges known_;  ///< From begin to end. No two touch.
  std::pair<char*, char*> recent_;
  std::pmr::vector<Image> images_;
  Chunk* chunk_ = nullptr;
  char* next_ = nullptr;
  std::size_t saved_ = 0;
};

}  // namespace ebb::detail
