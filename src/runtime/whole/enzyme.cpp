// Keeps a recording between the halves of a derivative that a program requests through Enzyme's calls.
#include <ebb/abi/enzyme.h>

#include <algorithm>
#include <cstdlib>
#include <ebb/detail/requests/held_recording.hpp>
#include <memory>
#include <string>
#include <vector>

#include "runtime/whole/from_c.hpp"

namespace ebb::detail {
namespace {

struct EnzymeTape : EbbDetailTape {
  std::unique_ptr<HeldRecording> recording;  ///< It is null if the first half has failed.
  std::vector<const void*> bound;
  bool may_sweep = false;
};

}  // namespace

extern "C" EbbDetailTape* ebb_detail_new_tape() { return new EnzymeTape{}; }

extern "C" void ebb_detail_fill_tape(EbbDetailTape* tape, void* recording, const void* const* bound,
                                     std::size_t count) {
  auto& whole = static_cast<EnzymeTape&>(*tape);
  whole.recording.reset(static_cast<HeldRecording*>(recording));
  whole.bound.assign(bound, bound + count);
}

extern "C" void ebb_detail_check_tape(EbbDetailTape* tape, const void* const* bound, std::size_t count,
                                      const char* file, int line) {
  auto* whole = static_cast<EnzymeTape*>(tape);
  const bool fits = whole && std::equal(bound, bound + count, whole->bound.begin(), whole->bound.end());
  if (!fits)
    report_to_c(
        (file + (":" + std::to_string(line)) +
         ": this tape was not made for this function and these shadows; pass those that __enzyme_augmentfwd was given")
            .c_str());
  if (!whole) std::abort();
  whole->may_sweep = fits && whole->recording;
  std::fill(std::begin(whole->numbers), std::end(whole->numbers), 0);
}

extern "C" void ebb_detail_sweep_tape(EbbDetailTape* tape) {
  if (auto& whole = static_cast<EnzymeTape&>(*tape); whole.may_sweep) whole.recording->propagate();
}

extern "C" void ebb_detail_free_tape(EbbDetailTape* tape) { delete static_cast<EnzymeTape*>(tape); }

}  // namespace ebb::detail
