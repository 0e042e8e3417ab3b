// Lists the memory that other processes can read and write too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ebb/abi/overlaps.hpp>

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

/// Hears of the accesses that its thread's derivative announces for windows, from its making until `stop_observing`.
class WindowObserver {
 public:
  WindowObserver();
  WindowObserver(const WindowObserver&) = delete;
  WindowObserver& operator=(const WindowObserver&) = delete;
  virtual ~WindowObserver() { stop_observing(); }

  /// Returns the calling thread's observer, or null.
  static WindowObserver* current();

  /// `is_looked_up` is false if the derivatives of the range are in an argument's own adjoint or tangent.
  virtual void touch(std::uintptr_t begin, std::uintptr_t end, bool is_looked_up, Touch how, const char* place) = 0;

 protected:
  void stop_observing();

 private:
  WindowObserver* outer_;
};

}  // namespace ebb::detail
