#include "ir/layouts.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Owners = DenseMap<const Layout*, SmallVector<const Layout*>>;

/// Returns the layouts that match, or that lead through pointers to one that does.
SetVector<const Layout*> leading_to(const std::deque<Layout>& layouts, const Owners& owners,
                                    function_ref<bool(const Layout&)> matches) {
  SetVector<const Layout*> found;
  for (const Layout& layout : layouts)
    if (matches(layout)) found.insert(&layout);
  for (std::size_t next = 0; next < found.size(); ++next)
    for (const Layout* owner : owners.lookup(found[next])) found.insert(owner);
  return found;
}

}  // namespace

void summarise(std::deque<Layout>& layouts) {
  Owners owners;
  for (const Layout& layout : layouts)
    for (const Layout::Member& member : layout.members)
      if (member.pointee) owners[member.pointee].push_back(&layout);
  const auto with_numbers = leading_to(layouts, owners, [](const Layout& part) {
    return part.is_open || any_of(part.members, [](const Layout::Member& member) { return is_number(member.kind); });
  });
  const auto with_bytes = leading_to(layouts, owners, [](const Layout& part) {
    return (part.is_record && !part.bytes.empty()) || any_of(part.members, [](const Layout::Member& member) {
             return member.pointee && !member.is_read_only && !member.pointee->bytes.empty();
           });
  });
  const auto irregular =
      leading_to(layouts, owners, [](const Layout& part) { return part.is_open || part.has_union || part.has_nodes; });
  for (Layout& layout : layouts) {
    layout.reaches_numbers = with_numbers.contains(&layout);
    layout.reaches_bytes = with_bytes.contains(&layout) || !layout.bytes.empty();
    layout.is_regular = !layout.reaches_bytes && !irregular.contains(&layout);
  }
}

}  // namespace ebb::compiler
