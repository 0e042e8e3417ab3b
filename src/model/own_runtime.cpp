#include "model/own_runtime.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// These functions move no number. The table's entries are zeroed again when they are next used, by code that Ebb sees.
constexpr StringLiteral bookkeeping[] = {"Arena::release",
                                         "Arena::check_bytes",
                                         "Arena::throw_failure",
                                         "Arena::report",
                                         "Arena::bytes",
                                         "Arena::clear_looked_up",
                                         "support::free_later",
                                         "support::unknown_target",
                                         "support::partial_mask",
                                         "support::no_derivative",
                                         "support::require_passive_globals"};

}  // namespace

std::optional<Callee> describe_own_runtime(StringRef name) {
  if (!name.consume_front("ebb::detail::")) return std::nullopt;
  const bool zeroes = is_contained({"unseen::allocate_zeroed", "Arena::allocate_shadow"}, name);
  if (zeroes || name == "unseen::allocate")
    return Callee{.role = Role::allocate, .size_argument = 1, .zeroes = zeroes, .is_of_arena = true};
  if (name == "support::allocate_tangents") return Callee{.role = Role::allocate, .zeroes = true};
  if (name == "support::free_tangents") return Callee{.role = Role::deallocate};
  if (name == "unseen::slot") return Callee{.role = Role::table, .is_of_arena = true};
  if (name.starts_with("unseen::") || is_contained(bookkeeping, name))
    return Callee{.is_of_arena = true, .effects = CallEffects::bookkeeping()};
  return std::nullopt;
}

}  // namespace ebb::compiler
