// Numbers that could come back from code that Ebb cannot see, by another way than its arguments and its result.
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ebb/ebb.hpp>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

#include "system_header.hpp"

double evaluate();
void submit(double value);
std::uint64_t serialise(double value);
[[gnu::pure]] const double* next_entry(const double* x);
[[gnu::const]] std::uintptr_t aligned_address(const double* x);

double through_system_header(double x) {
  library_set(x);  // error: the call to 'library_set'
  return library_get();
}

double& setting() {
  static double value = 0;
  return value;
}

double through_static(double x) {
  setting() = x;
  return evaluate();  // error: the call to 'evaluate()'
}
// also: which it can read, depends on 'x'

double through_workspace(double x, double* workspace) {
  *workspace = x;
  return evaluate();  // error: the call to 'evaluate()'
}

void into_untouched_output(double x, double* /*output*/) {
  submit(x);  // error: the call to 'submit(double)'
}

double as_integer(double x) {
  const std::uint64_t word = serialise(x);  // error: the call to 'serialise(double)'
  double back = 0;
  std::memcpy(&back, &word, sizeof back);
  return back;
}

double by_pure_parser(double x) {
  char text[32];
  std::snprintf(text, sizeof text, "%.17g", x);
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  return std::atof(text);  // error: reading numbers back
}

double by_returned_pointer(const double* x) {
  const double product = x[0] * x[1];
  return product + *next_entry(x);  // error: the call to 'next_entry
}

double by_returned_address(const double* x) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return x[1] + *reinterpret_cast<const double*>(aligned_address(x));  // error: the call to 'aligned_address
}

double by_halves(double x) {
  struct Halves {
    int low;
    int high;
  };
  std::ostringstream stream;
  stream.write(reinterpret_cast<const char*>(&x), sizeof x);
  const std::string bytes = stream.str();
  const auto* stored = reinterpret_cast<const Halves*>(bytes.data());
  const Halves halves{stored->low, stored->high};  // error: reading numbers back
  double same = 0;
  std::memcpy(&same, &halves, sizeof same);
  return same * x;
}

std::mutex mutex;
std::condition_variable progress;
std::atomic<bool> is_ready;
double question;
double reply;

double by_condition(double x) {
  std::unique_lock lock(mutex);
  question = x;
  progress.wait(lock);  // error: Ebb cannot follow derivatives into a thread
  return reply;
}

double by_spinning(double x) {
  question = x;
  is_ready = false;
  while (!is_ready) {  // error: Ebb cannot follow derivatives into a thread
  }
  return reply;
}

struct OffsetPointer {
  std::uintptr_t distance;
  [[nodiscard]] std::uintptr_t base() const { return reinterpret_cast<std::uintptr_t>(this); }
};

double by_distance(const double* x, int n) {
  std::vector<OffsetPointer> links(n);
  for (int i = 0; i < n; ++i)  // error: kept as its distance
    links[i].distance = reinterpret_cast<std::uintptr_t>(x + i) - links[i].base();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return *reinterpret_cast<const double*>(links[0].base() + links[0].distance);
}

double offset;
double shifted(double x) { return x + offset; }
double remembered(double x) { return offset = x; }

struct IdentityRule {
  static auto primal(double x, double* dx) {
    return std::pair(x, [dx](double seed) { *dx += seed; });
  }
};
EBB_RULE(shifted, IdentityRule);
EBB_RULE(remembered, IdentityRule);

double rule_reads_global(double x) {
  offset = x;
  return shifted(x);  // error: reads the global variable 'offset'
}

double rule_writes_global(double x) {
  const double same = remembered(x);  // error: writes the global variable 'offset'
  return same * offset;
}

void request() {
  ebb::gradient(through_system_header);
  ebb::gradient(through_static);
  ebb::gradient(through_workspace);
  ebb::jvp(into_untouched_output);
  ebb::gradient(as_integer);
  ebb::gradient(by_pure_parser);
  ebb::gradient(by_returned_pointer);
  ebb::gradient(by_returned_address);
  ebb::gradient(by_halves);
  ebb::gradient(by_condition);
  ebb::gradient(by_spinning);
  ebb::gradient(by_distance);
  ebb::gradient(rule_reads_global);
  ebb::gradient(rule_writes_global);
}
