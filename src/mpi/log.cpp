#include "mpi/log.hpp"

#include <ebb/abi/loops.hpp>

namespace ebb::detail::mpi {
namespace {

/// Calls `use(index, shadow, content)` for each number that has a shadow.
template <class Use>
void for_each_shadow(const Operand& operand, Arena& arena, const Use& use) {
  if (!operand.has_shadows()) return;
  const Binding& binding = *operand.binding();
  std::size_t index = 0;
  operand.region.for_each_number(operand.bytes, [&](MPI_Aint offset, Content content, bool is_kept) {
    if (!is_kept && ((binding.facts.planes >> static_cast<unsigned>(content)) & 1U) != 0)
      use(index,
          binding.shadow ? binding.shadow + offset
                         : arena.look_up(binding.primal + offset, static_cast<Plane>(content)),
          content);
    ++index;
  });
}

Numbers read_shadows(const Operand& operand, Arena& arena) {
  Numbers all(operand.region.numbers(operand.bytes));
  for_each_shadow(operand, arena,
                  [&](std::size_t index, void* shadow, Content content) { all[index] = read_number(shadow, content); });
  return all;
}

/// Overwrites the operand's shadows with `all`, or with zeros if `all` is empty.
void write_shadows(const Operand& operand, Arena& arena, const Numbers& all) {
  for_each_shadow(operand, arena, [&](std::size_t index, void* shadow, Content content) {
    write_number(shadow, content, all.empty() ? 0 : all[index]);
  });
}

/// Saves a receive buffer, because a checkpointed loop must be able to undo a receive, and to repeat it without MPI.
void keep_for_replay(const Operand& received, bool has_arrived) {
  if (!received.bindings) return;
  received.region.for_each_piece(received.bytes, [&](const Piece& piece, bool is_kept) {
    if (is_kept || piece.content == Content::other) return;
    char* place = received.binding()->primal + piece.offset;
    support::watch(place, piece.bytes);
    if (has_arrived) support::remember(place, piece.bytes);
  });
}

}  // namespace

Log::~Log() {
  if (current == this) current = outer_;
}

std::size_t Log::enter(bool trusts_opaque_code) {
  trusts_opaque_code_ &= trusts_opaque_code;
  if (depth_++ == 0) outer_ = std::exchange(current, this);
  marks_.push_back({events_.size(), events_.size(), nullptr});
  return marks_.size() - 1;
}

void Log::leave(bool is_outermost) {
  depth_ = is_outermost ? 0 : depth_ - 1;
  if (depth_ == 0) current = outer_;
  if (is_outermost && expected_ > 0)
    arena_->fail(
        (last_expected_ + std::string(": the function returns before its requests have completed; wait for them "
                                      "inside it"))
            .c_str());
}

bool Log::is_checkpointed() const { return mode_ == Mode::gradient && arena_->runs_checkpointed_steps(); }

std::size_t Log::announce(const Bindings& bindings) {
  std::size_t mark = marks_.size();
  if (is_checkpointed()) support::remember(&mark, sizeof mark);
  if (mark < marks_.size()) {
    replay(marks_[mark], bindings);
  } else {
    announced_ = std::make_shared<Bindings>(bindings);
    marks_.push_back({events_.size(), events_.size(), announced_});
    was_intercepted_ = false;
  }
  return mark;
}

void Log::conclude() {
  const std::shared_ptr<Bindings> bindings = std::move(announced_);
  if (!bindings) return;
  marks_.back().own_end = events_.size();
  if (!was_intercepted_) fail(bindings.get(), "this call went straight to MPI; put -lebb_mpi before the MPI library");
}

void Log::replay(const Mark& mark, const Bindings& bindings) {
  *mark.bindings = bindings;
  for (std::size_t index = mark.first_event; index < mark.own_end; ++index)
    if (const Event& event = events_[index]; event.kind != Event::Kind::start)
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
  if (mode_ == Mode::forward) {
    exchange->start(Direction::forward, read_shadows(sent, *arena_), 1);
    return 0;
  }
  events_.push_back({Event::Kind::start, std::move(exchange), sent});
  return events_.size() - 1;
}

void Log::finish(std::shared_ptr<Exchange> exchange, const Operand& received, bool was_expected) {
  if (was_expected && received.bindings) --expected_;
  if (mode_ == Mode::forward)
    return write_shadows(received, *arena_, exchange ? exchange->finish(Direction::forward, 1) : Numbers());
  if (is_checkpointed() && received.bindings && !announced_)
    refuse("its request",
           "is completed by code that Ebb cannot see, in a checkpointed loop; wait for it in this file, or raise "
           "ebb::memory_limit");
  if (is_checkpointed()) keep_for_replay(received, true);
  if (exchange || received.bindings) events_.push_back({Event::Kind::finish, std::move(exchange), received});
}

// received = exchange(sent)   =>   dsent += exchange^T(dreceived), dreceived = 0
void Log::reverse(std::size_t mark, Arena& arena) {
  arena_ = &arena;
  const std::size_t end = mark + 1 < marks_.size() ? marks_[mark + 1].first_event : events_.size();
  for (std::size_t index = end; index-- > marks_[mark].first_event;) {
    const Event& event = events_[index];
    guard(event.operand.bindings.get(), [&] {
      if (event.kind == Event::Kind::finish) {
        Numbers adjoints = read_shadows(event.operand, arena);
        write_shadows(event.operand, arena, {});
        if (event.exchange) event.exchange->start(Direction::reverse, std::move(adjoints), 1);
      } else if (event.exchange) {
        const Numbers amounts = event.exchange->finish(Direction::reverse, 1);
        for_each_shadow(event.operand, arena, [&](std::size_t number, void* shadow, Content content) {
          write_number(shadow, content, read_number(shadow, content) + amounts[number]);
        });
      }
    });
  }
}

void Log::fail(const Bindings* bindings, const char* problem) {
  if (!bindings) bindings = announced_.get();
  arena_->fail(bindings ? (bindings->place + (": " + std::string(problem))).c_str() : problem);
  __builtin_unreachable();  // GCC does not trust [[noreturn]] on a virtual function
}

namespace {

/// The log is stored in the arena's table of shadow pointers, under this function's address.
Log*& log_of(Arena& arena) {
  return *static_cast<Log**>(arena.look_up(reinterpret_cast<const void*>(&log_of), Plane::pointer));
}

}  // namespace

// Generated code calls these functions; see extensions/mpi/linearize.hpp.
extern "C" {

std::size_t ebb_mpi_enter(Arena& arena, unsigned mode, unsigned trusts_opaque_code) {
  if (!log_of(arena)) {
    auto* owner = new std::shared_ptr<Log>(std::make_shared<Log>(arena, static_cast<Mode>(mode)));
    arena.own(owner, [](void* owned) { delete static_cast<std::shared_ptr<Log>*>(owned); });
    log_of(arena) = owner->get();
  }
  return log_of(arena)->enter(trusts_opaque_code != 0);
}

void ebb_mpi_leave(Arena& arena, unsigned is_outermost) { log_of(arena)->leave(is_outermost != 0); }

std::size_t ebb_mpi_announce(Arena& arena, const Site& site, char* sent, char* sent_shadow, char* received,
                             char* received_shadow) {
  return log_of(arena)->announce(
      {{sent, sent_shadow, site.sent}, {received, received_shadow, site.received}, site.place});
}

void ebb_mpi_conclude(Arena& arena) { log_of(arena)->conclude(); }

void ebb_mpi_reverse(std::size_t mark, Arena& arena) { log_of(arena)->reverse(mark, arena); }

}  // extern "C"

}  // namespace ebb::detail::mpi
