#include "streams.hpp"

#include <algorithm>
#include <cstdlib>

#include "api.hpp"
#include "report.hpp"
#include "schedule.hpp"

namespace emulator {
namespace {

/// Returns the first milestone that a stream's next work still waits for, or null if that work is ready.
const Milestone* obstacle_of(const Stream& stream) {
  const std::vector<Milestone>& after = stream.queue.front().after;
  const auto found = std::ranges::find_if_not(after, &Milestone::is_reached);
  return found == after.end() ? nullptr : &*found;
}

}  // namespace

bool Milestone::is_reached() const { return !stream || stream->done >= count; }

Streams::Streams() {
  for (int device = 0; device < device_count; ++device) legacy_[device].device = device;
  // Work that nothing waits for may have faults too.
  std::atexit([] {
    const std::scoped_lock guard(api_lock);
    get().wait_for_all();
  });
}

/// The object is never freed, so that no later stream has its address.
cudaStream_t Streams::create(bool is_blocking) { return *alive_.insert(new Stream{current_device, is_blocking}).first; }

Stream& Streams::find(cudaStream_t handle) {
  if (!handle || handle == cudaStreamLegacy) return legacy_[current_device];
  if (handle == cudaStreamPerThread) {
    thread_local std::array<Stream*, device_count> own{};
    if (!own[current_device]) own[current_device] = new Stream{current_device};
    return *own[current_device];
  }
  if (!alive_.contains(handle)) report("the program uses a stream that was destroyed or never created");
  return *handle;
}

Milestone Streams::submit(Stream& stream, std::function<void()> run, Milestone after) {
  Work work{submitted_++, {after}, std::move(run)};
  for (Stream* other : busy_)
    if (other->device == stream.device && other->is_blocking && stream.is_blocking &&
        is_legacy(*other) != is_legacy(stream))
      work.after.push_back(other->end());
  if (stream.queue.empty()) busy_.push_back(&stream);
  stream.queue.push_back(std::move(work));
  return stream.end();
}

Milestone Streams::end_of(Stream& stream) {
  const bool has_others = std::ranges::any_of(busy_, [&](const Stream* other) {
    return other != &stream && other->device == stream.device && other->is_blocking;
  });
  return is_legacy(stream) && has_others ? submit(stream, [] {}) : stream.end();
}

void Streams::step_towards(Milestone goal) {
  Stream* needed = goal.stream;
  while (const Milestone* obstacle = obstacle_of(*needed)) needed = obstacle->stream;
  std::vector<Stream*> ready;
  std::ranges::copy_if(busy_, std::back_inserter(ready), [](const Stream* each) { return !obstacle_of(*each); });
  std::ranges::sort(ready, {}, [](const Stream* each) { return each->queue.front().serial; });

  Stream& chosen = *Schedule::get().next_stream(needed, ready);
  if (lasting_error == cudaSuccess) chosen.queue.front().run();
  chosen.queue.pop_front();
  ++chosen.done;
  if (chosen.queue.empty()) std::erase(busy_, &chosen);
}

void Streams::wait(Milestone goal) {
  while (!goal.is_reached()) step_towards(goal);
}

void Streams::wait_for_device(int device) {
  for (Stream* stream : std::vector(busy_))
    if (stream->device == device) wait(stream->end());
}

void Streams::wait_for_all() {
  while (!busy_.empty()) wait(busy_.front()->end());
}

bool Streams::poll(Milestone goal) {
  if (goal.is_reached()) return true;
  step_towards(goal);
  return false;
}

}  // namespace emulator
