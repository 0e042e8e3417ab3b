// A rule made from one of Clad's pullbacks reads arrays in the reverse sweep, and cannot copy them because
// their lengths are not known. So they must stay as they were at the call.
#pragma once

#include "analysis/flow.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

/// On a function with such a rule: the ArgumentSet that it reads late, in decimal.
inline constexpr llvm::StringLiteral late_reads_attribute = "ebb-late-reads";

void check_late_reads(const Flow& flow, std::vector<Refusal>& refusals);

/// They must live until the reverse sweep has ended.
llvm::SmallVector<ObjectId> objects_read_late(const Flow& flow);

}  // namespace ebb::compiler
