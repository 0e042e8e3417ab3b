#include "runtime/chunk_pool.hpp"

#include <array>
#include <ebb/memory.hpp>
#include <limits>
#include <memory>
#include <new>
#include <utility>

namespace ebb::detail {
namespace {

constexpr int size_classes = std::numeric_limits<std::size_t>::digits;

// These have no destructor, because a context may be destroyed after the thread's other variables.
thread_local std::array<Chunk*, size_classes> free_chunks{};
thread_local bool thread_has_ended = false;

struct PoolOwner {
  ~PoolOwner() {
    thread_has_ended = true;
    release_memory();
  }

  static void delete_chunk(Chunk* chunk) { ::operator delete(chunk, std::align_val_t{alignof(Chunk)}); }
};

int size_class(std::size_t size) { return size_classes - __builtin_clzl(size - 1); }

}  // namespace

Chunk* take_chunk(std::size_t size) {
  const int index = size_class(size);
  if (index >= size_classes) throw std::bad_alloc();
  if (Chunk*& list = free_chunks[index]) return std::exchange(list, list->previous);
  const std::size_t rounded = std::size_t{1} << index;
  return new (::operator new(rounded, std::align_val_t{alignof(Chunk)})) Chunk{nullptr, rounded, 0};
}

void give_back_chunk(Chunk* chunk) noexcept {
  if (thread_has_ended) return PoolOwner::delete_chunk(chunk);
  thread_local const PoolOwner owner;
  chunk->previous = std::exchange(free_chunks[size_class(chunk->size)], chunk);
}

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
  std::size_t bytes = 0;
  for (detail::Chunk*& list : detail::free_chunks)
    while (list) {
      bytes += list->size;
      detail::PoolOwner::delete_chunk(std::exchange(list, list->previous));
    }
  return bytes;
}
