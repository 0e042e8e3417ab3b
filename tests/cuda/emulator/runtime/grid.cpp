#include "grid.hpp"

#include <cstring>
#include <map>
#include <numeric>

#include "lanes.hpp"
#include "report.hpp"
#include "schedule.hpp"

namespace emulator {

/// The second half is a gap.
alignas(16) char emulator_dynamic_shared[2 * most_shared_bytes];

namespace {

std::array<unsigned, 3> coordinates_of(std::uint64_t rank, dim3 extents) {
  return {static_cast<unsigned>(rank % extents.x), static_cast<unsigned>(rank / extents.x % extents.y),
          static_cast<unsigned>(rank / extents.x / extents.y)};
}

std::ostream& operator<<(std::ostream& text, const std::array<unsigned, 3>& coordinates) {
  return text << "(" << coordinates[0] << ", " << coordinates[1] << ", " << coordinates[2] << ")";
}

/// The shared memory of one launch. Each block in turn has it at the same address.
class SharedMemory {
 public:
  explicit SharedMemory(const Launch& launch) {
    for (const Variable& variable : launch.kernel->shared)
      add(std::string("the shared variable '") + variable.name + "'", variable.address, variable.bytes);
    add("dynamic shared memory", emulator_dynamic_shared, launch.dynamic_shared_bytes);
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() {
    for (Region* region : regions_) Memory::get().remove(*region);
  }

  void renew() const {
    for (Region* region : regions_) {
      std::memset(region->content, garbage, region->bytes);
      region->forget_accesses();
    }
  }

 private:
  void add(const std::string& name, char* address, std::size_t bytes) {
    if (bytes == 0) return;
    Memory::get().add_variable(name, address, bytes, Space::shared);
    regions_.push_back(Memory::get().find(address));
  }

  std::vector<Region*> regions_;
};

}  // namespace

cudaError_t Grid::run(const Launch& launch) {
  launch_ = launch;
  error_ = cudaSuccess;
  const SharedMemory shared(launch);
  std::vector<std::uint64_t> blocks(volume_of(launch.blocks));
  std::iota(blocks.begin(), blocks.end(), 0);
  Schedule::get().arrange(blocks);
  races.start_launch(*launch.kernel);
  for (const std::uint64_t block : blocks) {
    block_ = block;
    shared.renew();
    run_block();
    if (error_ != cudaSuccess) break;
  }
  launch_ = {};
  return error_;
}

void Grid::run_block() {
  races.start_block();
  alive_ = volume_of(launch_.threads);
  ready_.clear();
  at_barrier_.clear();
  for (unsigned rank = 0; rank < alive_; ++rank) {
    Warp& warp = warps_[rank / warp_size];
    if (rank % warp_size == 0) warp.alive = warp.at_barrier = warp.in_operation = 0;
    warp.alive |= bit_of(rank % warp_size);
    threads_[rank].fibre.start([this] {
      launch_.kernel->entry(launch_.arguments);
      exit_thread();
    });
    ready_.push_back(rank);
  }
  for (std::vector<unsigned> turn; !ready_.empty(); turn.clear()) {
    turn.swap(ready_);
    Schedule::get().arrange(turn);
    for (const unsigned rank : turn) {
      running_ = rank;
      threads_[rank].fibre.switch_over();
      running_ = nobody;
      if (error_ != cudaSuccess) return;
      finish_active_masks(rank / warp_size);
      if (alive_ > 0 && at_barrier_.size() == alive_) finish_barrier();
    }
  }
  if (alive_ > 0) report_deadlock();
}

/// Nothing waits for a thread that has exited.
void Grid::exit_thread() {
  const unsigned index = running_ / warp_size;
  Warp& warp = warps_[index];
  warp.alive &= ~bit_of(running_ % warp_size);
  --alive_;
  for_each_lane(warp.in_operation, [&](unsigned lane) { finish_operation(index, lane); });
}

std::uint64_t Grid::wait() {
  Thread& thread = threads_[running_];
  thread.fibre.switch_over();
  return thread.result;
}

void Grid::yield() {
  ready_.push_back(running_);
  wait();
}

void Grid::fail(cudaError_t error) {
  error_ = error;
  wait();
  __builtin_unreachable();
}

unsigned Grid::meet(const BarrierRequest& request) {
  threads_[running_].barrier = request;
  warps_[running_ / warp_size].at_barrier |= bit_of(running_ % warp_size);
  at_barrier_.push_back(running_);
  return wait();
}

void Grid::finish_barrier() {
  const BarrierRequest& first = threads_[at_barrier_.front()].barrier;
  unsigned votes = 0;
  for (const unsigned rank : at_barrier_) {
    const BarrierRequest& other = threads_[rank].barrier;
    if (other.id != first.id) report_deadlock();
    if (other.kind != first.kind || ((first.is_aligned || other.is_aligned) && other.place != first.place))
      report("threads meet at different ", other.kind != first.kind ? "kinds of barrier" : "aligned barriers",
             "\n  thread ", at_barrier_.front(), ": ", first.place, "\n  thread ", rank, ": ", other.place);
    votes += other.vote;
  }
  const unsigned result = first.kind == Barrier::all ? votes == alive_ : first.kind == Barrier::any ? votes > 0 : votes;
  for (const unsigned rank : at_barrier_) {
    threads_[rank].result = result;
    warps_[rank / warp_size].at_barrier = 0;
    ready_.push_back(rank);
  }
  at_barrier_.clear();
  races.pass_barrier();
}

std::uint64_t Grid::meet(const WarpRequest& request) {
  const unsigned lane = running_ % warp_size;
  if (request.operation != WarpOperation::active_mask && (request.mask & bit_of(lane)) == 0)
    report("lane ", lane, " is not in its own mask, 0x", std::hex, request.mask, "\n  at ", request.place);
  Warp& warp = warps_[running_ / warp_size];
  warp.requests[lane] = request;
  warp.in_operation |= bit_of(lane);
  finish_operation(running_ / warp_size, lane);
  return wait();
}

/// Lanes meet if they ask for the same operation with the same mask, even from different instructions.
void Grid::finish_operation(unsigned warp, unsigned lane) {
  const auto& [alive, at_barrier, in_operation, requests] = warps_[warp];
  const WarpRequest& own = requests[lane];
  const unsigned members = own.mask & alive;
  if (own.operation == WarpOperation::active_mask || (members & ~in_operation) != 0) return;
  const auto agrees = [&](unsigned other) {
    return requests[other].operation == own.operation && requests[other].mask == own.mask;
  };
  if (lanes_where(members, agrees) != members) return;
  if (own.operation == WarpOperation::barrier) races.pass_warp_barrier(warp, members);
  release(warp, members);
}

/// Waits until no lane can run, so that all which could arrive have.
void Grid::finish_active_masks(unsigned warp) {
  const auto& [alive, at_barrier, in_operation, requests] = warps_[warp];
  if ((at_barrier | in_operation) != alive) return;
  unsigned asking =
      lanes_where(in_operation, [&](unsigned lane) { return requests[lane].operation == WarpOperation::active_mask; });
  while (asking != 0) {
    const Place place = requests[first_of(asking)].place;
    const unsigned together =
        Schedule::get().converged(lanes_where(asking, [&](unsigned lane) { return requests[lane].place == place; }));
    release(warp, together);
    asking &= ~together;
  }
}

void Grid::release(unsigned warp, unsigned members) {
  warps_[warp].in_operation &= ~members;
  for_each_lane(members, [&](unsigned lane) {
    const unsigned rank = (warp * warp_size) + lane;
    threads_[rank].result = result_for(lane, members, warps_[warp].requests);
    ready_.push_back(rank);
  });
}

void Grid::report_deadlock() const {
  std::map<std::string, std::vector<unsigned>> waiting;
  for (unsigned rank = 0; rank < volume_of(launch_.threads); ++rank) {
    const Warp& warp = warps_[rank / warp_size];
    const WarpRequest& request = warp.requests[rank % warp_size];
    const unsigned own = bit_of(rank % warp_size);
    std::ostringstream where;
    if ((warp.at_barrier & own) != 0)
      where << "barrier " << threads_[rank].barrier.id << " at " << threads_[rank].barrier.place;
    if ((warp.in_operation & own) != 0) where << "the lanes 0x" << std::hex << request.mask << " at " << request.place;
    if ((warp.alive & own) != 0) waiting[where.str()].push_back(rank);
  }
  std::ostringstream text;
  for (const auto& [where, ranks] : waiting)
    text << "\n  " << ranks.size() << " threads, from " << ranks.front() << ", wait for " << where;
  report("deadlock", text.str());
}

std::uint64_t Grid::read(Register which) {
  const auto axis = static_cast<unsigned>(which) % 3;
  const auto extent = [&](dim3 extents) { return std::array{extents.x, extents.y, extents.z}[axis]; };
  const unsigned own = bit_of(running_ % warp_size);
  // clang-format off
  switch (which) {
    using enum Register;
    case thread_x: case thread_y: case thread_z: return coordinates_of(running_, launch_.threads)[axis];
    case threads_x: case threads_y: case threads_z: return extent(launch_.threads);
    case block_x: case block_y: case block_z: return coordinates_of(block_, launch_.blocks)[axis];
    case blocks_x: case blocks_y: case blocks_z: return extent(launch_.blocks);
    case lane: return running_ % warp_size;
    case warp: return running_ / warp_size;
    case lanes_in_warp: return warp_size;
    case lane_bit: return own;
    case lanes_below: return own - 1;
    case lanes_up_to: return own | (own - 1);
    case lanes_from: return ~(own - 1);
    case lanes_above: return ~(own | (own - 1));
    case dynamic_shared_bytes: return launch_.dynamic_shared_bytes;
    case clock: return ++clock_;
  }
  // clang-format on
  __builtin_unreachable();
}

std::string Grid::whereabouts() const {
  if (!launch_.kernel) return "";
  std::ostringstream text;
  text << "  in the kernel " << launch_.kernel->name << "\n  in block " << coordinates_of(block_, launch_.blocks);
  if (running_ != nobody) text << ", thread " << running_ << " " << coordinates_of(running_, launch_.threads);
  text << ", with EBB_EMULATOR_SEED=" << Schedule::get().seed() << "\n";
  return text.str();
}

std::string whereabouts() { return Grid::get().whereabouts(); }

}  // namespace emulator
