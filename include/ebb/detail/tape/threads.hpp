// Tracks which tape records on each thread: the newest of those that the thread has made.
#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

namespace ebb::detail {

/// The base class of a tape's journal. A tape may be destroyed on any thread.
template <class Tape>
class OnThread {
 public:
  OnThread(const OnThread&) = delete;
  OnThread& operator=(const OnThread&) = delete;

  static Tape* current() { return static_cast<Tape*>(newest); }

  /// Returns the tape that will record once this one is destroyed.
  [[nodiscard]] Tape* earlier() const { return static_cast<Tape*>(earlier_); }

  /// Returns whether the tape of any thread passes the test.
  template <class Test>
  static bool any(const Test& test) {
    const std::lock_guard lock(all().mutex);
    return std::any_of(all().tapes.begin(), all().tapes.end(),
                       [&](const OnThread* tape) { return test(static_cast<const Tape&>(*tape)); });
  }

 private:
  friend Tape;

  struct All {
    std::mutex mutex;
    std::vector<OnThread*> tapes;
  };

  struct ThreadEnd {
    ~ThreadEnd() {
      const std::lock_guard lock(all().mutex);
      for (; newest; newest = newest->earlier_) newest->link_ = nullptr;
    }
  };

  OnThread() = default;
  ~OnThread() = default;

  static All& all() {
    static All& only = *new All;  // It is never freed, since it must outlive a global tape.
    return only;
  }

  void join() {
    static thread_local const ThreadEnd end;
    const std::lock_guard lock(all().mutex);
    all().tapes.push_back(this);
    earlier_ = newest;
    if (earlier_) earlier_->link_ = &earlier_;
    link_ = &newest;
    newest = this;
  }

  void leave() {
    const std::lock_guard lock(all().mutex);
    all().tapes.erase(std::find(all().tapes.begin(), all().tapes.end(), this));
    if (!link_) return;
    *link_ = earlier_;
    if (earlier_) earlier_->link_ = link_;
  }

  static inline thread_local OnThread* newest = nullptr;
  OnThread* earlier_ = nullptr;
  OnThread** link_ = nullptr;  ///< The pointer that points to this tape, or null if its thread has ended.
};

}  // namespace ebb::detail
