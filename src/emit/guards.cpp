#include "emit/guards.hpp"

#include <llvm/ADT/StringExtras.h>

#include "emit/symbols.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Form = Shape::Form;

/// Calls `use(path, member, offset)` for each member that can be named, including nested members.
void for_each_member(const Shape& shape, const std::string& prefix, std::int64_t start,
                     function_ref<void(const std::string&, const Shape&, std::int64_t)> use) {
  for (const Shape::Member& member : shape.members) {
    use(prefix + member.name, *member.type.shape, start + member.offset);
    for_each_member(*member.type.shape, prefix + member.name + ".", start + member.offset, use);
  }
}

/// Returns whether the text mentions a pointer or a reference to the type. Binary operators have spaces around them, so
/// only a type stands directly before `*` or `&`. Every argument's type is found, because an entry has a pointer to it.
bool names_type(StringRef text, StringRef name) {
  for (std::size_t at = text.find(name); at != StringRef::npos; at = text.find(name, at + 1)) {
    const StringRef rest = text.substr(at + name.size());
    const bool starts_name = at == 0 || !(isAlnum(text[at - 1]) || is_contained({'_', ':'}, text[at - 1]));
    if (starts_name && (rest.starts_with("*") || rest.starts_with("&"))) return true;
  }
  return false;
}

bool is_vector_of_numbers(const Shape& shape) {
  return shape.form == Form::vector &&
         (shape.element.shape->form == Form::number || is_vector_of_numbers(*shape.element.shape));
}

/// Returns whether an argument needs no check: an integer has no derivative, and an incomplete type has no extent.
bool is_passive(const Shape& shape) {
  return shape.size == 0 || (shape.form > Form::number && shape.form < Form::pointer);
}

std::string checks_of(const SpelledParameter& parameter, const std::string& name, const std::string& companion,
                      bool is_wanted, bool is_written) {
  const bool is_array = !parameter.is_by_address && parameter.type.shape->form == Form::pointer;
  const Shape& shape = is_array ? *parameter.type.shape->element.shape : *parameter.type.shape;
  if (is_passive(shape) || (!is_array && !parameter.is_by_address)) return "";
  const char* read = is_wanted ? "read" : "unnamed";
  const char* use = is_written ? "written" : read;
  std::string text = "\n      ." + std::string(is_array ? "array(" : "object(") + name + ", " + companion +
                     ", ArgumentUse::" + use + ")";
  if (is_wanted && !is_array)
    for_each_member(shape, "", 0, [&](const std::string& path, const Shape& member, std::int64_t) {
      if (is_vector_of_numbers(member) || member.is_matrix)
        text +=
            "\n      .shape(" + name + "." + path + ", " + companion + " ? &" + companion + "->" + path + " : nullptr)";
    });
  return text;
}

}  // namespace

std::string layout_assertions(StringRef text, const Spellings& spellings) {
  std::string assertions;
  for (const Shape& shape : spellings.shapes) {
    if (shape.form < Form::record || shape.size == 0 || shape.name.empty() || !names_type(text, shape.name)) continue;
    assertions += "static_assert(sizeof(" + shape.name + ") == " + itostr(shape.size);
    for_each_member(shape, "", 0, [&](const std::string& path, const Shape&, std::int64_t offset) {
      if (!StringRef(path).contains("::"))
        assertions += " &&\n              __builtin_offsetof(" + shape.name + ", " + path + ") == " + itostr(offset);
    });
    assertions +=
        ",\n              \"this type has another layout now; write the derivatives again, with this file's "
        "flags\");\n";
  }
  if (assertions.empty()) return "";
  return "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Winvalid-offsetof\"\n" + assertions +
         "#pragma GCC diagnostic pop\n\n";
}

std::string checked_entry(const Function& entry, const Exported& derivative, const Unit& unit) {
  SmallVector<std::string> names;
  SmallVector<std::string> parameters;
  SmallVector<std::string> passed;
  StringSet<> taken{"tape", "ArgumentCheck"};
  if (!entry.hasFnAttribute(own_tape_attribute)) {
    parameters.emplace_back("Tape& tape");
    passed.emplace_back("tape");
  }
  for (const Argument& argument : drop_begin(entry.args())) {
    const SpelledParameter& parameter = unit.parameters.find(&argument)->second;
    std::string name = argument.getName().split('.').first.str();
    while (!taken.insert(name).second) name += "_";
    const StringRef type = parameter.declarator.before;
    const bool is_moved = parameter.is_by_address && (!type.ends_with("&") || type.ends_with("&&"));
    parameters.push_back(type.str() + " " + name + parameter.declarator.after);
    passed.push_back(is_moved ? "std::move(" + name + ")" : name);
    names.push_back(std::move(name));
  }

  const Request& request = unit.request;
  const std::vector<SpelledParameter>& spelled = unit.spellings.requests.find(request.thunk)->second.parameters;
  const ArrayRef<std::string> companions = ArrayRef(names).take_back(spelled.size());
  const ArrayRef<std::string> arguments = ArrayRef(names).drop_back(spelled.size()).take_back(spelled.size());
  std::string checks;
  for (const auto [index, parameter] : enumerate(spelled))
    checks += checks_of(parameter, arguments[index], companions[index],
                        detail::contains(request.named | derivative.written, index),
                        detail::contains(derivative.written, index));
  if (!checks.empty())
    checks = "  ArgumentCheck<" + utostr(spelled.size()) + ">(" + string_literal(short_text(request.place)) + ", " +
             (request.mode == Mode::forward ? "CompanionKind::tangents)" : "CompanionKind::adjoints)") + checks + ";\n";
  const std::string name = unit.symbols.lookup(&entry);
  return "[[maybe_unused]] auto " + name + "(" + join(parameters, ", ") + ") {\n" + checks +
         "  return unchecked::" + name + "(" + join(passed, ", ") + ");\n}\n";
}

}  // namespace ebb::compiler
