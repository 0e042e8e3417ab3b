// The journal stores a tape's statements, and writes and walks them. It knows nothing about adjoints.
//
// A statement is its arguments, then its result's index unless indices are linear, then a trailer.
#pragma once

#include <ebb/detail/tape/partials.hpp>
#include <ebb/detail/tape/primals.hpp>
#include <ebb/detail/tape/threads.hpp>
#include <set>

namespace ebb::detail {

template <class Options>
using AdjointIn = maths::Lanes<typename Options::Value, Options::width>;

/// An item on the tape that is not a statement, such as an external function. Its results are recorded as inputs just
/// before it.
template <class Options>
struct Entry {
  virtual ~Entry() = default;
  virtual void reverse(AdjointIn<Options>* adjoints) = 0;
  virtual void forward(AdjointIn<Options>* tangents) = 0;
  virtual void replay(Replay<typename Options::Value>& replay) = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

template <class Options>
class Journal;

/// Says whether a journal records.
class Switch {
 public:
  [[nodiscard]] EBB_DETAIL_INLINE bool is_on() const { return is_on_.load(std::memory_order_relaxed); }
  bool set(bool is_on) { return is_on_.exchange(is_on, std::memory_order_relaxed); }

 private:
  std::atomic<bool> is_on_{true};
};

/// The choices in which the journal of a drop-in, such as <codi.hpp>, may differ from that of Ebb's own interface.
template <class Options>
struct Conventions {
  using Home = OnThread<Journal<Options>>;  ///< The base class that knows which journal records.
  using Item = Entry<Options>;
  using Switch = detail::Switch;
  /// A statement is written while one of these exists.
  struct Turn {};
  /// Whether `x + 1` may have the index of `x`. It may not if the program can reach the adjoints of intermediates.
  static constexpr bool shares_indices = true;
  /// Whether a number from another recording is a constant, and not an error.
  static constexpr bool forgets_old_numbers = false;
  static constexpr const char* stale_number =
      "this number belongs to another tape, or to a part of this one that was reset or preaccumulated; make it an "
      "input again, or a constant with x = x.value()";
};

struct TapePosition : Generations::Limit {
  Stamp stamp;

  bool operator<(const TapePosition& other) const { return place < other.place || entries < other.entries; }
  bool operator==(const TapePosition& other) const { return place == other.place && entries == other.entries; }
  bool operator!=(const TapePosition& other) const { return !(*this == other); }
  bool operator>(const TapePosition& other) const { return other < *this; }
  bool operator<=(const TapePosition& other) const { return !(other < *this); }
  bool operator>=(const TapePosition& other) const { return !(*this < other); }
};

template <class Options>
class Journal : public Conventions<Options>::Home {
 public:
  using Item = typename Conventions<Options>::Item;
  using Value = typename Options::Value;
  using Index = typename Options::Index;
  using Id = Identifier<Index>;
  using Trailer =
      std::conditional_t<Options::stores_primals, PrimalsTrailer<Value, Index>, PartialsTrailer<Value, Index>>;
  static constexpr bool reuses = Options::reuses_indices;

  static_assert(std::is_trivially_copyable_v<Value>, "a tape's Value cannot be a BasicReal that reuses indices");
  static_assert(std::is_unsigned_v<Index> && Options::width >= 1,
                "a tape needs an unsigned Index and a positive width");

  Journal() {
    restart();
    this->join();
  }

  ~Journal() { this->leave(); }

  /// Returns the thread's journal, or null if a statement about these operands is not to be recorded.
  template <class... Operands>
  EBB_DETAIL_INLINE static Journal* ready_for(const Operands&... operands) {
    Journal* journal = Journal::current();
    if (!EBB_DETAIL_RARELY(!journal)) return EBB_DETAIL_RARELY(!journal->is_recording()) ? nullptr : journal;
    Stray stray;
    (maths::for_each_terminal(operands, stray), ...);
    if (stray.stamp != 0) require_no_owner(stray.stamp & ~uncounted);
    return nullptr;
  }

  /// Returns the journal of this thread that gave out `stamp`, or null.
  EBB_DETAIL_INLINE static Journal* owner_of(Stamp stamp) {
    Journal* journal = Journal::current();
    while (journal && EBB_DETAIL_RARELY(stamp != journal->stamp_) && !journal->generations_.has(stamp))
      journal = journal->earlier();
    return journal;
  }

  [[nodiscard]] EBB_DETAIL_INLINE bool holds(Id id) const {
    return generations_.has(id.stamp) && indices.survives(id.index, generations_.limit(id.stamp));
  }

  [[nodiscard]] bool holds(const TapePosition& at) const {
    return generations_.has(at.stamp) && !(TapePosition{generations_.limit(at.stamp), 0} < at);
  }

  /// Returns the current stamp. A number that has it is both active and valid, so one comparison serves as the check
  /// for misuse and as the test for index zero.
  [[nodiscard]] EBB_DETAIL_INLINE Stamp stamp() const { return stamp_; }

  [[nodiscard]] EBB_DETAIL_INLINE bool is_active(Id id) const {
    if (id.index == 0) return false;
    if (Conventions<Options>::forgets_old_numbers && !generations_.has(id.stamp) && id.stamp != 0) return false;
    if (!holds(id)) raise(Conventions<Options>::stale_number);
    return true;
  }

  /// Returns whether a result that has the derivatives of this operand may take its identifier.
  [[nodiscard]] EBB_DETAIL_INLINE bool may_share(Id id) const {
    return Conventions<Options>::shares_indices && indices.is_held(id.index);
  }

  [[nodiscard]] EBB_DETAIL_INLINE bool is_recording() const { return switch_.is_on(); }

  /// Turns recording on or off, and returns the previous setting.
  bool set_recording(bool records) { return switch_.set(records); }

  /// Returns where the next statement goes. There is always room for one.
  [[nodiscard]] EBB_DETAIL_INLINE char* cursor() const { return stream_.next; }

  /// Ends a statement, and returns its result's identifier. Room is made after a statement, because making it before
  /// would force the operands to be saved around the call.
  EBB_DETAIL_INLINE Id close(char* cursor, Trailer trailer, Index result) {
    const Id id{result, stamp_};
    if (reuses && trailer.has_result()) put(cursor, result);
    put(cursor, trailer);
    stream_.next = cursor;
    __builtin_prefetch(cursor + prefetch_distance, 1);
    if (EBB_DETAIL_RARELY(cursor >= limit_)) make_room();
    return id;
  }

  /// Records that the program has read a value. A repeated read with nothing recorded in between is noted only once, so
  /// a loop of replays does not grow the tape.
  template <class Leaf>
  void add_reading(Line line, const Leaf& leaf) {
    if (!(position() == after_readings_) || after_readings_.stamp != stamp_) latest_readings_.clear();
    if (latest_readings_.insert(index_of(leaf)).second) Trailer::write_reading(*this, line, leaf);
    after_readings_ = position();
  }

  /// Allocates a result of the next entry.
  Id add_result() {
    const Id id = close(cursor(), {}, indices.fresh());
    replayed.known.erase(id.index);
    return id;
  }

  void add(std::unique_ptr<Item> entry) {
    entries_.push_back({position(), std::move(entry)});
    ++entry_count_;
  }

  /// Removes an entry that has no results, if it is still on the tape.
  void remove(const Item* entry) {
    const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                    [&](const Placed& placed) { return placed.entry.get() == entry; });
    if (found != entries_.rend()) entries_.erase(std::next(found).base());
  }

  Stream& stream() { return stream_; }
  [[nodiscard]] const Stream& stream() const { return stream_; }

  [[nodiscard]] TapePosition start() const { return {{0, 0, 0}, stamp_}; }
  [[nodiscard]] TapePosition position() const { return {{indices.count(), stream_.place(), entry_count_}, stamp_}; }

  void restart() {
    entries_.clear();
    entry_count_ = 0;
    stream_.cut(0);
    indices = {};
    replayed = {};
    stamp_ = generations_.restart();
    limit_ = stream_.next;
  }

  [[nodiscard]] bool has_spare_stamp() const { return stamp_ + 1 != uncounted; }

  void require_spare_stamp(Line line) const {
    if (!has_spare_stamp())
      raise("this recording was cut back too often to tell its parts apart; call reset() and record it again", line);
  }

  /// Discards everything from `at` on. The caller must cut the indices.
  void cut(const TapePosition& at) {
    entries_.erase(first_entry_from(at), entries_.end());
    entry_count_ = at.entries;
    stream_.cut(at.place);
    stamp_ = generations_.cut(at);
    limit_ = stream_.next;
  }

  /// Calls `on_entry(entry)` and `on_statement(trailer, result, cursor)`, from the last to the first. `on_statement`
  /// must move the cursor from the end of the arguments to their start.
  template <class OnStatement, class OnEntry>
  void walk_back(const TapePosition& from, TapePosition to, const OnStatement& on_statement,
                 const OnEntry& on_entry) const {
    const auto first = first_entry_from(from);
    for (auto placed = first_entry_from(to); placed != first;) {
      --placed;
      walk_statements_back(placed->at, to, on_statement);
      on_entry(*placed->entry);
      to = placed->at;
    }
    walk_statements_back(from, to, on_statement);
  }

  /// Works like `walk_back`, but from the first to the last. `on_statement` need not move the cursor.
  template <class OnStatement, class OnEntry>
  void walk(TapePosition from, const TapePosition& to, const OnStatement& on_statement, const OnEntry& on_entry) const {
    const auto end = first_entry_from(to);
    for (auto placed = first_entry_from(from); placed != end; ++placed) {
      walk_statements(from, placed->at, on_statement);
      on_entry(*placed->entry);
      from = placed->at;
    }
    walk_statements(from, to, on_statement);
  }

  /// Returns the size of the tape. It reads the whole tape to find it.
  [[nodiscard]] TapeStatistics statistics() const {
    TapeStatistics total{0, 0, indices.count(), position().place};
    const auto count_statement = [&](Trailer trailer, std::size_t, char*& cursor) {
      cursor -= trailer.bytes();
      ++total.statements;
    };
    walk_back(start(), position(), count_statement, [&](const Item& entry) {
      ++total.externals;
      total.bytes += entry.bytes();
    });
    return total;
  }

  [[nodiscard]] bool has_entries_from(const TapePosition& at) const { return first_entry_from(at) != entries_.end(); }

  std::conditional_t<reuses, ReusedIndices<Index>, LinearIndices<Index>> indices;
  Replay<Value> replayed;

 private:
  struct Placed {
    TapePosition at;
    std::unique_ptr<Item> entry;
  };

  struct Stray {
    Stamp stamp = 0;

    void operator()(const maths::Constant<Value>&) {}
    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf& leaf) {
      if (index_of(leaf) != 0) stamp = stamp_of(leaf);
    }
  };

  static constexpr std::ptrdiff_t prefetch_distance = 2048;

  [[gnu::noinline, gnu::cold]] void make_room() {
    constexpr std::size_t longest = Trailer::longest + sizeof(Index) + sizeof(Trailer);
    static_assert(2 * longest < Stream::chunk_bytes, "this tape's Value is too large");
    if (indices.left() == 0) {  // Undo the last statement, so that the tape stays as it was.
      const auto trailer = take_previous<Trailer>(stream_.next);
      stream_.next -= trailer.bytes();
      indices.cut(indices.count() - 1);
      limit_ = stream_.next;
      raise_overflow();
    }
    if (stream_.room() <= longest + 1) stream_.add_chunk();
    // A statement has at least one byte, so the limit guards the indices too.
    limit_ = stream_.next + std::min(stream_.room() - longest - 1, indices.left());
  }

  [[gnu::noinline, gnu::cold]] static void require_no_owner(Stamp stamp) {
    if (Journal::any([&](const Journal& other) { return other.is_recording() && other.generations_.has(stamp); }))
      raise("this number belongs to the tape of another thread; compute with it on that thread, or use x.value()");
  }

  auto first_entry_from(const TapePosition& at) const {
    return std::partition_point(entries_.begin(), entries_.end(),
                                [&](const Placed& placed) { return placed.at.entries < at.entries; });
  }

  template <class OnStatement>
  void walk_statements_back(const TapePosition& from, const TapePosition& to, const OnStatement& on_statement) const {
    std::size_t count = to.count;
    stream_.for_each_part(from.place, to.place, true, [&](const char* begin, char* cursor) {
      std::size_t linear = count;
      const OnStatement visit = on_statement;  // A local copy stays in registers.
      while (cursor != begin) {
        __builtin_prefetch(cursor - prefetch_distance);
        const auto trailer = take_previous<Trailer>(cursor);
        std::size_t result = 0;
        if (trailer.has_result()) result = reuses ? take_previous<Index>(cursor) : linear--;
        visit(trailer, result, cursor);
      }
      count = linear;
    });
  }

  template <class OnStatement>
  void walk_statements(const TapePosition& from, const TapePosition& to, const OnStatement& on_statement) const {
    std::size_t count = from.count;
    std::vector<char*> ends;
    stream_.for_each_part(from.place, to.place, false, [&](const char* begin, char* cursor) {
      for (ends.clear(); cursor != begin;) {
        ends.push_back(cursor);
        const auto trailer = take_previous<Trailer>(cursor);
        cursor -= trailer.bytes() + (reuses && trailer.has_result() ? sizeof(Index) : 0);
      }
      std::for_each(ends.rbegin(), ends.rend(), [&](char* end) {
        const auto trailer = take_previous<Trailer>(end);
        std::size_t result = 0;
        if (trailer.has_result()) result = reuses ? take_previous<Index>(end) : ++count;
        on_statement(trailer, result, end);
      });
    });
  }

  Stream stream_;
  char* limit_ = nullptr;  ///< Below this address there is room for a statement, and a free index.
  Stamp stamp_ = 0;
  typename Conventions<Options>::Switch switch_;
  Generations generations_;
  std::vector<Placed> entries_;
  std::size_t entry_count_ = 0;  ///< The count includes entries that were removed.
  std::set<Index> latest_readings_;
  TapePosition after_readings_{};
};

/// Pauses a journal for a scope.
template <class Options>
class Pause {
 public:
  explicit Pause(Journal<Options>& journal) : journal_(journal), recorded_(journal.set_recording(false)) {}
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { journal_.set_recording(recorded_); }

 private:
  Journal<Options>& journal_;
  bool recorded_;
};

}  // namespace ebb::detail
