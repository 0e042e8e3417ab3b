#include "emit/accesses.hpp"

#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "emit/integers.hpp"
#include "emit/numbers.hpp"
#include "emit/symbols.hpp"
#include "ir/operations.hpp"
#include "prepare/names.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

bool is_zero(const Displacement& index) { return index.offset == 0 && index.terms.empty(); }

}  // namespace

const CallBase* optional_shadow(const Value& address) {
  if (operation_of(address) != Operation::locate) return nullptr;
  const auto& locate = cast<CallBase>(address);
  return fallback_of(locate) == Fallback::look_up ? nullptr : &locate;
}

Expression AccessWriter::global(const GlobalValue& symbol) {
  if (const auto pointee = locals_.pointees().declared(symbol)) {
    const std::string& name = locals_.unit().spellings.globals.find(&symbol)->second.name;
    return address_of(name, *pointee);
  }
  const auto* variable = dyn_cast<GlobalVariable>(&symbol);
  if (variable && variable->hasInitializer() && !variable->isConstant())
    return locals_.unsupported("a static variable that has no name outside its function or class");
  const std::string& name = name_symbol(symbol, locals_.unit());
  if (!variable) return untyped(cast_to("void*", {"&" + name}));
  if (variable->hasInitializer() && entry_type(*variable)->isPointerTy()) return untyped(cast_to("void*", {name}));
  const Shape* entry = variable->hasInitializer() ? locals_.pointees().scalar(*entry_type(*variable)) : nullptr;
  return {.text = name, .pointee = {entry ? entry : locals_.pointees().bytes(), true}};
}

Expression AccessWriter::index(const Displacement& entries) {
  Expression sum;
  const auto add = [&](const Expression& part, bool is_negative) {
    if (sum.text.empty()) {
      sum = is_negative ? prefix("-", part) : part;
    } else {
      sum = binary(sum, is_negative ? "-" : "+", part);
    }
  };
  const auto magnitude = [](std::int64_t number) { return integer_literal(APInt(64, std::abs(number))); };
  const bool is_alone = entries.terms.size() == 1 && entries.offset == 0 && entries.terms.front().scale == 1;
  for (const Term& term : entries.terms) {
    const unsigned bits = term.index->getType()->getIntegerBitWidth();
    Expression part = operands_.value(*term.index);
    if (!is_alone || bits < 64) part = as_signed(part, bits);
    // The index is computed as a long, because an int could overflow where the address does not.
    if (part.width < 64 && (std::abs(term.scale) != 1 || (sum.text.empty() && entries.terms.size() > 1)))
      part = cast_to("long", part);
    add(std::abs(term.scale) == 1 ? part : binary(part, "*", magnitude(term.scale)), term.scale < 0);
  }
  if (entries.offset != 0 || sum.text.empty()) add(magnitude(entries.offset), entries.offset < 0);
  return sum;
}

std::string AccessWriter::lvalue(const Expression& base, const Path& path) {
  assert(!path.steps.empty() && "a path starts by indexing its pointer");
  const Step& first = path.steps.front();
  const bool is_first = is_zero(first.index);
  const bool has_arrow = is_first && base.object.empty() && path.steps.size() > 1 && !path.steps[1].member.empty();
  std::string text = base.within(Precedence::postfix);
  if (is_first && !base.object.empty()) {
    text = base.object;
  } else if (!has_arrow) {
    text += "[" + index(first.index).text + "]";
  }
  for (const Step& step : drop_begin(path.steps)) {
    const char* dot = has_arrow && &step == &path.steps[1] ? "->" : ".";
    text += step.member.empty() ? "[" + index(step.index).text + "]" : dot + step.member;
  }
  return text;
}

/// Writes `*p` instead of `p[0]` if the pointer is never indexed.
std::string AccessWriter::scalar_at(const Location& location, const Path& path) {
  const Expression base = operands_.value(*location.base);
  const bool is_single = path.steps.size() == 1 && is_zero(path.steps.front().index) && base.object.empty() &&
                         !path.type.shape->element.shape && !isa<Constant, AllocaInst>(location.base) &&
                         none_of(location.base->users(), [](const User* user) { return is_folded_address(*user); });
  return is_single ? prefix("*", base).text : lvalue(base, path);
}

Expression AccessWriter::address(const Value& pointer) {
  const Location location = locate(pointer, locals_.function().getDataLayout(), true);
  Expression base = operands_.value(*location.base);
  if (!base.pointee.shape) base = untyped(cast_to("void*", base));
  const Shape* wanted = locals_.pointees().of(&pointer).shape;
  auto path = find_path(base.pointee, location.bytes, [&](const Shape& shape) { return shape.name == wanted->name; });
  if (!path) path = find_path(base.pointee, location.bytes, [](const Shape&) { return true; });
  if (!path || path->rest != 0) {
    base = pointer_to({locals_.pointees().bytes(), base.pointee.is_const}, base);
    path = Path{{{"", location.bytes}}, base.pointee};
  }
  if (path->steps.size() > 1) {
    return address_of(lvalue(base, *path), path->type);
  }
  const Displacement& entries = path->steps.front().index;
  if (is_zero(entries)) return base;
  const bool goes_back = entries.terms.empty() && entries.offset < 0;
  return binary(base, goes_back ? "-" : "+", index(goes_back ? Displacement{-entries.offset} : entries));
}

std::optional<Expression> AccessWriter::distance(const BinaryOperator& operation) {
  const Value* bytes = &operation;
  const Value* to = nullptr;
  const Value* from = nullptr;
  std::uint64_t size = 1;
  if (!match(&operation, m_Exact(m_SDiv(m_Value(bytes), m_ConstantInt(size)))) ||
      !locals_.variables().is_folded(*bytes)) {
    bytes = &operation;
    size = 1;
  }
  if (!operation.getType()->isIntegerTy(64) ||
      !match(bytes, m_Sub(m_PtrToInt(m_Value(to)), m_PtrToInt(m_Value(from)))) ||
      !all_of(cast<User>(bytes)->operand_values(),
              [&](const Value* end) { return locals_.variables().is_folded(*end); }))
    return std::nullopt;
  const Qualified pointee = operands_.value(*to).pointee;
  const bool is_in_entries =
      size != 1 && pointee.shape && !pointee.shape->name.empty() && std::cmp_equal(pointee.shape->size, size);
  if (!is_in_entries && size != 1) return std::nullopt;
  const Qualified unit{is_in_entries ? pointee.shape : locals_.pointees().bytes(), true};
  if (isa<Constant>(to) || isa<Constant>(from)) return std::nullopt;
  return Expression{binary(pointer_to(unit, operands_.value(*to)), "-", pointer_to(unit, operands_.value(*from))).text,
                    Precedence::sum, Sign::as_signed, 64};
}

Expression AccessWriter::located(const CallBase& locate) {
  if (optional_shadow(locate)) return locals_.unsupported("the address of a derivative that may be absent");
  const auto kind = static_cast<Kind>(cast<ConstantInt>(locate.getArgOperand(4))->getZExtValue());
  Type& type = *type_of(kind, locate.getContext());
  Expression found =
      call(tape_mark() + ".derivative_of<" + plain_type_name(type) + ">", operands_.value(*locate.getArgOperand(2)));
  found = is_number(kind) ? Expression{.text = found.text, .pointee = {locals_.pointees().scalar(type)}}
                          : pointer_to({locals_.pointees().bytes()}, untyped(found));
  if (match(locate.getArgOperand(0), m_Zero())) return found;
  return conditional(operands_.condition(*locate.getArgOperand(0)),
                     pointer_to(found.pointee, operands_.value(*locate.getArgOperand(1))), found);
}

Expression AccessWriter::load(const Value& address, Type& type, const void* key) {
  if (const CallBase* shadow = optional_shadow(address)) {
    Expression zero = operands_.value(*Constant::getNullValue(&type));
    if (match(shadow->getArgOperand(0), m_Zero())) return zero;
    return conditional(operands_.condition(*shadow->getArgOperand(0)), load(*shadow->getArgOperand(1), type, key),
                       zero);
  }
  if (type.isStructTy() || (type.isIntegerTy() && !locals_.function().getDataLayout().typeSizeEqualsStoreSize(&type) &&
                            !type.isIntegerTy(1)))
    return locals_.unsupported("a read of this type");
  const Location location = locate(address, locals_.function().getDataLayout());
  const Expression base = operands_.value(*location.base);
  const auto path = base.pointee.shape ? find_scalar(base.pointee, location.bytes, type) : std::nullopt;
  if (path && path->type.shape->scalar) return scalar_of(scalar_at(location, *path), *path->type.shape);
  if (path) {
    const std::string vector = lvalue(base, *path);
    const Expression start{.text = vector + ".data()",
                           .pointee = {path->type.shape->element.shape, path->type.is_const}};
    return path->rest == 0 ? start : binary(start, "+", {vector + ".size()"});
  }
  SmallVector<Expression, 2> arguments{base};
  if (!is_zero(location.bytes)) arguments.push_back(index(location.bytes));
  if (type.isIntegerTy() && !isPowerOf2_32(type.getIntegerBitWidth()))
    return locals_.unsupported("a read of this type");
  return locals_.typed(call("load<" + locals_.type_name(type, key) + ">", arguments).text, type, key);
}

Expression AccessWriter::atomic(const Instruction& access) {
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  const bool adds = update && update->getOperation() == AtomicRMWInst::Add;
  if (!access.getType()->isIntegerTy() || !(adds || isa<LoadInst>(access)))
    return locals_.unsupported("this atomic access");
  SmallVector<Expression, 3> arguments{
      cast_to(plain_type_name(*access.getType()) + "*", operands_.value(*access.getOperand(0)))};
  if (adds) arguments.push_back(operands_.value(*update->getValOperand()));
  arguments.push_back({"__ATOMIC_SEQ_CST"});
  return locals_.typed(call(adds ? "__atomic_fetch_add" : "__atomic_load_n", arguments).text, *access.getType(),
                       nullptr);
}

Expression AccessWriter::volatile_at(const Instruction& access, const Value& moved) {
  const Expression pointer = cast_to(locals_.type_name(*moved.getType(), &moved) + " volatile*",
                                     operands_.value(*getLoadStorePointerOperand(&access)));
  return locals_.typed("(*" + pointer.text + ")", *moved.getType(), &moved);
}

std::string AccessWriter::store(const Value& address, const Value& stored, bool adds) {
  Type& type = *stored.getType();
  if (type.isStructTy() || (type.isIntegerTy() && !isPowerOf2_32(type.getIntegerBitWidth())))
    return locals_.unsupported("a write of this type").text;
  const Location location = locate(address, locals_.function().getDataLayout());
  const Expression base = operands_.value(*location.base);
  const auto path = base.pointee.shape ? find_scalar(base.pointee, location.bytes, type) : std::nullopt;
  const Shape* shape = path && !path->type.is_const && path->type.shape->scalar ? path->type.shape : nullptr;
  if (!shape || shape->name.empty()) {
    const std::string function = (adds ? "add_to<" : "store<") + locals_.type_name(type, &stored) + ">";
    return call(function, {base, index(location.bytes), operands_.fitted(stored, &stored)}).text;
  }
  const std::string target = scalar_at(location, *path);
  const Value* negated = nullptr;
  if (adds && locals_.variables().is_folded(stored) && match(&stored, m_FNeg(m_Value(negated))))
    return target + " -= " + operands_.value(*negated).text;
  if (adds) return target + " += " + operands_.value(stored).text;
  const Expression source = operands_.value(stored);
  const bool is_other_pointer = type.isPointerTy() && source.pointee.shape &&
                                (source.pointee.shape->name != shape->element.shape->name || source.pointee.is_const);
  return assignment(
      target, shape->form == Shape::Form::enumeration || is_other_pointer ? cast_to(shape->name, source) : source);
}

std::string AccessWriter::slot(const CallBase& access) {
  const FrameField& field = locals_.unit().frames.field_of(access);
  const std::string frame =
      pointer_to({field.frame}, operands_.value(*access.getArgOperand(slot_frame))).within(Precedence::postfix);
  const Value& position = *access.getArgOperand(slot_index);
  return frame + (match(&position, m_Zero()) ? "->" : "[" + operands_.value(position).text + "].") + field.name;
}

std::string AccessWriter::member_name(const LoadInst& load) {
  const CallBase* shadow = optional_shadow(*load.getPointerOperand());
  const Location location =
      locate(shadow ? *shadow->getArgOperand(1) : *load.getPointerOperand(), locals_.function().getDataLayout());
  const Qualified pointee = operands_.value(*location.base).pointee;
  const auto path = pointee.shape ? find_scalar(pointee, location.bytes, *load.getType()) : std::nullopt;
  if (!path) return "";
  const auto steps = reverse(path->steps);
  const auto member = find_if(steps, [](const Step& step) { return !step.member.empty(); });
  const bool is_vector = path->type.shape->form == Shape::Form::vector;
  if (member == steps.end() && !is_vector) return "";
  const std::string stem = stem_of(*location.base);
  const std::string name = member == steps.end()
                               ? stem + "_data"
                               : (StringRef(stem).starts_with("d_") ? "d_" : "") + identifier_for(member->member);
  return path->rest == 0 ? name : name + "_end";
}

}  // namespace ebb::compiler
