// Runs the stages on a thread with a large stack, so that they cannot overflow the compiler's. The compiler's own
// thread meanwhile watches the processor time.
#pragma once

#include "pipeline/differentiate.hpp"

namespace ebb::compiler {

/// If one request takes more processor time than the options allow, this reports it and ends the process.
Outcome differentiate_under_watch(Program& program, Options options, llvm::function_ref<void(const Refusal&)> report);

}  // namespace ebb::compiler
