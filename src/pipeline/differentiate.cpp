#include "pipeline/differentiate.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Verifier.h>

#include "analysis/limits.hpp"
#include "analysis/refusals.hpp"
#include "analysis/tagged_integers.hpp"
#include "core/remarks.hpp"
#include "core/symbols.hpp"
#include "cuda/derivative.hpp"
#include "cuda/exports.hpp"
#include "emit/emit.hpp"
#include "nested/dispatch.hpp"
#include "nested/nesting.hpp"
#include "parallel/forks.hpp"
#include "parallel/openmp.hpp"
#include "parallel/sharing.hpp"
#include "pipeline/demand.hpp"
#include "pipeline/exports.hpp"
#include "prepare/prepare.hpp"
#include "reverse/reverse.hpp"
#include "storage/lower.hpp"
#include "storage/pieces.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

std::string symbol_for(const Request& request, StringRef part) {
  return derivative_symbol(part, request.function_name, request.named,
                           map_to_vector(request.arguments, [](const auto& argument) { return argument.name; }));
}

Function* publish(Function& function, const Request& request, StringRef part, const Library& library) {
  const bool goes_by_name = request.exported && request.is_on_device();
  function.setName(goes_by_name ? device_export_prefix.str() + device_export_name(*request.exported, part, library)
                                : symbol_for(request, part));
  function.setLinkage(GlobalValue::ExternalLinkage);
  return &function;
}

/// A refusal in one line, for a function that may never be called.
std::string summary(const Refusal& refusal, const Library& library) {
  const auto own = find_if(refusal.places, [&](const Place& place) { return library.is_users_file(place.file); });
  return short_text(own == refusal.places.end() ? refusal.request->place : *own) + ": " + refusal.problem + "; " +
         refusal.remedy;
}

std::vector<Refusal> narrow_or_refuse(Request& request, const Activity& activity) {
  std::vector<Refusal> limits = find_limits(activity);
  if (limits.empty() || request.carried != Carried::lanes_or_number) return limits;
  request.carried = Carried::number;
  request.lanes = 1;
  return {};
}

struct Analysis {
  std::unique_ptr<Flow> flow;
  std::unique_ptr<Activity> activity;
  std::vector<Refusal> refusals;
};

struct Transformed {
  std::vector<Function*> functions;  ///< The derivative of the thunk comes first, and its propagate function second.
  detail::KernelNeeds needs{};
  std::optional<Refusal> refusal;
};

class Pipeline {
 public:
  Pipeline(Program& program, const Options& options)
      : program_(program),
        library_(program),
        preparer_(program, library_, options.traps_nan && !library_.is_for_device()),
        demand_(program, library_),
        nesting_(program, library_, preparer_, demand_,
                 [this](const Request& request) { return derive_nested(request); }),
        options_(options) {}

  Outcome run() && {
    if (program_.spellings) return std::move(*this).write_text();
    demand_.add_marked();
    // One request may add others
    for (std::size_t next = 0; next < program_.requests.size(); ++next) generate(program_.requests[next]);
    if (!outcome_.refusals.empty()) return std::move(outcome_);
    std::vector<Function*> all;
    for (const auto& entry : generated_) append_range(all, entry.second);
    lower_regions(*program_.module, library_);
    lower(all, library_);
    for (const auto& [request, functions] : generated_) {
      for (Function* function : functions)
        if (!request->is_on_device()) inspect("lower", cut_into_pieces(*function), *request);
      inspect("lower", functions, *request);
    }
    write_exports(*program_.module, exports_);
    return std::move(outcome_);
  }

 private:
  Outcome write_text() && {
    std::vector<Derivation> derivations;
    for (const std::size_t next : seq(program_.requests.size())) {
      Request& request = program_.requests[next];
      request.is_text = true;
      auto [flow, activity, refusals] = analyse(request);
      if (refusals.empty()) refusals = find_limits(*activity);
      if (refusals.empty()) refusals = find_unwritable(*activity, *program_.spellings);
      append_range(outcome_.refusals, refusals);
      if (!refusals.empty()) continue;
      if (auto functions = transform(*activity).functions; !functions.empty())
        derivations.push_back({facts_of(*activity, functions), std::move(functions)});
    }
    outcome_.text = write_derivatives(derivations, *program_.spellings, library_, preparer_, outcome_.refusals);
    return std::move(outcome_);
  }

  /// Invalid IR would crash the compiler, or worse, not crash it.
  bool inspect(StringRef stage, ArrayRef<Function*> functions, const Request& request) {
    std::string complaint;
    raw_string_ostream stream(complaint);
    for (const Function* function : functions) {
      if (is_contained(options_.dump, stage)) errs() << "; after " << stage << "\n" << *function;
      if (!verifyFunction(*function, &stream)) continue;
      outcome_.refusals.push_back({"Ebb's " + stage.str() + " stage made invalid code",
                                   complaint,
                                   "this is a fault in Ebb; please report it",
                                   {},
                                   &request});
      return false;
    }
    return true;
  }

  /// Where an inner request has no second derivative, that is the cause of what the outer one cannot see.
  Analysis analyse(const Request& request) {
    std::vector<Refusal> inner = nesting_.resolve(*request.thunk);
    Analysis analysis = analyse_prepared(request);
    if (analysis.refusals.empty()) return analysis;
    for (Refusal& refusal : inner) refusal.request = &request;
    if (!inner.empty()) analysis.refusals = std::move(inner);
    return analysis;
  }

  /// Each target that is found for an indirect call may lead to more. A call that would be refused for
  /// want of a target becomes a foreign one, and the integers of tagged unions are told from puns.
  Analysis analyse_prepared(const Request& request) {
    if (request.is_kernel()) mark_kernel(*request.thunk);
    preparer_.finish(*request.thunk);
    for (;;) {
      Analysis analysis{std::make_unique<Flow>(program_, library_, request)};
      if (const auto targets = analysis.flow->untried_targets(); !targets.empty()) {
        preparer_.add_targets(targets);
        continue;
      }
      analysis.activity = std::make_unique<Activity>(*analysis.flow);
      analysis.refusals = find_refusals(*analysis.activity);
      if (const auto atomics = atomics_to_lock(*analysis.activity, analysis.refusals); !atomics.empty()) {
        for (Instruction* atomic : atomics) analysis.flow->uses_openmp() ? lock_around(*atomic) : make_plain(*atomic);
        continue;
      }
      SmallVector<CallBase*> unknown;
      for (const Refusal& refusal : analysis.refusals)
        if (const auto* call = dyn_cast<CallBase>(refusal.instruction);
            call && call->isIndirectCall() && library_.interface(*call) && library_.role(*call) == Role::opaque)
          unknown.push_back(const_cast<CallBase*>(call));
      const auto integers =
          analysis.refusals.empty() ? SmallVector<Instruction*>() : find_tagged_integers(*analysis.flow);
      if (unknown.empty() && integers.empty()) return analysis;
      for (Instruction* integer : integers)
        integer->setMetadata(integer_metadata, MDNode::get(integer->getContext(), {}));
      preparer_.adapt_calls(unknown);
    }
  }

  Transformed transform(const Activity& activity) {
    const Request& request = activity.flow().request();
    const Sharing sharing(activity);
    const Linearization linearization = linearize(activity, sharing);
    Transformed made;
    for (const auto& entry : linearization) made.functions.push_back(entry.second->function);
    std::optional<DeviceDerivative> device;
    if (sharing.grid()) device.emplace(activity, *sharing.grid(), *made.functions.front());
    if (!inspect("forward", made.functions, request)) return {};
    if (request.mode != Mode::forward) {
      made.functions = transpose(linearization, activity);
      if (inspect("reverse", made.functions, request) && device) made.refusal = device->finish(made.functions);
    }
    if (device) made.needs = device->needs();
    return made;
  }

  void refuse(const Request& request, ArrayRef<Refusal> refusals) {
    if (request.is_required) return append_range(outcome_.refusals, refusals);
    const std::string problem = summary(refusals.front(), library_);
    if (request.exported) return exports_.push_back({.request = &request, .problem = problem});
    outcome_.derivatives.push_back({.thunk = request.thunk->getName().str(), .needs = needs_with_problem(problem)});
  }

  /// The entry and the propagate function are among the `functions`.
  [[nodiscard]] Exported facts_of(const Activity& activity, ArrayRef<Function*> functions) const {
    const Request& request = activity.flow().request();
    const Memory& memory = activity.flow().memory();
    const bool has_result = request.exported && library_.interface(*request.exported)->has_result;
    const ArgumentSet inputs = maskTrailingOnes<ArgumentSet>(request.arguments.size() - (has_result ? 1 : 0));
    return {&request,
            functions[0],
            request.mode == Mode::split ? functions[1] : nullptr,
            "",
            arguments_in(memory.effects().written) & inputs,
            arguments_in(memory.effects().dirty) & inputs,
            arguments_in(activity.paired()) & inputs,
            memory.wrote_global(true)};
  }

  Derived derive_nested(const Request& request) {
    auto [flow, activity, refusals] = analyse(request);
    if (refusals.empty()) refusals = find_limits(*activity);
    if (!refusals.empty() || !inspect("prepare", flow->functions(), request)) return {.refusals = std::move(refusals)};
    const std::vector<Function*> functions = transform(*activity).functions;
    return functions.empty() ? Derived() : Derived{facts_of(*activity, functions), functions};
  }

  /// The forward derivative is exported as ordinary code, with derivatives of its own.
  void export_twice(const Request& request) {
    const Derived& derived = nesting_.derive(request);
    append_range(outcome_.refusals, derived.refusals);
    const Interface& interface = *library_.interface(*request.exported);
    if (derived.functions.empty() || !has_forward_interface(interface)) return;
    exports_.push_back(derived.facts);
    derived.facts.entry->addFnAttr(add_forward_interface(interface, program_));
    for (const Mode mode : {Mode::forward, Mode::split}) demand_.add(*derived.facts.entry, mode, true);
  }

  void generate(Request& request) {
    if (request.is_nested) return export_twice(request);
    auto [flow, activity, refusals] = analyse(request);
    if (refusals.empty()) refusals = narrow_or_refuse(request, *activity);
    if (!refusals.empty()) refuse(request, refusals);
    if (!inspect("prepare", flow->functions(), request) || !refusals.empty()) return;
    Remarks remarks(request, library_);
    request.remarks = options_.explains && request.is_required ? &remarks : nullptr;
    request.traps_nan = options_.traps_nan && !request.is_on_device();
    const auto [functions, needs, refusal] = transform(*activity);
    if (std::exchange(request.remarks, nullptr)) remarks.print(errs());
    if (refusal) return refuse(request, *refusal);
    if (functions.empty()) return;
    generated_[&request] = functions;
    for (const CallBase* call : flow->active_foreign_calls()) demand_.add_targets_of(*call, *flow);
    demand_.add_operations(*flow);

    const Exported facts = facts_of(*activity, functions);
    publish(*facts.entry, request,
            request.carried == Carried::pattern ? "pattern" : entry_names[static_cast<int>(request.mode)], library_);
    if (facts.propagate) publish(*facts.propagate, request, "propagate", library_);
    Function* measure =
        needs.tape_size == detail::TapeSize::fixed ? nullptr : publish(*functions.back(), request, "measure", library_);
    if (request.exported && request.is_on_device()) return;
    if (request.exported) return exports_.push_back(facts);
    const auto name_of = [](const Function* function) { return function ? function->getName().str() : ""; };
    outcome_.derivatives.push_back({name_of(request.thunk), name_of(facts.entry), name_of(facts.propagate),
                                    facts.written, facts.paired, short_text(request.place), name_of(measure),
                                    request.thunk->getFnAttribute(kernel_attribute).getValueAsString().str(), needs,
                                    request.lanes});
  }

  Program& program_;
  Library library_;
  Preparer preparer_;
  Demand demand_;
  Nesting nesting_;
  const Options& options_;
  MapVector<const Request*, std::vector<Function*>> generated_;
  std::vector<Exported> exports_;
  Outcome outcome_;
};

}  // namespace

Outcome differentiate(Program& program, const Options& options) { return Pipeline(program, options).run(); }

}  // namespace ebb::compiler
