// Finds out which kinds of pointer to a member function a file makes; ir/member_pointers.hpp says why.
#pragma once

#include <clang/AST/ASTContext.h>

namespace ebb::compiler {

class MemberPointers {
 public:
  /// Whether the file makes pointers to member functions of the class, and none is virtual or comes from a cast. The
  /// first call reads the whole file.
  bool are_plain(const clang::CXXRecordDecl& owner);

 private:
  std::optional<llvm::DenseMap<const clang::CXXRecordDecl*, bool>> plain_;
};

}  // namespace ebb::compiler
