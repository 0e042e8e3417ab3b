#include "frontend/destructors.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

using namespace clang;
using ebb::detail::Disposal;

namespace ebb::compiler {
namespace {

const Expr* bare(const Expr* expression) { return expression ? expression->IgnoreParenCasts() : nullptr; }

const Stmt* body_of(const FunctionDecl& function) {
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  return (pattern ? pattern : &function)->getBody();
}

/// Returns the member of `this` that an expression names, or null.
const ValueDecl* own_member(const Expr* expression) {
  const auto* member = dyn_cast_or_null<MemberExpr>(bare(expression));
  return member && isa<CXXThisExpr>(bare(member->getBase())) ? member->getMemberDecl() : nullptr;
}

/// Returns the name of the field that an expression refers to, directly or through a trivial accessor. It may be empty.
StringRef field_in(const Expr* expression) {
  if (const auto* call = dyn_cast_or_null<CallExpr>(bare(expression)); call && call->getNumArgs() == 0) {
    const auto* accessor = dyn_cast_or_null<CXXMethodDecl>(own_member(call->getCallee()));
    const auto* body =
        accessor && !accessor->isVirtual() ? dyn_cast_or_null<CompoundStmt>(body_of(*accessor)) : nullptr;
    const auto* result = body && body->size() == 1 ? dyn_cast<ReturnStmt>(body->body_front()) : nullptr;
    expression = result ? result->getRetValue() : nullptr;
  }
  const auto* field = dyn_cast_or_null<FieldDecl>(own_member(expression));
  return field ? field->getName() : "";
}

const Decl* variable_in(const Expr* expression) {
  const auto* reference = dyn_cast_or_null<DeclRefExpr>(bare(expression));
  return reference ? reference->getDecl() : nullptr;
}

bool is_zero(const Expr* expression) {
  const auto* literal = dyn_cast_or_null<IntegerLiteral>(bare(expression));
  return literal ? literal->getValue() == 0 : isa_and_nonnull<CXXNullPtrLiteralExpr, GNUNullExpr>(bare(expression));
}

bool calls_free(const CallExpr& call) {
  if (call.getNumArgs() != 1) return false;
  if (const auto* lookup = dyn_cast<UnresolvedLookupExpr>(bare(call.getCallee())))
    return lookup->getNumDecls() == 1 && lookup->getName().getAsString() == "free";
  const FunctionDecl* callee = call.getDirectCallee();
  return callee && callee->isExternC() && callee->getName() == "free";
}

/// Returns whether the type is a raw pointer, or an array or a standard container of raw pointers.
bool holds_pointers(QualType type) {
  if (type->getBaseElementTypeUnsafe()->isPointerType()) return true;
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  return instance && instance->isInStdNamespace() &&
         llvm::any_of(instance->getTemplateArgs().asArray(), [](const TemplateArgument& argument) {
           return argument.getKind() == TemplateArgument::Type && argument.getAsType()->isPointerType();
         });
}

bool has_own_copy(const CXXRecordDecl& record) {
  return llvm::any_of(record.ctors(), [](const CXXConstructorDecl* constructor) {
    return constructor->isCopyConstructor() && constructor->isUserProvided();
  });
}

}  // namespace

/// Walks a destructor and the member functions that it calls. A release counts only if it happens whenever the pointer
/// is not null, because under any other condition the memory may be borrowed.
class DestructorReader {
 public:
  explicit DestructorReader(Releases& releases) : releases_(releases) {}

  void read_function(const FunctionDecl& function) {
    const Stmt* body = body_of(function);
    releases_.is_opaque_ |= !body && !function.isDefaulted();
    if (!body || !entered_.insert(body).second) return;
    const llvm::SaveAndRestore after_return(has_returned_);
    read(body);
  }

 private:
  /// A subject is a member of the class, or an element of a member.
  struct Subject {
    StringRef field;
    bool is_element = false;
    bool operator==(const Subject&) const = default;
  };

  struct Loop {
    const Decl* variable = nullptr;
    StringRef bound;  ///< The member up to which the variable counts from zero.
    StringRef range;  ///< The member whose elements a range-based loop visits.
  };

  [[nodiscard]] Subject subject_of(const Expr* expression) const {
    expression = bare(expression);
    if (loop_.variable && variable_in(expression) == loop_.variable) return {loop_.range, true};
    const auto* index = dyn_cast_or_null<ArraySubscriptExpr>(expression);
    if (index && !loop_.bound.empty() && variable_in(index->getRHS()) == loop_.variable)
      return {field_in(index->getLHS()), true};
    return {field_in(expression)};
  }

  /// Returns the subject that a condition shows not to be null.
  [[nodiscard]] Subject tested_by(const Expr* condition) const {
    const auto* comparison = dyn_cast_or_null<BinaryOperator>(bare(condition));
    if (!comparison || comparison->getOpcode() != BO_NE) return subject_of(condition);
    if (is_zero(comparison->getLHS())) return subject_of(comparison->getRHS());
    return is_zero(comparison->getRHS()) ? subject_of(comparison->getLHS()) : Subject();
  }

  static Loop counting_loop(const ForStmt& loop) {
    const auto* start = dyn_cast_or_null<DeclStmt>(loop.getInit());
    const auto* counter = start && start->isSingleDecl() ? dyn_cast<VarDecl>(start->getSingleDecl()) : nullptr;
    const auto* test = dyn_cast_or_null<BinaryOperator>(bare(loop.getCond()));
    const auto* step = dyn_cast_or_null<UnaryOperator>(bare(loop.getInc()));
    if (!counter || !is_zero(counter->getInit()) || !test || !llvm::is_contained({BO_LT, BO_NE}, test->getOpcode()) ||
        variable_in(test->getLHS()) != counter || !step || !step->isIncrementOp())
      return {};
    return {counter, field_in(test->getRHS()), ""};
  }

  void release(const Expr* freed, Disposal disposal) {
    const Subject subject = subject_of(freed);
    if (subject.field.empty()) {
      const llvm::SaveAndRestore in_release(is_in_release_, true);
      releases_.does_more_ = true;
      if (!loop_.range.empty()) mention(loop_.range);
      return read(freed);
    }
    Releases::Found& found = releases_.found_[subject.field];
    const bool is_sure = !has_returned_ && llvm::all_of(guards_, [&](const Subject& guard) {
      return guard.field == subject.field && (subject.is_element || !guard.is_element);
    });
    found.is_unclear |= !is_sure || (!subject.is_element && loop_.variable);
    found.is_in_release = true;
    (subject.is_element ? found.elements : found.own) = disposal;
    if (!subject.is_element) return;
    found.bound = loop_.bound;
    found.frees_all = !loop_.range.empty();
  }

  /// Records that the member is used in a way that may free it.
  void mention(StringRef field) {
    releases_.found_[field].is_unclear = true;
    releases_.found_[field].is_in_release |= is_in_release_;
  }

  void follow(const Expr* pointer) {
    const Subject subject = subject_of(pointer);
    if (subject.field.empty() || is_in_release_) return read(pointer);
    releases_.found_[subject.field].is_followed |= !llvm::is_contained(guards_, subject);
  }

  void read_guarded(const Stmt* statement, Subject guard) {
    guards_.push_back(guard);
    read(statement);
    guards_.pop_back();
  }

  void read_loop(const Stmt* body, Loop loop) {
    const bool is_nested = loop_.variable != nullptr;
    const llvm::SaveAndRestore in_loop(loop_, loop);
    is_nested ? read_guarded(body, {}) : read(body);
  }

  void read_call(const CallExpr& call) {
    if (calls_free(call)) return release(call.getArg(0), Disposal::block);
    if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(own_member(call.getCallee()))) {
      read_function(*method);
    } else {
      releases_.does_more_ = true;
      read(call.getCallee());
    }
    for (const Expr* argument : call.arguments()) read(argument);
  }

  /// Returns false if the expression has no special meaning.
  bool read_expression(const Expr* expression) {
    const auto* assignment = dyn_cast<BinaryOperator>(expression);
    const auto* unary = dyn_cast<UnaryOperator>(expression);
    const auto* member = dyn_cast<MemberExpr>(expression);
    const auto* dependent = dyn_cast<CXXDependentScopeMemberExpr>(expression);
    if (const Subject subject = subject_of(expression); !subject.field.empty()) {
      mention(subject.field);
    } else if (const auto* deletion = dyn_cast<CXXDeleteExpr>(expression)) {
      release(deletion->getArgument(), deletion->isArrayForm() ? Disposal::array : Disposal::object);
    } else if (const auto* call = dyn_cast<CallExpr>(expression)) {
      read_call(*call);
    } else if (assignment && assignment->getOpcode() == BO_Assign && !subject_of(assignment->getLHS()).field.empty()) {
      read(assignment->getRHS());
    } else if (unary && unary->getOpcode() == UO_Deref && !isa<CXXThisExpr>(bare(unary->getSubExpr()))) {
      releases_.does_more_ = true;
      follow(unary->getSubExpr());
    } else if (member && member->isArrow()) {
      follow(member->getBase());
    } else if (dependent && dependent->isArrow() && !dependent->isImplicitAccess()) {
      follow(dependent->getBase());
    } else {
      // Code that receives `this`, or a call that only an instantiation resolves, may free any member.
      releases_.is_opaque_ |= isa<CXXThisExpr, UnresolvedMemberExpr>(expression) && !is_member_of_other(*expression);
      releases_.does_more_ |= unary || assignment;
      return false;
    }
    return true;
  }

  static bool is_member_of_other(const Expr& expression) {
    const auto* member = dyn_cast<UnresolvedMemberExpr>(&expression);
    return member && !member->isImplicitAccess();
  }

  void read(const Stmt* statement) {
    if (!statement) return;
    if (const auto* expression = dyn_cast<Expr>(statement); expression && read_expression(expression)) return;
    if (const auto* branch = dyn_cast<IfStmt>(statement); branch && !branch->getInit()) {
      const Subject tested = tested_by(branch->getCond());
      if (tested.field.empty()) read(branch->getCond());
      read_guarded(branch->getThen(), tested);
      return read_guarded(branch->getElse(), {});
    }
    if (const auto* loop = dyn_cast<ForStmt>(statement))
      if (const Loop counting = counting_loop(*loop); !counting.bound.empty())
        return read_loop(loop->getBody(), counting);
    if (const auto* loop = dyn_cast<CXXForRangeStmt>(statement))
      if (const StringRef range = field_in(loop->getRangeInit()); !range.empty())
        return read_loop(loop->getBody(), {loop->getLoopVariable(), "", range});
    has_returned_ |= isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement);
    const bool always_runs = isa<CompoundStmt, Expr>(statement) && !isa<AbstractConditionalOperator>(statement);
    for (const Stmt* part : statement->children()) always_runs ? read(part) : read_guarded(part, {});
  }

  Releases& releases_;
  llvm::SmallPtrSet<const Stmt*, 4> entered_;
  SmallVector<Subject> guards_;
  Loop loop_;
  bool has_returned_ = false;
  bool is_in_release_ = false;
};

Releases::Releases(const CXXRecordDecl& record) : record_(record) {
  if (const CXXDestructorDecl* destructor = record.getDestructor(); destructor && destructor->isUserProvided())
    DestructorReader(*this).read_function(*destructor);
}

const FieldDecl* Releases::field_named(StringRef name) const {
  const auto field = llvm::find_if(record_.fields(), [&](const FieldDecl* own) { return own->getName() == name; });
  return field == record_.field_end() ? nullptr : *field;
}

Release Releases::interpret(const FieldDecl& field, const Found& found) const {
  const QualType type = field.getType();
  if (!holds_pointers(type)) return {found.is_in_release ? Disposal::handed : Disposal::none};
  if (found.own == Disposal::none && found.elements == Disposal::none) {
    if (found.is_unclear) return {Disposal::handed};
    if (found.is_followed) return {Disposal::used};
    return {is_opaque_ ? Disposal::unknown : Disposal::none};
  }
  if (!type->isPointerType()) return {found.frees_all && !found.is_unclear ? found.elements : Disposal::handed};
  if (found.is_unclear) return {Disposal::handed};
  if (found.elements == Disposal::none) return {found.own};
  const FieldDecl* rows = field_named(found.bound);
  if (!detail::is_buffer(found.own) || !rows || rows->isBitField() || !rows->getType()->isIntegerType())
    return {Disposal::handed};
  return {found.own, found.elements, rows};
}

Release Releases::of(const FieldDecl& field) const {
  const Release release = interpret(field, found_.lookup(field.getName()));
  // A user-provided copy constructor that shares such a pointer does so on purpose, as with reference counting.
  return release.own <= Disposal::handed && has_own_copy(record_) ? Release() : release;
}

Release Releases::of_bases() const {
  const bool frees_inherited = llvm::any_of(
      found_, [&](const auto& entry) { return entry.second.is_in_release && !field_named(entry.first()); });
  return {frees_inherited && !has_own_copy(record_) ? Disposal::handed : Disposal::none};
}

bool Releases::is_sole_owner() const {
  const auto is_freed = [&](const FieldDecl* field) { return of(*field).own >= Disposal::object; };
  const auto is_clear = [&](const FieldDecl* field) { return is_freed(field) || of(*field).own == Disposal::none; };
  return !is_opaque_ && !does_more_ && !has_own_copy(record_) && llvm::any_of(record_.fields(), is_freed) &&
         llvm::all_of(record_.fields(), is_clear);
}

}  // namespace ebb::compiler
