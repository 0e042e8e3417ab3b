#include "frontend/enzyme/definition.hpp"

#include <llvm/Support/FormatVariadic.h>

#include "frontend/generated_source.hpp"
#include "frontend/report.hpp"

using namespace clang;
using llvm::formatv;

namespace ebb::compiler {
namespace {

/// A scalar within an object.
struct Leaf {
  QualType type;
  std::int64_t offset;
};

void add_leaves(QualType type, std::int64_t offset, const ASTContext& context, std::vector<Leaf>& leaves) {
  const auto add_several = [&](QualType element, std::int64_t count) {
    for (const std::int64_t index : llvm::seq(count))
      add_leaves(element, offset + (index * context.getTypeSizeInChars(element).getQuantity()), context, leaves);
  };
  if (const ConstantArrayType* array = context.getAsConstantArrayType(type))
    return add_several(array->getElementType(), array->getSExtSize());
  if (const auto* complex = type->getAs<ComplexType>()) return add_several(complex->getElementType(), 2);
  const RecordDecl* record = type->isStructureOrClassType() ? type->getAsRecordDecl() : nullptr;
  if (!record) return leaves.push_back({type, offset});
  for (const FieldDecl* field : record->fields())
    add_leaves(field->getType(), offset + static_cast<std::int64_t>(context.getFieldOffset(field) / 8), context,
               leaves);
}

class Writer {
  using Activity = EnzymeCall::Activity;
  using Job = EnzymeCall::Job;

 public:
  Writer(const EnzymeCall& call, const FunctionDecl& function, Sema& sema)
      : call_(call), function_(function), sema_(sema), context_(sema.Context), name_(function.getName()) {}

  std::string run() && {
    const std::string parameters = each(function_.getNumParams(), [&](unsigned index) {
      return formatv("{0} ebb_{1}", spell(function_.getParamDecl(index)->getType()), index).str();
    });
    const std::string head = formatv("static {0} {1}({2}) ", spell(function_.getReturnType()), name_,
                                     parameters.empty() ? "void" : without_comma(parameters));
    if (call_.job == Job::size) return head + "{ return sizeof(void*); }";
    const std::string request = call_.job == Job::reverse ? "" : wrapper() + declaration();
    const std::string work = body();
    const auto result = give_results();
    return result ? request + head + "{ " + work + *result + "}" : "";
  }

 private:
  /// A variable of the generated function that the call returns.
  struct Result {
    std::string name;
    QualType type;
  };

  [[nodiscard]] bool is_cpp() const { return context_.getLangOpts().CPlusPlus; }
  [[nodiscard]] unsigned count() const { return call_.arguments.size(); }
  [[nodiscard]] QualType value_type() const { return call_.target->getReturnType(); }

  /// The halves of a split derivative pass the result through one more argument, whose adjoint is the seed.
  [[nodiscard]] bool stores_result() const { return call_.job == Job::augment && call_.has_active_result; }
  [[nodiscard]] bool returns_result() const { return call_.job != Job::augment && call_.has_active_result; }

  std::string spell(QualType type) {
    return declare_alias(formatv("{0}_type_{1}", name_, aliases_++), type, function_.getLocation(), sema_);
  }

  /// In C++ the function may be overloaded, private or an instance of a template, so a constant points to it.
  const std::string& target() {
    if (!target_.empty()) return target_;
    if (!is_cpp()) return target_ = call_.target->getNameAsString();
    const SourceLocation location = function_.getLocation();
    const QualType type = context_.getPointerType(call_.target->getType());
    target_ = name_ + "_target";
    auto* pointer = VarDecl::Create(context_, context_.getTranslationUnitDecl(), location, location,
                                    &context_.Idents.get(target_), type.withConst(), nullptr, SC_Static);
    Expr* reference =
        DeclRefExpr::Create(context_, {}, {}, call_.target, false, location, call_.target->getType(), VK_LValue);
    pointer->setInit(
        ImplicitCastExpr::Create(context_, type, CK_FunctionToPointerDecay, reference, nullptr, VK_PRValue, {}));
    pointer->setConstexpr(true);
    declare_at_file_scope(*pointer, sema_);
    return target_;
  }

  std::string wrapper_parameters() {
    return each(count(),
                [&](unsigned index) {
                  return formatv("{0} ebb_{1}", spell(call_.arguments[index].parameter), index).str();
                }) +
           (stores_result() ? ", " + spell(value_type()) + "* ebb_value" : "");
  }

  std::string wrapper() {
    const std::string arguments = each(count(), [&](unsigned index) {
      return (is_cpp() ? "static_cast<decltype(ebb_" + std::to_string(index) + ")&&>" : "") +
             formatv("(ebb_{0})", index).str();
    });
    const std::string parameters = wrapper_parameters();
    const char* use = stores_result() ? "*ebb_value = " : "(void)";
    return formatv("static {0} {1}_f({2}) {{ {3}{4}({5}); } ", returns_result() ? spell(value_type()) : "void", name_,
                   parameters.empty() ? "void" : without_comma(parameters), returns_result() ? "return " : use,
                   target(), without_comma(arguments));
  }

  std::string declaration() {
    std::uint64_t named = stores_result() ? std::uint64_t{1} << count() : 0;
    for (const auto [index, argument] : llvm::enumerate(call_.arguments))
      if (argument.activity != Activity::constant) named |= std::uint64_t{1} << index;
    const bool is_forward = call_.job == Job::forward;
    const std::string parameters = wrapper_parameters() +
                                   each(count() + (stores_result() ? 1 : 0), [](unsigned) { return "void*"; }) +
                                   (is_forward && returns_result() ? ", " + spell(value_type()) + "*" : "");
    const char* other_result = call_.job == Job::augment ? "void*" : "void";
    const char* reverse_job = call_.job == Job::augment ? "primal" : "gradient";
    return formatv("static {0} {1}_d({2}) EBB_DETAIL_DECLARED(\"{3}\", {1}_f, {4}ULL); ",
                   returns_result() ? spell(value_type()) : other_result, name_,
                   parameters.empty() ? "void" : without_comma(parameters), is_forward ? "jvp" : reverse_job, named);
  }

  /// Returns the address that an operand gives. A pointer is one already, unless the object wanted is that pointer.
  std::string address(unsigned operand, QualType parameter) {
    const QualType given = call_.operands[operand]->getType();
    const QualType object = parameter->isPointerType() ? parameter->getPointeeType() : parameter.getNonReferenceType();
    const bool is_itself = context_.hasSameUnqualifiedType(given, object) &&
                           (!parameter->isPointerType() || call_.operands[operand]->isGLValue());
    const bool is_object =
        is_itself || !(given->isPointerType() || given->isNullPtrType() || given->isArrayType() ||
                       given->isFunctionType() || (given->isIntegerType() && parameter->isPointerType()));
    return formatv(is_object ? "(void*)__builtin_addressof(ebb_{0})" : "(void*)ebb_{0}", operand);
  }

  std::string value(unsigned operand, QualType parameter) {
    if (parameter->isPointerType()) return "(" + spell(parameter) + ")" + address(operand, parameter);
    if (!parameter->isReferenceType() && !parameter->isRecordType())
      return formatv("({0})ebb_{1}", spell(parameter), operand);
    const std::string object = "*(" + spell(parameter.getNonReferenceType()) + "*)" + address(operand, parameter);
    return parameter->isRValueReferenceType() ? "(" + spell(parameter) + ")" + object : object;
  }

  std::string zeroed(const std::string& name, QualType type) {
    return formatv("{0} {1}; __builtin_memset((void*)&{1}, 0, sizeof {1}); ", spell(type), name);
  }

  /// Returns the statements that declare `ebb_shadow_INDEX`.
  std::string declare_shadow(unsigned index) {
    const EnzymeCall::Argument& argument = call_.arguments[index];
    const QualType type = argument.parameter;
    const std::string own = formatv("ebb_own_{0}", index);
    const auto shadow = [&](const std::string& pointer) {
      return formatv("void* ebb_shadow_{0} = {1}; ", index, pointer).str();
    };
    if (argument.activity == Activity::constant || type->isFunctionPointerType()) return shadow("0");
    if (argument.activity == Activity::returned) {
      if (call_.job != Job::augment) results_.push_back({own, type});
      return call_.job == Job::autodiff ? zeroed(own, type) + shadow("&" + own)
                                        : shadow(formatv("&ebb_tape->numbers[{0}]", index));
    }
    if (type->isArithmeticType())
      return formatv("{0} {1} = {2}; ", spell(type), own, value(argument.shadow, type)).str() + shadow("&" + own);
    const std::string pointer = address(argument.shadow, type);
    return shadow(call_.has_runtime_activity
                      ? formatv("{0} == {1} ? (void*)0 : {0}", pointer, address(argument.primal, type)).str()
                      : pointer);
  }

  std::string derivative(const std::string& after_values, const std::string& after_shadows) {
    const std::string values = each(count(), [&](unsigned index) {
      return value(call_.arguments[index].primal, call_.arguments[index].parameter);
    });
    return name_ + "_d(" + without_comma(values + after_values + shadows() + after_shadows) + ")";
  }

  [[nodiscard]] std::string shadows() const {
    return each(count(), [](unsigned index) { return formatv("ebb_shadow_{0}", index).str(); });
  }

  std::string body() {
    std::string text = call_.has_active_result ? spell(value_type()) + " ebb_value = 0, ebb_tangent = 0; " : "";
    if (call_.job == Job::augment) {
      text += "struct EbbDetailTape* ebb_tape = ebb_detail_new_tape(); ";
      if (!call_.is_tape_in_buffer) results_.push_back({"ebb_tape", context_.VoidPtrTy});
    } else if (call_.job == Job::reverse) {
      text += formatv(call_.is_tape_in_buffer
                          ? "struct EbbDetailTape* ebb_tape; __builtin_memcpy(&ebb_tape, ebb_{0}, sizeof ebb_tape); "
                          : "struct EbbDetailTape* ebb_tape = (struct EbbDetailTape*)ebb_{0}; ",
                      *call_.tape);
    }
    const bool takes_value = stores_result() && function_.getReturnType()->isRecordType();
    if (call_.returns_value || takes_value || (stores_result() && function_.getReturnType()->isRealFloatingType()))
      results_.push_back({"ebb_value", value_type()});
    for (const unsigned index : llvm::seq(count())) text += declare_shadow(index);
    if (call_.job == Job::augment) return text + record();
    if (call_.job == Job::reverse) return text + sweep();
    const bool has_tangent = call_.job == Job::forward && returns_result();
    if (has_tangent) results_.push_back({"ebb_tangent", value_type()});
    return text + (returns_result() ? "ebb_value = " : "") + derivative("", has_tangent ? ", &ebb_tangent" : "") + "; ";
  }

  [[nodiscard]] std::string seed() const { return formatv("&ebb_tape->numbers[{0}]", count()); }

  /// The two halves must agree on the function, on the shadows, and on whether there is a seed.
  std::string list_bindings() {
    return formatv("const void* const ebb_bound[] = {{(const void*){0}{1}, {2}}; ", target(), shadows(),
                   call_.has_active_result ? seed() : "0");
  }

  std::string record() {
    return list_bindings() + "ebb_detail_fill_tape(ebb_tape, " +
           derivative(stores_result() ? ", &ebb_value" : "", stores_result() ? ", " + seed() : "") +
           formatv(", ebb_bound, {0}); ", count() + 2).str() +
           (call_.is_tape_in_buffer
                ? formatv("__builtin_memcpy((void*)ebb_{0}, &ebb_tape, sizeof ebb_tape); ", *call_.tape).str()
                : "");
  }

  std::string sweep() {
    std::string text =
        list_bindings() +
        formatv("ebb_detail_check_tape(ebb_tape, ebb_bound, {0}, __FILE__, __LINE__); ", count() + 2).str();
    if (call_.seed) text += formatv("*({0}*){1} = ebb_{2}; ", spell(value_type()), seed(), *call_.seed);
    text += "ebb_detail_sweep_tape(ebb_tape); ";
    for (const auto [index, argument] : llvm::enumerate(call_.arguments))
      if (argument.activity == Activity::returned)
        text += formatv("{0} ebb_own_{1} = *({0}*)ebb_shadow_{1}; ", spell(argument.parameter), index);
    return call_.keeps_tape ? text : text + "ebb_detail_free_tape(ebb_tape); ";
  }

  /// Returns the statement that returns the results, one scalar to each scalar of the declared type.
  std::optional<std::string> give_results() {
    const QualType declared = function_.getReturnType();
    if (declared->isVoidType()) return "";
    if (results_.size() == 1 && declared->isRealFloatingType() && results_.front().type->isRealFloatingType())
      return "return " + results_.front().name + "; ";
    std::vector<Leaf> wanted;
    add_leaves(declared, 0, context_, wanted);
    std::string text = zeroed("ebb_result", declared);
    std::size_t next = 0;
    bool fits = true;
    for (const Result& result : results_) {
      std::vector<Leaf> given;
      add_leaves(result.type, 0, context_, given);
      for (const Leaf& leaf : given) {
        const bool is_tape = result.name == "ebb_tape";
        fits &= next < wanted.size() && (is_tape ? wanted[next].type->isPointerType()
                                                 : !leaf.type->isPointerType() &&
                                                       context_.hasSameUnqualifiedType(leaf.type, wanted[next].type));
        if (fits)
          text += formatv("__builtin_memcpy((char*)&ebb_result + {0}, (char*)&{1} + {2}, sizeof({3})); ",
                          wanted[next++].offset, result.name, leaf.offset, spell(leaf.type));
      }
    }
    if (fits && (next == wanted.size() || results_.empty())) return text + "return ebb_result; ";
    std::string types;
    for (const Result& result : results_)
      types += ", " + result.type.getUnqualifiedType().getAsString(context_.getPrintingPolicy());
    report_error(
        context_, function_.getLocation(),
        "the declared result of this call cannot hold what it returns: " + without_comma(types),
        "declare it to return a struct of just those members, and pass a struct that holds pointers as enzyme_dup");
    return std::nullopt;
  }

  const EnzymeCall& call_;
  const FunctionDecl& function_;
  Sema& sema_;
  ASTContext& context_;
  std::string name_;
  std::string target_;
  std::vector<Result> results_;
  unsigned aliases_ = 0;
};

}  // namespace

std::string define_enzyme_call(const EnzymeCall& call, const FunctionDecl& function, Sema& sema) {
  return Writer(call, function, sema).run();
}

}  // namespace ebb::compiler
