#include "emit/entry.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Entries {
 public:
  Entries(const Exported& derivative, Unit& unit)
      : derivative_(derivative),
        unit_(unit),
        request_(unit.request),
        spelled_(unit.spellings.requests.find(request_.thunk)->second),
        builder_(request_.thunk->getContext()),
        pointer_(builder_.getPtrTy()),
        number_(spelled_.result ? spelled_.result->scalar : nullptr),
        has_room_for_result_(number_ && request_.mode != Mode::gradient) {}

  void add_entry() {
    const bool takes_callable = !derivative_.entry->getArg(0)->use_empty();
    SmallVector<std::pair<std::string, const SpelledParameter*>> all;
    if (takes_callable) all.emplace_back("callable", &spelled_.callable);
    for (const bool is_companion : {false, true})
      for (const auto [argument, parameter] :
           zip(request_.arguments, is_companion ? spelled_.companions : spelled_.parameters))
        all.emplace_back((is_companion ? "d_" : "") + identifier_for(argument.name), &parameter);
    SmallVector<Type*> types{pointer_};
    for (const auto& [name, parameter] : all) {
      types.push_back(parameter->is_by_address ? pointer_ : parameter->type.shape->scalar);
      if (parameter->declarator.before.empty())
        unit_.refuse(nullptr, "the type of '" + name + "'",
                     "give it a public class at namespace scope; pass a lambda's captures as arguments");
    }
    Function& entry = create(result_type(), types, request_.mode == Mode::split ? "_primal" : "");
    if (request_.mode != Mode::split) entry.addFnAttr(own_tape_attribute);
    for (auto [argument, described] : zip_equal(drop_begin(entry.args()), all)) {
      argument.setName(described.first + ".var");
      unit_.parameters[&argument] = *described.second;
      if (described.second->is_by_address) argument.addAttr(Attribute::NonNull);
    }
    fill_entry(entry, takes_callable ? 2 : 1);
  }

  void add_propagate() {
    SmallVector<Type*> types{pointer_, pointer_};
    if (number_) types.push_back(number_);
    Function& entry = create(builder_.getVoidTy(), types, "_propagate");
    entry.getArg(1)->setName("frame.");
    unit_.parameters[entry.getArg(1)] = {{"void*", ""}};
    Value* seed = nullptr;
    if (number_) {
      entry.getArg(2)->setName("seed.var");
      seed = in_variable(entry.getArg(2));
    }
    call_inline(*derivative_.propagate, {entry.getArg(1), entry.getArg(0)}, [&](Value*) {
      builder_.CreateCall(unit_.library.support("turn"), {entry.getArg(0), ConstantPointerNull::get(pointer_)});
      builder_.CreateRetVoid();
    });
    for (Instruction& read : instructions(entry))
      if (operation_of(read) == Operation::read_slot &&
          is_contained(result_fields_, &unit_.frames.field_of(cast<CallInst>(read))))
        read.replaceAllUsesWith(seed);
  }

 private:
  Type* result_type() {
    if (request_.mode == Mode::gradient || (request_.mode == Mode::forward && !number_))
      return derivative_.entry->getReturnType();
    if (!number_) return pointer_;
    return StructType::get(number_, request_.mode == Mode::forward ? number_ : pointer_);
  }

  Function& create(Type* result, ArrayRef<Type*> parameters, StringRef suffix) {
    Function* entry = create_like(*derivative_.entry, FunctionType::get(result, parameters, false), "ebb.text");
    entry->getArg(0)->setName("arena");
    builder_.SetInsertPoint(BasicBlock::Create(entry->getContext(), "", entry));
    unit_.entries.push_back(entry);
    unit_.symbols[entry] = unit_.name + suffix.str();
    return *entry;
  }

  Value* in_variable(Value* value) {
    Value* variable = builder_.CreateAlloca(value->getType(), nullptr, value->getName());
    builder_.CreateStore(value, variable);
    return variable;
  }

  void fill_entry(Function& entry, unsigned first) {
    const std::size_t count = spelled_.parameters.size();
    Constant* none = ConstantPointerNull::get(pointer_);
    SmallVector<Value*> primals{first > 1 ? entry.getArg(1) : static_cast<Value*>(none)};
    SmallVector<Value*> shadows;
    for (const auto [index, parameter] : enumerate(spelled_.parameters)) {
      Value* primal = entry.getArg(first + index);
      primals.push_back(parameter.is_by_address ? primal : in_variable(primal));
      const bool is_wanted = detail::contains(request_.named | derivative_.written, index);
      Value* companion = is_wanted ? entry.getArg(first + count + index) : static_cast<Value*>(none);
      const bool is_pointer = !parameter.is_by_address && primal->getType()->isPointerTy();
      shadows.push_back(is_pointer ? in_variable(companion) : companion);
    }
    if (has_room_for_result_) {
      for (auto* list : {&primals, &shadows}) list->push_back(in_variable(Constant::getNullValue(number_)));
      if (request_.mode == Mode::split) forget_result(*derivative_.entry->getArg(count + 1));
    }
    SmallVector<Value*> arguments = primals;
    arguments.append({entry.getArg(0), none});
    append_range(arguments, shadows);
    call_inline(*derivative_.entry, arguments, [&](Value* returned) {
      if (!has_room_for_result_)
        return static_cast<void>(builder_.CreateRet(returned->getType()->isVoidTy() ? nullptr : returned));
      Value* pair[] = {builder_.CreateLoad(number_, primals.back()),
                       request_.mode == Mode::split ? returned : builder_.CreateLoad(number_, shadows.back())};
      builder_.CreateAggregateRet(pair, std::size(pair));
    });
  }

  /// In split mode the tape holds the addresses of the result and of its adjoint. This records their fields, so that
  /// `add_propagate` can replace both with the address of the seed.
  void forget_result(Argument& result) {
    for (Argument* address : {&result, derivative_.entry->arg_end() - 1})
      for (User* user : address->users())
        if (operation_of(*user) == Operation::write_slot)
          result_fields_.push_back(&unit_.frames.field_of(cast<CallInst>(*user)));
  }

  void call_inline(Function& callee, ArrayRef<Value*> arguments, function_ref<void(Value*)> finish) {
    CallInst* call = builder_.CreateCall(&callee, arguments);
    finish(call);
    borrow_position(*call->getFunction(), *unit_.library.support("allocate"));
    InlineFunctionInfo info;
    InlineFunction(*call, info);
  }

  const Exported& derivative_;
  Unit& unit_;
  const Request& request_;
  const SpelledRequest& spelled_;
  IRBuilder<> builder_;
  PointerType* pointer_;
  Type* number_;  ///< The result's type, or null if the function returns nothing.
  bool has_room_for_result_;
  SmallVector<const FrameField*> result_fields_;
};

}  // namespace

void add_entries(const Exported& derivative, Unit& unit) {
  Entries entries(derivative, unit);
  entries.add_entry();
  if (derivative.propagate) entries.add_propagate();
}

}  // namespace ebb::compiler
