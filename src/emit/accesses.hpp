// Writes LLVM's addresses, loads and stores as C++ expressions.
//
// Memory is named through the user's types where they reach it, and otherwise by its offset in bytes.
//
//   load double, (gep %p, 8)     =>     p->mass     or     load<double>(p, 8)
#pragma once

#include "emit/addresses.hpp"
#include "emit/locals.hpp"
#include "emit/operands.hpp"

namespace ebb::compiler {

/// Returns the `locate` operation behind an address if its shadow may be absent, or else null. An absent shadow reads
/// as zero and is not written.
const llvm::CallBase* optional_shadow(const llvm::Value& address);

class AccessWriter {
 public:
  AccessWriter(Locals& locals, OperandWriter& operands) : locals_(locals), operands_(operands) {}

  /// These write the address of a global, the result of a `getelementptr`, and the shadow that a `locate` finds.
  Expression global(const llvm::GlobalValue& symbol);
  Expression address(const llvm::Value& pointer);
  Expression located(const llvm::CallBase& locate);

  /// Writes the difference of two pointers, in bytes or in entries, if the operation computes one.
  std::optional<Expression> distance(const llvm::BinaryOperator& operation);

  /// `key` chooses the type of a loaded pointer, as in `Locals::type_name`.
  Expression load(const llvm::Value& address, llvm::Type& type, const void* key);

  /// Returns the text of `*address = stored`, or of `*address += stored` if `adds` is set.
  std::string store(const llvm::Value& address, const llvm::Value& stored, bool adds);

  /// Writes an atomic load or addition of an integer, which reference counts need. Other atomics are refused.
  Expression atomic(const llvm::Instruction& access);

  /// Returns the object of a volatile load or store. `moved` is the value that is loaded or stored.
  Expression volatile_at(const llvm::Instruction& access, const llvm::Value& moved);

  /// Returns the field of a frame that a `read_slot` or `write_slot` accesses.
  std::string slot(const llvm::CallBase& access);

  /// Suggests a name for the loaded value, after the member or vector that holds it. The result may be empty.
  std::string member_name(const llvm::LoadInst& load);

 private:
  Expression index(const Displacement& entries);
  std::string lvalue(const Expression& base, const Path& path);
  std::string scalar_at(const Location& location, const Path& path);

  Locals& locals_;
  OperandWriter& operands_;
};

}  // namespace ebb::compiler
