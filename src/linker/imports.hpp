// Finds all the functions and variables that some requests reach, in whichever files they are.
//
// 1. Start from the requests' thunks.
// 2. For each symbol, open the file that has its definition, and each file that gives it a rule.
// 3. Add all that its body or its constant value names, and its rules and stand-in.
// 4. For each indirect call, add every function of the program that shares a family with it.
//
// Only the bodies that are reached are read, so the work grows with the derivative and not with the program.
#pragma once

#include "ir/program.hpp"
#include "linker/binding.hpp"

namespace ebb::compiler {

struct Import;

/// A stored file that has been opened.
struct Unit {
  Source source;
  std::string bitcode;
  Program program;
  llvm::StringSet<> exposed;
  llvm::DenseSet<const llvm::Value*> targets;
  llvm::DenseMap<const llvm::Value*, Import*> imports;
};

/// A declaration or a definition in one file.
struct Mention {
  Unit* unit = nullptr;
  llvm::GlobalValue* value = nullptr;
};

/// One function or variable of the whole program.
struct Import {
  std::string name;
  bool is_global = false;  ///< Its name means the same in all binaries. Any other import may be renamed.
  std::vector<Mention> mentions;
  Mention definition;
  bool is_copied = false;        ///< The body or the value goes into the merged module.
  bool is_contested = false;     ///< A library defines it, but so does a binary that the loader searches first.
  bool is_interposable = false;  ///< A library exports this body, which the loader could take from elsewhere.
  Mention with_stand_in;
  Binding binding;
};

class Imports {
 public:
  Imports(const Catalogue& catalogue, llvm::LLVMContext& context) : catalogue_(catalogue), context_(context) {}

  Unit& open(Source source);

  /// Adds a symbol of a file, and all that it reaches.
  Import& add(Unit& unit, llvm::GlobalValue& value);

  std::deque<Unit> units;
  std::deque<Import> all;

 private:
  Import& mention(Unit& unit, llvm::GlobalValue& value);
  void mention(Source source, llvm::StringRef symbol);
  void follow(Mention next);
  void follow_descriptions(Import& import, Unit& unit, const llvm::Function& function);
  void define(Import& import, Mention definition);
  void scan(Unit& unit, llvm::GlobalValue& value);
  void add_family(const std::string& family);

  const Catalogue& catalogue_;
  llvm::LLVMContext& context_;
  llvm::DenseMap<const StoredFile*, Unit*> opened_;
  std::map<const Binary*, llvm::StringMap<Import*>> by_name_;  ///< The null key has the global names.
  llvm::StringSet<> families_;
  llvm::StringSet<> global_targets_;
  std::deque<Mention> pending_;
};

}  // namespace ebb::compiler
