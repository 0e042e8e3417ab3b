#include "frontend/declared.hpp"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "frontend/companions.hpp"
#include "frontend/declared_types.hpp"
#include "frontend/generated_source.hpp"
#include "frontend/marks.hpp"
#include "frontend/report.hpp"

using namespace clang;
using llvm::formatv;

namespace ebb::compiler {
namespace {

constexpr llvm::StringLiteral mark_prefix = "ebb::declared_";

/// Writes the definition of a declared derivative. Its parameters are named ebb_0, ebb_1 and so on.
class Definition {
 public:
  Definition(const Declaration& declared, Sema& sema) : declared_(declared), count_(declared.count()) {
    for (const ParmVarDecl* parameter : declared.function.parameters()) add_type(parameter->getType(), sema);
    add_type(declared.function.getReturnType(), sema);
  }

  [[nodiscard]] std::string in_cpp() const {
    const std::string arguments =
        each(count_,
             [&](unsigned index) { return formatv("static_cast<{0}&&>(ebb_{1})", types_[index], index).str(); }) +
        each(count_, [&](unsigned index) {
          return formatv("(::ebb::detail::{0}Of<{1}>)ebb_{2}", declared_.is_forward() ? "Tangent" : "Adjoint",
                         types_[index], count_ + index)
              .str();
        });
    std::string chosen;
    for (const unsigned index : llvm::seq(count_))
      if (detail::contains(declared_.named, index)) chosen += ", " + std::to_string(index);
    const std::string request =
        qualified_name(declared_.target) + (chosen.empty() ? "" : ", ::ebb::wrt<" + without_comma(chosen) + ">");
    if (mode() == Mode::split)
      return head() + "{ return ::ebb::detail::hold(::ebb::split(" + request + ").primal(" + without_comma(arguments) +
             ")); }";
    const std::string call =
        formatv("::ebb::{0}({1})({2})", declared_.is_forward() ? "jvp" : "gradient", request, without_comma(arguments));
    if (!has_tangent()) return head() + "{ return " + call + "; }";
    return head() + "{ const auto ebb_result = " + call + "; " + give_tangent("ebb_result.tangent") +
           "return ebb_result.value; }";
  }

  [[nodiscard]] std::string in_c() const { return thunk() + runner() + head() + body_in_c(); }

 private:
  void add_type(QualType type, Sema& sema) {
    const SourceLocation location = declared_.function.getLocation();
    types_.push_back(declare_alias(
        formatv("ebb_{0}_{1}_{2}", declared_.function.getName(), location.getRawEncoding(), types_.size()), type,
        location, sema));
  }

  [[nodiscard]] const std::string& result() const { return types_.back(); }
  [[nodiscard]] Mode mode() const {
    if (declared_.is_forward()) return Mode::forward;
    return declared_.job == Declaration::Job::primal ? Mode::split : Mode::gradient;
  }
  [[nodiscard]] bool has_tangent() const { return declared_.is_forward() && declared_.has_result(); }
  [[nodiscard]] std::string returned() const { return declared_.is_forward() ? "void" : result(); }
  [[nodiscard]] std::string helper(StringRef job) const {
    return formatv("ebb_detail_{0}_{1}", job, declared_.function.getName());
  }

  [[nodiscard]] std::string give_tangent(StringRef tangent) const {
    return has_tangent() ? formatv("if (ebb_{0}) *ebb_{0} = {1}; ", 2 * count_, tangent).str() : "";
  }

  /// A declaration in a header is defined in each file that includes it, so the definition is weak.
  [[nodiscard]] std::string head() const {
    const std::string parameters =
        each(types_.size() - 1, [&](unsigned index) { return formatv("{0} ebb_{1}", types_[index], index).str(); });
    return formatv("{0} {1} {2}({3}) ", declared_.function.isExternallyVisible() ? "__attribute__((weak))" : "static",
                   result(), declared_.function.getName(), parameters.empty() ? "void" : without_comma(parameters));
  }

  /// The thunk has the parameters of a detail::Thunk.
  [[nodiscard]] std::string thunk() const {
    const bool is_shared = declared_.function.isExternallyVisible() && declared_.target.isExternallyVisible();
    const std::string parameters =
        each(count_, [&](unsigned index) { return formatv("{0}* ebb_{1}", types_[index], index).str(); }) +
        (has_tangent() ? ", " + result() + "* ebb_result" : "");
    const std::string arguments = each(count_, [](unsigned index) { return formatv("*ebb_{0}", index).str(); });
    return formatv("{0} __attribute__((annotate(\"ebb::thunk\", {1}))) {2} {3}(void* ebb_callable{4}) ",
                   is_shared ? "__attribute__((weak, visibility(\"hidden\")))" : "static", declared_.target.getName(),
                   mode() == Mode::split ? "void" : returned(), helper("thunk"), parameters)
               .str() +
           (has_tangent() ? "{ *ebb_result = " : "{ return ") + declared_.target.getNameAsString() + "(" +
           without_comma(arguments) + "); } ";
  }

  /// The runner calls the derivative, whose parameters are all pointers: the thunk's, the arena, the pairings, and a
  /// shadow for each argument.
  [[nodiscard]] std::string runner() const {
    const unsigned pointers = 3 + (2 * (count_ + (has_tangent() ? 1 : 0)));
    const bool returns = mode() == Mode::split || (declared_.has_result() && !declared_.is_forward());
    return "static void " + helper("run") + "(void* ebb_entry, void* const* ebb_all, void* ebb_result) { " +
           (returns ? "*(" + result() + "*)ebb_result = " : "") + "((" + returned() + " (*)(" +
           without_comma(each(pointers, [](unsigned) { return "void*"; })) + "))ebb_entry)(" +
           without_comma(each(pointers, [](unsigned index) { return formatv("ebb_all[{0}]", index).str(); })) + "); } ";
  }

  [[nodiscard]] std::string part(Part which) const {
    return formatv("ebb_generated((const void*){0}, {1}, {2}ULL, {3}, 0, 0, 1), ", helper("thunk"),
                   static_cast<int>(mode()), declared_.named, static_cast<int>(which));
  }

  [[nodiscard]] std::string argument(unsigned index) const {
    const QualType type = declared_.function.getParamDecl(index)->getType();
    const QualType object = type->isPointerType() ? type->getPointeeType() : type;
    const bool has_numbers = type->isPointerType() && !object->isIncompleteType() && !object->isFunctionType() &&
                             !object->isVariablyModifiedType() && !object->isIntegralOrEnumerationType();
    return "{" +
           formatv("&ebb_{0}, (void*)ebb_{1}, {2}, {3}, 0{4}", index, count_ + index, type->isPointerType() ? 1 : 0,
                   has_numbers ? formatv("sizeof *ebb_{0}", index).str() : "0",
                   shared_pointers(index, type->isPointerType(), type->isPointerType() ? object : type, 0))
               .str() +
           "}";
  }

  /// Returns a further operand of `||` for each member that points to numbers. It is true if the adjoint has the same
  /// pointer, as a copy of the struct would.
  [[nodiscard]] std::string shared_pointers(unsigned index, bool is_pointer, QualType type, std::int64_t offset) const {
    if (type->isPointerType() && type->getPointeeType()->isRealFloatingType()) {
      const std::string own =
          formatv("*(void* const*)((const char*){0}ebb_{1} + {2})", is_pointer ? "" : "&", index, offset);
      const std::string exists = is_pointer ? formatv("ebb_{0} && ", index).str() : "";
      return formatv(" || (ebb_{0} && {3}{1} && {1} == *(void* const*)((const char*)ebb_{0} + {2}))", count_ + index,
                     own, offset, exists);
    }
    const RecordDecl* record = type->isStructureType() ? type->getAsRecordDecl()->getDefinition() : nullptr;
    std::string tests;
    if (!record) return tests;
    for (const FieldDecl* field : record->fields())
      tests += shared_pointers(index, is_pointer, field->getType(),
                               offset + static_cast<std::int64_t>(field->getASTContext().getFieldOffset(field) / 8));
    return tests;
  }

  /// The last argument is the result, whose shadow is its tangent.
  [[nodiscard]] std::string body_in_c() const {
    const std::string number = declared_.has_result() ? result() : "double";
    const std::string start = "{ " + number +
                              " ebb_value = 0, ebb_tangent = 0; struct EbbDetailArgument ebb_arguments[] = {" +
                              without_comma(each(count_, [&](unsigned index) { return argument(index); }) +
                                            ", {&ebb_value, &ebb_tangent, 0, sizeof ebb_value, 0}") +
                              "}; ";
    const std::string parts =
        helper("run") + ", " + part(Part::entry) + part(Part::written) + part(Part::paired) + part(Part::place);
    if (mode() == Mode::split)
      return start + "return ebb_detail_record(" + parts + part(Part::propagate) + std::to_string(count_) +
             ", ebb_arguments); }";
    return start + "if (!ebb_detail_call(" + parts +
           formatv("{0}, {1}, {2}, ebb_arguments)) ", declared_.is_forward() ? 1 : 0, has_tangent() ? 1 : 0, count_)
               .str() +
           "ebb_value = ebb_tangent = __builtin_nan(\"\"); " + give_tangent("ebb_tangent") +
           (declared_.has_result() ? "return ebb_value; }" : "}");
  }

  const Declaration& declared_;
  unsigned count_;
  std::vector<std::string> types_;  ///< The names of the parameters' types, and then of the result's.
};

std::string attachment(const Declaration& declared, const FunctionDecl* extents,
                       llvm::function_ref<std::string(const FunctionDecl&)> name_of) {
  return formatv("static_assert(::ebb::detail::attach<::ebb::detail::{0}Function<&{1}, &{2}, {3}>>(\"{1}\"));",
                 declared.is_forward() ? "Jvp" : "Pullback", name_of(declared.target), name_of(declared.function),
                 extents ? "&" + name_of(*extents) : "nullptr");
}

class Handler : public PragmaHandler {
 public:
  Handler(Sema& sema, std::vector<StoredFile::Companion>& companions)
      : PragmaHandler("declared"), sema_(sema), companions_(companions) {}

  void HandlePragma(Preprocessor& preprocessor, PragmaIntroducer introducer, Token&) override {
    preprocessor.DiscardUntilEndOfDirective();
    FunctionDecl* function = nullptr;
    for (Decl* declaration : sema_.CurContext->noload_decls()) function = dyn_cast<FunctionDecl>(declaration);
    if (!sema_.CurContext->getRedeclContext()->isFileContext() || !function || !function->getIdentifier())
      return report_error(sema_.Context, introducer.Loc, "this derivative is not declared as a plain function",
                          "declare it outside any function, class or template");
    const AnnotateAttr* mark = take_mark(*function);
    if (!mark || function->isInvalidDecl() || !done_.insert(function->getCanonicalDecl()).second) return;
    const FunctionDecl* target = function_in(*mark);
    if (!target)
      return report_error(sema_.Context, function->getLocation(), "the argument of this macro is not a function",
                          "give it the name of a function that is declared above");
    using Job = Declaration::Job;
    const Declaration declared{*function, *target,
                               llvm::StringSwitch<Job>(mark->getAnnotation().substr(mark_prefix.size()))
                                   .Case("gradient", Job::gradient)
                                   .Case("jvp", Job::jvp)
                                   .Case("primal", Job::primal)
                                   .Case("jvp_rule", Job::jvp_rule)
                                   .Case("pullback_rule", Job::pullback_rule)
                                   .Default(Job::extents),
                               named_in(*mark)};
    if (!check_types(declared)) return;
    if (declared.job == Job::extents) return static_cast<void>(extents_[target->getCanonicalDecl()] = function);
    if (!declared.is_request()) return add_rule(declared);
    const Definition definition(declared, sema_);
    read(sema_.getLangOpts().CPlusPlus ? definition.in_cpp() : definition.in_c(), *function);
  }

 private:
  /// The mark is removed, because Clang would list both functions in the object file as if their addresses were taken.
  static const AnnotateAttr* take_mark(FunctionDecl& function) {
    for (AnnotateAttr* mark : function.specific_attrs<AnnotateAttr>())
      if (mark->getAnnotation().starts_with(mark_prefix)) {
        llvm::erase(function.getAttrs(), mark);
        return mark;
      }
    return nullptr;
  }

  /// A second argument of the mark may limit the request to some arguments.
  [[nodiscard]] std::uint64_t named_in(const AnnotateAttr& mark) const {
    const std::uint64_t named =
        mark.args_size() == 2 ? mark.args_begin()[1]->EvaluateKnownConstInt(sema_.Context).getZExtValue() : 0;
    return named != 0 ? named : ~std::uint64_t{0};
  }

  void add_rule(const Declaration& declared) {
    const FunctionDecl* extents = extents_.lookup(declared.target.getCanonicalDecl());
    const auto fail = [&](const std::string& problem, const std::string& remedy) {
      report_error(sema_.Context, declared.function.getLocation(), problem, remedy);
    };
    const std::string needs_cpp = "write this rule with EBB_RULE, in a C++ file of the same program";
    for (const ParmVarDecl* parameter : declared.target.parameters()) {
      const QualType type = parameter->getType();
      if (type->isVoidPointerType() || type->isArithmeticType()) continue;
      if (!type->isPointerType() || !type->getPointeeType()->isArithmeticType())
        return fail("this kind of rule takes only numbers, integers, arrays of those, and 'void*'", needs_cpp);
      if (!extents && !declared.is_forward())
        return fail("Ebb must copy this pullback's arrays, and does not know their lengths",
                    "declare a function with EBB_EXTENTS above this one");
    }
    if (sema_.getLangOpts().CPlusPlus) return read(attachment(declared, extents, qualified_name), declared.function);
    std::string text;
    for (const FunctionDecl* function : {&declared.target, &declared.function, extents}) {
      if (!function) continue;
      const auto in_cpp = declare_in_cpp(*function, false);
      if (!in_cpp) return fail("a rule in C cannot take this type of number", needs_cpp);
      if (!function->isExternallyVisible())
        return fail("a rule in C cannot use the static function '" + function->getNameAsString() + "'",
                    "remove 'static'");
      text += *in_cpp;
    }
    companions_.push_back(
        {declared.target.getNameAsString(),
         text + attachment(declared, extents, [](const FunctionDecl& any) { return any.getNameAsString(); }) + "\n"});
  }

  void read(StringRef text, const FunctionDecl& function) {
    SourceManager& sources = sema_.getSourceManager();
    sema_.getPreprocessor().EnterSourceFile(
        sources.createFileID(
            llvm::MemoryBuffer::getMemBufferCopy(located(text, function.getLocation(), sources), "<ebb>"),
            SrcMgr::C_System, 0, 0, function.getLocation()),
        nullptr, function.getLocation());
  }

  Sema& sema_;
  std::vector<StoredFile::Companion>& companions_;
  llvm::DenseSet<const FunctionDecl*> done_;
  llvm::DenseMap<const FunctionDecl*, const FunctionDecl*> extents_;
};

}  // namespace

void handle_declared_derivatives(Sema& sema, std::vector<StoredFile::Companion>& companions) {
  sema.getPreprocessor().AddPragmaHandler("ebb", new Handler(sema, companions));
}

}  // namespace ebb::compiler
