// Turns C++ types into layouts.
#pragma once

#include <clang/AST/ASTContext.h>

#include "core/program.hpp"

namespace ebb::compiler {

class Layouts {
 public:
  Layouts(const clang::ASTContext& context, Program& program);

  const Layout* of(clang::QualType type);
  [[nodiscard]] const clang::ASTContext& context() const { return context_; }
  [[nodiscard]] const Layout* passive() const { return passive_; }

  /// Fills in what depends on the whole graph of types.
  void finish();

 private:
  void add(clang::QualType type, const Offsets& at, Layout& layout);
  void add_record(const clang::RecordDecl& record, const Offsets& at, Layout& layout, bool is_whole);
  void add_unknown(std::int64_t bytes, const Offsets& at, Layout& layout);
  bool holds_numbers(const clang::RecordDecl& container);
  [[nodiscard]] bool reaches_numbers(const Layout& layout) const;

  const clang::ASTContext& context_;
  Program& program_;
  const Layout* passive_;
  llvm::DenseMap<const clang::Type*, const Layout*> known_;
  llvm::DenseSet<const Layout*> unfinished_;
};

}  // namespace ebb::compiler
