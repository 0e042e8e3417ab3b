#include "frontend/enzyme/call.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "frontend/report.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

using Activity = EnzymeCall::Activity;
using Job = EnzymeCall::Job;

/// A marker is a variable of that name, its address, or the name as a string. Returns an empty name for anything else.
StringRef marker_of(const Expr& argument) {
  const Expr* bare = argument.IgnoreParenCasts();
  if (const auto* address = dyn_cast<UnaryOperator>(bare); address && address->getOpcode() == UO_AddrOf)
    bare = address->getSubExpr()->IgnoreParenCasts();
  StringRef name;
  if (const auto* text = dyn_cast<StringLiteral>(bare); text && text->isOrdinary()) name = text->getString();
  if (const auto* variable =
          dyn_cast_or_null<VarDecl>(isa<DeclRefExpr>(bare) ? cast<DeclRefExpr>(bare)->getDecl() : nullptr);
      variable && variable->hasGlobalStorage() && variable->getType()->isIntegerType())
    name = variable->getName();
  return name.starts_with("enzyme_") ? name : "";
}

bool is_address(QualType type) { return type->isPointerType() || type->isReferenceType(); }

/// Whether an argument can stand for the address of an object.
bool gives_address(const Expr& argument) {
  return argument.isGLValue() || argument.getType()->isPointerType() || argument.getType()->isNullPtrType();
}

class Reader {
 public:
  Reader(CallExpr& call, Job job, ASTContext& context) : read_{job, &call}, call_(call), context_(context) {}

  std::optional<EnzymeCall> run() && {
    if (!read_target()) return std::nullopt;
    if (read_.job == Job::size) return std::move(read_);
    for (const ParmVarDecl* parameter : read_.target->parameters())
      if (!read_argument(*parameter)) return std::nullopt;
    if (!read_rest()) return std::nullopt;
    return std::move(read_);
  }

 private:
  [[nodiscard]] bool is_forward() const { return read_.job == Job::forward; }
  [[nodiscard]] bool is_at_end() const { return next_ == call_.getNumArgs(); }
  [[nodiscard]] std::string target_name() const { return "'" + read_.target->getNameAsString() + "'"; }

  bool fail(const std::string& problem, const std::string& remedy) {
    report_error(context_, call_.getExprLoc(), problem, remedy);
    return false;
  }

  bool read_target() {
    read_.target = is_at_end() ? nullptr : constant_function(*call_.getArg(next_++), context_);
    if (!read_.target)
      return fail("Ebb cannot tell which function this call differentiates",
                  "name the function here, or call the pointer in a function of your own and name that");
    read_.target = read_.target->getMostRecentDecl();
    if (read_.target->isVariadic() || !read_.target->hasPrototype())
      return fail("cannot differentiate " + target_name() + ", whose parameters are not all declared",
                  "call it in a function with a fixed list of parameters, and differentiate that");
    read_.has_active_result = read_.target->getReturnType()->isRealFloatingType();
    return true;
  }

  /// Takes the next operand, if there is one before the end.
  std::optional<unsigned> take() {
    if (is_at_end() || !marker_of(*call_.getArg(next_)).empty()) return std::nullopt;
    read_.operands.push_back(call_.getArg(next_++));
    return read_.operands.size() - 1;
  }

  bool read_buffer_size() {
    const auto bytes = is_at_end() ? std::nullopt : call_.getArg(next_++)->getIntegerConstantExpr(context_);
    read_.is_tape_in_buffer = true;
    return (bytes && bytes->getExtValue() >= static_cast<std::int64_t>(sizeof(void*))) ||
           fail("the tape needs 8 bytes of the room that enzyme_allocated gives", "give a constant size of at least 8");
  }

  bool read_option(StringRef marker) {
    if (marker == "enzyme_allocated") return read_buffer_size();
    if (marker == "enzyme_tape")
      return (read_.tape = take()) || fail("enzyme_tape is not followed by a tape", "pass the tape after it");
    if (marker == "enzyme_const_return") {
      read_.has_active_result = false;
      ignores_result_ = true;
    } else if (marker == "enzyme_primal_return") {
      read_.returns_value = true;
    } else if (marker == "enzyme_runtime_activity") {
      read_.has_runtime_activity = true;
    } else if (marker == "enzyme_nofree") {
      read_.keeps_tape = true;
    } else if (marker != "enzyme_strong_zero") {  // A zero adjoint always cancels an infinite partial derivative.
      return fail("Ebb does not know the marker " + marker.str(), "use those that docs/enzyme.md lists");
    }
    return true;
  }

  /// Reads the markers up to the next operand.
  bool read_markers(std::optional<Activity>& stated) {
    while (!is_at_end() && !marker_of(*call_.getArg(next_)).empty()) {
      const StringRef marker = marker_of(*call_.getArg(next_++));
      const auto activity = llvm::StringSwitch<std::optional<Activity>>(marker)
                                .Case("enzyme_const", Activity::constant)
                                .Case("enzyme_dup", Activity::duplicated)
                                .Case("enzyme_dupnoneed", Activity::duplicated)
                                .Case("enzyme_out", Activity::returned)
                                .Default(std::nullopt);
      if (activity) stated = activity;
      if (!activity && !read_option(marker)) return false;
    }
    return true;
  }

  [[nodiscard]] Activity usual_activity(QualType type) const {
    if (type->isIntegralOrEnumerationType()) return Activity::constant;
    return is_forward() || is_address(type) || !type.isTriviallyCopyableType(context_) ? Activity::duplicated
                                                                                       : Activity::returned;
  }

  [[nodiscard]] bool fits(const Expr& argument, QualType type) const {
    if (type->isReferenceType() && !gives_address(argument)) return is_object_of(argument, type);
    if (is_address(type))
      return gives_address(argument) || argument.isNullPointerConstant(context_, Expr::NPC_NeverValueDependent);
    if (type->isRecordType()) return argument.getType()->isPointerType() || is_object_of(argument, type);
    return argument.getType()->isScalarType() && !argument.getType()->isPointerType();
  }

  [[nodiscard]] bool is_object_of(const Expr& argument, QualType type) const {
    return context_.hasSameUnqualifiedType(argument.getType(), type.getNonReferenceType());
  }

  bool check_activity(QualType type, Activity activity, const std::string& name) {
    if (activity != Activity::constant && type->isIntegralOrEnumerationType())
      return fail(name + " is an integer, which has no derivative", "mark it enzyme_const, and pass no shadow");
    if (activity == Activity::returned && (is_forward() || is_address(type) || !type.isTriviallyCopyableType(context_)))
      return fail("the derivative of " + name + " cannot be returned",
                  "mark it enzyme_dup, and pass a shadow after it");
    if (activity == Activity::returned && read_.job != Job::autodiff && !type->isRealFloatingType())
      return fail("a tape cannot keep the adjoint of " + name,
                  "mark it enzyme_dup, and pass the address of a shadow after it");
    return true;
  }

  bool read_argument(const ParmVarDecl& parameter) {
    std::optional<Activity> stated;
    if (!read_markers(stated)) return false;
    const QualType type = parameter.getType();
    const Activity activity = stated.value_or(usual_activity(type));
    const std::string name =
        "argument " + std::to_string(parameter.getFunctionScopeIndex() + 1) + " of " + target_name();
    if (!check_activity(type, activity, name)) return false;
    const auto primal = take();
    if (!primal) return fail("this call does not pass " + name, "pass each argument, and a shadow after each pointer");
    if (!fits(*read_.operands[*primal], type))
      return fail("this call passes the wrong type for " + name,
                  "pass a shadow after each pointer or reference, or put enzyme_const before it");
    const auto shadow = activity == Activity::duplicated ? take() : primal;
    if (!shadow || !fits(*read_.operands[*shadow], type))
      return fail("this call passes no shadow for " + name, "pass a shadow after it, or put enzyme_const before it");
    const Expr& given = *read_.operands[*shadow];
    if (activity == Activity::duplicated && (!is_forward() || type->isReferenceType()) && !type->isPointerType() &&
        !gives_address(given))
      return fail("the shadow of " + name + " is a copy, so its derivatives would be lost",
                  type->isRealFloatingType() ? "mark it enzyme_out, and pass no shadow" : "pass the shadow's address");
    read_.arguments.push_back({type, activity, *primal, *shadow});
    return true;
  }

  bool read_rest() {
    std::optional<Activity> stated;
    if (!read_markers(stated)) return false;
    if (read_.job == Job::reverse) {
      if (read_.has_active_result) read_.seed = take();
      if (!read_markers(stated)) return false;
      if (!read_.tape) read_.tape = take();
      if (!read_.tape || (read_.has_active_result && !read_.seed))
        return fail("this call lacks its tape, or the adjoint of the result",
                    "after the arguments, pass the adjoint of a floating-point result, and then the tape");
    }
    if (!is_at_end() || stated)
      return fail("this call has more arguments than " + target_name() + " and its shadows need",
                  "pass no shadow for an integer, or for a number in reverse mode");
    if (read_.job == Job::augment && read_.is_tape_in_buffer != read_.tape.has_value())
      return fail("this call needs both enzyme_allocated and enzyme_tape, or neither",
                  "pass the size of the room and its address");
    const QualType result = read_.target->getReturnType();
    const bool may_be_dropped = result->isVoidType() || result->isIntegralOrEnumerationType() || ignores_result_ ||
                                (result->isPointerType() && read_.job == Job::autodiff);
    if (read_.has_active_result || (may_be_dropped && !read_.returns_value)) return true;
    return fail(
        "cannot give the result of " + target_name() + " or its derivative",
        "call it in a function that returns a floating-point number, or that stores the result through a pointer");
  }

  EnzymeCall read_;
  CallExpr& call_;
  ASTContext& context_;
  unsigned next_ = 0;
  bool ignores_result_ = false;
};

}  // namespace

std::optional<Job> enzyme_job(StringRef name) {
  return llvm::StringSwitch<std::optional<Job>>(name)
      .StartsWith("__enzyme_autodiff", Job::autodiff)
      .StartsWith("__enzyme_fwddiff", Job::forward)
      .StartsWith("__enzyme_augmentfwd", Job::augment)
      .StartsWith("__enzyme_reverse", Job::reverse)
      .StartsWith("__enzyme_augmentsize", Job::size)
      .Default(std::nullopt);
}

FunctionDecl* constant_function(const Expr& pointer, const ASTContext& context) {
  const Expr* bare = pointer.IgnoreParenCasts();
  Expr::EvalResult result;
  const Expr& evaluated =
      bare->getType()->isFunctionType() || bare->getType()->isFunctionPointerType() ? *bare : pointer;
  const bool is_known = evaluated.getType()->isFunctionType() ? evaluated.EvaluateAsLValue(result, context)
                                                              : evaluated.EvaluateAsRValue(result, context);
  if (!is_known || result.HasSideEffects || !result.Val.isLValue()) return nullptr;
  return const_cast<FunctionDecl*>(
      dyn_cast_or_null<FunctionDecl>(result.Val.getLValueBase().dyn_cast<const ValueDecl*>()));
}

std::optional<EnzymeCall> read_enzyme_call(CallExpr& call, Job job, ASTContext& context) {
  return Reader(call, job, context).run();
}

}  // namespace ebb::compiler
