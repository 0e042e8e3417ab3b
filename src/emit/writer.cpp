#include "emit/writer.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/PatternMatch.h>

#include "core/names.hpp"
#include "core/operations.hpp"
#include "emit/cleanups.hpp"
#include "emit/integers.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

unsigned bits_of(const Value& value) { return value.getType()->getIntegerBitWidth(); }

bool is_in_cycle(const Instruction& instruction) {
  return any_of(successors(instruction.getParent()),
                [&](const BasicBlock* block) { return is_contained(depth_first(block), instruction.getParent()); });
}

/// A loop's variable is unsigned if its step may wrap.
Sign sign_for(ArrayRef<const Value*> sharers) {
  const bool wraps = any_of(sharers, [](const Value* value) {
    return isa<OverflowingBinaryOperator>(value) && !cast<OverflowingBinaryOperator>(value)->hasNoSignedWrap();
  });
  return wraps ? Sign::as_unsigned : Sign::as_signed;
}

}  // namespace

Writer::Writer(const Function& function, Unit& unit, Pointees& pointees)
    : function_(function),
      unit_(unit),
      pointees_(pointees),
      variables_(function, unit, pointees),
      declared_{{"tape", "Tape"}, {"thrown", "std::exception_ptr"}} {
  for (const char* name : {"size_t", "std", "errno", "free"}) taken_.insert(name);
  for (const auto& symbol : unit.symbols) taken_.insert(symbol.second);
  write_head();
}

void Writer::write_head() {
  SmallVector<std::string> parameters;
  for (const Argument& argument : function_.args()) {
    const auto spelled = unit_.parameters.find(&argument);
    if (argument.hasByValAttr()) unsupported("a function that takes a large struct by value, and is not inlined,");
    if (is_arena(argument)) {
      declared_.front().is_parameter = !function_.hasFnAttribute(own_tape_attribute);
      if (declared_.front().is_parameter) parameters.push_back("Tape& " + tape_);
      continue;
    }
    Variable& variable = declared_[declare(argument, Sign::as_signed)];
    variable.is_parameter = true;
    if (spelled != unit_.parameters.end()) {
      const SpelledParameter& parameter = spelled->second;
      Expression& own = known_[&argument].expression;
      if (parameter.is_by_address) {
        own = address_of(own.text, parameter.type);
      } else if (parameter.type.shape) {
        own = scalar_of(own.text, *parameter.type.shape);
      }
      own.pointee = pointees_.declared(argument).value_or(Qualified());
      variable.type = parameter.declarator.before;
      variable.after = parameter.declarator.after;
    }
    parameters.push_back(variable.type + " " + mark_of(known_[&argument].index) + variable.after);
  }
  head_ = type_name(*function_.getReturnType(), nullptr) + " " + unit_.symbols.lookup(&function_) + "(" +
          join(parameters, ", ") + ")";
}

Expression Writer::unsupported(const Twine& what) {
  unit_.refuse(current_, what);
  return {.text = "?", .pointee = {pointees_.bytes()}};
}

std::string Writer::type_name(Type& type, const void* key) {
  if (type.isPointerTy() && key) return pointer_name(pointees_.of(key));
  const std::string name = value_type_name(type);
  return name.empty() ? unsupported("a value of an unusual type").text : name;
}

Expression Writer::typed(std::string text, Type& type, const void* key) {
  if (type.isIntegerTy()) return integer_of(std::move(text), type.getIntegerBitWidth(), Sign::as_signed);
  Expression result{std::move(text)};
  if (type.isPointerTy() && !key) return untyped(result);
  if (type.isPointerTy()) result.pointee = pointees_.of(key);
  return result;
}

Expression Writer::fitted(const Value& value, const void* key) {
  Expression own = this->value(value);
  if (value.getType()->isIntegerTy()) return isPowerOf2_32(bits_of(value)) ? own : as_signed(own, bits_of(value));
  if (!value.getType()->isPointerTy()) return own;
  if (key) return pointer_to(pointees_.of(key), own);
  const bool converts = !own.pointee.shape || (!own.pointee.is_const && !own.pointee.shape->name.empty());
  return converts ? own : cast_to("void*", own);
}

std::size_t Writer::declare(const Value& value, Sign sign, const std::string& stem) {
  const ArrayRef<const Value*> sharers = variables_.sharers(value);
  const auto [entry, is_new] = known_.try_emplace(sharers.front());
  if (!is_new) return entry->second.index;
  Type& type = *value.getType();
  Declared& made = entry->second = {declared_.size(), typed(mark_of(declared_.size()), type, &value)};
  declared_.push_back(
      {stem.empty() || is_variable(*sharers.front()) ? stem_of(*sharers.front()) : stem, type_name(type, &value)});
  if (const Shape* pointee = made.expression.pointee.shape; pointee && unit_.frames.has(*pointee))
    declared_.back().stem = StringRef(pointee->name).rsplit('_').second;
  if (type.isIntegerTy() && !plain_type_name(type).empty()) {
    made.expression.sign = sharers.size() > 1 || isa<PHINode>(value) ? sign_for(sharers) : sign;
    declared_.back().type = integer_name(bits_of(value), made.expression.sign);
  }
  return made.index;
}

std::string Writer::mark(const Value& value) { return mark_of(declare(value, Sign::as_signed)); }

Expression Writer::value(const Value& value) {
  if (const auto* known = dyn_cast<Constant>(&value)) return constant(*known);
  if (is_arena(value)) return unsupported("a use of Ebb's runtime");
  if (variables_.is_folded(value)) return compute(cast<Instruction>(value));
  declare(value, Sign::as_signed);
  return known_[variables_.sharers(value).front()].expression;
}

Expression Writer::constant(const Constant& constant) {
  Type* type = constant.getType();
  if (plain_type_name(*type).empty()) {
    if (!type->isStructTy()) return unsupported("a value of an unusual type");
    const auto parts =
        map_to_vector(seq(type->getStructNumElements()), [&](unsigned index) { return element(constant, index); });
    return parts.size() == 1 ? parts.front() : call(type_name(*type, nullptr), parts);
  }
  if (const auto* lanes = dyn_cast<FixedVectorType>(type)) {
    const auto parts =
        map_to_vector(seq(lanes->getNumElements()), [&](unsigned index) { return element(constant, index).text; });
    return {"(" + plain_type_name(*type) + "{" + join(parts, ", ") + "})"};
  }
  if (isa<UndefValue>(constant)) return this->constant(*Constant::getNullValue(type));
  if (const auto* integer = dyn_cast<ConstantInt>(&constant)) return integer_literal(integer->getValue());
  if (const auto* number = dyn_cast<ConstantFP>(&constant)) return floating_literal(*number);
  if (constant.isNullValue()) return {type->isPointerTy() ? "nullptr" : ""};
  if (const auto* symbol = dyn_cast<GlobalValue>(&constant)) return global(*symbol);
  return isa<GEPOperator>(constant) ? address(constant) : unsupported("a constant that is made from an address");
}

Expression Writer::element(const Value& aggregate, unsigned index) {
  if (const auto* known = dyn_cast<Constant>(&aggregate)) return constant(*known->getAggregateElement(index));
  if (const auto* insert = dyn_cast<InsertValueInst>(&aggregate); insert && variables_.is_folded(*insert))
    return insert->getIndices().front() == index ? fitted(*insert->getInsertedValueOperand(), nullptr)
                                                 : element(*insert->getAggregateOperand(), index);
  const Expression whole = value(aggregate);
  const bool is_alone = aggregate.getType()->getStructNumElements() == 1;
  return typed(
      is_alone ? whole.within(Precedence::postfix) : call("std::get<" + std::to_string(index) + ">", whole).text,
      *aggregate.getType()->getStructElementType(index), nullptr);
}

Expression Writer::compute(const Instruction& instruction) {
  if (type_name(*instruction.getType(), nullptr) == "?" || any_of(instruction.operands(), [&](const Use& operand) {
        return type_name(*operand->getType(), nullptr) == "?";
      }))
    return unsupported("");
  // Arithmetic on vectors has been taken apart, so they are only moved.
  if (isa<BinaryOperator, CmpInst, CastInst, IntrinsicInst>(instruction) && !isa<BitCastInst>(instruction) &&
      any_of(instruction.operand_values(), [](const Value* operand) { return operand->getType()->isVectorTy(); }))
    return unsupported("arithmetic on a vector");
  if (isa<InsertElementInst>(instruction))
    return call("with_lane", {value(*instruction.getOperand(0)), value(*instruction.getOperand(2)),
                              value(*instruction.getOperand(1))});
  if (isa<ExtractElementInst>(instruction))
    return typed(value(*instruction.getOperand(0)).within(Precedence::postfix) + "[" +
                     value(*instruction.getOperand(1)).text + "]",
                 *instruction.getType(), nullptr);
  if (instruction.isAtomic()) return atomic(instruction);
  if (const auto* operation = dyn_cast<BinaryOperator>(&instruction)) return arithmetic(*operation);
  if (const auto* cast = dyn_cast<CastInst>(&instruction)) return conversion(*cast);
  if (const auto* test = dyn_cast<CmpInst>(&instruction)) return comparison(*test, test->getPredicate());
  if (const auto* select = dyn_cast<SelectInst>(&instruction)) return choice(*select);
  if (const auto* invocation = dyn_cast<CallInst>(&instruction)) return called(*invocation);
  if (isa<UnaryOperator>(instruction)) return prefix("-", value(*instruction.getOperand(0)));
  if (isa<GetElementPtrInst>(instruction)) return address(instruction);
  if (const auto* read = dyn_cast<LoadInst>(&instruction))
    return read->isVolatile() ? volatile_at(*read, *read) : load(*read->getPointerOperand(), *read->getType(), read);
  if (const auto* part = dyn_cast<ExtractValueInst>(&instruction); part && part->getNumIndices() == 1)
    return element(*part->getAggregateOperand(), part->getIndices().front());
  if (const auto* insert = dyn_cast<InsertValueInst>(&instruction); insert && insert->getNumIndices() == 1) {
    const auto parts = map_to_vector(seq(insert->getType()->getStructNumElements()), [&](unsigned index) {
      return index == insert->getIndices().front() ? fitted(*insert->getInsertedValueOperand(), nullptr)
                                                   : element(*insert->getAggregateOperand(), index);
    });
    return parts.size() == 1 ? parts.front() : call(type_name(*insert->getType(), nullptr), parts);
  }
  return unsupported("this operation");
}

Expression Writer::arithmetic(const BinaryOperator& operation) {
  const Value* first = operation.getOperand(0);
  const Value* second = operation.getOperand(1);
  if (operation.getType()->isIntegerTy(1) && match(&operation, m_Not(m_Value(first))))
    return prefix("!", value(*first));
  if (operation.getType()->isIntegerTy(1) && operation.getOpcode() == Instruction::And)
    return binary(condition(*first), "&&", condition(*second));
  if (auto entries = distance(operation)) return *entries;
  if (operation.getType()->isIntegerTy()) return integer_arithmetic(operation, value(*first), value(*second));
  if (operation.getOpcode() == Instruction::FRem) return call("fmod", {value(*first), value(*second)});
  if (operation.getOpcode() == Instruction::FDiv) return binary(value(*first), "/", value(*second));
  const auto updates = [&](const Value* operand) {
    return !isa<Constant>(operand) && variables_.sharers(*operand).front() == variables_.sharers(operation).front();
  };
  if (operation.isCommutative() && updates(second)) std::swap(first, second);
  if (operation.getOpcode() == Instruction::FMul) return binary(value(*first), "*", value(*second));
  return operation.getOpcode() == Instruction::FAdd ? sum(value(*first), value(*second))
                                                    : binary(value(*first), "-", value(*second));
}

Expression Writer::conversion(const CastInst& conversion) {
  const Value& source = *conversion.getOperand(0);
  const Expression operand = value(source);
  Type& type = *conversion.getType();
  if (isa<ZExtInst, SExtInst, TruncInst>(conversion)) return integer_conversion(conversion, operand);
  if (isa<BitCastInst>(conversion))
    return typed(
        "bits_as<" + plain_type_name(type) + ", " + plain_type_name(*source.getType()) + ">(" + operand.text + ")",
        type, nullptr);
  if (isa<IntToPtrInst>(conversion)) return untyped(cast_to("void*", operand));
  if (type.isIntegerTy()) {
    const Sign sign = isa<FPToUIInst>(conversion) ? Sign::as_unsigned : Sign::as_signed;
    const Expression wide = isa<PtrToIntInst>(conversion) && !type.isIntegerTy(64) ? cast_to("long", operand) : operand;
    return integer_of(cast_to(integer_name(bits_of(conversion), sign), wide).within(Precedence::postfix),
                      bits_of(conversion), sign);
  }
  if (!source.getType()->isIntegerTy()) return cast_to(floating_name(type), operand);
  const bool is_signed = isa<SIToFPInst>(conversion) || conversion.hasNonNeg();
  const Expression number = cast_to(
      floating_name(type), is_signed ? as_signed(operand, bits_of(source)) : as_unsigned(operand, bits_of(source)));
  return isa<SIToFPInst>(conversion) && bits_of(source) == 1 ? prefix("-", number) : number;
}

Expression Writer::comparison(const CmpInst& comparison, CmpInst::Predicate predicate) {
  const Value* first = comparison.getOperand(0);
  const Value* second = comparison.getOperand(1);
  if (isa<Constant>(first)) {
    std::swap(first, second);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  Expression left = value(*first);
  Expression right = value(*second);
  if (first->getType()->isPointerTy()) {
    if (isa<ConstantPointerNull>(second) && comparison.isEquality())
      return predicate == CmpInst::ICMP_EQ ? prefix("!", left) : binary(left, "!=", right);
    if (!left.pointee.shape || !right.pointee.shape || left.pointee.shape->name != right.pointee.shape->name)
      for (Expression* side : {&left, &right}) *side = cast_to("const void*", *side);
    left.sign = right.sign = Sign::either;
  }
  if (isa<ICmpInst>(comparison))
    return integer_comparison(predicate, first->getType()->isPointerTy() ? 0 : bits_of(*first), left, right);
  // An unordered comparison is the negation of an ordered one.
  const bool is_negated = predicate > CmpInst::FCMP_ORD && predicate != CmpInst::FCMP_UNE;
  if (is_negated) predicate = CmpInst::getInversePredicate(predicate);
  constexpr StringLiteral symbols[] = {"==", ">", ">=", "<", "<="};
  Expression ordered{"false"};
  if (predicate == CmpInst::FCMP_UNE) {
    ordered = binary(left, "!=", right);
  } else if (predicate == CmpInst::FCMP_ONE) {
    ordered = call("std::islessgreater", {left, right});
  } else if (predicate == CmpInst::FCMP_ORD) {
    const Expression unordered = call("std::isunordered", {left, right});
    return is_negated ? unordered : prefix("!", unordered);
  } else if (predicate != CmpInst::FCMP_FALSE) {
    ordered = binary(left, symbols[predicate - CmpInst::FCMP_OEQ], right);
  }
  return is_negated ? prefix("!", ordered) : ordered;
}

Expression Writer::condition(const Value& value, bool is_negated) {
  const Value* inner = nullptr;
  if (variables_.is_folded(value)) {
    if (const auto* test = dyn_cast<CmpInst>(&value)) {
      const CmpInst::Predicate predicate = is_negated ? test->getInversePredicate() : test->getPredicate();
      if (predicate == CmpInst::ICMP_NE && isa<ConstantPointerNull>(test->getOperand(1)))
        return this->value(*test->getOperand(0));
      return comparison(*test, predicate);
    }
    if (match(&value, m_Not(m_Value(inner)))) return condition(*inner, !is_negated);
  }
  return is_negated ? prefix("!", this->value(value)) : this->value(value);
}

Expression Writer::choice(const SelectInst& select) {
  const Value& test = *select.getCondition();
  const Value& yes = *select.getTrueValue();
  const Value& no = *select.getFalseValue();
  if (select.getType()->isIntegerTy(1))
    for (const auto [known, other] : {std::pair(&no, &yes), std::pair(&yes, &no)})
      if (const auto* bit = dyn_cast<ConstantInt>(known))
        return binary(condition(test, (known == &no) == bit->isOne()), bit->isOne() ? "||" : "&&", value(*other));
  if (!select.getType()->isIntegerTy()) return conditional(condition(test), fitted(yes, &select), fitted(no, &select));
  const auto [first, second] = alike(value(yes), value(no), bits_of(select));
  return conditional(condition(test), first, second);
}

Statement Writer::assign(const Value& target, const Expression& source) {
  const Expression own = value(target);
  Expression fit = source;
  if (own.pointee.shape) fit = pointer_to(own.pointee, source);
  if (target.getType()->isIntegerTy() && (!isPowerOf2_32(bits_of(target)) || bits_of(target) < 8))
    fit = own.sign == Sign::as_unsigned ? as_unsigned(source, bits_of(target)) : as_signed(source, bits_of(target));
  return {.text = assignment(own.text, fit)};
}

void Writer::add(const Instruction& instruction, Block& block) {
  if (variables_.is_folded(instruction) || isa<PHINode, BranchInst>(instruction)) return;
  current_ = &instruction;
  const std::size_t before = block.size();
  const Operation operation = operation_of(instruction);
  const auto* call = dyn_cast<CallInst>(&instruction);
  const StringRef support =
      call && call->getCalledFunction() ? unit_.library.support_name(*call->getCalledFunction()) : "";
  if (const auto* write = dyn_cast<StoreInst>(&instruction); write && write->isSimple()) {
    add_store(*write->getPointerOperand(), *write->getValueOperand(), false, block);
  } else if (write && !write->isAtomic()) {
    const Value& stored = *write->getValueOperand();
    block.push_back({.text = volatile_at(*write, stored).text + " = " + fitted(stored, &stored).text});
  } else if (operation == Operation::accumulate) {
    add_store(*call->getArgOperand(0), *call->getArgOperand(1), true, block);
  } else if (operation == Operation::write_slot) {
    block.push_back(
        {.text = slot(*call) + " = " + fitted(*call->getArgOperand(slot_value), &unit_.frames.field_of(*call)).text});
  } else if (const auto* array = dyn_cast<AllocaInst>(&instruction)) {
    add_array(*array, block);
  } else if (support == "copy_shadows" || support == "copy_adjoints_back") {
    add_copy(*call, support != "copy_shadows", block);
  } else if (match(&instruction, m_Intrinsic<Intrinsic::sideeffect>())) {
    block.push_back(
        {Statement::Kind::comment, is_in_cycle(instruction) ? "The reverse of this term" : "The reverse sweep"});
  } else if (const auto* exit = dyn_cast<ReturnInst>(&instruction)) {
    const bool has_value = type_name(*function_.getReturnType(), nullptr) != "void";
    block.push_back(
        {Statement::Kind::leaves, has_value ? "return " + fitted(*exit->getReturnValue(), nullptr).text : "return"});
  } else if (isa<UnreachableInst>(instruction)) {
    if (block.empty() || block.back().kind != Statement::Kind::leaves)
      block.push_back({Statement::Kind::leaves, "__builtin_unreachable()"});
  } else if (const Expression result = compute(instruction);
             instruction.use_empty() || instruction.getType()->isEmptyTy()) {
    block.push_back({call && call->doesNotReturn() ? Statement::Kind::leaves : Statement::Kind::plain, result.text});
  } else {
    const std::size_t variable = declare(instruction, result.sign, better_stem(instruction));
    block.push_back(assign(instruction, result));
    if (variables_.is_pure(instruction)) block.back().defines = variable;
  }
  if (call && call->hasFnAttr(watched_attribute))
    block.back() = {.text = "try { " + block.back().text + "; } catch (...) { " + thrown_ +
                            " = std::current_exception(); }"};
  for (Statement& added : drop_begin(block, before)) added.place = place_of(instruction);
}

/// The copies happen at once, so each waits for those that read its target.
Block Writer::copies(const BasicBlock& from, const BasicBlock& to) {
  current_ = from.getTerminator();
  std::vector<std::pair<const PHINode*, Expression>> waiting;
  for (const PHINode& phi : to.phis()) {
    const Value& source = *phi.getIncomingValueForBlock(&from);
    const bool is_needed = !isa<UndefValue>(source) || from.getSingleSuccessor() == &to;
    if (is_needed && value(source).text != mark(phi)) waiting.emplace_back(&phi, value(source));
  }
  Block block;
  while (!waiting.empty()) {
    const auto is_free = [&](const auto& copy) {
      return none_of(waiting, [&](const auto& other) { return other.second.text == mark(*copy.first); });
    };
    const auto next = find_if(waiting, is_free);
    if (next == waiting.end()) {
      Expression& source = waiting.front().second;
      declared_.push_back({"earlier"});
      const std::string saved = std::exchange(source.text, mark_of(declared_.size() - 1));
      declared_.back().type = declared_[std::stoul(saved.substr(1))].type;
      block.push_back({.text = source.text + " = " + saved});
      continue;
    }
    block.push_back(assign(*next->first, next->second));
    waiting.erase(next);
  }
  return block;
}

/// What its context tells of a value that is no variable of the user's.
std::string Writer::better_stem(const Instruction& instruction) {
  if (const auto* read = dyn_cast<LoadInst>(&instruction)) return member_name(*read);
  const auto* test =
      dyn_cast<ICmpInst>(instruction.getOpcode() == Instruction::And ? instruction.getOperand(0) : &instruction);
  if (!test || test->getPredicate() != CmpInst::ICMP_NE || !isa<ConstantPointerNull>(test->getOperand(1)) ||
      isa<Constant>(test->getOperand(0)) || variables_.is_folded(*test->getOperand(0)))
    return "";
  return "has_" + declared_[declare(*test->getOperand(0), Sign::as_signed)].stem;
}

/// A statement with no line of the user's takes that of an operand.
std::string Writer::place_of(const Instruction& instruction) const {
  std::string place = place_of(instruction.getDebugLoc());
  for (const Value* operand : instruction.operand_values())
    if (place.empty() && variables_.is_folded(*operand)) place = place_of(cast<Instruction>(*operand));
  return place;
}

std::string Writer::place_of(const DILocation* at) const {
  const std::vector<Place> places = places_of(at);
  const auto own = find_if(places, [&](const Place& place) { return unit_.library.is_users_file(place.file); });
  return own == places.end() ? "" : comment_for(short_text(*own));
}

}  // namespace ebb::compiler
