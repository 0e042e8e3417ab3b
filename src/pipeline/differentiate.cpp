#include "pipeline/differentiate.hpp"

#include <llvm/Support/TimeProfiler.h>

#include "analysis/limits.hpp"
#include "analysis/routines.hpp"
#include "ir/remarks.hpp"
#include "lower/environment.hpp"
#include "lower/lower.hpp"
#include "lower/pieces.hpp"
#include "nested/dispatch.hpp"
#include "pipeline/gaps.hpp"
#include "pipeline/publish.hpp"
#include "pipeline/text.hpp"
#include "prepare/sizes.hpp"
#include "short_cuts/iterations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Pipeline : Compilation {
 public:
  Pipeline(Program& of, const Options& with)
      : Compilation(of, with), demand_(of, library), nesting_(*this, demand_), publisher_(*this) {}

  Outcome run() && {
    if (program.spellings) {
      write_text(*this, nesting_);
    } else {
      generate_all();
      if (outcome.refusals.empty()) lower_all();
    }
    return std::move(outcome);
  }

 private:
  /// One request may add others. A request that would replace routines with their slower loops goes last, because all
  /// requests share the functions.
  void generate_all() {
    demand_.add_marked();
    if (any_of(program.requests,
               [&](const Request& any) { return any.is_nested || nesting_.has_inner_request(*any.thunk); }))
      preparer.expect_higher_orders();
    SmallVector<const Request*> waiting;
    std::size_t next = 0;
    for (; next < program.requests.size(); ++next) {
      const Request& request = program.requests[next];
      const bool waits = !can_call_routines(request) || nesting_.has_inner_request(*request.thunk);
      waits ? waiting.push_back(&request) : generate(with_options(request));
    }
    for (const Request* request : waiting) generate(with_options(*request));
    for (; next < program.requests.size(); ++next) generate(with_options(program.requests[next]));
  }

  /// Takes one request through prepare, analysis, forward, reverse and checkpoint.
  void generate(const Request& request) {
    if (!options.only_function.empty() && request.function_name != options.only_function) return;
    const TimeTraceScope time("Ebb derivative", [&] { return request.title(); });
    options.on_start(request);
    if (const auto oversized = find_oversized(request, library); !oversized.empty())
      return publisher_.refuse(request, oversized);
    // Only the mark EBB_TWICE_DIFFERENTIABLE adds a nested request to the list.
    if (request.is_nested) return export_twice(request);

    // This generates any inner requests first, and then calls `analyse`.
    const unsigned earlier_gaps = gaps;
    auto [flow, activity, refusals] = nesting_.analyse_outer(request);
    if (refusals.empty()) {
      refusals = find_limits(*activity);
      if (!refusals.empty() && request.carried == Carried::lanes_or_number)
        return generate(with_options(in_one_direction(request)));
    }
    if (gaps > earlier_gaps && is_left_to_link(request, refusals)) return;
    if (!refusals.empty()) publisher_.refuse(request, refusals);
    if (!inspect("prepare", flow->functions(), request) || !refusals.empty()) return;

    if (request.remarks) explain_iterations(*flow, *request.remarks);
    const Derived derived = transform(*activity, *this);
    if (request.remarks) request.remarks->print(*options.output);
    if (!derived.refusals.empty()) publisher_.refuse(request, derived.refusals);
    if (derived.functions.empty()) return;

    generated_.emplace_back(&request, derived.functions);
    demand_.add_callees(*flow);
    publisher_.publish(derived, *activity);
  }

  /// Replaces the typed operations of all derivatives at once, since they share functions.
  void lower_all() {
    const TimeTraceScope time("Ebb lower");
    std::vector<Function*> all;
    for (const auto& entry : generated_) append_range(all, entry.second);
    library.platform().lower_regions(*program.module, library);
    lower(all, library);
    guard_stack(all, library);
    for (const auto& [request, functions] : generated_) {
      options.on_start(*request);
      for (Function* function : functions)
        if (!request->is_on_device()) inspect("lower", cut_into_pieces(*function), *request);
      for (Function* entry : ArrayRef(functions).take_front(request->mode == Mode::split ? 2 : 1))
        if (!request->exported) guard_traps(*entry, *request->thunk, library);
      inspect("lower", functions, *request);
    }
    write_exports(*program.module, publisher_.exports);
  }

  /// The forward derivative is exported as ordinary code, with derivatives of its own.
  void export_twice(const Request& request) {
    const Derived& derived = nesting_.derive(request);
    if (derived.has_gaps && is_left_to_link(request, derived.refusals)) return;
    append_range(outcome.refusals, derived.refusals);
    const Interface& interface = *library.interface(*request.exported);
    if (derived.functions.empty() || !has_forward_interface(interface)) return;
    publisher_.exports.push_back(derived.facts);
    derived.facts.entry->addFnAttr(add_forward_interface(interface, program));
    for (const Mode mode : {Mode::forward, Mode::split}) demand_.add(*derived.facts.entry, mode, true);
  }

  /// Lists a request with gaps for the link step. Returns whether that step alone will make its derivative.
  bool is_left_to_link(const Request& request, ArrayRef<Refusal> refusals) {
    const bool has_fallback = refusals.empty() || !request.is_required;
    return wait_for_link(request, has_fallback, *this) && !has_fallback;
  }

  const Request& with_options(Request request) {
    request.traps_nan = options.traps_nan && !request.is_on_device();
    if (options.explains && request.is_required) request.remarks = std::make_shared<Remarks>(request, program);
    return keep(std::move(request));
  }

  static Request in_one_direction(Request request) {
    request.carried = Carried::number;
    request.width = 1;
    return request;
  }

  Demand demand_;
  Nesting nesting_;
  Publisher publisher_;
  std::vector<std::pair<const Request*, std::vector<Function*>>> generated_;
};

}  // namespace

Outcome differentiate(Program& program, const Options& options) { return Pipeline(program, options).run(); }

}  // namespace ebb::compiler
