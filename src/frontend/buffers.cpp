#include "frontend/buffers.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include "extensions/mpi/calls.hpp"
#include "frontend/positions.hpp"
#include "ir/compatibility.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

struct Collector : ConstDynamicRecursiveASTVisitor {
  bool VisitCallExpr(const CallExpr* call) override {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee && callee->getIdentifier() && !call->isInstantiationDependent() && find_message_call(callee->getName()))
      found.push_back(call);
    return true;
  }

  std::vector<const CallExpr*> found;
};

/// Looks through casts for the first pointee type that says more than "bytes". Returns its layout, or null.
const Layout* layout_behind(const Expr& argument, Layouts& layouts) {
  for (const Expr* part = argument.IgnoreParens();; part = cast<CastExpr>(part)->getSubExpr()->IgnoreParens()) {
    if (!part->getType()->isPointerType()) return nullptr;
    const QualType type = layouts.context().getBaseElementType(part->getType()->getPointeeType());
    if (!type->isIncompleteType() && !type->isCharType() && !type->isStdByteType()) return layouts.of(type);
    if (!isa<CastExpr>(part)) return nullptr;
  }
}

}  // namespace

void describe_buffers(llvm::Function& function, const FunctionDecl& definition, Layouts& layouts, Program& program) {
  std::optional<Collector> collector;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = dyn_cast<llvm::CallBase>(&instruction);
    const MessageCall* message = call ? find_message_call(call->getCalledOperand()->getName()) : nullptr;
    if (!message || !call->getDebugLoc()) continue;
    if (!collector) collector.emplace().TraverseDecl(&definition);
    for (const auto& buffer : {message->sent, message->received}) {
      llvm::SmallPtrSet<const Layout*, 2> candidates;  // The calls of one macro share a position.
      for (const CallExpr* written : collector->found) {
        if (buffer && is_at(call->getDebugLoc(), written->getExprLoc(), layouts.context().getSourceManager()) &&
            written->getDirectCallee()->getName() == call->getCalledOperand()->getName())
          candidates.insert(layout_behind(*written->getArg(buffer->address), layouts));
      }
      if (candidates.size() != 1 || !*candidates.begin()) continue;
      call->addParamAttr(buffer->address, llvm::Attribute::get(call->getContext(), buffer_attribute,
                                                               std::to_string(program.buffer_layouts.size())));
      program.buffer_layouts.push_back(*candidates.begin());
    }
  }
}

}  // namespace ebb::compiler
