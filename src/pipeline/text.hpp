// The pipeline under --emit-derivatives, where the emit stage takes the place of lowering.
#pragma once

#include "pipeline/nesting.hpp"

namespace ebb::compiler {

/// Fills in the text or the refusals of the outcome.
void write_text(Compilation& compilation, Nesting& nesting);

}  // namespace ebb::compiler
