#include "linker/errors.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/WithColor.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

std::string from_here(StringRef path) {
  SmallString<0> here;
  if (!sys::fs::current_path(here)) path.consume_front((here + "/").str());
  return path.str();
}

/// The source file may be gone, or may be on another machine. The message then has no quotation.
void print(const Message& message) {
  const auto kind = message.is_error ? SourceMgr::DK_Error : SourceMgr::DK_Note;
  if (!message.place) return SMDiagnostic("", kind, message.text).print(nullptr, errs());
  const Place& place = *message.place;
  const std::string path = from_here(place.file);
  SourceMgr sources;
  SMLoc start;
  if (auto file = MemoryBuffer::getFile(path))
    start = sources.FindLocForLineAndColumn(sources.AddNewSourceBuffer(std::move(*file), {}), place.line, place.column);
  if (start.isValid()) return sources.PrintMessage(errs(), start, kind, message.text);
  SMDiagnostic(path + ":" + std::to_string(place.line), kind, message.text).print(nullptr, errs());
}

}  // namespace

void stop(int status) {
  sys::RunInterruptHandlers();
  std::_Exit(status);
}

void fail(const Twine& problem, const Twine& remedy) {
  WithColor::error(errs(), "ebb") << problem << '\n';
  if (!remedy.str().empty()) WithColor::note(errs()) << remedy << '\n';
  stop();
}

void report(ArrayRef<Refusal> refusals, const Program& program) {
  for_each(messages_for(refusals, [&](const Place& place) { return program.is_users_file(place.file); }), print);
}

}  // namespace ebb::compiler
