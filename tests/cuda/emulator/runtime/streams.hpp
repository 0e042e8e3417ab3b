// Queues each stream's work, and runs none of it until the host waits.
//
// A piece of work is *ready* once the earlier work of its stream is done, and so is whatever the legacy default stream
// or an event makes it wait for. While the host waits, the schedule chooses among the ready pieces. Each piece runs
// whole, so a missing synchronisation shows as a wrong number or as a use of memory that is not there.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <vector>

namespace emulator {

inline constexpr int device_count = 2;
inline thread_local int current_device = 0;

using Stream = CUstream_st;

/// The moment at which a stream has done `count` pieces of work.
struct Milestone {
  Stream* stream = nullptr;
  std::uint64_t count = 0;

  [[nodiscard]] bool is_reached() const;
};

struct Work {
  std::uint64_t serial;  ///< It counts the work of all streams.
  std::vector<Milestone> after;
  std::function<void()> run;
};

}  // namespace emulator

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's headers declare it
struct CUstream_st {
  int device = 0;
  bool is_blocking = true;  ///< A blocking stream and its device's legacy default stream wait for each other.
  std::uint64_t done = 0;
  std::deque<emulator::Work> queue{};

  [[nodiscard]] emulator::Milestone end() { return {this, done + queue.size()}; }
};

namespace emulator {

class Streams {
 public:
  /// It is never destroyed, since the destructors of the program's own globals may use it.
  static Streams& get() {
    static auto* streams = new Streams;
    return *streams;
  }

  cudaStream_t create(bool is_blocking);
  /// Returns whether the program had created that stream. Its queued work still runs.
  bool destroy(cudaStream_t handle) { return alive_.erase(handle) != 0; }
  /// Reports a stream that was destroyed or never created.
  Stream& find(cudaStream_t handle);

  /// Queues `run`, which also waits for `after`. Returns the moment at which it is done.
  Milestone submit(Stream& stream, std::function<void()> run, Milestone after = {});
  /// Returns the moment for which cudaStreamSynchronize waits.
  Milestone end_of(Stream& stream);

  void wait(Milestone goal);
  void wait_for_device(int device);
  void wait_for_all();
  /// Returns whether `goal` had been reached. If not, some work runs, so that a loop of such queries ends.
  bool poll(Milestone goal);

 private:
  Streams();
  [[nodiscard]] bool is_legacy(const Stream& stream) const { return &stream == &legacy_[stream.device]; }
  void step_towards(Milestone goal);

  std::array<Stream, device_count> legacy_;
  std::set<cudaStream_t> alive_;
  std::vector<Stream*> busy_;  ///< The streams whose queues are not empty.
  std::uint64_t submitted_ = 0;
};

}  // namespace emulator
