#include "frontend/clad/inputs.hpp"

#include <clang/AST/RecordLayout.h>
#include <clang/Basic/CharInfo.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/report.hpp"

using namespace clang;

namespace ebb::compiler {
namespace {

/// This limit keeps offsets far from overflow.
constexpr std::size_t highest_index = 0x7FFFFFFF;

StringRef take_word(StringRef& text) {
  text = text.ltrim();
  const StringRef word = text.take_while([](char letter) { return isAsciiIdentifierContinue(letter, true); });
  text = text.drop_front(word.size()).ltrim();
  return word;
}

/// Moves `input` to the named field of its class or of a non-virtual base. Returns whether that field exists.
bool enter_field(CladInput& input, const CXXRecordDecl* record, StringRef name) {
  if (!record || !record->hasDefinition() || record->isUnion() || record->isInvalidDecl()) return false;
  const ASTContext& context = record->getASTContext();
  for (const FieldDecl* field : record->fields())
    if (field->getName() == name) {
      input.type = field->getType();
      input.offset += context.getFieldOffset(field) / context.getCharWidth();
      return true;
    }
  return llvm::any_of(record->bases(), [&](const CXXBaseSpecifier& specifier) {
    const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
    if (specifier.isVirtual() || !enter_field(input, base, name)) return false;
    input.offset += context.getASTRecordLayout(record).getBaseClassOffset(base).getQuantity();
    return true;
  });
}

class InputReader {
 public:
  InputReader(CladKind kind, const Callable& callable, ArrayRef<QualType> types, SourceLocation location,
              ASTContext& context)
      : kind_(kind),
        callable_(callable),
        types_(types),
        location_(location),
        context_(context),
        first_(!callable.parameters.empty() && callable.parameters.front() == "this" ? 1 : 0) {}

  bool read(const Expr* list) {
    if (!(list ? read_list(*list) : read_all())) return false;
    llvm::sort(inputs, [](const CladInput& a, const CladInput& b) {
      return std::tie(a.argument, a.pointer, a.offset, a.text) < std::tie(b.argument, b.pointer, b.offset, b.text);
    });
    for (const auto [a, b] : llvm::zip(inputs, llvm::drop_begin(inputs, inputs.empty() ? 0 : 1)))
      if (a.argument == b.argument && a.pointer == b.pointer &&
          (a.count == 0 || a.offset + (a.count * bytes(a.type)) > b.offset))
        return fail("the list names '" + b.text + "' more than once", "name each input once");
    if (kind_ == CladKind::forward && (inputs.size() != 1 || inputs.front().count != 1))
      return fail("clad::differentiate needs the name of exactly one number",
                  "for several, use clad::gradient or clad::differentiate<clad::opts::vector_mode>");
    return !inputs.empty() || kind_ == CladKind::gradient ||
           fail("'" + callable_.name + "' has no input to differentiate in", "give it a floating-point parameter");
  }

  std::vector<CladInput> inputs;

 private:
  [[nodiscard]] std::size_t bytes(QualType type) const {
    return type->isIncompleteType() || type->isFunctionType() ? 1 : context_.getTypeSizeInChars(type).getQuantity();
  }

  bool read_all() {
    for (std::size_t index = first_; index < types_.size(); ++index) {
      const bool is_output = StringRef(callable_.parameters[index]).contains("_clad_out_");
      if (!(kind_ == CladKind::jacobian && is_output) && !add(whole(index), false, false)) return false;
    }
    return true;
  }

  bool read_list(const Expr& list) {
    Expr::EvalResult value;
    const bool is_known = list.EvaluateAsRValue(value, context_);
    if (is_known && value.Val.isInt()) return read_entry(llvm::toString(value.Val.getInt(), 10));
    const auto text = is_known && value.Val.isLValue() ? text_of(value.Val) : std::nullopt;
    if (!text)
      return fail("the inputs of a request must be known at compile time", "use a string literal or a constant index");
    return llvm::all_of(llvm::split(*text, ','), [&](StringRef entry) { return read_entry(entry.trim()); });
  }

  [[nodiscard]] CladInput whole(std::size_t index) const {
    const std::string& name = callable_.parameters[index];
    return {types_[index].getNonReferenceType(), index, 0, 1, name.empty() ? std::to_string(index - first_) : name};
  }

  bool read_entry(StringRef entry) {
    if (entry.empty())
      return fail("the list of inputs has an empty entry",
                  "write names with commas between them, or leave the list out to name all");
    StringRef rest = entry;
    const bool is_negative = rest.consume_front("-");
    const StringRef head = take_word(rest);
    if (head.empty() || (is_negative && !isDigit(head.front()))) return malformed(entry);
    std::optional<CladInput> input = start(head, is_negative);
    if (!input) return false;
    bool is_part = input->text != whole(input->argument).text;
    input->text = entry;
    for (; !rest.empty(); is_part = true) {
      if (input->count != 1) return malformed(entry);
      if (rest.consume_front("[")) {
        if (!read_index(*input, rest, is_part)) return false;
      } else if (const StringRef field = rest.consume_front(".") ? take_word(rest) : ""; field.empty()) {
        return malformed(entry);
      } else if (!enter_field(*input, input->type->getAsCXXRecordDecl(), field)) {
        return fail("in '" + entry.str() + "', '" + input->type.getAsString() + "' has no field '" + field.str() + "'",
                    "name a data member of a class that is passed by value or by reference");
      }
    }
    return add(*input, true, is_part);
  }

  /// Resolves an entry's first word, which is a position, a parameter's name, or a field of the object.
  std::optional<CladInput> start(StringRef head, bool is_negative) {
    if (std::size_t index = 0; isDigit(head.front())) {
      if (!is_negative && !head.getAsInteger(10, index) && index < types_.size() - first_) return whole(index + first_);
      // A function object without parameters counts its fields instead.
      if (const CXXRecordDecl* object =
              first_ == 1 && types_.size() == 1 ? types_.front()->getPointeeCXXRecordDecl() : nullptr)
        for (const FieldDecl* field : object->fields())
          if (!is_negative && head == std::to_string(field->getFieldIndex()) && field->getIdentifier())
            return start(field->getName(), false);
      fail("'" + callable_.name + "' has no argument at position " + (is_negative ? "-" : "") + head.str(),
           "positions count from 0, and leave out a member function's object");
      return std::nullopt;
    }
    if (const auto found = llvm::find(callable_.parameters, head); found != callable_.parameters.end())
      return whole(found - callable_.parameters.begin());
    if (CladInput field{.text = head.str()};
        first_ == 1 && enter_field(field, types_.front()->getPointeeCXXRecordDecl(), head))
      return field;
    const auto [problem, remedy] = unknown_argument(callable_, head, "use its position");
    fail(problem, remedy);
    return std::nullopt;
  }

  /// Reads "[i]" or "[first:last]". `rest` starts after the opening bracket.
  bool read_index(CladInput& input, StringRef& rest, bool is_part) {
    std::size_t low = 0;
    if (take_word(rest).getAsInteger(10, low)) return malformed(input.text);
    std::size_t high = low;
    if ((rest.consume_front(":") && take_word(rest).getAsInteger(10, high)) || !rest.consume_front("]"))
      return malformed(input.text);
    rest = rest.ltrim();
    if (high < low)
      return fail("the range in '" + input.text + "' is empty", "write [first:last]; both ends belong to the range");
    const ConstantArrayType* array = context_.getAsConstantArrayType(input.type);
    const bool is_indirect =
        is_part && input.type->isPointerType() && kind_ != CladKind::gradient && input.pointer == detail::not_indirect;
    if (is_indirect) input.pointer = std::exchange(input.offset, 0);
    if (!array && ((is_part ? !is_indirect : !types_[input.argument]->isPointerType()) ||
                   !context_.getBaseElementType(input.type->getPointeeType())->isArithmeticType()))
      return fail("in '" + input.text + "', '" + input.type.getAsString() + "' cannot be indexed",
                  "index a parameter that points to numbers, or a built-in array; for others, use clad::gradient");
    if (high > highest_index || (array && high >= array->getZExtSize()))
      return fail("'" + input.text + "' lies outside its array", "indices count from 0, and a range includes its end");
    input.type = array ? array->getElementType() : input.type->getPointeeType();
    input.offset += low * bytes(input.type);
    input.count = high - low + 1;
    return true;
  }

  bool add(CladInput input, bool is_named, bool is_part) {
    const bool is_array = !is_part && types_[input.argument]->isPointerType();
    if (is_array) input = {input.type->getPointeeType(), input.argument, 0, 0, input.text};
    const bool is_integer = input.type->isIntegralOrEnumerationType();
    const QualType declared = types_[input.argument];
    const bool can_be_lifted = !is_part && !is_array && input.type->isBuiltinType() && !input.type->isBooleanType() &&
                               (!declared->isReferenceType() || input.type.isConstQualified()) &&
                               (kind_ == CladKind::forward || kind_ == CladKind::gradient);
    if (is_integer && !can_be_lifted && (is_named || kind_ == CladKind::forward))
      return fail("'" + input.text +
                      "' is an integer, which has a derivative only as a whole parameter that the function cannot "
                      "change, in clad::differentiate and clad::gradient",
                  "give it a floating-point type, or name other inputs");
    if (kind_ != CladKind::gradient) {
      if (!is_integer && !input.type->isRealFloatingType())
        return fail("'" + input.text + "' is not a floating-point number, nor a pointer to some",
                    "name the inputs, down to their fields and entries, or use clad::gradient");
      if (is_array && kind_ != CladKind::jacobian && kind_ != CladKind::vector)
        return fail("'" + input.text + "' is an array, whose length is not known",
                    "name its entries, as in '" + input.text + (kind_ == CladKind::forward ? "[0]'" : "[0:2]'"));
      if (is_part && kind_ == CladKind::vector)
        return fail("vector mode takes whole parameters, but '" + input.text + "' is part of one",
                    "name the parameter; the length of its clad::array_ref says how many entries are wanted");
    }
    input.is_part = is_part;
    inputs.push_back(std::move(input));
    return true;
  }

  bool malformed(StringRef entry) {
    return fail("cannot read the input '" + entry.str() + "'",
                "write a name, a position, 'name[1]', 'name[0:2]' or 'name.field', with commas between them");
  }

  bool fail(const std::string& problem, const std::string& remedy) {
    report_error(context_, location_, problem, remedy);
    return false;
  }

  CladKind kind_;
  const Callable& callable_;
  ArrayRef<QualType> types_;
  SourceLocation location_;
  ASTContext& context_;
  /// This is 1 for a member function and otherwise 0, since Clad's positions leave out the object.
  std::size_t first_;
};

}  // namespace

std::optional<std::vector<CladInput>> read_clad_inputs(const Expr* list, CladKind kind, const Callable& callable,
                                                       ArrayRef<QualType> types, SourceLocation location,
                                                       ASTContext& context) {
  InputReader reader(kind, callable, types, location, context);
  if (!reader.read(list)) return std::nullopt;
  return std::move(reader.inputs);
}

}  // namespace ebb::compiler
