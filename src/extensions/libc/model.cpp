#include "extensions/libc/model.hpp"

#include "analysis/activity.hpp"
#include "extensions/libc/calls.hpp"
#include "extensions/libc/complex.hpp"
#include "extensions/libc/errno.hpp"
#include "extensions/libc/exception_flags.hpp"
#include "extensions/libc/normal_form.hpp"
#include "extensions/libc/strict_maths.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class LibcModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library& library) const override {
    return describe_libc(symbol, library);
  }

  void start(Program& program, const Library& library) override {
    mark_streams(*program.module, {"stdout", "stderr"});
    keeps_errno_ = is_errno_read(*program.module, library);
    relax_strict_maths(program);
  }

  bool normalise(CallBase& call, const Library& library) const override {
    const Role role = library.role(call);
    if (role == Role::opaque && expand_complex(call)) return true;
    auto* plain = dyn_cast<CallInst>(&call);
    if (!plain || !call.getCalledFunction() || !call.getCalledFunction()->isDeclaration()) return false;
    if (expand_libc(*plain, role == Role::elemental)) return true;
    if (role == Role::elemental) narrow_effects(*plain, keeps_errno_);
    return role == Role::elemental;
  }

  void check(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_exception_flags(activity.flow(), refusals);
  }

 private:
  bool keeps_errno_ = true;
};

}  // namespace

std::unique_ptr<LibraryModel> libc_model() { return std::make_unique<LibcModel>(); }

}  // namespace ebb::compiler
