// Masks the floating-point traps of the SSE and x87 units while a derivative runs.
#include <xmmintrin.h>

#include <cfenv>
#include <ebb/abi/environment.hpp>

namespace ebb::detail {
namespace {

/// Both units have six exceptions, in the same order. A mask's bit is set if its trap is off.
constexpr unsigned exceptions = 0x3f;
constexpr unsigned sse_mask_shift = 7;

std::uint16_t x87_control() {
  std::uint16_t word = 0;
  asm volatile("fnstcw %0" : "=m"(word));
  return word;
}

void set_x87_control(std::uint16_t word) { asm volatile("fldcw %0" : : "m"(word)); }

/// The state that `hold_traps` changed. It packs into one word, which is nonzero if any trap was enabled.
struct Held {
  std::uint8_t sse_traps;
  std::uint8_t x87_traps;
  std::uint8_t earlier_flags;

  [[nodiscard]] int traps() const { return (sse_traps | x87_traps) & FE_ALL_EXCEPT; }
  [[nodiscard]] unsigned word() const { return sse_traps | (x87_traps << 8U) | (earlier_flags << 16U); }

  static Held of(unsigned word) {
    return {static_cast<std::uint8_t>(word), static_cast<std::uint8_t>(word >> 8U),
            static_cast<std::uint8_t>(word >> 16U)};
  }
};

}  // namespace

unsigned support::hold_traps() noexcept {
  const Held held{static_cast<std::uint8_t>((~_mm_getcsr() >> sse_mask_shift) & exceptions),
                  static_cast<std::uint8_t>(~static_cast<unsigned>(x87_control()) & exceptions),
                  static_cast<std::uint8_t>(_mm_getcsr() & exceptions)};
  _mm_setcsr(_mm_getcsr() | (exceptions << sse_mask_shift));
  set_x87_control(x87_control() | exceptions);
  std::feclearexcept(held.traps());
  return held.word();
}

void support::release_traps(unsigned word, bool is_bad) noexcept {
  const Held held = Held::of(word);
  const int due = is_bad ? std::fetestexcept(held.traps()) : 0;
  // In the x87 unit, a flag that is left set would trap at the next instruction.
  std::feclearexcept(held.traps());
  _mm_setcsr((_mm_getcsr() | held.earlier_flags) & ~(static_cast<unsigned>(held.sse_traps) << sse_mask_shift));
  set_x87_control(x87_control() & ~held.x87_traps);
  std::feraiseexcept(due);
}

void support::call_without_traps(PackedCall* call, void* pack) {
  struct Holder {
    unsigned word = hold_traps();
    bool is_bad = false;

    ~Holder() { release_traps(word, is_bad); }
  } holder;
  holder.is_bad = call(pack) != 0;
}

}  // namespace ebb::detail
