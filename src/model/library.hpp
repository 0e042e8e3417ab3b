// The one place where a stage asks what a call does. The answer comes from the user's marks, from LLVM's intrinsics,
// from Ebb's own runtime, or from the model of a library. So no stage needs to know to which library a call belongs.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "ir/devices.hpp"
#include "model/library_model.hpp"
#include "model/platform.hpp"

namespace ebb::compiler {

struct Extensions {
  std::vector<std::unique_ptr<LibraryModel>> models;
  std::unique_ptr<Platform> platform;
};

class Library {
 public:
  Library(Program& program, Extensions extensions);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const Platform& platform() const { return *extensions_.platform; }
  [[nodiscard]] auto models() const { return llvm::make_pointee_range(extensions_.models); }

  /// Whether Ebb knows what the function does, so that its body would add nothing.
  [[nodiscard]] bool has_model(const llvm::Function& function) const;

  /// Returns the first advice that a model has on the function.
  [[nodiscard]] std::optional<Advice> advise(const llvm::Function& function) const;

  [[nodiscard]] Callee describe(const llvm::CallBase& call) const;
  [[nodiscard]] Role role(const llvm::CallBase& call) const { return describe(call).role; }

  /// Whether the function needs neither a body nor an export.
  [[nodiscard]] bool has_derivative(const llvm::Function& function) const {
    return llvm::is_contained({Role::elemental, Role::constant}, describe(function).role);
  }

  /// Returns the interface of a function or an indirect call, or null if the frontend gave it none.
  [[nodiscard]] const Interface* interface(const llvm::Function& function) const {
    return program_.interface_of(function);
  }
  [[nodiscard]] const Interface* interface(const llvm::CallBase& call) const {
    return call.getCalledFunction() ? interface(*call.getCalledFunction())
                                    : program_.interface_at(call.getFnAttr(interface_attribute));
  }

  /// Returns the interface of the function or the call for which an adaptor stands.
  [[nodiscard]] const Interface* adapted(const llvm::Function& adaptor) const {
    return program_.interface_at(adaptor.getFnAttribute(adaptor_attribute));
  }

  /// Returns the partial derivatives for a C function's name without its precision suffix, or null.
  [[nodiscard]] const Partials* elemental(llvm::StringRef name) const;

  /// Returns a function of include/ebb/detail/generated/support.hpp.
  [[nodiscard]] llvm::Function* support(llvm::StringRef name) const { return program_.support.lookup(name); }

  /// Returns the function that is differentiated in place of the callee, or null. It comes from
  /// include/ebb/detail/generated/replacements.hpp or from include/ebb/detail/stand_ins/.
  [[nodiscard]] llvm::Function* replacement(const llvm::CallBase& call) const;

  /// Returns the type to which the buffer of a message pointed before it became a `void*`, or null.
  [[nodiscard]] const Layout* buffer_layout(const llvm::CallBase& call, unsigned index) const;

  [[nodiscard]] bool is_for_device() const { return is_device_code(*program_.module); }
  [[nodiscard]] bool writes_text() const { return program_.spellings != nullptr; }

  [[nodiscard]] bool is_users_file(llvm::StringRef path) const { return program_.is_users_file(path); }

  /// Returns the name of a support function. It is empty for any other function.
  [[nodiscard]] llvm::StringRef support_name(const llvm::Function& function) const {
    const auto found = llvm::find_if(program_.support, [&](const auto& entry) { return entry.second == &function; });
    return found == program_.support.end() ? "" : found->first();
  }
  [[nodiscard]] bool is_support(const llvm::Function& function) const { return !support_name(function).empty(); }

 private:
  [[nodiscard]] Callee describe(const llvm::Function& function) const;
  [[nodiscard]] Callee describe_intrinsic(const llvm::Function& function) const;
  [[nodiscard]] std::optional<Callee> ask_models(const Symbol& symbol) const;

  const Program& program_;
  Extensions extensions_;
  mutable llvm::StringMap<Callee> known_;
};

}  // namespace ebb::compiler
