// The *witness* remembers the numbers that a function has read or written in shared memory, to notice when opaque code
// changes one. A *writer* is a call of opaque code, and is *informed* if it may know a number that has a derivative.
//
// A change is harmless if the number had no derivative and no informed writer has run: the function just reads a new
// constant. Any other change is a problem. So is the first read of a number after an informed writer has run, since
// there is nothing to compare it with. The function runs to its end, and the first problem is reported there.
#include <algorithm>
#include <array>
#include <cstring>
#include <ebb/abi/witness.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/checkpoints/checkpoints.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t page_bytes = 1024;
constexpr std::size_t recent_pages = 64;

/// What the function last did with a byte.
enum Mark : std::uint8_t { seen = 1, stored = 2, stored_active = 4, output = 8 };

struct Page {
  std::array<char, page_bytes> values{};
  std::array<std::uint8_t, page_bytes> marks{};
  const char* address = nullptr;
  const char* output_place = nullptr;  ///< The source location of the last write of an output.
  std::size_t epoch = 0;               ///< The marks are void unless this equals the witness's epoch.
};

bool is_replaying() {
  const Checkpoints* sweeping = Checkpoints::sweeping_or_null();
  return sweeping && sweeping->replays();
}

}  // namespace

class Witness {
 public:
  explicit Witness(Witness*& slot) : slot_(slot) { slot_ = this; }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() { slot_ = nullptr; }

  void open(bool is_export) {
    if (is_export) return look_away();
    forget();
    informed_ = writer_ = nullptr;
    stale_.clear();
    problem_.clear();
  }

  std::string close(bool has_checkpoints) {
    look_away();
    if (has_checkpoints) report(stale_);
    return std::exchange(problem_, {});
  }

  void note(const WitnessedWriter& writer) {
    writer_ = &writer;
    has_writer_run_ = true;
    if (writer.is_informed) informed_ = &writer;
  }

  void look_away() {
    if (std::exchange(has_writer_run_, false))
      for (const Page* page : outputs_) check_outputs(*page);
    forget();
  }

  void read(const WitnessedAccess& access, const char* address, std::size_t bytes, bool has_shadow) {
    for_each_page(address, bytes, [&](Page& page, std::size_t begin, std::size_t end) {
      const bool is_known = !std::memchr(&page.marks[begin], 0, end - begin) &&
                            std::memcmp(&page.values[begin], page.address + begin, end - begin) == 0;
      for (std::size_t at = is_known ? end : begin; at < end; ++at) {
        if (page.marks[at] == 0) {
          check_first_read(access);
        } else if (page.values[at] != page.address[at]) {
          check_changed(access, page.marks[at], has_shadow);
        }
        page.values[at] = page.address[at];
        page.marks[at] |= seen;
      }
    });
    if (!informed_) inputs_ |= access.input;
  }

  void write(const WitnessedAccess& access, const char* address, std::size_t bytes, bool has_shadow) {
    const bool is_output = access.is_output && has_shadow;
    const unsigned marks = seen | stored | (access.is_active ? stored_active : 0) | (is_output ? output : 0);
    for_each_page(address, bytes, [&](Page& page, std::size_t begin, std::size_t end) {
      std::memcpy(&page.values[begin], page.address + begin, end - begin);
      std::memset(&page.marks[begin], static_cast<int>(marks), end - begin);
      if (is_output && !std::exchange(page.output_place, access.place)) outputs_.push_back(&page);
    });
  }

 private:
  template <class Use>
  void for_each_page(const char* address, std::size_t bytes, const Use& use) {
    while (bytes > 0) {
      const std::size_t begin = reinterpret_cast<std::uintptr_t>(address) % page_bytes;
      const std::size_t part = std::min(bytes, page_bytes - begin);
      use(page_at(address - begin), begin, begin + part);
      address += part;
      bytes -= part;
    }
  }

  Page& page_at(const char* address) {
    Page*& page = recent_[reinterpret_cast<std::uintptr_t>(address) / page_bytes % recent_pages];
    if (!page || page->address != address) page = &pages_[address];
    if (page->epoch != epoch_) *page = {{}, {}, address, nullptr, epoch_};
    return *page;
  }

  void forget() {
    ++epoch_;
    outputs_.clear();
  }

  void check_first_read(const WitnessedAccess& access) {
    if (!informed_ || (access.input & inputs_) != 0 || !problem_.empty()) return;
    report(std::string(access.place) + ": cannot tell whether the number that is read here was written by " +
           informed_->description +
           ", which may know numbers that have derivatives; mark that function EBB_CONSTANT if nothing that it "
           "writes needs a derivative, and otherwise pass it this memory and mark it EBB_DIFFERENTIABLE");
  }

  void check_changed(const WitnessedAccess& access, unsigned marks, bool has_shadow) {
    if (!writer_) return;
    const bool has_derivative = (marks & stored) != 0 ? (marks & stored_active) != 0 : has_shadow;
    if (informed_ || has_derivative) return report_change(access.place, "the number that is read here");
    if (access.is_active && stale_.empty())
      stale_ = std::string(access.place) + ": the number that is read here was changed by " + writer_->description +
               ", which checkpoints cannot run again; leave this argument out of the names in the request, as in "
               "ebb::gradient(f, \"x\"), or raise ebb::memory_limit";
  }

  void check_outputs(const Page& page) {
    for (std::size_t at = 0; at < page_bytes; ++at)
      if ((page.marks[at] & output) != 0 && (informed_ || (page.marks[at] & stored_active) != 0) &&
          page.values[at] != page.address[at])
        return report_change(page.output_place, "an output that is written here");
  }

  void report_change(const char* place, const char* subject) {
    if (!problem_.empty()) return;
    report(std::string(place) + ": " + subject + " was changed by " + writer_->description +
           ", or by an earlier call with no derivative; pass that function the memory and mark it "
           "EBB_DIFFERENTIABLE, or let it fill a buffer of its own and mark it EBB_CONSTANT");
  }

  void report(const std::string& problem) {
    if (problem_.empty()) problem_ = problem;
  }

  Witness*& slot_;
  std::unordered_map<const char*, Page> pages_;
  std::array<Page*, recent_pages> recent_{};
  std::vector<const Page*> outputs_;
  std::size_t epoch_ = 1;
  const WitnessedWriter* writer_ = nullptr;    ///< The last writer that ran.
  const WitnessedWriter* informed_ = nullptr;  ///< The last informed writer that ran.
  bool has_writer_run_ = false;                ///< Whether a writer has run in this epoch.
  ArgumentSet inputs_ = 0;                     ///< The arguments that were read before any informed writer ran.
  std::string stale_;                          ///< A problem to report only if the derivative has used checkpoints.
  std::string problem_;
};

namespace {

/// The witness is stored in the arena's shadow table under the address of `page_bytes`, which has no shadow of its own.
Witness*& slot_of(Arena& arena) { return *static_cast<Witness**>(arena.look_up(&page_bytes, Plane::pointer)); }

/// Calls `use(address, bytes)` for each of `count` strided runs, or once if the runs adjoin. A replay does nothing.
template <class Use>
void for_each_run(const char* address, std::size_t bytes, std::ptrdiff_t stride, std::size_t count, const Use& use) {
  if (is_replaying()) return;
  if (stride == 0) return use(address, bytes);
  if (stride == static_cast<std::ptrdiff_t>(bytes)) return use(address, bytes * count);
  for (; count > 0; --count, address += stride) use(address, bytes);
}

}  // namespace

void support::open_witness(Arena& arena, bool is_export) {
  Witness*& slot = slot_of(arena);
  if (!slot) arena.own(new Witness(slot), [](void* witness) { delete static_cast<Witness*>(witness); });
  slot->open(is_export);
}

Witness* support::witness_of(Arena& arena) { return slot_of(arena); }

void support::close_witness(Arena& arena) {
  const std::string problem = slot_of(arena)->close(arena.checkpoints() != nullptr);
  if (!problem.empty()) arena.report(problem.c_str());
}

void support::witness_read(Witness& witness, const WitnessedAccess& access, const char* address, std::size_t bytes,
                           std::ptrdiff_t stride, std::size_t count, bool has_shadow) {
  for_each_run(address, bytes, stride, count,
               [&](const char* run, std::size_t size) { witness.read(access, run, size, has_shadow); });
}

void support::witness_write(Witness& witness, const WitnessedAccess& access, const char* address, std::size_t bytes,
                            std::ptrdiff_t stride, std::size_t count, bool has_shadow) {
  for_each_run(address, bytes, stride, count,
               [&](const char* run, std::size_t size) { witness.write(access, run, size, has_shadow); });
}

void support::witness_writer(Witness& witness, const WitnessedWriter& writer) {
  if (!is_replaying()) witness.note(writer);
}

void support::witness_looks_away(Witness& witness) {
  if (!is_replaying()) witness.look_away();
}

}  // namespace ebb::detail
