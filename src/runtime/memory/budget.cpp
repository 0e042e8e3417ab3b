#include "runtime/memory/budget.hpp"

#include <algorithm>
#include <atomic>
#include <ebb/memory.hpp>
#include <optional>
#include <utility>

#include "runtime/memory/machine.hpp"

namespace ebb {
namespace {

thread_local std::optional<std::size_t> chosen_limit;
std::atomic<std::size_t> chosen_process_limit = SIZE_MAX;
std::atomic<std::size_t> all_charges;

std::size_t default_process_limit() { return detail::machine().memory - (detail::machine().memory / 8); }

bool has_chosen_process_limit() { return chosen_process_limit != SIZE_MAX; }

/// The default limit of the process yields to a thread that has asked for more.
std::size_t shared_limit() {
  return has_chosen_process_limit() ? process_memory_limit() : std::max(process_memory_limit(), memory_limit());
}

std::size_t left_by_others(std::size_t own) {
  const std::size_t all = all_charges;
  return shared_limit() - std::min(shared_limit(), all - std::min(all, own));
}

}  // namespace

void detail::Charge::set(std::size_t bytes) {
  if (bytes != bytes_) all_charges += bytes - std::exchange(bytes_, bytes);
}

std::size_t detail::default_memory_limit() { return machine().memory / 2; }

std::size_t detail::call_limit() { return std::min<std::size_t>(memory_limit(), chosen_process_limit); }

std::size_t detail::allowance(std::size_t own) { return std::min(memory_limit(), left_by_others(own)); }

std::size_t detail::planned_memory(std::size_t own, std::size_t unit) {
  constexpr std::size_t fewest_sharers = 8;
  constexpr std::size_t ample_units = 16;  // With less room, a step would run many times.
  constexpr std::size_t fewest_units = 4;
  const std::size_t sharers = std::max<std::size_t>(1, std::max(fewest_sharers, machine().cores) / machine().ranks);
  std::size_t share = memory_limit() == default_memory_limit() ? memory_limit() / sharers : memory_limit();
  if (has_chosen_process_limit()) share = std::min(share, process_memory_limit() / sharers);
  return std::min(
      {allowance(own), std::max(share, ample_units * unit), std::max(left_by_others(own) / 2, fewest_units * unit)});
}

std::string detail::shortage(const char* loop, const char* how_much, std::size_t bytes, std::size_t limit) {
  const std::string need = std::string(loop ? loop : "this derivative") + " needs " + how_much + " " +
                           std::to_string(bytes) + " bytes of tape, but ";
  if (limit >= memory_limit())
    return need + "the limit is " + std::to_string(limit) + "; raise it with ebb::memory_limit";
  return need + "the process's limit of " + std::to_string(shared_limit()) + " leaves it " + std::to_string(limit) +
         "; raise that with ebb::process_memory_limit, or keep fewer derivatives at once";
}

std::size_t memory_limit() { return chosen_limit.value_or(detail::default_memory_limit()); }

std::size_t memory_limit(std::size_t bytes) {
  const std::size_t previous = memory_limit();
  chosen_limit = bytes;
  return previous;
}

std::size_t process_memory_limit() {
  return has_chosen_process_limit() ? chosen_process_limit.load() : default_process_limit();
}

std::size_t process_memory_limit(std::size_t bytes) {
  const std::size_t previous = process_memory_limit();
  chosen_process_limit = bytes == default_process_limit() ? SIZE_MAX : std::min(bytes, SIZE_MAX - 1);
  return previous;
}

}  // namespace ebb
