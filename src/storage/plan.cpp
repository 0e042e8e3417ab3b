#include "storage/plan.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "ir/operations.hpp"
#include "storage/min_cut.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// Costs are in units of about a quarter of a cycle. A stored byte is written, and read back after it left the cache.
constexpr std::int64_t trivial = 1;
constexpr std::int64_t arithmetic = 2;
constexpr std::int64_t reload = 4;
constexpr std::int64_t division = 18;
constexpr std::int64_t library_call = 200;
constexpr std::int64_t per_slot = 8;
constexpr std::int64_t per_byte = 4;
/// An `undo` loads the old value, and later stores it.
constexpr std::int64_t undoing = 3 * reload;
/// A vector loop does several operations at once, but a tape that leaves the cache is no faster for it.
constexpr std::int64_t per_vector_byte = 16;
/// A device does far more arithmetic in the time that it moves a byte, and each of its many threads needs the room.
constexpr std::int64_t per_device_byte = 128;

/// A loop is taken to run 2^4 times.
constexpr unsigned trip_count_bits = 4;
constexpr unsigned deepest_weighted_loop = 7;

/// Each reverse block repeats the chain of instructions that it needs, so a value is stored where a chain gets this
/// long.
constexpr unsigned longest_chain = 48;

std::optional<std::int64_t> call_cost(const CallInst& call) {
  if (operation_of(call) != Operation::none) return operation_of(call) == Operation::undo ? undoing : arithmetic;
  if (!call.doesNotAccessMemory() || call.isInlineAsm() || call.getIntrinsicID() == Intrinsic::threadlocal_address)
    return std::nullopt;
  // This reads a special register, such as threadIdx.
  if (call.getIntrinsicID() && call.arg_empty()) return trivial;
  if (call.getIntrinsicID() == Intrinsic::sqrt) return division;
  const bool is_instruction =
      isa<MinMaxIntrinsic>(call) || is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs, Intrinsic::abs,
                                                  Intrinsic::copysign, Intrinsic::maxnum, Intrinsic::minnum},
                                                 call.getIntrinsicID());
  return is_instruction ? arithmetic : library_call;
}

/// Whether a second computation might round differently, and so make the two sweeps take different paths.
bool is_fragile_decision(const Value& value) {
  return isa<FCmpInst, FPToSIInst, FPToUIInst>(value) && !cast<Instruction>(value).hasMetadata(repeatable_metadata);
}

/// Returns nothing if the value cannot be recomputed.
std::optional<std::int64_t> recompute_cost(const Value& value, const Scope& scope) {
  if (scope.formulas.contains(&value)) return 0;
  if (is_fragile_decision(value)) return std::nullopt;
  if (const auto* load = dyn_cast<LoadInst>(&value))
    return scope.survives(*load) || !scope.offers_for(*load).empty() ? std::optional(reload) : std::nullopt;
  if (const auto* call = dyn_cast<CallInst>(&value)) return call_cost(*call);
  if (const auto* binary = dyn_cast<BinaryOperator>(&value)) {
    if (binary->getOpcode() == Instruction::FRem) return library_call;
    if (binary->isIntDivRem() || binary->getOpcode() == Instruction::FDiv) return division;
    return value.getType()->isFloatingPointTy() ? arithmetic : trivial;
  }
  const bool is_trivial =
      isa<CastInst, GetElementPtrInst, CmpInst, SelectInst, UnaryOperator, ExtractElementInst, ExtractValueInst>(value);
  return is_trivial ? std::optional(trivial) : std::nullopt;
}

/// Whether a value is a parameter, a special register, or one trivial step towards an address.
bool is_index_arithmetic(const Value& value, const Scope& scope) {
  if (!value.getType()->isIntOrPtrTy()) return false;
  const auto cost = recompute_cost(value, scope);
  const auto* load = dyn_cast<LoadInst>(&value);
  return cost &&
         (load ? isa<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets()) : *cost <= arithmetic);
}

class Planner {
 public:
  explicit Planner(const Scope& scope) : scope_(scope), keeps_registers_(scope.keeps_registers()) {}

  struct Plan {
    SetVector<Value*> stored;
    SetVector<Value*> offers;
  };

  Plan run() {
    measure_chains();
    for (Value* value : scope_.needed) require(*value, MinCut::sink);
    for (std::size_t next = 0; next < nodes_.size(); ++next) {
      const auto [value, nodes] = nodes_.begin()[next];
      connect(*value, nodes);
    }
    const std::vector<bool> is_wanted = graph_.solve();
    Plan plan;
    for (const auto& [value, nodes] : nodes_) {
      if (is_wanted[nodes.available] && !is_wanted[nodes.recomputed]) plan.stored.insert(value);
      if (is_wanted[nodes.available] && operation_of(*value) == Operation::undo) plan.offers.insert(value);
    }
    return plan;
  }

 private:
  struct Nodes {
    MinCut::Node recomputed;
    MinCut::Node available;
  };

  /// Makes `value` available whenever the node `user` is on the sink's side.
  void require(Value& value, MinCut::Node user) {
    if (scope_.has(value)) return;
    const auto [entry, is_new] = nodes_.try_emplace(&value);
    if (is_new) entry->second = {graph_.add_node(), graph_.add_node()};
    graph_.add_edge(entry->second.available, user, MinCut::unbounded);
  }

  /// Measures the chain of instructions behind each value. The count starts again where it reaches `longest_chain`.
  void measure_chains() {
    for (const BasicBlock* block : scope_.flow.blocks())
      for (const Instruction& instruction : *block) {
        unsigned longest = 0;
        for (const Value* operand : instruction.operand_values())
          longest = std::max(longest, chains_.lookup(operand) % longest_chain);
        if (!isa<PHINode>(instruction)) chains_[&instruction] = longest + 1;
      }
  }

  [[nodiscard]] std::int64_t byte_cost(Loop* level) const {
    if (scope_.is_on_device()) return per_device_byte;
    if (scope_.loop || !level || !scope_.is_final_on_host()) return per_byte;
    const auto* reversed = scope_.loops.find(level);
    return reversed != scope_.loops.end() && reversed->second.vectorises ? per_vector_byte : per_byte;
  }

  void connect(Value& value, Nodes nodes) {
    Loop* level = scope_.level_of(value);
    const unsigned depth = (level ? level->getLoopDepth() : 0) - (scope_.loop ? scope_.loop->getLoopDepth() : 0);
    // A detour is taken to run as seldom as the code outside the loop around it.
    const unsigned repeats = depth >= 2 && is_detour(*level) ? depth - 2 : depth;
    const std::int64_t weight = std::int64_t{1} << (trip_count_bits * std::min(repeats, deepest_weighted_loop));
    // The result of `locate` may point into the primal's stack frame, so it must not be stored. An offer has no result.
    const bool is_transient = is_contained({Operation::locate, Operation::undo}, operation_of(value));
    const auto bytes =
        is_transient ? 0 : static_cast<std::int64_t>(scope_.primal->getDataLayout().getTypeAllocSize(value.getType()));
    const bool stays_in_register = depth == 0 && keeps_registers_;
    std::int64_t storage = stays_in_register ? trivial : weight * (per_slot + (byte_cost(level) * bytes));
    // A device's tape is interleaved word by word, so it cannot hold a wider value.
    const bool is_too_wide = scope_.is_on_device() && !stays_in_register &&
                             (bytes > size_of(Kind::pointer) || value.getType()->isAggregateType());
    if (is_transient || is_too_wide) storage = MinCut::unbounded;
    graph_.add_edge(nodes.recomputed, nodes.available, storage);

    const bool ends_chain = chains_.lookup(&value) == longest_chain;
    auto cost = (stays_in_register || ends_chain) && !is_transient && !is_too_wide ? std::nullopt
                                                                                   : recompute_cost(value, scope_);
    // Registers are scarce on a device, and an address that is computed again shows which threads share it.
    if (scope_.is_on_device() && stays_in_register && !ends_chain && is_index_arithmetic(value, scope_)) cost = 0;
    graph_.add_edge(MinCut::source, nodes.recomputed, cost ? weight * *cost : MinCut::unbounded);
    if (!cost) return;
    if (Value* formula = scope_.formulas.lookup(&value)) return require(*formula, nodes.recomputed);
    for (Value* operand : cast<Instruction>(value).operand_values()) require(*operand, nodes.recomputed);
    if (const auto* load = dyn_cast<LoadInst>(&value))
      for (Value* offer : scope_.offers_for(*load)) require(*offer, nodes.recomputed);
  }

  const Scope& scope_;
  bool keeps_registers_;
  MinCut graph_;
  MapVector<Value*, Nodes> nodes_;
  DenseMap<const Value*, unsigned> chains_;
};

}  // namespace

SetVector<Value*> choose_stored(const Scope& scope) { return Planner(scope).run().stored; }

SetVector<Value*> choose_offers(const Scope& scope) { return Planner(scope).run().offers; }

StringRef reason_to_store(const Value& value, const Scope& scope) {
  if (recompute_cost(value, scope)) return "that is cheaper than having it again";
  if (is_fragile_decision(value)) return "a second decision could round the other way";
  if (isa<LoadInst>(value)) return "that memory may change or end before the reverse sweep";
  if (isa<PHINode>(value)) return "it depends on the iterations or branches before it";
  return isa<Argument>(value) ? "the reverse sweep is a later call" : "what made it cannot be repeated";
}

}  // namespace ebb::compiler
