// What an arena needs only once it is large: its charge against the process's limit, and the memory that lets a
// function run to its end after its tape has been dropped.
#pragma once

#include <cstddef>
#include <exception>
#include <memory_resource>
#include <unordered_set>
#include <vector>

#include "runtime/memory/budget.hpp"

namespace ebb::detail {

class Remains {
 public:
  Remains() = default;
  Remains(const Remains&) = delete;
  Remains& operator=(const Remains&) = delete;
  ~Remains();

  /// Shadows are still needed, because they hold shadow pointers. Without a tape, each is freed with its primal.
  char* allocate_shadow(std::size_t bytes);
  void drop_shadow(void* shadow) noexcept;

  /// Returns memory that lasts as long as this object, or null once too much has been taken.
  char* allocate_lasting(std::size_t bytes);

  /// Returns room for writes that nobody will read, or null if there is not enough address space. The room is one small
  /// window that is mapped many times, so it takes little memory.
  char* waste(std::size_t bytes);

  Charge charge;
  std::exception_ptr exception;   ///< The exception that caused the tape to be dropped, if one did.
  const char* culprit = nullptr;  ///< The loop that contributed most to exceeding the limit.

 private:
  struct Range {
    char* begin;
    std::size_t bytes;
  };

  std::unordered_set<void*> shadows_;
  std::pmr::monotonic_buffer_resource lasting_;
  std::size_t lasting_bytes_ = 0;
  /// The last range is the largest. The others are kept because a loop may still be writing to them.
  std::vector<Range> wastes_;
};

}  // namespace ebb::detail
