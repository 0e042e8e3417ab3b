// The abstract memory of the points-to analysis (flow.hpp).
//
// An *object* stands for all the memory that comes from one source. An *internal* object stands for all that one
// allocation site gives. An *external* object exists before the call, and stands for all the memory of one C++ type
// that one argument or global leads to. So a linked list of any length is one object. An object's *cells* say which
// active numbers and pointers it may hold, and at which offsets.
//
// The inputs are the layouts of C++ types that the frontend made, and the loads, stores and copies that Flow reports.
// The result is the cells of each object, and the Effects of the whole function. The rules:
// 1. An external object starts with *declared* cells from its layout. Where the layout is open, as behind a `void*`, it
//    gets a *guessed* cell of each kind.
// 2. A store or a copy adds cells to every object that its address may lead to. A number that is stored in an external
//    object with declared numbers needs no new cell, and marks the origin of that object as *dirty* instead.
// 3. A load gives the live cells that it may overlap. A declared number is *live* only while the object is open to
//    derivatives: the request names its argument, the function writes that argument, or an active number may have been
//    stored there.
// 4. An internal object becomes *shared* when a pointer to it is stored in a shared object, or is kept by code outside
//    the analysis. All that the object points to becomes shared too. External objects are always shared.
//
// No operation removes a fact, so a load sees every store that could reach it, in any order. Cells that are merged keep
// all their offsets. Two external objects may be the same memory at run time. Their cells are still kept apart, and the
// derivative checks for such an overlap (outside_accesses.hpp).
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Operator.h>

#include <cassert>
#include <deque>
#include <functional>
#include <map>

#include "analysis/access.hpp"
#include "analysis/contents.hpp"
#include "ir/program.hpp"

namespace ebb::compiler {

/// Where an object lives.
enum class Home : std::uint8_t {
  stack,
  heap,
  external,  ///< The object exists before the call. Any two external objects may be the same memory.
  constant,
  code,
  library_owned,  ///< The object belongs to a string or a stream.
  exception,
  table,  ///< The object stands for the entries of one kind in the shadow tables of inner derivatives.
};

struct Object {
  Home home;
  const llvm::Value* site = nullptr;  ///< The allocation, or the global through which the object is reached.
  const Layout* layout = nullptr;     ///< The layout of an external object, or of one whose type was forgotten.
  llvm::StructType* type = nullptr;   ///< The type of an internal object, or of its elements, if that is known.
  Origins reached_from = 0;           ///< The origins through which outside code can reach the object.
  llvm::SmallVector<Cell, 1> cells;
  bool is_array = false;     ///< The object may hold more than one of `type`.
  bool is_borrowed = false;  ///< A plain pointer leads to the object, and not only the container that owns it.
  bool holds_integers = false;
  bool received_number = false;  ///< An active number was stored in the object.
  bool received_pointer = false;
  bool is_volatile = false;  ///< A function that is not analysed may write the object.
  bool is_exposed = false;   ///< The derivative of a separately differentiated call is given the object's shadow.
  bool is_relinked = false;  ///< Library code follows or sets pointers to the object, and keeps no shadows of them.
  bool is_scratch = false;   ///< The object is a library's scratch memory; see CallEffects::Gives.
  /// These instructions are revisited when the object gains a fact.
  llvm::SmallSetVector<const llvm::Instruction*, 4> readers;

  [[nodiscard]] bool is_internal() const { return home == Home::stack || home == Home::heap; }
  [[nodiscard]] bool is_shared() const { return reached_from != 0; }
};

/// What the whole function does to its arguments and its environment. Each member is a set of origins.
struct Effects {
  Origins named = 0;     ///< The request names the argument, or the function writes it.
  Origins written = 0;   ///< The function writes there.
  Origins dirty = 0;     ///< An active number is stored there.
  Origins reshaped = 0;  ///< A pointer to numbers is replaced there, or a tag that says which there are.
  Origins packed = 0;    ///< An active number is stored there in a member that is an array of characters.
  bool is_open = false;  ///< Separately differentiated code may keep numbers and shadows in any shared object.
};

/// All operations only add facts. When an object gains one, `revisit` is called for each instruction that read it.
class Memory {
 public:
  using Revisit = std::function<void(const llvm::Instruction&)>;

  Memory(const Program& program, const Request& request, bool is_coarse, Revisit revisit);

  /// Whether the analysis must start again in its coarse form; see pools.cpp.
  [[nodiscard]] bool has_pool() const { return has_pool_; }
  [[nodiscard]] bool is_coarse() const { return is_coarse_; }

  /// Memory of unknown type is taken to hold only these kinds of number, one bit for each.
  void limit_guesses(unsigned kinds) { guessed_kinds_ = kinds; }

  /// These functions return the address of an object, which they create when it is first asked for.
  Targets allocation(const llvm::Instruction& site);
  Targets external(Origins origin, const Layout& layout, const llvm::Value* global = nullptr);
  Targets unknown() { return external(environment, *program_.unknown_layout); }
  /// Returns the one object that stands for all scratch memory.
  Targets scratch();
  /// Returns any address in the one object that stands for all library-owned memory.
  Targets text() { return Targets(text_, Offsets::multiples_of(1)); }
  Targets address_of(const llvm::Constant& constant);

  /// Returns the object for all the table entries that one function of the runtime gives, or for all the messages of
  /// one datatype.
  Targets table(const llvm::Value& giver);

  /// One object stands for all exceptions. An exception that is caught may have been made elsewhere, and may be seen
  /// through a base class.
  Targets exception(bool is_new) {
    return Targets(exception_, is_new ? Offsets() : Offsets::multiples_of(alignof(void*)));
  }

  Contents load(const Targets& address, const Access& access);
  void store(const Targets& address, const Access& access, const Contents& value);
  void copy(const Targets& to, const Targets& from, std::int64_t size, const llvm::Instruction& instruction);
  /// Records in the Effects that these bytes are written, whatever the value is.
  void overwrite(const Targets& address, std::int64_t size, bool may_be_pointer = true);

  /// Returns where a getelementptr leads. If it names a larger struct than an external object's type, the object gains
  /// that struct's cells.
  Targets index(const Targets& base, const llvm::GEPOperator& address);

  /// Returns the live cells of an object, with offsets relative to a place in it.
  [[nodiscard]] llvm::SmallVector<Cell, 4> cells_from(const Target& place) const;

  void add(const Targets& address, const Offsets& offsets, const Payload& payload);

  /// Returns all the nodes that `links` connect with these. If the instruction writes, any node may be linked to any.
  Targets relink(Targets nodes, const Offsets& links, bool writes, const llvm::Instruction& instruction);

  /// Records that code outside the analysis writes here. Unless `origins` is empty, that code also keeps the pointer.
  void hand_over(const Targets& address, Origins origins);

  /// Records that a separately differentiated call is given an object. `is_active` says that the call passes on
  /// derivatives. Unless `keeps_shadow` is set, the object becomes shared.
  void expose(ObjectId id, bool is_active, bool keeps_shadow);

  /// Records that a separately differentiated call may write anything anywhere in an internal object.
  void forget_type(ObjectId id);

  void note_integers(ObjectId id) { objects_[id].holds_integers = true; }

  /// Returns the origins of a number that arrives from another rank.
  [[nodiscard]] Origins from_other_ranks() const { return (effects_.named & argument_origins) | foreign_memory; }

  /// Sets Effects::is_open.
  void open();

  /// Returns the objects that these pointers lead to, through any number of other pointers.
  [[nodiscard]] llvm::SmallSetVector<ObjectId, 8> reachable(const Targets& start) const;

  /// Has `reader` revisited when the object gains a fact.
  void watch(ObjectId id, const llvm::Instruction& reader) { objects_[id].readers.insert(&reader); }

  /// Whether an active number, or with `or_pointer` a pointer, is stored in or through a global that other code can
  /// name.
  [[nodiscard]] bool wrote_global(bool or_pointer = false) const;

  /// Whether the object's declared numbers, and any that are loaded from it, have derivatives.
  [[nodiscard]] bool is_open_to_derivatives(const Object& object) const;
  /// Whether the cell counts. A declared number counts only if the object is open to derivatives.
  [[nodiscard]] bool is_live(const Object& object, const Cell& cell) const;

  /// Returns the origins of the active numbers that the object holds at any time.
  [[nodiscard]] Origins origins(ObjectId id) const;

  /// Whether opaque code could have been given the object. The memory of the result and of the callable is Ebb's own.
  [[nodiscard]] bool is_within_reach(const Object& object) const;

  /// Returns the origins within the reach of opaque code in which an active number is stored.
  [[nodiscard]] Origins dirty_within_reach() const { return effects_.dirty & ~(result_ | foreign_memory); }

  /// Returns the access as it acts on this object. The function may have copied numbers into its own array of integers,
  /// so an integer access to such an array is raw.
  [[nodiscard]] static Access seen_in(const Object& object, Access access) {
    access.is_integer &= access.is_member || !object.is_internal();
    return access;
  }

  /// Whether the IR type of an access overrides the object's declared cells, as it does after a downcast.
  [[nodiscard]] static bool trusts(const Object& object, const Access& access) {
    return object.home == Home::external && access.element && !(access.is_raw() && object.layout->has_union);
  }

  /// The reference stays valid when more objects are created.
  const Object& operator[](ObjectId id) const {
    assert(id < objects_.size() && "the last alias class is not an object");
    return objects_[id];
  }
  [[nodiscard]] std::size_t size() const { return objects_.size(); }
  [[nodiscard]] const Effects& effects() const { return effects_; }

 private:
  ObjectId create(Home home, const llvm::Value* site = nullptr);
  void declare_cells(ObjectId id);
  void declare_initialiser(ObjectId id, const llvm::Constant& value, std::int64_t offset);
  void load_from(const Target& target, const Access& access, Contents& loaded);
  void learn_type(const Target& target, llvm::StructType& type);
  void pack(const Target& target, const Offsets& offsets, const Payload& payload);
  [[nodiscard]] bool may_hold_packed_numbers(const Target& place) const;
  void add_cell(ObjectId id, const Offsets& offsets, const Payload& payload);
  void share(const Targets& targets, Origins origins);
  void extend(Origins& set, Origins origins);
  void notify(const Object& object) const;

  void note_if_pool(const Object& object, const Cell& cell);

  /// Whether the object keeps no cells for the numbers and pointers that are stored in it; see pools.cpp.
  [[nodiscard]] bool is_dissolved(const Object& object) const { return is_coarse_ && object.is_shared(); }
  void dissolve(ObjectId id);

  /// Records that pointers to these targets were stored in a dissolved object.
  void let_loose(const Targets& targets);

  /// Returns where a pointer may lead that is loaded from a dissolved object.
  Targets loose_targets();

  const Program& program_;
  const Layout* callable_;
  bool is_coarse_;
  bool has_pool_ = false;
  Origins loose_ = 0;
  Origins result_ = 0;
  unsigned guessed_kinds_ = ~0U;
  Revisit revisit_;
  Effects effects_;
  std::deque<Object> objects_;
  llvm::DenseMap<const llvm::Value*, ObjectId> by_site_;
  std::map<std::tuple<Origins, const Layout*, const llvm::Value*>, ObjectId> externals_;

  llvm::DenseMap<const llvm::Value*, ObjectId> tables_;
  std::optional<ObjectId> scratch_;
  ObjectId text_;
  ObjectId exception_;
};

}  // namespace ebb::compiler
