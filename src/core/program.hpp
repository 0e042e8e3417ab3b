// What the frontend hands on: the private module, and plain data about it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

#include <array>
#include <deque>
#include <ebb/detail/plugin.hpp>
#include <memory>
#include <string>
#include <vector>

#include "core/kind.hpp"
#include "core/offsets.hpp"

namespace ebb::compiler {

using detail::ArgumentSet;
using detail::Mode;
using detail::Part;

/// Where a C++ type keeps its numbers and pointers.
struct Layout {
  struct Member {
    Offsets offsets;
    Kind kind;
    const Layout* pointee;
  };

  std::vector<Member> members;
  std::int64_t size = 0;
  bool is_open = false;  ///< Bytes past `size` may hold anything: void, or a base class.
  bool has_integers = false;
  bool has_union = false;
  bool has_nodes = false;        ///< It holds a container whose copy has another structure in memory.
  bool reaches_numbers = false;  ///< Itself, or through pointers.
};

struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

struct Request {
  struct Argument {
    std::string name;
    const Layout* layout;
  };

  llvm::Function* thunk = nullptr;
  Mode mode = Mode::gradient;
  ArgumentSet named = 0;
  std::string function_name;
  Place place;
  const Layout* callable = nullptr;
  std::vector<Argument> arguments;  ///< The thunk's parameters after the callable, the result's room included.
};

/// The partial derivatives of one <cmath> function, by precision and then by argument.
using Partials = std::array<std::vector<llvm::Function*>, 3>;

/// Function attributes through which the frontend describes declarations.
inline constexpr llvm::StringLiteral constant_attribute = "ebb-constant";  // marked EBB_CONSTANT
inline constexpr llvm::StringLiteral system_attribute = "ebb-system";      // declared in a system header

/// On an indirect call: the targets that are called directly before it, each followed by a space.
inline constexpr llvm::StringLiteral tried_attribute = "ebb-tried";

/// Holds an access's type-based alias tag if the user turned that analysis off. It still says what is moved.
inline constexpr llvm::StringLiteral type_metadata = "ebb.type";

struct Program {
  std::unique_ptr<llvm::Module> module;
  std::vector<Request> requests;
  std::deque<Layout> layouts;
  const Layout* unknown_layout = nullptr;
  llvm::DenseMap<const llvm::GlobalVariable*, const Layout*> global_layouts;
  llvm::StringMap<Partials> elementals;
  llvm::StringMap<llvm::Function*> support;
};

}  // namespace ebb::compiler
