#include "extensions/mpi/buffers.hpp"

#include <cassert>

#include "analysis/byte_moves.hpp"
#include "analysis/outside_accesses.hpp"
#include "analysis/refuser.hpp"
#include "extensions/mpi/calls.hpp"
#include "extensions/mpi/datatypes.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The send buffer or the receive buffer of one call.
class Buffer {
 public:
  Buffer(const CallBase& call, const MessageCall::Buffer& positions, const Flow& flow)
      : targets(flow.targets(*call.getArgOperand(positions.address))),
        datatype(*call.getArgOperand(positions.datatype)),
        layout_(flow.library().buffer_layout(call, positions.address)),
        datatype_(positions.datatype == positions.address ? Datatype::packed() : Datatype::of(datatype)) {
    if (const auto* count = positions.count ? dyn_cast<ConstantInt>(call.getArgOperand(*positions.count)) : nullptr)
      count_ = std::max<std::int64_t>(count->getSExtValue(), 1);
  }

  [[nodiscard]] bool has_integer_datatype() const { return datatype_.is_raw(); }
  [[nodiscard]] bool is_packed() const { return datatype_.is_packed; }

  [[nodiscard]] bool may_have_numbers() const {
    return !has_integer_datatype() && (kind() || !layout_ || layout_->is_open || has_members());
  }

  [[nodiscard]] bool has_only_numbers() const {
    return kind() || (!has_integer_datatype() && layout_ && layout_->is_regular && !layout_->has_integers &&
                      all_of(layout_->members, [](const Layout::Member& member) { return is_number(member.kind); }) &&
                      has_members());
  }

  [[nodiscard]] bool has_datatype_of_bytes() const { return datatype_.content == Datatype::Content::bytes; }

  /// Whether a datatype of integers would move numbers. Most such calls move only integers, and the analysis may list
  /// too many cells. So a pointer to integers needs evidence for each object to which it may lead, and an object that
  /// has integers too counts only if its type or its cells keep the two apart.
  [[nodiscard]] bool fills_words(const Memory& memory, std::int64_t bytes) const {
    if (is_typed()) return true;
    const auto has_numbers = [&](const Target& target) {
      const Object& object = memory[target.object];
      const bool is_trusted = !layout_ || !object.holds_integers || is_at_known_member(object, target) ||
                              (target.offsets.is_exact() && object.home == Home::stack) ||
                              (!object.type && !object.layout && has_gap(memory.cells_from(target), bytes));
      return is_trusted && any_of(memory.cells_from(target), [&](const Cell& cell) {
               return is_number(cell.kind) && (!cell.is_guess || (!layout_ && object.received_number)) &&
                      cell.offsets.meets(0, bytes - size_of(cell.kind) + 1);
             });
    };
    return layout_ ? !targets.empty() && all_of(targets, has_numbers) : any_of(targets, has_numbers);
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

  /// Whether only the count or the datatype at run time can tell if the call reaches numbers among integers.
  [[nodiscard]] bool may_reach_numbers(const Memory& memory) const {
    return datatype_.content != Datatype::Content::numbers && !(count_ && has_integer_datatype()) &&
           fills_words(memory, Offsets::endless);
  }

  /// Whether the address is that of an integer in a struct, and only the run time knows how far the call reaches.
  [[nodiscard]] bool is_integer_member(const Memory& memory) const {
    const auto is_struct = [&](const Target& target) {
      return memory[target.object].type || memory[target.object].layout;
    };
    return layout_ && !may_have_numbers() && !is_typed() && !(count_ && has_integer_datatype()) &&
           !has_datatype_of_numbers() && any_of(targets, is_struct);
  }

  /// Gives a receive buffer the numbers that `wire` has, and returns whether it got any.
  bool receive_raw(const Targets& wire, Memory& memory) const {
    const auto cells = memory.cells_from(*wire.begin());
    // A header of integers often travels as bytes beside the numbers.
    if (cells.empty() || is_integer_member(memory) || (layout_ && !is_typed() && has_datatype_of_bytes())) return false;
    if (!is_typed() && none_of(cells, [&](const Cell& cell) { return reached_part(cell).has_value(); })) return false;
    for (const Target& target : targets)
      if (is_typed()) {
        activate(target, memory.from_other_ranks(), memory);
      } else {
        for (const Cell& cell : cells)
          if (const auto part = reached_part(cell))
            memory.add(Targets(target.object, target.offsets), *part, {cell.kind, {}, memory.from_other_ranks()});
        memory.note_integers(target.object);
      }
    return true;
  }

  /// Gives a packed buffer a number of each kind at each place where one could start.
  void fill_with_numbers(Origins origins, Memory& memory) const {
    memory.overwrite(targets, 0);
    for (const Kind kind : {Kind::single_precision, Kind::double_precision})
      memory.add(targets, Offsets::from(0, size_of(Kind::single_precision)), {kind, {}, origins});
  }

  [[nodiscard]] bool is_untyped() const { return !layout_; }
  [[nodiscard]] bool is_typed() const { return layout_ && has_members(); }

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

  [[nodiscard]] bool has_datatype_of_numbers() const { return datatype_.content == Datatype::Content::numbers; }

  Targets targets;
  const Value& datatype;

 private:
  static bool is_at_known_member(const Object& object, const Target& target) {
    const std::int64_t size = object.type ? bytes_of(object.type, cast<Instruction>(object.site)->getDataLayout())
                              : object.layout && object.layout->is_record ? object.layout->size
                                                                          : 0;
    return size > 0 && (target.offsets.step() % size == 0) && (target.offsets.period() % size == 0);
  }

  /// Whether the numbers leave room for an integer. They do in records, but not in a buffer that is used for integers
  /// at one time and for numbers at another.
  static bool has_gap(ArrayRef<Cell> cells, std::int64_t bytes) {
    constexpr std::int64_t longest_record = 1024;
    for (std::int64_t word = 0; word < std::min(bytes, longest_record); word += sizeof(int))
      if (none_of(cells, [&](const Cell& cell) {
            return is_number(cell.kind) && cell.offsets.meets(word + 1 - size_of(cell.kind), word + 1);
          }))
        return true;
    return false;
  }

  /// Returns the places of a cell that lie within a constant count.
  [[nodiscard]] std::optional<Offsets> reached_part(const Cell& cell) const {
    return count_ ? cell.offsets.within(0, (*count_ * datatype_.word) - size_of(cell.kind) + 1) : cell.offsets;
  }

  /// Returns how far a raw datatype is expected to reach. Without a constant count, a pointer to an integer in a struct
  /// is taken to stand for that integer alone. libebb_mpi finds out if it does not.
  [[nodiscard]] std::int64_t raw_bytes(const Memory& memory) const {
    if (count_) return *count_ * datatype_.word;
    return is_integer_member(memory) ? datatype_.word : Offsets::endless;
  }

  [[nodiscard]] std::optional<Kind> kind() const { return datatype_.kind; }

  [[nodiscard]] bool has_members() const {
    assert(layout_ && "callers first check that the buffer has a C++ type");
    return any_of(layout_->members, [](const Layout::Member& member) { return is_number(member.kind); });
  }

  const Layout* layout_;
  Datatype datatype_;
  std::optional<std::int64_t> count_;
};

bool is_packed(const std::optional<MessageCall::Buffer>& buffer) {
  return buffer && buffer->datatype == buffer->address;
}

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
    const Buffer buffer(call, positions, flow_);
    // Without a constant count, a reduction of integers may well stop before the first number.
    const auto has_integers = [&](const Target& target) { return memory_[target.object].holds_integers; };
    if (!buffer.is_typed() && !buffer.has_datatype_of_bytes() && buffer.may_reach_numbers(memory_) &&
        any_of(buffer.targets, has_integers))
      return;
    Origins origins = 0;
    for (const Cell& cell : buffer.raw_numbers(memory_)) origins |= cell.origins;
    if (origins != 0)
      refuse(call,
             "cannot differentiate the call to '" + call.getCalledFunction()->getName().str() +
                 "': it reduces floating-point numbers as bytes or integers",
             "use MPI_DOUBLE or MPI_FLOAT, or describe the buffer with MPI_Type_create_struct", "its buffer", origins);
  }

  void check_fence(const CallBase& call) {
    if (memory_.dirty_within_reach() != 0 && !follows_windows(flow_))
      refuse(call,
             "cannot differentiate the call to 'MPI_Win_fence': Ebb follows no window in a function that has a "
             "parallel region, a rule, an exported derivative, or an atomic or volatile access",
             "send the numbers in messages, or if the window has no derivatives, use it in a function marked "
             "EBB_CONSTANT");
  }

  void check_pattern(const CallBase& call, const MessageCall& row) {
    const StringRef name = call.getCalledOperand()->getName();
    const bool has_buffer = (row.sent || row.received) && !is_transfer(name) && name != argument_note;
    if (flow_.messages().contains(&call) && (has_buffer || flow_.library().describe(call).orders_ranks))
      refuse(call, "cannot find the sparsity pattern of '" + name.str() + "'",
             "use messages and collectives without packing, or use ebb::jacobian");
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
    for (const Target& target : sent.targets) memory.watch(target.object, call);
    moves_numbers |= sent.may_reach_numbers(memory);
    for (const Cell& cell : sent.raw_numbers(memory)) {
      memory.add(memory.table(sent.datatype), cell.offsets, {cell.kind, {}, cell.origins});
      moves_numbers = true;
    }
  }
  if (!row.received) return moves_numbers;
  const Buffer received(call, *row.received, flow);
  for (const Target& target : received.targets) memory.watch(target.object, call);
  moves_numbers |= received.may_reach_numbers(memory);
  if (!received.has_integer_datatype()) return moves_numbers;
  const Targets wire = memory.table(received.datatype);
  memory.watch(wire.begin()->object, call);
  // MPI_Unpack gives a packed buffer its numbers, so the function need not send any itself.
  if (received.is_packed() && received.origins(memory, Offsets::endless) != 0) {
    received.fill_with_numbers(memory.from_other_ranks(), memory);
    return true;
  }
  if (!received.receive_raw(wire, memory)) return moves_numbers;
  memory.overwrite(received.targets, 0);
  return true;
}

/// Applies the effects of MPI_Pack or MPI_Unpack, and returns whether the call may move or overwrite numbers.
bool transfer_packing(const Buffer& data, const Buffer& packed, bool unpacks, const CallBase& call, Memory& memory) {
  for (const Buffer* buffer : {&data, &packed})
    for (const Target& target : buffer->targets) memory.watch(target.object, call);
  const bool has_numbers = packed.origins(memory, Offsets::endless) != 0;
  if (!unpacks) {
    const bool packs_numbers =
        data.may_have_numbers() || !data.raw_numbers(memory).empty() || data.may_reach_numbers(memory);
    if (packs_numbers) packed.fill_with_numbers(memory.from_other_ranks(), memory);
    return packs_numbers || has_numbers;
  }
  const bool is_copy_of_bytes = data.has_datatype_of_bytes() && data.is_untyped();
  if (!data.may_have_numbers() && !data.is_typed() && !(is_copy_of_bytes && has_numbers)) return false;
  packed.fill_with_numbers(memory.from_other_ranks(), memory);
  if (is_copy_of_bytes) {
    data.fill_with_numbers(memory.from_other_ranks(), memory);
  } else {
    memory.overwrite(data.targets, 0);
    for (const Target& target : data.targets) data.activate(target, memory.from_other_ranks(), memory);
  }
  return true;
}

/// Other ranks may leave derivatives in any memory from outside, which then has its shadows looked up by address.
bool open_windows(const CallBase& call, const Flow& flow, Memory& memory) {
  if (flow.has_teams() || flow.request().exported) return false;
  memory.watch(memory.unknown().begin()->object, call);
  // Most barriers order no shared memory, or only constants.
  if (call.getCalledFunction()->getName() == "MPI_Barrier" && memory.dirty_within_reach() == 0) return false;
  memory.add(memory.unknown(), Offsets(), {Kind::double_precision, {}, memory.from_other_ranks()});
  return true;
}

}  // namespace

RawUse raw_use_of(const CallBase& call, const MessageCall::Buffer& positions, const Flow& flow) {
  const Buffer buffer(call, positions, flow);
  const bool fills_words = buffer.fills_words(flow.memory(), Offsets::endless);
  if (buffer.is_integer_member(flow.memory())) return {fills_words, false, true, true};
  return {!buffer.has_datatype_of_numbers(), buffer.has_integer_datatype(),
          buffer.has_integer_datatype() || fills_words};
}

bool transfer_message(const CallBase& call, const Flow& flow, Memory& memory) {
  const MessageCall& row = row_of(call, flow);
  // A program may not read a buffer while a receive is in flight. So the numbers count as written by this call, as if
  // by a store.
  const bool is_like_store = row.received && !row.is_persistent && !flow.library().describe(call).orders_ranks &&
                             Buffer(call, *row.received, flow).has_only_numbers();
  for (const Use& argument : call.args())
    if (const unsigned index = argument.getOperandNo();
        !is_contained(row.read_only, index) && !(is_like_store && index == row.received->address))
      memory.hand_over(flow.targets(*argument), 0);
  bool moves_numbers = row.starts || (!row.sent && !row.received && flow.request().exported);
  if (flow.library().describe(call).orders_ranks) {
    moves_numbers = open_windows(call, flow, memory);
    if (exposes_buffer(call)) memory.hand_over(flow.targets(*call.getArgOperand(0)), foreign_memory);
  }
  if (const bool unpacks = is_packed(row.sent); unpacks || is_packed(row.received))
    return transfer_packing(Buffer(call, *(unpacks ? row.received : row.sent), flow),
                            Buffer(call, *(unpacks ? row.sent : row.received), flow), unpacks, call, memory);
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
    if (row.starts && flow.library().describe(call).orders_ranks) checker.check_fence(call);
    if (flow.request().carried == Carried::pattern) checker.check_pattern(call, row);
  });
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) checker.check_fetch(*call);
  });
}

}  // namespace ebb::compiler
