// Constructs that have no derivative.
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <ebb/ebb.hpp>
#include <sstream>
#include <string>

double first_of(int count, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  std::va_list values;
  va_start(values, count);
  const double first = va_arg(values, double);
  va_end(values);
  return first;
}

double variadic(double x) {
  return first_of(1, x);  // error: a variable number of arguments
}

double through_text(double x) {
  return std::stod(std::to_string(x));  // error: reading numbers back
}

double through_stream(double x) {
  std::stringstream stream;
  stream << "x " << x;
  std::string name;
  double back = 0;
  stream >> name >> back;  // error: reading numbers back
  return back;
}

double through_bytes(const double* x) {
  const std::string bytes(reinterpret_cast<const char*>(x), 2 * sizeof(double));
  double back[2];
  std::memcpy(back, bytes.data(), sizeof back);  // error: reading numbers back
  return back[1];
}

double through_file(double x) {
  std::FILE* file = std::fopen("scratch", "w+");
  std::fprintf(file, "%a", x);
  std::fflush(file);
  std::FILE* again = std::fopen("scratch", "r");
  double back = 0;
  const int found = std::fscanf(again, "%la", &back);  // error: reading numbers back // NOLINT(bugprone-*-conversion)
  return found * back;
}

void request() {
  ebb::gradient(through_file);
  ebb::gradient(variadic);
  ebb::gradient(through_text);
  ebb::gradient(through_stream);
  ebb::gradient(through_bytes);
}
