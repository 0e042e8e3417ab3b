// Chooses what each pointer is declared to point to.
//
// Pointers that flow into each other get one type, from the best evidence that any of them has. No choice is wrong,
// since an access that does not fit the type is written in bytes.
#pragma once

#include <llvm/ADT/EquivalenceClasses.h>

#include "emit/unit.hpp"

namespace ebb::compiler {

class Pointees {
 public:
  explicit Pointees(const Unit& unit);

  /// The key is a pointer value, or a Field.
  [[nodiscard]] Qualified of(const void* key) const;

  /// What a parameter or a global points to by its declaration, if it has one.
  [[nodiscard]] std::optional<Qualified> declared(const llvm::Value& pointer) const;

  /// A floating-point type, or any other by its name.
  const Shape* scalar(llvm::Type& type, llvm::StringRef name = "");

  [[nodiscard]] const Shape* bytes() const { return bytes_; }

 private:
  enum class Evidence : std::uint8_t { none, access_nearby, access, arithmetic, declaration, frame };

  struct Guess {
    Qualified pointee;
    Evidence evidence = Evidence::none;
  };

  void join(const llvm::Instruction& instruction);
  void join(const void* key, const llvm::Value& value);
  void observe(const llvm::Instruction& instruction);
  void observe_access(const llvm::Instruction& access, const llvm::Value& address, llvm::Type& type);
  void suggest(const void* key, Qualified pointee, Evidence evidence);
  const Shape* shape_of(llvm::Type* type);
  [[nodiscard]] const void* leader(const void* key) const;

  const Unit& unit_;
  const llvm::DataLayout& layout_;
  llvm::EquivalenceClasses<const void*> classes_;
  llvm::DenseMap<const void*, Guess> guesses_;
  llvm::DenseSet<const void*> on_stack_;
  llvm::StringMap<Shape> scalars_;
  const Shape* bytes_;
  bool is_changed_ = false;
};

}  // namespace ebb::compiler
