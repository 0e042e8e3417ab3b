// Gathers into one Program what the files say about their types, functions and requests.
//
// Each file numbers its own interfaces and layouts, so these are copied and numbered again. A function gets what any
// file knows of it: one file may define it, another take its address, and a third give it a rule.
#pragma once

#include "linker/imports.hpp"

namespace ebb::compiler {

class Descriptions {
 public:
  /// Reads the files. This must run before their modules are merged, and changes attributes in their bodies.
  Descriptions(Imports& imports, Program& program);

  /// Takes the partial derivatives and the support functions from this file.
  void take_support(const Unit& unit);

  /// Completes the program, once its module has the symbols. Only the marks in `exports` still ask for an export.
  void finish(const llvm::StringSet<>& exports);

 private:
  void describe_function(const Import& import, const Unit& requester);
  std::optional<Interface> merged_interface(const Import& import, const llvm::Type& type);
  void renumber_calls(const Unit& unit, llvm::Function& function);
  void add_requests(const Unit& unit);
  const Layout* adopt(const Layout* layout);
  Interface adopt(Interface interface);
  llvm::Attribute add(Interface interface);
  void connect(llvm::Function*& slot, const Unit& unit);

  Program& program_;
  llvm::DenseMap<const Layout*, const Layout*> layouts_;
  std::set<std::pair<std::string, std::int64_t>> heads_;
  llvm::DenseSet<const Import*> thunks_;
  std::vector<std::pair<llvm::Function**, const Import*>> slots_;
  std::vector<std::pair<const Import*, llvm::AttributeList>> attributes_;
  std::vector<std::pair<const Import*, const Layout*>> variables_;
  std::vector<const Import*> targets_;
};

}  // namespace ebb::compiler
