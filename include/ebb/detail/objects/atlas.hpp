// Tables of addresses for a walk over an object.
//
// The tables lie in the runtime and hold only integers, so an outer derivative need not look into them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ebb::detail {

inline std::uintptr_t address_of(const volatile void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

enum class Tenure : std::uint8_t {
  root,      ///< The root object itself.
  owned,     ///< Memory that the object allocated.
  borrowed,  ///< Memory that a view refers to.
  untyped,   ///< Bytes within another block, in which a walk finds no numbers.
};

inline constexpr std::size_t nowhere = ~std::size_t{0};

namespace unseen {

class Tables;
Tables* new_tables();
void discard(Tables* tables) noexcept;

std::size_t remember(Tables& tables, std::uintptr_t first, std::uintptr_t second, std::size_t value);
void add_block(Tables& tables, std::uintptr_t begin, std::size_t bytes, std::uintptr_t image, Tenure tenure);
std::size_t find_block(Tables& tables, std::uintptr_t address, std::size_t bytes, std::size_t element, bool typed);
std::uintptr_t begin_of(const Tables& tables, std::size_t block) noexcept;
std::uintptr_t image_of(const Tables& tables, std::size_t block) noexcept;
bool is_borrowed(const Tables& tables, std::size_t block) noexcept;
bool has_inner_view(Tables& tables);

}  // namespace unseen

/// Creates the runtime's tables on first use, so that an unused object costs nothing.
class LazyTables {
 public:
  LazyTables() = default;
  LazyTables(const LazyTables&) = delete;
  LazyTables& operator=(const LazyTables&) = delete;
  [[gnu::always_inline]] ~LazyTables() {
    if (tables_) unseen::discard(tables_);
  }

 protected:
  unseen::Tables& tables() {
    if (!tables_) tables_ = unseen::new_tables();
    return *tables_;
  }

 private:
  unseen::Tables* tables_ = nullptr;
};

class Memo : LazyTables {
 public:
  /// Stores `value` under the key (first, second) if the key is new, and returns the value that the key has.
  std::size_t remember(std::uintptr_t first, std::uintptr_t second, std::size_t value) {
    return unseen::remember(tables(), first, second, value);
  }

  bool is_new(std::uintptr_t first, std::uintptr_t second) {
    ++asked_;
    return remember(first, second, asked_) == asked_;
  }

 private:
  std::size_t asked_ = 0;
};

/// Lists the blocks of memory that make up one object, the *model*. Each block has the address of its *image*, the
/// corresponding block in another object of the same shape.
class Atlas : LazyTables {
 public:
  /// Adds a block. Blocks are numbered in the order in which they are added.
  void add(const void* begin, std::size_t bytes, const void* image, Tenure tenure) {
    unseen::add_block(tables(), address_of(begin), bytes, address_of(image), tenure);
  }

  /// Returns the outermost block that holds `bytes` bytes at `target`, or `nowhere`. A pointer to the end of an array
  /// counts too. A `typed` pointer leads to numbers, so it cannot point into an untyped block.
  std::size_t find(const volatile void* target, std::size_t bytes, std::size_t element, bool typed) {
    return unseen::find_block(tables(), address_of(target), bytes, element, typed);
  }

  std::size_t offset_in(std::size_t block, const volatile void* target) {
    return address_of(target) - unseen::begin_of(tables(), block);
  }
  std::uintptr_t image_of(std::size_t block, const volatile void* target) {
    return unseen::image_of(tables(), block) + offset_in(block, target);
  }
  bool is_borrowed(std::size_t block) { return unseen::is_borrowed(tables(), block); }

  /// Returns whether a view refers to a part of another block.
  bool has_inner_view() { return unseen::has_inner_view(tables()); }
};

}  // namespace ebb::detail
