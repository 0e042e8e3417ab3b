#include "runtime/memory/chunk_pool.hpp"

#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <ebb/memory.hpp>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "runtime/failure/stack.hpp"

namespace ebb::detail {
namespace {

constexpr int size_classes = std::numeric_limits<std::size_t>::digits;
constexpr std::size_t page_bytes = 4096;

// These have no destructor, because a context may be destroyed after the thread's other variables.
using Pool = std::array<Chunk*, size_classes>;
thread_local Pool own_chunks{};
thread_local bool thread_has_ended = false;
thread_local int team_pool = -1;

struct SharedPool {
  std::mutex lock;
  Pool chunks{};
};
std::array<SharedPool, 64> team_pools;

/// A thread's own pool is bounded, and the rest of its chunks wait here for any thread. Otherwise threads that take
/// turns would each keep the memory of a whole tape.
SharedPool overflow;
thread_local std::size_t own_bytes = 0;

bool fits_own_pool(std::size_t size) {
  constexpr std::size_t pools_per_limit = 16;
  return size < usual_chunk || own_bytes + size <= std::min(long_tape, process_memory_limit() / pools_per_limit);
}

Chunk* pop(Chunk*& list) { return list ? std::exchange(list, list->previous) : nullptr; }

std::unique_lock<std::mutex> lock_pool(int number) {
  return number < 0 ? std::unique_lock<std::mutex>() : std::unique_lock(team_pools[number].lock);
}
Pool& pool(int number) { return number < 0 ? own_chunks : team_pools[number].chunks; }

struct PoolOwner {
  ~PoolOwner() {
    thread_has_ended = true;
    free_all(own_chunks);
    free_shared(overflow);
  }

  static std::size_t free_shared(SharedPool& shared) {
    const std::lock_guard guard(shared.lock);
    return free_all(shared.chunks);
  }

  /// Frees a pool's chunks, and returns their total size.
  static std::size_t free_all(Pool& chunks) {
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
  if (const auto guard = lock_pool(team_pool); Chunk* chunk = pop(pool(team_pool)[index])) {
    own_bytes -= team_pool < 0 ? chunk->size : 0;
    return chunk;
  }
  if (const std::lock_guard guard(overflow.lock); Chunk* chunk = pop(overflow.chunks[index])) {
    chunk->pool = team_pool;
    return chunk;
  }
  const std::size_t rounded = std::size_t{1} << index;
  char* memory = static_cast<char*>(::operator new(rounded, std::align_val_t{alignof(Chunk)}));
  if (const std::size_t to_page = -reinterpret_cast<std::uintptr_t>(memory) % page_bytes; rounded >= large_chunk)
    madvise(memory + to_page, rounded - page_bytes, MADV_HUGEPAGE);
  return new (memory) Chunk{nullptr, rounded, 0, team_pool};
}

void give_back_chunk(Chunk* chunk) noexcept {
  if (thread_has_ended) return PoolOwner::delete_chunk(chunk);
  thread_local const PoolOwner owner;
  if (chunk->pool < 0 && !fits_own_pool(chunk->size)) {
    const std::lock_guard guard(overflow.lock);
    chunk->previous = std::exchange(overflow.chunks[size_class(chunk->size)], chunk);
    return;
  }
  own_bytes += chunk->pool < 0 ? chunk->size : 0;
  const auto guard = lock_pool(chunk->pool);
  chunk->previous = std::exchange(pool(chunk->pool)[size_class(chunk->size)], chunk);
}

TeamPool::TeamPool(int number) : outer_(std::exchange(team_pool, number % static_cast<int>(team_pools.size()))) {}
TeamPool::~TeamPool() { team_pool = outer_; }

void* ChunkResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  // The chunk's address is stored just before the returned memory, where `do_deallocate` finds it.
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
  std::size_t bytes = detail::PoolOwner::free_all(detail::own_chunks) + detail::release_spare_stack();
  detail::own_bytes = 0;
  bytes += detail::PoolOwner::free_shared(detail::overflow);
  for (detail::SharedPool& pool : detail::team_pools) bytes += detail::PoolOwner::free_shared(pool);
  return bytes;
}
