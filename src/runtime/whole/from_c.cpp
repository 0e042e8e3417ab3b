// Calls a derivative on behalf of a C file, which can neither make an arena nor catch an error.
#include <ebb/abi/from_c.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ebb/detail/requests/boundary.hpp>
#include <ebb/detail/requests/held_recording.hpp>
#include <ebb/memory.hpp>
#include <memory>

#include "runtime/whole/from_c.hpp"

namespace ebb::detail {
namespace {

std::atomic<void (*)(const char*)> error_handler{nullptr};

/// The part of an array that is in use.
struct Regions {
  [[nodiscard]] std::size_t size() const { return count; }
  const Region& operator[](std::size_t index) const { return all[index]; }

  const Region* all;
  std::size_t count;
};

Plane plane_for(std::size_t bytes) {
  if (bytes == sizeof(float)) return Plane::single_precision;
  return bytes == sizeof(double) ? Plane::double_precision : Plane::extended_precision;
}

void call(void (*run)(void*, void* const*, void*), void* entry, const Facts& facts, Mode mode, bool has_tangent,
          std::size_t count, const EbbDetailArgument* arguments, Arena& arena, void* returned) {
  Pairings pairings;
  const std::size_t passed = count + (has_tangent ? 1 : 0);
  void* parameters[3 + (2 * (most_arguments + 1))];
  void* shadow_pointers[most_arguments];
  Region regions[most_arguments];
  void** shadows = parameters + passed + 3;
  parameters[0] = nullptr;
  parameters[passed + 1] = &arena;
  parameters[passed + 2] = &pairings;
  for (std::size_t index = 0; index < count; ++index) {
    const EbbDetailArgument& argument = arguments[index];
    if (argument.shadow && contains(facts.paired, index))
      fail(facts.place, static_cast<int>(index),
           "holds a pointer that the function replaces, which its adjoint or tangent cannot follow in C; pass null for "
           "that, and pass the numbers as an argument of their own");
    if (argument.shares_numbers != 0 && mode != Mode::forward)
      fail(facts.place, static_cast<int>(index),
           "points to the same numbers as its adjoint does; point each member of the adjoint to a zeroed array of its "
           "own");
    parameters[index + 1] = argument.address;
    shadow_pointers[index] = argument.shadow;
    shadows[index] = argument.is_pointer ? static_cast<void*>(&shadow_pointers[index]) : argument.shadow;
    if (argument.is_pointer) regions[index] = {*static_cast<void**>(argument.address), argument.shadow, argument.bytes};
  }
  const EbbDetailArgument& result = arguments[count];
  const bool is_looked_up = has_tangent && contains(facts.paired, count);
  if (has_tangent) {
    parameters[passed] = result.address;
    shadows[count] = is_looked_up ? nullptr : result.shadow;
  }
  check_overlaps(facts, mode, Regions{regions, count});
  run(entry, parameters, returned);
  arena.repeat_failure();
  if (is_looked_up) std::memcpy(result.shadow, arena.look_up(result.address, plane_for(result.bytes)), result.bytes);
}

Facts facts_of(void* written, void* paired, void* place) {
  return {all_arguments, reinterpret_cast<std::uintptr_t>(written), reinterpret_cast<std::uintptr_t>(paired),
          static_cast<const char*>(place)};
}

/// Returns false after an error.
template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    report_to_c(error.what());
    return false;
  }
}

struct RecordingInC : HeldRecording {
  void propagate() override {
    succeeds([&] {
      reverse(frame, &arena);
      arena.clear_looked_up();
      arena.repeat_failure();
    });
  }

  Arena arena;
  void* frame = nullptr;
  void (*reverse)(void* frame, Arena* arena) = nullptr;
};

}  // namespace

void report_to_c(const char* message) {
  if (const auto handler = error_handler.load()) return handler(message);
  std::fprintf(stderr, "ebb: error: %s\n", message);
  std::abort();
}

extern "C" int ebb_detail_call(void (*run)(void*, void* const*, void*), void* entry, void* written, void* paired,
                               void* place, int is_forward, int has_tangent, std::size_t count,
                               const EbbDetailArgument* arguments) {
  return static_cast<int>(succeeds([&] {
    Arena arena;
    call(run, entry, facts_of(written, paired, place), is_forward ? Mode::forward : Mode::gradient, has_tangent != 0,
         count, arguments, arena, arguments[count].address);
  }));
}

extern "C" void* ebb_detail_record(void (*run)(void*, void* const*, void*), void* entry, void* written, void* paired,
                                   void* place, void* propagate, std::size_t count,
                                   const EbbDetailArgument* arguments) {
  HeldRecording* held = nullptr;
  succeeds([&] {
    auto recording = std::make_unique<RecordingInC>();
    call(run, entry, facts_of(written, paired, place), Mode::split, false, count, arguments, recording->arena,
         static_cast<void*>(&recording->frame));
    recording->arena.check_limit();
    recording->reverse = reinterpret_cast<decltype(recording->reverse)>(propagate);
    held = recording.release();
  });
  return held;
}

extern "C" void ebb_on_error(void (*handler)(const char*)) { error_handler = handler; }

extern "C" std::size_t ebb_memory_limit(std::size_t bytes) { return memory_limit(bytes); }

}  // namespace ebb::detail
