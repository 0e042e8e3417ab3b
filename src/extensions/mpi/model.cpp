#include "extensions/mpi/model.hpp"

#include "analysis/activity.hpp"
#include "extensions/mpi/admissions.hpp"
#include "extensions/mpi/arguments.hpp"
#include "extensions/mpi/buffers.hpp"
#include "extensions/mpi/calls.hpp"
#include "extensions/mpi/linearize.hpp"
#include "extensions/mpi/second_order.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Messenger : public MessagePassing {
 public:
  bool transfer(const CallBase& call, const Flow& flow, Memory& memory) const override {
    return transfer_message(call, flow, memory);
  }
  [[nodiscard]] bool moves_bytes(const CallBase& call, const MessageCall::Buffer& buffer,
                                 const Flow& flow) const override {
    return raw_use_of(call, buffer, flow).is_certain;
  }
  void linearize(const LinearCall& call) const override { linearize_message(call); }
  void enter(Value& arena, const Flow& flow, IRBuilderBase& builder) const override {
    enter_messages(arena, flow, builder);
  }
  void leave(Value& arena, const Flow& flow, IRBuilderBase& builder) const override {
    leave_messages(arena, flow, builder);
  }
};

/// Whether the function is a barrier in a file that shows no sign of shared windows.
bool is_plain_barrier(const Symbol& symbol) {
  const Module& module = *symbol.function.getParent();
  return symbol.name == "MPI_Barrier" && none_of(ArrayRef<StringRef>{"MPI_Win_allocate_shared", "MPI_Win_shared_query",
                                                                     "MPI_Win_sync", "MPI_Win_fence"},
                                                 [&](StringRef name) { return module.getFunction(name) != nullptr; });
}

class MpiModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    if (!symbol.is_c_declaration()) return std::nullopt;
    if (symbol.name == tangent_marker) {
      CallEffects effects = CallEffects::bookkeeping(CallEffects::Gives::nothing);
      effects.reads = effects.writes = CallEffects::Scope::nothing;
      return Callee{.messenger = &messenger_, .effects = effects, .noun = "a second derivative of a call of MPI"};
    }
    const bool orders_ranks = orders_shared_memory(symbol.name);
    if (const MessageCall* message = find_message_call(symbol.name); message && !is_plain_barrier(symbol))
      return Callee{.role = Role::message,
                    .message = message,
                    .messenger = &messenger_,
                    .orders_ranks = orders_ranks,
                    .noun = "a call of MPI"};
    if (const auto effects = effects_of_mpi(symbol.name))
      return Callee{.orders_ranks = orders_ranks, .effects = *effects};
    return orders_ranks ? std::optional(Callee{.orders_ranks = true}) : std::nullopt;
  }

  [[nodiscard]] std::optional<Advice> advise(const Function& function) const override {
    if (!starts_with_any(function.getName(), {"MPI_", "PMPI_"})) return std::nullopt;
    return Advice{"Ebb has no derivative for this MPI function",
                  "use the calls that docs/mpi.md lists (and offsetof for MPI_Get_address), or give it a copy made "
                  "with ebb::constant"};
  }

  [[nodiscard]] bool rewrite(const Activity& activity, ArrayRef<Refusal>) const override {
    const bool has_marked = mark_admissions(activity.flow());
    return note_arguments(activity.flow()) || has_marked;
  }

  void check(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_messages(activity.flow(), refusals);
    check_second_order(activity, refusals);
  }

 private:
  Messenger messenger_;
};

}  // namespace

std::unique_ptr<LibraryModel> mpi_model() { return std::make_unique<MpiModel>(); }

}  // namespace ebb::compiler
