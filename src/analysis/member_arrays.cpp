#include "analysis/member_arrays.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <numeric>

#include "analysis/byte_moves.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_derived_pointers = 64;
constexpr std::int64_t most_elements = 32;

/// A *run* is the bytes [begin, end) of a struct, which all have one scalar type. It repeats with the period, unless
/// the period is zero.
struct Run {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t period = 0;
};

std::int64_t size_in_array(Type* type, const DataLayout& layout) {
  return static_cast<std::int64_t>(layout.getTypeAllocSize(type).getKnownMinValue());
}

/// The IR type of a union shows only one of its members.
bool is_union(Type* type) {
  const auto* record = dyn_cast<StructType>(type);
  return record && record->hasName() && record->getName().starts_with("union.");
}

/// Returns the one scalar type of which a type consists, or null.
Type* scalar_of(Type* type) {
  if (!type->isAggregateType()) return type->getScalarType();
  if (is_union(type) || type->subtypes().empty()) return nullptr;
  Type* first = scalar_of(type->subtypes().front());
  return all_of(drop_begin(type->subtypes()), [&](Type* part) { return scalar_of(part) == first; }) ? first : nullptr;
}

/// Adds the runs of `scalar` in a type that lies at offset `at`. An array of mixed structs has no runs.
void add_runs(Type* type, Type* scalar, std::int64_t at, const DataLayout& layout, SmallVectorImpl<Run>& runs) {
  if (scalar_of(type) == scalar) {
    if (runs.empty() || runs.back().end != at) runs.push_back({at, at});
    runs.back().end += size_in_array(type, layout);
  } else if (auto* record = dyn_cast<StructType>(type); record && !is_union(record)) {
    for (const auto [index, member] : enumerate(record->elements()))
      add_runs(member, scalar, at + static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(index)),
               layout, runs);
  }
}

bool holds(const Run& run, const Offsets& offsets) {
  const Offsets all = Offsets::range(run.begin, run.end, 1) + Offsets::multiples_of(run.period);
  return all.period() == run.period && all.includes(offsets);
}

/// Returns the run that holds all the offsets, or ends at them.
std::optional<Run> run_at(const Object& object, const Offsets& offsets, Type* scalar) {
  if (!object.type || !scalar) return std::nullopt;
  const DataLayout& layout = cast<Instruction>(object.site)->getDataLayout();
  const std::int64_t size = size_in_array(object.type, layout);
  SmallVector<Run> runs;
  add_runs(object.type, scalar, 0, layout, runs);
  for (Run run : runs) {
    run.period = object.is_array ? size : 0;
    // An array of structs that hold nothing else may be indexed as one array of scalars.
    if (holds(run, offsets) && !(object.is_array && run.end - run.begin == size)) return run;
  }
  return std::nullopt;
}

/// Returns the array of characters in an external object that holds all the offsets.
std::optional<Run> bytes_at(const Object& object, const Offsets& offsets) {
  if (object.home != Home::external || !object.layout->is_record) return std::nullopt;
  for (const Offsets& bytes : object.layout->bytes)
    if (const Run run{bytes.first(), bytes.last(), object.layout->size}; bytes.first() > 0 && holds(run, offsets))
      return Run{run.begin, run.end + 1, run.period};
  return std::nullopt;
}

bool has_declared_members(const Object& object) {
  return object.home == Home::external && object.layout->is_record && !object.layout->is_open;
}

/// Whether the object's type has a number or a pointer of this kind at an offset. With no kind, it tells whether the
/// type has neither there.
bool declares(const Object& object, std::int64_t offset, std::optional<Kind> kind, const DataLayout& layout) {
  bool has_kind = false;
  bool has_any = false;
  const auto note = [&](const Offsets& offsets, std::optional<Kind> found) {
    has_kind |= found && found == kind && offsets.meets(offset, offset + 1);
    has_any |= found && offsets.meets(offset + 1 - size_of(*found), offset + 1);
  };
  if (object.type) {
    for_each_scalar(object.type, layout, {}, [&](const Offsets& at, Type* scalar) { note(at, kind_of(scalar)); });
  } else {
    for (const Layout::Member& member : object.layout->members) note(member.offsets, member.kind);
  }
  return kind ? has_kind : !has_any;
}

/// Returns the short member array of structs that holds all the offsets.
std::optional<Run> elements_at(const Object& object, const Offsets& offsets, Type* element, const DataLayout& layout) {
  if (!element->isStructTy() || (!object.type && !has_declared_members(object))) return std::nullopt;
  const std::int64_t whole = object.type ? size_in_array(object.type, layout) : object.layout->size;
  const std::int64_t size = size_in_array(element, layout);
  const auto fits_at = [&](std::int64_t start) {
    bool fits = start >= 0 && start + size <= whole;
    for_each_scalar(element, layout, Offsets::at(start), [&](const Offsets& at, Type* scalar) {
      fits = fits && declares(object, at.first(), kind_of(scalar), layout);
    });
    return fits;
  };
  Run run{offsets.first(), offsets.first(), object.type && !object.is_array ? 0 : whole};
  while (size > 0 && run.end - run.begin <= most_elements * size && fits_at(run.end)) run.end += size;
  while (size > 0 && run.end - run.begin <= most_elements * size && fits_at(run.begin - size)) run.begin -= size;
  // An array of objects that hold nothing else may be indexed as one array of elements.
  const bool wraps = run.period != 0 && run.end - run.begin == whole;
  const bool is_short = run.end > run.begin && run.end - run.begin <= most_elements * size;
  return is_short && !wraps && holds(run, offsets) ? std::optional(run) : std::nullopt;
}

/// Returns the offsets of the form start + k * stride at which `size` bytes fit in the run.
std::optional<Offsets> places_in(const Run& run, const Offsets& start, std::int64_t stride, std::int64_t size) {
  const std::int64_t first = run.period == 0 ? start.first() : start.first() % run.period;
  const Offsets steps = Offsets::at(first) + Offsets::multiples_of(std::gcd(stride, start.step()));
  const auto places = steps.within(run.begin, run.end - size + 1);
  if (!places || places->is_exact()) return std::nullopt;
  return *places + Offsets::multiples_of(run.period);
}

bool is_multiple(const Value& bytes, std::int64_t size) {
  using namespace PatternMatch;
  if (const auto* constant = dyn_cast<ConstantInt>(&bytes)) return constant->getSExtValue() == size;
  const Value* chosen = nullptr;  // new[] asks for all ones if the product overflows
  const Value* product = match(&bytes, m_Select(m_Value(), m_AllOnes(), m_Value(chosen))) ? chosen : &bytes;
  return match(product, m_c_Mul(m_Value(), m_SpecificInt(size))) ||
         match(product, m_ExtractValue<0>(m_Intrinsic<Intrinsic::umul_with_overflow>(m_Value(), m_SpecificInt(size))));
}

}  // namespace

StructType* allocated_struct(const Instruction& site) {
  if (const auto* variable = dyn_cast<AllocaInst>(&site)) {
    Type* type = variable->getAllocatedType();
    while (type->isArrayTy()) type = type->getArrayElementType();
    return dyn_cast<StructType>(type);
  }
  // Only `operator new` makes objects. A block from malloc may serve many types, one after the other.
  const auto& call = cast<CallBase>(site);
  if (!call.getCalledOperand()->getName().starts_with("_Zn")) return nullptr;
  SmallSetVector<const Value*, 8> derived;
  derived.insert(&site);
  for (std::size_t next = 0; next < std::min(derived.size(), most_derived_pointers); ++next)
    for (const User* user : derived[next]->users()) {
      if (isa<PHINode, SelectInst>(user)) derived.insert(user);
      const auto* address = dyn_cast<GEPOperator>(user);
      auto* record = address ? dyn_cast<StructType>(address->getSourceElementType()) : nullptr;
      if (record && is_multiple(*call.getArgOperand(0), size_in_array(record, site.getDataLayout()))) return record;
    }
  return nullptr;
}

Offsets indexed_offsets(const Object& object, const Offsets& base, const GEPOperator& address,
                        const DataLayout& layout) {
  // A sum of two ranges would mix the members of the elements, which a period keeps apart.
  const auto is_over_elements = [&](const Offsets& offsets) {
    return object.type && object.is_array && offsets.period() == 0 && offsets.step() != 0 &&
           offsets.step() % size_in_array(object.type, layout) == 0;
  };
  const auto periodic = [](const Offsets& offsets) {
    return Offsets::at(offsets.first()) + Offsets::multiples_of(offsets.step());
  };
  if (is_over_elements(base)) return indexed_offsets(object, periodic(base), address, layout);
  const Offsets added = added_offsets(address, layout);
  if (base.is_exact() && is_over_elements(added)) return base + periodic(added);
  const auto* constant = address.hasIndices() ? dyn_cast<ConstantInt>(address.getOperand(1)) : nullptr;
  if (!address.hasIndices() || (constant && (constant->isZero() || base.is_exact()))) return base + added;
  Type* element = address.getSourceElementType();
  const std::int64_t size = size_in_array(element, layout);
  // Arithmetic in bytes may go anywhere in the object.
  const bool counts_bytes = element->isIntegerTy(8);
  auto run = counts_bytes ? std::nullopt : run_at(object, base, scalar_of(element));
  if (!run && !counts_bytes && !constant) run = bytes_at(object, base);
  if (!run && !constant) run = elements_at(object, base, element, layout);
  if (const auto places = run && address.getNumIndices() == 1 ? places_in(*run, base, size, size) : std::nullopt)
    return *places;
  // The places of a run leave out the one past its end, from which a pointer may step back.
  if ((object.type || has_declared_members(object)) && constant && constant->isNegative() && base.step() != 0)
    return (base + added).join(base + added + Offsets::at(base.step()));
  return base + added;
}

Offsets within_member(const Object& object, const Offsets& start, const Offsets& offsets, Kind kind) {
  const auto* site = object.type ? cast<Instruction>(object.site) : nullptr;
  auto run = site ? run_at(object, start, type_of(kind, site->getContext())) : bytes_at(object, start);
  if (!run && site) run = run_at(object, start, Type::getInt8Ty(site->getContext()));
  const std::int64_t stride = std::gcd(offsets.step(), offsets.period());
  const auto places = run ? places_in(*run, start + Offsets::at(offsets.first()), stride, size_of(kind)) : std::nullopt;
  return places.value_or(start + offsets);
}

Targets fitting(const Targets& address, std::int64_t size, std::int64_t alignment, const Memory& memory) {
  Targets fitted;
  for (const Target& target : address) {
    const Object& object = memory[target.object];
    const Offsets& offsets = target.offsets;
    const std::int64_t grain = std::min(alignment, size_of(Kind::pointer));
    if (object.layout && object.layout->size == 0 && offsets.period() != 0 &&
        std::gcd(std::gcd(offsets.first(), offsets.step()), offsets.period()) % grain != 0) {
      fitted.merge(Targets(target.object, Offsets::multiples_of(grain)));
      continue;
    }
    std::optional<Offsets> places;
    for (const Kind kind : {Kind::single_precision, Kind::double_precision})
      if (const auto run = object.type && offsets.step() != 0 && size != Offsets::endless
                               ? run_at(object, offsets, type_of(kind, object.site->getContext()))
                               : std::nullopt;
          run && offsets.period() == run->period)
        places =
            Offsets::range(offsets.first(), offsets.last(), offsets.step()).within(run->begin, run->end - size + 1);
    fitted.merge(Targets(target.object, places ? *places + Offsets::multiples_of(offsets.period()) : offsets));
  }
  return fitted;
}

bool is_lone_member(const Object& object, const Offsets& offsets, const Layout& record) {
  const bool is_declared = has_declared_members(object) && !object.layout->has_union && object.layout->bytes.empty();
  if (!record.is_record || (!is_declared && !object.type)) return false;
  const auto has = [&](const Layout::Member& wanted, const Offsets& place) {
    if (is_declared)
      return any_of(object.layout->members, [&](const Layout::Member& member) {
        return member.kind == wanted.kind && member.pointee == wanted.pointee &&
               may_overlap(member.offsets + Offsets::multiples_of(object.layout->size), 1, place, 1);
      });
    const DataLayout& layout = cast<Instruction>(object.site)->getDataLayout();
    bool found = false;
    const Offsets elements = Offsets::multiples_of(object.is_array ? size_in_array(object.type, layout) : 0);
    for_each_scalar(object.type, layout, elements, [&](const Offsets& at, Type* scalar) {
      found |= (kind_of(scalar) == wanted.kind || scalar->isIntegerTy(8)) && may_overlap(at, 1, place, 1);
    });
    return found;
  };
  const auto fits_at = [&](std::int64_t distance) {
    return all_of(record.members, [&](const Layout::Member& member) {
      return has(member, offsets + Offsets::at(distance + member.offsets.first()));
    });
  };
  return fits_at(0) && !fits_at(record.size) && !fits_at(-record.size);
}

void for_each_scalar(Type* type, const DataLayout& layout, const Offsets& at,
                     function_ref<void(const Offsets&, Type*)> use) {
  if (auto* record = dyn_cast<StructType>(type)) {
    for (const auto [index, member] : enumerate(record->elements()))
      for_each_scalar(
          member, layout,
          at + Offsets::at(static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(index))), use);
  } else if (auto* array = dyn_cast<ArrayType>(type)) {
    const std::int64_t stride = size_in_array(array->getElementType(), layout);
    const auto count = static_cast<std::int64_t>(array->getNumElements());
    if (count > 0)
      for_each_scalar(array->getElementType(), layout, at + Offsets::range(0, (count - 1) * stride, stride), use);
  } else {
    use(at, type);
  }
}

}  // namespace ebb::compiler
