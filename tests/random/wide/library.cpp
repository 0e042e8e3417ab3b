#include "library.hpp"

#include <cmath>
#include <cstring>

namespace library {
namespace {

struct State {
  int notes = 0;
  double parameter = 0;
  double deposited = 0;
  double* attached = nullptr;
  double (*callback)(double) = nullptr;
} state;

}  // namespace

void reset() { state = {}; }

void note(const char* text, int number) { state.notes += static_cast<int>(std::strlen(text)) + number; }
int notes() { return state.notes; }
double decibels(double level) { return 10 * std::log10(1 + (level * level)); }
double coefficient(int index) { return 0.75 - (0.5 * index); }
void fill(double* numbers, int step) {
  for (int i = 0; i < 4; ++i) numbers[i] = std::sin((0.1 * step) + i + 1);
}

void set(double parameter) { state.parameter = parameter; }
void load(const double* parameters) { set(parameters[0] + parameters[3]); }
double evaluate() { return std::sin(state.parameter); }
void evaluate_into(double* result) { *result = evaluate(); }

void attach(double* numbers) { state.attached = numbers; }
double read_attached(int index) { return std::sin(state.attached[index]); }
void refresh(int step) { fill(state.attached, step); }

std::uint64_t encode(double number) {
  std::uint64_t word = 0;
  std::memcpy(&word, &number, sizeof word);
  return word;
}
double decode(std::uint64_t word) {
  double number = 0;
  std::memcpy(&number, &word, sizeof number);
  return number;
}
std::uint32_t half(double number, int which) { return encode(number) >> (32 * which); }
int deposit(double number) {
  state.deposited = number;
  return 1;
}
double fetch(int handle) { return handle * state.deposited; }

void on_demand(double (*callback)(double)) { state.callback = callback; }
double demand() { return state.callback(0.5); }

}  // namespace library
