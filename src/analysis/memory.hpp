// An abstract memory: one object for each allocation site, global, and type reachable from an argument.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/GlobalVariable.h>

#include <deque>
#include <functional>
#include <map>

#include "analysis/access.hpp"
#include "analysis/contents.hpp"
#include "core/program.hpp"

namespace ebb::compiler {

enum class Home : std::uint8_t {
  stack,
  heap,
  external,  ///< It exists before the call. Any two external objects may be the same memory.
  constant,
  code,
  text,  ///< It belongs to a string or a stream.
  exception,
  table,  ///< The slots of one kind in the tables of inner derivatives.
};

struct Object {
  Home home;
  const llvm::Value* site = nullptr;  ///< Its allocation, or the global through which it is reached.
  const Layout* layout = nullptr;     ///< Of an external object.
  Groups groups = 0;                  ///< Through which it can be reached from outside.
  llvm::SmallVector<Cell, 1> cells;
  bool holds_integers = false;
  bool received_number = false;  ///< An active number was stored in it.
  bool received_pointer = false;
  bool is_volatile = false;  ///< A function that is not analysed may write it.
  bool is_exposed = false;   ///< The derivative of a foreign call is given its shadow.
  bool is_relinked = false;  ///< Library code follows or sets pointers to it, and keeps no shadows of them.
  llvm::SmallSetVector<const llvm::Instruction*, 4> readers;

  [[nodiscard]] bool is_internal() const { return home == Home::stack || home == Home::heap; }
  [[nodiscard]] bool is_shared() const { return groups != 0; }
};

/// What a call does to its arguments and its environment.
struct Effects {
  Groups named = 0;  ///< Named by the request, or written.
  Groups written = 0;
  Groups dirty = 0;      ///< An active number is stored there.
  Groups reshaped = 0;   ///< A pointer to numbers is replaced there, or a tag that says which there are.
  bool is_open = false;  ///< Derivatives that were generated apart may keep numbers and shadows in any shared object.
};

/// All operations only add facts. An instruction that read an object is told when it gains one.
class Memory {
 public:
  using Revisit = std::function<void(const llvm::Instruction&)>;

  Memory(const Program& program, Groups named, Revisit revisit);

  Targets allocation(const llvm::Instruction& site);
  Targets external(Groups group, const Layout& layout, const llvm::Value* global = nullptr);
  Targets unknown() { return external(environment, *program_.unknown_layout); }
  Targets text() { return Targets(text_, Offsets::multiples_of(1)); }
  Targets address_of(const llvm::Constant& constant);

  /// All that one function of the runtime gives.
  Targets table(const llvm::Function& giver);

  /// Every exception is one object. One that is caught may have been made elsewhere, and be seen through a base.
  Targets exception(bool is_new) {
    return Targets(exception_, is_new ? Offsets() : Offsets::multiples_of(alignof(void*)));
  }

  Contents load(const Targets& address, const Access& access);
  void store(const Targets& address, const Access& access, const Contents& value);
  void copy(const Targets& to, const Targets& from, std::int64_t size, const llvm::Instruction& instruction);
  void overwrite(const Targets& address, std::int64_t size, bool may_be_pointer = true);

  void add(const Targets& address, const Offsets& offsets, const Payload& payload);

  /// All the nodes that `links` connect with these. If the instruction writes, any may be linked to any.
  Targets relink(Targets nodes, const Offsets& links, bool writes, const llvm::Instruction& instruction);

  /// Records that code outside the analysis writes here, and unless `groups` is empty, keeps the pointer.
  void hand_over(const Targets& address, Groups groups);

  /// Records what a foreign call does to an object. `is_active` is whether it passes on derivatives.
  void expose(ObjectId id, bool is_active, bool keeps_shadow);

  /// Records that a foreign call may write anything anywhere in an internal object.
  void forget_type(ObjectId id);

  void note_integers(ObjectId id) { objects_[id].holds_integers = true; }

  /// What a number that arrives from another rank may depend on.
  [[nodiscard]] Groups from_other_ranks() const { return (effects_.named & argument_groups) | abroad; }

  /// Sets Effects::is_open.
  void open();

  /// The objects that these pointers lead to, through any number of others.
  [[nodiscard]] llvm::SmallSetVector<ObjectId, 8> reachable(const Targets& start) const;

  /// The instruction is revisited when the object gains a fact.
  void watch(ObjectId id, const llvm::Instruction& reader) { objects_[id].readers.insert(&reader); }

  /// Whether an active number, or with `or_pointer` a pointer, is stored in or through a global that other code can
  /// name.
  [[nodiscard]] bool wrote_global(bool or_pointer = false) const;

  /// Whether the object's declared numbers, and any that are loaded from it, have derivatives.
  [[nodiscard]] bool is_open_to_derivatives(const Object& object) const;
  [[nodiscard]] bool is_live(const Object& object, const Cell& cell) const {
    return !cell.is_declared || cell.kind == Kind::pointer || is_open_to_derivatives(object);
  }

  /// The function may have copied numbers into its own array of integers, so those loads are raw.
  [[nodiscard]] static Access seen_in(const Object& object, Access access) {
    access.is_integer &= access.is_member || !object.is_internal();
    return access;
  }

  /// Whether the IR type of an access overrides the object's declared cells, as it does after a downcast.
  [[nodiscard]] static bool trusts(const Object& object, const Access& access) {
    return object.home == Home::external && access.element && !(access.is_raw() && object.layout->has_union);
  }

  const Object& operator[](ObjectId id) const { return objects_[id]; }
  [[nodiscard]] std::size_t size() const { return objects_.size(); }
  [[nodiscard]] const Effects& effects() const { return effects_; }

 private:
  ObjectId create(Home home, const llvm::Value* site = nullptr);
  void declare_cells(ObjectId id);
  void declare_initialiser(ObjectId id, const llvm::Constant& value, std::int64_t offset);
  void load_from(const Target& target, const Access& access, Contents& loaded);
  void add_cell(ObjectId id, const Offsets& offsets, const Payload& payload);
  void share(const Targets& targets, Groups groups);
  void extend(Groups& set, Groups groups);
  void notify(const Object& object) const;

  const Program& program_;
  Revisit revisit_;
  Effects effects_;
  std::deque<Object> objects_;
  llvm::DenseMap<const llvm::Value*, ObjectId> by_site_;
  std::map<std::tuple<Groups, const Layout*, const llvm::Value*>, ObjectId> externals_;

  llvm::DenseMap<const llvm::Function*, ObjectId> tables_;
  ObjectId text_;
  ObjectId exception_;
};

}  // namespace ebb::compiler
