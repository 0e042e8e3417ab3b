#include "frontend/report.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/SourceManagerInternals.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// Returns the location that a #line directive or a line marker maps to this place. It is invalid if there is none.
SourceLocation renamed_location_of(const Place& place, SourceManager& sources) {
  for (const auto& [file, markers] : sources.getLineTable())
    for (const LineEntry& marker : markers) {
      if (marker.LineNo > place.line) continue;
      const unsigned line = sources.getLineNumber(file, marker.FileOffset) + 1 + (place.line - marker.LineNo);
      const SourceLocation location = sources.translateLineCol(file, line, std::max(place.column, 1U));
      const PresumedLoc presumed = sources.getPresumedLoc(location);
      if (presumed.isValid() && presumed.getLine() == place.line &&
          StringRef(place.file).ends_with(llvm::sys::path::remove_leading_dotslash(presumed.getFilename())))
        return location;
    }
  return {};
}

/// The result is invalid if the place names no file of this compilation.
SourceLocation location_of(const Place& place, SourceManager& sources) {
  if (const SourceLocation renamed = renamed_location_of(place, sources); renamed.isValid()) return renamed;
  const OptionalFileEntryRef file = sources.getFileManager().getOptionalFileRef(place.file);
  const FileID id = file ? sources.translateFile(*file) : FileID();
  return id.isValid() ? sources.translateLineCol(id, place.line, std::max(place.column, 1U)) : SourceLocation();
}

void emit(DiagnosticsEngine::Level level, const Place* place, const std::string& text, CompilerInstance& compiler) {
  const SourceLocation location = place ? location_of(*place, compiler.getSourceManager()) : SourceLocation();
  const std::string prefix =
      place && location.isInvalid() ? place->file + ":" + std::to_string(place->line) + ": " : "";
  compiler.getDiagnostics().Report(location, compiler.getDiagnostics().getCustomDiagID(level, "%0")) << prefix + text;
}

}  // namespace

void report(ArrayRef<Refusal> refusals, CompilerInstance& compiler) {
  SourceManager& sources = compiler.getSourceManager();
  const auto is_users = [&](const Place& place) {
    const SourceLocation location = location_of(place, sources);
    return !is_ebbs_header(place.file) && (location.isInvalid() || !sources.isInSystemHeader(location));
  };
  for (const Message& message : messages_for(refusals, is_users))
    emit(message.is_error ? DiagnosticsEngine::Error : DiagnosticsEngine::Note,
         message.place ? &*message.place : nullptr, message.text, compiler);
}

void refuse_cuda(const Program& program, CompilerInstance& compiler) {
  std::vector<Refusal> refusals;
  refusals.reserve(program.requests.size());
  for (const Request& request : program.requests)
    refusals.push_back({.problem = "cannot differentiate CUDA code under Clang " + std::to_string(LLVM_VERSION_MAJOR),
                        .remedy = "build Ebb for Clang 22",
                        .request = &request});
  report(refusals, compiler);
}

void report_error(const ASTContext& context, SourceLocation location, const std::string& problem,
                  const std::string& remedy) {
  DiagnosticsEngine& diagnostics = context.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << problem;
  diagnostics.Report(diagnostics.getCustomDiagID(DiagnosticsEngine::Note, "%0")) << remedy;
}

}  // namespace ebb::compiler
