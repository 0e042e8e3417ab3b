#include "extensions/cuda/model.hpp"

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/normal_form.hpp"
#include "extensions/cuda/refusals.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class CudaModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library& library) const override {
    return describe_cuda(symbol.function, library);
  }

  [[nodiscard]] std::optional<Advice> advise(const Function& function) const override {
    if (is_of_libdevice(function)) return advice_without_rule;
    if (!function.getName().starts_with("cuda")) return std::nullopt;
    return Advice{"Ebb has no derivative for this CUDA function",
                  "launch kernels by name with <<<...>>>, and move numbers with cudaMemcpy"};
  }

  void start(Program& program, const Library& library) override {
    if (library.is_for_device())
      program.module->setModuleFlag(Module::Error, maths_prefix_flag,
                                    MDString::get(program.module->getContext(), libdevice_prefix));
  }

  void check(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_launches(activity, refusals);
    explain_atomics(refusals);
    explain_shuffles(refusals);
  }

  bool normalise(CallBase& call, const Library& library) const override { return expand_cuda(call, library); }
};

}  // namespace

std::unique_ptr<LibraryModel> cuda_model() { return std::make_unique<CudaModel>(); }

}  // namespace ebb::compiler
