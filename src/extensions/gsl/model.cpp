#include "extensions/gsl/model.hpp"

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct Row {
  StringLiteral name;
  StringLiteral in_c_library;
};

constexpr Row rows[] = {
    {"gsl_sf_bessel_J0", "j0"}, {"gsl_sf_bessel_J1", "j1"}, {"gsl_sf_bessel_Y0", "y0"},
    {"gsl_sf_bessel_Y1", "y1"}, {"gsl_sf_erf", "erf"},      {"gsl_sf_erfc", "erfc"},
    {"gsl_sf_expm1", "expm1"},  {"gsl_sf_gamma", "tgamma"}, {"gsl_sf_log_1plusx", "log1p"},
};

/// A name alone proves nothing, so the function must also have GSL's type and no body.
const Row* row_of(const Function* function) {
  if (!function || !function->isDeclaration()) return nullptr;
  Type* number = Type::getDoubleTy(function->getContext());
  const Row* row = find_if(rows, [&](const Row& any) { return any.name == function->getName(); });
  return row != std::end(rows) && function->getFunctionType() == FunctionType::get(number, number, false) ? row
                                                                                                          : nullptr;
}

class GslModel : public LibraryModel {
 public:
  /// On an error these functions call the user's handler, which may do anything. But they keep no number, and read no
  /// text.
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    if (!row_of(&symbol.function)) return std::nullopt;
    return Callee{.effects = {.fate = CallEffects::Fate::results, .reads_text = false}};
  }

  bool normalise(CallBase& call, const Library&) const override {
    const Row* row = row_of(call.getCalledFunction());
    if (!row || call.hasFnAttr(unruled_attribute)) return false;
    IRBuilder<> builder(&call);
    Value* x = call.getArgOperand(0);
    call.setArgOperand(0, passive(x, builder));
    call.addFnAttr(Attribute::get(call.getContext(), unruled_attribute));
    go_after(call, builder);
    const auto uses = to_vector(make_pointer_range(call.uses()));
    Value* result = like(&call, call_maths(builder, row->in_c_library, x), builder);
    for (Use* use : uses) use->set(result);
    return true;
  }
};

}  // namespace

std::unique_ptr<LibraryModel> gsl_model() { return std::make_unique<GslModel>(); }

}  // namespace ebb::compiler
