#include "emit/locals.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Operator.h>

#include <cassert>

#include "emit/integers.hpp"
#include "emit/numbers.hpp"
#include "prepare/names.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A variable that several values share, or a phi's, is unsigned if one of its operations may wrap.
Sign sign_for(ArrayRef<const Value*> sharers) {
  const bool wraps = any_of(sharers, [](const Value* value) {
    return isa<OverflowingBinaryOperator>(value) && !cast<OverflowingBinaryOperator>(value)->hasNoSignedWrap();
  });
  return wraps ? Sign::as_unsigned : Sign::as_signed;
}

}  // namespace

Locals::Locals(const Function& function, Unit& unit, Pointees& pointees)
    : function_(function),
      unit_(unit),
      pointees_(pointees),
      variables_(function, unit, pointees),
      declared_{{"tape", "Tape"}, {"thrown", "std::exception_ptr"}} {
  for (const char* name : {"size_t", "std", "errno", "free"}) taken_.insert(name);
  for (const auto& symbol : unit.symbols) taken_.insert(symbol.second);
  write_head();
}

void Locals::write_head() {
  SmallVector<std::string> parameters;
  for (const Argument& argument : function_.args()) {
    const auto spelled = unit_.parameters.find(&argument);
    if (argument.hasByValAttr()) unsupported("a function that takes a large struct by value, and is not inlined,");
    if (is_arena(argument)) {
      declared_.front().is_parameter = !function_.hasFnAttribute(own_tape_attribute);
      if (declared_.front().is_parameter) parameters.push_back("Tape& " + tape_mark());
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

Expression Locals::unsupported(const Twine& what) {
  unit_.refuse(current_, what);
  return {.text = "?", .pointee = {pointees_.bytes()}};
}

std::string Locals::type_name(Type& type, const void* key) {
  if (type.isPointerTy() && key) return pointer_name(pointees_.of(key));
  const std::string name = value_type_name(type);
  return name.empty() ? unsupported("a value of an unusual type").text : name;
}

Expression Locals::typed(std::string text, Type& type, const void* key) {
  if (type.isIntegerTy()) return integer_of(std::move(text), type.getIntegerBitWidth(), Sign::as_signed);
  Expression result{std::move(text)};
  if (type.isPointerTy() && !key) return untyped(result);
  if (type.isPointerTy()) result.pointee = pointees_.of(key);
  return result;
}

std::size_t Locals::declare(const Value& value, Sign sign, const std::string& stem) {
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

Expression Locals::variable_of(const Value& value) {
  declare(value, Sign::as_signed);
  return known_[variables_.sharers(value).front()].expression;
}

void Locals::declare_array(const AllocaInst& array) {
  assert(array.isStaticAlloca() && "a C++ array needs a constant size");
  const DataLayout& layout = function_.getDataLayout();
  const std::uint64_t entry = layout.getTypeAllocSize(array.getAllocatedType());
  const Shape& shape = *pointees_.of(&array).shape;
  Variable& variable = declared_[declare(array, Sign::as_signed)];
  const std::uint64_t bytes = entry * cast<ConstantInt>(array.getArraySize())->getZExtValue();
  const bool is_aligned = shape.scalar && static_cast<std::uint64_t>(shape.size) >=
                                              layout.getABITypeAlign(array.getAllocatedType()).value();
  variable.type = (is_aligned ? "" : "alignas(" + std::to_string(array.getAlign().value()) + ") ") + shape.name;
  variable.after = "[" + std::to_string(std::max<std::uint64_t>(1, divideCeil(bytes, shape.size))) + "]";
  known_[&array].expression.pointee = {&shape};
}

std::string Locals::declare_copy_of(const std::string& mark) {
  assert(mark.starts_with('\1') && mark.ends_with('\2') && "only a variable can be saved in a temporary");
  declared_.push_back({"earlier"});
  declared_.back().type = declared_[std::stoul(mark.substr(1))].type;
  return mark_of(declared_.size() - 1);
}

std::string Locals::mark(const Value& value) { return mark_of(declare(value, Sign::as_signed)); }

}  // namespace ebb::compiler
