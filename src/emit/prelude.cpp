#include "emit/prelude.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

struct Piece {
  StringLiteral guard;
  StringLiteral uses;  ///< The strings that show a use of the piece, separated by spaces.
  StringLiteral code;
};

// Each piece comes after the pieces that it uses. A piece whose meaning changes needs a new guard and new names,
// because a program may include files from different versions of Ebb.
constexpr Piece pieces[] = {{"TIMES", "times(", R"(
// A product in which zero times anything is zero, so that an unused infinity does no harm.
template <class T>
T times(T a, T b) {
  return a == 0 || b == 0 ? 0 : a * b;
}
)"},
                            {"BYTES", "load< store< add_to<", R"(
// Memory that has no name here, such as a private field. The offset is in bytes.
template <class T>
T load(const void* base, long offset = 0) {
  T value;
  memcpy(&value, static_cast<const char*>(base) + offset, sizeof value);
  return value;
}

template <class T>
void store(const void* base, long offset, T value) {
  memcpy(static_cast<char*>(const_cast<void*>(base)) + offset, &value, sizeof value);
}

template <class T>
void add_to(const void* base, long offset, T amount) {
  store<T>(base, offset, load<T>(base, offset) + amount);
}
)"},
                            {"BITS", "bits_as<", R"(
template <class To, class From>
To bits_as(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}
)"},
                            {"PACKED", "Packed< with_lane(", R"(
// Numbers that travel in one register.
template <class T, int Count>
using Packed __attribute__((vector_size(Count * sizeof(T)))) = T;

template <class Lanes, class T>
Lanes with_lane(Lanes lanes, long index, T value) {
  lanes[index] = value;
  return lanes;
}
)"},
                            {"TAPE", "Tape", R"(
// Owns the stored values, and the derivatives of the function's own memory.
class Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() { rewind(nullptr); }

  void* zeros(size_t bytes) {
    void* block = calloc(bytes + 1, 1);
    if (!block) throw std::bad_alloc();
    release_later(block, free);
    return block;
  }

  template <class T>
  T* make(size_t count = 1) {
    return static_cast<T*>(zeros(count * sizeof(T)));
  }

  void release_later(const void* block, void (*release)(void*)) {
    if (block) blocks_.push_back({const_cast<void*>(block), release});
  }

  void release(const void* block) {
    const auto is_it = [&](const Block& each) { return each.start == block; };
    const auto found = block ? std::find_if(blocks_.rbegin(), blocks_.rend(), is_it) : blocks_.rend();
    if (found == blocks_.rend()) return;
    found->release(found->start);
    *found = blocks_.back();
    blocks_.pop_back();
  }

  void* mark() const { return blocks_.empty() ? nullptr : blocks_.back().start; }

  // Releases all that was made since the mark.
  void rewind(const void* mark) {
    for (; !blocks_.empty() && blocks_.back().start != mark; blocks_.pop_back())
      blocks_.back().release(blocks_.back().start);
  }

  // The derivative of a value that has no place for one, such as a global. It starts at zero.
  template <class T>
  T* derivative_of(const void* address) {
    return &std::get<Table<T>>(tables_)[address];
  }

  void clear_derivatives() { tables_ = {{}, {}, {}, std::move(std::get<Table<void*>>(tables_))}; }

 private:
  struct Block {
    void* start;
    void (*release)(void*);
  };
  template <class T>
  using Table = std::map<const void*, T>;

  std::vector<Block> blocks_;
  std::tuple<Table<float>, Table<double>, Table<long double>, Table<void*>> tables_;
};
)"},
                            {"CHECK", "ArgumentCheck<", R"(
enum class ArgumentUse { unnamed, read, written };
enum class CompanionKind { tangents, adjoints };

// Throws std::invalid_argument unless each adjoint or tangent has its argument's shape, and overlaps as it should.
template <int Most>
class ArgumentCheck {
 public:
  ArgumentCheck(const char* place, CompanionKind kind) : place_(place), kind_(kind) {}

  // Only the first entry is known to exist.
  template <class T, class D>
  ArgumentCheck& array(const T* argument, const D* companion, ArgumentUse use) {
    return add({uintptr_t(argument), use == ArgumentUse::unnamed ? 0 : uintptr_t(companion), sizeof(T), use});
  }

  template <class T, class D>
  ArgumentCheck& object(const T& argument, const D* companion, ArgumentUse use) {
    if (use == ArgumentUse::unnamed) companion = nullptr;
    shape(argument, companion);
    if constexpr (std::is_floating_point_v<decltype(entry_of(argument, 0))>) {
      return add({uintptr_t(argument.data()), companion ? uintptr_t(companion->data()) : 0,
                  argument.size() * sizeof *argument.data(), use});
    } else {
      return array(std::addressof(argument), companion, use);
    }
  }

  template <class T, class D>
  ArgumentCheck& shape(const T& argument, const D* companion) {
    if (companion && !is_alike(argument, *companion, 0)) fail("an argument and its adjoint or tangent differ in shape");
    return *this;
  }

 private:
  struct Extent {
    uintptr_t argument, companion;
    size_t bytes;
    ArgumentUse use;
  };

  template <class T>
  static auto entry_of(const T& all, int) -> std::decay_t<decltype(all.data()[all.size()])>;
  template <class T>
  static char entry_of(const T&, long);

  template <class T, class D>
  static auto is_alike(const T& a, const D& b, int) -> decltype(a.data()[a.outerStride()] == 0) {
    return a.rows() == b.rows() && a.cols() == b.cols() && (a.innerSize() < 2 || a.innerStride() == b.innerStride()) &&
           (a.outerSize() < 2 || a.size() == 0 || a.outerStride() == b.outerStride());
  }
  template <class T, class D>
  static bool is_alike([[maybe_unused]] const T& a, [[maybe_unused]] const D& b, long) {
    using Entry = decltype(entry_of(a, 0));
    if constexpr (!std::is_integral_v<Entry>) {
      if (a.size() != b.size()) return false;
      if constexpr (std::is_class_v<Entry>)
        for (size_t i = 0; i < size_t(a.size()); ++i)
          if (!is_alike(a.data()[i], b.data()[i], 0)) return false;
    }
    return true;
  }

  ArgumentCheck& add(Extent extent) {
    extents_[count_++] = extent;
    for (int i = 0; i < count_; ++i) {
      const Extent &a = extents_[i], &b = extent;
      const auto overlap = [&](uintptr_t in_a, uintptr_t in_b) {
        return in_a && in_b && a.bytes && b.bytes && in_a < in_b + b.bytes && in_b < in_a + a.bytes;
      };
      const bool is_written = a.use == ArgumentUse::written || b.use == ArgumentUse::written;
      if ((is_written || kind_ == CompanionKind::adjoints) &&
          (overlap(a.companion, b.argument) || overlap(a.argument, b.companion)))
        fail("an adjoint or tangent overlaps an argument; give it storage of its own");
      const bool are_alike =
          a.companion && b.companion ? a.companion - b.companion == a.argument - b.argument : a.companion == b.companion;
      if (is_written && overlap(a.argument, b.argument) &&
          (!are_alike || a.use == ArgumentUse::unnamed || b.use == ArgumentUse::unnamed))
        fail("two arguments overlap, and one is written; name both, and pass adjoints that overlap in the same way");
    }
    return *this;
  }

  [[noreturn]] void fail(const char* problem) const {
#ifdef __cpp_exceptions
    throw std::invalid_argument(std::string(place_) + ": " + problem);
#else
    fprintf(stderr, "%s: %s\n", place_, problem);
    abort();
#endif
  }

  const char* place_;
  CompanionKind kind_;
  Extent extents_[Most] = {};
  int count_ = 0;
};
)"},
                            {"COPIES", "copy_derivatives< pass_back<", R"(
// The derivatives of some memory. Where there are none, a tape may keep them by address.
struct Derivatives {
  Derivatives(const void* own, Tape* keeper = nullptr, const void* of = nullptr)
      : start(static_cast<const char*>(own)), tape(keeper), primal(static_cast<const char*>(of)) {}

  template <class T>
  const void* at(long offset) const {
    if (start) return start + offset;
    return tape ? tape->derivative_of<T>(primal + offset) : nullptr;
  }

  bool lies_below(const Derivatives& other) const {
    return start && other.start ? std::less<>()(start, other.start) : std::less<>()(primal, other.primal);
  }

  const char* start;
  Tape* tape;
  const char* primal;
};

// Some values of one type within a copy: `count` at `offset`, and again every `period` bytes unless that is zero.
struct Run {
  long offset, count, period;

  template <class T, class Use>
  void for_each(long bytes, bool ascending, const Use& use) const {
    const long size = sizeof(T), all = count * (period == 0 ? 1 : (bytes + period - 1) / period);
    for (long step = 0; step < all; ++step) {
      const long i = ascending ? step : all - 1 - step, place = offset + i / count * period + i % count * size;
      if (place + size <= bytes) use(place);
    }
  }
};

// to = from   =>   d_to = d_from
template <class T>
void copy_derivatives(Derivatives to, Derivatives from, long bytes, Run run = {0, 1, sizeof(T)}) {
  run.for_each<T>(bytes, to.lies_below(from), [&](long place) {
    const void *target = to.at<T>(place), *source = from.at<T>(place);
    if (target) store<T>(target, 0, source ? load<T>(source) : T());
  });
}

// to = from   =>   d_from += d_to, d_to = 0
template <class T>
void pass_back(Derivatives to, Derivatives from, long bytes, Run run = {0, 1, sizeof(T)}) {
  run.for_each<T>(bytes, from.lies_below(to), [&](long place) {
    const void *target = to.at<T>(place), *source = from.at<T>(place);
    if (!target) return;
    const T adjoint = load<T>(target);
    store<T>(target, 0, 0);
    if (source) add_to<T>(source, 0, adjoint);
  });
}
)"}};

}  // namespace

std::string prelude_for(StringRef text) {
  std::string prelude;
  for (const Piece& piece : reverse(pieces)) {
    const auto is_used = [&](StringRef use) { return text.contains(use) || StringRef(prelude).contains(use); };
    const std::string guard = "EBB_DERIVATIVES_" + piece.guard.str();
    if (any_of(split(piece.uses, ' '), is_used))
      prelude.insert(0, ("\n#ifndef " + Twine(guard) + "\n#define " + guard + piece.code + "#endif\n").str());
  }
  return prelude;
}

bool is_in_prelude(StringRef name) {
  return any_of(pieces, [&](const Piece& piece) {
    return any_of(split(piece.uses, ' '), [&](StringRef use) { return use.rtrim("(<") == name; });
  });
}

}  // namespace ebb::compiler
