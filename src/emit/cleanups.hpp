// Takes the landing pads out of a function. One that only frees memory is dropped, since nearly every call has one.
//
//   invoke @f() to %ok unwind %pad     =>     try { f(); } catch (...) { thrown = std::current_exception(); }
//                                             if (thrown) { the destructors; std::rethrow_exception(thrown); }
#pragma once

#include "emit/unit.hpp"

namespace ebb::compiler {

/// On a call that goes into a `try`.
inline constexpr llvm::StringLiteral watched_attribute = "ebb-watched";

/// Refuses a handler that looks at the exception, or after which the function may return.
void lower_cleanups(llvm::Function& function, Unit& unit);

}  // namespace ebb::compiler
