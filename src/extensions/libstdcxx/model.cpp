#include "extensions/libstdcxx/model.hpp"

#include "extensions/libstdcxx/calls.hpp"
#include "extensions/libstdcxx/zeroing.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class LibstdcxxModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    return describe_libstdcxx(symbol);
  }

  void start(Program& program, const Library&) override {
    mark_streams(*program.module, {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"});
    for (Function& function : *program.module)  // This finds std::function::operator().
      if (function.getName().starts_with("_ZNKSt8functionI") && function.getName().contains("EclE"))
        function.addFnAttr(invoker_attribute);
    if (program.spellings) shorten_zeroing(*program.module);
  }
};

}  // namespace

std::unique_ptr<LibraryModel> libstdcxx_model() { return std::make_unique<LibstdcxxModel>(); }

}  // namespace ebb::compiler
