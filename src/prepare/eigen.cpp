#include "prepare/eigen.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>

#include "core/functions.hpp"
#include "prepare/stand_ins.hpp"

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

bool expand_eigen_kernel(CallBase& original) {
  Type* type = original.getType();
  if (!type->isVectorTy() || !kind_of(type->getScalarType()) ||
      !original.getCalledFunction()->getName().starts_with("_ZN5Eigen8internal"))
    return false;
  const Demangled kernel = demangled(original.getCalledFunction()->getName());
  // Two complex floats are returned like four real ones.
  if (!StringRef(kernel.parameters).contains(" vector[")) return false;
  StringRef name = StringRef(kernel.name).rsplit("::").second;
  name = StringSwitch<StringRef>(name).Case("generic_pow", "ppow").Case("pabs", "pfabs").Default(name);
  if (!name.consume_front("p") || !is_contained({"exp", "expm1", "log", "log1p", "log2", "sin", "cos", "tanh", "erf",
                                                 "sqrt", "rsqrt", "pow", "fabs", "floor", "ceil", "rint", "round"},
                                                name))
    return false;

  CallBase& call = as_plain_call(original);
  IRBuilder<> builder(&call);
  const auto packets = map_to_vector(call.args(), [&](Value* argument) {
    return argument->getType()->isPointerTy() ? builder.CreateAlignedLoad(type, argument, Align(1)) : argument;
  });
  replace(call, by_lane(type, builder, [&](unsigned index) {
            const auto lanes = map_to_vector(packets, [&](Value* packet) { return lane_of(packet, index, builder); });
            if (name != "sqrt" && name != "rsqrt") return call_maths(builder, name, lanes);
            Value* root = builder.CreateUnaryIntrinsic(Intrinsic::sqrt, lanes.front());
            return name == "sqrt" ? root : builder.CreateFDiv(ConstantFP::get(root->getType(), 1), root);
          }));
  return true;
}

}  // namespace ebb::compiler
