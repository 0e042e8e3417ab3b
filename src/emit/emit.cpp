#include "emit/emit.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "emit/entry.hpp"
#include "emit/guards.hpp"
#include "emit/numbers.hpp"
#include "emit/prelude.hpp"
#include "emit/simplify.hpp"
#include "emit/structure.hpp"
#include "emit/symbols.hpp"
#include "ir/call_graph.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral opening = R"(// Include this file after the declarations of your own types and globals.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#if !defined(__x86_64__) || !defined(__linux__) || !defined(__GLIBCXX__)
#error "these derivatives assume the types of x86-64 Linux with libstdc++; compile them for that"
#endif

)";

/// Returns a unique name such as "f_gradient", or "f_gradient_a_b" if the request names the arguments a and b.
std::string name_for(const Request& request, StringSet<>& taken) {
  constexpr StringLiteral modes[] = {"jvp", "gradient", "split"};
  std::string stem;
  for (const StringRef scope : split(StringRef(request.function_name).split('<').first, "::"))
    if (!scope.starts_with("(")) stem += identifier_for(scope) + "_";
  stem += modes[static_cast<int>(request.mode)];
  for (const auto [index, argument] : enumerate(request.arguments))
    if (request.named != detail::all_arguments && detail::contains(request.named, index))
      stem += "_" + identifier_for(argument.name);
  std::string name = stem;
  for (int number = 2; !taken.insert(name).second; ++number) name = stem + "_" + std::to_string(number);
  return name;
}

/// Inlines one-line functions such as ebb::constant, which would only clutter the text. Returns whether it found any.
bool inline_small_calls(Function& function, const Derivation& derivation, const Unit& unit, Preparer& preparer) {
  SmallVector<CallBase*> small;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    Function* callee = call ? call->getCalledFunction() : nullptr;
    if (!callee || callee->isDeclaration() || unit.library.is_support(*callee) ||
        is_contained(derivation.functions, callee) || is_contained(unit.functions, callee))
      continue;
    preparer.finish(*callee);
    if (callee->size() == 1 && (unit.library.adapted(*callee) || none_of(instructions(callee), IsaPred<CallBase>)))
      small.push_back(call);
  }
  return count_if(small, [](CallBase* call) {
           InlineFunctionInfo info;
           return InlineFunction(*call, info).isSuccess();
         }) > 0;
}

/// Adds to the unit every function that its entries reach, directly or through a table, and simplifies each one.
void gather_functions(const Derivation& derivation, Unit& unit, Preparer& preparer) {
  SetVector<Constant*> named(unit.entries.begin(), unit.entries.end());

  for (std::size_t next = 0; next < named.size() && !unit.refusal; ++next) {
    auto* function = dyn_cast<Function>(named[next]);
    if (!function && !unit.spellings.globals.contains(dyn_cast<GlobalValue>(named[next])))
      add_named(*named[next], named);
    if (!function || function->isDeclaration() || unit.library.is_support(*function)) continue;
    if (!is_contained(derivation.functions, function) && !is_contained(unit.entries, function))
      preparer.finish(*function);
    while (inline_small_calls(*function, derivation, unit, preparer)) continue;
    name_symbol(*function, unit);
    unit.functions.push_back(function);
    drop_machinery(*function, unit);
    if (!unit.refusal) simplify_for_reading(*function, unit);
    for (Instruction& instruction : instructions(function)) add_named(instruction, named);
  }
}

/// A propagate ends by clearing the derivatives that the tape looks up by address. This removes that call if the unit
/// looks up none.
void drop_idle_clearing(const Unit& unit) {
  SmallVector<Instruction*> clearings;
  for (Function* function : unit.functions)
    for (Instruction& instruction : instructions(function)) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      const StringRef support =
          call && call->getCalledFunction() ? unit.library.support_name(*call->getCalledFunction()) : "";
      if (support == "turn") clearings.push_back(&instruction);
      if (support.starts_with("copy_") ||
          (operation_of(instruction) == Operation::locate && fallback_of(*call) == Fallback::look_up))
        return;
    }
  for (Instruction* clearing : clearings) clearing->eraseFromParent();
}

std::string structs_of(const Unit& unit, const Pointees& pointees) {
  std::string text;
  for (const Shape& frame : unit.frames.structs()) {
    std::string fields;
    for (const FrameField& field : unit.frames.fields())
      if (field.frame == &frame && field.is_read) {
        const Qualified pointee = pointees.of(&field);
        fields += std::string(unit.frames.has(*pointee.shape) ? "  struct " : "  ") +
                  (field.type->isPointerTy() ? pointer_name(pointee) : value_type_name(*field.type)) + " " +
                  field.name + ";\n";
      }
    text += "struct " + frame.name + (fields.empty() ? " {};\n\n" : " {\n" + fields + "};\n\n");
  }
  return text;
}

std::string write_unit(const Derivation& derivation, Unit& unit, Preparer& preparer) {
  for (Function* function : derivation.functions) unit.frames.gather(*function);
  add_entries(derivation.facts, unit);
  gather_functions(derivation, unit, preparer);
  while (!unit.refusal && unit.frames.prune(unit.functions))
    for (Function* function : unit.functions) simplify_for_reading(*function, unit);
  if (unit.refusal) return "";
  drop_idle_clearing(unit);

  Pointees pointees(unit);
  std::string declarations;
  std::string definitions;
  for (Function* function : unit.functions) {
    Locals locals(*function, unit, pointees);
    const Block body = structure(*function, locals);
    if (unit.refusal) return "";
    const std::string text = print_function("inline " + locals.head(), body, locals.declared(), locals.taken());
    if (!is_contained(unit.entries, function)) declarations += StringRef(text).split(" {\n").first.str() + ";\n";
    if (!definitions.empty()) definitions += "\n";
    definitions += function != unit.entries.front()
                       ? text
                       : "namespace unchecked {\n" + text + "}  // namespace unchecked\n\n" +
                             checked_entry(*function, derivation.facts, unit);
  }
  const auto [external, constants] = declare_symbols(unit);
  declarations += constants;
  // The unnamed namespace is needed because two files may have different functions, and so derivatives, of one name.
  return "\n// " + comment_for(short_text(unit.request.place) + ": " + unit.request.title()) + ".\n" + external +
         "namespace {\n\n" + structs_of(unit, pointees) + declarations + (declarations.empty() ? "" : "\n") +
         definitions + "\n}  // namespace\n";
}

}  // namespace

std::vector<Refusal> find_unwritable(const Activity& activity, const Spellings& spellings) {
  Unit unit(activity.flow().request(), spellings, activity.flow().library(), "");
  const SpelledRequest& spelled = unit.spellings.requests.find(unit.request.thunk)->second;
  if (spelled.is_part_of_another || unit.request.carried != Carried::number)
    unit.refuse(nullptr, "a matrix, a higher order, a vector mode or an error estimate",
                "request ebb::gradient, ebb::jvp or ebb::split");
  if (spelled.result && !(spelled.result->scalar && floating_name(*spelled.result->scalar)))
    unit.refuse(nullptr, "a derivative whose result is not a floating-point number",
                "let the function write its result to an argument");
  if (activity.paired() != 0)
    unit.refuse(
        nullptr,
        "the derivative of a function that reshapes an argument, or whose argument holds a node-based container,",
        "give it arrays or vectors that keep their size");
  return unit.refusal ? std::vector{*unit.refusal} : std::vector<Refusal>();
}

std::string write_derivatives(ArrayRef<Derivation> derivations, const Spellings& spellings, const Library& library,
                              Preparer& preparer, std::vector<Refusal>& refusals) {
  std::string text;
  StringSet<> names;
  std::vector<Derivation> in_order = derivations;
  llvm::sort(in_order, [](const Derivation& a, const Derivation& b) {
    const auto key = [](const Request& request) {
      return std::tie(request.place.file, request.place.line, request.place.column, request.function_name,
                      request.mode);
    };
    return key(*a.facts.request) < key(*b.facts.request);
  });
  for (const Derivation& derivation : in_order) {
    Unit unit(*derivation.facts.request, spellings, library, name_for(*derivation.facts.request, names));
    text += write_unit(derivation, unit, preparer);
    if (unit.refusal) refusals.push_back(*unit.refusal);
  }
  return (opening + layout_assertions(text, spellings) + "namespace derivatives {\n" + prelude_for(text) + text +
          "\n}  // namespace derivatives\n")
      .str();
}

}  // namespace ebb::compiler
