// A compiled library with hidden state. Some programs include this as a system header.
#pragma once

#include <cstdint>

namespace library {

void reset();

void note(const char* text, int number);
int notes();
double decibels(double level);
double coefficient(int index);
/// Overwrites four numbers with ones that depend only on the step.
void fill(double* numbers, int step);

void set(double parameter);
void load(const double* parameters);
double evaluate();
void evaluate_into(double* result);

/// Keeps the pointer, for the two functions that follow.
void attach(double* numbers);
double read_attached(int index);
void refresh(int step);

std::uint64_t encode(double number);
double decode(std::uint64_t word);
std::uint32_t half(double number, int which);
/// Returns a handle.
int deposit(double number);
double fetch(int handle);

void on_demand(double (*callback)(double));
double demand();

}  // namespace library
