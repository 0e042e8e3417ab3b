// Runs a launch: one block after another, each thread on a fibre until it must wait for others.
#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <vector>

#include "fibre.hpp"
#include "warp.hpp"

namespace emulator {

struct Launch {
  const Kernel* kernel;
  dim3 blocks;
  dim3 threads;
  void** arguments;
  std::size_t dynamic_shared_bytes;
  int device;
};

inline std::uint64_t volume_of(dim3 extents) { return std::uint64_t{extents.x} * extents.y * extents.z; }

/// The arguments of `emulator_barrier`.
struct BarrierRequest {
  Barrier kind;
  bool is_aligned;
  unsigned id;
  bool vote;
  Place place;
};

class Grid {
 public:
  /// It is never destroyed, since a fibre that was abandoned cannot be.
  static Grid& get() {
    static auto* grid = new Grid;
    return *grid;
  }

  /// Returns what the launch failed with.
  cudaError_t run(const Launch& launch);
  [[nodiscard]] std::string whereabouts() const;

  // The rest is for the running thread.

  [[nodiscard]] int device() const { return launch_.device; }
  [[nodiscard]] unsigned rank() const { return running_; }
  [[nodiscard]] const Fibre& fibre() const { return threads_[running_].fibre; }
  std::uint64_t read(Register which);
  unsigned meet(const BarrierRequest& request);
  std::uint64_t meet(const WarpRequest& request);
  /// Lets the others run, in case this thread is waiting for them in a loop.
  void yield();
  [[noreturn]] void fail(cudaError_t error);

 private:
  static constexpr unsigned nobody = ~0U;

  struct Thread {
    Fibre fibre;
    BarrierRequest barrier;
    std::uint64_t result;
  };

  /// Each of its sets holds lanes.
  struct Warp {
    unsigned alive;
    unsigned at_barrier;
    unsigned in_operation;
    WarpRequests requests;
  };

  void run_block();
  void exit_thread();
  std::uint64_t wait();
  void finish_barrier();
  void finish_operation(unsigned warp, unsigned lane);
  void finish_active_masks(unsigned warp);
  void release(unsigned warp, unsigned members);
  [[noreturn]] void report_deadlock() const;

  Launch launch_{};
  std::uint64_t block_ = 0;
  unsigned running_ = nobody;
  unsigned alive_ = 0;
  std::uint64_t clock_ = 0;
  cudaError_t error_ = cudaSuccess;
  std::vector<unsigned> ready_;
  std::vector<unsigned> at_barrier_;
  std::array<Thread, most_threads_in_block> threads_{};
  std::array<Warp, most_threads_in_block / warp_size> warps_{};
};

}  // namespace emulator
