#include "prepare/prepare.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cassert>

#include "ir/functions.hpp"
#include "ir/routines.hpp"
#include "model/own_runtime.hpp"
#include "prepare/adaptors.hpp"
#include "prepare/bit_tricks.hpp"
#include "prepare/builders.hpp"
#include "prepare/clamps.hpp"
#include "prepare/coroutines.hpp"
#include "prepare/even_functions.hpp"
#include "prepare/indices.hpp"
#include "prepare/names.hpp"
#include "prepare/normal_form.hpp"
#include "prepare/odd_functions.hpp"
#include "prepare/promotion.hpp"
#include "prepare/squares.hpp"
#include "prepare/stored_numbers.hpp"
#include "prepare/target_features.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// Inlining gives the analyses their context, so the limits are generous. They count instructions.
constexpr unsigned always_inlined = 60;
constexpr unsigned usually_inlined = 600;
constexpr unsigned largest_caller = 8000;
constexpr unsigned most_rounds = 4;
constexpr unsigned most_copied = 40000;

/// Inlining a chain of calls takes time and memory quadratic in its length. A library's templates are deep but mostly
/// thin, so a level counts for more where the user's own function takes in a large callee.
constexpr unsigned deepest_inlined = 200;
constexpr unsigned depth_of_large_callee = 8;
constexpr unsigned largest_thin = 16;

/// On a device every call is inlined, which would not end if a virtual function is recursive.
constexpr unsigned most_targets = 512;

constexpr StringLiteral light_pipeline =
    "lower-expect,sroa,early-cse,lower-constant-intrinsics,instsimplify,simplifycfg,sroa,adce";

// Partial redundancy elimination is off because it carries loaded values from one iteration to the
// next, which would tie together the iterations of the reverse loop.
constexpr StringLiteral full_pipeline =
    "early-cse<memssa>,sccp,simplifycfg,"
    "loop-mssa(loop-instsimplify,licm<no-allowspeculation>,loop-rotate,licm),simplifycfg,"
    "loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound;no-profile-peeling>,sroa,"
    "gvn<no-pre;no-load-pre>,loop-mssa(licm),loop(indvars,loop-deletion)";

// In a derivative that people will read, loops keep their bodies and their variables. simplifycfg does not run after
// the rotation, because it would merge the loops' guards.
constexpr StringLiteral text_pipeline =
    "early-cse<memssa>,sccp,simplifycfg,sroa,gvn<no-pre;no-load-pre>,"
    "loop-mssa(loop-instsimplify,licm<no-allowspeculation>,loop-rotate),loop(loop-deletion)";

// This pipeline hoists nothing, because a hoisted instruction loses its source line.
constexpr StringLiteral lines_pipeline = "early-cse<memssa>,sccp,loop-mssa(loop-instsimplify,loop-rotate),sroa";

constexpr StringLiteral scalar_pipeline =
    "scalarize-masked-mem-intrin,expand-reductions,scalarizer,early-cse<memssa>,instsimplify,adce";

StringRef pipeline_for(const Program& program, bool keeps_lines) {
  if (program.spellings) return text_pipeline;
  return keeps_lines ? lines_pipeline : full_pipeline;
}

/// Gives each value the name of its source variable.
void keep_source_names(Function& function) {
  for (Instruction& instruction : instructions(function))
    for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) {
      auto* value = record.hasArgList() ? nullptr : dyn_cast_or_null<Instruction>(record.getVariableLocationOp(0));
      const StringRef name = record.getVariable()->getName();
      const bool is_reserved = name.starts_with("_") || name == "this";
      if (value && !is_reserved && !record.getExpression()->isFragment() && !value->getName().starts_with(name))
        value->setName(name);
    }
}

}  // namespace

Preparer::Preparer(Program& program, const Library& library, bool keeps_lines)
    : library_(library),
      calls_(library),
      exceptions_(library),
      light_(light_pipeline),
      full_(pipeline_for(program, keeps_lines)),
      scalar_((scalar_pipeline + (program.spellings ? "" : ",simplifycfg")).str()) {
  split_coroutines(*program.module);
  call_resolvers(*program.module);
  note_features(*program.module);
  note_stored_numbers(program);
  for (const auto& support : program.support)
    if (!support.second->isDeclaration() && !support.first().starts_with(nested_prefix)) flatten(*support.second);
  for (const auto& elemental : program.elementals)
    for (const auto& precision : elemental.second)
      for (Function* rule : precision) simplify_rule(*rule);
}

void Preparer::add_targets(ArrayRef<std::pair<CallBase*, Function*>> targets) {
  SetVector<Function*> changed;
  SmallVector<CallBase*> direct;
  for (const auto& [call, target] : targets) {
    direct.push_back(&promote(*call, *target));
    changed.insert(call->getFunction());
  }
  // Small targets are inlined too, which gives each call its own facts.
  SetVector<Function*> grown;
  for (CallBase* call : direct) {
    if (library_.role(*call) != Role::body) continue;
    const bool is_changing = changed.contains(call->getCalledFunction());
    finish(*call->getCalledFunction());
    Function& target = specialise(*call);
    const bool is_simple = target.getInstructionCount() <= always_inlined &&
                           none_of(instructions(target), [](const Instruction& instruction) {
                             return isa<CallBase>(instruction) && cast<CallBase>(instruction).isIndirectCall();
                           });
    if (is_changing || (!is_simple && !(library_.is_for_device() && ++inlined_targets_ <= most_targets))) continue;
    Function* caller = call->getFunction();
    if (InlineFunctionInfo info; InlineFunction(*call, info).isSuccess()) grown.insert(caller);
  }
  for (Function* function : grown) light_.run(*function);
  for (Function* function : changed) renormalise(*function);
}

/// A std::function's manager copies, destroys or describes its object, as a constant argument tells it. The analysis
/// would mix those jobs.
Function& Preparer::specialise(CallBase& call) {
  Function& general = *call.getCalledFunction();
  const auto* choice = dyn_cast<SwitchInst>(general.getEntryBlock().getTerminator());
  const auto* parameter = choice ? dyn_cast<Argument>(choice->getCondition()) : nullptr;
  auto* value = parameter ? dyn_cast<ConstantInt>(call.getArgOperand(parameter->getArgNo())) : nullptr;
  if (!value) return general;
  Function* special = specialised_.lookup({&general, value});
  if (!special) {
    special = specialised_[{&general, value}] = create_like(general, general.getFunctionType(), general.getName());
    ValueToValueMapTy clones;
    clone_body(general, *special, clones);
    special->getArg(parameter->getArgNo())->replaceAllUsesWith(value);
    finish(*special);
  }
  call.setCalledFunction(special);
  return *special;
}

bool Preparer::call_copy(ArrayRef<CallBase*> calls, ArrayRef<Function*> cycle) {
  assert(!cycle.empty() && "the cycle starts with the callee");
  unsigned size = 0;
  for (const Function* function : cycle) size += function->getInstructionCount();
  if (copied_instructions_ + size > most_copied) return false;
  copied_instructions_ += size;
  DenseMap<const Function*, Function*> copies;
  SmallVector<CallBase*> redirected(calls);
  for (Function* function : cycle) {
    ValueToValueMapTy clones;
    Function* copy = copies[function] = CloneFunction(function, clones);
    copy->setLinkage(GlobalValue::InternalLinkage);
    copy->setComdat(nullptr);
    copy->removeFnAttr(interface_attribute);
    started_.insert(copy);
    finished_.insert(copy);
    recursive_.insert(copy);  // like its original, it is not to be inlined
    append_range(redirected, calls_with_bodies(*copy));
  }
  for (CallBase* call : redirected)
    if (Function* copy = copies.lookup(call->getCalledFunction())) call->setCalledFunction(copy);
  return true;
}

void Preparer::adapt_calls(ArrayRef<CallBase*> calls) {
  SetVector<Function*> changed;
  for (CallBase* call : calls) {
    changed.insert(call->getFunction());
    adapt(*call, library_);
  }
  for (Function* function : changed) renormalise(*function);
}

void Preparer::open_routines(ArrayRef<CallBase*> calls) {
  SetVector<Function*> changed;
  for (CallBase* call : calls) {
    Function& general = part_of(*call, RoutinePart::general);
    finish(general);
    SmallVector<Value*> arguments{call->getArgOperand(0)};
    for (const RoutineArray& array : arrays_of(*call)) arguments.push_back(array.address);
    IRBuilder<> builder(call->getContext());
    CallBase* opened = call_instead(*call, general, arguments, builder);
    changed.insert(call->getFunction());
    call->eraseFromParent();
    InlineFunctionInfo info;
    InlineFunction(*opened, info);
  }
  for (Function* function : changed) light_.run(*function);
  for (Function* function : changed) renormalise(*function);
}

/// Simplifies and inlines, callees first. A function on the stack is recursive and is not inlined.
void Preparer::flatten(Function& function) {
  if (!started_.insert(&function).second) return;
  function.removeFnAttr(Attribute::OptimizeNone);
  calls_.normalise(function);
  light_.run(function);
  // Inlining can turn a call through a pointer into a direct one, and without end if that call is recursive.
  SmallPtrSet<Function*, 8> kept;
  for (unsigned round = 0; round < most_rounds && inline_calls(function, kept); ++round) {
    light_.run(function);
    calls_.normalise(function);
  }
  sizes_[&function] = function.getInstructionCount();
}

void Preparer::finish(Function& function) {
  if (!finished_.insert(&function).second) return;
  flatten(function);
  if (any_of(library_.program().requests, [&](const Request& request) {
        return request.thunk == &function && request.mode == Mode::gradient && request.is_final_on_host();
      }))
    expose_long_loops(function);
  if (library_.platform().prepare_regions(function, [&](Function& region) { flatten(region); })) light_.run(function);
  fold_negations(function);
  make_reducible(function);
  // A device works faster in 32 bits, and text is for reading.
  if (!library_.is_for_device() && !library_.writes_text()) widen_indices(function);
  library_.platform().optimise(function, library_, [&] { full_.run(function); });
  lift_bit_tricks(function);
  scalar_.run(function);
  pin_empty_clamps(function);
  removeUnreachableBlocks(function);
  follow_signs(function);
  smooth_even_functions(function, has_higher_orders_);
  smooth_squares(function);
  library_.writes_text() ? name_for_reading(function, library_.program()) : keep_source_names(function);
  renormalise(function);
}

void Preparer::renormalise(Function& function) {
  calls_.normalise(function);
  exceptions_.rewrite(function);
  library_.platform().normalise(function);
  to_normal_form(function);
  for (CallBase* call : calls_with_bodies(function)) finish(*call->getCalledFunction());
}

void Preparer::simplify_rule(Function& rule) {
  flatten(rule);
  rule.setDoesNotAccessMemory();
  rule.setDoesNotThrow();
  rule.setWillReturn();
}

SmallVector<CallBase*> Preparer::calls_with_bodies(Function& function) const {
  SmallVector<CallBase*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallBase>(&instruction); call && library_.role(*call) == Role::body)
      calls.push_back(call);
  return calls;
}

bool Preparer::inline_calls(Function& function, SmallPtrSetImpl<Function*>& kept) {
  unsigned size = function.getInstructionCount();
  bool changed = false;
  // The last call is inlined first, so that splitting a block moves only the code that has been dealt with.
  const SmallVector<CallBase*> calls = calls_with_bodies(function);
  DenseMap<Function*, unsigned> call_counts;
  for (const CallBase* call : calls) ++call_counts[call->getCalledFunction()];
  for (CallBase* call : reverse(calls)) {
    Function& callee = *call->getCalledFunction();
    flatten(callee);
    const auto callee_size = sizes_.find(&callee);
    if (callee_size == sizes_.end()) recursive_.insert(&callee);
    if (recursive_.contains(&callee) || kept.contains(&callee) || callee.hasFnAttribute(region_attribute) ||
        is_displaced_call(callee) || any_of(callee, [](BasicBlock& block) { return block.hasAddressTaken(); }))
      continue;
    const bool is_wrapper = calls.size() == 1 && size <= always_inlined;
    const bool fits =
        library_.is_for_device() || (size + callee_size->second <= largest_caller &&
                                     (callee_size->second <= usually_inlined || call_counts[&callee] == 1));
    const bool is_large =
        callee_size->second > always_inlined && size > largest_thin && !function.hasFnAttribute(system_attribute);
    const unsigned depth = depths_.lookup(&callee) + (is_large ? depth_of_large_callee : 1);
    InlineFunctionInfo info;
    if ((callee_size->second <= always_inlined || is_wrapper || fits) &&
        (depth <= deepest_inlined || library_.is_for_device()) && InlineFunction(*call, info).isSuccess()) {
      depths_[&function] = std::max(depths_.lookup(&function), depth);
      size += callee_size->second;
      changed = true;
    } else {
      kept.insert(&callee);
    }
  }
  return changed;
}

}  // namespace ebb::compiler
