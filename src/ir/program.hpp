// What the frontend hands to the later stages: Ebb's private LLVM module, and plain data about the C++ behind it.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include <array>
#include <deque>
#include <ebb/abi/exports.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/kind.hpp"
#include "ir/offsets.hpp"
#include "ir/regions.hpp"
#include "ir/spelling.hpp"

namespace ebb::compiler {

using detail::ArgumentSet;
using detail::Carried;
using detail::Mode;
using detail::Part;
using detail::RunsOn;

/// Where a C++ type keeps its numbers and pointers.
struct Layout {
  struct Member {
    Offsets offsets;
    Kind kind;
    const Layout* pointee;
    bool is_read_only = false;  ///< The pointee is const.
  };

  std::string name;  ///< A class's unqualified name, by which the link step finds the class in other files.
  std::vector<Member> members;
  std::vector<Offsets> tags;   ///< The tag of each std::optional and std::variant that may hold numbers.
  std::vector<Offsets> bytes;  ///< Each is an array of characters, into which numbers may be copied.
  std::int64_t size = 0;
  bool is_record = false;
  bool is_open = false;  ///< Bytes past `size` may hold anything, as for `void` or a base class.
  bool is_head = false;  ///< It is open because a cast shows it to be the start of a larger object.
  bool has_integers = false;
  bool has_union = false;
  bool has_destructor = false;
  bool has_nodes = false;        ///< The type holds a container whose copy has another structure in memory.
  bool reaches_numbers = false;  ///< The type holds numbers, itself or through pointers.
  bool reaches_bytes = false;    ///< The type holds characters, itself or through pointers to non-const ones.
  bool is_regular = false;       ///< Neither the type nor what it points to is open, or has a union or nodes.
};

struct Place {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// The functions through which a rule is called. `half_of(mode)` indexes the first pair, and also the second pair.
enum RuleAdaptor : std::uint8_t {
  jvp_rule,
  primal_rule,
  nested_jvp_rule,
  nested_primal_rule,
  nested_propagate_rule,
  pattern_rule,
  rule_adaptor_count,
};

/// What is known of a function without its body: its C++ parameters, how they are passed, and its marks and rules.
struct Interface {
  enum class Writes : std::uint8_t {
    nothing,
    through_pointers,
    anything,
  };

  struct Parameter {
    std::string name;
    const Layout* layout;  ///< The layout of what a pointer or a reference leads to, or else of the parameter.
    Writes writes = Writes::nothing;
    bool is_array = false;
    /// The calling convention passes the parameter as the *pieces* of this type. If it is null, it passes one address.
    llvm::Type* image = nullptr;
    unsigned pieces = 1;
    unsigned first_piece = 0;  ///< The position of the first piece among the IR's arguments.
    std::int64_t image_offset = 0;
    std::int64_t size = 0;
    std::int64_t alignment = 1;
  };

  std::string name;
  std::vector<Parameter> parameters;  ///< The object, the parameters, then the result unless it is void.
  bool has_result = false;
  llvm::FunctionType* type = nullptr;
  std::vector<std::string> families;  ///< An indirect call can reach the functions with which it shares a family.
  Place place;
  bool is_destructor = false;
  bool is_constant = false;
  std::optional<std::int64_t> object_offset = 0;  ///< The offset of `this`, in a function that adjusts it for another.
  /// Whether the user has marked the function as differentiable. The index is `half_of(mode)`.
  std::array<bool, 2> is_marked{};
  bool is_marked_twice = false;
  std::array<llvm::Function*, rule_adaptor_count> rules{};  ///< The index is a RuleAdaptor.

  [[nodiscard]] bool is_result(std::size_t index) const { return has_result && index + 1 == parameters.size(); }
  [[nodiscard]] bool has_rule() const { return rules[0] || rules[1]; }
};

/// Returns 0 for forward mode and 1 for reverse mode. Gradient and split mode use the same half of an interface.
inline std::size_t half_of(Mode mode) { return mode == Mode::forward ? 0 : 1; }

inline RuleAdaptor rule_for(Mode export_mode) {
  if (export_mode == detail::pattern_export) return pattern_rule;
  return export_mode == Mode::split ? primal_rule : jvp_rule;
}

class Remarks;

/// One derivative that the user asked for. Its *thunk* is a function that takes the callable and every argument by
/// address, and makes the call.
struct Request {
  struct Argument {
    std::string name;
    const Layout* layout;
    std::int64_t offset = 0;
    bool is_pointer = false;
    bool is_read_only = false;  ///< The type lets the function write nothing through this argument.
    bool is_result = false;     ///< The argument is the memory for the result, which no other code can reach.
  };

  llvm::Function* thunk = nullptr;
  Mode mode = Mode::gradient;
  ArgumentSet named = 0;  ///< The arguments with respect to which the derivative is taken.
  std::string function_name;
  Place place;
  const Layout* callable = nullptr;
  std::vector<Argument> arguments;     ///< The thunk's parameters after the callable, including the result's memory.
  llvm::Function* exported = nullptr;  ///< The function, if the derivative is for callers that are not known.
  bool is_required = true;             ///< If false, a refusal waits until the function is called.
  RunsOn runs_on = RunsOn::host;
  Carried carried = Carried::number;
  unsigned width = 1;      ///< The number of directions that each tangent carries.
  bool is_nested = false;  ///< The derivative is to be differentiated again, so it must be ordinary code.
  bool is_text = false;    ///< The derivative is to be written as C++, and not compiled.
  bool traps_nan = false;
  std::shared_ptr<Remarks> remarks;  ///< The stages add their reasons here. It is null unless they are wanted.

  /// Returns a title for messages, such as "the gradient of 'drag'".
  [[nodiscard]] std::string title() const {
    constexpr const char* kinds[] = {"the forward derivative", "the gradient", "the split gradient"};
    const std::string kind = carried == Carried::pattern ? "the sparsity pattern" : kinds[static_cast<int>(mode)];
    return kind + " of '" + function_name + "'";
  }

  /// Returns the type of a tangent, or of a shadow pointer.
  [[nodiscard]] llvm::Type* shadow_type(Kind kind) const {
    llvm::Type* type = type_of(kind, thunk->getContext());
    return is_number(kind) && width > 1 ? llvm::FixedVectorType::get(type, width) : type;
  }

  /// Returns the mode of the export that this request makes, or that its separately differentiated calls need.
  [[nodiscard]] Mode export_mode() const {
    if (carried == Carried::pattern) return detail::pattern_export;
    return mode == Mode::forward ? Mode::forward : Mode::split;
  }

  /// Whether the derivative is compiled for the host as it is generated. A device and a derivative's text have tapes of
  /// their own, and an inner derivative's tape is ordinary memory.
  [[nodiscard]] bool is_final_on_host() const { return !is_on_device() && !is_text && !is_nested; }

  /// Whether the arena is also of this release. An export uses its caller's.
  [[nodiscard]] bool has_own_arena() const { return is_final_on_host() && !exported; }

  [[nodiscard]] bool is_on_device() const { return runs_on != RunsOn::host; }
  [[nodiscard]] bool is_kernel() const { return runs_on == RunsOn::kernel || runs_on == RunsOn::kernel_apart; }
};

/// The partial derivatives of one <cmath> function, by precision and then by argument.
using Partials = std::array<std::vector<llvm::Function*>, 3>;

/// Function attributes through which the frontend describes declarations.
inline constexpr llvm::StringLiteral constant_attribute = "ebb-constant";  // marked EBB_CONSTANT
inline constexpr llvm::StringLiteral system_attribute = "ebb-system";      // declared in a system header

/// Set on a function or an indirect call, and on an adaptor that stands for either. The value indexes `interfaces`.
inline constexpr llvm::StringLiteral interface_attribute = "ebb-interface";
inline constexpr llvm::StringLiteral adaptor_attribute = "ebb-adaptor";

/// Set on a function that prepare made. The value names its row in elementals.hpp, the table of partial derivatives.
inline constexpr llvm::StringLiteral elemental_attribute = "ebb-elemental";

/// Set on a function that prepare made for `checked` of detail/maths/formulas.hpp.
inline constexpr llvm::StringLiteral checked_attribute = "ebb-checked";

/// Set on a library's function. The value is the symbol of its *stand-in*, which is differentiated in its place.
inline constexpr llvm::StringLiteral stand_in_attribute = "ebb-stand-in";

/// Set on a function whose stand-in serves only some callers. The value is "users" or "library".
inline constexpr llvm::StringLiteral callers_attribute = "ebb-callers";

/// Set on a function whose body must not be differentiated. The value is the reason, a line break, and the remedy.
inline constexpr llvm::StringLiteral withheld_attribute = "ebb-withheld";

/// Set on a call that goes to the function's body, although the function has a rule or a stand-in.
inline constexpr llvm::StringLiteral unruled_attribute = "ebb-unruled";

/// Set on an indirect call. The value lists the targets that already have a direct call, each followed by a space.
inline constexpr llvm::StringLiteral tried_attribute = "ebb-tried";

/// Set on a generated function whose tangents are vectors. The value is their width.
inline constexpr llvm::StringLiteral width_attribute = "ebb-width";

/// Set on the thunk of a kernel. The value is the kernel's launch bounds, if it has any.
inline constexpr llvm::StringLiteral kernel_attribute = "ebb-kernel";

/// Set on the buffer argument of a message. The value indexes `buffer_layouts`.
inline constexpr llvm::StringLiteral buffer_attribute = "ebb-buffer";

/// Set on a load or on arithmetic that takes the integers of a tagged union.
inline constexpr llvm::StringLiteral integer_metadata = "ebb.integer";

/// Set on a global such as `std::cout`, whose memory holds only text.
inline constexpr llvm::StringLiteral stream_attribute = "ebb-stream";

/// Set on the member of a library's wrapper that calls the wrapped function, which may be any code.
inline constexpr llvm::StringLiteral invoker_attribute = "ebb-invoker";

/// Set on a function with a rule. The value is the ArgumentSet that the rule reads in the reverse sweep, in decimal.
inline constexpr llvm::StringLiteral late_reads_attribute = "ebb-late-reads";

/// A callable in Ebb's headers may declare a member with one of these names. Its thunk then has that attribute.
inline constexpr llvm::StringLiteral masks_traps_tag = "CallerMasksTraps";
inline constexpr llvm::StringLiteral ignores_value_tag = "CallerIgnoresValue";

struct Program {
  std::unique_ptr<llvm::Module> module;
  std::deque<Request> requests;
  std::deque<Interface> interfaces;
  std::vector<llvm::Function*> targets;  ///< The functions that are marked, or that an indirect call may reach.
  std::deque<Layout> layouts;
  const Layout* unknown_layout = nullptr;
  llvm::DenseMap<const llvm::GlobalVariable*, const Layout*> global_layouts;
  std::vector<const Layout*> buffer_layouts;
  llvm::StringSet<> users_files;         ///< The absolute paths of the files that are neither system headers nor Ebb's.
  bool passes_messages = false;          ///< The file includes the header of a library that sends messages.
  bool is_relocatable = false;           ///< The file's device code may be called from other files.
  bool is_whole = false;                 ///< The link step has merged it from all the files that Ebb compiled.
  std::unique_ptr<Spellings> spellings;  ///< Null unless the derivatives are to be written as C++.
  llvm::StringMap<Partials> elementals;
  llvm::StringMap<llvm::Function*> support;

  /// Returns the interface that an attribute names, or null if the attribute is absent.
  [[nodiscard]] const Interface* interface_at(llvm::Attribute index) const {
    std::size_t number = 0;
    return index.getValueAsString().getAsInteger(10, number) ? nullptr : &interfaces.at(number);
  }

  [[nodiscard]] const Interface* interface_of(const llvm::Function& function) const {
    return interface_at(function.getFnAttribute(interface_attribute));
  }

  [[nodiscard]] bool is_users_file(llvm::StringRef path) const { return users_files.contains(path); }
};

}  // namespace ebb::compiler
