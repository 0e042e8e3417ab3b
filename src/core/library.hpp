// All that Ebb knows about functions whose bodies it does not differentiate.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "core/program.hpp"

namespace ebb::compiler {

enum class Role : std::uint8_t {
  body,       ///< Differentiated through its definition.
  opaque,     ///< Nothing is known, so nothing active may reach it.
  constant,   ///< Marked EBB_CONSTANT.
  elemental,  ///< Has a row in elementals.hpp.
  allocate,
  deallocate,
  copy,      ///< llvm.memcpy and llvm.memmove.
  fill,      ///< llvm.memset.
  identity,  ///< Returns its first argument.
  inert,     ///< Tells the optimiser something, or asks a question about a value.
  relink,    ///< Follows or sets the links between the nodes of a tree or a list, and nothing else.
  text,      ///< Printing, strings and the like: writes no number, and keeps no pointer to one.
};

struct Callee {
  Role role = Role::opaque;
  const Partials* partials = nullptr;
  unsigned size_argument = 0;
  bool zeroes = false;  ///< calloc, whose size is the product of its arguments.
  Offsets links;        ///< Where a node keeps them.
  bool writes_links = false;
  bool is_sink = false;  ///< What it is given cannot be read back.
  bool parses = false;   ///< It turns text or bytes into numbers.
};

class Library {
 public:
  explicit Library(const Program& program) : program_(program) {}

  [[nodiscard]] Callee describe(const llvm::CallBase& call) const;
  [[nodiscard]] Role role(const llvm::CallBase& call) const { return describe(call).role; }

  /// The rule for a C function's name without its precision suffix, or null.
  [[nodiscard]] const Partials* elemental(llvm::StringRef name) const;

  /// A function of include/ebb/detail/support.hpp.
  [[nodiscard]] llvm::Function* support(llvm::StringRef name) const { return program_.support.lookup(name); }

  [[nodiscard]] bool is_support(const llvm::Function& function) const {
    return llvm::any_of(program_.support, [&](const auto& entry) { return entry.second == &function; });
  }

 private:
  [[nodiscard]] Callee describe(const llvm::Function& function) const;
  [[nodiscard]] Callee describe_intrinsic(const llvm::Function& function) const;

  const Program& program_;
  mutable llvm::StringMap<Callee> known_;
};

}  // namespace ebb::compiler
