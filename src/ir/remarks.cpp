#include "ir/remarks.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>

#include "ir/compatibility.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {

void Remarks::add(const Instruction& at, const Twine& text) { add(places_of(at), text); }

void Remarks::add(const Loop& loop, const Twine& text) {
  const std::vector<Place> places = places_of(loop.getStartLoc());
  places.empty() ? add(*loop.getLoopLatch()->getTerminator(), text) : add(places, text);
}

void Remarks::add(ArrayRef<Place> places, const Twine& text) {
  const auto* own = find_if(places, [&](const Place& place) { return program_.is_users_file(place.file); });
  const Place& place = own == places.end() ? request_.place : *own;
  ++lines_[{place.file, place.line}][text.str()];
}

void Remarks::print(raw_ostream& stream) const {
  stream << short_text(request_.place) << ": " << request_.title();
  if (request_.width > 1) stream << ", with " << request_.width << " lanes";
  if (request_.runs_on == RunsOn::kernel_apart) stream << ", for arguments in separate allocations";
  if (request_.exported) stream << ", for export";
  stream << (lines_.empty() ? ", which stores nothing\n" : "\n");
  for (const auto& [line, texts] : lines_)
    for (const auto& [text, count] : texts) {
      stream << "  " << short_text({line.first, line.second}) << ": " << text;
      if (count > 1) stream << " (" << count << " times)";
      stream << '\n';
    }
}

const DILocalVariable* variable_of(const Value& value, const Program& program) {
  SmallVector<DbgVariableRecord*> records;
  if (!isa<Constant>(value)) findDbgUsers(const_cast<Value*>(&value), records);
  erase_if(records, [&](const DbgVariableRecord* record) {
    const DILocalVariable& variable = *record->getVariable();
    return record->hasArgList() || variable.isArtificial() || variable.getName().empty() ||
           !program.is_users_file(path_of(*variable.getScope()));
  });
  // A value that is passed on, or copied, keeps its first name.
  const auto rank = [](const DbgVariableRecord* record) {
    return std::tuple(places_of(record->getDebugLoc()).size(), record->getVariable()->getLine(),
                      record->getVariable()->getName());
  };
  const auto* first = min_element(records, [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
  return records.empty() ? nullptr : (*first)->getVariable();
}

const DILocalVariable* variable_behind(const Value& address, const Program& program) {
  const DILocalVariable* reference = variable_of(address, program);
  return reference ? reference : variable_of(*getUnderlyingObject(&address), program);
}

}  // namespace ebb::compiler
