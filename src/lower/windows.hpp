// Lowers the look-ups by address that go through windows (abi/windows.hpp).
//
//   loop: %d = locate(false, -, &a[%i])     =>     %ok = find_shadows({&a[0], 8 * %n})
//                                                  loop: %d = locate(%ok, shadow + 8 * %i, &a[%i])
//
// A loop whose addresses can all be bounded finds its shadows before it starts (look_ups.hpp). It then has the form
// that tune/versioning.hpp gives a fast copy. Every other access tests its window.
//
// A look-up that misses its window may move any shadow in the table. So no address is kept across another look-up, or
// across a call that is given the arena. An address that is needed for more than an access is looked up in the way that
// pins it.
#pragma once

#include "lower/look_ups.hpp"

namespace ebb::compiler {

class WindowLowering {
 public:
  explicit WindowLowering(const Library& library) : library_(library) {}

  /// The loops must be in LLVM's simplified form.
  void find_shadows_before_loops(llvm::Function& function);

  /// Gives each access its own test. Only the `locate` operations that have other users remain.
  void lower_accesses(llvm::Function& function);

  /// Returns the address that a `locate` stands for, found just before the access.
  llvm::Value* look_up(const llvm::CallInst& locate, llvm::Instruction& access, bool is_frequent);

 private:
  /// Returns the number of the window for a `locate`. Arrays take the windows of a plane in turn.
  std::size_t window_of(const llvm::CallInst& locate);

  /// Calls the runtime with an array of detail::LoopRange, and sends the accesses to the shadows that it finds.
  void find_shadows(llvm::ArrayRef<LookUp> look_ups, llvm::Instruction& before, llvm::Value& ranges);

  const Library& library_;
  std::array<llvm::DenseMap<const llvm::Value*, std::size_t>, 4> arrays_;
};

}  // namespace ebb::compiler
