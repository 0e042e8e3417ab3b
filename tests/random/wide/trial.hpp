// One call of a generated function, or of its derivative.
//
// A program's `run` builds fresh arguments, tells the trial where their numbers are, and makes the call. The quantity
// that is differentiated is the result plus a weighted sum of the outputs.
#pragma once

#include <cstdint>
#include <vector>

namespace random_programs::wide {

enum class Mode : std::uint8_t { gradient, forward, split };

class Trial {
 public:
  /// A plain call has one number displaced by `step`. Under forward mode, that number has the tangent 1.
  Trial(bool is_plain, int chosen, double step = 0) : is_plain_(is_plain), chosen_(chosen), step_(step) {}

  /// A number that is entered with two companions has the sum of their adjoints, and is no output.
  void input(double* numbers, double* companions, int count);
  void output(double* numbers, double* companions, int count);
  /// Gives values to numbers that have no companions.
  void constant(double* numbers, int count);
  [[nodiscard]] bool is_output(const double* number) const;

  /// Gives the numbers their values, and returns whether the call is to be the plain one.
  bool start(Mode mode);
  /// Records the outputs, and spoils the arguments, which a context must not need.
  void finish(double result, double tangent = 0);
  /// Records the adjoints, and a number that shows the call's side effects.
  void collect(double effects);

  int size = 4;  ///< The compiler must not know it.

  /// Unless this is 0, it decides which numbers are 0, which are 1, and which equal the one before.
  unsigned special = 0;

  struct Outcome {
    Mode mode = Mode::gradient;
    double value = 0;
    double effects = 0;
    double tangent = 0;
    std::vector<double> gradient;
  } outcome;

 private:
  struct Number {
    double* address;
    std::vector<double*> companions;
    double weight;
  };

  void enter(double* address, double* companion, bool is_output);

  bool is_plain_;
  int chosen_;
  double step_;
  int constants_ = 0;
  std::vector<Number> numbers_;
};

struct Registration {
  Registration(int seed, void (*run)(Trial&));
};

}  // namespace random_programs::wide
