#include "prepare/integers.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral lift_marker = "ebb_lift_integers";
constexpr StringLiteral input_marker = "ebb_integer_input";
constexpr StringLiteral result_marker = "ebb_integer_result";

bool is_whole_number(const Value& value) { return value.getType()->isIntegerTy() && !value.getType()->isIntegerTy(1); }

bool calls_marker(const Value& value, StringRef marker) {
  return isa<CallBase>(value) && cast<CallBase>(value).getCalledOperand()->getName() == marker;
}

SmallVector<CallBase*> marker_calls(Function& function, StringRef marker) {
  SmallVector<CallBase*> calls;
  for (Instruction& instruction : instructions(function))
    if (calls_marker(instruction, marker)) calls.push_back(cast<CallBase>(&instruction));
  return calls;
}

/// Returns whether the same operation on real numbers gives the instruction a twin.
bool is_arithmetic(const Instruction& instruction) {
  if (!is_whole_number(instruction)) return false;
  if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return isa<MinMaxIntrinsic>(intrinsic) || intrinsic->getIntrinsicID() == Intrinsic::abs;
  if (instruction.getOpcode() == Instruction::Shl) return isa<ConstantInt>(instruction.getOperand(1));
  return isa<PHINode, SelectInst, SExtInst, ZExtInst, TruncInst, FreezeInst>(instruction) ||
         (isa<BinaryOperator>(instruction) && !instruction.isShift() && !instruction.isBitwiseLogicOp());
}

/// Returns the request whose thunk calls the function, which it does directly or through one more of its own.
const Request* request_around(const Function& function, const Program& program, unsigned depth = 2) {
  for (const Request& request : program.requests)
    if (request.thunk == &function) return &request;
  for (const User* user : function.users())
    if (const auto* call = dyn_cast<CallBase>(user); call && depth > 0)
      if (const Request* request = request_around(*call->getFunction(), program, depth - 1)) return request;
  return nullptr;
}

/// Where the values that depend on some integers go, within one function and its callees.
struct Reach {
  SetVector<Value*> values;
  SetVector<CallBase*> converting_calls;  ///< These turn one of the values into a real number.
  Instruction* escape = nullptr;          ///< This takes one of the values out of sight.
  bool converts = false;
  bool returns = false;
};

class Lifter {
 public:
  Lifter(Preparer& preparer, const Library& library, bool keeps_truncated)
      : preparer_(preparer), library_(library), keeps_truncated_(keeps_truncated) {}

  Reach reach_of(ArrayRef<Value*> roots) {
    Reach reach;
    reach.values.insert(roots.begin(), roots.end());
    for (std::size_t next = 0; next < reach.values.size(); ++next)
      for (Use& use : reach.values[next]->uses()) follow(use, reach);
    return reach;
  }

  /// `twins` has the twins of the function's inputs. Unless `result` is null, the result's twin is stored there.
  void lift(Function& function, DenseMap<Value*, Value*> twins, Value* result) {
    SmallVector<Value*> roots;
    for (Argument& argument : function.args())
      if (twins.contains(&argument)) roots.push_back(&argument);
    for (Instruction& instruction : instructions(function))
      if (twins.contains(&instruction) || is_truncation(instruction)) roots.push_back(&instruction);
    Body{*this, reach_of(roots), std::move(twins)}.rewrite(function, result);
  }

 private:
  /// The rewriting of one function.
  struct Body {
    Lifter& lifter;
    Reach reach;
    DenseMap<Value*, Value*> twins;
    SmallVector<std::pair<Instruction*, Value*>> replaced{};

    void rewrite(Function& function, Value* result) {
      for (Instruction* user : to_vector(make_pointer_range(instructions(function)))) {
        const bool converts = isa<SIToFPInst, UIToFPInst>(user) && reach.values.contains(user->getOperand(0));
        if (converts || calls_marker(*user, result_marker)) {
          Value* twin = twin_of(*user->getOperand(0));
          IRBuilder<> builder(user);
          Value* exact = builder.CreateCast(isa<UIToFPInst>(user) ? Instruction::UIToFP : Instruction::SIToFP,
                                            user->getOperand(0), user->getType());
          replaced.emplace_back(user, like(exact, builder.CreateFPCast(twin, user->getType()), builder));
        } else if (auto* call = dyn_cast<CallBase>(user); call && reach.converting_calls.contains(call)) {
          twin_of(*call);
        } else if (result && isa<ReturnInst>(user)) {
          Value* twin = twin_of(*user->getOperand(0));
          IRBuilder<>(user).CreateStore(twin, result);
        }
      }
      for (const auto& [old, value] : replaced) replace(*old, old->getType()->isVoidTy() ? nullptr : value);
    }

    Value* twin_of(Value& integer) {
      if (Value* known = twins.lookup(&integer)) return known;
      Type* real = Type::getDoubleTy(integer.getContext());
      auto* instruction = dyn_cast<Instruction>(&integer);
      if (auto* number = dyn_cast<ConstantInt>(&integer))
        return ConstantFP::get(real, number->getValue().signedRoundToDouble());
      if (!instruction && !isa<Argument>(integer)) return ConstantFP::get(real, 0);
      IRBuilder<> builder(integer.getContext());
      auto* call = dyn_cast<CallBase>(&integer);
      if (call && lifter.has_body(*call) && (reach.values.contains(call) || reach.converting_calls.contains(call)))
        return lift_call(*call);
      if (auto* phi = dyn_cast<PHINode>(&integer); phi && reach.values.contains(phi)) {
        builder.SetInsertPoint(phi);
        PHINode* twin = builder.CreatePHI(real, phi->getNumIncomingValues());
        twins[phi] = twin;
        for (unsigned index = 0; index < phi->getNumIncomingValues(); ++index) {
          Value* incoming = twin_of(*phi->getIncomingValue(index));
          twin->addIncoming(incoming, phi->getIncomingBlock(index));
        }
        return twin;
      }
      if (instruction && reach.values.contains(instruction)) {
        Value* twin = compute(*instruction);
        return twins.try_emplace(instruction, twin).first->second;
      }
      if (call) {
        go_after(*call, builder);
      } else if (instruction) {
        builder.SetInsertPoint(*instruction->getInsertionPointAfterDef());
      } else {
        builder.SetInsertPointPastAllocas(cast<Argument>(integer).getParent());
      }
      return twins[&integer] = builder.CreateSIToFP(&integer, real);
    }

    Value* compute(Instruction& integer) {
      SmallVector<Value*> of;
      for (Value* operand : integer.operands()) of.push_back(is_whole_number(*operand) ? twin_of(*operand) : operand);
      IRBuilder<> builder(&integer);
      Type* real = builder.getDoubleTy();
      Value* first = integer.getOperand(0);
      switch (integer.getOpcode()) {
        case Instruction::Add:
          return builder.CreateFAdd(of[0], of[1]);
        case Instruction::Sub:
          return builder.CreateFSub(of[0], of[1]);
        case Instruction::Mul:
          return builder.CreateFMul(of[0], of[1]);
        case Instruction::SDiv:
        case Instruction::UDiv:
          return builder.CreateFDiv(of[0], of[1]);
        case Instruction::SRem:
        case Instruction::URem:  // a % b = a - q b, for a constant q
          return builder.CreateFSub(
              of[0], builder.CreateFMul(builder.CreateSIToFP(integer.getOpcode() == Instruction::SRem
                                                                 ? builder.CreateSDiv(first, integer.getOperand(1))
                                                                 : builder.CreateUDiv(first, integer.getOperand(1)),
                                                             real),
                                        of[1]));
        case Instruction::Shl:
          return builder.CreateFMul(
              of[0],
              ConstantFP::get(real, std::exp2(cast<ConstantInt>(integer.getOperand(1))->getValue().roundToDouble())));
        case Instruction::Select:
          return builder.CreateSelect(of[0], of[1], of[2]);
        case Instruction::Call:
          if (const auto* choice = dyn_cast<MinMaxIntrinsic>(&integer))
            return builder.CreateSelect(builder.CreateICmp(choice->getPredicate(), first, choice->getRHS()), of[0],
                                        of[1]);
          return builder.CreateUnaryIntrinsic(Intrinsic::fabs, of[0]);
        default:
          return builder.CreateFPCast(of[0], real);
      }
    }

    /// Calls the callee's lifted copy instead. Returns the twin of the result, or anything else if there is none.
    Value* lift_call(CallBase& call) {
      SmallVector<Value*> arguments(call.args());
      for (Value* argument : call.args())
        if (is_whole_number(*argument)) arguments.push_back(twin_of(*argument));
      if (Value* known = twins.lookup(&call)) return known;  // A loop has led back to this call.
      Type* real = Type::getDoubleTy(call.getContext());
      if (is_whole_number(call)) arguments.push_back(create_variable(*call.getFunction(), real, "twin"));
      IRBuilder<> builder(call.getContext());
      CallBase* lifted = call_instead(call, lifter.lifted_copy(*call.getCalledFunction()), arguments, builder);
      replaced.emplace_back(&call, lifted);
      return twins[&call] =
                 is_whole_number(call) ? static_cast<Value*>(builder.CreateLoad(real, arguments.back())) : lifted;
    }
  };

  [[nodiscard]] bool has_body(const CallBase& call) const {
    return call.getCalledFunction() && library_.role(call) == Role::body;
  }

  [[nodiscard]] bool is_truncation(const Instruction& instruction) const {
    return keeps_truncated_ && is_whole_number(instruction) &&
           (isa<FPToSIInst, FPToUIInst>(instruction) ||
            (isa<CallBase>(instruction) && has_body(cast<CallBase>(instruction))));
  }

  void follow(Use& use, Reach& reach) {
    auto& user = cast<Instruction>(*use.getUser());
    auto* call = dyn_cast<CallBase>(&user);
    reach.converts |= isa<SIToFPInst, UIToFPInst>(user);
    reach.returns |= isa<ReturnInst>(user);
    if (is_arithmetic(user)) {
      reach.values.insert(&user);
    } else if (call && has_body(*call)) {
      const Reach& inner = reach_from(*call->getCalledFunction()->getArg(use.getOperandNo()));
      if (inner.returns && is_whole_number(*call)) reach.values.insert(call);
      if (inner.converts) reach.converting_calls.insert(call);
      reach.converts |= inner.converts;
      if (!reach.escape) reach.escape = inner.escape;
    } else if (!reach.escape &&
               (call ? may_compute_with(*call)
                     : isa<StoreInst, InsertValueInst, InsertElementInst, AtomicRMWInst, AtomicCmpXchgInst>(user))) {
      reach.escape = &user;
    }
  }

  /// A length, or a number that is only printed, has no derivative to lose.
  [[nodiscard]] bool may_compute_with(const CallBase& call) const {
    return is_contained({Role::opaque, Role::separate, Role::elemental}, library_.role(call)) &&
           !call.getFunctionType()->isVarArg() && !call.doesNotReturn() && !calls_marker(call, result_marker);
  }

  const Reach& reach_from(Argument& parameter) {
    // A recursive call is taken to do all that it could.
    const auto [found, is_new] = summaries_.try_emplace(&parameter, Reach{{}, {}, nullptr, true, true});
    if (is_new) {
      preparer_.flatten(*parameter.getParent());
      found->second = reach_of({&parameter});
    }
    return found->second;
  }

  /// The copy also takes a twin for each integer parameter, and then a place for the twin of an integer result.
  Function& lifted_copy(Function& function) {
    if (Function* known = copies_.lookup(&function)) return *known;
    preparer_.flatten(function);
    LLVMContext& context = function.getContext();
    const bool has_result = function.getReturnType()->isIntegerTy() && !function.getReturnType()->isIntegerTy(1);
    SmallVector<Type*> types(function.getFunctionType()->params());
    types.append(count_if(function.args(), is_whole_number), Type::getDoubleTy(context));
    if (has_result) types.push_back(PointerType::getUnqual(context));
    Function* copy =
        create_like(function, FunctionType::get(function.getReturnType(), types, false), function.getName());
    copies_[&function] = copy;
    ValueToValueMapTy clones;
    clone_body(function, *copy, clones);
    DenseMap<Value*, Value*> twins;
    Argument* next = copy->arg_begin() + function.arg_size();
    for (const Argument& parameter : function.args())
      if (is_whole_number(parameter)) twins[copy->getArg(parameter.getArgNo())] = next++;
    lift(*copy, std::move(twins), has_result ? next : nullptr);
    return *copy;
  }

  Preparer& preparer_;
  const Library& library_;
  bool keeps_truncated_;
  std::map<const Argument*, Reach> summaries_;
  DenseMap<const Function*, Function*> copies_;
};

}  // namespace

std::vector<Refusal> lift_integers(Preparer& preparer, const Library& library) {
  Module& module = *library.program().module;
  if (!module.getFunction(lift_marker)) return {};
  for (const StringRef name : {lift_marker, input_marker, result_marker})
    if (Function* marker = module.getFunction(name)) {
      marker->deleteBody();
      marker->setComdat(nullptr);
    }
  std::vector<Refusal> refusals;
  for (User* user : to_vector(module.getFunction(lift_marker)->users())) {
    auto& marker = cast<CallBase>(*user);
    Function& function = *marker.getFunction();
    const Request* request = request_around(function, library.program());
    const bool is_required = request && cast<ConstantInt>(marker.getArgOperand(0))->isOne();
    marker.eraseFromParent();
    preparer.flatten(function);
    Lifter lifter(preparer, library, !marker_calls(function, result_marker).empty());
    const SmallVector<CallBase*> inputs = marker_calls(function, input_marker);
    DenseMap<Value*, Value*> twins;
    for (CallBase* input : inputs) {
      const Instruction* escape = lifter.reach_of({input}).escape;
      if (!escape) twins[input] = input->getArgOperand(1);
      if (escape && is_required)
        refusals.push_back(
            {"cannot differentiate with respect to an integer that is stored in memory, or passed to a function "
             "that is built in, has a rule or is defined in another file",
             "", "give that input a floating-point type, or leave it out of the list", places_of(*escape), request});
    }
    lifter.lift(function, std::move(twins), nullptr);
    for (CallBase* input : inputs) replace(*input, input->getArgOperand(0));
  }
  return refusals;
}

}  // namespace ebb::compiler
