#include "nested/dispatch.hpp"

#include "ir/functions.hpp"
#include "prepare/adaptors.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using enum Dispatcher::Parameter;

class Definition {
 public:
  Definition(const Dispatcher& dispatcher, const CallBase& call, Program& program, const Library& library)
      : entry_(*dispatcher.entry),
        propagate_(dispatcher.propagate),
        call_(call),
        program_(program),
        library_(library),
        adaptor_(*cast<Function>(call.getArgOperand(adaptor))),
        interface_(*library.adapted(adaptor_)),
        forward_(BasicBlock::Create(call.getContext(), "entry", &entry_)),
        reverse_(call.getContext()),
        none_(ConstantPointerNull::get(forward_.getPtrTy())) {
    const std::size_t count = interface_.parameters.size();
    for (const std::size_t index : seq(count)) {
      arguments_.push_back(entry_.getArg(first_argument + index));
      shadows_.push_back(entry_.getArg(first_argument + count + index));
    }
    if (propagate_) reverse_.SetInsertPoint(BasicBlock::Create(call.getContext(), "entry", propagate_));
  }

  void run(ArrayRef<Exported> targets) {
    if (interface_.rules[propagate_ ? primal_rule : jvp_rule]) {
      follow_rule();
    } else {
      dispatch(targets);
    }
    if (propagate_) reverse_.CreateRet(PoisonValue::get(propagate_->getReturnType()));
    for (Function* function : {&entry_, propagate_})
      if (function) borrow_position(*function, *library_.support("allocate"));
  }

 private:
  [[nodiscard]] Value* known_facts() const { return call_.getArgOperand(facts); }

  void follow_rule() {
    Function* rule = interface_.rules[propagate_ ? nested_primal_rule : nested_jvp_rule];
    forward_.CreateRet(forward_.CreateCall(
        rule,
        {entry_.getArg(arena), known_facts(), create_array(arguments_, forward_), create_array(shadows_, forward_)}));
    if (propagate_)
      reverse_.CreateCall(interface_.rules[nested_propagate_rule], {propagate_->getArg(0), propagate_->getArg(1)});
  }

  /// Compares the target with each known one. In reverse mode the dispatcher returns a record for propagate. Its first
  /// word is the number of the chosen target, or zero for none, and each target has a word of its own for its frame.
  void dispatch(ArrayRef<Exported> targets) {
    present_ = forward_.getInt64(0);
    for (const auto [index, shadow] : enumerate(shadows_))
      present_ = forward_.CreateOr(
          present_,
          forward_.CreateShl(forward_.CreateZExt(forward_.CreateIsNotNull(shadow), present_->getType()), index));
    Value* kept = none_;
    if (propagate_) {
      kept = forward_.CreateCall(library_.support("allocate"),
                                 {entry_.getArg(arena), forward_.getInt64((targets.size() + 1) * sizeof(void*))});
      forward_.CreateStore(forward_.getInt64(0), kept);
    }
    for (const auto [index, known] : enumerate(targets)) {
      const std::size_t number = index + 1;
      const Exported& chosen = known;
      when(forward_.CreateICmpEQ(entry_.getArg(target), chosen.request->exported), forward_, kept, [&] {
        Value* frame = call_known(chosen);
        if (!propagate_) return;
        forward_.CreateStore(forward_.getInt64(number), kept);
        forward_.CreateStore(frame, forward_.CreateConstGEP1_64(forward_.getPtrTy(), kept, number));
      });
      if (propagate_) propagate_known(chosen, number);
    }
    if (!propagate_) call_twice_export();
    forward_.CreateCall(library_.support("nested_enter_plain"),
                        {entry_.getArg(arena), known_facts(), entry_.getArg(target), present_});
    SmallVector<Value*> plain{entry_.getArg(target)};
    append_range(plain, arguments_);
    forward_.CreateCall(&adaptor_, plain);
    forward_.CreateRet(kept);
  }

  static void when(Value* condition, IRBuilderBase& builder, Value* result, function_ref<void()> fill) {
    Function* function = builder.GetInsertBlock()->getParent();
    BasicBlock* yes = BasicBlock::Create(builder.getContext(), "match", function);
    BasicBlock* no = BasicBlock::Create(builder.getContext(), "next", function);
    builder.CreateCondBr(condition, yes, no);
    builder.SetInsertPoint(yes);
    fill();
    builder.CreateRet(result);
    builder.SetInsertPoint(no);
  }

  /// The arguments of a thunk's derivative: no callable, the arguments, the arena, no pairings, and the shadows.
  [[nodiscard]] SmallVector<Value*> derivative_arguments() const {
    SmallVector<Value*> all{none_};
    append_range(all, arguments_);
    all.append({entry_.getArg(arena), none_});
    append_range(all, shadows_);
    return all;
  }

  Value* call_known(const Exported& known) {
    Constant* row = describe_facts(known, *entry_.getParent());
    auto* described =
        new GlobalVariable(*entry_.getParent(), row->getType(), true, GlobalValue::PrivateLinkage, row, "ebb.export");
    forward_.CreateCall(library_.support("nested_enter_export"),
                        {entry_.getArg(arena), known_facts(), described, present_});
    return forward_.CreateCall(known.entry, derivative_arguments());
  }

  void propagate_known(const Exported& known, std::size_t number) {
    Value* kept = propagate_->getArg(0);
    when(reverse_.CreateICmpEQ(reverse_.CreateLoad(reverse_.getInt64Ty(), kept), reverse_.getInt64(number)), reverse_,
         PoisonValue::get(propagate_->getReturnType()), [&] {
           Value* frame =
               reverse_.CreateLoad(reverse_.getPtrTy(), reverse_.CreateConstGEP1_64(reverse_.getPtrTy(), kept, number));
           reverse_.CreateCall(known.propagate, {frame, propagate_->getArg(1)});
         });
  }

  void call_twice_export() {
    if (!has_forward_interface(interface_)) return;
    Value* found = forward_.CreateCall(library_.support("nested_enter_twice"),
                                       {entry_.getArg(arena), known_facts(), entry_.getArg(target), present_});
    CallInst* call = nullptr;
    when(forward_.CreateIsNotNull(found), forward_, none_, [&] {
      const Attribute described = add_forward_interface(interface_, program_);
      call = forward_.CreateCall(program_.interfaces.back().type, found, derivative_arguments());
      call->addFnAttr(described);
    });
    adapt(*call, library_);
  }

  Function& entry_;
  Function* propagate_;
  const CallBase& call_;
  Program& program_;
  const Library& library_;
  Function& adaptor_;
  const Interface& interface_;
  IRBuilder<> forward_;
  IRBuilder<> reverse_;
  Constant* none_;
  SmallVector<Value*> arguments_;
  SmallVector<Value*> shadows_;
  Value* present_ = nullptr;
};

}  // namespace

void define_dispatcher(const Dispatcher& dispatcher, const CallBase& call, ArrayRef<Exported> targets, Program& program,
                       const Library& library) {
  Definition(dispatcher, call, program, library).run(targets);
  for (Function* function : {dispatcher.entry, dispatcher.propagate})
    if (function) function->setLinkage(GlobalValue::InternalLinkage);
}

Attribute add_forward_interface(const Interface& original, Program& program) {
  LLVMContext& context = program.module->getContext();
  const Interface::Parameter passive{
      "", &program.layouts.emplace_back(Layout{.size = 1, .has_integers = true, .is_regular = true})};
  Interface made{.name = original.name, .parameters = {passive}, .place = original.place};
  for (const bool is_shadow : {false, true}) {
    if (is_shadow) made.parameters.insert(made.parameters.end(), 2, passive);
    for (const auto [index, parameter] : enumerate(original.parameters))
      made.parameters.push_back({parameter.name, parameter.layout,
                                 original.is_result(index) ? Interface::Writes::anything : parameter.writes,
                                 parameter.is_array});
  }
  for (const auto [index, parameter] : enumerate(made.parameters)) parameter.first_piece = index;
  made.type = FunctionType::get(Type::getVoidTy(context),
                                SmallVector<Type*>(made.parameters.size(), PointerType::getUnqual(context)), false);
  made.is_marked = {true, true};
  program.interfaces.push_back(std::move(made));
  return Attribute::get(context, interface_attribute, std::to_string(program.interfaces.size() - 1));
}

}  // namespace ebb::compiler
