// Reports an error to a caller that cannot catch an exception.
#pragma once

namespace ebb::detail {

/// Calls the handler of `ebb_on_error`. Without one, it prints the message and aborts.
void report_to_c(const char* message);

}  // namespace ebb::detail
