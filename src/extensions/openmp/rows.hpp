// Turns a collapsed loop back into a nest, whose inner loop runs along one *row*: the iterations with the same
// quotient.
//
//   for n in first..last:                  for (n = first; n <= last; n += length):
//     i = n / width                =>        i = n / width;  length = min(width - n % width, last - n + 1)
//     j = n - i * width                      for j in n % width .. n % width + length - 1:
//
// Addresses then move in steps. So the loop finds its shadows and its private sums once for each row, and the reverse
// sweep need not divide or store its indices. The iterations and their order stay the same.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The loops must be rotated. Returns whether the function has changed.
bool split_into_rows(llvm::Function& function);

}  // namespace ebb::compiler
