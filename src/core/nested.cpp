#include "core/nested.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// They move no number. The table's slots are zeroed again, in plain sight, when they are next used.
constexpr StringLiteral bookkeeping[] = {
    "Arena::release",      "Arena::check_bytes",      "Arena::bytes",          "Arena::clear_looked_up",
    "support::free_later", "support::unknown_target", "support::partial_mask", "support::require_passive_globals"};

}  // namespace

std::optional<Callee> describe_nested(StringRef name) {
  if (!name.consume_front("ebb::detail::")) return std::nullopt;
  const bool zeroes = is_contained({"unseen::allocate_zeroed", "Arena::allocate_shadow"}, name);
  if (zeroes || name == "unseen::allocate")
    return Callee{.role = Role::allocate, .size_argument = 1, .zeroes = zeroes, .is_of_arena = true};
  if (name == "unseen::slot") return Callee{.role = Role::table, .is_of_arena = true};
  if (name.starts_with("unseen::") || is_contained(bookkeeping, name))
    return Callee{.role = Role::text, .is_sink = true, .is_of_arena = true};
  return std::nullopt;
}

}  // namespace ebb::compiler
