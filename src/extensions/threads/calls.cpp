#include "extensions/threads/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// clang-format off

/// These wait until another thread signals the object of their first argument.
constexpr StringLiteral waits[] = {
    "pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_barrier_wait", "sem_wait",
    "sem_trywait", "sem_timedwait", "std::condition_variable::wait",
    "std::__atomic_futex_unsigned_base::_M_futex_wait_",
};

/// The headers define these, but they only wait, in a pool that all threads share.
constexpr StringLiteral defined_waits[] = {"std::__atomic_wait_address", "std::__atomic_wait_address_"};

constexpr StringLiteral signals[] = {
    "sem_post", "std::__atomic_futex_unsigned_base::_M_futex_notify_all", "std::__atomic_notify_address",
    "std::__atomic_notify_address_", "ebb::detail::end_once",
};

/// These write only integers, and pointers to what holds no number.
constexpr StringLiteral bookkeeping[] = {
    "pthread_attr_", "pthread_barrier_init", "pthread_barrier_destroy", "pthread_setname_np", "pthread_setaffinity_np",
    "sem_init", "sem_destroy", "std::thread::_State::~_State", "std::__future_base::_Result_base::",
    "std::future_category", "std::__exception_ptr::exception_ptr::", "std::current_exception",
    "ebb::detail::support::leave_result",
};

// clang-format on

constexpr CallEffects without_pointers = CallEffects::bookkeeping(CallEffects::Gives::nothing);

/// The thread that gives the signal may have written anything that it can reach.
Callee describe_wait() {
  Callee callee{.sync = Sync::hidden, .awaits_argument = true, .effects = without_pointers};
  callee.effects.writes = CallEffects::Scope::everything;
  return callee;
}

std::optional<Sync> sync_of_support(StringRef name) {
  if (!name.consume_front("ebb::detail::support::")) return std::nullopt;
  if (name == "before_thread") return Sync::releases;
  if (is_contained({"after_thread", "after_std_thread", "join_thread", "join_std_thread"}, name)) return Sync::acquires;
  return std::nullopt;
}

}  // namespace

std::optional<Callee> describe_threads(const Symbol& symbol) {
  const StringRef name = symbol.name;
  if (is_listed(defined_waits, name) || (is_listed(waits, name) && symbol.function.isDeclaration()))
    return describe_wait();
  if (is_listed(signals, name)) return Callee{.sync = Sync::releases, .effects = without_pointers};
  if (name == "ebb::detail::begin_once") return Callee{.sync = Sync::acquires, .effects = without_pointers};
  if (const auto sync = sync_of_support(name))
    return Callee{.sync = *sync, .needs_root = true, .effects = without_pointers, .noun = "a thread"};
  if (name == "std::rethrow_exception") return Callee{Role::exception};
  // The constructor asks the error's category for a text, by a virtual call into the library.
  if (name.starts_with("std::future_error::")) return Callee{.effects = CallEffects::bookkeeping()};
  if (is_listed(bookkeeping, name) && symbol.function.isDeclaration()) return Callee{.effects = without_pointers};
  return std::nullopt;
}

}  // namespace ebb::compiler
