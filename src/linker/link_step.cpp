#include "linker/link_step.hpp"

#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>

#include "linker/command.hpp"
#include "linker/companion.hpp"
#include "linker/derive.hpp"
#include "linker/errors.hpp"
#include "linker/imports.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A linker names a missing table in its messages, and some linkers also do in the result.
void check_tables(const Binary& output, StringRef messages) {
  std::vector<StringRef> known;
  for (const StoredFile& file : output.files)
    for (const Waiting& waiting : file.waiting)
      if (!waiting.has_fallback) known.push_back(StringRef(waiting.table).substr(missing_table_prefix.size()));
  const std::string text = messages.str() + join(output.imported.keys(), "\n");
  for (const StringRef rest : drop_begin(split(text, missing_table_prefix)))
    if (none_of(known, [&](StringRef table) { return rest.starts_with(table); }))
      fail("an object of this link asks for a derivative, but has lost the bodies that Ebb stored in it",
           "compile it again, and strip only the program or the shared library");
}

/// A derivative that was made in its own file took each template's body on trust. Importing one that has a
/// specialisation in another file reports that.
void check_templates(const Catalogue& catalogue) {
  const Binary& output = catalogue.output();
  for (const StoredFile& file : output.files)
    for (const std::string& symbol : file.templates) {
      if (!catalogue.specialiser(symbol, output)) continue;
      LLVMContext context;
      Imports imports(catalogue, context);
      Unit& unit = imports.open({&file, &output});
      imports.add(unit, *unit.program.module->getNamedValue(symbol));
    }
}

std::vector<Job> jobs_for(const Catalogue& catalogue, bool is_shared) {
  std::vector<Job> jobs;
  StringSet<> tables;
  for (const StoredFile& file : catalogue.output().files) {
    const Source source{&file, &catalogue.output()};
    Job job{source, source, {}, is_shared};
    const bool can_improve = catalogue.can_improve(file);
    for (const Waiting& waiting : file.waiting)
      if ((can_improve || !waiting.has_fallback) && tables.insert(waiting.table).second)
        job.waiting.push_back(&waiting);
    if (!job.waiting.empty()) jobs.push_back(std::move(job));
  }
  return jobs;
}

/// Returns the paths of the objects with the derivatives.
std::vector<std::string> make_derivatives(const Command& command, StringRef messages, StringRef own_path) {
  Binary output = Binary::read(command.output);
  output.name = command.output;
  check_tables(output, messages);
  const bool waits = any_of(output.files, [](const StoredFile& file) { return !file.waiting.empty(); });
  if (!waits && all_of(output.files, [](const StoredFile& file) { return file.templates.empty(); })) return {};
  if (command.allows_duplicates())
    for (StoredFile& file : output.files) file.definitions.clear();
  const std::vector<Binary> libraries = waits ? libraries_of(output, command.folders) : std::vector<Binary>();
  Catalogue catalogue(output, libraries, command.redirected);
  check_templates(catalogue);
  std::vector<Job> jobs = jobs_for(catalogue, command.is_shared());
  if (jobs.empty()) return {};

  const Cache cache(own_path);
  Binary companion;
  if (catalogue.has_companions() || any_of(jobs, [](const Job& job) { return !job.source.file->has_support; })) {
    const StringRef prefix = sys::path::parent_path(sys::path::parent_path(sys::path::parent_path(own_path)));
    companion = compile_companion(catalogue, (prefix + "/bin/ebb++").str(), cache);
    catalogue.add_descriptions({&companion.files.front(), &output});
  }
  std::vector<std::string> objects;
  bool has_failed = false;
  for (Job& job : jobs) {
    if (!job.source.file->has_support) job.support.file = &companion.files.front();
    const std::optional<std::string> object = derive(job, catalogue, cache);
    has_failed |= !object;
    if (object && !object->empty()) objects.push_back(temporary_file("o", *object));
  }
  if (has_failed) stop();
  return objects;
}

}  // namespace

void run_link_step(ArrayRef<const char*> words, StringRef own_path) {
  const Command command(words, own_path);
  if (!command.makes_binary()) stop(command.run());
  const std::string log = temporary_file("txt");
  // The trial's result lacks its derivatives, so it must not outlive a failure.
  sys::RemoveFileOnSignal(command.output);
  int status = command.run_trial(log);
  const std::string messages = contents_of(log);
  if (status != 0) {
    errs() << messages;
    stop(status);
  }
  const std::vector<std::string> objects = make_derivatives(command, messages, own_path);
  if (!objects.empty() || !messages.empty() || command.strips()) status = command.run(objects);
  if (status == 0) sys::DontRemoveFileOnSignal(command.output);
  stop(status);
}

}  // namespace ebb::compiler
