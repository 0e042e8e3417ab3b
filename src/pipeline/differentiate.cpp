#include "pipeline/differentiate.hpp"

#include <llvm/IR/Verifier.h>
#include <llvm/Support/Path.h>

#include "analysis/refusals.hpp"
#include "prepare/prepare.hpp"
#include "reverse/reverse.hpp"
#include "storage/lower.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// "ebb.gradient.f.wrt.a.b", so that a debugger or a profiler tells the subsets apart.
std::string symbol_for(const Request& request, StringRef part) {
  std::string symbol = "ebb." + part.str() + "." + request.function_name;
  if (request.named != detail::all_arguments) symbol += ".wrt";
  for (const auto [index, argument] : enumerate(request.arguments))
    if (request.named != detail::all_arguments && ((request.named >> index) & 1) != 0) symbol += "." + argument.name;
  std::replace_if(
      symbol.begin(), symbol.end(), [](char letter) { return StringRef(" ()<>:,@\"").contains(letter); }, '_');
  return symbol;
}

class Pipeline {
 public:
  Pipeline(Program& program, ArrayRef<std::string> dump)
      : program_(program), library_(program), preparer_(program, library_), dump_(dump) {}

  Outcome run() && {
    for (const Request& request : program_.requests) generate(request);
    if (!outcome_.refusals.empty()) return std::move(outcome_);
    std::vector<Function*> all;
    for (const auto& entry : generated_) append_range(all, entry.second);
    lower(all, library_);
    for (const auto& [request, functions] : generated_) inspect("lower", functions, *request);
    return std::move(outcome_);
  }

 private:
  /// Invalid IR would crash the compiler, or worse, not crash it.
  bool inspect(StringRef stage, ArrayRef<Function*> functions, const Request& request) {
    std::string complaint;
    raw_string_ostream stream(complaint);
    for (const Function* function : functions) {
      if (is_contained(dump_, stage)) errs() << "; after " << stage << "\n" << *function;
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

  /// Each target that is found for an indirect call may lead to more.
  std::unique_ptr<Flow> analyse(const Request& request) {
    for (;;) {
      auto flow = std::make_unique<Flow>(program_, library_, request);
      const auto targets = flow->untried_targets();
      if (targets.empty()) return flow;
      preparer_.add_targets(targets);
    }
  }

  void generate(const Request& request) {
    const std::unique_ptr<Flow> analysed = analyse(request);
    const Flow& flow = *analysed;
    const Activity activity(flow);
    const std::vector<Refusal> refusals = find_refusals(activity);
    append_range(outcome_.refusals, refusals);
    if (!inspect("prepare", flow.functions(), request) || !refusals.empty()) return;

    const Linearization linearization = linearize(activity);
    std::vector<Function*>& functions = generated_[&request];
    for (const auto& entry : linearization) functions.push_back(entry.second->function);
    if (!inspect("forward", functions, request)) return;
    if (request.mode != Mode::forward) {
      functions.clear();
      for (const auto& [linear, halves] : transpose(linearization, activity)) {
        functions.push_back(halves.primal);
        if (halves.propagate != halves.primal) functions.push_back(halves.propagate);
      }
      inspect("reverse", functions, request);
    }

    const auto publish = [&](Function* function, StringRef part) {
      function->setName(symbol_for(request, part));
      function->setLinkage(GlobalValue::ExternalLinkage);
      return function->getName().str();
    };
    constexpr StringLiteral entry_names[] = {"jvp", "gradient", "primal"};
    outcome_.derivatives.push_back(
        {request.thunk->getName().str(), publish(functions[0], entry_names[static_cast<int>(request.mode)]),
         request.mode == Mode::split ? publish(functions[1], "propagate") : "", flow.memory().effects().written >> 1,
         activity.paired() >> 1,
         sys::path::filename(request.place.file).str() + ":" + std::to_string(request.place.line)});
  }

  Program& program_;
  Library library_;
  Preparer preparer_;
  ArrayRef<std::string> dump_;
  MapVector<const Request*, std::vector<Function*>> generated_;
  Outcome outcome_;
};

}  // namespace

Outcome differentiate(Program& program, ArrayRef<std::string> dump) { return Pipeline(program, dump).run(); }

}  // namespace ebb::compiler
