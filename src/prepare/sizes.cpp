#include "prepare/sizes.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

// Several of LLVM's passes take time quadratic in these counts. docs/supported.md states the limits.
constexpr std::uint64_t most_instructions = 1'000'000;
constexpr std::uint64_t most_blocks = 50'000;
constexpr std::uint64_t most_loops = 2'000;

/// On a device every call is inlined.
constexpr std::uint64_t most_inlined = 20'000'000;

class Survey {
 public:
  Survey(const Request& request, const Library& library) : request_(request), library_(library) {}

  /// Returns the number of instructions once all calls are inlined, or zero after a refusal.
  std::uint64_t visit(const Function& function) {
    if (const auto [known, is_new] = inlined_.try_emplace(&function, 0); !is_new) return known->second;
    SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> loops;
    FindFunctionBackedges(function, loops);
    std::uint64_t total = function.getInstructionCount();
    if (exceeds(function, total, most_instructions, "instructions") ||
        exceeds(function, function.size(), most_blocks, "basic blocks") ||
        exceeds(function, loops.size(), most_loops, "loops"))
      return 0;
    for (const Instruction& instruction : instructions(function))
      if (const auto* call = dyn_cast<CallBase>(&instruction); call && library_.role(*call) == Role::body)
        total = SaturatingAdd(total, visit(*call->getCalledFunction()));
    if (library_.is_for_device() && refusals.empty() &&
        exceeds(function, total, most_inlined, "instructions once its calls are inlined for the device"))
      return 0;
    return inlined_[&function] = total;
  }

  std::vector<Refusal> refusals;

 private:
  bool exceeds(const Function& function, std::uint64_t count, std::uint64_t most, StringRef what) {
    if (count <= most) return false;
    std::vector<Place> places;
    if (const DISubprogram* source = function.getSubprogram()) places.push_back({path_of(*source), source->getLine()});
    refusals.push_back({("'" + readable_name(function) + "' is too large to differentiate: it has " + Twine(count) +
                         " " + what + ", and the limit is " + Twine(most))
                            .str(),
                        "",
                        library_.is_for_device() ? "turn repeated code and repeated calls into loops"
                                                 : "divide it into several functions, or turn repeated code into loops",
                        std::move(places), &request_});
    return true;
  }

  const Request& request_;
  const Library& library_;
  DenseMap<const Function*, std::uint64_t> inlined_;
};

}  // namespace

std::vector<Refusal> find_oversized(const Request& request, const Library& library) {
  Survey survey(request, library);
  survey.visit(*request.thunk);
  return std::move(survey.refusals);
}

}  // namespace ebb::compiler
