// How loads, stores and copies read and change the cells of the abstract memory (memory.hpp).
#include "analysis/memory.hpp"

#include <cassert>
#include <numeric>

#include "analysis/byte_moves.hpp"
#include "analysis/member_arrays.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Past this many cells of one kind, an object keeps one cell that covers them all.
constexpr std::size_t most_cells = 96;

/// A simulation's class may have a hundred containers. To merge their pointers would mix all their arrays.
constexpr std::size_t most_member_pointers = 1024;

bool declares_numbers(const Layout& layout) {
  return layout.is_open || any_of(layout.members, [](const Layout::Member& member) { return is_number(member.kind); });
}

/// Returns the declared array of numbers that includes the offsets, or null. An access that starts in such an array
/// does not run on into bytes whose kind is only guessed.
const Cell* declared_array_at(const Object& object, const Offsets& offsets) {
  const auto* array = find_if(object.cells, [&](const Cell& cell) {
    return cell.is_declared && !cell.is_guess && is_number(cell.kind) && cell.offsets.step() != 0 &&
           cell.offsets.includes(offsets) && !object.layout->has_union;
  });
  return array == object.cells.end() ? nullptr : array;
}

/// Whether a copy assigns a struct with no characters in it. The ends of such a copy cannot lie inside a number.
bool assigns_members(const Instruction& copy) {
  const MDNode* members = copy.getMetadata(LLVMContext::MD_tbaa_struct);
  return members && none_of(members->operands(), [](const MDOperand& operand) {
           const auto* tag = dyn_cast<MDNode>(operand);
           const auto* label = tag ? dyn_cast<MDString>(cast<MDNode>(tag->getOperand(1))->getOperand(0)) : nullptr;
           return label && label->getString() == "omnipotent char";
         });
}

}  // namespace

SmallVector<Cell, 4> Memory::cells_from(const Target& place) const {
  SmallVector<Cell, 4> found;
  const Object& object = objects_[place.object];
  const Cell* array = declared_array_at(object, place.offsets);
  for (const Cell& cell : object.cells)
    if (is_live(object, cell) && !(cell.is_guess && array && cell.kind != array->kind))
      found.emplace_back(cell).offsets = cell.offsets - place.offsets;
  if (may_hold_packed_numbers(place))
    for (const Kind kind : {Kind::single_precision, Kind::double_precision})
      found.push_back({{kind, {}, object.reached_from}, Offsets::multiples_of(size_of(kind)), true, true});
  return found;
}

Contents Memory::load(const Targets& address, const Access& access) {
  Contents loaded;
  for (const Target& target : address) load_from(target, access, loaded);
  return loaded;
}

void Memory::load_from(const Target& target, const Access& written, Contents& loaded) {
  Object& object = objects_[target.object];
  const Access access = seen_in(object, written);
  if (access.is_raw() && !access.element && may_hold_packed_numbers(target))
    for (const Kind kind : {Kind::single_precision, Kind::double_precision})
      if (access.size == size_of(kind)) loaded.add(0, {kind, {}, object.reached_from});
  object.readers.insert(&access.instruction);
  const bool trusted = trusts(object, access);
  if (access.element && is_number(*access.element) && is_open_to_derivatives(object))
    for (std::int64_t offset = 0; offset < access.size; offset += stride_of(*access.element))
      loaded.add(offset, {*access.element, {}, object.reached_from});

  // In a tagged union, a small member shares its place with the start of a larger one.
  const bool is_alternative =
      access.instruction.hasMetadata(integer_metadata) ||
      (access.element && is_number(*access.element) && any_of(object.cells, [&](const Cell& cell) {
         return cell.kind == access.element && may_overlap(target.offsets, 1, cell.offsets, 1);
       }));
  bool found_pointer = false;
  for (const Cell& cell : object.cells) {
    if (!access.admits(cell.kind) || !is_live(object, cell) || (written.is_integer && cell.is_declared)) continue;
    if (trusted && cell.kind != *access.element && cell.kind != Kind::bits) continue;
    // Reading part of a number leaves bits. So does reading a pointer byte by byte.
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
  if (is_dissolved(object) && (object.is_internal() || object.layout->is_record || object.layout->is_open))
    for (const Field& field : Contents(loaded))
      if (field.kind == Kind::pointer) loaded.add(field.offset, {Kind::pointer, loose_targets()});
  if (object.home == Home::external && access.element == Kind::pointer && !found_pointer) {
    const Layout& pointee = object.layout->reaches_numbers ? *program_.unknown_layout : *object.layout;
    loaded.add(0, {Kind::pointer, external(object.reached_from, pointee, object.site)});
  }
}

void Memory::store(const Targets& address, const Access& access, const Contents& value) {
  overwrite(address, access.size, access.admits(Kind::pointer) && !access.is_integer);
  for (const Field& field : value) add(address, Offsets::at(field.offset), field);
  for (const Target& target : address) objects_[target.object].holds_integers |= access.is_integer;
}

void Memory::copy(const Targets& to, const Targets& from, std::int64_t size, const Instruction& instruction) {
  overwrite(to, size);
  for (const Target& source : from) {
    Object& object = objects_[source.object];
    object.readers.insert(&instruction);
    for (const Target& target : to) objects_[target.object].holds_integers |= object.holds_integers;
    auto cells = cells_from(source);
    for (Cell& cell : cells)
      if (cell.kind == Kind::pointer && is_dissolved(object)) cell.targets.merge(loose_targets());
    // What is copied from an array of numbers fills one array, and does not run on into the next member.
    const bool is_uniform = !object.holds_integers && all_of(cells, [&](const Cell& cell) {
      return is_number(cell.kind) && cell.kind == cells.front().kind;
    });
    for (const Cell& cell : cells) {
      const Offsets& relative = cell.offsets;
      if (size == Offsets::endless && relative.period() != 0) {
        for (const Target& target : to) {
          const Offsets filled = is_uniform
                                     ? within_member(objects_[target.object], target.offsets, relative, cell.kind)
                                     : target.offsets + relative;
          add(Targets(target.object), filled, cell);
        }
      } else if (const auto part = relative.within(0, size - size_of(cell.kind) + 1)) {
        add(to, *part, cell);
      }
      // A copy that takes only part of a number leaves bits.
      if (!is_number(cell.kind) || !source.offsets.is_exact() || cell.is_guess ||
          (cell.is_declared && object.layout->is_open) || (!relative.is_exact() && assigns_members(instruction)))
        continue;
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
    effects_.written |= object.reached_from;
    extend(effects_.named, object.reached_from & ~environment);
    const bool is_in_array = declared_array_at(object, target.offsets) != nullptr;
    const auto is_replaced = [&](const Cell& cell) {
      return cell.kind == Kind::pointer && cell.is_declared && !(cell.is_guess && is_in_array) &&
             objects_[cell.targets.begin()->object].layout->reaches_numbers && size >= size_of(Kind::pointer) &&
             may_overlap(target.offsets, size, cell.offsets, size_of(Kind::pointer));
    };
    const auto is_switched = [&](const Offsets& tag) {
      return size > 0 && may_overlap(target.offsets, size, tag + Offsets::multiples_of(object.layout->size), 1);
    };
    if ((may_be_pointer && any_of(object.cells, is_replaced)) || any_of(object.layout->tags, is_switched))
      effects_.reshaped |= object.reached_from;
  }
}

void Memory::add(const Targets& address, const Offsets& offsets, const Payload& payload) {
  for (const Target& target : address) {
    Object& object = objects_[target.object];
    if (object.home == Home::constant || object.home == Home::code) continue;
    if (is_number(payload.kind)) {
      object.received_number = true;
      extend(effects_.dirty, object.reached_from);
      if (object.home == Home::external && object.layout->is_record) pack(target, offsets, payload);
      if ((object.home == Home::external && declares_numbers(*object.layout)) ||
          (object.is_internal() && is_dissolved(object)))
        continue;
    }
    if (payload.kind == Kind::pointer) {
      object.received_pointer = true;
      share(payload.targets, object.reached_from);
      if (is_dissolved(object)) {
        let_loose(payload.targets);
        continue;
      }
    }
    add_cell(target.object, target.offsets + offsets, payload);
  }
}

/// Records a number that is stored in a member array of characters. In the user's adjoint, that array holds whatever
/// the argument's array did, so the adjoint cannot serve as a shadow.
void Memory::pack(const Target& target, const Offsets& offsets, const Payload& payload) {
  const Object& object = objects_[target.object];
  assert(object.home == Home::external && object.layout->is_record && "only a class has member arrays");
  const Offsets places = target.offsets + offsets;
  const Offsets elements = Offsets::multiples_of(object.layout->size);
  for (const Offsets& bytes : object.layout->bytes) {
    // An unbounded index still starts from some member, and its step shows whether that is an array of bytes.
    const bool is_in_steps_of_bytes = std::gcd(places.step(), places.period()) % size_of(Kind::single_precision) != 0;
    const auto is_declared = [&](const Cell& cell) {
      return cell.is_declared && !cell.is_guess && cell.kind == payload.kind && cell.offsets.includes(target.offsets);
    };
    const bool starts_there = (bytes + elements).includes(places) || is_in_steps_of_bytes ||
                              ((bytes + elements).includes(target.offsets) && none_of(object.cells, is_declared));
    const auto part = (places + elements).within(bytes.first(), bytes.last() + 2 - size_of(payload.kind));
    if (!starts_there || !part) continue;
    effects_.packed |= object.reached_from;
    add_cell(target.object, *part + elements, payload);
  }
}

void Memory::add_cell(ObjectId id, const Offsets& offsets, const Payload& payload) {
  Object& object = objects_[id];
  const auto is_same_kind = [&](const Cell& cell) { return cell.kind == payload.kind && !cell.is_declared; };
  auto* covering =
      find_if(object.cells, [&](const Cell& cell) { return is_same_kind(cell) && cell.offsets.includes(offsets); });
  if (covering != object.cells.end()) {
    if (covering->merge(payload)) notify(object);
    note_if_pool(object, *covering);
    return;
  }
  Cell added{payload, offsets};
  const bool is_member_pointer = payload.kind == Kind::pointer && object.type && !object.is_array;
  if (static_cast<std::size_t>(count_if(object.cells, is_same_kind)) >=
      (is_member_pointer ? most_member_pointers : most_cells)) {
    for (const Cell& cell : make_filter_range(object.cells, is_same_kind))
      added.offsets = added.offsets.join(cell.offsets).widened();
  }
  const auto is_absorbed = [&](const Cell& cell) { return is_same_kind(cell) && added.offsets.includes(cell.offsets); };
  for (const Cell& cell : make_filter_range(object.cells, is_absorbed)) added.merge(cell);
  erase_if(object.cells, is_absorbed);
  object.cells.push_back(std::move(added));
  notify(object);
}

}  // namespace ebb::compiler
