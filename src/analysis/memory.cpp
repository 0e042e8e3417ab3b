#include "analysis/memory.hpp"

#include <cassert>

#include "analysis/byte_moves.hpp"
#include "analysis/member_arrays.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

Memory::Memory(const Program& program, const Request& request, bool is_coarse, Revisit revisit)
    : program_(program),
      callable_(request.callable),
      is_coarse_(is_coarse),
      revisit_(std::move(revisit)),
      effects_{(request.named << 1) & argument_origins},
      text_(create(Home::library_owned)),
      exception_(create(Home::exception)) {
  if (!request.arguments.empty() && request.arguments.back().is_result)
    result_ = origin_of_argument(request.arguments.size() - 1);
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
  if (is_new) {
    const auto* variable = dyn_cast<AllocaInst>(&site);
    Object& object = objects_[entry->second = create(variable ? Home::stack : Home::heap, &site)];
    object.type = allocated_struct(site);
    object.is_array = variable ? variable->isArrayAllocation() || variable->getAllocatedType() != object.type
                               : object.type && !isa<Constant>(site.getOperand(0));
    if (is_coarse_ && !variable) share(Targets(entry->second), environment);
  }
  return Targets(entry->second);
}

Targets Memory::table(const Value& giver) {
  const auto [entry, is_new] = tables_.try_emplace(&giver);
  if (is_new) objects_[entry->second = create(Home::table)].is_volatile = true;
  return Targets(entry->second);
}

Targets Memory::scratch() {
  if (!scratch_) {
    Object& object = objects_[scratch_.emplace(create(Home::external))];
    object.layout = program_.unknown_layout;
    object.reached_from = environment;
    object.holds_integers = object.is_scratch = true;
    declare_cells(*scratch_);
  }
  return Targets(*scratch_);
}

Targets Memory::external(Origins origin, const Layout& layout, const Value* global) {
  const auto [entry, is_new] = externals_.try_emplace({origin, &layout, global});
  if (is_new) {
    entry->second = create(Home::external, global);
    Object& object = objects_.back();
    object.layout = &layout;
    object.reached_from = origin;
    object.holds_integers = layout.has_integers || layout.is_open;
    declare_cells(entry->second);
  }
  return Targets(entry->second);
}

void Memory::declare_cells(ObjectId id) {
  Object& object = objects_[id];
  assert(object.home == Home::external && object.layout && "only an external object has a declared type");
  const Layout& layout = *object.layout;
  const auto declare = [&](Offsets offsets, Kind kind, const Layout* pointee, bool is_guess = false) {
    const Targets targets = kind == Kind::pointer ? external(object.reached_from, *pointee, object.site) : Targets();
    for (const Target& target : targets) objects_[target.object].is_borrowed |= !layout.has_destructor;
    object.cells.push_back({{kind, targets, object.reached_from}, offsets, true, is_guess});
  };
  // Any object may be an element of an array, unless its own size is not known.
  const Offsets elements = Offsets::multiples_of(layout.is_open ? 0 : layout.size);
  for (const Layout::Member& member : layout.members) declare(member.offsets + elements, member.kind, member.pointee);
  if (!layout.is_open) return;
  for (const Kind kind : {Kind::single_precision, Kind::double_precision, Kind::extended_precision, Kind::pointer}) {
    const std::int64_t stride = stride_of(kind);
    const auto first = static_cast<std::int64_t>(alignTo(layout.size, stride));
    declare(layout.size == 0 ? Offsets::multiples_of(stride) : Offsets::from(first, stride), kind,
            program_.unknown_layout, true);
  }
}

Targets Memory::index(const Targets& base, const GEPOperator& address) {
  Targets found;
  const DataLayout& layout = program_.module->getDataLayout();
  auto* record = dyn_cast<StructType>(address.getSourceElementType());
  for (const Target& target : base) {
    if (record) learn_type(target, *record);
    found.merge(Targets(target.object, indexed_offsets(objects_[target.object], target.offsets, address, layout)));
  }
  return found;
}

/// A declared type says only what memory holds at least. After a downcast, the memory holds the rest of the derived
/// class too.
void Memory::learn_type(const Target& target, StructType& type) {
  Object& object = objects_[target.object];
  const DataLayout& layout = program_.module->getDataLayout();
  if (object.home != Home::external || !object.layout->is_record || !target.offsets.is_exact() ||
      static_cast<std::int64_t>(layout.getTypeAllocSize(&type)) <= object.layout->size)
    return;
  for_each_scalar(&type, layout, target.offsets, [&](const Offsets& offsets, Type* scalar) {
    const auto kind = kind_of(scalar);
    const auto is_known = [&](const Cell& cell) {
      return cell.is_declared && !cell.is_guess && cell.kind == kind && cell.offsets.includes(offsets);
    };
    if (!kind || any_of(object.cells, is_known)) return;
    const Targets pointee =
        kind == Kind::pointer ? external(object.reached_from, *program_.unknown_layout, object.site) : Targets();
    object.cells.push_back({{*kind, pointee, object.reached_from}, offsets, true});
    notify(object);
  });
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
  return effects_.is_open || (effects_.dirty & (object.reached_from | environment)) != 0 ||
         (object.home == Home::external && (effects_.named & object.reached_from) != 0);
}

bool Memory::is_live(const Object& object, const Cell& cell) const {
  if (!cell.is_declared || cell.kind == Kind::pointer) return true;
  const bool is_possible =
      !cell.is_guess || effects_.is_open || (guessed_kinds_ >> static_cast<int>(cell.kind) & 1) != 0;
  return is_possible && is_open_to_derivatives(object);
}

Origins Memory::origins(ObjectId id) const {
  const Object& object = objects_[id];
  Origins found = object.received_number && (!object.is_internal() || is_coarse_) && object.is_shared()
                      ? object.reached_from | environment
                      : 0;
  for (const Cell& cell : object.cells)
    if (cell.kind != Kind::pointer && (!cell.is_declared || (object.reached_from & effects_.named) != 0))
      found |= cell.origins;
  return found;
}

bool Memory::is_within_reach(const Object& object) const {
  const bool is_callable =
      object.layout == callable_ && !callable_->is_open && object.reached_from == environment && !object.site;
  return (object.reached_from & ~(result_ | foreign_memory)) != 0 && !is_callable;
}

/// A separately differentiated function may have copied numbers into any array of characters.
bool Memory::may_hold_packed_numbers(const Target& place) const {
  const Object& object = objects_[place.object];
  return effects_.is_open && object.home == Home::external && any_of(object.layout->bytes, [&](const Offsets& bytes) {
           return (bytes + Offsets::multiples_of(object.layout->size)).includes(place.offsets);
         });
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

void Memory::hand_over(const Targets& address, Origins origins) {
  for (const Target& target : address)
    if (objects_[target.object].home != Home::constant) objects_[target.object].is_volatile = true;
  share(address, origins);
}

void Memory::expose(ObjectId id, bool is_active, bool keeps_shadow) {
  objects_[id].is_exposed |= is_active;
  hand_over(Targets(id), keeps_shadow ? 0 : foreign_memory);
}

void Memory::forget_type(ObjectId id) {
  Object& object = objects_[id];
  if (object.layout) return;
  object.layout = program_.unknown_layout;
  object.holds_integers = true;
  for (const Cell& cell : objects_[external(foreign_memory, *program_.unknown_layout).begin()->object].cells)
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
    return is_written && object.is_shared() && isa_and_nonnull<GlobalVariable>(object.site);
  });
}

/// Makes internal objects reachable from `origins`, along with all that they point to.
void Memory::share(const Targets& targets, Origins origins) {
  for (const Target& target : targets) {
    Object& object = objects_[target.object];
    if (!object.is_internal() || (origins & ~object.reached_from) == 0) continue;
    object.reached_from |= origins;
    if (object.received_number) extend(effects_.dirty, origins);
    notify(object);
    for (const Cell& cell : object.cells) share(cell.targets, origins);
    if (is_coarse_) dissolve(target.object);
  }
}

/// Adds to one of the sets that decide what a load from shared memory gives, and revisits those loads.
void Memory::extend(Origins& set, Origins origins) {
  if ((origins & ~set) == 0) return;
  set |= origins;
  for (const Object& object : objects_)
    if (object.is_shared()) notify(object);
}

void Memory::notify(const Object& object) const {
  for (const Instruction* reader : object.readers) revisit_(*reader);
}

}  // namespace ebb::compiler
