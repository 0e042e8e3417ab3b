// Moves a recursion to fresh stacks as it deepens, because a derivative's frames are larger than the plain function's.
//
// Below the part that the recursion uses, each fresh stack has a reserve as large as the thread's own stack, for the
// plain code that the recursion calls.
#include "runtime/failure/stack.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <ebb/error.hpp>
#include <ebb/memory.hpp>
#include <exception>
#include <string>
#include <utility>

#include "runtime/memory/budget.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, std::size_t* old_size);
[[gnu::visibility("hidden")]] void ebb_call_on_stack(void* argument, void (*function)(void*), void* top);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// `ebb_call_on_stack` calls `function(argument)` with the stack pointer at `top`. Its frame pointer leads debuggers and
// the unwinder back to the old stack.
asm(R"(
  .pushsection .text
  .type ebb_call_on_stack, @function
ebb_call_on_stack:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  movq %rdx, %rsp
  callq *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size ebb_call_on_stack, . - ebb_call_on_stack
  .popsection
)");

namespace ebb::detail {

__thread StackRoom stack_room{};

namespace {

constexpr std::size_t least_reserve = std::size_t{8} << 20;
constexpr std::size_t most_reserve = std::size_t{1} << 30;
constexpr std::size_t usable_bytes = std::size_t{32} << 20;
constexpr std::size_t guard_bytes = std::size_t{1} << 16;

/// A recursion uses at most 1/8 of the thread's own stack before it moves.
constexpr std::size_t own_fraction = 8;

// These have no destructor, because a derivative may run after the thread's other variables are destroyed.
thread_local std::size_t reserve = 0;
thread_local std::size_t bytes_in_use = 0;
thread_local char* spare = nullptr;
thread_local bool thread_has_ended = false;

struct SpareOwner {
  ~SpareOwner() {
    thread_has_ended = true;
    release_spare_stack();
  }
};

std::size_t stack_bytes() { return reserve + usable_bytes; }

void measure_own_stack() {
  void* lowest = nullptr;
  std::size_t bytes = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
  }
  const std::size_t share = std::min(bytes / own_fraction, usable_bytes);
  stack_room = {reinterpret_cast<std::uintptr_t>(lowest) + bytes - share, share};
  reserve = std::clamp(bytes, least_reserve, most_reserve) / guard_bytes * guard_bytes;
}

char* take_stack(const char* place) {
  const auto refuse = [&](const std::string& reason) {
    throw Error(std::string(place) + ": the derivative of this recursion needs more than " +
                std::to_string(bytes_in_use) + " bytes of stack, " + reason);
  };
  // A recursion cannot go on without its stack, so a memory limit below the default does not stop it.
  if (bytes_in_use > std::max(memory_limit(), default_memory_limit()))
    refuse("which is all that it may have; raise ebb::memory_limit above that, or write a loop");
  if (spare) return std::exchange(spare, nullptr);
  void* stack = mmap(nullptr, stack_bytes(), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) refuse("and the system has no more; give the process more memory, or write a loop");
  mprotect(stack, guard_bytes, PROT_NONE);
  return static_cast<char*>(stack);
}

/// One call on a fresh stack. The stack becomes the thread's spare afterwards.
class Move {
 public:
  Move(PackedCall* run, void* pack, const char* place) : run_(run), pack_(pack), stack_(take_stack(place)) {
    stack_room = {reinterpret_cast<std::uintptr_t>(stack_ + reserve), usable_bytes};
    bytes_in_use += usable_bytes;
  }
  Move(const Move&) = delete;
  Move& operator=(const Move&) = delete;

  ~Move() {
    stack_room = outer_room_;
    bytes_in_use -= usable_bytes;
    thread_local const SpareOwner owner;
    release_spare_stack();
    spare = stack_;
    if (thread_has_ended) release_spare_stack();
  }

  void call() {
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&fake_stack, stack_, stack_bytes());
    ebb_call_on_stack(this, [](void* move) { static_cast<Move*>(move)->arrive(); }, stack_ + stack_bytes());
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  /// Runs on the fresh stack. An exception is caught here and thrown again by `call`, because AddressSanitizer must be
  /// told of each switch of stacks.
  void arrive() {
    const void* old_stack = nullptr;
    std::size_t old_bytes = 0;
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(nullptr, &old_stack, &old_bytes);
    try {
      run_(pack_);
    } catch (const abi::__forced_unwind&) {
      throw;
    } catch (...) {
      thrown_ = std::current_exception();
    }
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(nullptr, old_stack, old_bytes);
  }

  PackedCall* run_;
  void* pack_;
  char* stack_;
  StackRoom outer_room_ = stack_room;
  std::exception_ptr thrown_;
};

}  // namespace

std::size_t release_spare_stack() noexcept {
  if (!spare) return 0;
  munmap(std::exchange(spare, nullptr), stack_bytes());
  return usable_bytes;
}

void support::call_on_fresh_stack(PackedCall* call, void* pack, const char* place) {
  if (reserve != 0) return Move(call, pack, place).call();
  measure_own_stack();
  lacks_stack_at(__builtin_frame_address(0)) ? Move(call, pack, place).call() : static_cast<void>(call(pack));
}

}  // namespace ebb::detail
