// Where a file's derivatives run: on the host's threads, or on a device. An extension supplies each platform.
//
// In the reverse sweep each thread goes back over its own work. So a platform has two jobs. It keeps the order that
// barriers and locks gave the threads, and it says where a shared read has become a shared sum.
#pragma once

#include <ebb/abi/kernel_needs.hpp>

#include "ir/operations.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

class Activity;
class Library;
struct LinearCall;

/// How the threads of one derivative work together. The members are declared in the order in which they are called.
class Threads {
 public:
  virtual ~Threads() = default;

  /// Says which other threads may update the adjoint of an access at the same time.
  [[nodiscard]] virtual Contention contention(const llvm::Instruction& access, const llvm::Value& address) const = 0;

  /// Whether the threads must run their reverse sweeps one after the other.
  [[nodiscard]] virtual bool reverse_serially() const { return false; }

  /// Adds what the reverse sweep needs to keep the order that an instruction imposes. The builder stands after the
  /// clone. Returns whether the clone has been erased.
  virtual bool linearize_sync(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                              llvm::IRBuilderBase& builder) const = 0;

  /// Replaces a call of another file's function, if this platform links derivatives by name. There is a shadow for each
  /// argument after the target.
  virtual bool call_export(const LinearCall&, llvm::ArrayRef<llvm::Value*> /*shadows*/) const { return false; }

  virtual void before_return(llvm::Value& /*arena*/, llvm::IRBuilderBase&) const {}

  /// Finishes the linearised functions, of which the thunk's is the first.
  virtual void finish_forward(llvm::ArrayRef<llvm::Function*>) {}

  /// Finishes the reversed functions, and may add one that measures their tape.
  virtual std::optional<Refusal> finish_reverse(std::vector<llvm::Function*>&) { return std::nullopt; }

  /// Returns what a launch of the derivative must provide.
  [[nodiscard]] virtual detail::KernelNeeds needs() const { return {}; }
};

/// The members are declared in the order of the stages that call them.
class Platform {
 public:
  virtual ~Platform() = default;

  /// Runs before the request's thunk is prepared.
  virtual void start(const Request&) const {}

  /// Simplifies the regions that a function calls, with the help of `flatten`. Returns whether any has changed.
  virtual bool prepare_regions(llvm::Function&, llvm::function_ref<void(llvm::Function&)> /*flatten*/) const {
    return false;
  }

  /// Runs LLVM's passes, and keeps them from harming what the platform needs.
  virtual void optimise(llvm::Function&, const Library&, llvm::function_ref<void()> passes) const { passes(); }

  /// Adds the platform's part of the normal form.
  virtual void normalise(llvm::Function&) const {}

  /// Refuses the constructs that the analysis does not understand. No other check runs if there are any.
  virtual void check_constructs(const Activity&, std::vector<Refusal>&) const = 0;

  /// Refuses memory that can have no shadow here. It runs only if no other check has refused.
  virtual void check_memory(const Activity&, std::vector<Refusal>&) const {}

  [[nodiscard]] virtual std::unique_ptr<Threads> plan(const Activity&) const = 0;

  /// Returns the symbol of a part of an exported derivative, if this platform links derivatives by name.
  [[nodiscard]] virtual std::optional<std::string> export_name(const llvm::Function& /*plain*/,
                                                               llvm::StringRef /*part*/, const Library&) const {
    return std::nullopt;
  }

  /// Makes the regions of the whole module fork, before any function is lowered.
  virtual void lower_regions(llvm::Module&, const Library&) const {}

  /// Replaces the typed operations that the platform treats in its own way.
  virtual void lower(llvm::Function&, const Library&) const {}
};

}  // namespace ebb::compiler
