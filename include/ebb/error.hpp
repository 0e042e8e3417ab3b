// The exception that Ebb throws.
#pragma once

#include <ebb/abi/standard.hpp>
#include <stdexcept>

namespace ebb {

/// Ebb throws this for every fault that it cannot detect at compile time.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Throws an Error. It is compiled into the runtime so that the headers work under -fno-exceptions.
[[noreturn]] void fail(const char* problem);

/// Throws an Error about one argument of the request at `place`, counting arguments from zero.
[[noreturn]] void fail(const char* place, int argument, const char* problem);

}  // namespace detail
}  // namespace ebb
