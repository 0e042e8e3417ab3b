// Runs a function that starts threads of its own, as a team that grows.
//
// The calling thread has number 0. Each new thread takes the lowest number that is free, and is a job on the timeline
// of that number. So the reverse sweep needs only as many threads as ran at once, however many were started.
#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <system_error>
#include <thread>

#include "runtime/threads/region.hpp"

namespace ebb::detail {

class Root {
 public:
  Root(Arena& first, bool is_taped) : forked(first, is_taped) { forked.team.root = this; }

  /// Runs the function's body, and waits for its threads even if it throws.
  void run(Share* share, void* pack) {
    struct Closer {
      Root& root;
      ~Closer() { root.close(); }
    } const closer{*this};
    forked.run(0, [&](Arena& own) { return share(pack, &own, nullptr, nullptr); });
  }

  /// Reserves a number for a thread that `place` starts.
  int enlist(const char* place) {
    const std::lock_guard guard(lock_);
    const std::size_t free = std::find(running_.begin(), running_.end(), nullptr) - running_.begin();
    running_.resize(std::max(running_.size(), free + 1));
    running_[free] = place;
    return 1 + static_cast<int>(free);
  }

  void dismiss(int number) {
    const std::lock_guard guard(lock_);
    running_[number - 1] = nullptr;
    dismissed_.notify_all();
  }

  void serve(int number, const JobCode& code) {
    inheritance_.run(number, [&] {
      forked.run(number, [&](Arena&) {
        run_job(code);
        return nullptr;
      });
    });
    dismiss(number);
  }

  void remember(pthread_t thread) {
    const std::lock_guard guard(lock_);
    started_.insert(thread);
  }

  bool forget(pthread_t thread) {
    const std::lock_guard guard(lock_);
    return started_.erase(thread) > 0;
  }

  Forked forked;

 private:
  /// A thread that still runs uses the derivative's memory. That memory cannot be freed, so no exception could be
  /// thrown.
  void close() {
    constexpr std::chrono::seconds patience(10);
    std::unique_lock guard(lock_);
    const auto find_running = [&] {
      return std::find_if(running_.begin(), running_.end(), [](auto* any) { return any; });
    };
    if (!dismissed_.wait_for(guard, patience, [&] { return find_running() == running_.end(); })) {
      std::fprintf(stderr, "ebb: %s: this thread still runs after the differentiated function has returned; join it\n",
                   *find_running());
      std::abort();
    }
    forked.close();
  }

  Inheritance inheritance_;
  std::mutex lock_;
  std::condition_variable dismissed_;
  std::vector<const char*> running_;  ///< For each number from 1, the line that started its thread, or null.
  std::set<pthread_t> started_;
};

namespace {

thread_local struct {
  const pthread_attr_t* attributes;
  const char* place;
  pthread_t handle;
  int error;
} next;

thread_local void* result = nullptr;

Root* current_root() { return Team::current() ? Team::current()->root : nullptr; }

struct Start {
  JobCode code;
  std::vector<char> pack;
  Root* root;
  int number;
};

/// An exception ends the program, as it does in any thread.
void* run_thread(void* given) noexcept {
  const std::unique_ptr<Start> start(static_cast<Start*>(given));
  start->code.pack = start->pack.data();
  start->root ? start->root->serve(start->number, start->code) : run_job(start->code);
  return result;
}

void check_join(pthread_t thread, const char* place) {
  if (Root* root = current_root(); root && !root->forget(thread))
    Team::Member::current()->arena.report(
        (place + std::string(": Ebb cannot follow derivatives into a thread that the function did not start; join that "
                             "thread outside the function, or in one marked EBB_CONSTANT"))
            .c_str());
}

}  // namespace

void support::root_forward(Share* share, void* pack, double* /*sums*/, std::size_t /*count*/, Arena& arena) {
  Root(arena, false).run(share, pack);
}

void* support::root_primal(Share* share, void* pack, double* /*sums*/, std::size_t /*count*/, Arena& arena,
                           unsigned is_serial) {
  Root root(arena, true);
  root.run(share, pack);
  return root.forked.tape(is_serial != 0);
}

void support::root_propagate(Share* share, void* pack, double* /*sums*/, std::size_t /*count*/, Arena& arena,
                             void* frame) {
  const Region& region = *static_cast<Region*>(frame);
  Reversing reversing(arena, region);
  const Inheritance inheritance;
  // The threads wait for each other, so an exception must end the program.
  [&]() noexcept {
    std::vector<std::thread> threads;
    for (int number = 1; number < static_cast<int>(region.size); ++number)
      threads.emplace_back(
          [&, number] { inheritance.run(number, [&] { reversing.run(number, [](Arena&, void*) {}); }); });
    reversing.run(0, [&](Arena& own, void* its_frame) { share(pack, &own, its_frame, nullptr); });
    for (std::thread& thread : threads) thread.join();
  }();
}

void support::before_thread(const void* attributes, const char* place) noexcept {
  next = {static_cast<const pthread_attr_t*>(attributes), place, {}, 0};
}

void support::start_thread(Share* share, void* pack, std::size_t bytes, Share* propagate,
                           unsigned takes_arena) noexcept {
  Root* root = current_root();
  const char* begin = static_cast<const char*>(pack);
  const int number = root ? root->enlist(next.place) : 0;
  try {
    auto start = std::make_unique<Start>(
        Start{{share, nullptr, propagate, takes_arena != 0}, {begin, begin + bytes}, root, number});
    next.error = pthread_create(&next.handle, next.attributes, run_thread, start.get());
    if (next.error == 0) std::ignore = start.release();
  } catch (const std::bad_alloc&) {
    next.error = EAGAIN;
  }
  if (root) next.error == 0 ? root->remember(next.handle) : root->dismiss(number);
}

int support::after_thread(void* handle) noexcept {
  if (next.error == 0) *static_cast<pthread_t*>(handle) = next.handle;
  return next.error;
}

// A std::thread holds nothing but its handle.
void support::after_std_thread(void* thread) {
  static_assert(sizeof(std::thread) == sizeof(pthread_t));
  if (const int error = after_thread(thread)) throw std::system_error(error, std::generic_category());
}

void support::leave_result(void* value) noexcept { result = value; }

int support::join_thread(unsigned long handle, void** value, const char* place) noexcept {
  check_join(handle, place);
  return pthread_join(handle, value);
}

void support::join_std_thread(void* thread, const char* place) {
  auto& joined = *static_cast<std::thread*>(thread);
  if (joined.joinable()) check_join(joined.native_handle(), place);
  joined.join();
}

}  // namespace ebb::detail
