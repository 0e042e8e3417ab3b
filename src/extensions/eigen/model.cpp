#include "extensions/eigen/model.hpp"

#include "extensions/eigen/packets.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class EigenModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    if (symbol.name == "Eigen::internal::handmade_aligned_malloc") return Callee{Role::allocate};
    if (symbol.name == "Eigen::internal::handmade_aligned_free") return Callee{Role::deallocate};
    return std::nullopt;
  }

  bool normalise(CallBase& call, const Library& library) const override {
    return !library.is_for_device() && library.role(call) == Role::body && expand_eigen_kernel(call);
  }
};

}  // namespace

std::unique_ptr<LibraryModel> eigen_model() { return std::make_unique<EigenModel>(); }

}  // namespace ebb::compiler
