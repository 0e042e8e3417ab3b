#include "runtime/threads/private_buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

namespace ebb::detail {
namespace {

/// A window has at least this much room on each side of the sums for which it is made.
constexpr std::uintptr_t least_margin = std::uintptr_t{1} << 23;
constexpr std::uintptr_t page_bytes = 4096;
constexpr std::uintptr_t longest_range = std::uintptr_t{1} << 32;
constexpr std::size_t most_windows = 64;
constexpr std::size_t most_pending = 1024;

/// Pending ranges this close are joined. The gap doubles as their number grows, so that scattered sums end in a few
/// long ranges.
constexpr std::uintptr_t small_gap = 1024;
constexpr std::size_t ranges_per_doubling = 16;
constexpr std::size_t most_doublings = 10;

/// Taking ownership of a range needs a lock, so after this many attempts an array's sums go to the buffer instead.
/// A range triples with each attempt. Sums that scatter soon meet another thread's range, which counts as several.
constexpr int most_attempts = 24;
constexpr int attempts_per_conflict = 6;

/// `flush_together` works in blocks of this size, and holds a lock for each block.
constexpr std::uintptr_t block_bytes = std::uintptr_t{1} << 15;

/// A flush reads about this many bytes in the time of one call of `cover`.
constexpr std::uintptr_t bytes_per_miss = 64;

// NOLINTBEGIN(performance-no-int-to-ptr): a range may reach from one object into the next

template <class T, class Bits>
void add_atomically(std::uintptr_t address, T amount) {
  auto* bits = reinterpret_cast<Bits*>(address);
  for (Bits old = __atomic_load_n(bits, __ATOMIC_RELAXED);
       !__atomic_compare_exchange_n(bits, &old, __builtin_bit_cast(Bits, __builtin_bit_cast(T, old) + amount), true,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);) {
  }
}

/// Adds each buffered sum to its adjoint. A zero is skipped, because the memory between the adjoints may hold anything,
/// and may belong to another thread.
template <class T, class Bits>
void move_entries(std::uintptr_t begin, std::uintptr_t end, std::ptrdiff_t distance, bool is_atomic) {
  for (std::uintptr_t place = begin; place < end; place += sizeof(T)) {
    auto* buffered = reinterpret_cast<void*>(place + distance);
    Bits bits;
    std::memcpy(&bits, buffered, sizeof bits);
    if (bits == 0) continue;
    std::memset(buffered, 0, sizeof bits);
    if (is_atomic) {
      add_atomically<T, Bits>(place, __builtin_bit_cast(T, bits));
    } else {
      T sum;
      std::memcpy(&sum, reinterpret_cast<void*>(place), sizeof sum);
      sum += __builtin_bit_cast(T, bits);
      std::memcpy(reinterpret_cast<void*>(place), &sum, sizeof sum);
    }
  }
}

/// Does the work of `move_entries` without atomics, and a whole cache line at a time where no entry is zero.
template <class T, class Bits>
void move_lines(std::uintptr_t begin, std::uintptr_t end, std::ptrdiff_t distance) {
  using Line = std::array<T, 64 / sizeof(T)>;
  for (; end - begin >= sizeof(Line); begin += sizeof(Line)) {
    Line amounts;
    std::memcpy(&amounts, reinterpret_cast<void*>(begin + distance), sizeof(Line));
    Bits zeros = 0;
    for (const T amount : amounts) zeros += amount == 0 ? 1 : 0;
    if (zeros != 0) {
      if (zeros != amounts.size()) move_entries<T, Bits>(begin, begin + sizeof(Line), distance, false);
      continue;
    }
    Line sums;
    std::memcpy(&sums, reinterpret_cast<void*>(begin), sizeof(Line));
    for (std::size_t index = 0; index < sums.size(); ++index) sums[index] += amounts[index];
    std::memcpy(reinterpret_cast<void*>(begin), &sums, sizeof(Line));
    std::memset(reinterpret_cast<void*>(begin + distance), 0, sizeof(Line));
  }
  move_entries<T, Bits>(begin, end, distance, false);
}

// NOLINTEND(performance-no-int-to-ptr)

void add_atomically(std::uintptr_t address, double amount, std::size_t entry_bytes) {
  entry_bytes == sizeof(float) ? add_atomically<float, std::uint32_t>(address, static_cast<float>(amount))
                               : add_atomically<double, std::uint64_t>(address, amount);
}

std::mutex& lock_of(std::uintptr_t address) {
  static std::array<std::mutex, 64> locks;
  return locks[address / block_bytes % locks.size()];
}

template <class T, class Bits>
void move_sums(std::uintptr_t begin, std::uintptr_t end, std::ptrdiff_t distance, bool is_atomic) {
  is_atomic ? move_entries<T, Bits>(begin, end, distance, true) : move_lines<T, Bits>(begin, end, distance);
}

}  // namespace

std::ptrdiff_t PrivateBuffer::Window::distance() const {
  return static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(memory) - (base & ~(page_bytes - 1)));
}

auto PrivateBuffer::Window::first_beyond(std::uintptr_t address) const -> std::vector<Range>::const_iterator {
  return std::partition_point(pending.begin(), pending.end(), [&](const Range& any) { return any.end <= address; });
}

void PrivateBuffer::Window::move_sums(Range range, bool is_atomic) const {
  entry_bytes == sizeof(float)
      ? detail::move_sums<float, std::uint32_t>(range.begin, range.end, distance(), is_atomic)
      : detail::move_sums<double, std::uint64_t>(range.begin, range.end, distance(), is_atomic);
}

PrivateBuffer::Use::Use(bool is_contended, OwnedRanges* owned) {
  PrivateBuffer& buffer = of_this_thread();
  buffer.flush_all();
  was_on_ = std::exchange(buffer.is_on_, is_contended);
  if (!was_on_) buffer.drop_spare_windows();
  buffer.owned_ = owned;
}

PrivateBuffer::Use::~Use() {
  PrivateBuffer& buffer = of_this_thread();
  buffer.flush_all();
  buffer.is_on_ = was_on_;
  buffer.owned_ = nullptr;
}

PrivateBuffer::~PrivateBuffer() {
  for (const Window& window : windows_) munmap(window.memory, window.bytes);
}

PrivateBuffer& PrivateBuffer::of_this_thread() {
  thread_local PrivateBuffer buffer;
  return buffer;
}

// An outgrown window stays where it is, because a running loop may still add at its distance.
PrivateBuffer::Window* PrivateBuffer::window_for(Range range, std::size_t entry_bytes) {
  Range wanted = range;
  for (auto window = windows_.rbegin(); window != windows_.rend(); ++window) {
    if (!window->fits(range.begin, entry_bytes)) continue;
    if (window->base <= range.begin && range.end <= window->end()) return &*window;
    if (range.begin < window->end() + window->bytes && window->base < range.end + window->bytes)
      wanted = {std::min(wanted.begin, window->base), std::max(wanted.end, window->end())};
  }
  if (windows_.size() == most_windows) return nullptr;
  const std::uintptr_t margin = std::max(least_margin, (wanted.end - wanted.begin) / 4);
  const std::uintptr_t start = (wanted.begin - std::min(wanted.begin, margin)) & ~(page_bytes - 1);
  const std::size_t bytes = (wanted.end + margin - start) & ~(page_bytes - 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  return &windows_.emplace_back(
      Window{start + (range.begin % entry_bytes), bytes, entry_bytes, static_cast<char*>(memory), {}});
}

/// Drops the windows that later ones include, and the oldest if there are many. No sum may be pending.
void PrivateBuffer::drop_spare_windows() {
  for (auto window = windows_.begin(); window != windows_.end();) {
    const auto includes = [&](const Window& later) {
      return later.fits(window->base, window->entry_bytes) && later.base <= window->base &&
             window->end() <= later.end();
    };
    if (windows_.size() > most_windows / 2 || std::any_of(std::next(window), windows_.end(), includes)) {
      munmap(window->memory, window->bytes);
      window = windows_.erase(window);
    } else {
      ++window;
    }
  }
}

bool PrivateBuffer::take_ownership(SumPlace& place, Range range, std::size_t entry_bytes) {
  std::uint8_t& attempts = attempts_[&place - places_.data()];
  if (!owned_ || attempts >= most_attempts) return false;
  const auto own = owned_->take(range, this);
  attempts += own ? 1 : attempts_per_conflict;
  if (!own) return false;
  const std::uintptr_t begin = own->begin + ((range.begin - own->begin) % entry_bytes);
  place = {begin, own->end - begin, 0};
  return true;
}

bool PrivateBuffer::cover(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes) {
  if (place.bytes == 0) used_places_.push_back(&place);
  if (!is_on_) {
    place = {begin % entry_bytes, SIZE_MAX, 0};
    return true;
  }
  if (take_ownership(place, {begin, end}, entry_bytes)) return true;
  Window* window = begin < end && end - begin <= longest_range ? window_for({begin, end}, entry_bytes) : nullptr;
  if (!window) return false;
  // The next sums are likely to be just beyond either end.
  if (end + small_gap <= window->end()) end += small_gap;
  if (begin - window->base >= small_gap) begin -= small_gap;
  std::vector<Range>& pending = window->pending;
  // Sums that alternate between two ranges come here each time, which soon costs more than to flush the gap as well.
  const std::uintptr_t gap =
      std::max(small_gap << std::min(pending.size() / ranges_per_doubling, most_doublings), ++misses_ * bytes_per_miss);
  auto first =
      std::partition_point(pending.begin(), pending.end(), [&](const Range& any) { return any.end + gap < begin; });
  const auto last = std::find_if(first, pending.end(), [&](const Range& any) { return any.begin > end + gap; });
  if (first == last) {
    if (pending.size() == most_pending) return false;
    first = pending.insert(first, {begin, end});
  } else {
    *first = {std::min(begin, first->begin), std::max(end, std::prev(last)->end)};
    pending.erase(std::next(first), last);
  }
  forget_flush_places();
  place = {first->begin, first->end - first->begin, window->distance()};
  return true;
}

void PrivateBuffer::spill(std::uintptr_t address, double amount, std::size_t entry_bytes) {
  if (!owned_) return add_atomically(address, amount, entry_bytes);
  forget_flush_places();
  spilt_.try_emplace(address, Spilt{0, entry_bytes}).first->second.amount += amount;
}

void PrivateBuffer::flush_spilt(std::uintptr_t begin, std::uintptr_t end) {
  for (auto sum = spilt_.lower_bound(begin); sum != spilt_.end() && sum->first < end; sum = spilt_.erase(sum)) {
    const std::lock_guard guard(lock_of(sum->first));
    add_atomically(sum->first, sum->second.amount, sum->second.entry_bytes);
  }
}

bool PrivateBuffer::can_flush_around(std::uintptr_t begin, std::uintptr_t end) const {
  return !owned_ || (spilt_.empty() && std::all_of(windows_.begin(), windows_.end(), [&](const Window& window) {
                       const auto range = window.first_beyond(begin);
                       return range == window.pending.end() || range->begin >= end;
                     }));
}

void PrivateBuffer::flush(std::uintptr_t begin, std::uintptr_t end) {
  if (!spilt_.empty()) flush_spilt(begin, end);
  for (const Window& window : windows_) {
    if (window.pending.empty() || end <= window.pending.front().begin || begin >= window.pending.back().end) continue;
    const std::uintptr_t first = begin - ((begin - window.base) & (window.entry_bytes - 1));
    for (auto range = window.first_beyond(begin); range != window.pending.end() && range->begin < end; ++range)
      window.move_sums({std::max(first, range->begin), std::min(end, range->end)}, true);
  }
}

void PrivateBuffer::place_flush(SumPlace& place, std::uintptr_t address, std::size_t entry_bytes) {
  Range range{0, UINTPTR_MAX};
  const auto exclude = [&](Range other) {
    if (other.end <= address) range.begin = std::max(range.begin, other.end);
    if (other.begin > address) range.end = std::min(range.end, other.begin);
  };
  std::ptrdiff_t distance = 0;
  if (!spilt_.empty()) return;
  for (const Window& window : windows_) {
    const auto next = window.first_beyond(address);
    if (next != window.pending.begin()) exclude(*std::prev(next));
    if (next == window.pending.end()) continue;
    exclude(*next);
    if (next->begin > address) continue;
    if (distance != 0 || !window.fits(address, entry_bytes)) return;
    distance = window.distance();
    range = {std::max(range.begin, next->begin), std::min(range.end, next->end)};
  }
  if (place.bytes == 0) used_flush_places_.push_back(&place);
  range.begin += (address - range.begin) % entry_bytes;
  place = {range.begin, range.end - range.begin, distance};
}

void PrivateBuffer::forget_flush_places() {
  for (SumPlace* place : used_flush_places_) *place = {};
  used_flush_places_.clear();
}

void PrivateBuffer::forget() {
  flush_spilt(0, UINTPTR_MAX);
  for (Window& window : windows_) window.pending.clear();
  misses_ = 0;
  for (SumPlace* place : used_places_) *place = {};
  used_places_.clear();
  attempts_ = {};
  forget_flush_places();
}

void PrivateBuffer::flush_all() {
  for (const Window& window : windows_)
    for (const Range range : window.pending) window.move_sums(range, true);
  forget();
}

bool PrivateBuffer::has_pending_sums() const {
  return !spilt_.empty() ||
         std::any_of(windows_.begin(), windows_.end(), [](const Window& window) { return !window.pending.empty(); });
}

void PrivateBuffer::flush_together() {
  for (const Window& window : windows_)
    for (const Range range : window.pending)
      for (std::uintptr_t next = range.begin; next < range.end;) {
        const std::uintptr_t block = next / block_bytes;
        const std::uintptr_t end = std::min(((block + 1) * block_bytes) + (next % window.entry_bytes), range.end);
        const std::lock_guard guard(lock_of(next));
        window.move_sums({std::exchange(next, end), end}, false);
      }
  forget();
}

SumPlace* support::sum_places() noexcept { return PrivateBuffer::of_this_thread().places(); }

std::ptrdiff_t support::cover_sums(SumPlace& place, std::uintptr_t begin, std::uintptr_t end,
                                   std::size_t entry_bytes) noexcept {
  if (begin == end) return 0;
  return PrivateBuffer::of_this_thread().cover(place, begin, end, entry_bytes) ? place.distance : unmirrored;
}

void support::add_unmirrored(char* address, double amount, std::size_t entry_bytes) noexcept {
  PrivateBuffer::of_this_thread().spill(reinterpret_cast<std::uintptr_t>(address), amount, entry_bytes);
}

void support::add_looked_up(char* address, double amount, std::size_t entry_bytes) noexcept {
  add_atomically(reinterpret_cast<std::uintptr_t>(address), amount, entry_bytes);
}

void support::settle_sums(const char* address, std::size_t bytes) noexcept {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  if (address) PrivateBuffer::of_this_thread().flush(begin, begin + bytes);
}

void support::settle_and_place(SumPlace& place, const char* address, std::size_t bytes) noexcept {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  PrivateBuffer& buffer = PrivateBuffer::of_this_thread();
  buffer.flush(begin, begin + bytes);
  if (!place.covers(begin, begin + bytes, bytes)) buffer.place_flush(place, begin, bytes);
}

unsigned support::settle_sums_around(const char* address, std::size_t bytes) noexcept {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  if (!PrivateBuffer::of_this_thread().can_flush_around(begin, begin + bytes)) return 0;
  settle_sums(address, bytes);
  return 1;
}

}  // namespace ebb::detail
