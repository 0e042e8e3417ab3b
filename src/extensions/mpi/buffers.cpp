#include "extensions/mpi/buffers.hpp"

#include <llvm/ADT/StringSwitch.h>

#include <cassert>

#include "analysis/refuser.hpp"
#include "extensions/mpi/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The send buffer or the receive buffer of one call.
class Buffer {
 public:
  Buffer(const CallBase& call, const MessageCall::Buffer& positions, const Flow& flow)
      : targets(flow.targets(*call.getArgOperand(positions.address))),
        datatype(*call.getArgOperand(positions.datatype)),
        layout_(flow.library().buffer_layout(call, positions.address)) {
    // Open MPI's predefined datatypes are global variables.
    const auto* global = dyn_cast<GlobalVariable>(&datatype);
    if (StringRef name = global ? global->getName() : ""; name.consume_front("ompi_mpi_")) datatype_ = name;
    if (const auto* count = positions.count ? dyn_cast<ConstantInt>(call.getArgOperand(*positions.count)) : nullptr)
      count_ = std::max<std::int64_t>(count->getSExtValue(), 1);
  }

  [[nodiscard]] bool has_integer_datatype() const {
    constexpr StringLiteral floating[] = {"float", "double", "dbl", "real", "complex", "cplex"};
    return !datatype_.empty() && none_of(floating, [&](StringRef word) { return datatype_.contains(word); });
  }

  [[nodiscard]] bool may_have_numbers() const {
    return !has_integer_datatype() && (kind() || !layout_ || layout_->is_open || has_members());
  }

  [[nodiscard]] bool has_only_numbers() const {
    return kind() || (!has_integer_datatype() && layout_ && layout_->is_regular && !layout_->has_integers &&
                      all_of(layout_->members, [](const Layout::Member& member) { return is_number(member.kind); }) &&
                      has_members());
  }

  [[nodiscard]] bool has_datatype_of_bytes() const {
    return is_contained({"byte", "char", "signed_char", "unsigned_char", "int8_t", "uint8_t", "packed"}, datatype_);
  }

  /// Whether a datatype of integers would move numbers. Most such calls move only integers, and the analysis may list
  /// too many cells, so there must be evidence for each object to which the address may lead.
  [[nodiscard]] bool fills_words(const Memory& memory, std::int64_t bytes) const {
    if (is_typed()) return true;
    return !targets.empty() && all_of(targets, [&](const Target& target) {
      const Object& object = memory[target.object];
      const bool is_trusted =
          !object.holds_integers || (target.offsets.is_exact() && (!layout_ || object.home == Home::stack));
      return is_trusted && any_of(memory.cells_from(target), [&](const Cell& cell) {
               return is_number(cell.kind) && !cell.is_guess && cell.offsets.meets(0, bytes - size_of(cell.kind) + 1);
             });
    });
  }

  /// Returns the cells of the active numbers that a raw datatype moves, with offsets from the buffer's address.
  [[nodiscard]] SmallVector<Cell> raw_numbers(const Memory& memory) const {
    SmallVector<Cell> found;
    const std::int64_t bytes = raw_bytes(memory);
    if (!has_integer_datatype() || !(has_datatype_of_bytes() && !layout_ ? true : fills_words(memory, bytes)))
      return found;
    for (const Target& target : targets)
      for (Cell cell : memory.cells_from(target))
        if (const auto part = cell.offsets.within(0, bytes - size_of(cell.kind) + 1); part && is_number(cell.kind)) {
          if (bytes < Offsets::endless || cell.offsets.period() == 0) cell.offsets = *part;
          found.push_back(std::move(cell));
        }
    return found;
  }

  /// Gives a receive buffer the numbers that `wire` has, and returns whether it got any.
  bool receive_raw(const Targets& wire, Memory& memory) const {
    const auto cells = memory.cells_from(*wire.begin());
    // A header of integers often travels as bytes beside the numbers.
    if (cells.empty() || (layout_ && !is_typed() && has_datatype_of_bytes())) return false;
    for (const Target& target : targets)
      if (is_typed()) {
        activate(target, memory.from_other_ranks(), memory);
      } else {
        for (const Cell& cell : cells)
          memory.add(Targets(target.object, target.offsets), cell.offsets, {cell.kind, {}, memory.from_other_ranks()});
        memory.note_integers(target.object);
      }
    return true;
  }

  [[nodiscard]] Origins origins(const Memory& memory, std::int64_t bytes) const {
    Origins found = 0;
    for (const Target& target : targets)
      for (const Cell& cell : memory[target.object].cells)
        if (is_number(cell.kind) && memory.is_live(memory[target.object], cell) &&
            may_overlap(target.offsets, bytes, cell.offsets, size_of(cell.kind)))
          found |= cell.origins;
    return found;
  }

  void activate(const Target& target, Origins origins, Memory& memory) const {
    const Targets address(target.object, target.offsets);
    if (const auto number = kind()) {
      const std::int64_t stride = stride_of(*number);
      return memory.add(address, count_ ? Offsets::range(0, (*count_ - 1) * stride, stride) : Offsets::from(0, stride),
                        {*number, {}, origins});
    }
    const Layout* layout = layout_ ? layout_ : memory[target.object].layout;
    if (!layout || layout->is_open) {
      if (memory[target.object].is_internal()) {
        memory.hand_over(address, foreign_memory);
        memory.forget_type(target.object);
      }
      return memory.add(address, Offsets(), {Kind::double_precision, {}, origins});
    }
    if (layout->has_integers) memory.note_integers(target.object);
    for (const Layout::Member& member : layout->members)
      if (is_number(member.kind))
        memory.add(address, member.offsets + Offsets::multiples_of(layout->size), {member.kind, {}, origins});
  }

  [[nodiscard]] bool has_datatype_of_numbers() const { return !datatype_.empty() && !has_integer_datatype(); }

  Targets targets;
  const Value& datatype;

 private:
  [[nodiscard]] bool is_typed() const { return layout_ && has_members(); }

  /// Returns how far a raw datatype reaches. Without a constant count, an address in a struct is taken to be that of
  /// one integer, unless its C++ type has numbers.
  [[nodiscard]] std::int64_t raw_bytes(const Memory& memory) const {
    if (has_datatype_of_bytes() && (!layout_ || is_typed())) return count_.value_or(Offsets::endless);
    const bool is_wide = any_of(ArrayRef<StringRef>{"long", "64", "aint", "offset", "count"},
                                [&](StringRef word) { return datatype_.contains(word); });
    const std::int64_t word = has_datatype_of_bytes() ? 1 : is_wide ? 8 : 4;
    if (count_) return *count_ * word;
    const auto is_struct = [&](const Target& target) {
      return memory[target.object].type || memory[target.object].layout;
    };
    return !is_typed() && any_of(targets, is_struct) ? word : Offsets::endless;
  }

  [[nodiscard]] std::optional<Kind> kind() const {
    return StringSwitch<std::optional<Kind>>(datatype_)
        .Case("float", Kind::single_precision)
        .Case("double", Kind::double_precision)
        .Case("long_double", Kind::extended_precision)
        .Default(std::nullopt);
  }

  [[nodiscard]] bool has_members() const {
    assert(layout_ && "callers first check that the buffer has a C++ type");
    return any_of(layout_->members, [](const Layout::Member& member) { return is_number(member.kind); });
  }

  const Layout* layout_;
  StringRef datatype_;  ///< The name of a predefined datatype, such as "double", or else empty.
  std::optional<std::int64_t> count_;
};

const MessageCall& row_of(const CallBase& call, const Flow& flow) { return *flow.library().describe(call).message; }

void for_each_call(const Flow& flow, function_ref<void(const CallBase&, const MessageCall&)> visit) {
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction); call && flow.library().role(*call) == Role::message)
      visit(*call, row_of(*call, flow));
  });
}

struct MessageChecker : Refuser {
  MessageChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void check_reduction(const CallBase& call, const MessageCall::Buffer& positions) {
    Origins origins = 0;
    for (const Cell& cell : Buffer(call, positions, flow_).raw_numbers(memory_)) origins |= cell.origins;
    if (origins != 0)
      refuse(call,
             "cannot differentiate the call to '" + call.getCalledFunction()->getName().str() +
                 "': it reduces floating-point numbers as bytes or integers",
             "use MPI_DOUBLE or MPI_FLOAT, or describe the buffer with MPI_Type_create_struct", "its buffer", origins);
  }

  void check_fetch(const CallBase& call) {
    const StringRef name = call.getCalledOperand()->getName();
    const auto datatype = fetched_datatype(name);
    if (datatype && !Buffer(call, {0, *datatype}, flow_).has_integer_datatype())
      refuse(call,
             "cannot differentiate the call to '" + name.str() + "': the numbers that it fetches may have derivatives",
             "send them in a message, or if they have none, fetch them in a function marked EBB_CONSTANT");
  }
};

/// Applies the effects of a raw datatype, and returns whether the call may move numbers.
bool transfer_raw(const CallBase& call, const MessageCall& row, const Flow& flow, Memory& memory) {
  bool moves_numbers = false;
  if (row.operation) return false;
  // A collective may work in place, and then sends from its receive buffer.
  for (const auto& positions : {row.sent, row.has_blocks ? row.received : std::nullopt}) {
    if (!positions) continue;
    const Buffer sent(call, *positions, flow);
    if (!sent.has_integer_datatype()) continue;
    for (const Target& target : sent.targets) memory.watch(target.object, call);
    for (const Cell& cell : sent.raw_numbers(memory)) {
      memory.add(memory.table(sent.datatype), cell.offsets, {cell.kind, {}, cell.origins});
      moves_numbers = true;
    }
  }
  if (const auto received = row.received ? std::optional(Buffer(call, *row.received, flow)) : std::nullopt;
      received && received->has_integer_datatype()) {
    const Targets wire = memory.table(received->datatype);
    memory.watch(wire.begin()->object, call);
    if (received->receive_raw(wire, memory)) {
      memory.overwrite(received->targets, 0);
      moves_numbers = true;
    }
  }
  return moves_numbers;
}

}  // namespace

RawUse raw_use_of(const CallBase& call, const MessageCall::Buffer& positions, const Flow& flow) {
  const Buffer buffer(call, positions, flow);
  return {!buffer.has_datatype_of_numbers(), buffer.has_integer_datatype(),
          buffer.has_integer_datatype() || buffer.fills_words(flow.memory(), Offsets::endless)};
}

bool transfer_message(const CallBase& call, const Flow& flow, Memory& memory) {
  const MessageCall& row = row_of(call, flow);
  // A program may not read a buffer while a receive is in flight. So the numbers count as written by this call, as if
  // by a store.
  const bool is_like_store = row.received && !row.is_persistent && Buffer(call, *row.received, flow).has_only_numbers();
  for (const Use& argument : call.args())
    if (const unsigned index = argument.getOperandNo();
        !is_contained(row.read_only, index) && !(is_like_store && index == row.received->address))
      memory.hand_over(flow.targets(*argument), 0);
  bool moves_numbers = row.starts || (!row.sent && !row.received && flow.request().exported);
  moves_numbers |= transfer_raw(call, row, flow, memory);
  if (const auto sent = row.sent ? std::optional(Buffer(call, *row.sent, flow)) : std::nullopt;
      sent && sent->may_have_numbers()) {
    moves_numbers = true;
    // A store updates shadows only for the cells that the analysis knows. In memory whose shadows are looked up, it
    // must also clear what an earlier object at that address left beside the active numbers.
    for (const Target& target : sent->targets) {
      memory.watch(target.object, call);
      if (const Origins origins = sent->origins(memory, Offsets::endless);
          origins != 0 && memory[target.object].is_internal() && memory[target.object].is_shared())
        sent->activate(target, origins, memory);
    }
  }
  if (const auto received = row.received ? std::optional(Buffer(call, *row.received, flow)) : std::nullopt;
      received && received->may_have_numbers()) {
    moves_numbers = true;
    memory.overwrite(received->targets, 0);
    for (const Target& target : received->targets) received->activate(target, memory.from_other_ranks(), memory);
  }
  return moves_numbers;
}

void check_messages(const Flow& flow, std::vector<Refusal>& refusals) {
  MessageChecker checker(flow, refusals);
  for_each_call(flow, [&](const CallBase& call, const MessageCall& row) {
    for (const auto& buffer : {row.sent, row.received})
      if (buffer && row.operation) checker.check_reduction(call, *buffer);
  });
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) checker.check_fetch(*call);
  });
}

}  // namespace ebb::compiler
