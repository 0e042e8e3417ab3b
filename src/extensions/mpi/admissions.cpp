#include "extensions/mpi/admissions.hpp"

#include "analysis/aliasing.hpp"
#include "analysis/outside_accesses.hpp"

using namespace llvm;

namespace ebb::compiler {

bool mark_admissions(const Flow& flow) {
  const Request& request = flow.request();
  const auto is_for_windows = [](const Function& function) { return function.getName().starts_with("MPI_Win_"); };
  if (request.is_on_device() || request.is_text || !flow.library().program().passes_messages ||
      none_of(*request.thunk->getParent(), is_for_windows))
    return false;
  bool has_marked = false;
  flow.for_each_instruction([&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call || call->hasFnAttr(admits_ranks_attribute)) return;
    const StringRef name = call->getCalledOperand()->getName();
    const bool is_local = starts_with_any(name, {"MPI_Comm_rank", "MPI_Comm_size", "MPI_Type_", "MPI_Wtime"});
    if (name.starts_with("MPI_") ? is_local : !writes_everything(*call, flow)) return;
    const_cast<CallBase*>(call)->addFnAttr(Attribute::get(call->getContext(), admits_ranks_attribute));
    has_marked = true;
  });
  return has_marked;
}

}  // namespace ebb::compiler
