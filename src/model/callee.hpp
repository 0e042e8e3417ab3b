// The description of a call, which is all that the stages know about a function whose body they do not differentiate.
#pragma once

#include "ir/program.hpp"
#include "model/call_effects.hpp"
#include "model/messages.hpp"

namespace ebb::compiler {

/// What a call does, as far as its derivative is concerned.
enum class Role : std::uint8_t {
  body,       ///< It is differentiated through its definition.
  opaque,     ///< It has no derivative, and does what its CallEffects allow.
  constant,   ///< It is like `opaque`, but the user has marked it EBB_CONSTANT.
  separate,   ///< It is separately differentiated: its derivative is exported, or is given by a rule.
  elemental,  ///< It is a mathematical function with a row of partial derivatives in elementals.hpp.
  allocate,
  deallocate,
  copy,       ///< It takes (target, source, bytes), like llvm.memmove.
  fill,       ///< It takes (target, byte, bytes), like llvm.memset.
  shuffle,    ///< It takes (number, source, mask), and returns the number of another lane of the warp.
  identity,   ///< It returns its first argument.
  exception,  ///< It makes, throws or catches an exception object, and may return its address.
  inert,      ///< It tells the optimiser something, or asks a question about a value.
  relink,     ///< It follows or sets the links between the nodes of a tree or a list, and does nothing else.
  table,      ///< It returns an entry of the shadow table in an inner derivative's arena.
  message,    ///< It sends or receives a message, or completes one; see model/messages.hpp.
  routine,    ///< It works on whole arrays, and has derivatives of its own; see ir/routines.hpp.
};

/// How a call synchronises a team of threads.
enum class Sync : std::uint8_t {
  none,
  barrier,
  warp,  ///< It waits for the lanes in a mask.
  acquires,
  releases,
  hidden,       ///< It may wait for other threads, or let them go on.
  unsupported,  ///< It belongs to a construct that Ebb refuses, such as an offload.
};

/// The symbols of a library that frees its allocations by counting references.
struct ReferenceCounting {
  llvm::StringRef retain;    ///< It takes the third argument of the allocation, and adds a reference.
  llvm::StringRef release;   ///< It takes the same argument, and removes a reference.
  llvm::StringRef finalize;  ///< No allocation may outlive a call of it.
};

struct Callee {
  Role role = Role::opaque;
  const Partials* partials = nullptr;  ///< The derivatives of an elemental.

  // These describe an allocation or a release.
  unsigned size_argument = 0;
  bool zeroes = false;
  bool is_on_device = false;  ///< The host allocates, frees, copies or fills memory that may be a device's.
  bool is_per_block = false;  ///< The allocation is a kernel's shared memory.
  bool is_of_arena = false;   ///< The call works on an inner derivative's arena, which frees what it gives or is given.
  llvm::StringRef measure;    ///< The function that gives a block's usable size, if the block can be resized.
  const ReferenceCounting* counting = nullptr;

  // These describe a call that relinks nodes.
  Offsets links;  ///< The places where a node keeps its links.
  bool writes_links = false;

  // These describe a call's part in a team of threads.
  Sync sync = Sync::none;   ///< A call that may write everything may also synchronise in ways that this does not show.
  bool needs_team = false;  ///< The call belongs to a construct whose threads act together.
  bool is_for_next_fork = false;  ///< The call gives the next parallel region a clause.
  bool awaits_argument = false;   ///< The call waits until another thread signals the object of its first argument.
  bool needs_root = false;        ///< The call concerns a thread that only a root knows; see ir/regions.hpp.
  bool changes_teams = false;     ///< The call takes a lock, or changes how later regions run.

  bool is_masked = false;  ///< The call carries the derivative of a bitwise operation; see prepare/bit_tricks.hpp.
  bool gives_integers =
      false;  ///< The result points to a struct of the library's, which never holds the program's text.
  const Interface* interface = nullptr;
  const MessageCall* message = nullptr;
  const MessagePassing* messenger = nullptr;  ///< The library of that message.
  bool orders_ranks = false;  ///< After the call, other ranks may read what this one has stored in shared memory.
  CallEffects effects;
  llvm::StringRef noun;  ///< An error names the call by these words, as in "a new view".

  /// Whether the allocation's size is the product of the call's arguments.
  [[nodiscard]] bool is_calloc() const { return zeroes && !is_of_arena; }

  /// Whether the call allocates memory that a library frees, in code that Ebb does not see.
  [[nodiscard]] bool is_counted_allocation() const { return role == Role::allocate && counting; }

  /// Whether `effects` is all that is known of the call. Any other role says exactly what the call does.
  [[nodiscard]] bool is_opaque() const { return role == Role::opaque || role == Role::constant; }

  /// Whether the call gives memory that its library may free at any time.
  [[nodiscard]] bool gives_scratch() const {
    return role == Role::opaque && !effects.keeps_pointers && effects.fate == CallEffects::Fate::dropped &&
           effects.gives >= CallEffects::Gives::scratch;
  }

  /// Returns the function that `measure` names, if the module resizes any block.
  [[nodiscard]] llvm::Function* measure_in(const llvm::Module& module) const {
    return measure.empty() ? nullptr : module.getFunction(measure);
  }
};

}  // namespace ebb::compiler
