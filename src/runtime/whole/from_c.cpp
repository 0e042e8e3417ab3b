// Calls a derivative on behalf of a C file, which can neither make an arena nor catch an error.
#include <ebb/abi/from_c.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ebb/detail/requests/boundary.hpp>
#include <ebb/memory.hpp>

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
          std::size_t count, const EbbDetailArgument* arguments) {
  Arena arena;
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
  run(entry, parameters, result.address);
  arena.repeat_failure();
  if (is_looked_up) std::memcpy(result.shadow, arena.look_up(result.address, plane_for(result.bytes)), result.bytes);
}

}  // namespace

extern "C" int ebb_detail_call(void (*run)(void*, void* const*, void*), void* entry, void* written, void* paired,
                               void* place, int is_forward, int has_tangent, std::size_t count,
                               const EbbDetailArgument* arguments) {
  try {
    const Facts facts{all_arguments, reinterpret_cast<std::uintptr_t>(written),
                      reinterpret_cast<std::uintptr_t>(paired), static_cast<const char*>(place)};
    call(run, entry, facts, is_forward ? Mode::forward : Mode::gradient, has_tangent != 0, count, arguments);
    return 1;
  } catch (const std::exception& error) {
    if (const auto handler = error_handler.load()) {
      handler(error.what());
      return 0;
    }
    std::fprintf(stderr, "ebb: error: %s\n", error.what());
    std::abort();
  }
}

extern "C" void ebb_on_error(void (*handler)(const char*)) { error_handler = handler; }

extern "C" std::size_t ebb_memory_limit(std::size_t bytes) { return memory_limit(bytes); }

}  // namespace ebb::detail
