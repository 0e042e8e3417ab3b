// Replaces the calls of ebb_generated, each of which stands for one detail::Part of a derivative.
//
//   call @ebb_generated(@thunk, entry)     =>     @ebb.gradient.f             if the file has made the derivative
//                                          =>     load @table[entry]          if the request waits for the link step
#pragma once

#include "pipeline/differentiate.hpp"

namespace ebb::compiler {

/// `thunk_of` gives the name that a thunk of the private module has in this module.
void resolve_markers(llvm::Module& module, llvm::ArrayRef<Generated> derivatives, llvm::ArrayRef<Waiting> waiting,
                     llvm::function_ref<llvm::StringRef(llvm::StringRef)> thunk_of = std::identity());

/// Returns the table of a waiting request, which is declared if the module lacks it.
llvm::GlobalVariable& table_of(const Waiting& waiting, llvm::Module& module);

/// Returns the contents of that table.
llvm::Constant* parts_of(const Generated& generated, llvm::Module& module);

}  // namespace ebb::compiler
