#include "extensions/mpi/model.hpp"

#include "extensions/mpi/buffers.hpp"
#include "extensions/mpi/calls.hpp"
#include "extensions/mpi/linearize.hpp"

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

class MpiModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    if (!symbol.is_c_declaration()) return std::nullopt;
    if (const MessageCall* message = find_message_call(symbol.name))
      return Callee{.role = Role::message, .message = message, .messenger = &messenger_, .noun = "a call of MPI"};
    const bool orders_ranks = orders_shared_memory(symbol.name);
    if (is_mpi_bookkeeping(symbol.name))
      return Callee{.orders_ranks = orders_ranks, .effects = CallEffects::bookkeeping()};
    return orders_ranks ? std::optional(Callee{.orders_ranks = true}) : std::nullopt;
  }

  [[nodiscard]] std::optional<Advice> advise(const Function& function) const override {
    if (!starts_with_any(function.getName(), {"MPI_", "PMPI_"})) return std::nullopt;
    return Advice{"Ebb has no derivative for this MPI function",
                  "use the calls that docs/mpi.md lists (and offsetof for MPI_Get_address), or give it a copy made "
                  "with ebb::constant"};
  }

  void check(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_messages(activity.flow(), refusals);
  }

 private:
  Messenger messenger_;
};

}  // namespace

std::unique_ptr<LibraryModel> mpi_model() { return std::make_unique<MpiModel>(); }

}  // namespace ebb::compiler
