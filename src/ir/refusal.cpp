#include "ir/refusal.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Path.h>

#include "ir/compatibility.hpp"

namespace ebb::compiler {

std::vector<Message> messages_for(llvm::ArrayRef<Refusal> refusals, llvm::function_ref<bool(const Place&)> is_users) {
  std::vector<Message> messages;
  const auto note = [&](std::optional<Place> place, std::string text) {
    messages.push_back({false, std::move(place), std::move(text)});
  };
  llvm::StringSet<> reported;
  for (const Refusal& refusal : refusals) {
    const Request& request = *refusal.request;
    const auto own = llvm::filter_to_vector(refusal.places, is_users);
    const Place& place = own.empty() ? request.place : own.front();
    if (!reported.insert(place.file + ":" + std::to_string(place.line) + refusal.problem).second) continue;
    messages.push_back({true, place, refusal.problem});
    if (!refusal.detail.empty()) note(place, refusal.detail);
    if (!own.empty() && refusal.places.front().file != place.file)
      note(refusal.places.front(), "reached here, in library code");
    if (own.size() > 1) note(own.back(), "called from here");
    note(request.place, request.exported
                            ? "'" + request.function_name +
                                  "' must export its derivatives, because it or a function that it overrides is marked"
                            : "in " + request.title() + " requested here");
    note(std::nullopt, refusal.remedy);
  }
  return messages;
}

std::string path_of(const llvm::DIScope& scope) {
  llvm::SmallString<0> file = scope.getFilename();
  llvm::sys::path::make_absolute(scope.getDirectory(), file);
  return file.str().str();
}

std::vector<Place> places_of(const llvm::Instruction& instruction) {
  // An instruction that the optimiser moved or merged has no line, but its users or neighbours do.
  const auto has_line = [](const llvm::Instruction* at) {
    return at && at->getDebugLoc() && at->getDebugLoc().getLine() != 0;
  };
  const llvm::Instruction* located = &instruction;
  if (!has_line(located) && instruction.hasNUsesOrMore(1))
    located = llvm::cast<llvm::Instruction>(instruction.user_back());
  if (!has_line(located)) located = &instruction;
  while (located && !has_line(located)) located = located->getNextNode();

  return places_of(located ? located->getDebugLoc().get() : nullptr);
}

std::vector<Place> places_of(const llvm::DILocation* at) {
  std::vector<Place> places;
  for (; at; at = at->getInlinedAt())
    if (at->getLine() != 0) places.push_back({path_of(*at->getScope()), at->getLine(), at->getColumn()});
  return places;
}

std::string short_text(const Place& place) {
  return llvm::sys::path::filename(place.file).str() + ":" + std::to_string(place.line);
}

std::string readable_name(const llvm::GlobalValue& symbol) { return llvm::demangle(symbol.getName()); }

}  // namespace ebb::compiler
