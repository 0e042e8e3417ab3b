// Turns C++ types into *layouts*, which say at which offsets a type holds floating-point numbers and pointers. It walks
// the bases and fields of each type once, and follows pointers to the layouts of their pointees.
#pragma once

#include <clang/AST/ASTContext.h>

#include "ir/program.hpp"

namespace ebb::compiler {

class Layouts {
 public:
  /// A type that is too large has the unknown layout. That is also an error if `reports_errors` is set.
  Layouts(const clang::ASTContext& context, Program& program, bool reports_errors);

  const Layout* of(clang::QualType type);
  [[nodiscard]] const clang::ASTContext& context() const { return context_; }
  [[nodiscard]] const Layout* passive() const { return passive_; }

  /// Marks a class as *open*: the bytes that follow one of its objects may hold anything.
  void open(clang::QualType type);

  /// Computes the properties that depend on every reachable type. Call it after the last layout is made.
  void finish();

 private:
  void add(clang::QualType type, const Offsets& at, Layout& layout);
  void add_record(const clang::RecordDecl& record, const Offsets& at, Layout& layout, bool is_whole);
  void add_unknown(std::int64_t bytes, const Offsets& at, Layout& layout);
  bool holds_numbers(const clang::RecordDecl& container);
  [[nodiscard]] bool reaches_numbers(const Layout& layout) const;

  const clang::ASTContext& context_;
  Program& program_;
  bool reports_errors_;
  const Layout* passive_;
  llvm::DenseMap<const clang::Type*, const Layout*> known_;
  llvm::DenseSet<const Layout*> unfinished_;
};

}  // namespace ebb::compiler
