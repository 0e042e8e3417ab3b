// What the frontend hands on: the private module, and plain data about it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include <array>
#include <deque>
#include <ebb/detail/exports.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/kind.hpp"
#include "core/offsets.hpp"
#include "core/spelling.hpp"

namespace ebb::compiler {

using detail::ArgumentSet;
using detail::Carried;
using detail::Mode;
using detail::Part;
using detail::Venue;

/// Where a C++ type keeps its numbers and pointers.
struct Layout {
  struct Member {
    Offsets offsets;
    Kind kind;
    const Layout* pointee;
    bool is_read_only = false;  ///< The pointee.
  };

  std::vector<Member> members;
  std::vector<Offsets> tags;  ///< Those of each std::optional and std::variant that may hold numbers.
  std::int64_t size = 0;
  bool is_open = false;  ///< Bytes past `size` may hold anything: void, or a base class.
  bool has_integers = false;
  bool has_union = false;
  bool has_destructor = false;
  bool has_nodes = false;        ///< It holds a container whose copy has another structure in memory.
  bool reaches_numbers = false;  ///< Itself, or through pointers.
  bool is_regular = false;       ///< Neither it nor what it points to is open, or has a union or nodes.
};

struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// The functions through which a rule is called. The first two are by `half_of(mode)`, and so are the next two.
enum RuleAdaptor : std::uint8_t {
  jvp_rule,
  primal_rule,
  nested_jvp_rule,
  nested_primal_rule,
  nested_propagate_rule,
  pattern_rule,
  rule_adaptor_count,
};

/// How a function is called: what is known of it without its body.
struct Interface {
  enum class Writes : std::uint8_t {
    nothing,
    through_pointers,
    anything,
  };

  struct Parameter {
    std::string name;
    const Layout* layout;  ///< Of what a pointer or a reference leads to, and otherwise of the parameter.
    Writes writes = Writes::nothing;
    bool is_array = false;
    /// It travels in the pieces of `image`, or if that is null, as one address.
    llvm::Type* image = nullptr;
    unsigned pieces = 1;
    unsigned first_piece = 0;  ///< Among the IR's arguments.
    std::int64_t image_offset = 0;
    std::int64_t size = 0;
    std::int64_t alignment = 1;
  };

  std::string name;
  std::vector<Parameter> parameters;  ///< The object, the parameters, then the result unless it is void.
  bool has_result = false;
  llvm::FunctionType* type = nullptr;
  std::vector<std::string> families;  ///< An indirect call can reach the functions with which it shares one.
  Place place;
  bool is_destructor = false;
  bool is_constant = false;
  std::optional<std::int64_t> object_offset = 0;  ///< Of `this`, in a function that adjusts it for another.
  /// By `half_of(mode)`.
  std::array<bool, 2> is_marked{};
  bool is_marked_twice = false;
  std::array<llvm::Function*, rule_adaptor_count> rules{};  ///< By RuleAdaptor.

  [[nodiscard]] bool is_result(std::size_t index) const { return has_result && index + 1 == parameters.size(); }
  [[nodiscard]] bool has_rule() const { return rules[0] || rules[1]; }
};

/// Gradient and split mode use the same half of an interface.
inline std::size_t half_of(Mode mode) { return mode == Mode::forward ? 0 : 1; }

inline RuleAdaptor rule_for(Mode export_mode) {
  if (export_mode == detail::pattern_export) return pattern_rule;
  return export_mode == Mode::split ? primal_rule : jvp_rule;
}

class Remarks;

struct Request {
  struct Argument {
    std::string name;
    const Layout* layout;
    std::int64_t offset = 0;
    bool is_pointer = false;
  };

  llvm::Function* thunk = nullptr;
  Mode mode = Mode::gradient;
  ArgumentSet named = 0;
  std::string function_name;
  Place place;
  const Layout* callable = nullptr;
  std::vector<Argument> arguments;     ///< The thunk's parameters after the callable, the result's room included.
  llvm::Function* exported = nullptr;  ///< The function, if the derivative is for callers that are not known.
  bool is_required = true;             ///< Otherwise a refusal waits until the function is called.
  Venue venue = Venue::host;
  Carried carried = Carried::number;
  unsigned lanes = 1;
  bool is_nested = false;  ///< The derivative is to be differentiated again, so it must be ordinary code.
  bool is_text = false;    ///< It is to be written as C++, and not compiled.
  bool traps_nan = false;
  Remarks* remarks = nullptr;  ///< Null unless the request is being explained.

  /// "the gradient of 'drag'"
  [[nodiscard]] std::string title() const {
    constexpr const char* kinds[] = {"the forward derivative", "the gradient", "the split gradient"};
    const std::string kind = carried == Carried::pattern ? "the sparsity pattern" : kinds[static_cast<int>(mode)];
    return kind + " of '" + function_name + "'";
  }

  /// The type of a tangent, or of a shadow pointer.
  [[nodiscard]] llvm::Type* shadow_type(Kind kind) const {
    llvm::Type* type = type_of(kind, thunk->getContext());
    return is_number(kind) && lanes > 1 ? llvm::FixedVectorType::get(type, lanes) : type;
  }

  /// That of the export which it makes, or which its foreign calls need.
  [[nodiscard]] Mode export_mode() const {
    if (carried == Carried::pattern) return detail::pattern_export;
    return mode == Mode::forward ? Mode::forward : Mode::split;
  }

  [[nodiscard]] bool is_on_device() const { return venue != Venue::host; }
  [[nodiscard]] bool is_kernel() const { return venue == Venue::kernel || venue == Venue::kernel_apart; }
};

/// The partial derivatives of one <cmath> function, by precision and then by argument.
using Partials = std::array<std::vector<llvm::Function*>, 3>;

/// Function attributes through which the frontend describes declarations.
inline constexpr llvm::StringLiteral constant_attribute = "ebb-constant";  // marked EBB_CONSTANT
inline constexpr llvm::StringLiteral system_attribute = "ebb-system";      // declared in a system header

/// On a function or an indirect call, and on an adaptor that stands for either: an index into `interfaces`.
inline constexpr llvm::StringLiteral interface_attribute = "ebb-interface";
inline constexpr llvm::StringLiteral adaptor_attribute = "ebb-adaptor";

/// On a function that prepare made: its row in elementals.hpp.
inline constexpr llvm::StringLiteral elemental_attribute = "ebb-elemental";

/// On a call that goes to the function's body although it has a rule.
inline constexpr llvm::StringLiteral unruled_attribute = "ebb-unruled";

/// On an indirect call: the targets that are called directly before it, each followed by a space.
inline constexpr llvm::StringLiteral tried_attribute = "ebb-tried";

/// On a function that a team of threads runs, and on its derivatives: the position of their arena.
inline constexpr llvm::StringLiteral region_attribute = "ebb-region";

/// Beside it on a reversed one: "primal", "propagate", or "joint" for both at once.
inline constexpr llvm::StringLiteral half_attribute = "ebb-half";

/// Beside them, if the threads must take turns in the reverse sweep.
inline constexpr llvm::StringLiteral turns_attribute = "ebb-turns";

/// On a generated function whose tangents are vectors: their length.
inline constexpr llvm::StringLiteral lanes_attribute = "ebb-lanes";

/// On the thunk of a kernel: the kernel's launch bounds, if any.
inline constexpr llvm::StringLiteral kernel_attribute = "ebb-kernel";

/// Beside it, if some threads may have returned when the others meet.
inline constexpr llvm::StringLiteral stragglers_attribute = "ebb-stragglers";

/// On the allocation of a Kokkos::View whose entries have a constructor that Ebb would have to see.
inline constexpr llvm::StringLiteral hides_attribute = "ebb-hides";

/// On a buffer in a call of MPI: an index into `buffer_layouts`.
inline constexpr llvm::StringLiteral buffer_attribute = "ebb-buffer";

/// On a load or arithmetic that takes the integers of a tagged union.
inline constexpr llvm::StringLiteral integer_metadata = "ebb.integer";

inline llvm::Function* called_region(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && callee->hasFnAttribute(region_attribute) ? callee : nullptr;
}

struct Program {
  std::unique_ptr<llvm::Module> module;
  std::deque<Request> requests;
  std::deque<Interface> interfaces;
  std::vector<llvm::Function*> targets;  ///< Those that are marked, or that an indirect call may reach.
  std::deque<Layout> layouts;
  const Layout* unknown_layout = nullptr;
  llvm::DenseMap<const llvm::GlobalVariable*, const Layout*> global_layouts;
  std::vector<const Layout*> buffer_layouts;
  llvm::StringSet<> users_files;         ///< The absolute paths of those that are neither system headers nor Ebb's.
  bool uses_mpi = false;                 ///< The file includes <mpi.h>.
  bool is_relocatable = false;           ///< Its device code may be called from other files.
  std::unique_ptr<Spellings> spellings;  ///< Null unless the derivatives are to be written as C++.
  llvm::StringMap<Partials> elementals;
  llvm::StringMap<llvm::Function*> support;
};

}  // namespace ebb::compiler
