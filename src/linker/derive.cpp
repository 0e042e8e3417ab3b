#include "linker/derive.hpp"

#include "linker/attach.hpp"
#include "linker/errors.hpp"
#include "linker/merge.hpp"
#include "linker/object_code.hpp"
#include "pipeline/supervision.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Derivation {
 public:
  Derivation(const Job& job, const Catalogue& catalogue)
      : job_(job), catalogue_(catalogue), imports_(catalogue, context_), settings_(job.source.file->settings) {
    context_.enableDebugTypeODRUniquing();
    Unit& own = imports_.open(job.source);
    for (const Waiting* waiting : job.waiting)
      roots_.push_back({waiting, &imports_.add(own, *own.program.module->getNamedValue(waiting->symbol))});
    support_ = &imports_.open(job.support);
    for (const auto& elemental : support_->program.elementals)
      for (const auto& precision : elemental.second)
        for (Function* partial : precision) imports_.add(*support_, *partial);
    for (const auto& function : support_->program.support) imports_.add(*support_, *function.second);
    // A driver is often compiled with less optimisation than the code that it calls.
    for (const Unit& unit : imports_.units)
      settings_.level = std::max(settings_.level, unit.source.file->settings.level);
  }

  /// Returns a text that differs whenever the result may.
  [[nodiscard]] std::string key() const {
    std::string text;
    raw_string_ostream stream(text);
    stream << job_.is_shared << settings_.level << settings_.has_debug_info << settings_.traps_nan
           << join(settings_.sanitizers, ",");
    for (const Root& root : roots_) stream << '\n' << root.waiting->table;
    for (const Unit& unit : imports_.units) stream << '\n' << unit.source.file->id << name_of(unit.source.home);
    for (const Import& import : imports_.all)
      stream << '\n'
             << import.name << ' ' << (import.definition.unit ? import.definition.unit->source.file->id : 0) << ' '
             << import.is_contested << static_cast<int>(import.binding.kind) << import.binding.symbol << ' '
             << import.binding.offset << name_of(import.binding.home);
    return text;
  }

  /// Returns the object, or ends with refusals. A refused request that has a fallback keeps it, because the program
  /// was right before the link step saw more of it.
  std::optional<std::string> run() {
    SmallVector<const Import*> exports;
    for (const Root& root : roots_)
      if (root.waiting->is_export) exports.push_back(root.import);
    Program program;
    merge(imports_, *support_, exports, program);
    const Outcome outcome = differentiate_under_watch(program,
                                                      {.printed = settings_.printed,
                                                       .explains = settings_.explains,
                                                       .traps_nan = settings_.traps_nan,
                                                       .seconds = settings_.seconds},
                                                      [&](const Refusal& refusal) { report(refusal, program); });
    if (outcome.refusals.empty()) {
      attach(*program.module, imports_, roots_, outcome.derivatives, settings_.has_debug_info, job_.is_shared);
      return compile(*program.module, settings_);
    }
    const Job rest = without_fallbacks(outcome.refusals);
    if (rest.waiting.size() == job_.waiting.size()) {
      report(outcome.refusals, program);
      return std::nullopt;
    }
    return rest.waiting.empty() ? "" : Derivation(rest, catalogue_).run();
  }

 private:
  static std::string name_of(const Binary* home) {
    if (!home) return "";
    return home->is_library ? home->name + home->build_id : "+";
  }

  /// Leaves out the refused requests that have fallbacks. A refusal of an inner request counts against all of them.
  [[nodiscard]] Job without_fallbacks(ArrayRef<Refusal> refusals) const {
    StringSet<> refused;
    for (const Refusal& refusal : refusals)
      refused.insert((refusal.request->exported ? refusal.request->exported : refusal.request->thunk)->getName());
    const auto is_refused = [&](const Root& root) { return refused.contains(root.import->name); };
    const bool is_inner = none_of(roots_, is_refused);
    Job rest = job_;
    for (const Root& root : roots_)
      if (root.waiting->has_fallback && (is_inner || is_refused(root))) erase(rest.waiting, root.waiting);
    return rest;
  }

  const Job& job_;
  const Catalogue& catalogue_;
  LLVMContext context_;
  Imports imports_;
  StoredFile::Settings settings_;
  std::vector<Root> roots_;
  Unit* support_ = nullptr;
};

}  // namespace

std::optional<std::string> derive(const Job& job, const Catalogue& catalogue, const Cache& cache) {
  Derivation derivation(job, catalogue);
  // A cached result would print nothing.
  if (const auto& settings = job.source.file->settings; settings.explains || !settings.printed.empty())
    return derivation.run();
  return cache.get(derivation.key(), [&] { return derivation.run(); });
}

}  // namespace ebb::compiler
