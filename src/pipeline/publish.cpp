#include "pipeline/publish.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include "analysis/single_objects.hpp"
#include "ir/symbols.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns a refusal as one line, which becomes an error at run time.
std::string summary(const Refusal& refusal, const Library& library) {
  const auto own = find_if(refusal.places, [&](const Place& place) { return library.is_users_file(place.file); });
  return short_text(own == refusal.places.end() ? refusal.request->place : *own) + ": " + refusal.problem + "; " +
         refusal.remedy;
}

std::string name_of(const Function* function) { return function ? function->getName().str() : ""; }

}  // namespace

void Publisher::name(Function* function, const Request& request, StringRef part) const {
  if (!function) return;
  const auto exported =
      request.exported ? library_.platform().export_name(*request.exported, part, library_) : std::nullopt;
  const auto arguments = map_to_vector(request.arguments, [](const auto& argument) { return argument.name; });
  function->setName(exported.value_or(derivative_symbol(part, request.function_name, request.named, arguments)));
  function->setLinkage(GlobalValue::ExternalLinkage);
}

void Publisher::publish(const Derived& derived, const Activity& activity) {
  const Flow& flow = activity.flow();
  const Request& request = flow.request();
  const Exported& facts = derived.facts;
  Function* measure = derived.needs.tape_size == detail::TapeSize::fixed ? nullptr : derived.functions.back();
  name(facts.entry, request,
       request.carried == Carried::pattern ? "pattern" : entry_names[static_cast<int>(request.mode)]);
  name(facts.propagate, request, "propagate");
  name(measure, request, "measure");
  if (request.exported && !request.is_on_device()) exports.push_back(facts);
  if (derived.for_replays) exports.push_back(*derived.for_replays);
  if (request.exported) return;
  outcome_.derivatives.push_back(
      {.thunk = name_of(request.thunk),
       .entry = name_of(facts.entry),
       .propagate = name_of(facts.propagate),
       .written = facts.written,
       .paired = facts.paired,
       .place = short_text(request.place),
       .measure = name_of(measure),
       .launch_bounds = request.thunk->getFnAttribute(kernel_attribute).getValueAsString().str(),
       .needs = derived.needs,
       .width = request.width,
       .single = facts.paired == 0 ? 0 : find_single_objects(flow),
       .alone = facts.paired == 0 ? 0 : find_lone_argument(activity)});
}

void Publisher::refuse(const Request& request, ArrayRef<Refusal> refusals) {
  assert(!refusals.empty());
  if (request.is_required) return append_range(outcome_.refusals, refusals);
  const std::string problem = summary(refusals.front(), library_);
  if (request.exported) return exports.push_back({.request = &request, .problem = problem});
  Generated& refused = outcome_.derivatives.emplace_back(Generated{.thunk = name_of(request.thunk)});
  copy(StringRef(problem).take_front(sizeof refused.needs.problem - 1), refused.needs.problem);
}

}  // namespace ebb::compiler
