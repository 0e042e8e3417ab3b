// Links derivatives across the files of relocatable device code. A device has no table of loaded files, so an exported
// derivative is found by its symbol's name.
//
//   call @adaptor(@f, %p, %y)  =>  call @reserve(%thread, 1024)
//                                  %frame = @ebb1_primal_1024_f(null, %p, %y, %thread, null, %p.shadow, %y.shadow)
//                                  pullback(@ebb1_propagate_1024_f, %frame, %thread)
//
// The name has the format's version, and the most that the callee takes from its caller's tape.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// The link removes this prefix from a definition's name, and leaves the symbol visible.
inline constexpr llvm::StringLiteral device_export_prefix = "ebb.export.";

/// Returns the symbol of one part of an exported derivative. `part` is "jvp", "primal" or "propagate".
std::string device_export_name(const llvm::Function& plain, llvm::StringRef part, const Library& library);

/// Returns the value of EBB_DEVICE_CONTEXT_BYTES.
std::uint64_t context_bytes(const Library& library);

/// Replaces `clone`, an adapted call of a marked function, with a call of its exported derivative. `shadows` has an
/// entry for each argument after the target.
void call_device_export(llvm::CallBase& clone, llvm::ArrayRef<llvm::Value*> shadows, llvm::Value& thread,
                        const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
