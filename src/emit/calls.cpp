#include "emit/calls.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>

#include "emit/integers.hpp"
#include "emit/numbers.hpp"
#include "emit/symbols.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Each row has the symbol of a standard function, the C++ that calls it, and the number of arguments that are passed.
constexpr std::tuple<StringLiteral, StringLiteral, unsigned> standard_functions[] = {
    {"_Znwm", "::operator new", 1},
    {"_Znam", "::operator new[]", 1},
    {"_ZdlPv", "::operator delete", 1},
    {"_ZdlPvm", "::operator delete", 1},
    {"_ZdaPv", "::operator delete[]", 1},
    {"_ZdaPvm", "::operator delete[]", 1},
    {"malloc", "malloc", 1},
    {"calloc", "calloc", 2},
    {"realloc", "realloc", 2},
    {"free", "free", 1},
    {"abort", "abort", 0},
    {"_ZSt17__throw_bad_allocv", "throw std::bad_alloc", 0},
    {"_ZSt20__throw_length_errorPKc", "throw std::length_error", 1},
    {"_ZSt28__throw_bad_array_new_lengthv", "throw std::bad_array_new_length", 0}};

const auto* standard_function(StringRef symbol) {
  const auto* row = find_if(standard_functions, [&](const auto& each) { return std::get<0>(each) == symbol; });
  return row == std::end(standard_functions) ? nullptr : row;
}

/// Returns the name in <math.h> of an intrinsic's version for doubles. It is empty if there is none.
StringRef maths_name(StringRef intrinsic) {
  constexpr StringLiteral same =
      "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma ldexp llrint llround log log10 log2 "
      "lrint lround nearbyint pow rint round roundeven sin sinh sqrt tan tanh trunc";
  constexpr std::pair<StringLiteral, StringLiteral> renamed[] = {
      {"minnum", "fmin"}, {"maxnum", "fmax"}, {"powi", "__builtin_powi"}};
  for (const auto& [llvms, own] : renamed)
    if (intrinsic == llvms) return own;
  return is_contained(split(same, ' '), intrinsic) ? intrinsic : "";
}

/// Returns the function of <cmath> that tests for exactly these floating-point classes. It is empty if there is none.
StringRef class_test(unsigned classes) {
  constexpr std::pair<FPClassTest, StringLiteral> tests[] = {
      {fcNan, "std::isnan"}, {fcInf, "std::isinf"}, {fcFinite, "std::isfinite"}, {fcNormal, "std::isnormal"}};
  for (const auto& [picked, name] : tests)
    if (picked == classes) return name;
  return "";
}

std::uint64_t field(const Constant& record, unsigned index) {
  return cast<ConstantInt>(record.getAggregateElement(index))->getZExtValue();
}

}  // namespace

Expression CallWriter::named_call(const std::string& name, const CallBase& call, unsigned count) {
  locals_.reserve(name);
  const auto arguments = map_to_vector(seq(count), [&](unsigned index) {
    const Value& argument = *call.getArgOperand(index);
    const bool is_text = isa<GlobalVariable>(argument) && StringRef(name).starts_with("throw");
    const bool is_read = isa<MemTransferInst>(call) && index == 1;
    if (argument.getType()->isIntegerTy() && argument.getType()->getIntegerBitWidth() < 64)
      return as_signed(operands_.value(argument), argument.getType()->getIntegerBitWidth());
    if (is_text || is_read) return operands_.value(argument);
    const Expression fit = operands_.fitted(argument, nullptr);
    // The cast to void* keeps GCC from warning about a raw write to a class.
    const bool is_class = fit.pointee.shape && !fit.pointee.shape->scalar && fit.pointee.shape->name != "void";
    return isa<MemIntrinsic>(call) && is_class ? cast_to("void*", fit) : fit;
  });
  return locals_.typed(compiler::call(name, arguments).text, *call.getType(), nullptr);
}

Expression CallWriter::called(const CallBase& call) {
  const Function* callee = call.getCalledFunction();
  if (call.isInlineAsm()) return locals_.unsupported("inline assembly");
  if (!callee) {
    const std::string type = value_type_name(*call.getType()) + " (*)(" +
                             parameter_list(*call.getFunctionType(), call.getAttributes()) + ")";
    return through_symbol(call, cast_to(type, operands_.value(*call.getCalledOperand())).within(Precedence::postfix));
  }
  if (operation_of(call) != Operation::none) return operation(call);
  if (const auto* known = dyn_cast<IntrinsicInst>(&call)) return intrinsic(*known);
  if (const StringRef name = locals_.unit().library.support_name(*callee); !name.empty()) return support(call, name);
  if (callee->isDeclaration()) return external(call, *callee);
  if (callee->isVarArg()) return locals_.unsupported("a function with '...'");
  const auto arguments = map_to_vector(callee->args(), [&](const Argument& parameter) {
    return is_arena(parameter) ? Expression{tape_mark()}
                               : operands_.fitted(*call.getArgOperand(parameter.getArgNo()), &parameter);
  });
  return locals_.typed(compiler::call(locals_.unit().symbols.lookup(callee), arguments).text, *call.getType(), nullptr);
}

Expression CallWriter::operation(const CallBase& call) {
  switch (operation_of(call)) {
    case Operation::scale:
      return compiler::call("times",
                            {operands_.value(*call.getArgOperand(0)), operands_.value(*call.getArgOperand(1))});
    case Operation::locate:
      return accesses_.located(call);
    case Operation::read_slot:
      return locals_.typed(accesses_.slot(call), *call.getType(), &locals_.unit().frames.field_of(call));
    case Operation::has_thrown:
      return binary({thrown_mark()}, "!=", {"nullptr"});
    case Operation::rethrow:
      return compiler::call("std::rethrow_exception", Expression{thrown_mark()});
    case Operation::make: {
      const Shape* frame = locals_.unit().frames.made_by(call);
      const std::string count = operands_.value(*call.getArgOperand(1)).text;
      return {.text = tape_mark() + ".make<" + frame->name + ">(" + (count == "1" ? "" : count) + ")",
              .pointee = {frame}};
    }
    default:
      return locals_.unsupported("an operation of several threads");
  }
}

Expression CallWriter::support(const CallBase& call, StringRef name) {
  const auto of_tape = [&](StringRef member, ArrayRef<Expression> arguments) {
    return compiler::call(tape_mark() + "." + member.str(), arguments);
  };
  const auto argument = [&](unsigned index) { return operands_.value(*call.getArgOperand(index)); };
  if (is_contained({"allocate", "allocate_shadow", "allocate_block_shadow", "allocate_heap_shadow"}, name))
    return untyped(of_tape("zeros", argument(1)));
  if (name == "free_heap_shadow") return of_tape("release", argument(1));
  if (name == "mark") return untyped(of_tape("mark", {}));
  if (name == "rewind") return of_tape("rewind", argument(1));
  if (name == "turn") return of_tape("clear_derivatives", {});
  if (name == "free_later")
    if (const auto* release = standard_function(call.getArgOperand(1)->getName()))
      return of_tape("release_later", {argument(2), {std::get<1>(*release).str()}});
  if (name == "check_mask")
    return conditional(operands_.condition(*call.getArgOperand(1)),
                       {"throw std::domain_error(\"a bitwise operation kept only a part of a number\")"}, {"void()"});
  if (name == "check_derivative")
    return conditional(operands_.condition(*call.getArgOperand(1)),
                       compiler::call("throw std::domain_error", argument(3)), {"void()"});
  if (name == "unknown_target")
    return {"throw std::logic_error(\"this indirect call reached a function that has no derivative\")"};
  return locals_.unsupported("a call that needs Ebb's runtime");
}

Expression CallWriter::intrinsic(const IntrinsicInst& call) {
  const StringRef name = Intrinsic::getBaseName(call.getIntrinsicID()).drop_front(StringRef("llvm.").size());
  const auto argument = [&](unsigned index) { return operands_.value(*call.getArgOperand(index)); };
  if (isa<MemIntrinsic>(call) && !call.isVolatile()) return named_call(name.split('.').first.str(), call, 3);
  if (name == "trap") return {"__builtin_trap()"};
  if (name == "threadlocal.address") return argument(0);
  if (name == "fmuladd") return sum(argument(2), binary(argument(0), "*", argument(1)));
  if (const StringRef own = maths_name(name); !own.empty()) {
    const Type& type = *call.getArgOperand(0)->getType();
    const char* suffix = type.isFloatTy() ? "f" : "l";
    return named_call(own.str() + (type.isDoubleTy() ? "" : suffix), call, call.arg_size());
  }
  if (name == "is.fpclass") {
    const unsigned classes = cast<ConstantInt>(call.getArgOperand(1))->getZExtValue();
    if (const StringRef test = class_test(classes); !test.empty()) return compiler::call(test.str(), argument(0));
    if (const StringRef test = class_test(fcAllFlags & ~classes); !test.empty())
      return prefix("!", compiler::call(test.str(), argument(0)));
  }
  const unsigned bits = call.getType()->isIntegerTy() ? call.getType()->getIntegerBitWidth() : 0;
  if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&call); extreme && bits > 1) {
    const Sign sign = extreme->isSigned() ? Sign::as_signed : Sign::as_unsigned;
    const auto read = extreme->isSigned() ? as_signed : as_unsigned;
    const std::string function = "std::" + name.drop_front().str() + "<" + integer_name(bits, sign) + ">";
    return integer_of(compiler::call(function, {read(argument(0), bits), read(argument(1), bits)}).text, bits, sign);
  }
  if (bits == 32 || bits == 64) {
    const std::string suffix = bits == 64 ? "l" : "";
    if (name == "abs")
      return integer_of(compiler::call("std::" + suffix + "abs", as_signed(argument(0), bits)).text, bits,
                        Sign::as_signed);
    if (is_contained({"ctlz", "cttz", "ctpop"}, name)) {
      const std::string function = name == "ctpop" ? "popcount" : "c" + name.drop_front(2).str();
      const Expression count =
          integer_of(compiler::call("__builtin_" + function + suffix, argument(0)).text, 32, Sign::either);
      return name == "ctpop" ? count : conditional(argument(0), count, integer_literal(APInt(bits, bits)));
    }
  }
  return locals_.unsupported("LLVM's operation '" + name + "'");
}

Expression CallWriter::external(const CallBase& call, const Function& callee) {
  if (const auto* known = standard_function(callee.getName()))
    return named_call(std::get<1>(*known).str(), call, std::get<2>(*known));
  const Callee described = locals_.unit().library.describe(call);
  const bool takes_pointer =
      any_of(call.args(), [](const Use& argument) { return argument->getType()->isPointerTy(); });
  if (described.role == Role::elemental && !takes_pointer)
    return named_call(callee.getName().str(), call, call.arg_size());
  if (StringRef(demangled(callee.getName()).name).starts_with("ebb::") || callee.getName().starts_with("ebb"))
    return locals_.unsupported("a call that needs Ebb's runtime");
  if (described.sync != Sync::none && described.sync != Sync::hidden)
    return locals_.unsupported("an operation of several threads");
  return through_symbol(call, name_symbol(callee, locals_.unit()));
}

/// Calls a function whose C++ declaration is unknown, with the arguments as the calling convention passes them.
Expression CallWriter::through_symbol(const CallBase& call, const std::string& function) {
  if (call.hasByValArgument())
    return locals_.unsupported("a call that passes a large struct by value, and is not inlined,");
  const auto arguments = map_to_vector(call.args(), [&](const Use& argument) {
    const unsigned index = call.getArgOperandNo(&argument);
    const bool is_extra = index >= call.getFunctionType()->getNumParams() && argument->getType()->isIntegerTy();
    return is_extra ? cast_to(plain_type_name(*argument->getType()), operands_.value(*argument))
                    : operands_.fitted(*argument, nullptr);
  });
  return locals_.typed(compiler::call(function, arguments).text, *call.getType(), nullptr);
}

/// The call's second argument is a constant detail::CopyPattern. Each of its detail::Runs becomes one statement.
void CallWriter::add_copy(const CallBase& copy, bool is_backwards, Block& block) {
  const Constant& pattern = *cast<GlobalVariable>(copy.getArgOperand(1))->getInitializer();
  const Constant& runs = *cast<GlobalVariable>(pattern.getAggregateElement(0U))->getInitializer();
  const auto side = [&](unsigned primal, bool is_looked_up) {
    const Expression shadow = operands_.value(*copy.getArgOperand(primal + 1));
    return is_looked_up ? Expression{"{" + shadow.text + ", &" + tape_mark() + ", " +
                                     operands_.value(*copy.getArgOperand(primal)).text + "}"}
                        : shadow;
  };
  const std::uint64_t leading = field(pattern, 1);
  for (const unsigned index : seq<unsigned>(leading + field(pattern, 2))) {
    const Constant& run = *runs.getAggregateElement(index);
    const auto kind = static_cast<Kind>(field(run, 2));
    const std::uint64_t period = index < leading ? 0 : field(pattern, 3);
    SmallVector<Expression> arguments{side(3, field(pattern, 4) != 0),
                                      field(run, 3) == 0 ? Expression{"nullptr"} : side(5, field(pattern, 5) != 0),
                                      operands_.value(*copy.getArgOperand(2))};
    if (field(run, 0) != 0 || field(run, 1) * stride_of(kind) != period)
      arguments.push_back({"{" + utostr(field(run, 0)) + ", " + utostr(field(run, 1)) + ", " + utostr(period) + "}"});
    const std::string type = plain_type_name(*type_of(kind, copy.getContext()));
    block.push_back({.text = call((is_backwards ? "pass_back<" : "copy_derivatives<") + type + ">", arguments).text});
  }
}

}  // namespace ebb::compiler
