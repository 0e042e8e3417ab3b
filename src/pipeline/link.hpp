// Moves the derivatives from the private module into the user's.
//
// Whatever both modules define becomes the user's, so that there is one of each static variable and
// plain calls run the code that the user's flags made.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Attributes.h>

#include "pipeline/differentiate.hpp"
#include "pipeline/store.hpp"

namespace llvm {
class PassBuilder;
}

namespace ebb::compiler {

/// Returns identities that are the same in both modules. The name of a local symbol is not always: lambdas are numbered
/// in the order in which code generation meets them. The identities are addresses, so they are taken out of the module.
llvm::StringMap<std::string> take_identities(llvm::Module& module);

/// All that the link needs, with no tie to Clang or to the private module's context.
struct Parcel {
  llvm::SmallVector<char, 0> bitcode;
  std::vector<Generated> derivatives;
  llvm::StringMap<std::string> identities;
  std::vector<llvm::Attribute::AttrKind> sanitizers;
  bool is_for_device = false;
  std::vector<std::string> device_libraries;  ///< Paths of bitcode.
  std::optional<Store> store;

  [[nodiscard]] llvm::ArrayRef<Waiting> waiting() const { return store ? store->waiting() : llvm::ArrayRef<Waiting>(); }
};

void pack(llvm::Module& private_module, bool keeps_debug_info, Parcel& parcel);

/// Makes the link the first pass of the user's pipeline, so that all the others optimise the derivatives.
void link_first(llvm::PassBuilder& builder, const std::shared_ptr<const Parcel>& parcel);

/// Under -save-temps one compiler writes the module with no pipeline at all, and another, which has no syntax tree,
/// optimises it. So the link must run ahead of the passes that verify and write the module.
void link_before_writing(llvm::PassBuilder& builder, const std::shared_ptr<const Parcel>& parcel);

}  // namespace ebb::compiler
