// Calls through a pointer to a member function that is expected to be *plain*: it neither adjusts `this` nor is
// virtual.
//
//   %this.adjusted = getelementptr i8, ptr %this, i64 %adjustment
//   %table = load ptr, ptr %this.adjusted                             if the pointer says that it is virtual
//
// That is so if the class has no base and no virtual function, unless the pointer was cast from one to a derived
// class's member. It is also expected in a library's template, if its file makes only plain pointers for that class. So
// the analysis takes the adjustment to be zero and the table to hold nothing, and the derivative checks both.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

/// Marks the adjustment and the load of the table, if the call goes through a pointer to a member.
void mark_plain_member_call(llvm::CallBase& call);

bool is_of_plain_member_call(const llvm::Instruction& instruction);

}  // namespace ebb::compiler
