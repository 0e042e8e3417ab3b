#include "analysis/memory.hpp"

#include <llvm/IR/Operator.h>

#include "analysis/byte_moves.hpp"
#include "core/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Past this many cells of one kind, an object keeps one cell that covers them all.
constexpr std::size_t most_cells = 96;

bool declares_numbers(const Layout& layout) {
  return layout.is_open || any_of(layout.members, [](const Layout::Member& member) { return is_number(member.kind); });
}

}  // namespace

Memory::Memory(const Program& program, Groups named, Revisit revisit)
    : program_(program),
      revisit_(std::move(revisit)),
      effects_{named},
      text_(create(Home::text)),
      exception_(create(Home::exception)) {
  for (const ObjectId id : {text_, exception_}) {
    objects_[id].is_volatile = objects_[id].holds_integers = true;
    objects_[id].cells.push_back({{Kind::pointer, text()}, Offsets::multiples_of(size_of(Kind::pointer)), true});
  }
}

ObjectId Memory::create(Home home, const Value* site) {
  objects_.push_back({home, site});
  return objects_.size() - 1;
}

Targets Memory::allocation(const Instruction& site) {
  const auto [entry, is_new] = by_site_.try_emplace(&site);
  if (is_new) entry->second = create(isa<AllocaInst>(site) ? Home::stack : Home::heap, &site);
  return Targets(entry->second);
}

Targets Memory::table(const Function& giver) {
  const auto [entry, is_new] = tables_.try_emplace(&giver);
  if (is_new) objects_[entry->second = create(Home::table)].is_volatile = true;
  return Targets(entry->second);
}

Targets Memory::external(Groups group, const Layout& layout, const Value* global) {
  const auto [entry, is_new] = externals_.try_emplace({group, &layout, global});
  if (is_new) {
    entry->second = create(Home::external, global);
    Object& object = objects_.back();
    object.layout = &layout;
    object.groups = group;
    object.holds_integers = layout.has_integers || layout.is_open;
    declare_cells(entry->second);
  }
  return Targets(entry->second);
}

void Memory::declare_cells(ObjectId id) {
  Object& object = objects_[id];
  const Layout& layout = *object.layout;
  const auto declare = [&](Offsets offsets, Kind kind, const Layout* pointee) {
    const Targets targets = kind == Kind::pointer ? external(object.groups, *pointee, object.site) : Targets();
    object.cells.push_back({{kind, targets, object.groups}, offsets, true});
  };
  // Any object may be an element of an array, unless its own size is not known.
  const Offsets elements = Offsets::multiples_of(layout.is_open ? 0 : layout.size);
  for (const Layout::Member& member : layout.members) declare(member.offsets + elements, member.kind, member.pointee);
  if (!layout.is_open) return;
  for (const Kind kind : {Kind::single_precision, Kind::double_precision, Kind::extended_precision, Kind::pointer}) {
    const std::int64_t stride = stride_of(kind);
    const auto first = static_cast<std::int64_t>(alignTo(layout.size, stride));
    declare(layout.size == 0 ? Offsets::multiples_of(stride) : Offsets::from(first, stride), kind,
            program_.unknown_layout);
  }
}

Targets Memory::address_of(const Constant& constant) {
  if (isa<Function, GlobalIFunc, BlockAddress>(constant)) {
    const auto [entry, is_new] = by_site_.try_emplace(&constant);
    if (is_new) entry->second = create(Home::code, &constant);
    return Targets(entry->second);
  }
  if (const auto* alias = dyn_cast<GlobalAlias>(&constant)) return address_of(*alias->getAliasee());
  if (const auto* address = dyn_cast<GEPOperator>(&constant))
    return address_of(*cast<Constant>(address->getPointerOperand()))
        .shifted(added_offsets(*address, program_.module->getDataLayout()));
  if (const auto* expression = dyn_cast<ConstantExpr>(&constant)) return address_of(*expression->getOperand(0));
  const auto* global = dyn_cast<GlobalVariable>(&constant);
  if (!global) return {};
  if (!global->isConstant() || !global->hasDefinitiveInitializer())
    return external(environment, *lookup_or(program_.global_layouts, global, program_.unknown_layout), global);
  if (const auto known = by_site_.find(global); known != by_site_.end()) return Targets(known->second);
  const ObjectId id = by_site_[global] = create(Home::constant, global);
  objects_[id].holds_integers = true;
  declare_initialiser(id, *global->getInitializer(), 0);
  return Targets(id);
}

void Memory::declare_initialiser(ObjectId id, const Constant& value, std::int64_t offset) {
  const DataLayout& layout = program_.module->getDataLayout();
  if (!isa<ConstantAggregate>(value)) {
    if (const Targets targets = address_of(value); !targets.empty())
      add_cell(id, Offsets::at(offset), {Kind::pointer, targets});
    return;
  }
  auto* record = dyn_cast<StructType>(value.getType());
  for (const Use& part : value.operands()) {
    const unsigned index = part.getOperandNo();
    const TypeSize start = record ? layout.getStructLayout(record)->getElementOffset(index)
                                  : index * layout.getTypeAllocSize(part->getType());
    declare_initialiser(id, *cast<Constant>(part), offset + static_cast<std::int64_t>(start));
  }
}

bool Memory::is_open_to_derivatives(const Object& object) const {
  if (!object.is_shared()) return false;
  // Any pointer from outside may lead to a global.
  return effects_.is_open || (effects_.dirty & (object.groups | environment)) != 0 ||
         (object.home == Home::external && (effects_.named & object.groups) != 0);
}

Contents Memory::load(const Targets& address, const Access& access) {
  Contents loaded;
  for (const Target& target : address) load_from(target, seen_in(objects_[target.object], access), loaded);
  return loaded;
}

void Memory::load_from(const Target& target, const Access& access, Contents& loaded) {
  Object& object = objects_[target.object];
  object.readers.insert(&access.instruction);
  const bool trusted = trusts(object, access);
  if (access.element && is_number(*access.element) && is_open_to_derivatives(object))
    for (std::int64_t offset = 0; offset < access.size; offset += stride_of(*access.element))
      loaded.add(offset, {*access.element, {}, object.groups});

  // In a tagged union, a small member shares its place with the start of a larger one.
  const bool is_alternative =
      access.instruction.hasMetadata(integer_metadata) ||
      (access.element && is_number(*access.element) && any_of(object.cells, [&](const Cell& cell) {
         return cell.kind == access.element && may_overlap(target.offsets, 1, cell.offsets, 1);
       }));
  bool found_pointer = false;
  for (const Cell& cell : object.cells) {
    if (!access.admits(cell.kind) || !is_live(object, cell) || (access.is_integer && cell.is_declared)) continue;
    if (trusted && cell.kind != *access.element && cell.kind != Kind::bits) continue;
    // Reading part of a number takes it apart. So does reading a pointer byte by byte.
    const bool is_guess = cell.is_declared && (!object.layout || object.layout->is_open);
    const bool scrambles = access.is_raw() && !trusted && !is_guess &&
                           (is_number(cell.kind) || (access.size == 1 && object.is_internal()));
    (cell.offsets - target.offsets).for_each_within(1 - size_of(cell.kind), access.size, [&](std::int64_t offset) {
      const std::int64_t end = offset + size_of(cell.kind);
      if (offset >= 0 && end <= access.size) {
        loaded.add(offset, cell);
        found_pointer |= cell.kind == Kind::pointer;
      } else if (scrambles && !(is_alternative && offset == 0) &&
                 none_of(cell.targets, [&](const Target& pointee) { return pointee.object == text_; })) {
        loaded.scramble(std::max<std::int64_t>(offset, 0), std::min(end, access.size), cell, access.instruction);
      }
    });
  }
  if (object.home == Home::external && access.element == Kind::pointer && !found_pointer) {
    const Layout& pointee = object.layout->reaches_numbers ? *program_.unknown_layout : *object.layout;
    loaded.add(0, {Kind::pointer, external(object.groups, pointee, object.site)});
  }
}

void Memory::store(const Targets& address, const Access& access, const Contents& value) {
  overwrite(address, access.size, access.admits(Kind::pointer) && !access.is_integer);
  for (const Lane& lane : value) add(address, Offsets::at(lane.offset), lane);
  for (const Target& target : address) objects_[target.object].holds_integers |= access.is_integer;
}

void Memory::copy(const Targets& to, const Targets& from, std::int64_t size, const Instruction& instruction) {
  overwrite(to, size);
  for (const Target& source : from) {
    Object& object = objects_[source.object];
    object.readers.insert(&instruction);
    for (const Target& target : to) objects_[target.object].holds_integers |= object.holds_integers;
    const auto cells = object.cells;  // the target may be the same object
    for (const Cell& cell : cells) {
      if (!is_live(object, cell)) continue;
      const Offsets relative = cell.offsets - source.offsets;
      const bool stays_periodic = size == Offsets::endless && relative.period() != 0;
      if (const auto part = stays_periodic ? relative : relative.within(0, size - size_of(cell.kind) + 1))
        add(to, *part, cell);
      // A copy that takes a part of a number takes it apart.
      if (!is_number(cell.kind) || !source.offsets.is_exact() || (cell.is_declared && object.layout->is_open)) continue;
      const std::int64_t tail = size_of(cell.kind) - 1;
      const Payload bits{Kind::bits, {}, cell.origins, &instruction};
      if (relative.meets(-tail, 0)) add(to, Offsets(), bits);
      if (size != Offsets::endless && size > 0 && relative.meets(size - tail, size))
        add(to, Offsets::at(size - 1), bits);
    }
  }
}

void Memory::overwrite(const Targets& address, std::int64_t size, bool may_be_pointer) {
  for (const Target& target : address) {
    const Object& object = objects_[target.object];
    if (object.home != Home::external) continue;
    effects_.written |= object.groups;
    extend(effects_.named, object.groups & ~environment);
    const auto is_replaced = [&](const Cell& cell) {
      return cell.kind == Kind::pointer && cell.is_declared &&
             objects_[cell.targets.begin()->object].layout->reaches_numbers && size >= size_of(Kind::pointer) &&
             may_overlap(target.offsets, size, cell.offsets, size_of(Kind::pointer));
    };
    const auto is_switched = [&](const Offsets& tag) {
      return size > 0 && may_overlap(target.offsets, size, tag + Offsets::multiples_of(object.layout->size), 1);
    };
    if ((may_be_pointer && any_of(object.cells, is_replaced)) || any_of(object.layout->tags, is_switched))
      effects_.reshaped |= object.groups;
  }
}

void Memory::add(const Targets& address, const Offsets& offsets, const Payload& payload) {
  for (const Target& target : address) {
    Object& object = objects_[target.object];
    if (object.home == Home::constant || object.home == Home::code) continue;
    if (is_number(payload.kind)) {
      object.received_number = true;
      extend(effects_.dirty, object.groups);
      if (object.home == Home::external && declares_numbers(*object.layout)) continue;
    }
    if (payload.kind == Kind::pointer) {
      object.received_pointer = true;
      share(payload.targets, object.groups);
    }
    add_cell(target.object, target.offsets + offsets, payload);
  }
}

void Memory::add_cell(ObjectId id, const Offsets& offsets, const Payload& payload) {
  Object& object = objects_[id];
  const auto is_same_kind = [&](const Cell& cell) { return cell.kind == payload.kind && !cell.is_declared; };
  auto* covering =
      find_if(object.cells, [&](const Cell& cell) { return is_same_kind(cell) && cell.offsets.includes(offsets); });
  if (covering != object.cells.end()) {
    if (covering->merge(payload)) notify(object);
    return;
  }
  Cell added{payload, offsets};
  if (static_cast<std::size_t>(count_if(object.cells, is_same_kind)) >= most_cells) {
    for (const Cell& cell : make_filter_range(object.cells, is_same_kind))
      added.offsets = added.offsets.join(cell.offsets).widened();
  }
  const auto is_absorbed = [&](const Cell& cell) { return is_same_kind(cell) && added.offsets.includes(cell.offsets); };
  for (const Cell& cell : make_filter_range(object.cells, is_absorbed)) added.merge(cell);
  erase_if(object.cells, is_absorbed);
  object.cells.push_back(std::move(added));
  notify(object);
}

Targets Memory::relink(Targets nodes, const Offsets& links, bool writes, const Instruction& instruction) {
  for (bool grew = true; grew;) {
    grew = false;
    for (const Target& node : Targets(nodes)) {
      Object& object = objects_[node.object];
      object.readers.insert(&instruction);
      for (const Cell& cell : object.cells)
        if (cell.kind == Kind::pointer && may_overlap(node.offsets + links, 1, cell.offsets, 1))
          grew |= nodes.merge(cell.targets);
    }
  }
  for (const Target& node : nodes) objects_[node.object].is_relinked = true;
  if (!writes) return nodes;
  hand_over(nodes, 0);
  overwrite(nodes.shifted(links), size_of(Kind::pointer));
  add(nodes, links, {Kind::pointer, nodes});
  return nodes;
}

void Memory::hand_over(const Targets& address, Groups groups) {
  for (const Target& target : address)
    if (objects_[target.object].home != Home::constant) objects_[target.object].is_volatile = true;
  share(address, groups);
}

void Memory::expose(ObjectId id, bool is_active, bool keeps_shadow) {
  objects_[id].is_exposed |= is_active;
  hand_over(Targets(id), keeps_shadow ? 0 : abroad);
}

void Memory::forget_type(ObjectId id) {
  Object& object = objects_[id];
  if (object.layout) return;
  object.layout = program_.unknown_layout;
  object.holds_integers = true;
  for (const Cell& cell : objects_[external(abroad, *program_.unknown_layout).begin()->object].cells)
    if (cell.is_declared) object.cells.push_back(cell);
  notify(object);
}

void Memory::open() {
  if (std::exchange(effects_.is_open, true)) return;
  for (const Object& object : objects_)
    if (object.is_shared()) notify(object);
}

SmallSetVector<ObjectId, 8> Memory::reachable(const Targets& start) const {
  SmallSetVector<ObjectId, 8> reached;
  for (const Target& target : start) reached.insert(target.object);
  for (std::size_t next = 0; next < reached.size(); ++next)
    for (const Cell& cell : objects_[reached[next]].cells)
      for (const Target& target : cell.targets) reached.insert(target.object);
  return reached;
}

bool Memory::wrote_global(bool or_pointer) const {
  return any_of(objects_, [&](const Object& object) {
    const bool is_written = object.received_number ||
                            (or_pointer && object.received_pointer && object.layout && object.layout->reaches_numbers);
    // The Itanium ABI starts the name of a function's own static variable with _ZZ.
    return is_written && object.is_shared() && isa_and_nonnull<GlobalVariable>(object.site) &&
           !object.site->getName().starts_with("_ZZ");
  });
}

void Memory::share(const Targets& targets, Groups groups) {
  for (const Target& target : targets) {
    Object& object = objects_[target.object];
    if (!object.is_internal() || (groups & ~object.groups) == 0) continue;
    object.groups |= groups;
    if (object.received_number) extend(effects_.dirty, groups);
    notify(object);
    for (const Cell& cell : object.cells) share(cell.targets, groups);
  }
}

void Memory::extend(Groups& set, Groups groups) {
  if ((groups & ~set) == 0) return;
  set |= groups;
  for (const Object& object : objects_)
    if (object.is_shared()) notify(object);
}

void Memory::notify(const Object& object) const {
  for (const Instruction* reader : object.readers) revisit_(*reader);
}

}  // namespace ebb::compiler
