// What CoDiPack's tapes do, through each of the four kinds.
#include <codi.hpp>
#include <filesystem>
#include <fstream>

#include "../support/expect.hpp"

namespace {

template <class Real>
auto& fresh_tape() {
  auto& tape = Real::getTape();
  tape.reset();
  tape.setActive();
  return tape;
}

template <class Real>
double slope_of(Real& y, const Real& x) {
  auto& tape = Real::getTape();
  tape.registerOutput(y);
  tape.setPassive();
  tape.clearAdjoints();
  y.setGradient(1);
  tape.evaluate();
  return x.getGradient();
}

template <class Real>
void activity() {
  auto& tape = fresh_tape<Real>();
  Real x = 2;
  tape.registerInput(x);
  tape.setPassive();
  const Real frozen = x;  // NOLINT(performance-unnecessary-copy-initialization): the copy drops the derivative
  tape.setActive();
  Real y = frozen * x * x;
  check::that(slope_of(y, x) == 8, "a copy on a passive tape is constant");

  fresh_tape<Real>();
  tape.registerInput(x);
  Real moved = x * x;
  moved.setValue(10);
  Real shifted = moved + 1;
  Real z = shifted * moved;
  const auto middle = tape.getPosition();
  Real w = 3 * z;
  w.gradient() = 1;
  tape.evaluate(tape.getPosition(), middle);
  check::that(z.getGradient() == 3 && x.getGradient() == 0, "an intermediate's adjoint after a partial sweep");
  tape.evaluate(middle, tape.getZeroPosition());
  check::that(x.getGradient() == 3 * 21 * 4, "setValue keeps the derivative");

  fresh_tape<Real>();
  tape.registerInput(x);
  Real after_reset = z * x;
  check::that(slope_of(after_reset, x) == 110, "a number from before a reset is constant");
  Real constant = 5;
  fresh_tape<Real>().registerInput(x);
  check::that(slope_of(constant, x) == 0, "a constant output");
}

template <class Real>
void kept_expressions() {
  auto& tape = fresh_tape<Real>();
  Real x = 3;
  tape.registerInput(x);
  Real a = x * x;
  const auto kept = a * x;
  a = 0;
  Real first = kept;
  const Real other = 7 * x;
  Real y = first + kept + other;
  check::that(slope_of(y, x) == (2 * 27) + 7, "an expression outlives its operand, and is used twice");
}

template <class Real>
void kinks_and_directions() {
  auto& tape = fresh_tape<Real>();
  Real x = 0;
  tape.registerInput(x);
  Real y = sqrt(x) + max(x, 2 * x) + abs(x) + pow(x, 2);
  check::that(slope_of(y, x) == 2, "CoDiPack's choices at kinks");
  tape.clearAdjoints();
  x.gradient() = 3;
  tape.evaluateForward();
  check::that(y.getGradient() == 6, "a forward sweep");

  codi::CustomAdjointVectorHelper<Real, codi::Direction<double, 2>> vector;
  vector.gradient(y.getIdentifier()) = {1, 10};
  vector.evaluate();
  check::that(vector.getGradient(x.getIdentifier())[1] == 20, "a vector of the program's own");
}

template <class Real>
void preaccumulation() {
  auto& tape = fresh_tape<Real>();
  Real x = 1.5;
  tape.registerInput(x);
  Real y = x;
  codi::PreaccumulationHelper<Real> helper;
  for (int step = 0; step < 3; ++step) {
    helper.start(y, x);
    for (int i = 0; i < 4; ++i) y = y * x;
    helper.finish(false, y);
  }
  check::near(slope_of(y, x), 13 * std::pow(1.5, 12), "preaccumulated regions");
}

template <class Real>
void files() {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("ebb tape é " + std::to_string(std::random_device()()));
  std::filesystem::create_directory(folder);
  const std::string name = folder / "tape";
  auto& tape = fresh_tape<Real>();
  Real x = 1;
  tape.registerInput(x);
  Real y = 0;
  constexpr int terms = 100000;  // They fill several chunks.
  for (int i = 0; i < terms; ++i) y += x * x * x;
  tape.registerOutput(y);

  tape.writeTape(codi::createWriter<Real>(name, {x.getIdentifier()}, {y.getIdentifier()}, codi::FileType::Text));
  const auto reader = codi::readTapeFile<codi::RealReverse>(name);
  reader->getTape().gradient(reader->getOutputs()[0]) = 1;
  reader->getTape().evaluate();
  check::that(reader->getTape().getGradient(reader->getInputs()[0]) == 3 * terms, "a tape that another program reads");
  check::throws([&] { tape.readFromFile(name); }, "was not written from this tape");
  std::filesystem::resize_file(name, 1000);
  check::throws([&] { codi::readTapeFile<codi::RealReverse>(name); }, "cut short");

  tape.writeToFile(name);
  tape.deleteData();
  check::throws([&] { tape.evaluate(); }, "readFromFile");
  tape.readFromFile(name);
  y.setGradient(1);
  tape.evaluate();
  check::that(x.getGradient() == 3 * terms, "a tape that went to disk and back");
  tape.deleteData();
  check::throws([&] { tape.readFromFile(folder / "missing"); }, "cannot read");
  std::filesystem::remove_all(folder);
}

/// This is version 1 of the format, as a Windows editor would save it.
void stored_file() {
  const std::string name =
      std::filesystem::temp_directory_path() / ("ebb_tape_" + std::to_string(std::random_device()()));
  std::ofstream(name)
      << "ebb tape 1\r\ninputs 2 1 2\r\noutputs 1 3\r\n1 0\r\n2 0\r\n3 2 1 0x1.8p+1 2 0x1p+2\r\nend\r\n";
  const auto reader = codi::readTapeFile<codi::RealReverseIndex>(name);
  reader->getTape().gradient(reader->getOutputs()[0]) = 2;
  reader->getTape().evaluate();
  check::that(reader->getTape().getGradient(reader->getInputs()[1]) == 8, "a file of version 1");
  std::filesystem::remove(name);
}

template <class Real>
void replays() {
  auto& tape = fresh_tape<Real>();
  Real x = 2;
  tape.registerInput(x);
  Real y = x > 0 ? Real(x * x * x) : Real(-x);
  tape.registerOutput(y);
  tape.setPassive();
  tape.setPrimal(x.getIdentifier(), 3);
  check::throws([&] { tape.evaluate(); }, "evaluatePrimal");
  tape.evaluatePrimal();
  y.setGradient(1);
  tape.evaluate();
  check::that(tape.getPrimal(y.getIdentifier()) == 27 && x.getGradient() == 27, "a primal evaluation");
  tape.primal(x.getIdentifier()) = -1;
  check::throws([&] { tape.evaluatePrimal(); }, "comes out differently");
}

/// The reverse function of this square asks the tape for its operand, as CoDiPack allows after a primal evaluation.
template <class Real>
void replayed_external_function() {
  using Tape = typename Real::Tape;
  using Access = codi::VectorAccessInterface<double, int>;
  struct Square {
    double x;
    int input, output;
  };
  const auto primal = [](Tape*, void* data, Access* access) {
    const Square& square = *static_cast<Square*>(data);
    access->setPrimal(square.output, std::pow(access->getPrimal(square.input), 2));
  };
  const auto reverse = [](Tape*, void* data, Access* access) {
    const Square& square = *static_cast<Square*>(data);
    const double x = access->hasPrimals() ? access->getPrimal(square.input) : square.x;
    access->updateAdjoint(square.input, 0, 2 * x * access->getAdjoint(square.output, 0));
    access->resetAdjoint(square.output, 0);
  };
  auto& tape = fresh_tape<Real>();
  Real x = 1;
  tape.registerInput(x);
  const Real doubled = 2 * x;
  Real y = 4;
  tape.registerExternalFunctionOutput(y);
  Square square{2, doubled.getIdentifier(), y.getIdentifier()};
  tape.pushExternalFunction(codi::ExternalFunction<Tape>(reverse, nullptr, primal, &square, nullptr));
  check::that(slope_of(y, x) == 8, "an external function at the recorded point");
  tape.clearAdjoints();
  tape.setPrimal(x.getIdentifier(), 3);
  tape.evaluatePrimal();
  y.setGradient(1);
  tape.evaluate();
  check::that(x.getGradient() == 24, "an external function at a new point");
}

template <class Real>
void parts_of_numbers() {
  static_assert(codi::TapeTraits::isReverseTape<typename Real::Tape> && !codi::RealTraits::isPassiveReal<Real> &&
                codi::TapeTraits::IsPrimalValueTape<typename Real::Tape>::value == Real::Tape::HasPrimalValues);
  auto& tape = fresh_tape<Real>();
  Real x = 3;
  tape.registerInput(x);
  Real a[] = {x, 1, 0, x};
  codi::matrixMatrixMultiplicationColMajor(a, a, a, 2, 2, 2);
  codi::ActiveComplex<Real> z(a[0], a[1]);  // x^2 + 2 x i
  codi::ActiveComplex<Real> w;
  using Extraction = codi::RealTraits::DataExtraction<decltype(z)>;
  Extraction::setValue(w, Extraction::getValue(z));
  Extraction::setTapeData(w, Extraction::getTapeData(z));
  Real swapped = w.real() + w.imag();
  Real y;
  tape.setPassive();
  swap(swapped, y);
  tape.setActive();
  check::that(y == 15 && slope_of(y, x) == 8, "a derivative that is moved by hand, and swapped on a passive tape");
}

template <class Real>
void all() {
  parts_of_numbers<Real>();
  activity<Real>();
  kept_expressions<Real>();
  kinks_and_directions<Real>();
  preaccumulation<Real>();
}

}  // namespace

int main() {
  all<codi::RealReverse>();
  all<codi::RealReverseIndex>();
  all<codi::RealReversePrimal>();
  all<codi::RealReversePrimalIndex>();
  files<codi::RealReverse>();
  files<codi::RealReversePrimalIndex>();
  stored_file();
  replays<codi::RealReversePrimal>();
  replays<codi::RealReversePrimalIndex>();
  replayed_external_function<codi::RealReversePrimal>();
  replayed_external_function<codi::RealReversePrimalIndex>();
  return check::failures;
}
