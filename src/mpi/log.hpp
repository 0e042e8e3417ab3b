// Records what one call of a compiled derivative communicates, so that the reverse sweep can send the adjoints back.
//
// Generated code leaves each MPI call as it is, and *announces* it with the shadows of its buffers. A call that opaque
// code makes meanwhile is logged too, without shadows, because its peer may have derivatives.
#pragma once

#include <atomic>
#include <ebb/abi/boundary.hpp>
#include <ebb/abi/exposed_memory.hpp>
#include <ebb/abi/overlaps.hpp>
#include <ebb/abi/plugin.hpp>
#include <functional>
#include <thread>

#include "mpi/gates.hpp"
#include "mpi/inner_tangents.hpp"

namespace ebb::detail::mpi {

class WindowLog;

class Log : public std::enable_shared_from_this<Log> {
 public:
  Log(Arena& arena, Mode mode);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  /// Returns the log of the derivative whose primal is running on this thread, or null.
  static Log* live() { return current; }

  /// Returns whether the latest derivative of this process to call MPI has ended by an exception in its primal.
  static bool has_deserted() { return deserted; }

  static void note_interception() {
    if (current) current->was_intercepted_ = true;
  }

  // Generated code calls these. `enter` and `announce` return a *mark*, which stands for all events until the next
  // mark.
  std::size_t enter(bool trusts_opaque_code);
  void follow_windows();
  void leave(bool is_outermost);
  void begin_second_order() { is_second_order_ = true; }
  void begin_pattern();
  void expect_tangent_call(const Bindings& inner, Arena& arena);
  std::size_t announce(const Bindings& bindings, Arena& arena);
  void conclude();
  void reverse(std::size_t mark, Arena& arena);

  /// Returns whether the call that is being made only shows where the next call's inner tangents are.
  bool takes_tangent_call();

  // Transfers call these.
  [[nodiscard]] bool is_second_order() const { return is_second_order_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] Arena& arena() const { return *arena_; }

  /// Is null unless the derivative is a pattern sweep.
  [[nodiscard]] Boundary* boundary() const { return boundary_; }
  [[nodiscard]] const std::shared_ptr<Bindings>& announced() const { return announced_; }

  /// Returns whether all opaque code is marked EBB_CONSTANT, and so may drop derivatives.
  [[nodiscard]] bool trusts_opaque_code() const { return trusts_opaque_code_; }

  /// Must be called before MPI may write the receive buffer.
  void expect(const Operand& received);

  /// Records the start of an exchange, and returns the index by which `withdraw` cancels it.
  std::size_t start(std::shared_ptr<Exchange> exchange, const Operand& sent);
  void withdraw(std::size_t start) { events_[start].exchange.reset(); }

  /// Records the end of an exchange. If `exchange` is null, the received numbers are passive.
  void finish(std::shared_ptr<Exchange> exchange, const Operand& received, bool was_expected);

  /// Records the end of an exchange whose numbers are added to those of the operand.
  void accumulate(std::shared_ptr<Exchange> exchange, const Operand& sum);

  /// Runs a step of a forward derivative at once, and keeps a step of a reverse one for the sweep. The step gets no
  /// arena if this rank makes no sweep, and must then only answer the others.
  using Step = std::function<void(Arena*)>;
  void add_step(Step step);

  /// Notes that the sweep will need all ranks of a communicator, for the call that held this vote.
  void add_gate(const std::shared_ptr<Communicator>& comm, std::uint64_t vote) {
    if (mode_ != Mode::forward) gates_.add(comm, vote);
  }

  /// Returns whether some rank of the communicator takes no part in this sweep, and then complains.
  bool is_cut_off(const Communicator* comm, const Bindings* bindings);

  TallyWatch& exposed() { return exposed_; }

  /// Is null unless the function looks up the derivatives of all memory that could lie in a window.
  [[nodiscard]] WindowLog* windows() const { return windows_.get(); }

  /// Keeps an error until the sweep has ended, because the other ranks wait for this one's part in it.
  void complain(const Bindings* bindings, const std::string& problem);

  [[nodiscard]] bool has_failed() const { return !complaint_.empty() || arena_->has_error(); }
  void note_failure_elsewhere(const Bindings* bindings);

  /// Runs a step of a transfer. An error in the step gets the call's source line, and the differentiated code cannot
  /// catch it.
  template <class Work>
  void guard(const Bindings* bindings, const Work& step) {
    try {
      step();
    } catch (const Error& error) {
      fail(bindings, error.what());
    }
  }

 private:
  struct Event {
    enum class Kind : std::uint8_t { expectation, start, finish, addition, step };

    Kind kind;
    std::shared_ptr<Exchange> exchange;
    Operand operand;
    std::unique_ptr<Step> step = nullptr;
    std::shared_ptr<const InnerTangents> inner = nullptr;
  };

  struct Mark {
    std::size_t first_event;
    std::size_t own_end;  ///< The end of the announced call's own events. Later events come from opaque code.
    std::shared_ptr<Bindings> bindings;
  };

  [[noreturn]] void fail(const Bindings* bindings, const char* problem);
  [[nodiscard]] bool is_checkpointed() const;
  [[nodiscard]] bool is_forbidden_thread() const;
  [[nodiscard]] std::string located(const Bindings* bindings, const std::string& problem) const;
  void note_access(const Operand& operand, Touch how);
  Numbers read(const Operand& operand);
  Numbers take(Exchange& exchange, const Operand& operand);
  [[nodiscard]] std::size_t lanes() const;
  void start_second_order(std::shared_ptr<Exchange> exchange, const Operand& sent);
  void finish_second_order(std::shared_ptr<Exchange> exchange, const Operand& received);
  void reverse_second_order(const Event& event);
  void reverse(const Event& event);
  void begin_sweep();
  bool is_cut_off(const Event& event);
  void answer_unswept() noexcept;
  void replay(const Mark& mark, const Bindings& bindings);

  static inline thread_local Log* current = nullptr;
  static inline std::atomic<bool> deserted = false;

  Arena* arena_;  ///< `reverse` sets this again, because a context may move after its primal.
  Mode mode_;
  std::vector<Event> events_;
  std::vector<Mark> marks_;
  std::shared_ptr<Bindings> announced_;
  std::unique_ptr<WindowLog> windows_;
  Boundary* boundary_ = nullptr;
  TallyWatch exposed_;
  Gates gates_;
  bool is_sweeping_ = false;
  std::string complaint_;
  std::size_t unswept_ = 0;  ///< So many of the first events still owe the other ranks their reverse.
  std::thread::id thread_;   ///< The thread that called the derivative.
  Log* outer_ = nullptr;
  Log* before_call_ = nullptr;  ///< The live log of the thread that makes the announced call.
  int depth_ = 0;
  int expected_ = 0;
  const char* last_expected_ = nullptr;
  bool trusts_opaque_code_ = true;
  bool was_intercepted_ = false;
  bool is_second_order_ = false;
  std::shared_ptr<TangentCall> tangents_;  ///< They belong to the next call that really runs.
  bool expects_tangent_call_ = false;
};

}  // namespace ebb::detail::mpi
