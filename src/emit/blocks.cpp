#include "emit/blocks.hpp"

#include <llvm/ADT/STLExtras.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

bool contains(const Statement& statement, function_ref<bool(const Statement&)> is_it) {
  const auto is_inside = [&](const Statement& inner) { return contains(inner, is_it); };
  return is_it(statement) || any_of(statement.body, is_inside) || any_of(statement.otherwise, is_inside);
}

bool mentions(const Statement& statement, StringRef mark) {
  return contains(statement,
                  [&](const Statement& each) { return StringRef(each.text + each.start + each.step).contains(mark); });
}

/// Returns the two sides of "variable = value". Both are empty for any other statement.
std::pair<StringRef, StringRef> sides_of(const Statement& statement) {
  const auto sides = StringRef(statement.text).split(" = ");
  const bool is_variable = sides.first.starts_with("\1") && sides.first.find('\2') + 1 == sides.first.size();
  return statement.kind == Statement::Kind::plain && is_variable && !sides.second.empty()
             ? sides
             : std::pair<StringRef, StringRef>();
}

/// Returns whether the text is a constant or a single variable, so that only an assignment can change its value.
bool is_simple(StringRef value) {
  return value.find_first_of(" ([*>") == StringRef::npos &&
         (!value.contains('\1') || (value.starts_with("\1") && value.ends_with("\2")));
}

}  // namespace

void append(Block& block, Block more) {
  const auto is_unstarted = [](const Statement& statement) { return !statement.counter.empty(); };
  const std::ptrdiff_t place = std::ssize(block) + (find_if(more, is_unstarted) - more.begin());
  std::ranges::move(more, std::back_inserter(block));
  if (place < std::ssize(block)) {
    Statement& loop = block[place];
    const std::string counter = loop.counter;
    const auto before = block.rend() - place;
    const auto last = std::find_if(before, block.rend(), [&](const Statement& statement) {
      const auto [target, value] = sides_of(statement);
      return target.empty() || !is_simple(value) || mentions(statement, counter);
    });
    const auto is_overtaken = [&](const Statement& later) { return mentions(*last, sides_of(later).first); };
    if (last != block.rend()) loop.counter.clear();
    if (last != block.rend() && sides_of(*last).first == counter && std::none_of(before, last, is_overtaken)) {
      loop.start = last->text;
      block.erase(std::next(last).base());
    }
  }
}

Block take_defaults(StringRef condition, Block& body, Block& otherwise) {
  Block defaults;
  if (body.empty() || body.back().kind == Statement::Kind::leaves) return defaults;
  while (!otherwise.empty()) {
    const auto [target, value] = sides_of(otherwise.front());
    if (target.empty() || !is_simple(value) || condition.contains(target)) break;
    // Hoisting is safe only if the body overwrites the target before reading it, and before any jump or return.
    const auto first = find_if(body, [&](const Statement& statement) {
      return mentions(statement, target) || contains(statement, [](const Statement& each) {
               return each.kind == Statement::Kind::leaves && each.text.find("throw") == std::string::npos;
             });
    });
    if (first == body.end() || sides_of(*first).first != target || sides_of(*first).second.contains(target)) break;
    const auto may_change_value = [&](const Statement& statement) {
      return value.contains('\1') && mentions(statement, value);
    };
    if (first->text == otherwise.front().text && std::none_of(body.begin(), first, may_change_value)) body.erase(first);
    defaults.push_back(std::move(otherwise.front()));
    otherwise.erase(otherwise.begin());
  }
  return defaults;
}

}  // namespace ebb::compiler
