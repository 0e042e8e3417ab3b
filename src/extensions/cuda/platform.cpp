#include "extensions/cuda/platform.hpp"

#include <llvm/IR/InstIterator.h>

#include "extensions/cuda/derivative.hpp"
#include "extensions/cuda/exports.hpp"
#include "extensions/cuda/lower.hpp"
#include "extensions/cuda/normal_form.hpp"
#include "extensions/cuda/refusals.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Marks a thunk as a kernel's. The attribute holds the kernel's `__launch_bounds__`, which its derivative inherits.
void mark_kernel(Function& thunk) {
  StringRef bounds;
  for (const Instruction& instruction : instructions(thunk))
    if (const auto* call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction() && bounds.empty())
      bounds = call->getCalledFunction()->getFnAttribute(launch_bounds_attribute).getValueAsString();
  thunk.addFnAttr(kernel_attribute, bounds);
}

class Device : public Platform {
 public:
  void start(const Request& request) const override {
    if (request.is_kernel()) mark_kernel(*request.thunk);
  }

  void optimise(Function& function, const Library& library, function_ref<void()> passes) const override {
    function.hasFnAttribute(kernel_attribute) ? keep_tile_loops(function, library, passes) : passes();
  }

  void normalise(Function& function) const override {
    if (function.hasFnAttribute(kernel_attribute)) stand_in_for_shared(function);
  }

  void check_constructs(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_device_calls(activity, refusals);
  }

  void check_memory(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_device_memory(activity, refusals);
  }

  [[nodiscard]] std::unique_ptr<Threads> plan(const Activity& activity) const override {
    return std::make_unique<DeviceDerivative>(activity);
  }

  [[nodiscard]] std::optional<std::string> export_name(const Function& plain, StringRef part,
                                                       const Library& library) const override {
    return device_export_prefix.str() + device_export_name(plain, part, library);
  }

  void lower(Function& function, const Library& library) const override { lower_for_device(function, library); }
};

}  // namespace

std::unique_ptr<Platform> cuda_platform() { return std::make_unique<Device>(); }

}  // namespace ebb::compiler
