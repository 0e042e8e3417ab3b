#include "forward/alias_scopes.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>

#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each of LLVM's alias queries reads the whole list of scopes, so classes beyond this many share scopes.
constexpr unsigned most_scopes = 12;

}  // namespace

void AliasScopes::record(Instruction& access, const Targets& address, bool is_shadow) {
  if (!address.empty()) recorded_.push_back({&access, &address, is_shadow});
}

/// Returns the target's node in the union-find. All memory that outside code can reach shares node 0.
unsigned AliasScopes::node_of(const Target& target) const {
  const Object& object = memory_[target.object];
  return object.is_internal() && !object.is_shared() && !object.is_volatile ? target.object + 1 : 0;
}

std::pair<MDNode*, MDNode*> AliasScopes::attach(LLVMContext& context) const {
  IntEqClasses classes(memory_.size() + 1);
  for (const Recorded& entry : recorded_)
    for (const Target& target : *entry.address) classes.join(node_of(*entry.address->begin()), node_of(target));

  DenseMap<unsigned, unsigned> numbers;
  const auto scope_index = [&](const Recorded& entry) {
    const unsigned number =
        numbers.try_emplace(classes.findLeader(node_of(*entry.address->begin())), numbers.size()).first->second;
    return (2 * (number % most_scopes)) + (entry.is_shadow ? 1 : 0);
  };
  unsigned count = 0;
  for (const Recorded& entry : recorded_) count = std::max(count, scope_index(entry) + 1);

  MDBuilder builder(context);
  MDNode* domain = builder.createAnonymousAliasScopeDomain("ebb");
  SmallVector<Metadata*> scopes;
  for (unsigned index = 0; index <= count; ++index) scopes.push_back(builder.createAnonymousAliasScope(domain));
  SmallVector<std::pair<MDNode*, MDNode*>> lists;
  for (Metadata* scope : scopes)
    lists.emplace_back(MDNode::get(context, scope),
                       MDNode::get(context, filter_to_vector(scopes, [&](Metadata* other) { return other != scope; })));
  for (const Recorded& entry : recorded_) {
    entry.access->setMetadata(LLVMContext::MD_alias_scope, lists[scope_index(entry)].first);
    entry.access->setMetadata(LLVMContext::MD_noalias, lists[scope_index(entry)].second);
  }
  return lists.back();
}

}  // namespace ebb::compiler
