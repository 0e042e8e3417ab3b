// Lists the memory that other processes can read and write too.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ebb::detail {

/// A range of memory is listed for as long as its object exists. Listed ranges must not overlap.
class SharedMemory {
 public:
  SharedMemory(const void* begin, std::size_t bytes);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  static bool meets(std::uintptr_t begin, std::uintptr_t end);

 private:
  std::uintptr_t end_;
};

}  // namespace ebb::detail
