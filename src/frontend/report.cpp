#include "frontend/report.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSet.h>

#include "core/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// Invalid if the place names no file of this compilation, as after #line.
SourceLocation location_of(const Place& place, SourceManager& sources) {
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
  llvm::StringSet<> reported;
  for (const Refusal& refusal : refusals) {
    const Request& request = *refusal.request;
    const auto own = llvm::filter_to_vector(refusal.places, [&](const Place& place) {
      const SourceLocation location = location_of(place, sources);
      return !StringRef(place.file).contains("include/ebb/") &&
             (location.isInvalid() || !sources.isInSystemHeader(location));
    });
    const Place& place = own.empty() ? request.place : own.front();
    if (!reported.insert(place.file + ":" + std::to_string(place.line) + refusal.problem).second) continue;
    emit(DiagnosticsEngine::Error, &place, refusal.problem, compiler);
    if (!refusal.detail.empty()) emit(DiagnosticsEngine::Note, &place, refusal.detail, compiler);
    if (!own.empty() && refusal.places.front().file != place.file)
      emit(DiagnosticsEngine::Note, &refusal.places.front(), "reached here, in library code", compiler);
    if (own.size() > 1) emit(DiagnosticsEngine::Note, &own.back(), "called from here", compiler);
    emit(DiagnosticsEngine::Note, &request.place,
         request.exported ? "'" + request.function_name +
                                "' must export its derivatives, because it or a function that it overrides is marked"
                          : "in " + request.title() + " requested here",
         compiler);
    emit(DiagnosticsEngine::Note, nullptr, refusal.remedy, compiler);
  }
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
