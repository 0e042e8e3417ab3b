// Keeps a derivative's first error in its arena, so that the function can run to its end before the error is thrown.
#include <cxxabi.h>

#include <cstring>
#include <ebb/abi/failure.hpp>
#include <mutex>
#include <string>

#include "runtime/memory/remains.hpp"

namespace ebb::detail {

void Arena::remember(const char* problem) {
  const std::size_t bytes = std::strlen(problem) + 1;
  if (!failure_) failure_ = static_cast<char*>(std::memcpy(allocate_heap_shadow(bytes), problem, bytes));
  traces_ |= has_failed;
}

void Arena::fail(const char* problem) {
  remember(problem);
  detail::fail(failure_);
}

// The error goes through the virtual function `fail`, because the arenas of all releases have that one.
void Arena::report(const char* problem) noexcept {
  // The threads of a derivative that is differentiated again share its arena.
  static std::mutex lock;
  const std::lock_guard guard(lock);
  if (has_error()) return;
  try {
    fail(problem);
  } catch (const Error&) {
    traces_ |= has_failed;
  }
}

void Arena::throw_failure() {
  if (remains_ && remains_->exception) std::rethrow_exception(remains_->exception);
  const std::string problem = failure_;
  if (has_tape()) {  // The error is cleared, because a context may propagate again.
    free_heap_shadow(const_cast<char*>(std::exchange(failure_, nullptr)));
    traces_ &= ~has_failed;
  }
  throw Error(problem);
}

void Arena::drop_tape(const char* problem) {
  remember(problem);
  traces_ |= has_no_tape;
  end_ = next_;
}

void Arena::drop_tape_for_exception() {
  if (!failure_) remains().exception = std::current_exception();
  drop_tape("an exception has left the reverse sweep");
}

Remains& Arena::remains() {
  if (!remains_) remains_ = new Remains;
  return *remains_;
}

void Arena::drop_shadow(void* shadow) noexcept {
  if (remains_) remains_->drop_shadow(shadow);
}

char* Arena::allocate_spare(std::size_t bytes) {
  char* room = remains().allocate_lasting(bytes);
  if (!room) fail("there is no memory left to finish the function after an error");
  return room;
}

char* Arena::allocate_waste(std::size_t bytes) {
  char* room = remains().waste(bytes);
  if (!room) fail("there is no memory left to finish the function after an error");
  return room;
}

void support::hold_exception(Arena& arena, void* exception) {
  abi::__cxa_begin_catch(exception);
  struct Handler {
    ~Handler() { abi::__cxa_end_catch(); }
  } const handler;
  arena.drop_tape_for_exception();
}

}  // namespace ebb::detail
