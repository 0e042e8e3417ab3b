// Some rules read their array arguments in the reverse sweep, and cannot copy them because their lengths are not known.
// Such a *late read* needs the memory to stay as it was at the call.
#pragma once

#include "analysis/flow.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Refuses each late read whose memory may change or be freed before the reverse sweep.
void check_late_reads(const Flow& flow, std::vector<Refusal>& refusals);

/// Returns the objects that rules read late. They must live until the reverse sweep has ended.
llvm::SmallVector<ObjectId> objects_read_late(const Flow& flow);

}  // namespace ebb::compiler
