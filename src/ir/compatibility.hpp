// All that differs between LLVM 19 and 22. The other files are written for 22. What 19 merely lacks is supplied here
// under the same name, and what 19 does differently has a function here.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>

#if LLVM_VERSION_MAJOR == 19
#include <llvm/ADT/Uniformity.h>
#include <llvm/CodeGen/ExpandReductions.h>
#include <llvm/Passes/OptimizationLevel.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <numeric>

// NOLINTBEGIN(readability-identifier-naming): LLVM's names
namespace llvm {

template <class Range, class Predicate>
auto filter_to_vector(Range&& range, Predicate&& predicate) {
  return to_vector(make_filter_range(range, std::forward<Predicate>(predicate)));
}

template <class Range, class Sum>
Sum sum_of(Range&& range, Sum start) {
  return std::accumulate(adl_begin(range), adl_end(range), start);
}

inline Type* getLoadStoreType(const Value* access) { return getLoadStoreType(const_cast<Value*>(access)); }

inline Align getLoadStoreAlignment(const Value* access) { return getLoadStoreAlignment(const_cast<Value*>(access)); }

inline auto SplitBlockAndInsertSimpleForLoop(Value* end, BasicBlock::iterator before) {
  return SplitBlockAndInsertSimpleForLoop(end, &*before);
}

namespace sys::path {
using fs::make_absolute;
}

template <class To>
inline constexpr auto CastTo = [](auto&& value) -> decltype(auto) { return cast<To>(value); };

inline void findDbgUsers(Value* value, SmallVectorImpl<DbgVariableRecord*>& records) {
  SmallVector<DbgVariableIntrinsic*> intrinsics;  // Clang emits only records
  findDbgUsers(intrinsics, value, &records);
}

}  // namespace llvm

namespace ebb::compiler {

/// Hides LLVM's class, whose constructor also needs the data layout.
struct SCEVExpander : llvm::SCEVExpander {
  SCEVExpander(llvm::ScalarEvolution& evolution, const char* name)
      : llvm::SCEVExpander(evolution, evolution.getDataLayout(), name) {}
};

/// Hides LLVM's class, whose `Cases` takes no list.
template <class Result>
class StringSwitch {
 public:
  explicit StringSwitch(llvm::StringRef text) : text_(text) {}

  StringSwitch& Case(llvm::StringRef label, Result result) { return Cases({label}, result); }
  StringSwitch& Cases(std::initializer_list<llvm::StringRef> labels, Result result) {
    if (!result_ && llvm::is_contained(labels, text_)) result_ = result;
    return *this;
  }
  Result Default(Result result) const { return result_.value_or(result); }

 private:
  llvm::StringRef text_;
  std::optional<Result> result_;
};

}  // namespace ebb::compiler
// NOLINTEND(readability-identifier-naming)
#endif

namespace ebb::compiler {

/// LLVM 19 marks kernels and barriers in other ways, which Ebb does not read.
inline constexpr bool supports_devices = LLVM_VERSION_MAJOR != 19;

/// Stands for `set.insert_range(range)`.
template <class Set, class Range>
void insert_all(Set& set, Range&& range) {
  set.insert(llvm::adl_begin(range), llvm::adl_end(range));
}

/// Stands for `map.lookup_or(key, otherwise)`.
template <class Map>
typename Map::mapped_type lookup_or(const Map& map, const typename Map::key_type& key,
                                    typename Map::mapped_type otherwise) {
  const auto found = map.find(key);
  return found == map.end() ? otherwise : found->second;
}

inline llvm::TypeBasedAAResult type_based_aliasing() {
#if LLVM_VERSION_MAJOR == 19
  return llvm::TypeBasedAAResult();
#else
  return llvm::TypeBasedAAResult(/*UsingTypeSanitizer=*/false);
#endif
}

/// Returns the address that a deallocation or a lifetime marker is about. In LLVM 19 a marker takes a size first.
inline llvm::Value* released_address(const llvm::CallBase& call) {
  return call.getArgOperand(LLVM_VERSION_MAJOR == 19 && call.isLifetimeStartOrEnd() ? 1 : 0);
}

/// Returns the fraction and the whole part of `x`, as `modf` gives them.
inline std::pair<llvm::Value*, llvm::Value*> create_modf(llvm::Value* x, llvm::IRBuilderBase& builder) {
#if LLVM_VERSION_MAJOR == 19
  llvm::Value* whole = builder.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, x);
  llvm::Value* zero = llvm::ConstantFP::get(x->getType(), 0);
  llvm::Value* sign =
      builder.CreateBinaryIntrinsic(llvm::Intrinsic::copysign, llvm::ConstantFP::get(x->getType(), 1), whole);
  // A zero fraction keeps the sign of x and the slope 1, which copysign(x - whole, x) would not.
  llvm::Value* size = builder.CreateFSub(builder.CreateFMul(sign, x), builder.CreateFMul(sign, whole));
  return {builder.CreateFMul(sign, builder.CreateSelect(builder.createIsFPClass(x, llvm::fcInf), zero, size)), whole};
#else
  llvm::Value* parts = builder.CreateIntrinsic(llvm::Intrinsic::modf, x->getType(), x);
  llvm::Value* whole = builder.CreateExtractValue(parts, 1);
  return {builder.CreateExtractValue(parts, 0), whole};
#endif
}

/// Lets a PassBuilder parse the names that LLVM 19 keeps for its code generator.
template <class Builder>
void register_missing_passes([[maybe_unused]] Builder& builder) {
#if LLVM_VERSION_MAJOR == 19
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::FunctionPassManager& passes, llvm::ArrayRef<typename Builder::PipelineElement>) {
        if (name == "expand-reductions") passes.addPass(llvm::ExpandReductionsPass());
        return name == "expand-reductions";
      });
#endif
}

/// Lets `add` insert function passes after the vectorisers. LLVM 19 has no such extension point, so there they run
/// last.
template <class Builder, class Callback>
void register_after_vectorisers(Builder& builder, const Callback& add) {
#if LLVM_VERSION_MAJOR == 19
  builder.registerOptimizerLastEPCallback([add](llvm::ModulePassManager& passes, llvm::OptimizationLevel level) {
    llvm::FunctionPassManager added;
    add(added, level);
    if (!added.isEmpty()) passes.addPass(llvm::createModuleToFunctionPassAdaptor(std::move(added)));
  });
#else
  builder.registerVectorizerEndEPCallback(add);
#endif
}

#if LLVM_VERSION_MAJOR == 19
// NOLINTBEGIN(readability-identifier-naming): LLVM's names
/// A base class for a model of a target. It answers LLVM 19's two questions on uniformity from LLVM 22's single one.
template <class Base>
struct WithUniformity : Base {
  explicit WithUniformity(const llvm::DataLayout& layout) : Base(layout) {}
  virtual ~WithUniformity() = default;
  virtual bool hasBranchDivergence(const llvm::Function*) const = 0;
  virtual llvm::InstructionUniformity getInstructionUniformity(const llvm::Value*) const = 0;
  bool isSourceOfDivergence(const llvm::Value* value) const {
    return getInstructionUniformity(value) == llvm::InstructionUniformity::NeverUniform;
  }
  bool isAlwaysUniform(const llvm::Value* value) const {
    return getInstructionUniformity(value) == llvm::InstructionUniformity::AlwaysUniform;
  }
};
// NOLINTEND(readability-identifier-naming)
#else
template <class Base>
using WithUniformity = Base;
#endif

/// Returns a model of a target, in the form that TargetTransformInfo takes.
template <class Model, class... Arguments>
auto make_target_model(const Arguments&... arguments) {
#if LLVM_VERSION_MAJOR == 19
  return Model(arguments...);
#else
  return std::make_unique<Model>(arguments...);
#endif
}

}  // namespace ebb::compiler

// Only the frontend includes Clang's headers.
#ifdef EBB_FRONTEND
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/CodeGenOptions.h>

#if LLVM_VERSION_MAJOR == 19
#include <clang/AST/RecursiveASTVisitor.h>

// NOLINTBEGIN(readability-identifier-naming): Clang's names
namespace clang {

/// This class has only the members that Ebb overrides. Overriding another does not compile until it is added here.
template <bool IsConst>
class DynamicRecursiveASTVisitorBase {
  template <class Node>
  using Pointer = std::conditional_t<IsConst, const Node*, Node*>;

 public:
  virtual ~DynamicRecursiveASTVisitorBase() = default;

  virtual bool TraverseDecl(Pointer<Decl> node) {
    return Walker{{}, *this}.Base::TraverseDecl(const_cast<Decl*>(node));
  }
  virtual bool TraverseLambdaExpr(Pointer<LambdaExpr> node) {
    return Walker{{}, *this}.Base::TraverseLambdaExpr(const_cast<LambdaExpr*>(node));
  }
  bool TraverseStmt(Pointer<Stmt> node) { return Walker{{}, *this}.TraverseStmt(const_cast<Stmt*>(node)); }

  // clang-format off
#define EBB_VISITED_NODES(EACH) \
  EACH(CallExpr) EACH(CastExpr) EACH(CXXConstructExpr) EACH(CXXDefaultInitExpr) EACH(CXXDeleteExpr) \
  EACH(CXXMethodDecl) EACH(DeclRefExpr) EACH(ExplicitCastExpr) EACH(FunctionDecl) EACH(LambdaExpr) EACH(MemberExpr) \
  EACH(StaticAssertDecl) EACH(UnaryOperator)
  // clang-format on
#define EBB_DECLARE(Node) \
  virtual bool Visit##Node(Pointer<Node>) { return true; }
#define EBB_FORWARD(Node) \
  bool Visit##Node(Node* node) { return visitor.Visit##Node(node); }
  EBB_VISITED_NODES(EBB_DECLARE)

  bool ShouldVisitImplicitCode = false;
  bool ShouldVisitTemplateInstantiations = false;

 private:
  struct Walker : RecursiveASTVisitor<Walker> {
    using Base = RecursiveASTVisitor<Walker>;
    bool shouldVisitImplicitCode() const { return visitor.ShouldVisitImplicitCode; }
    bool shouldVisitTemplateInstantiations() const { return visitor.ShouldVisitTemplateInstantiations; }
    bool TraverseDecl(Decl* node) { return visitor.TraverseDecl(node); }
    bool TraverseLambdaExpr(LambdaExpr* node) { return visitor.TraverseLambdaExpr(node); }
    EBB_VISITED_NODES(EBB_FORWARD)

    DynamicRecursiveASTVisitorBase& visitor;
  };
#undef EBB_VISITED_NODES
#undef EBB_DECLARE
#undef EBB_FORWARD
};

using DynamicRecursiveASTVisitor = DynamicRecursiveASTVisitorBase<false>;
using ConstDynamicRecursiveASTVisitor = DynamicRecursiveASTVisitorBase<true>;

}  // namespace clang
// NOLINTEND(readability-identifier-naming)
#else
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#endif

namespace ebb::compiler {

inline bool is_pointer_or_reference(clang::QualType type) { return type->isPointerType() || type->isReferenceType(); }

/// Returns the options in the form that DiagnosticsEngine takes.
inline decltype(auto) diagnostic_options(clang::DiagnosticOptions& options) {
#if LLVM_VERSION_MAJOR == 19
  return &options;
#else
  return options;
#endif
}

/// Returns the canonical type of a class.
inline clang::QualType tag_type(const clang::TagDecl& tag) {
#if LLVM_VERSION_MAJOR == 19
  return tag.getASTContext().getTagDeclType(&tag).getCanonicalType();
#else
  return tag.getASTContext().getCanonicalTagType(&tag);
#endif
}

inline clang::QualType member_pointer_type(const clang::CXXMethodDecl& method) {
#if LLVM_VERSION_MAJOR == 19
  return method.getASTContext().getMemberPointerType(method.getType(), tag_type(*method.getParent()).getTypePtr());
#else
  return method.getASTContext().getMemberPointerType(method.getType(), std::nullopt, method.getParent());
#endif
}

/// Declares an instance of a class template. The caller adds it to the template.
inline clang::ClassTemplateSpecializationDecl* create_specialisation(
    clang::ClassTemplateDecl& pattern, llvm::ArrayRef<clang::TemplateArgument> arguments) {
  return clang::ClassTemplateSpecializationDecl::Create(
      pattern.getASTContext(), pattern.getTemplatedDecl()->getTagKind(), pattern.getDeclContext(),
      pattern.getBeginLoc(), pattern.getLocation(), &pattern, arguments,
#if LLVM_VERSION_MAJOR != 19
      /*StrictPackMatch=*/false,
#endif
      nullptr);
}

/// Turns off profiles, and the debug information that only helps with stepping.
inline void disable_profiles_and_stepping(clang::CodeGenOptions& options) {
#if LLVM_VERSION_MAJOR == 19
  constexpr auto none = clang::CodeGenOptions::ProfileNone;
#else
  constexpr auto none = llvm::driver::ProfileInstrKind::ProfileNone;
  options.DebugKeyInstructions = false;
#endif
  options.setProfileInstr(none);
  options.setProfileUse(none);
}

}  // namespace ebb::compiler
#endif
