// Builds the tables of abi.hpp: the kernels, the variables and the places.
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>

#include "retarget.hpp"

using namespace llvm;

namespace emulator {
namespace {

constexpr unsigned gap_bytes = 1024;

Space space_of(const GlobalVariable& variable) {
  const auto space = static_cast<Space>(variable.getAddressSpace());
  return space == Space::generic ? Space::global : space;
}

/// The functions and variables that a kernel names, directly or not.
SetVector<Constant*> reached_from(Function& kernel) {
  SetVector<Constant*> reached;
  reached.insert(&kernel);
  const auto add_operands = [&](User& user) {
    for (Value* operand : user.operands())
      if (auto* constant = dyn_cast_or_null<Constant>(operand)) reached.insert(constant);
  };
  for (std::size_t next = 0; next < reached.size(); ++next) {
    add_operands(*reached[next]);
    if (auto* function = dyn_cast<Function>(reached[next]))
      for (Instruction& instruction : instructions(*function)) add_operands(instruction);
  }
  return reached;
}

/// From __launch_bounds__.
std::uint64_t most_threads(const Function& kernel) {
  const Attribute bounds = kernel.getFnAttribute("nvvm.maxntid");
  if (!bounds.isValid()) return most_threads_in_block;
  std::uint64_t product = 1;
  for (const StringRef extent : split(bounds.getValueAsString(), ',')) product *= std::stoul(extent.str());
  return std::min<std::uint64_t>(product, most_threads_in_block);
}

class Describer {
 public:
  explicit Describer(Module& module) : module_(module), builder_(module.getContext()) {}

  void describe(const Places& places) {
    SmallVector<Constant*> variables;
    for (GlobalVariable* variable : to_vector(make_pointer_range(module_.globals()))) {
      if (variable->getName().starts_with("llvm.")) {
        variable->eraseFromParent();
      } else if (variable->isDeclaration()) {
        bind_external(*variable);
      } else if (space_of(*variable) == Space::shared) {
        const auto [moved, row] = set_apart(*variable);
        shared_[moved] = row;
      } else {
        variables.push_back(set_apart(*variable).second);
      }
    }
    SmallVector<Constant*> kernels;
    for (Function* function : to_vector(make_pointer_range(module_))) {
      if (function->isDeclaration()) continue;
      function->setLinkage(GlobalValue::InternalLinkage);
      function->setComdat(nullptr);
      if (function->getCallingConv() == CallingConv::PTX_Kernel) kernels.push_back(row_of(*function));
    }
    for (GlobalAlias& alias : module_.aliases()) alias.setLinkage(GlobalValue::InternalLinkage);
    SmallVector<Constant*> texts;
    for (const std::string& place : places.all()) texts.push_back(text(place));

    Constant* program = ConstantStruct::getAnon({table(kernels), table(variables), table(texts)});
    new GlobalVariable(module_, program->getType(), true, GlobalValue::ExternalLinkage, program, "emulator_program");
  }

 private:
  Constant* text(StringRef content) {
    Constant*& made = texts_[content];
    if (!made) made = builder_.CreateGlobalString(content, "", 0, &module_);
    return made;
  }

  Constant* table(ArrayRef<Constant*> rows) {
    Constant* first = ConstantPointerNull::get(builder_.getPtrTy());
    if (!rows.empty()) {
      Constant* array = ConstantArray::get(ArrayType::get(rows.front()->getType(), rows.size()), rows);
      first = new GlobalVariable(module_, array->getType(), true, GlobalValue::PrivateLinkage, array);
    }
    return ConstantStruct::getAnon({first, builder_.getInt64(rows.size())});
  }

  void bind_external(GlobalVariable& variable) {
    if (space_of(variable) == Space::shared) {
      Constant* dynamic = module_.getOrInsertGlobal("emulator_dynamic_shared", builder_.getInt8Ty());
      variable.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(dynamic, variable.getType()));
    } else if (is_builtin_variable(variable.getName())) {
      // Unoptimised code passes their addresses as `this`, and never reads them.
      variable.setInitializer(Constant::getNullValue(variable.getValueType()));
      variable.setLinkage(GlobalValue::InternalLinkage);
    } else if (variable.isConstantUsed() || any_of(variable.users(), IsaPred<Instruction>)) {
      refuse("the variable '" + demangle(variable.getName()) + "' is not defined in this file");
    }
  }

  static bool is_builtin_variable(StringRef name) {
    return is_contained<StringRef>({"threadIdx", "blockIdx", "blockDim", "gridDim"}, name);
  }

  /// Leaves a gap after the variable, so that an overrun does not land in the next. Returns it, and its `Variable`.
  std::pair<GlobalVariable*, Constant*> set_apart(GlobalVariable& variable) {
    const DataLayout& layout = module_.getDataLayout();
    Constant* gap = Constant::getNullValue(ArrayType::get(builder_.getInt8Ty(), gap_bytes));
    Constant* content = ConstantStruct::getAnon({variable.getInitializer(), gap});
    auto* moved = new GlobalVariable(module_, content->getType(), false, GlobalValue::InternalLinkage, content, "",
                                     nullptr, GlobalValue::NotThreadLocal, variable.getAddressSpace());
    moved->setAlignment(layout.getPreferredAlign(&variable));
    moved->takeName(&variable);
    Constant* row = ConstantStruct::getAnon({text(moved->getName()), text(demangle(moved->getName())),
                                             ConstantExpr::getPointerCast(moved, builder_.getPtrTy()),
                                             builder_.getInt64(layout.getTypeAllocSize(variable.getValueType())),
                                             builder_.getInt64(static_cast<unsigned>(space_of(variable)))});
    variable.replaceAllUsesWith(moved);
    variable.eraseFromParent();
    return {moved, row};
  }

  /// Takes the arguments as cudaLaunchKernel does.
  Function* entry_of(Function& kernel) {
    Type* pointer = builder_.getPtrTy();
    Function* entry = Function::Create(FunctionType::get(builder_.getVoidTy(), {pointer}, false),
                                       GlobalValue::InternalLinkage, kernel.getName() + ".entry", module_);
    builder_.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", entry));
    SmallVector<Value*> arguments;
    for (const Argument& parameter : kernel.args()) {
      Value* address =
          builder_.CreateLoad(pointer, builder_.CreateConstGEP1_32(pointer, entry->getArg(0), parameter.getArgNo()));
      arguments.push_back(
          parameter.hasByValAttr() ? address : builder_.CreateAlignedLoad(parameter.getType(), address, Align(1)));
    }
    builder_.CreateCall(&kernel, arguments)
        ->setAttributes(kernel.getAttributes().removeFnAttributes(module_.getContext()));
    builder_.CreateRetVoid();
    return entry;
  }

  Constant* row_of(Function& kernel) {
    SmallVector<Constant*> shared;
    for (const Constant* constant : reached_from(kernel))
      if (Constant* row = shared_.lookup(constant)) shared.push_back(row);
    SmallVector<Constant*> parameter_bytes;
    for (const Argument& parameter : kernel.args())
      parameter_bytes.push_back(builder_.getInt64(module_.getDataLayout().getTypeAllocSize(
          parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType())));
    return ConstantStruct::getAnon({text(kernel.getName()), text(demangle(kernel.getName())), entry_of(kernel),
                                    builder_.getInt64(most_threads(kernel)), table(shared), table(parameter_bytes)});
  }

  Module& module_;
  IRBuilder<> builder_;
  StringMap<Constant*> texts_;
  DenseMap<const Constant*, Constant*> shared_;
};

}  // namespace

void describe_program(Module& module, const Places& places) { Describer(module).describe(places); }

}  // namespace emulator
