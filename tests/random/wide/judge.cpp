// Runs each linked program in a process of its own, and compares its derivative with differences of plain calls.
// Prints `SEED VERDICT DETAIL` for each. Dual numbers could not pass through bytes, integers or compiled code.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ebb/error.hpp>
#include <ebb/memory.hpp>
#include <optional>
#include <sstream>
#include <string>

#include "library.hpp"
#include "trial.hpp"

namespace random_programs::wide {
namespace {

struct Program {
  int seed;
  void (*run)(Trial&);
};

std::vector<Program>& programs() {
  static std::vector<Program> all;
  return all;
}

class Judge {
 public:
  explicit Judge(const Program& program) : program_(program), plain_(call({true, -1})) {}

  std::string verdict() {
    const bool has_reference = find_slopes();
    try {
      if (plain_.mode == Mode::forward) {
        for (int input = 0; input < inputs(); ++input) forward(input);
      } else {
        reverse("");
        if (plain_.mode == Mode::gradient) checkpointed();
      }
    } catch (const ebb::Error& error) {
      if (!has_reference || mistake_.empty()) return "refused " + std::string(error.what());
    }
    if (!has_reference) return "rough";
    return mistake_.empty() ? "right" : "wrong " + mistake_;
  }

 private:
  /// Differences of two step sizes must agree a hundred times better than this.
  static constexpr double tolerance = 1e-7;

  [[nodiscard]] int inputs() const { return static_cast<int>(plain_.gradient.size()); }

  [[nodiscard]] Trial::Outcome call(Trial trial) const {
    library::reset();
    program_.run(trial);
    return trial.outcome;
  }

  [[nodiscard]] double central(int input, double step) const {
    return (call({true, input, step}).value - call({true, input, -step}).value) / (2 * step);
  }

  /// Extrapolates central differences, with smaller steps if a kink or a jump is near.
  [[nodiscard]] std::optional<double> slope(int input) const {
    for (const double step : {0x1p-10, 0x1p-14, 0x1p-18}) {
      const double middle = central(input, step / 2);
      const double coarse = ((4 * middle) - central(input, step)) / 3;
      const double fine = ((4 * central(input, step / 4)) - middle) / 3;
      if (std::fabs(fine - coarse) <= tolerance / 100 * (scale_ + std::fabs(fine))) return fine;
    }
    return std::nullopt;
  }

  bool find_slopes() {
    slopes_.resize(inputs());
    scale_ = 1 + std::fabs(plain_.value);
    for (int input = 0; input < inputs(); ++input) {
      const std::optional<double> found = slope(input);
      if (!found) return false;
      slopes_[input] = *found;
    }
    return true;
  }

  void expect(const std::string& what, double got, double expected) {
    if (!mistake_.empty() || std::fabs(got - expected) <= tolerance * (scale_ + std::fabs(expected))) return;
    std::ostringstream text;
    text.precision(10);
    text << what << " is " << got << ", but should be " << expected;
    mistake_ = text.str();
  }

  Trial::Outcome derivative(int input, const std::string& condition) {
    Trial::Outcome got = call({false, input});
    expect("the value" + condition, got.value, plain_.value);
    expect("the side effect" + condition, got.effects, plain_.effects);
    return got;
  }

  void forward(int input) {
    expect("the tangent for input " + std::to_string(input), derivative(input, "").tangent, slopes_[input]);
  }

  void reverse(const std::string& condition) {
    const Trial::Outcome got = derivative(-1, condition);
    for (int input = 0; input < inputs(); ++input)
      expect("the adjoint of input " + std::to_string(input) + condition, got.gradient[input], slopes_[input]);
  }

  /// The limit grows until it is enough.
  void checkpointed() {
    const std::size_t usual = ebb::memory_limit(4096);
    for (;;) try {
        return reverse(" under a memory limit");
      } catch (const ebb::Error& error) {
        if (!std::strstr(error.what(), "memory_limit") || ebb::memory_limit() > usual) throw;
        ebb::memory_limit(ebb::memory_limit() / 2 * 3);
      }
  }

  const Program& program_;
  Trial::Outcome plain_;
  std::vector<double> slopes_;
  double scale_ = 1;
  std::string mistake_;
};

[[noreturn]] void judge_in_child(const Program& program) {
  constexpr rlimit seconds{10, 11};
  constexpr rlimit no_core{0, 0};
  setrlimit(RLIMIT_CPU, &seconds);
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(120);  // A deadlock takes no processor time.
  const int verdicts = dup(STDOUT_FILENO);
  if (!std::freopen("/dev/null", "w", stdout)) _exit(1);
  std::string verdict = Judge(program).verdict();
  std::replace(verdict.begin(), verdict.end(), '\n', ' ');
  dprintf(verdicts, "%d %s\n", program.seed, verdict.c_str());
  _exit(0);
}

}  // namespace

Registration::Registration(int seed, void (*run)(Trial&)) { programs().push_back({seed, run}); }

}  // namespace random_programs::wide

int main() {
  for (const auto& program : random_programs::wide::programs()) {
    const pid_t child = fork();
    if (child == 0) random_programs::wide::judge_in_child(program);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    if (status == 0) continue;
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    dprintf(STDOUT_FILENO, "%d %s %s\n", program.seed, signal == SIGXCPU || signal == SIGALRM ? "hangs" : "crashes",
            signal != 0 ? strsignal(signal) : "It exits");
  }
}
