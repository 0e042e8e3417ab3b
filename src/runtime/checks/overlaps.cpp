// Checks at run time that each address has only one shadow, as it may not when two arguments overlap.
//
// A derivative announces the ranges that it accesses in memory from outside the call. The *ledger* keeps the written
// ranges, each with a *tag* that identifies where its derivatives went. A later access with another tag is a conflict.
//
// Ranges start in a list, which costs nothing per element. A listed range that may conflict with a new access is *spelt
// out*: it moves to pages that hold a tag for every four bytes. All ranges are spelt out once searching the list has
// cost too much.
#include "runtime/checks/overlaps.hpp"

#include <algorithm>
#include <array>
#include <ebb/abi/arena.hpp>
#include <ebb/abi/exposed_memory.hpp>
#include <ebb/abi/overlaps.hpp>
#include <ebb/abi/shared_memory.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ebb::detail {
namespace {

/// Zero marks memory that was not written. The distance to a shadow is hashed, so one pair of distances in 2^29 is
/// mistaken for equal.
using Tag = std::uint32_t;
constexpr Tag none_tag = 1, either_tag = 3, distance_bit = 1U << 29, active_bit = 1U << 30;

Tag tag_of(std::int64_t shadow) {
  if (shadow <= static_cast<std::int64_t>(Shadowless::either))
    return none_tag + static_cast<Tag>(shadow - static_cast<std::int64_t>(Shadowless::none));
  return static_cast<Tag>((static_cast<std::uint64_t>(shadow) * 0x9e3779b97f4a7c15) >> 35) | distance_bit;
}

/// Returns whether an access conflicts with an earlier write. Code that expects no derivative may read a number that
/// has none.
bool conflicts(Tag written, Tag later) {
  const Tag where = written & ~active_bit;
  const bool is_vague = (where == either_tag || later == either_tag) && ((where | later) & distance_bit) == 0;
  return written != 0 && where != later && !is_vague && (later != none_tag || where != written);
}

struct Range {
  std::uintptr_t begin;
  std::uintptr_t end;
  std::size_t stride;
  std::size_t width;
  Tag tag;

  [[nodiscard]] bool meets(const Range& other) const { return begin < other.end && other.begin < end; }

  void cover(const Range& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }

  [[nodiscard]] bool is_alike(const Range& other) const {
    return stride == other.stride && (stride == 0 || (width == other.width && begin == other.begin));
  }

  [[nodiscard]] bool includes(const Range& other) const {
    return begin <= other.begin && other.end <= end && tag == other.tag && (stride == 0 || is_alike(other));
  }

  /// Merges `other` into this range if their union is a single range, and returns whether it did.
  bool absorb(const Range& other) {
    if (begin > other.end || other.begin > end || tag != other.tag || !(is_alike(other) || includes(other)))
      return false;
    cover(other);
    return true;
  }
};

constexpr Range no_range{~std::uintptr_t{0}, 0, 0, 0, 0};

class Pages {
 public:
  [[nodiscard]] const Range& hull() const { return hull_; }

  bool has_conflict(const Range& range, Tag tag) {
    bool found = false;
    for_each_run(range, false, [&](const Tag* first, const Tag* last) {
      Tag others = 0;
      for (const Tag* at = first; at != last; ++at) others |= *at != 0 ? (*at & ~active_bit) ^ tag : 0;
      if (others != 0) found |= std::any_of(first, last, [&](Tag written) { return conflicts(written, tag); });
    });
    return found;
  }

  void set(const Range& range) {
    if (range.tag != 0) hull_.cover(range);
    for_each_run(range, range.tag != 0, [&](Tag* first, Tag* last) { std::fill(first, last, range.tag); });
  }

  void clear() {
    if (hull_.end == 0) return;
    pages_.clear();
    recent_ = {};
    hull_ = no_range;
  }

 private:
  static constexpr std::size_t grain = sizeof(float), page_bytes = 4096;
  using Page = std::array<Tag, page_bytes / grain>;

  struct Recent {
    std::uintptr_t number = 0;
    Page* page = nullptr;
  };

  Page* page(std::uintptr_t number, bool creates) {
    Recent& recent = recent_[number % recent_.size()];
    if (recent.number != number) {
      const auto known = pages_.find(number);
      recent = {number, known == pages_.end() ? nullptr : known->second.get()};
    }
    if (!recent.page && creates) recent.page = (pages_[number] = std::make_unique<Page>()).get();
    return recent.page;
  }

  template <class Use>
  void for_each_run(const Range& range, bool creates, const Use& use) {
    const std::size_t stride = range.stride == 0 ? range.end - range.begin : range.stride;
    for (std::uintptr_t start = range.begin; start < range.end; start += stride) {
      // Only whole grains are tagged, so that neighbours in a packed struct stay apart.
      const std::uintptr_t end =
          std::min(range.end, range.stride == 0 ? range.end : start + range.width) & ~(grain - 1);
      for (std::uintptr_t at = (start + grain - 1) & ~(grain - 1); at < end;) {
        const std::size_t offset = at % page_bytes, bytes = std::min(end - at, page_bytes - offset);
        if (Page* tags = page(at / page_bytes, creates))
          use(tags->data() + (offset / grain), tags->data() + ((offset + bytes) / grain));
        at += bytes;
      }
    }
  }

  std::unordered_map<std::uintptr_t, std::unique_ptr<Page>> pages_;
  std::array<Recent, 256> recent_{};
  Range hull_ = no_range;
};

}  // namespace

class Ledger {
 public:
  const void* frame = nullptr;
  const char* conflict = nullptr;
  bool is_between_ranks = false;  ///< The conflict is a store to memory that other processes share.
  TallyWatch exposed;

  void enter(Range range, Touch how, bool may_conflict, const char* place) {
    const Tag tag = range.tag;
    const bool writes = how == Touch::write || how == Touch::active_write;
    if (how == Touch::active_write) range.tag |= active_bit;
    credit_ += steps_for_call + static_cast<std::int64_t>((range.end - range.begin) / bytes_for_step);
    if (writes && is_repeated(range)) return;
    if (may_conflict && range.meets(hull_)) spell_out_near(range, how == Touch::birth ? 0 : tag);
    if (may_conflict && range.meets(pages_.hull())) {
      if (how == Touch::birth) return pages_.set({range.begin, range.end, 0, 0, 0});
      if (pages_.has_conflict(range, tag)) conflict = place;
    }
    if (writes) add(range);
  }

  void clear() {
    conflict = nullptr;
    is_between_ranks = false;
    credit_ = 0;
    empty_list();
    pages_.clear();
  }

 private:
  /// Each announcement earns credit, by the call and by its bytes. Searching the list spends one credit per entry.
  static constexpr std::int64_t steps_for_call = 12;
  static constexpr std::size_t bytes_for_step = 32;
  static constexpr std::size_t short_list = 8, longest_list = 1 << 17;

  /// Returns whether the next listed range already includes this one. That is common, because a time loop writes the
  /// same ranges in the same order at each step.
  bool is_repeated(const Range& range) {
    if (next_ >= listed_.size()) next_ = 0;
    if (listed_.empty() || !listed_[next_].includes(range)) return false;
    ++next_;
    return true;
  }

  void add(const Range& range) {
    if (listed_.size() == longest_list) spell_out_all();
    hull_.cover(range);
    const auto first = listed_.end() - static_cast<std::ptrdiff_t>(listed_.size() <= short_list ? listed_.size() : 1);
    if (std::none_of(first, listed_.end(), [&](Range& known) { return known.absorb(range); })) listed_.push_back(range);
  }

  /// Moves to the pages each listed range that may conflict with `range`. A Touch::birth has the tag zero, and affects
  /// every range that it overlaps.
  void spell_out_near(const Range& range, Tag tag) {
    credit_ -= static_cast<std::int64_t>(listed_.size());
    if (credit_ < 0) return spell_out_all();
    const auto moves = [&](const Range& known) {
      if (!known.meets(range) || (tag != 0 && !conflicts(known.tag, tag))) return false;
      if (tag != 0 || known.begin < range.begin || range.end < known.end) pages_.set(known);
      return true;
    };
    listed_.erase(std::remove_if(listed_.begin(), listed_.end(), moves), listed_.end());
  }

  void spell_out_all() {
    for (const Range& range : listed_) pages_.set(range);
    credit_ = 0;
    empty_list();
  }

  void empty_list() {
    listed_.clear();
    hull_ = no_range;
    next_ = 0;
  }

  std::vector<Range> listed_;
  std::size_t next_ = 0;
  std::int64_t credit_ = 0;
  Range hull_ = no_range;
  Pages pages_;
};

namespace {

/// A thread's ledgers form a stack, because a rule or an export may run one derivative inside another. Closed ledgers
/// are kept for the thread's next calls.
struct Ledgers {
  std::vector<std::unique_ptr<Ledger>> all;
  std::size_t open = 0;

  static inline thread_local Ledger* current = nullptr;
  static inline thread_local SharedLedger::Writer* writer = nullptr;
  static inline thread_local bool has_ended = false;

  ~Ledgers() {
    current = nullptr;
    has_ended = true;
  }

  void close_from(std::size_t number) {
    while (open > number) all[--open]->clear();
    current = open == 0 || writer ? nullptr : all[open - 1].get();
  }
};

thread_local Ledgers ledgers;

constexpr std::size_t no_ledger = ~std::size_t{0};

void enter(Ledger& ledger, const SharedLedger::Writer::Entry& entry) {
  if (ledger.conflict) return;
  const auto how = static_cast<Touch>(entry.how & ~is_sole_writer);
  if (how == Touch::private_read) {
    // A number that is looked up by address is a constant, unless the function has written it.
    if (entry.shadow > static_cast<std::int64_t>(Shadowless::either))
      ledger.exposed.note(entry.begin, entry.end, entry.place);
    return;
  }
  if (how == Touch::private_write) {
    ledger.exposed.note(entry.begin, entry.end, entry.place);
    ledger.is_between_ranks = SharedMemory::meets(entry.begin, entry.end);
    if (ledger.is_between_ranks) ledger.conflict = entry.place;
    return;
  }
  const std::int64_t stride = std::abs(entry.stride) > entry.width ? std::abs(entry.stride) : 0;
  ledger.enter({entry.begin, entry.end, static_cast<std::size_t>(stride), static_cast<std::size_t>(entry.width),
                tag_of(entry.shadow)},
               how, (entry.how & is_sole_writer) == 0, entry.place);
}

}  // namespace

SharedLedger::SharedLedger() : ledger_(Ledgers::current) {}

SharedLedger::Writer::Writer(SharedLedger& shared)
    : shared_(shared),
      own_(std::exchange(Ledgers::current, nullptr)),
      outer_(std::exchange(Ledgers::writer, shared.ledger_ ? this : nullptr)) {}

SharedLedger::Writer::~Writer() {
  flush();
  Ledgers::current = own_;
  Ledgers::writer = outer_;
}

void SharedLedger::Writer::add(const Entry& entry) {
  constexpr std::size_t batch_size = 1024;
  batch_.push_back(entry);
  if (batch_.size() == batch_size) flush();
}

void SharedLedger::Writer::flush() {
  if (batch_.empty()) return;
  const std::scoped_lock lock(shared_.mutex_);
  for (const Entry& entry : batch_) enter(*shared_.ledger_, entry);
  batch_.clear();
}

std::size_t support::open_ledger() noexcept {
  if (Ledgers::has_ended) return no_ledger;
  Ledgers& own = ledgers;
  // An exception does not close its ledger. So a ledger that was opened no higher up the stack than this frame has
  // outlived its call, and is closed here.
  const void* frame = __builtin_frame_address(0);
  while (own.open > 0 && std::less_equal<>()(own.all[own.open - 1]->frame, frame)) own.close_from(own.open - 1);
  if (own.open == own.all.size()) own.all.push_back(std::make_unique<Ledger>());
  Ledgers::current = own.all[own.open].get();
  Ledgers::current->frame = frame;
  Ledgers::current->exposed.start();
  return own.open++;
}

void support::touch(std::uintptr_t begin, std::uintptr_t end, std::int64_t stride, std::int64_t width,
                    std::int64_t shadow, std::uint32_t how, const char* place) noexcept {
  if (begin >= end) return;
  if (const auto kind = static_cast<Touch>(how & ~is_sole_writer); kind >= Touch::window_read) {
    if (WindowObserver* observer = WindowObserver::current())
      observer->touch(begin, end, shadow <= static_cast<std::int64_t>(Shadowless::either), kind, place);
    return;
  }
  const SharedLedger::Writer::Entry entry{begin, end, stride, width, shadow, how, place};
  if (Ledger* ledger = Ledgers::current) return enter(*ledger, entry);
  if (Ledgers::writer) Ledgers::writer->add(entry);
}

void support::close_ledger(std::size_t ledger, Arena* callers) {
  if (ledger == no_ledger || ledger >= ledgers.open) return;
  const Ledger& own = *ledgers.all[ledger];
  const char* place = own.conflict ? own.conflict : own.exposed.find_loss();
  const char* cause =
      !own.conflict ? TallyWatch::problem
      : own.is_between_ranks
          ? "this line stores numbers that have derivatives in a window of shared memory, where other ranks would "
            "find them without; synchronise by MPI_Win_fence, in a function with no parallel region, rule, exported "
            "derivative, or atomic or volatile access; or send them in a message"
          : "this line uses memory that the function has written through another argument, global or capture, whose "
            "derivatives are kept elsewhere; reach that memory in one way only, or name both arguments and pass "
            "adjoints that overlap in the same way";
  ledgers.close_from(ledger);
  if (!place) return;
  const std::string problem = place + (": " + std::string(cause));
  callers ? callers->report(problem.c_str()) : fail(problem.c_str());
}

}  // namespace ebb::detail
