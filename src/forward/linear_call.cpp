#include "forward/linear_call.hpp"

#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {

void add_pullback(StringRef reverse, Value* note, Value& arena, const Flow& flow, IRBuilderBase& builder) {
  mark_linear(*emit(builder, Operation::pullback, StructType::get(builder.getContext()),
                    {flow.library().support(reverse), note, &arena}));
}

}  // namespace ebb::compiler
