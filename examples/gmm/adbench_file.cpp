#include "adbench_file.hpp"

#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <limits>
#include <stdexcept>
#include <string_view>

namespace {

// The workload counts in int.
constexpr int most_numbers = std::numeric_limits<int>::max();
constexpr int largest_dimension = 10'000;
constexpr int largest_prior_m = 100'000;

constexpr std::size_t longest_word = 400;  // above any double under %f
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string quote(const std::string& word) {
  constexpr std::size_t shown = 40;
  std::string text = word.substr(0, shown);
  for (char& c : text)
    if (c < ' ' || c > '~') c = '?';
  return "'" + text + (word.size() > shown ? "...'" : "'");
}

/// Reads numbers that white space separates. Each `what` names the expected thing in an error.
class NumberReader {
 public:
  explicit NumberReader(const std::string& path) : path_(path), file_(path) {
    if (!file_) throw std::runtime_error(path + ": " + std::strerror(errno));
    if (std::filesystem::is_directory(path)) throw std::runtime_error(path + ": is a directory, not a file");
    for (const char byte : byte_order_mark)
      if (file_.peek() == static_cast<unsigned char>(byte)) file_.get();
  }

  double number(const std::string& what) {
    if (!next_word()) fail("the file ends too soon: expected " + what);
    char* end = nullptr;
    const double value = std::strtod(word_.c_str(), &end);
    if (end != word_.c_str() + word_.size() || word_.size() == longest_word)
      fail("expected " + what + ", but " + quote(word_) +
           " is not a number; the file must be ASCII or UTF-8 text with decimal points, and spaces between numbers");
    if (!std::isfinite(value)) fail("expected " + what + ", but " + quote(word_) + " is not finite");
    return value;
  }

  int whole_number(const std::string& what, int least, int most) {
    const double value = number(what);
    if (value != std::floor(value) || value < least || value > most)
      fail(what + " must be a whole number from " + std::to_string(least) + " to " + std::to_string(most) + ", not " +
           quote(word_));
    return static_cast<int>(value);
  }

  /// Grows `values` as it reads, so that a false count cannot claim memory.
  void append(std::vector<double>& values, int count, const std::string& plural) {
    const std::string what = "one of the " + std::to_string(count) + " " + plural + " that the sizes call for";
    for (int i = 0; i < count; ++i) values.push_back(number(what));
  }

  void expect_end() {
    if (next_word()) fail("unexpected " + quote(word_) + " after all the numbers that the sizes call for");
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw std::runtime_error(path_ + ":" + std::to_string(line_) + ": " + problem);
  }

 private:
  bool next_word() {
    int lines_passed = 0;
    while (std::isspace(file_.peek())) lines_passed += file_.get() == '\n';
    if (!(file_ >> std::setw(longest_word) >> word_)) return false;
    line_ += lines_passed;
    return true;
  }

  std::string path_;
  std::ifstream file_;
  std::string word_;
  std::size_t line_ = 1;
};

}  // namespace

Data read_adbench_file(const std::string& path) {
  NumberReader reader(path);
  Data data{};
  data.dim = reader.whole_number("the dimension", 1, largest_dimension);
  const int packed = data.dim * (data.dim + 1) / 2;
  data.components = reader.whole_number("the number of components", 1, most_numbers / (1 + data.dim + packed));
  data.points = reader.whole_number("the number of points", 1, most_numbers / data.dim);

  reader.append(data.start, data.components, "log-weights");
  reader.append(data.start, data.components * data.dim, "coordinates of means");
  reader.append(data.start, data.components * packed, "entries of factors");
  reader.append(data.samples, data.points * data.dim, "coordinates of points");

  data.prior_gamma = reader.number("the prior's gamma");
  data.prior_m = reader.whole_number("the prior's m", 0, largest_prior_m);
  reader.expect_end();
  if (data.prior_gamma <= 0) reader.fail("the prior's gamma must be positive");
  return data;
}
