// Runs Ebb's stages on a program that -fplugin-arg-ebb-save=FILE has saved, and prints their IR or an analysis.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/WithColor.h>
#include <llvm/Support/thread.h>

#include "ir/program_file.hpp"
#include "pipeline/differentiate.hpp"

using namespace llvm;
using namespace ebb::compiler;

namespace {

int fail(const Twine& problem) {
  WithColor::error(errs(), "ebb-opt") << problem << '\n';
  return 2;
}

/// Returns the last stage that is needed to print all of these. The analyses come with prepare.
StringRef last_stage_for(ArrayRef<std::string> printed) {
  for (const StringRef stage : reverse(stage_names))
    if (is_contained(printed, stage)) return stage;
  return stage_names[0];
}

int run(Program& program, const Options& options) {
  Outcome outcome;
  llvm::thread(std::optional(stage_stack_bytes), [&] { outcome = differentiate(program, options); }).join();
  for (const Refusal& refusal : outcome.refusals) {
    const auto own = find_if(refusal.places, [&](const Place& place) { return program.is_users_file(place.file); });
    WithColor::error(errs(), short_text(own == refusal.places.end() ? refusal.request->place : *own))
        << refusal.problem << "; " << refusal.remedy << '\n';
  }
  return outcome.refusals.empty() ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  const InitLLVM library(count, words);
  const std::string choices = join(printable_names(), ", ");
  const std::string help = "Print the IR after a stage, or an analysis: " + choices;
  cl::OptionCategory category("Options");
  const cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("FILE"), cl::cat(category));
  const cl::list<std::string> printed("print", cl::CommaSeparated, cl::OneOrMore, cl::value_desc("NAME"),
                                      cl::desc(help), cl::cat(category));
  const cl::opt<std::string> only("function", cl::value_desc("NAME"),
                                  cl::desc("Take only the requests for this function"), cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(count, words, "Runs Ebb's stages on a saved program, as far as --print needs them.\n");

  const Options options{.printed = {printed.begin(), printed.end()},
                        .output = &outs(),
                        .last_stage = last_stage_for(printed).str(),
                        .only_function = only};
  for (const std::string& name : printed)
    if (!is_contained(printable_names(), name))
      return fail("cannot print '" + Twine(name) + "'; choose from " + choices);

  const auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file) return fail("cannot read " + path + ": " + file.getError().message());
  LLVMContext context;
  Expected<Program> program = read_program(**file, context);
  if (!program) return fail("cannot read " + path + ": " + toString(program.takeError()));
  if (!only.empty() &&
      none_of(program->requests, [&](const Request& request) { return request.function_name == only; }))
    return fail(path + " has no request for '" + only + "'");
  return run(*program, options);
}
