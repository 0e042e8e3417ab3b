#include "prepare/series.hpp"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {

StringRef series_function(const Instruction& step) {
  const auto* call = dyn_cast<CallInst>(&step);
  StringRef name = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
  if (name.consume_front("llvm.")) name = name.split('.').first;
  for (const StringRef known : split("exp expm1 log log1p sin cos tan sinh cosh tanh sqrt pow fmuladd", ' '))
    if ((name == known || name == known.str() + "f" || name == known.str() + "l") &&
        call->getCalledFunction()->isDeclaration())
      return known;
  return "";
}

double Sampled::call(StringRef name, double x) {
  using Function = double (*)(double);
  const std::pair<StringRef, Function> table[] = {{"exp", std::exp},     {"expm1", std::expm1}, {"log", std::log},
                                                  {"log1p", std::log1p}, {"sin", std::sin},     {"cos", std::cos},
                                                  {"tan", std::tan},     {"sinh", std::sinh},   {"cosh", std::cosh},
                                                  {"tanh", std::tanh},   {"sqrt", std::sqrt}};
  return find_if(table, [&](const auto& row) { return row.first == name; })->second(x);
}

Value* Emitted::sum(Value* a, Value* b) const {
  if (a == constant(0) || b == constant(0)) return a == constant(0) ? b : a;
  return builder.CreateFAdd(a, b);
}

Value* Emitted::product(Value* a, Value* b) const {
  if (a == constant(0) || b == constant(0)) return constant(0);
  if (a == constant(1) || b == constant(1)) return a == constant(1) ? b : a;
  return builder.CreateFMul(a, b);
}

Value* Emitted::call(StringRef name, Value* x) const { return call_maths(builder, name, x); }

}  // namespace ebb::compiler
