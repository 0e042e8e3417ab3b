// Keeps the list of abi/shared_memory.hpp.
#include <atomic>
#include <ebb/abi/shared_memory.hpp>
#include <map>
#include <mutex>
#include <utility>

namespace ebb::detail {
namespace {

struct Listed {
  std::mutex mutex;
  std::map<std::uintptr_t, std::uintptr_t> begin_by_end;
};

Listed& listed() {
  static auto& all = *new Listed;
  return all;
}

std::atomic<std::size_t> listed_count{0};

thread_local WindowObserver* observer = nullptr;

}  // namespace

SharedMemory::SharedMemory(const void* begin, std::size_t bytes)
    : end_(reinterpret_cast<std::uintptr_t>(begin) + bytes) {
  const std::scoped_lock lock(listed().mutex);
  listed().begin_by_end[end_] = end_ - bytes;
  ++listed_count;
}

SharedMemory::~SharedMemory() {
  const std::scoped_lock lock(listed().mutex);
  listed().begin_by_end.erase(end_);
  --listed_count;
}

bool SharedMemory::meets(std::uintptr_t begin, std::uintptr_t end) {
  if (listed_count == 0) return false;
  const std::scoped_lock lock(listed().mutex);
  const auto next = listed().begin_by_end.upper_bound(begin);
  return next != listed().begin_by_end.end() && next->second < end;
}

WindowObserver::WindowObserver() : outer_(std::exchange(observer, this)) {}

WindowObserver* WindowObserver::current() { return observer; }

void WindowObserver::stop_observing() {
  if (observer == this) observer = outer_;
}

}  // namespace ebb::detail
