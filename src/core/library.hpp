// What the stages know about functions whose bodies Ebb does not differentiate. A pass that rewrites or prints a call
// names that function itself.
#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/TargetParser/Triple.h>

#include "core/messages.hpp"
#include "core/program.hpp"

namespace ebb::compiler {

enum class Role : std::uint8_t {
  body,       ///< Differentiated through its definition.
  opaque,     ///< Nothing is known, so nothing active may reach it.
  constant,   ///< Marked EBB_CONSTANT.
  foreign,    ///< An adaptor: its derivative is exported, or given by a rule.
  elemental,  ///< Has a row in elementals.hpp.
  allocate,
  deallocate,
  copy,       ///< (target, source, bytes), like llvm.memmove.
  fill,       ///< (target, byte, bytes), like llvm.memset.
  shuffle,    ///< (number, source, mask): gives that of another lane of the warp.
  identity,   ///< Returns its first argument.
  exception,  ///< Makes, throws or catches an exception object, and may return its address.
  inert,      ///< Tells the optimiser something, or asks a question about a value.
  relink,     ///< Follows or sets the links between the nodes of a tree or a list, and nothing else.
  table,      ///< Gives a place in the table of an inner derivative's arena.
  message,    ///< Has a row in the table of MPI calls.
  text,       ///< Printing, strings and the like: writes no number, and keeps no pointer to one.
};

/// What a call does to a team of threads.
enum class Sync : std::uint8_t {
  none,
  barrier,
  warp,  ///< It waits for the lanes in a mask.
  acquires,
  releases,
  hidden,       ///< It may wait for other threads, or let them go on.
  unsupported,  ///< Tasks, offload and the like.
};

struct Callee {
  Role role = Role::opaque;
  const Partials* partials = nullptr;
  unsigned size_argument = 0;
  bool zeroes = false;
  Offsets links;  ///< Where a node keeps them.
  bool writes_links = false;
  bool is_sink = false;           ///< What it is given cannot be read back.
  bool parses = false;            ///< It turns text or bytes into numbers.
  bool is_masked = false;         ///< It gives a bitwise operation its derivative.
  bool is_pure = false;           ///< It is EBB_CONSTANT, and touches no memory but its own variables.
  bool is_freed_unseen = false;   ///< Its allocation belongs to a Kokkos::View.
  bool leads_to_scratch = false;  ///< The pointers that it gives may lead to memory for numbers, and not only to text.
  bool may_free = false;          ///< It lets go of such an allocation.
  bool is_repeatable = false;     ///< OpenMP's bookkeeping that goes the same way each time.
  bool is_for_next_fork = false;  ///< It gives the next parallel region a clause.
  bool is_on_device = false;      ///< The host allocates, frees, copies or fills memory that may be a device's.
  bool is_per_block = false;      ///< Its allocation is a kernel's shared memory.
  bool is_of_arena = false;       ///< It works on an inner derivative's arena, which frees what it gives or is given.
  const Interface* interface = nullptr;
  const MessageCall* message = nullptr;
  Sync sync = Sync::none;

  /// Whether its size is the product of its arguments.
  [[nodiscard]] bool is_calloc() const { return zeroes && !is_of_arena; }
};

struct Demangled {
  std::string name;  ///< Qualified, without the function's own template arguments.
  std::string parameters;
};

Demangled demangled(llvm::StringRef symbol);

bool starts_with_any(llvm::StringRef name, llvm::ArrayRef<llvm::StringLiteral> starts);

/// The library to which a function belongs, going by its symbol.
enum class Family : std::uint8_t { other, ebb, openmp, mpi, cuda, libdevice, threads };
Family family_of(const llvm::Value& callee);

/// Whether it is `std::cout`, `stderr` or the like.
bool is_standard_stream(const llvm::Value& global);

/// Whether it takes one of OpenMP's locks, or changes a setting.
bool sets_openmp(const llvm::CallBase& call);

/// The function that measures the block of an allocation or a release, if `realloc` may be given that block.
llvm::Function* usable_size_of(const llvm::CallBase& call);

/// A call of it stands for a derivative, or for a fact about one, until the link.
inline constexpr llvm::StringLiteral generated_marker = "ebb_generated";

class Library {
 public:
  explicit Library(const Program& program) : program_(program) {}

  [[nodiscard]] Callee describe(const llvm::CallBase& call) const;
  [[nodiscard]] Role role(const llvm::CallBase& call) const { return describe(call).role; }

  /// Whether the function needs neither a body nor an export.
  [[nodiscard]] bool has_derivative(const llvm::Function& function) const {
    return llvm::is_contained({Role::elemental, Role::constant}, describe(function).role);
  }

  /// That of a function or an indirect call, or null if the frontend gave it none.
  [[nodiscard]] const Interface* interface(const llvm::Function& function) const {
    return interface_at(function.getFnAttribute(interface_attribute));
  }
  [[nodiscard]] const Interface* interface(const llvm::CallBase& call) const {
    return call.getCalledFunction() ? interface(*call.getCalledFunction())
                                    : interface_at(call.getFnAttr(interface_attribute));
  }

  /// That of the function or the call for which an adaptor stands.
  [[nodiscard]] const Interface* adapted(const llvm::Function& adaptor) const {
    return interface_at(adaptor.getFnAttribute(adaptor_attribute));
  }

  /// The rule for a C function's name without its precision suffix, or null.
  [[nodiscard]] const Partials* elemental(llvm::StringRef name) const;

  /// A function of include/ebb/detail/support.hpp.
  [[nodiscard]] llvm::Function* support(llvm::StringRef name) const { return program_.support.lookup(name); }

  /// The function of include/ebb/detail/replacements.hpp that stands for the callee, or null.
  [[nodiscard]] llvm::Function* replacement(const llvm::CallBase& call) const;

  /// The type to which an argument of an MPI call pointed before it became a `void*`, or null.
  [[nodiscard]] const Layout* buffer_layout(const llvm::CallBase& call, unsigned index) const;

  [[nodiscard]] bool is_for_device() const { return llvm::Triple(program_.module->getTargetTriple()).isNVPTX(); }
  [[nodiscard]] bool writes_text() const { return program_.spellings != nullptr; }
  [[nodiscard]] bool uses_mpi() const { return program_.uses_mpi; }

  [[nodiscard]] bool is_users_file(llvm::StringRef path) const { return program_.users_files.contains(path); }

  /// Empty for any other function.
  [[nodiscard]] llvm::StringRef support_name(const llvm::Function& function) const {
    const auto found = llvm::find_if(program_.support, [&](const auto& entry) { return entry.second == &function; });
    return found == program_.support.end() ? "" : found->first();
  }
  [[nodiscard]] bool is_support(const llvm::Function& function) const { return !support_name(function).empty(); }

 private:
  [[nodiscard]] Callee describe(const llvm::Function& function) const;
  [[nodiscard]] Callee describe_intrinsic(const llvm::Function& function) const;
  [[nodiscard]] const Interface* interface_at(llvm::Attribute index) const;

  const Program& program_;
  mutable llvm::StringMap<Callee> known_;
};

}  // namespace ebb::compiler
