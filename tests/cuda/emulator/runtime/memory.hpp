// All the memory that a kernel may touch, but for its threads' stacks.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "races.hpp"

namespace emulator {

// An H100's limits, but little global memory, which both devices share, so that a test can exhaust it.
inline constexpr std::size_t device_bytes = std::size_t{1} << 30;
inline constexpr std::size_t default_shared_bytes = 48 << 10;
inline constexpr std::size_t most_shared_bytes = 227 << 10;

/// Zeros that take no room until they are touched.
char* reserve(std::size_t bytes, int protection);

enum class Origin { device, managed, pinned, variable };

struct Region {
  Region(std::string description, char* first, char* real, std::size_t size, Space in, Origin from);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  [[nodiscard]] std::size_t offset_of(const void* inside) const {
    return reinterpret_cast<std::uintptr_t>(inside) - reinterpret_cast<std::uintptr_t>(address);
  }
  [[nodiscard]] bool holds(const void* first, std::size_t count) const {
    return offset_of(first) < bytes && count <= bytes - offset_of(first);
  }
  Cell* cells();
  void forget_accesses();

  std::string name;
  char* address;  ///< As the program knows it. For cudaMalloc's memory nothing is there, so the host cannot use it.
  char* content;
  std::size_t bytes;
  Space space;
  Origin origin;
  int device = 0;
  bool is_stream_ordered = false;  ///< It comes from cudaMallocAsync.
  bool is_awaited = false;         ///< Its stream has not reached its allocation yet.
  bool is_released = false;        ///< The program has freed it, though its stream may not have reached that yet.

 private:
  [[nodiscard]] std::size_t history_bytes() const { return ((bytes / Cell::bytes) + 1) * sizeof(Cell); }

  Cell* cells_ = nullptr;
};

class Memory {
 public:
  /// It is never destroyed, since the destructors of the program's own globals may use it.
  static Memory& get() {
    static auto* memory = new Memory;
    return *memory;
  }

  /// Null if there is no room.
  void* allocate(std::size_t bytes, Origin origin);
  void add_variable(const std::string& name, char* address, std::size_t bytes, Space space);
  void remove(Region& region);
  void remove_allocations();

  /// Null unless a region holds that byte.
  Region* find(const void* address) {
    for (Region* region : recent_)
      if (region && region->offset_of(address) < region->bytes) return region;
    return search(address);
  }

  /// Says in words where a stray address lies.
  [[nodiscard]] std::string locate(const void* address) const;
  [[nodiscard]] bool is_device_address(const void* address) const;
  [[nodiscard]] std::size_t free_bytes() const { return device_bytes - used_; }

 private:
  Memory();
  Region* search(const void* address);

  std::map<const void*, Region> regions_;
  std::array<Region*, 6> recent_{};
  std::size_t searches_ = 0;
  char* addresses_;
  std::size_t addresses_used_ = 0;
  std::size_t used_ = 0;
};

}  // namespace emulator
