#include "extensions/cuda/link.hpp"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extensions/cuda/derivative.hpp"
#include "extensions/cuda/exports.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool is_kernel(const Function& function) { return function.getCallingConv() == CallingConv::PTX_Kernel; }

void link_library(Module& module, StringRef path) {
  SMDiagnostic problem;
  std::unique_ptr<Module> library = getLazyIRFileModule(path, problem, module.getContext());
  if (!library) return module.getContext().emitError("Ebb cannot read " + path + ": " + problem.getMessage());
  Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded, [](Module& linked, const StringSet<>& added) {
    internalizeModule(linked, [&](const GlobalValue& symbol) { return !added.contains(symbol.getName()); });
  });
}

}  // namespace

void fit_kernels(CallBase& marker, StringRef bounds, bool keeps_unbounded) {
  SmallSetVector<Function*, 2> kernels;
  for (User* user : marker.getFunction()->users())
    if (auto* call = dyn_cast<CallBase>(user);
        call && is_kernel(*call->getFunction()) && is_ebbs_own(*call->getFunction()))
      kernels.insert(call->getFunction());
  for (Function* kernel : kernels)
    if (kernel->hasFnAttribute(launch_bounds_attribute)) {
      kernel->addFnAttr(launch_bounds_attribute, bounds);
    } else if (!keeps_unbounded) {
      changeToUnreachable(&kernel->getEntryBlock().front());
      removeUnreachableBlocks(*kernel);
    }
}

void finish_device_link(Module& module, ArrayRef<std::string> libraries) {
  for (const std::string& path : libraries) link_library(module, path);
  for (Function& function : module) {
    const bool is_generated = function.getName().starts_with("ebb.");
    if (StringRef name = function.getName(); name.consume_front(device_export_prefix)) {
      function.setName(name.str());
      function.setLinkage(GlobalValue::ExternalLinkage);
    }
    if (function.isDeclaration() || !(is_generated || (is_kernel(function) && is_ebbs_own(function)))) continue;
    if (function.getFnAttribute(launch_bounds_attribute).getValueAsString().empty())
      function.removeFnAttr(launch_bounds_attribute);
    function.setConvergent();
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
    if (is_generated) function.addFnAttr(Attribute::AlwaysInline);
  }
}

}  // namespace ebb::compiler
