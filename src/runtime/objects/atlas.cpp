// The tables behind Memo and Atlas, which the headers use to walk an object. They remember the pairs of addresses that
// were visited, and find which of the object's blocks of memory a pointer leads into.
#include <algorithm>
#include <ebb/detail/objects/atlas.hpp>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ebb::detail::unseen {

class Tables {
 public:
  struct Block {
    std::uintptr_t begin;
    std::uintptr_t end;
    std::uintptr_t image;
    Tenure tenure;
    std::size_t number;
  };

  std::size_t remember(std::uintptr_t first, std::uintptr_t second, std::size_t value) {
    return memo_.try_emplace({first, second}, value).first->second;
  }

  void add(Block block) {
    block.number = blocks_.size();
    blocks_.push_back(block);
    is_sorted_ = false;
  }

  [[nodiscard]] const Block& operator[](std::size_t number) const { return blocks_[number]; }

  std::size_t find(std::uintptr_t address, std::size_t bytes, std::size_t element, bool typed) {
    sort();
    const Block* block = last_from(outermost_, address);
    const auto previous = std::exchange(previous_, {nowhere, element});
    if (!block || address + bytes > block->end) return nowhere;
    // Another variable may lie straight after the root or a view. So a pointer to the end of such a block belongs to it
    // only if the previous pointer did, as a range's end follows its beginning or its cursor.
    if (address == block->end && block->tenure != Tenure::owned && previous != std::pair(block->number, element))
      return nowhere;
    if (const Block* hole = typed ? last_from(untyped_, address) : nullptr)
      if (address < hole->end || (address == block->end && address == hole->end)) return nowhere;
    return previous_.first = block->number;
  }

  bool has_inner_view() {
    sort();
    return has_inner_view_;
  }

  void clear() {
    if (!memo_.empty()) memo_ = {};
    blocks_.clear();
    is_sorted_ = false;
  }

 private:
  using Key = std::pair<std::uintptr_t, std::uintptr_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const { return (key.first * 31) + key.second; }
  };

  static const Block* last_from(const std::vector<Block>& sorted, std::uintptr_t address) {
    const auto after = std::upper_bound(sorted.begin(), sorted.end(), address,
                                        [](std::uintptr_t place, const Block& block) { return place < block.begin; });
    return after == sorted.begin() ? nullptr : &*std::prev(after);
  }

  void sort() {
    if (std::exchange(is_sorted_, true)) return;
    outermost_.clear();
    untyped_.clear();
    has_inner_view_ = false;
    previous_ = {nowhere, 0};
    for (const Block& block : blocks_)
      if (block.begin != block.end) (block.tenure == Tenure::untyped ? untyped_ : outermost_).push_back(block);
    for (std::vector<Block>* list : {&outermost_, &untyped_}) {
      std::sort(list->begin(), list->end(), [](const Block& a, const Block& b) {
        return std::tie(a.begin, b.end, a.tenure, a.number) < std::tie(b.begin, a.end, b.tenure, b.number);
      });
      const auto is_inside = [&](const Block& outer, const Block& inner) {
        has_inner_view_ |= inner.end <= outer.end && inner.tenure == Tenure::borrowed;
        return inner.end <= outer.end;
      };
      std::size_t kept = 0;
      for (const Block& block : *list)
        if (kept == 0 || !is_inside((*list)[kept - 1], block)) (*list)[kept++] = block;
      list->resize(kept);
    }
  }

  std::unordered_map<Key, std::size_t, Hash> memo_;
  std::vector<Block> blocks_;
  std::vector<Block> outermost_;
  std::vector<Block> untyped_;
  /// The block and the element size of the last pointer that was looked up.
  std::pair<std::size_t, std::size_t> previous_;
  bool is_sorted_ = false;
  bool has_inner_view_ = false;
};

namespace {

/// Each thread keeps one set of tables for reuse, because every call of a derivative may check its arguments, and a
/// second call should allocate nothing.
struct Spare {
  std::unique_ptr<Tables> tables;
  ~Spare() { has_ended = true; }
  static inline thread_local bool has_ended = false;
};
thread_local Spare spare;

}  // namespace

Tables* new_tables() { return !Spare::has_ended && spare.tables ? spare.tables.release() : new Tables; }

void discard(Tables* tables) noexcept {
  std::unique_ptr<Tables> owned(tables);
  owned->clear();
  if (!Spare::has_ended) spare.tables = std::move(owned);
}

std::size_t remember(Tables& tables, std::uintptr_t first, std::uintptr_t second, std::size_t value) {
  return tables.remember(first, second, value);
}

void add_block(Tables& tables, std::uintptr_t begin, std::size_t bytes, std::uintptr_t image, Tenure tenure) {
  tables.add({begin, begin + bytes, image, tenure, 0});
}

std::size_t find_block(Tables& tables, std::uintptr_t address, std::size_t bytes, std::size_t element, bool typed) {
  return tables.find(address, bytes, element, typed);
}

std::uintptr_t begin_of(const Tables& tables, std::size_t block) noexcept { return tables[block].begin; }
std::uintptr_t image_of(const Tables& tables, std::size_t block) noexcept { return tables[block].image; }
bool is_borrowed(const Tables& tables, std::size_t block) noexcept { return tables[block].tenure == Tenure::borrowed; }
bool has_inner_view(Tables& tables) { return tables.has_inner_view(); }

}  // namespace ebb::detail::unseen
