// What one call of a compiled derivative has communicated.
//
// Generated code leaves each MPI call as it is, and announces it with the shadows of its buffers. A call that is made
// meanwhile by code that Ebb cannot see is logged too, without shadows, because its peer may have derivatives.
#pragma once

#include <ebb/detail/arena.hpp>
#include <ebb/detail/plugin.hpp>

#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// A buffer of an announced call. A replay from a checkpoint may find it at another address.
struct Binding {
  char* primal;
  char* shadow;
  BufferFacts facts;

  [[nodiscard]] bool has_shadows() const { return facts.planes != 0 && (shadow || facts.looks_up); }
};

struct Bindings {
  Binding sent;
  Binding received;
  const char* place;
};

/// The numbers that an exchange reads or writes.
struct Operand {
  Region region;                       ///< Its base is not used.
  std::shared_ptr<Bindings> bindings;  ///< Null if the call was not announced.
  bool is_in_receive_buffer = false;
  std::size_t bytes = SIZE_MAX;  ///< How many were received.

  [[nodiscard]] const Binding* binding() const {
    return bindings ? &(is_in_receive_buffer ? bindings->received : bindings->sent) : nullptr;
  }
  [[nodiscard]] bool has_shadows() const {
    return bindings && binding()->has_shadows() && (binding()->facts.planes & region.shape->planes) != 0;
  }
};

class Log : public std::enable_shared_from_this<Log> {
 public:
  Log(Arena& arena, Mode mode) : arena_(&arena), mode_(mode) {}
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  /// That of the derivative whose primal is running on this thread, or null.
  static Log* live() { return current; }
  static void note_interception() {
    if (current) current->was_intercepted_ = true;
  }

  // For generated code. A mark stands for all that happens until the next one.
  std::size_t enter(bool trusts_unseen_code);
  void leave(bool is_outermost);
  std::size_t announce(const Bindings& bindings);
  void conclude();
  void reverse(std::size_t mark, Arena& arena);

  // For transfers.
  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] const std::shared_ptr<Bindings>& announced() const { return announced_; }

  /// Whether all unseen code is marked EBB_CONSTANT, and so may drop derivatives.
  [[nodiscard]] bool trusts_unseen_code() const { return trusts_unseen_code_; }

  /// Before MPI may write the buffer.
  void expect(const Operand& received);

  /// Returns what `withdraw` takes.
  std::size_t start(std::shared_ptr<Exchange> exchange, const Operand& sent);
  void withdraw(std::size_t start) { events_[start].exchange.reset(); }

  /// Without an exchange, the numbers are passive.
  void finish(std::shared_ptr<Exchange> exchange, const Operand& received, bool was_expected);

  /// Runs a step of a transfer. An error in it gets the line, and cannot be caught by the differentiated code.
  template <class Step>
  void guard(const Bindings* bindings, const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      fail(bindings, error.what());
    }
  }

 private:
  struct Event {
    enum class Kind : std::uint8_t { expectation, start, finish };

    Kind kind;
    std::shared_ptr<Exchange> exchange;
    Operand operand;
  };

  struct Mark {
    std::size_t first_event;
    std::size_t own_end;  ///< Later events are those of unseen code.
    std::shared_ptr<Bindings> bindings;
  };

  [[noreturn]] void fail(const Bindings* bindings, const char* problem);
  [[nodiscard]] bool is_checkpointed() const;
  void replay(const Mark& mark, const Bindings& bindings);

  static inline thread_local Log* current = nullptr;

  Arena* arena_;  ///< A context may move after its primal.
  Mode mode_;
  std::vector<Event> events_;
  std::vector<Mark> marks_;
  std::shared_ptr<Bindings> announced_;
  Log* outer_ = nullptr;
  int depth_ = 0;
  int expected_ = 0;
  const char* last_expected_ = nullptr;
  bool trusts_unseen_code_ = true;
  bool was_intercepted_ = false;
};

}  // namespace ebb::detail::mpi
