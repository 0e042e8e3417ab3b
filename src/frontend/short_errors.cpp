#include "frontend/short_errors.hpp"

#include <clang/Basic/DiagnosticSema.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/report.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// Returns the text of a failed static_assert, or nothing for any other diagnostic.
std::optional<std::string> assertion_text(const Diagnostic& info) {
  if (info.getID() != diag::err_static_assert_failed && info.getID() != diag::err_static_assert_requirement_failed)
    return std::nullopt;
  const unsigned last = info.getNumArgs() - 1;
  if (info.getArgKind(last) != DiagnosticsEngine::ak_std_string || info.getArgStdStr(last).empty()) return std::nullopt;
  return info.getArgStdStr(last);
}

/// Returns the parameters of a function object's one call operator, as a list in parentheses.
std::optional<std::string> call_parameters(const CXXRecordDecl& type) {
  const ASTContext& context = type.getASTContext();
  const auto* call = type.lookup(context.DeclarationNames.getCXXOperatorName(OO_Call)).find_first<CXXMethodDecl>();
  if (!call) return std::nullopt;
  const auto names = llvm::map_to_vector(call->parameters(), [&](const ParmVarDecl* parameter) {
    return parameter->getType().getCanonicalType().getAsString(context.getPrintingPolicy());
  });
  return "(" + llvm::join(names, ", ") + ")";
}

/// Returns the advice for a call of a derivative with the wrong arguments, or nothing for any other diagnostic.
std::optional<std::string> wrong_call_text(const Diagnostic& info) {
  if (info.getID() != diag::err_ovl_no_viable_object_call || info.getArgKind(0) != DiagnosticsEngine::ak_qualtype)
    return std::nullopt;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a diagnostic stores a type as an integer
  const QualType type = QualType::getFromOpaquePtr(reinterpret_cast<void*>(info.getRawArg(0)));
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const auto parameters = record ? call_parameters(*record) : std::nullopt;
  if (!parameters) return std::nullopt;
  const std::string start = "this derivative takes " + *parameters + "; pass the function's own arguments";
  if (llvm::is_contained({"ebb::detail::Derivative", "ebb::detail::cuda::InThread"},
                         record->getQualifiedNameAsString()))
    return start + ", and then one adjoint or tangent for each, with nullptr for one that needs none";
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>())
    if (StringRef(alias->getDecl()->getQualifiedNameAsString()).starts_with("ebb::detail::AsValues"))
      return start + " and no adjoint, because it returns its result";
  return std::nullopt;
}

class ShortErrors : public DiagnosticConsumer {
 public:
  explicit ShortErrors(Sema& sema)
      : sema_(sema),
        owned_(sema.Diags.takeClient()),
        printer_(*sema.Diags.getClient()),
        rewritten_(sema.Diags.getDiagnosticIDs(), diagnostic_options(sema.Diags.getDiagnosticOptions()), &printer_,
                   /*ShouldOwnClient=*/false) {
    rewritten_.setSourceManager(&sema.SourceMgr);
    copy_counts();
  }

  void BeginSourceFile(const LangOptions& language, const Preprocessor* preprocessor) override {
    printer_.BeginSourceFile(language, preprocessor);
  }

  // Sema is destroyed with the file, though diagnostics may follow.
  void EndSourceFile() override {
    has_ended_ = true;
    printer_.EndSourceFile();
    copy_counts();
  }

  void finish() override { printer_.finish(); }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& info) override {
    if (level == DiagnosticsEngine::Note) {
      handle_note(info);
    } else {
      notes_ = level == DiagnosticsEngine::Error && !has_ended_ ? shorten(info) : Notes::all;
      if (notes_ == Notes::all) printer_.HandleDiagnostic(level, info);
    }
    copy_counts();
  }

 private:
  /// Says which notes of the latest diagnostic are still to be shown.
  enum class Notes : std::uint8_t { all, in_users_code, reason, none };

  /// Reports the short form of an error, if it has one. The result is `all` if it has none.
  Notes shorten(const Diagnostic& info) {
    if (info.getLocation().isInvalid()) return Notes::all;
    blamed_ = users_location(info.getLocation());
    if (blamed_.isInvalid()) return Notes::all;
    const SourceLocation place = sema_.SourceMgr.getFileLoc(blamed_);
    const std::pair line(sema_.SourceMgr.getFileID(place), sema_.SourceMgr.getSpellingLineNumber(place));
    if (reported_lines_.contains(line)) return Notes::none;
    const auto assertion = is_in_ebb(info.getLocation()) ? assertion_text(info) : std::nullopt;
    const auto text = assertion ? assertion : wrong_call_text(info);
    if (!text) return Notes::all;
    reported_lines_.insert(line);
    emit(DiagnosticsEngine::Error, blamed_, *text);
    return assertion ? Notes::in_users_code : Notes::reason;
  }

  void handle_note(const Diagnostic& info) {
    const SourceLocation location = info.getLocation();
    if (notes_ == Notes::all ||
        (notes_ != Notes::none && location.isValid() && location != blamed_ && is_users_code(location))) {
      printer_.HandleDiagnostic(DiagnosticsEngine::Note, info);
    } else if (notes_ == Notes::reason) {
      SmallString<128> text;
      info.FormatDiagnostic(text);
      StringRef reason = text;
      if (!reason.consume_front("candidate function not viable: ")) return;
      emit(DiagnosticsEngine::Note, {}, reason);
      notes_ = Notes::in_users_code;
    }
  }

  [[nodiscard]] bool is_in_ebb(SourceLocation location) const {
    return is_ebbs_header(sema_.SourceMgr.getFilename(sema_.SourceMgr.getFileLoc(location)));
  }

  [[nodiscard]] bool is_users_code(SourceLocation location) const {
    return !is_in_ebb(location) && !sema_.SourceMgr.isInSystemHeader(sema_.SourceMgr.getFileLoc(location));
  }

  /// Returns the innermost place in the user's code on the way to `location`. It is invalid if there is none.
  [[nodiscard]] SourceLocation users_location(SourceLocation location) const {
    if (is_users_code(location)) return location;
    for (const Sema::CodeSynthesisContext& step : llvm::reverse(sema_.CodeSynthesisContexts))
      if (step.PointOfInstantiation.isValid() && is_users_code(step.PointOfInstantiation))
        return step.PointOfInstantiation;
    return {};
  }

  void emit(DiagnosticsEngine::Level level, SourceLocation location, StringRef text) {
    rewritten_.Report(location, rewritten_.getCustomDiagID(level, "%0")) << text;
  }

  /// Clang takes its exit status and its summary from these counts.
  void copy_counts() {
    NumErrors = printer_.getNumErrors();
    NumWarnings = printer_.getNumWarnings();
  }

  Sema& sema_;
  std::unique_ptr<DiagnosticConsumer> owned_;
  DiagnosticConsumer& printer_;
  DiagnosticsEngine rewritten_;  ///< The compiler's own engine cannot report while it is reporting.
  llvm::DenseSet<std::pair<FileID, unsigned>> reported_lines_;
  SourceLocation blamed_;
  Notes notes_ = Notes::all;
  bool has_ended_ = false;
};

}  // namespace

void shorten_errors(Sema& sema) { sema.Diags.setClient(new ShortErrors(sema)); }

}  // namespace ebb::compiler
