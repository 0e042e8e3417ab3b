// Stores the bytes of a tape's statements, in chunks that later tapes reuse.
#pragma once

#include <cstring>
#include <ebb/detail/tape/basics.hpp>
#include <memory>
#include <mutex>
#include <utility>
#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace ebb::detail {

inline constexpr std::size_t huge_page = std::size_t{1} << 21;

/// An allocator that asks for huge pages, since a tape streams through memory.
template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class Other>
  PageAllocator(const PageAllocator<Other>&) {}

  static T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
#ifdef MADV_HUGEPAGE
    if (count * sizeof(T) >= huge_page) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }

  static void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= huge_page ? huge_page : alignof(T)};
  }

  bool operator==(const PageAllocator&) const { return true; }
  bool operator!=(const PageAllocator&) const { return false; }
};

template <class T>
using Pages = std::vector<T, PageAllocator<T>>;

/// A pool of the memory that tapes have given back. A page fault costs more than the statements that fill the page.
template <class T>
class Spares {
 public:
  /// Returns a spare, or an empty `T` if there is none.
  static T take() {
    const std::lock_guard lock(all().mutex_);
    if (all().kept_.empty()) return T();
    T last = std::move(all().kept_.back());
    all().kept_.pop_back();
    return last;
  }

  static void give(T spare) {
    const std::lock_guard lock(all().mutex_);
    all().kept_.push_back(std::move(spare));
  }

  static void release() {
    const std::lock_guard lock(all().mutex_);
    all().kept_.clear();
  }

 private:
  static Spares& all() {
    static Spares& spares = *new Spares;  // It is never freed, since it must outlive a global tape.
    return spares;
  }

  std::mutex mutex_;
  std::vector<T> kept_;
};

template <class T>
EBB_DETAIL_INLINE void put(char*& cursor, const T& item) {
  std::memcpy(cursor, static_cast<const void*>(&item), sizeof item);
  cursor += sizeof item;
}

template <class T>
EBB_DETAIL_INLINE T peek(const char* place) {
  T item;
  std::memcpy(static_cast<void*>(&item), place, sizeof item);
  return item;
}

template <class T>
EBB_DETAIL_INLINE T take_next(char*& cursor) {
  return peek<T>(std::exchange(cursor, cursor + sizeof(T)));
}

template <class T>
EBB_DETAIL_INLINE T take_previous(char*& cursor) {
  return peek<T>(cursor -= sizeof(T));
}

/// A sequence of bytes in chunks. A place in the stream is its chunk's number times `chunk_bytes`, plus its offset. No
/// statement spans two chunks.
class Stream {
 public:
  static constexpr std::size_t chunk_bytes = huge_page;

  struct Deallocate {
    void operator()(char* memory) const { PageAllocator<char>::deallocate(memory, chunk_bytes); }
  };
  using Memory = std::unique_ptr<char, Deallocate>;

  Stream() { add_chunk(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() {
    cut(0);
    Spares<Memory>::give(std::move(chunks_.back().memory));
  }

  [[nodiscard]] std::size_t place() const { return ((chunks_.size() - 1) * chunk_bytes) + (next - begin()); }
  [[nodiscard]] std::size_t room() const { return chunk_bytes - (next - begin()); }

  void add_chunk() {
    Memory memory = take_memory();
    if (!chunks_.empty()) chunks_.back().bytes = next - begin();
    chunks_.push_back({std::move(memory), 0});
    next = begin();
  }

  void cut(std::size_t place) {
    for (; chunks_.size() - 1 > place / chunk_bytes; chunks_.pop_back())
      if (chunks_.back().memory) Spares<Memory>::give(std::move(chunks_.back().memory));
    if (!chunks_.back().memory) chunks_.back().memory = take_memory();
    next = begin() + (place % chunk_bytes);
    if (place == 0) is_unloaded_ = false;
  }

  /// Frees all chunks but the last, whose bytes must then be given back by `reload` before any is read.
  void unload() {
    std::for_each(chunks_.begin(), chunks_.end() - 1, [](Chunk& chunk) { chunk.memory.reset(); });
    is_unloaded_ = true;
  }

  /// Calls `fill(begin, bytes)` for each chunk in turn.
  template <class Fill>
  void reload(const Fill& fill) {
    is_unloaded_ = true;
    for (Chunk& chunk : chunks_) {
      if (!chunk.memory) chunk.memory = take_memory();
      fill(chunk.memory.get(), &chunk == &chunks_.back() ? next - begin() : chunk.bytes);
    }
    is_unloaded_ = false;
  }

  void require_whole(Line line = {}) const {
    if (is_unloaded_) raise("this tape's statements have been deleted; call readFromFile, or reset it", line);
  }

  /// Calls `use(begin, end)` for the part of each chunk between two places.
  template <class Use>
  void for_each_part(std::size_t from, std::size_t to, bool backwards, const Use& use) const {
    require_whole();
    const std::size_t first = from / chunk_bytes;
    const std::size_t last = to / chunk_bytes;
    for (std::size_t step = 0; step <= last - first; ++step) {
      const std::size_t number = backwards ? last - step : first + step;
      char* memory = chunks_[number].memory.get();
      use(memory + (number == first ? from % chunk_bytes : 0),
          memory + (number == last ? to % chunk_bytes : chunks_[number].bytes));
    }
  }

  char* next = nullptr;

 private:
  struct Chunk {
    Memory memory;
    std::size_t bytes;
  };

  static Memory take_memory() {
    Memory memory = Spares<Memory>::take();
    if (!memory) memory.reset(PageAllocator<char>::allocate(chunk_bytes));
    return memory;
  }

  [[nodiscard]] char* begin() const { return chunks_.back().memory.get(); }

  std::vector<Chunk> chunks_;
  bool is_unloaded_ = false;
};

}  // namespace ebb::detail
