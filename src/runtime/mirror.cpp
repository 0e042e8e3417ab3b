#include "runtime/mirror.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/team.hpp"

namespace ebb::detail {
namespace {

constexpr std::uintptr_t window_bytes = std::uintptr_t{1} << 32;
constexpr std::size_t most_windows = 16;
constexpr std::size_t most_pending = 4096;

/// Ranges this close are joined, and a range is settled in blocks that each have a lock.
constexpr std::ptrdiff_t small_gap = 256;
constexpr std::uintptr_t block_bytes = std::uintptr_t{1} << 15;

/// A zero is skipped, because what lies between the entries may be anything, and another thread's.
template <class T, class Bits>
void move_sums(char* begin, const char* end, std::ptrdiff_t distance, bool is_atomic) {
  for (char* place = begin; place < end; place += sizeof(T)) {
    T amount;
    std::memcpy(&amount, place + distance, sizeof amount);
    if (amount == 0) continue;
    std::memset(place + distance, 0, sizeof amount);
    const auto added = [amount](Bits bits) { return __builtin_bit_cast(Bits, __builtin_bit_cast(T, bits) + amount); };
    auto* bits = reinterpret_cast<Bits*>(place);
    Bits old = __atomic_load_n(bits, __ATOMIC_RELAXED);
    if (!is_atomic) __atomic_store_n(bits, added(old), __ATOMIC_RELAXED);
    while (is_atomic &&
           !__atomic_compare_exchange_n(bits, &old, added(old), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
}

void move_sums(const SumRange& range, char* begin, const char* end, bool is_atomic) {
  range.entry_bytes == sizeof(float) ? move_sums<float, std::uint32_t>(begin, end, range.distance, is_atomic)
                                     : move_sums<double, std::uint64_t>(begin, end, range.distance, is_atomic);
}

bool overlap(const SumRange& a, const SumRange& b) {
  return a.begin != a.end && b.begin != b.end && a.begin < b.end && b.begin < a.end;
}

}  // namespace

Mirror::~Mirror() {
  for (const Window& window : windows_) munmap(window.memory, window_bytes);
}

Mirror& Mirror::of_this_thread() {
  thread_local Mirror mirror;
  return mirror;
}

Mirror::Window* Mirror::window_for(std::uintptr_t key) {
  for (Window& window : windows_)
    if (window.key == key) return &window;
  if (windows_.size() == most_windows) return nullptr;
  void* memory =
      mmap(nullptr, window_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : &windows_.emplace_back(Window{key, static_cast<char*>(memory), {}});
}

bool Mirror::cover(SumRange& range) {
  const auto address = reinterpret_cast<std::uintptr_t>(range.begin);
  const std::uintptr_t base = address & ~(window_bytes - 1);
  const bool fits = range.begin < range.end && reinterpret_cast<std::uintptr_t>(range.end) - base <= window_bytes;
  Window* window = fits ? window_for(base | (range.entry_bytes << 4U) | (address % range.entry_bytes)) : nullptr;
  if (!window || window->pending.size() == most_pending) return false;
  range.distance = static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(window->memory) - base);
  std::vector<SumRange>& pending = window->pending;
  const auto first = std::partition_point(pending.begin(), pending.end(),
                                          [&](const SumRange& any) { return range.begin - any.end > small_gap; });
  const auto last =
      std::find_if(first, pending.end(), [&](const SumRange& any) { return any.begin - range.end > small_gap; });
  if (first == last) {
    pending.insert(first, range);
    return true;
  }
  first->end = std::max(range.end, std::prev(last)->end);
  first->begin = std::min(range.begin, first->begin);
  pending.erase(std::next(first), last);
  return true;
}

void Mirror::settle(const char* begin, const char* end) {
  for (Window& window : windows_) {
    std::vector<SumRange>& pending = window.pending;
    const auto first =
        std::partition_point(pending.begin(), pending.end(), [&](const SumRange& any) { return any.end <= begin; });
    auto last = first;
    for (; last != pending.end() && last->begin < end; ++last) move_sums(*last, last->begin, last->end, true);
    pending.erase(first, last);
  }
}

void Mirror::settle_all() {
  for (Window& window : windows_) {
    for (const SumRange& range : window.pending) move_sums(range, range.begin, range.end, true);
    window.pending.clear();
  }
}

void Mirror::settle_together() {
  static std::array<std::mutex, 64> locks;
  for (Window& window : windows_) {
    for (const SumRange& range : window.pending)
      for (char* next = range.begin; next < range.end;) {
        const std::uintptr_t block = reinterpret_cast<std::uintptr_t>(next) / block_bytes;
        const std::uintptr_t room = ((block + 1) * block_bytes) - reinterpret_cast<std::uintptr_t>(next);
        const std::uintptr_t bytes = (room + range.entry_bytes - 1) / range.entry_bytes * range.entry_bytes;
        char* end = next + std::min<std::uintptr_t>(bytes, range.end - next);
        const std::lock_guard guard(locks[block % locks.size()]);
        move_sums(range, std::exchange(next, end), end, false);
      }
    window.pending.clear();
  }
}

unsigned support::begin_sums(SumRange* ranges, std::size_t count) noexcept {
  SumRange* end = ranges + count;
  for (SumRange* range = ranges; range != end; ++range) range->distance = 0;
  if (!Team::current() || Team::current()->is_alone()) return 1;
  Mirror& mirror = Mirror::of_this_thread();
  for (SumRange* taken = ranges; taken != end; ++taken) {
    if (taken->entry_bytes != 0 || taken->begin == taken->end) continue;
    if (std::any_of(ranges, end, [&](const SumRange& sum) { return sum.entry_bytes != 0 && overlap(sum, *taken); }))
      return 0;
    mirror.settle(taken->begin, taken->end);
  }
  return std::all_of(ranges, end,
                     [&](SumRange& sum) { return sum.entry_bytes == 0 || sum.begin == sum.end || mirror.cover(sum); });
}

void support::settle_sums(char* address, std::size_t bytes) noexcept {
  address ? Mirror::of_this_thread().settle(address, address + bytes) : Mirror::of_this_thread().settle_all();
}

}  // namespace ebb::detail
