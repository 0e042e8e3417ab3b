#include "linker/libraries.hpp"

#include <llvm/IR/ReplaceConstant.h>

#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned base_field = 5;
constexpr unsigned thread_module_field = 6;

class Connector {
 public:
  Connector(Module& module, const Imports& imports) : module_(module), constants_(module.getContext()) {
    for (const Import& import : imports.all) {
      const Binding& binding = import.binding;
      if (const Unit* unit = import.definition.unit; unit && unit->source.home->is_library && import.is_copied)
        libraries_[unit->source.home];
      if (binding.kind == Binding::Kind::offset) {
        libraries_[binding.home];
        if (GlobalValue* value = module.getNamedValue(import.name)) hidden_.emplace_back(value, &binding);
      }
      if (import.is_interposable) libraries_[binding.home].push_back(declare_weakly(binding.symbol));
    }
  }

  void run(IRBuilderBase& start) {
    if (libraries_.empty()) return;
    create_table();
    Function* relocate = create_procedure(module_, "relocate");
    initialise_at_start(*relocate);
    for (const auto& [value, binding] : hidden_) use_offset(*value, *binding);

    auto* problem = new GlobalVariable(module_, start.getPtrTy(), false, GlobalValue::InternalLinkage,
                                       text("a derivative was called before its file was initialised"), "problem");
    require_at_entries(*problem);
    Value* found = start.CreateCall(module_.getOrInsertFunction("ebb_detail_find_libraries", start.getPtrTy(),
                                                                start.getPtrTy(), start.getInt64Ty()),
                                    {table_, start.getInt64(libraries_.size())});
    start.CreateStore(found, problem);
    start.SetInsertPoint(SplitBlockAndInsertIfThen(start.CreateIsNull(found), start.GetInsertPoint(), false));
    start.CreateCall(relocate);
  }

 private:
  Constant* text(const Twine& words) { return constants_.CreateGlobalString(words.str(), "text", 0, &module_); }

  /// The program must still load if a changed library has lost the function.
  Constant* declare_weakly(StringRef symbol) {
    auto* function = cast<GlobalValue>(module_.getOrInsertFunction(symbol, constants_.getVoidTy()).getCallee());
    function->setLinkage(GlobalValue::ExternalWeakLinkage);
    return function;
  }

  /// Each row is a detail::LinkedLibrary.
  void create_table() {
    SmallVector<Constant*> rows;
    for (const auto& [library, functions] : libraries_) {
      Constant* list = ConstantArray::get(ArrayType::get(constants_.getPtrTy(), functions.size()), functions);
      rows.push_back(ConstantStruct::getAnon(
          {text("'" + library->name +
                "' has changed since this derivative was made from its code, or another library replaces one of its "
                "functions; link the program again"),
           text(library->build_id), constants_.getInt64(library->build_id.size()),
           new GlobalVariable(module_, list->getType(), true, GlobalValue::PrivateLinkage, list, "functions"),
           constants_.getInt64(functions.size()), ConstantPointerNull::get(constants_.getPtrTy()),
           constants_.getInt64(0)}));
    }
    Constant* all = ConstantArray::get(ArrayType::get(rows.front()->getType(), rows.size()), rows);
    table_ = new GlobalVariable(module_, all->getType(), false, GlobalValue::InternalLinkage, all, "libraries");
  }

  /// A value that holds a hidden address is no constant, so a store takes the place of the initialiser.
  void initialise_at_start(Function& relocate) {
    SetVector<Constant*> users;
    for (const auto& entry : hidden_) users.insert(entry.first);
    SetVector<GlobalVariable*> holders;
    for (std::size_t next = 0; next < users.size(); ++next)
      for (User* user : users[next]->users()) {
        if (auto* variable = dyn_cast<GlobalVariable>(user)) holders.insert(variable);
        if (isa<Constant>(user) && !isa<GlobalValue>(user)) users.insert(cast<Constant>(user));
      }
    IRBuilder<> builder(relocate.getEntryBlock().getTerminator());
    for (GlobalVariable* variable : holders) {
      builder.CreateStore(variable->getInitializer(), variable);
      variable->setInitializer(Constant::getNullValue(variable->getValueType()));
      variable->setConstant(false);
      variable->setLinkage(GlobalValue::InternalLinkage);
      variable->setComdat(nullptr);
    }
  }

  /// A direct call goes to the derivative's own copy of a function, since the library's may have been optimised for the
  /// callers that it knew.
  void use_offset(GlobalValue& value, const Binding& binding) {
    convertUsersOfConstantsToInstructions({&value});
    const auto index = static_cast<unsigned>(libraries_.find(binding.home) - libraries_.begin());
    Value* row = constants_.CreateConstGEP2_32(table_->getValueType(), table_, 0, index);
    DenseMap<Function*, Value*> addresses;
    for (Use& use : make_early_inc_range(value.uses())) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      auto* call = dyn_cast_or_null<CallBase>(user);
      if (!user || (call && call->isCallee(&use) && !value.isDeclaration())) continue;
      if (value.isThreadLocal()) {  // The user is a call of llvm.threadlocal.address.
        user->replaceAllUsesWith(thread_address(row, binding.offset, *user));
        user->eraseFromParent();
        continue;
      }
      Value*& address = addresses[user->getFunction()];
      if (!address) {
        BasicBlock& entry = user->getFunction()->getEntryBlock();
        IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
        address = builder.CreatePtrAdd(load_field(row, base_field, builder), builder.getInt64(binding.offset));
      }
      use.set(address);
    }
  }

  Value* load_field(Value* row, unsigned field, IRBuilderBase& builder) {
    Type* type = table_->getValueType()->getArrayElementType();
    return builder.CreateLoad(type->getStructElementType(field), builder.CreateStructGEP(type, row, field));
  }

  /// The ELF ABI's function for thread-local storage takes the address of a module's number and an offset.
  Value* thread_address(Value* row, std::uint64_t offset, Instruction& at) {
    IRBuilder<> builder(&at);
    Value* place = create_variable(*at.getFunction(), ArrayType::get(builder.getInt64Ty(), 2), "place");
    builder.CreateStore(load_field(row, thread_module_field, builder), place);
    builder.CreateStore(builder.getInt64(offset), builder.CreateConstGEP1_32(builder.getInt64Ty(), place, 1));
    return builder.CreateCall(module_.getOrInsertFunction("__tls_get_addr", place->getType(), place->getType()), place);
  }

  /// Only the entries of derivatives are still visible from outside.
  void require_at_entries(GlobalVariable& problem) {
    const FunctionCallee require =
        module_.getOrInsertFunction("ebb_detail_require_libraries", constants_.getVoidTy(), constants_.getPtrTy());
    for (Function& function : module_) {
      if (function.isDeclaration() || !function.hasExternalLinkage()) continue;
      IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      builder.CreateCall(require, builder.CreateLoad(builder.getPtrTy(), &problem));
      function.removeFnAttr(Attribute::NoUnwind);
    }
  }

  Module& module_;
  IRBuilder<> constants_;
  MapVector<const Binary*, std::vector<Constant*>> libraries_;  ///< Each has the functions that must still be its own.
  std::vector<std::pair<GlobalValue*, const Binding*>> hidden_;
  GlobalVariable* table_ = nullptr;
};

}  // namespace

Function* create_procedure(Module& module, StringRef name) {
  Function* function = Function::Create(FunctionType::get(Type::getVoidTy(module.getContext()), false),
                                        GlobalValue::InternalLinkage, name, module);
  ReturnInst::Create(module.getContext(), BasicBlock::Create(module.getContext(), "entry", function));
  return function;
}

void connect_libraries(Module& module, const Imports& imports, IRBuilderBase& start) {
  Connector(module, imports).run(start);
}

}  // namespace ebb::compiler
