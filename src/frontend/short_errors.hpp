// Shortens Clang's errors about a wrong use of Ebb's headers. Clang reports a failed static_assert inside the header,
// with a note for each template on the way there, and then reports what follows from the failure. The user gets one
// error at their own line instead.
#pragma once

#include <clang/Sema/Sema.h>

namespace ebb::compiler {

/// Filters all later diagnostics of the compilation. Those that do not concern Ebb's headers pass unchanged.
void shorten_errors(clang::Sema& sema);

}  // namespace ebb::compiler
