// Reads from a destructor's body which members it frees, so that ebb::zeros_like can give a copy buffers of its own.
//
//   ~Mesh() { for (int i = 0; i < n; ++i) delete[] rows[i]; delete[] rows; }   =>   rows: array of `n` arrays
#pragma once

#include <llvm/ADT/StringMap.h>

#include <clang/AST/DeclCXX.h>
#include <ebb/abi/releases.hpp>

namespace ebb::compiler {

/// Says how a destructor frees one member: `own` is for the pointer itself, and `inner` for the rows that it points to.
struct Release {
  detail::Disposal own = detail::Disposal::none;
  detail::Disposal inner = detail::Disposal::none;
  const clang::FieldDecl* rows = nullptr;  ///< The member that counts the rows, if `inner` is set.
};

class Releases {
 public:
  explicit Releases(const clang::CXXRecordDecl& record);

  [[nodiscard]] Release of(const clang::FieldDecl& field) const;

  /// Returns what the destructor does with the pointers that the class inherits.
  [[nodiscard]] Release of_bases() const;

  /// Returns whether the destructor only frees members, and the class has no user-provided copy constructor.
  [[nodiscard]] bool is_sole_owner() const;

 private:
  friend class DestructorReader;

  /// Holds what the destructor does with one member. A template's destructor is read uninstantiated, so members are
  /// identified by name.
  struct Found {
    detail::Disposal own = detail::Disposal::none;
    detail::Disposal elements = detail::Disposal::none;
    llvm::StringRef bound;  ///< The member that counts the elements which are freed.
    bool frees_all = false;
    bool is_unclear = false;
    bool is_followed = false;
    bool is_in_release = false;  ///< Set when the member is part of an expression that is freed.
  };

  [[nodiscard]] Release interpret(const clang::FieldDecl& field, const Found& found) const;
  [[nodiscard]] const clang::FieldDecl* field_named(llvm::StringRef name) const;

  const clang::CXXRecordDecl& record_;
  llvm::StringMap<Found> found_;
  bool is_opaque_ = false;
  bool does_more_ = false;
};

}  // namespace ebb::compiler
