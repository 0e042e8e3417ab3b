// Keeps the list of abi/exposed_memory.hpp, and reads the tallies.
#include <algorithm>
#include <atomic>
#include <ebb/abi/exposed_memory.hpp>
#include <mutex>
#include <utility>

namespace ebb::detail {
namespace {

struct Exposures {
  std::mutex mutex;
  std::map<const ExposedMemory*, ExposedMemory::Range> ranges;
};

Exposures& exposures() {
  static auto& all = *new Exposures;
  return all;
}

/// It is zero until some memory has been exposed.
std::atomic<std::uint64_t> exposures_version{0};

/// The clock ticks whenever a tally is read.
std::atomic<std::uint64_t> tally_clock{0};

std::uint32_t read_counter(const std::uint32_t& counter) { return __atomic_load_n(&counter, __ATOMIC_ACQUIRE); }

}  // namespace

void Tally::read() {
  if (!counters_) return;
  const std::uint64_t now = ++tally_clock;
  seen_.total = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::uint32_t count = read_counter(counters_->of_part[part]);
    if (std::exchange(seen_.of_part[part], count) != count) last_rise_[part] = now;
    seen_.total += count;
  }
}

void Tally::close() {
  const std::scoped_lock lock(exposures().mutex);
  read();
  counters_ = nullptr;
}

ExposedMemory::ExposedMemory(const void* begin, std::size_t bytes, std::uintptr_t offset,
                             std::shared_ptr<Tally> tally) {
  const auto first = reinterpret_cast<std::uintptr_t>(begin);
  const std::scoped_lock lock(exposures().mutex);
  exposures().ranges[this] = {first, first + bytes, offset, std::move(tally)};
  ++exposures_version;
}

ExposedMemory::~ExposedMemory() {
  const std::scoped_lock lock(exposures().mutex);
  exposures().ranges.erase(this);
  ++exposures_version;
}

const char* const TallyWatch::problem =
    "this line uses numbers that have derivatives in a window, and a one-sided call without a derivative has reached "
    "them or the memory next to them; make that call between two calls of MPI_Win_fence that Ebb can see, send the "
    "numbers in a message, or keep what that call uses in a window of its own";

void TallyWatch::start() {
  if (exposures_version == 0) return;
  places_.clear();
  const std::scoped_lock lock(exposures().mutex);
  for (const auto& entry : exposures().ranges)
    if (Tally& tally = *entry.second.tally;
        tally.counters_ && read_counter(tally.counters_->total) != tally.seen_.total)
      tally.read();
  start_ = tally_clock;
}

void TallyWatch::note(std::uintptr_t begin, std::uintptr_t end, const char* place) {
  if (version_ != exposures_version) {
    const std::scoped_lock lock(exposures().mutex);
    version_ = exposures_version;
    ranges_.clear();
    for (const auto& entry : exposures().ranges) ranges_.push_back(entry.second);
  }
  for (const ExposedMemory::Range& range : ranges_) {
    const std::uintptr_t first = std::max(begin, range.begin);
    const std::uintptr_t last = std::min(end, range.end);
    if (first >= last) continue;
    auto& places = places_[range.tally];
    Tally::for_each_part(first - range.begin + range.offset, last - range.begin + range.offset, range.tally->shift_,
                         [&](std::size_t part) { places[part] = place; });
  }
}

const char* TallyWatch::find_loss() const {
  for (const auto& [tally, places] : places_) {
    const std::scoped_lock lock(exposures().mutex);
    tally->read();
    for (std::size_t part = 0; part < Tally::parts; ++part)
      if (places[part] && tally->last_rise_[part] > start_) return places[part];
  }
  return nullptr;
}

}  // namespace ebb::detail
