// Throws errors on behalf of generated code, which may be compiled without exceptions.
#include <ebb/error.hpp>
#include <string>

namespace ebb::detail {

void fail(const char* problem) { throw Error(problem); }

void fail(const char* place, int argument, const char* problem) {
  const std::string subject = argument < 0 ? "the result" : "the argument at position " + std::to_string(argument);
  throw Error(std::string(place) + ": " + subject + " " + problem);
}

}  // namespace ebb::detail
