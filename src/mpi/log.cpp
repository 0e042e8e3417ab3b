#include "mpi/log.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ebb/abi/loops.hpp>

#include "mpi/collective.hpp"
#include "mpi/notices.hpp"
#include "mpi/patterns.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

/// The mark of a call that is not logged.
constexpr std::size_t no_mark = SIZE_MAX;

/// A rank that has an error gives this NaN for every derivative. Sums and products keep its payload, and so does a
/// float. So it reaches each rank whose derivatives are incomplete, and costs no message.
constexpr std::uint64_t failure_bits = 0x7ffd'ebb0'0000'0000;

Numbers failure(std::size_t length) {
  double mark = 0;
  std::memcpy(&mark, &failure_bits, sizeof mark);
  return Numbers(length, mark);
}

bool is_failure(double number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits << 1 == failure_bits << 1;
}

/// Saves a receive buffer, because a checkpointed loop must be able to undo a receive, and to repeat it without MPI.
void keep_for_replay(const Operand& received, bool has_arrived) {
  if (!received.bindings) return;
  received.region.for_each_piece(received.bytes, [&](const Piece& piece, bool is_kept) {
    if (is_kept || (piece.content == Content::other && !received.is_raw())) return;
    char* place = received.binding()->primal + piece.offset;
    support::watch(place, piece.bytes);
    if (has_arrived) support::remember(place, piece.bytes);
  });
}

}  // namespace

Log::Log(Arena& arena, Mode mode) : arena_(&arena), mode_(mode) { exposed_.start(); }

Log::~Log() {
  if (current == this) current = outer_;
  if (depth_ > 0) deserted = true;
  if (!is_finalized()) answer_unswept();
}

// A gradient skips its sweep after some errors, such as a lack of memory, but the other ranks still make theirs.
void Log::answer_unswept() noexcept {
  try {
    if (unswept_ > 0) begin_sweep();
    for (std::size_t index = unswept_; index-- > 0;) {
      const Event& event = events_[index];
      if (event.step) (*event.step)(nullptr);
      if (!event.exchange || is_cut_off(event)) continue;
      if (event.kind != Event::Kind::start) {
        event.exchange->start(Direction::reverse, failure(event.operand.length() * lanes()), lanes());
      } else if (!dynamic_cast<const Message*>(event.exchange.get())) {
        event.exchange->finish(Direction::reverse, lanes());
      }
    }
    if (unswept_ > 0) Flight::see_off();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is on its way to the caller
  }
}

std::size_t Log::enter(bool trusts_opaque_code) {
  trusts_opaque_code_ &= trusts_opaque_code;
  if (depth_++ == 0) {
    outer_ = std::exchange(current, this);
    thread_ = std::this_thread::get_id();
  }
  marks_.push_back({events_.size(), events_.size(), nullptr});
  return marks_.size() - 1;
}

void Log::follow_windows() { windows_ = std::make_unique<WindowLog>(*this); }

void Log::begin_pattern() {
  if (!boundary_) boundary_ = Boundary::current();
  if (!boundary_)
    fail(nullptr,
         "a sparsity pattern reaches a call of MPI in an exported derivative on another thread; make that call "
         "outside any parallel region");
}

void Log::leave(bool is_outermost) {
  if (is_outermost && windows_) windows_->end();
  if (const char* place = depth_ == 1 || is_outermost ? exposed_.find_loss() : nullptr) {
    const Bindings access{{}, {}, place};
    complain(&access, TallyWatch::problem);
  }
  depth_ = is_outermost ? 0 : depth_ - 1;
  if (depth_ == 0) current = outer_;
  deserted = false;
  if (is_outermost && expected_ > 0)
    arena_->fail(
        (last_expected_ + std::string(": the function returns before its requests have completed; wait for them "
                                      "inside it"))
            .c_str());
  if (is_outermost && mode_ == Mode::forward) Flight::see_off();
  if (is_outermost && mode_ == Mode::gradient) unswept_ = events_.size();
}

// At the lower levels of thread support, MPI itself forbids two threads to call it at once.
bool Log::is_forbidden_thread() const { return std::this_thread::get_id() != thread_ && allows_threads(); }

bool Log::is_checkpointed() const { return mode_ == Mode::gradient && arena_->runs_checkpointed_steps(); }

std::size_t Log::announce(const Bindings& bindings, Arena& arena) {
  if (is_forbidden_thread()) {
    arena.report(located(&bindings,
                         "several threads may be calling MPI at once; make the call under 'omp master', or start MPI "
                         "with MPI_THREAD_SERIALIZED")
                     .c_str());
    return no_mark;
  }
  std::size_t mark = marks_.size();
  if (is_checkpointed()) support::remember(&mark, sizeof mark);
  if (mark < marks_.size()) {
    replay(marks_[mark], bindings);
  } else {
    announced_ = std::make_shared<Bindings>(bindings);
    if (!expects_tangent_call_) announced_->tangents = std::move(tangents_);
    marks_.push_back({events_.size(), events_.size(), announced_});
    was_intercepted_ = false;
    before_call_ = std::exchange(current, this);
  }
  return mark;
}

void Log::conclude() {
  if (is_forbidden_thread()) return;
  const std::shared_ptr<Bindings> bindings = std::move(announced_);
  if (!bindings) return;
  current = before_call_;
  marks_.back().own_end = events_.size();
  if (!was_intercepted_) fail(bindings.get(), "this call went straight to MPI; put -lebb_mpi before the MPI library");
}

void Log::replay(const Mark& mark, const Bindings& bindings) {
  *mark.bindings = bindings;
  for (std::size_t index = mark.first_event; index < mark.own_end; ++index)
    if (const Event& event = events_[index];
        event.kind == Event::Kind::expectation || event.kind == Event::Kind::finish)
      keep_for_replay(event.operand, event.kind == Event::Kind::finish);
}

void Log::expect(const Operand& received) {
  if (!received.bindings) return;
  ++expected_;
  last_expected_ = received.bindings->place;
  if (!is_checkpointed()) return;
  keep_for_replay(received, false);
  events_.push_back({Event::Kind::expectation, nullptr, received});
}

std::size_t Log::start(std::shared_ptr<Exchange> exchange, const Operand& sent) {
  note_access(sent, Touch::window_read);
  if (is_second_order_) {
    start_second_order(std::move(exchange), sent);
    return events_.size() - 1;
  }
  if (mode_ == Mode::forward) {
    exchange->start(Direction::forward, read(sent), 1);
    return 0;
  }
  events_.push_back({Event::Kind::start, std::move(exchange), sent});
  return events_.size() - 1;
}

void Log::finish(std::shared_ptr<Exchange> exchange, const Operand& received, bool was_expected) {
  if (was_expected && received.bindings) --expected_;
  note_access(received, exchange ? Touch::window_active_write : Touch::window_write);
  if (is_second_order_) return finish_second_order(std::move(exchange), received);
  if (boundary_ && exchange)
    return received.write(*arena_, names_of(take(*exchange, received), *boundary_), write_name);
  if (mode_ == Mode::forward) return received.write(*arena_, exchange ? take(*exchange, received) : Numbers());
  if (is_checkpointed() && received.bindings && !announced_)
    refuse("its request",
           "is completed by code that Ebb cannot see, in a checkpointed loop; wait for it in this file, or raise "
           "ebb::memory_limit");
  if (is_checkpointed()) keep_for_replay(received, true);
  if (exchange || received.bindings) events_.push_back({Event::Kind::finish, std::move(exchange), received});
}

// sum += exchange(sent)   =>   dsent += exchange^T(dsum)
void Log::accumulate(std::shared_ptr<Exchange> exchange, const Operand& sum) {
  note_access(sum, Touch::window_active_write);
  if (mode_ == Mode::forward) return sum.add(*arena_, take(*exchange, sum));
  events_.push_back({Event::Kind::addition, std::move(exchange), sum});
}

void Log::add_step(Step step) {
  if (mode_ == Mode::forward) return step(arena_);
  events_.push_back({Event::Kind::step, nullptr, {}, std::make_unique<Step>(std::move(step))});
}

/// A call's buffer may lie in a window, as the memory of a load or a store may.
void Log::note_access(const Operand& operand, Touch how) {
  if (version_of_windows() == 0 || !operand.has_shadows()) return;
  const Binding& binding = *operand.binding();
  bool is_shared = false;
  operand.region.for_each_piece(operand.bytes, [&](const Piece& piece, bool) {
    if (piece.numbers() == 0 && !binding.is_hidden_by(*operand.region.shape)) return;
    const auto begin = reinterpret_cast<std::uintptr_t>(binding.primal + piece.offset);
    const std::uintptr_t end = begin + piece.bytes;
    if (windows_) return windows_->touch(begin, end, binding.shadow == nullptr, how, operand.bindings->place);
    const bool writes = how == Touch::window_active_write;
    if (writes || (how == Touch::window_read && binding.shadow)) exposed_.note(begin, end, operand.bindings->place);
    is_shared = is_shared || (writes && SharedMemory::meets(begin, end));
  });
  if (is_shared) {
    complain(operand.bindings.get(),
             "this call leaves numbers that have derivatives in a window of shared memory, where other ranks would "
             "find them without; receive them elsewhere, or synchronise by MPI_Win_fence in this function");
  }
}

Numbers Log::read(const Operand& operand) {
  bool is_whole = true;
  Numbers all = operand.read(*arena_, is_whole, boundary_ ? read_name : read_number);
  if (boundary_) all = addresses_of(std::move(all), *boundary_);
  if (!is_whole)
    complain(operand.bindings.get(),
             "a number with a derivative travels as bytes, but is a long double, does not start at a multiple of four "
             "bytes, is cut by the end of the message, or lies among numbers that the datatype lists; send it whole, "
             "and describe it with MPI_Type_create_struct");
  return has_failed() ? failure(all.size()) : all;
}

Numbers Log::take(Exchange& exchange, const Operand& operand) {
  Numbers all = exchange.finish(mode_ == Mode::forward ? Direction::forward : Direction::reverse, lanes());
  if (std::none_of(all.begin(), all.end(), is_failure)) return all;
  note_failure_elsewhere(operand.bindings.get());
  std::replace_if(all.begin(), all.end(), is_failure, NAN);
  return all;
}

void Log::note_failure_elsewhere(const Bindings* bindings) {
  complain(bindings,
           "the derivatives of this call are incomplete, because another rank's derivative has failed; see the error "
           "on that rank");
}

void Log::begin_sweep() {
  if (std::exchange(is_sweeping_, true)) return;
  gates_.pass();
  unswept_ = events_.size();
}

bool Log::is_cut_off(const Communicator* comm, const Bindings* bindings) {
  if (!gates_.is_shut(comm)) return false;
  complain(bindings,
           "the derivatives of this call are incomplete, because some rank has made no reverse sweep; make the same "
           "sweeps on every rank, and see whether that rank had an error");
  return true;
}

// A message that had a notice answers for itself. Any other is part of a fence.
bool Log::is_cut_off(const Event& event) {
  const Exchange* exchange = event.exchange.get();
  if (!gates_.is_any_shut() || dynamic_cast<const NoticedMessage*>(exchange)) return false;
  const Bindings* bindings = event.operand.bindings.get();
  if (const auto* message = dynamic_cast<const Message*>(exchange))
    return is_cut_off(message->communicator(), bindings);
  const auto* collective = dynamic_cast<const Collective*>(exchange);
  return collective && is_cut_off(collective->communicator(), bindings);
}

void Log::reverse(std::size_t mark, Arena& arena) {
  if (mark == no_mark) return;
  arena_ = &arena;
  begin_sweep();
  const std::size_t end = mark + 1 < marks_.size() ? marks_[mark + 1].first_event : events_.size();
  for (std::size_t index = end; index-- > marks_[mark].first_event;) {
    unswept_ = std::min(unswept_, index);
    guard(events_[index].operand.bindings.get(), [&] { reverse(events_[index]); });
  }
  if (mark != 0) return;
  is_sweeping_ = false;
  Flight::see_off();
  if (!complaint_.empty()) arena.report(complaint_.c_str());
}

// received = exchange(sent)   =>   dsent += exchange^T(dreceived), dreceived = 0
void Log::reverse(const Event& event) {
  if (event.step) return (*event.step)(arena_);
  if (is_cut_off(event)) return event.operand.write(*arena_, Numbers(event.operand.length(), NAN));
  if (event.inner) return reverse_second_order(event);
  if (event.kind == Event::Kind::finish || event.kind == Event::Kind::addition) {
    Numbers adjoints = read(event.operand);
    if (event.kind == Event::Kind::finish) event.operand.write(*arena_, {});
    if (event.exchange) event.exchange->start(Direction::reverse, std::move(adjoints), 1);
  } else if (event.exchange) {
    try {
      event.operand.add(*arena_, take(*event.exchange, event.operand));
    } catch (const Error& error) {
      complain(event.operand.bindings.get(), error.what());
      event.operand.add(*arena_, Numbers(event.operand.length(), NAN));
    }
  }
}

std::string Log::located(const Bindings* bindings, const std::string& problem) const {
  if (!bindings) bindings = announced_.get();
  return bindings ? bindings->place + (": " + problem) : problem;
}

void Log::complain(const Bindings* bindings, const std::string& problem) {
  if (complaint_.empty()) complaint_ = located(bindings, problem);
  if (mode_ == Mode::forward) arena_->report(complaint_.c_str());
}

void Log::fail(const Bindings* bindings, const char* problem) {
  arena_->fail(located(bindings, problem).c_str());
  __builtin_unreachable();  // GCC does not trust [[noreturn]] on a virtual function
}

}  // namespace ebb::detail::mpi
