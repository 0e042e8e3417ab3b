// Chooses the C++ type that each of a unit's pointers is declared to point to, since LLVM's pointers have none.
//
// Pointers that flow into each other form one equivalence class. The class takes the type for which any member has the
// strongest evidence. Every choice is correct, because an access that does not fit the type is written in bytes.
#pragma once

#include <llvm/ADT/EquivalenceClasses.h>

#include "emit/unit.hpp"

namespace ebb::compiler {

class Pointees {
 public:
  explicit Pointees(const Unit& unit);

  /// Returns the chosen pointee, which is `char` if nothing better is known. The key is a pointer value or a
  /// FrameField.
  [[nodiscard]] Qualified of(const void* key) const;

  /// Returns the pointee that the user declared for a parameter or a global, if any.
  [[nodiscard]] std::optional<Qualified> declared(const llvm::Value& pointer) const;

  /// Returns the shape of a floating-point type, or of an integer type with this C++ name. It is null without a name.
  const Shape* scalar(llvm::Type& type, llvm::StringRef name = "");

  [[nodiscard]] const Shape* bytes() const { return bytes_; }

 private:
  /// The reasons for a guess, from the weakest to the strongest.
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
