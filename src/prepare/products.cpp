#include "prepare/products.hpp"

#include <llvm/Support/Regex.h>

#include "core/functions.hpp"

using namespace llvm;

namespace ebb::compiler {

bool expand_eigen_product(CallBase& call, const Library& library) {
  // The parameters of run, in Eigen 3.4. A product into a row-major result comes here transposed.
  enum Argument : std::uint8_t {
    rows,
    columns,
    depth,
    a,
    a_stride,
    b,
    b_stride,
    c,
    c_down,
    c_across,
    factor,
    blocking,
    threads,
    count
  };
  const StringRef symbol = call.getCalledFunction()->getName();
  if (!symbol.starts_with("_ZN5Eigen8internal29general_matrix_matrix_productI") || call.arg_size() != count)
    return false;
  const std::string name = demangled(symbol).name;
  SmallVector<StringRef> parts;  // the scalar, whether a is row-major, whether b is, and c's inner stride
  if (!Regex("<long, (float|double), ([01]), false, \\1, ([01]), false, 0, (-?[0-9]+)>::run$").match(name, &parts))
    return false;

  IRBuilder<> builder(&call);
  SmallVector<Value*> arguments(call.arg_begin(), call.arg_begin() + a);
  for (const auto [matrix, order] : {std::pair(a, parts[2]), std::pair(b, parts[3])}) {
    Value* inner = builder.getInt64(1);
    Value* outer = call.getArgOperand(matrix + 1);
    arguments.append({call.getArgOperand(matrix), order == "1" ? outer : inner, order == "1" ? inner : outer});
  }
  arguments.append({call.getArgOperand(c), parts[4] == "1" ? builder.getInt64(1) : call.getArgOperand(c_down),
                    call.getArgOperand(c_across), call.getArgOperand(factor)});
  call_instead(call, *library.support(((parts[2] == "1" ? "add_by_rows_of_" : "add_by_columns_of_") + parts[1]).str()),
               arguments, builder);
  call.eraseFromParent();
  return true;
}

}  // namespace ebb::compiler
