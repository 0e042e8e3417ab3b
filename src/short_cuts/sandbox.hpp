// Copies the general arm of a test into a function that has no effects, and in which the tested number is displaced.
//
//   bool general(const void* inputs, double step, double* results)
//
// Its callees are inlined. It returns false in place of anything that would have an effect, such as reporting an error,
// or that would fault or not end. It also does so if it gives an integer or a pointer that the short arm would not.
#pragma once

#include "model/library.hpp"
#include "short_cuts/arms.hpp"
#include "short_cuts/points.hpp"

namespace ebb::compiler {

/// Each input has a slot of this many bytes.
inline constexpr unsigned input_bytes = 16;

struct Sandbox {
  llvm::Function* function;
  llvm::SmallVector<llvm::Value*> inputs;
  bool reads_memory;
};

/// The results are the phis of the join, and then what the general arm leaves in the places of `stores`. `before` has
/// what those places hold at the test. Returns nothing if the arm cannot be copied.
std::optional<Sandbox> make_sandbox(const Arms& arms, const TestedPoint::Equality& equality,
                                    llvm::ArrayRef<llvm::PHINode*> phis, llvm::ArrayRef<llvm::StoreInst*> stores,
                                    llvm::ArrayRef<llvm::Value*> before, const Library& library);

/// Whether `value` is computed from `number` by a short chain of arithmetic.
bool depends_on(const llvm::Value& value, const llvm::Value& number);

}  // namespace ebb::compiler
