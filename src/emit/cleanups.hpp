// Replaces a function's invokes and landing pads with plain calls and branches, which can be written as C++.
//
// A landing pad that only frees memory after a failed allocation is dropped, because every change to a container has
// one. Any other call is *watched*: it runs in a `try`, and a branch after it leads to the cleanups.
//
//   invoke @f() to %ok unwind %pad     =>     try { f(); } catch (...) { thrown = std::current_exception(); }
//                                             if (thrown) { the destructors; std::rethrow_exception(thrown); }
#pragma once

#include "emit/unit.hpp"

namespace ebb::compiler {

/// This attribute marks a watched call.
inline constexpr llvm::StringLiteral watched_attribute = "ebb-watched";

/// Refuses the request if a handler inspects the exception, throws a new one, or may let the function return.
void lower_cleanups(llvm::Function& function, Unit& unit);

}  // namespace ebb::compiler
