// Alias analysis: what an instruction may write, and whether a write may change what another instruction reads.
//
// The inputs are the objects of the points-to analysis (memory.hpp) and the effects of calls (model/call_effects.hpp).
// The result is a list of spans for each access, and a test on two spans.
//
// An object is *shared* if it can be reached from an argument, from a global or from code outside the analysis. An
// object that the function allocates and never shares is *private*. A write may change a read unless one of these
// holds:
// 1. The objects differ, and one of them is private. A private object is touched only through pointers that the
//    points-to analysis has followed.
// 2. The objects differ, and the function allocates both. Two allocation sites never give the same live bytes.
// 3. The objects are two arrays of a kernel, and its launch has checked that they are apart.
// 4. Both accesses lie in one object that is not external, and their offsets do not overlap. Offsets prove nothing in
//    an external object, because the caller's pointers may overlap in any way.
// 5. Type-based alias metadata separates a load from a store, and one of the objects has a fixed type. Plain storage
//    may hold one type and later another, so types prove nothing there.
// 6. The objects differ, and one of them is a library's global whose address the library never gives out.
// 7. One object is a library's scratch memory, and the other is not memory that an opaque call may have given.
//
// The default is the worst case: any two shared objects may be the same bytes, and an opaque call may write them all.
#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// A library's model sets this attribute on such a global, which must hold no pointer.
inline constexpr llvm::StringLiteral unaliased_attribute = "ebb-unaliased";

/// Some bytes that an instruction may touch.
struct Span {
  enum class Where : std::uint8_t {
    object,         ///< The span lies in `object`, at one of `offsets`.
    shared,         ///< Any shared memory.
    external,       ///< Any memory from outside the call, some of which other processes may write.
    library_state,  ///< Strings, and the integers that a library keeps in globals, such as `errno` and `signgam`.
  };

  const llvm::Instruction* instruction;
  Where where;
  ObjectId object = 0;
  Offsets offsets = Offsets::multiples_of(1);
  std::int64_t size = 1;
};

/// Whether a call runs code that the analysis does not see, and that may write any shared memory.
bool writes_everything(const llvm::CallBase& call, const Flow& flow);

/// Returns the objects that an opaque call may write through one of its arguments.
llvm::SmallSetVector<ObjectId, 8> written_through(const llvm::CallBase& call, const llvm::Use& argument,
                                                  const Flow& flow);

/// Objects of different alias classes never overlap. Each private object has a class of its own. All shared objects
/// have the last class, whose number is `memory.size()`.
inline std::size_t alias_class(ObjectId id, const Memory& memory) {
  return memory[id].is_shared() ? memory.size() : id;
}
inline std::size_t alias_class(const Span& span, const Memory& memory) {
  return span.where == Span::Where::object ? alias_class(span.object, memory) : memory.size();
}

/// Whether two objects may have a byte in common.
bool may_alias(ObjectId a, ObjectId b, const Flow& flow);

class Aliasing {
 public:
  explicit Aliasing(const Flow& flow);

  /// Returns the spans of an access to `address`. A size of zero stands for the whole object.
  [[nodiscard]] llvm::SmallVector<Span, 2> spans(const llvm::Instruction& instruction, const llvm::Value& address,
                                                 std::int64_t size) const;

  /// Returns all that an instruction may write or free, apart from what the body of its callee does.
  [[nodiscard]] llvm::SmallVector<Span, 2> writes(const llvm::Instruction& instruction) const;

  /// Whether a write may change bytes of an object that an instruction reads.
  bool may_change(const Span& write, const Span& read);

 private:
  void add_call(const llvm::CallBase& call, llvm::SmallVectorImpl<Span>& found) const;
  [[nodiscard]] bool is_library_state(const Span& read) const;
  bool differ_in_type(const llvm::Instruction& read, const llvm::Instruction& write);

  const Flow& flow_;
  llvm::TargetLibraryInfoImpl library_table_;
  llvm::TargetLibraryInfo library_;
  llvm::TypeBasedAAResult types_;
  llvm::AAResults by_type_;
};

}  // namespace ebb::compiler
