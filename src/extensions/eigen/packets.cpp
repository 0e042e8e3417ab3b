#include "extensions/eigen/packets.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {

bool expand_eigen_kernel(CallBase& original) {
  Type* type = original.getType();
  if (!type->isVectorTy() || !kind_of(type->getScalarType()) ||
      !original.getCalledFunction()->getName().starts_with("_ZN5Eigen8internal"))
    return false;
  const Demangled kernel = demangled(original.getCalledFunction()->getName());
  // The parameters must be real vectors, because two complex floats have the same return type as four real floats.
  if (!StringRef(kernel.parameters).contains(" vector[")) return false;
  StringRef name = StringRef(kernel.name).rsplit("::").second;
  name = StringSwitch<StringRef>(name)
             .Cases({"generic_pow", "generic_pow_impl"}, "ppow")
             .Case("pabs", "pfabs")
             .Default(name);
  constexpr StringLiteral known =
      "exp exp2 expm1 log log1p log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh atanh erf erfc sqrt rsqrt "
      "cbrt "
      "pow fabs floor ceil rint round trunc";
  if (!name.consume_front("p") || !is_contained(split(known, ' '), name)) return false;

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
