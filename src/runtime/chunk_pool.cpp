#include "runtime/chunk_pool.hpp"

#include <array>
#include <ebb/memory.hpp>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

namespace ebb::detail {
namespace {

constexpr int size_classes = std::numeric_limits<std::size_t>::digits;

// These have no destructor, because a context may be destroyed after the thread's other variables.
using Pool = std::array<Chunk*, size_classes>;
thread_local Pool own_chunks{};
thread_local bool thread_has_ended = false;
thread_local bool is_common = false;
Pool common_chunks{};
std::mutex common_lock;

std::unique_lock<std::mutex> lock_pool() {
  return is_common ? std::unique_lock(common_lock) : std::unique_lock<std::mutex>();
}
Pool& pool() { return is_common ? common_chunks : own_chunks; }

struct PoolOwner {
  ~PoolOwner() {
    thread_has_ended = true;
    empty(own_chunks);
  }

  /// Returns the bytes.
  static std::size_t empty(Pool& chunks) {
    std::size_t bytes = 0;
    for (Chunk*& list : chunks)
      while (list) {
        bytes += list->size;
        delete_chunk(std::exchange(list, list->previous));
      }
    return bytes;
  }

  static void delete_chunk(Chunk* chunk) { ::operator delete(chunk, std::align_val_t{alignof(Chunk)}); }
};

int size_class(std::size_t size) { return size_classes - __builtin_clzl(size - 1); }

}  // namespace

Chunk* take_chunk(std::size_t size) {
  const int index = size_class(size);
  if (index >= size_classes) throw std::bad_alloc();
  if (const auto guard = lock_pool(); Chunk*& list = pool()[index]) return std::exchange(list, list->previous);
  const std::size_t rounded = std::size_t{1} << index;
  return new (::operator new(rounded, std::align_val_t{alignof(Chunk)})) Chunk{nullptr, rounded, 0};
}

void give_back_chunk(Chunk* chunk) noexcept {
  if (thread_has_ended) return PoolOwner::delete_chunk(chunk);
  thread_local const PoolOwner owner;
  const auto guard = lock_pool();
  chunk->previous = std::exchange(pool()[size_class(chunk->size)], chunk);
}

CommonPool::CommonPool() : was_common_(std::exchange(is_common, true)) {}
CommonPool::~CommonPool() { is_common = was_common_; }

void* ChunkResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  // The address of the chunk lies just before the memory that it gives.
  Chunk* chunk = take_chunk(sizeof(Chunk) + sizeof(void*) + alignment + bytes);
  void* memory = chunk->begin() + sizeof(void*);
  std::size_t room = alignment + bytes;
  std::align(std::max(alignment, alignof(void*)), bytes, memory, room);
  static_cast<Chunk**>(memory)[-1] = chunk;
  return memory;
}

void ChunkResource::do_deallocate(void* memory, std::size_t, std::size_t) {
  give_back_chunk(static_cast<Chunk**>(memory)[-1]);
}

}  // namespace ebb::detail

std::size_t ebb::release_memory() noexcept {
  const std::lock_guard guard(detail::common_lock);
  return detail::PoolOwner::empty(detail::own_chunks) + detail::PoolOwner::empty(detail::common_chunks);
}
