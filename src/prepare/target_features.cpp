#include "prepare/target_features.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral features_attribute = "target-features";
constexpr StringLiteral cpu_attribute = "target-cpu";
constexpr StringLiteral width_attribute = "min-legal-vector-width";
constexpr StringLiteral target_attributes[] = {features_attribute, cpu_attribute, width_attribute};

std::string noted(StringRef attribute) { return ("ebb-" + attribute).str(); }

std::uint64_t widest_vector(const CallBase& call) {
  std::uint64_t bits = 0;
  SmallVector<Type*> types(call.getFunctionType()->subtypes());
  while (!types.empty()) {
    Type* type = types.pop_back_val();
    if (type->isVectorTy()) bits = std::max(bits, call.getDataLayout().getTypeSizeInBits(type).getFixedValue());
    if (type->isAggregateType()) append_range(types, type->subtypes());
  }
  return bits;
}

bool is_instruction(const CallBase& call) {
  return call.isInlineAsm() || (call.getCalledFunction() && call.getCalledFunction()->isTargetIntrinsic());
}

bool passes_wide_vectors(const CallBase& call) { return !call.getIntrinsicID() && widest_vector(call) > 128; }

/// What a function was compiled for.
class Target {
 public:
  explicit Target(const Function& function) {
    for (const StringRef name : target_attributes) values_[name] = function.getFnAttribute(name).getValueAsString();
  }

  /// Gives the target of the function in which the call was written.
  explicit Target(const CallBase& call) {
    for (const StringRef name : target_attributes) values_[name] = call.getFnAttr(noted(name)).getValueAsString();
  }

  [[nodiscard]] bool is_known() const { return !values_.lookup(features_attribute).empty(); }

  [[nodiscard]] bool has(StringRef feature) const {
    return is_contained(split(values_.lookup(features_attribute), ','), feature);
  }

  [[nodiscard]] bool includes(const Target& other) const {
    return all_of(split(other.values_.lookup(features_attribute), ','),
                  [&](StringRef feature) { return !feature.starts_with("+") || has(feature); });
  }

  /// Returns the bits of the widest register in which this target surely passes a vector.
  [[nodiscard]] std::uint64_t register_bits() const {
    std::uint64_t legal = 0;
    if (has("+avx512f") && (values_.lookup(width_attribute).getAsInteger(10, legal) || legal > 256)) return 512;
    return has("+avx") ? 256 : 128;
  }

  [[nodiscard]] bool passes_like(const Target& other) const {
    return register_bits() == other.register_bits() && has("+avx512f") == other.has("+avx512f") &&
           values_.lookup(cpu_attribute) == other.values_.lookup(cpu_attribute);
  }

  void apply(Function& function) const {
    for (const auto& [name, value] : values_)
      value.empty() ? function.removeFnAttr(name) : function.addFnAttr(name, value);
  }

 private:
  SmallDenseMap<StringRef, StringRef> values_;
};

/// Returns the target that the call needs, if the target of its own function will not do.
std::optional<Target> missing_target(const CallBase& call) {
  if (!is_instruction(call) && !passes_wide_vectors(call)) return std::nullopt;
  const Target own(*call.getFunction());
  const Function* callee = call.getCalledFunction();
  const Target needed = callee && !callee->isDeclaration() ? Target(*callee) : Target(call);
  const bool fits = is_instruction(call)
                        ? own.includes(needed) && own.register_bits() >= std::min<std::uint64_t>(widest_vector(call),
                                                                                                 needed.register_bits())
                        : own.passes_like(needed);
  return fits || !needed.is_known() ? std::nullopt : std::optional(needed);
}

void bridge(CallBase& call, const Target& target) {
  LLVMContext& context = call.getContext();
  // Constants stay where they are, since an instruction may need them as immediates.
  SmallVector<Use*> passed;
  SmallVector<Type*> fields;
  for (Use& operand : call.operands())
    if (!isa<Constant, InlineAsm, BasicBlock>(operand)) {
      passed.push_back(&operand);
      fields.push_back(operand->getType());
    }
  const bool has_result = !call.getType()->isVoidTy();
  if (has_result) fields.push_back(call.getType());
  auto* record = StructType::get(context, fields);

  IRBuilder<> builder(&call);
  Function* function =
      create_like(*call.getFunction(), FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false), "ebb.bridge");
  target.apply(*function);
  IRBuilder<> inside(BasicBlock::Create(context, "entry", function));
  CallInst* copy = CallInst::Create(call.getFunctionType(), call.getCalledOperand(), to_vector_of<Value*>(call.args()));
  copy->setAttributes(call.getAttributes());
  copy->setCallingConv(call.getCallingConv());
  Value* room = create_variable(*call.getFunction(), record, "room");
  for (const auto [index, operand] : enumerate(passed)) {
    builder.CreateStore(*operand, builder.CreateStructGEP(record, room, index));
    Value* value = inside.CreateLoad(fields[index], inside.CreateStructGEP(record, function->getArg(0), index));
    call.isCallee(operand) ? copy->setCalledOperand(value) : copy->setArgOperand(operand->getOperandNo(), value);
  }
  inside.Insert(copy);
  if (has_result) inside.CreateStore(copy, inside.CreateStructGEP(record, function->getArg(0), passed.size()));
  inside.CreateRetVoid();

  if (auto* invoke = dyn_cast<InvokeInst>(&call); invoke && has_result) {
    SplitEdge(invoke->getParent(), invoke->getNormalDest());
    FoldSingleEntryPHINodes(invoke->getNormalDest());
  }
  call_instead(call, *function, room, builder);
  replace(call, has_result ? builder.CreateLoad(call.getType(), builder.CreateStructGEP(record, room, passed.size()))
                           : nullptr);
}

template <class Predicate>
SmallVector<CallBase*> calls_where(Module& module, const Predicate& holds) {
  SmallVector<CallBase*> calls;
  if (!Triple(module.getTargetTriple()).isX86()) return calls;
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (auto* call = dyn_cast<CallBase>(&instruction); call && !isa<CallBrInst>(call) && holds(*call))
        calls.push_back(call);
  return calls;
}

}  // namespace

void note_features(Module& module) {
  const auto depends = [](const CallBase& call) { return is_instruction(call) || passes_wide_vectors(call); };
  for (CallBase* call : calls_where(module, depends))
    for (const StringRef name : target_attributes)
      call->addFnAttr(Attribute::get(module.getContext(), noted(name),
                                     call->getFunction()->getFnAttribute(name).getValueAsString()));
}

void call_resolvers(Module& module) {
  // The loader has run every resolver, and with it the function that fills in the processor's description.
  const auto is_set_up = [](const CallBase& call) {
    return call.getCalledOperand()->getName() == "__cpu_indicator_init";
  };
  const auto is_chosen = [](const CallBase& call) { return isa<GlobalIFunc>(call.getCalledOperand()); };
  if (module.ifunc_empty()) return;
  for (CallBase* call : calls_where(module, is_chosen)) {
    Function* resolver = cast<GlobalIFunc>(call->getCalledOperand())->getResolverFunction();
    call->setCalledOperand(IRBuilder<>(call).CreateCall(resolver));
  }
  for (CallBase* call : calls_where(module, is_set_up))
    if (any_of(call->getFunction()->users(), IsaPred<GlobalIFunc>)) call->eraseFromParent();
}

void bridge_features(Module& module) {
  for (CallBase* call : calls_where(module, [](const CallBase& each) { return missing_target(each).has_value(); }))
    if (const auto target = missing_target(*call)) bridge(*call, *target);
}

}  // namespace ebb::compiler
