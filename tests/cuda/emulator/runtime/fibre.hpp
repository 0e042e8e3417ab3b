// A stack, and a function on it that can be left and taken up again.
#pragma once

#include <sys/mman.h>

#include <boost/context/fiber.hpp>
#include <memory>

#include "memory.hpp"

namespace emulator {

class Fibre {
 public:
  /// Forgets what it was running. Destroying that would unwind it, which device code does not allow.
  template <class Body>
  void start(const Body& body) {
    if (!stack_.bottom) stack_.map();
    std::construct_at(&other_, std::allocator_arg, stack_, [this, body](boost::context::fiber&& caller) {
      other_ = std::move(caller);
      body();
      return std::move(other_);
    });
  }

  /// Goes from the scheduler into the fibre, or back.
  void switch_over() { other_ = std::move(other_).resume(); }

  /// Whether those bytes are in the frames of the running fibre.
  [[nodiscard]] bool holds(const void* address, std::size_t bytes) const {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    const auto top = reinterpret_cast<std::uintptr_t>(stack_.top);
    return first >= reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) && first < top && bytes <= top - first;
  }

 private:
  /// It is kept for the next thread.
  struct Stack {
    static constexpr std::size_t bytes = 2 << 20;
    static constexpr std::size_t guard_bytes = 64 << 10;

    void map() {
      bottom = reserve(guard_bytes + bytes, PROT_READ | PROT_WRITE) + guard_bytes;
      mprotect(bottom - guard_bytes, guard_bytes, PROT_NONE);
      madvise(bottom, bytes, MADV_NOHUGEPAGE);
      top = bottom + bytes;
    }

    [[nodiscard]] boost::context::stack_context allocate() const { return {.size = bytes, .sp = top}; }
    void deallocate(boost::context::stack_context& /*unused*/) const noexcept {}

    char* bottom = nullptr;
    char* top = nullptr;
  };

  Stack stack_;
  boost::context::fiber other_;  ///< Whichever of the fibre and the scheduler is not running.
};

}  // namespace emulator
